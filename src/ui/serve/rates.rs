//! The rate limit.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use axum::http::StatusCode;

use super::refusal::Refusal;
use crate::base::code::Code;
use crate::host::clock;

/// Each caller's requests in the present second.
#[derive(Default)]
pub struct Rates(Mutex<(i64, HashMap<String, u32>)>);

impl Rates {
    pub fn admit(&self, caller: &str, per_second: u32) -> Result<(), Refusal> {
        let (second, counts) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let now = clock::now_ms() / 1000;
        if std::mem::replace(second, now) != now {
            counts.clear();
        }
        let count = counts.entry(caller.chars().take(64).collect()).or_default();
        *count += 1;
        let too_many = || {
            Refusal::new(
                StatusCode::TOO_MANY_REQUESTS,
                Code::ApiRateLimited,
                &format!("more than {per_second} requests in a second"),
                "wait a second",
            )
        };
        if *count > per_second { Err(too_many()) } else { Ok(()) }
    }
}
