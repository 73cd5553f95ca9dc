//! All that is kept to start warm, on this machine: its size, its limit, and its removal. It holds no work.

use std::path::PathBuf;

use super::copy::{WarmCopy, cache_folder};
use super::seat::{self, Seat};
use crate::base::error::Result;
use crate::config::policy::Policy;
use crate::host::fs;

const RESULTS: &str = "results";
const GIGABYTE: f64 = 1e9;

/// The folder of checks' results.
pub fn results_folder() -> Result<PathBuf> {
    Ok(cache_folder()?.join(RESULTS))
}

pub fn limit(policy: &Policy) -> u64 {
    (policy.cache_gb * GIGABYTE) as u64
}

/// The seats that have a folder here, the longest unused first, each with its size. One that is not whole has none.
fn entries() -> Result<Vec<(String, Option<u64>)>> {
    let mut seats = fs::names_in(&cache_folder()?);
    seats.retain(|name| name != RESULTS);
    seats.sort_by_cached_key(|seat| WarmCopy::last_use(seat));
    Ok(seats.into_iter().map(|seat| (seat.clone(), WarmCopy::of(&seat).map(|copy| copy.bytes))).collect())
}

/// Its size and its limit, in words.
pub fn describe(policy: &Policy) -> Result<String> {
    let sizes: Vec<u64> = entries()?.into_iter().filter_map(|(_, bytes)| bytes).collect();
    let used = sizes.iter().sum::<u64>() as f64 / GIGABYTE;
    let copies = if sizes.len() == 1 { "warm copy" } else { "warm copies" };
    Ok(format!("{} {copies} in {}, about {used:.2} of {} GB", sizes.len(), cache_folder()?.display(), policy.cache_gb))
}

/// Removes the longest unused copies until the rest fit. `own` is the caller's seat, whose copy goes first if it alone
/// does not.
pub fn trim(policy: &Policy, own: &str) -> Result<()> {
    if WarmCopy::of(own).is_none_or(|copy| copy.bytes > limit(policy)) {
        WarmCopy::remove(own)?;
    }
    let entries = entries()?;
    let mut total: u64 = entries.iter().filter_map(|(_, bytes)| *bytes).sum();
    for (name, bytes) in entries {
        if (bytes.is_none() || total > limit(policy)) && remove(&name)? {
            total -= bytes.unwrap_or(0);
        }
    }
    Ok(())
}

/// Removes all that no job is using.
pub fn empty() -> Result<()> {
    fs::remove(&results_folder()?)?;
    for name in entries()?.into_iter().map(|(name, _)| name).chain(seat::names()) {
        remove(&name)?;
    }
    Ok(())
}

/// Says whether the seat was free.
fn remove(name: &str) -> Result<bool> {
    let Some(seat) = Seat::named(name) else { return Ok(false) };
    WarmCopy::remove(name)?;
    seat.remove()?;
    Ok(true)
}
