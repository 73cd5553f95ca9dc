//! What runs leave behind and tell: journals, logs, workspaces, live status, reports and advice.

pub mod advice;
pub mod cause;
pub mod clean;
pub mod history;
pub mod in_progress;
pub mod journal;
pub mod live;
pub mod log;
pub mod losses;
pub mod progress;
pub mod report;
pub mod store;
mod workspace_folder;
pub mod workspaces;
