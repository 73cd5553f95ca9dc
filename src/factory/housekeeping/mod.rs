//! Housekeeping: dropping, renaming and reopening a spec. Only a person does these.

mod drop;
mod persons_act;
mod rename;
mod rename_references;
mod reopen;
mod reverted;
mod undo_code;

pub use drop::Dropped;
pub use persons_act::require_human;
pub use rename::{Renamed, Renaming};
pub use reopen::{ReopenOrder, Reopened, Undid};
pub use undo_code::CodeFate;
