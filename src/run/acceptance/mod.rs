//! Turns a green candidate into a commit on the user's branch.

pub mod accept;
