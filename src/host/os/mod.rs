//! What differs between Unix and Windows. Windows has the queue and its checks, and no runs.

mod access;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use access::let_owner_read;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
