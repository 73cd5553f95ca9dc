//! Turns a green candidate into a commit: on the user's branch, or on one that is published.

pub mod accept;
mod merge;
pub mod publish;
