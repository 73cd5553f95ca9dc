//! Starts checkouts warm: from a copy of the base that has been set up and built.
//!
//! Environments and build output name their own folder, in more ways than could be rewritten. So a job's checkouts take
//! turns at one path, its seat, and the warm copy is made there too.

pub mod cache;
mod copy;
mod seat;
mod warmth;

pub use copy::{CARRIED, WarmCopy, spare_place};
pub use seat::{Seated, return_strays, seat_of};
pub use warmth::Warmth;
