//! What runs leave behind and tell: journals, logs, live status and reports.

pub mod history;
pub mod journal;
pub mod live;
pub mod log;
pub mod report;
