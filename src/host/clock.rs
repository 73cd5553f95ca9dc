//! The time, and ids that no two events share.

use jiff::Timestamp;

use crate::error::{Error, Result};

/// UTC, to the millisecond, so that the text sorts as the time does.
pub fn now() -> String {
    format!("{:.3}", Timestamp::now())
}

pub fn now_as(format: &str) -> String {
    Timestamp::now().strftime(format).to_string()
}

pub fn random_hex(bytes: usize) -> Result<String> {
    let mut buffer = vec![0; bytes];
    getrandom::fill(&mut buffer).map_err(|error| Error::failed("io", format!("no source of randomness: {error}")))?;
    Ok(hex::encode(buffer))
}
