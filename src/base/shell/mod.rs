//! Reads shell lines with tree-sitter: what they run and write, and how to run one so that it hides no failure.

mod bashisms;
mod command;
mod grammar;
mod guards;
mod launchers;
mod listing;
mod outline;
mod pipes;
mod roles;
mod strict;
mod syntax;
#[cfg(test)]
mod tests;

pub use command::{Command, Script};
pub use listing::commands;
pub use outline::outline;
pub use strict::strict;
