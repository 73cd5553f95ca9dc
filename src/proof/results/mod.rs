//! Per-test results: how a runner is asked for them, how they are read, and the one table that they end in.

mod focus;
pub mod hooks;
mod interface;
pub mod junit;
mod pattern;
mod request;
mod run;
mod site;
mod table;

pub use focus::Focus;
pub use interface::{Line, Reader, Seen, TestRunner};
pub use pattern::{Pattern, number_before};
pub use request::{Joined, Request};
pub use run::{Case, Counts, Red, Run, Status};
pub use site::Site;
pub use table::{MAX_TESTS, Table, Witness};
