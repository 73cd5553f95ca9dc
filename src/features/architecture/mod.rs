//! The map: which loops exist, which systems each reads and writes, and when it runs.

pub mod diagram;
mod firing_log;
mod lint;
mod map;
mod map_file;
mod routine;
pub mod schedule;
mod schema;
pub mod sync;
mod trigger;

pub use map::{Loop, Map, System};
pub use map_file::Depth;
pub use trigger::Trigger;
