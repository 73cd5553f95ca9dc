//! The time, and ids that no two events share.

use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::RunId;

/// The time in UTC, to the millisecond, so that the text sorts as the time does.
pub fn now() -> String {
    format!("{:.3}", Timestamp::now())
}

pub fn now_ms() -> i64 {
    Timestamp::now().as_millisecond()
}

/// A written time as milliseconds since 1970.
pub fn ms_of(time: &str) -> Option<i64> {
    Some(time.parse::<Timestamp>().ok()?.as_millisecond())
}

pub fn now_as(format: &str) -> String {
    Timestamp::now().strftime(format).to_string()
}

pub fn random_hex(bytes: usize) -> Result<String> {
    let mut buffer = vec![0; bytes];
    getrandom::fill(&mut buffer)
        .map_err(|error| Error::failed(Code::Io, format!("no source of randomness: {error}")))?;
    Ok(hex::encode(buffer))
}

/// Reads both clocks. The steady one stands still while the machine sleeps.
pub struct Stopwatch {
    steady: Instant,
    wall: SystemTime,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { steady: Instant::now(), wall: SystemTime::now() }
    }

    /// How far the two clocks have parted, by a sleep or a jump.
    pub fn drift(&self) -> Duration {
        (self.wall + self.steady.elapsed()).elapsed().unwrap_or_else(|ahead| ahead.duration())
    }
}

pub fn new_run_id() -> Result<RunId> {
    random_hex(6).map(RunId::new)
}
