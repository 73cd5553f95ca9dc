//! Housekeeping that reaches past the tracked files: to runs, their branches and workspaces, and the machine.

mod specs;
mod unaccepted;
mod uninstall;

pub use specs::{drop_spec, rename};
pub use uninstall::{Removal, survey};
