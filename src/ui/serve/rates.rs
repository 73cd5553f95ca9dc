//! The rate limit.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use axum::http::StatusCode;

use super::refusal::Refusal;
use crate::base::code::Code;
use crate::host::clock;

/// Each caller's requests in the present second.
#[derive(Default)]
pub struct Rates(Mutex<Window>);

#[derive(Default)]
struct Window {
    second: i64,
    counts: HashMap<String, u32>,
}

impl Rates {
    /// Counts a request, and refuses it if its caller has sent too many.
    pub fn admit(&self, caller: &str, per_second: u32) -> Result<(), Refusal> {
        let mut window = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let now = clock::now_ms() / 1000;
        if window.second != now {
            window.second = now;
            window.counts.clear();
        }
        let count = window.counts.entry(caller.chars().take(64).collect()).or_default();
        *count += 1;
        if *count > per_second {
            let message = format!("more than {per_second} requests in a second");
            return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, Code::ApiRateLimited, &message, "wait a second"));
        }
        Ok(())
    }
}
