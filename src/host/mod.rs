//! The only code that touches the outside: files, git, processes, the clock and the environment.

pub mod clock;
pub mod env;
pub mod fs;
pub mod git;
pub mod keeper;
pub mod process;
pub mod signals;
pub mod watch;
