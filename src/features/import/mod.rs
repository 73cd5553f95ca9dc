//! Import: work that was written down elsewhere becomes inbox specs. None is grilled, and no source is changed.
//!
//! None gets a check either: anybody can write a source, and a check is a command that the user would run.

mod backlog;
mod beads;
mod checklist;
mod criteria;
mod filing;
mod format;
mod front_matter;
mod github;
mod item;
mod json;
mod kiro;
mod markdown;
mod openspec;
mod ordering;
mod pieces;
mod plain;
mod ralph;
mod reading;
mod source;
mod spec_kit;
mod task_master;
mod waiting;

pub use filing::{Imported, import};
pub use format::Format;
pub use github::{from_issue, issue_id};
