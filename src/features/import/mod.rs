//! Import: work that was written down elsewhere becomes inbox specs. None is grilled, and no source is changed.
//!
//! None gets a check either: anybody can write a source, and a check is a command that the user would run.

mod backlog;
mod filing;
mod format;
mod front_matter;
mod github;
mod item;
mod markdown;
mod openspec;
mod plain;
mod ralph;
mod reading;
mod source;
mod spec_kit;

pub use filing::{Imported, import};
pub use format::Format;
pub use github::{from_issue, issue_id};
