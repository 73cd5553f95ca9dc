//! The results that spare a base, or a red candidate, from being checked again.
//!
//! A command remembers all that it has seen. From one command to the next only green results are kept: if one
//! has gone stale it can cost a proof, but it cannot make one.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::base::error::Result;
use crate::host::{fs, mask};
use crate::proof::{Receipt, Remembered};
use crate::run::checkouts::Role;
use crate::run::checkouts::warm::cache;

const LIFE: Duration = Duration::from_secs(24 * 60 * 60);
const MOST_KEPT: usize = 100;
const MAX_BYTES: u64 = 8 * fs::MIB;

/// Each result has a name, which is a digest of all that it depends on.
#[derive(Default)]
pub struct KnownResults(Mutex<HashMap<(Role, String), Remembered>>);

impl KnownResults {
    fn seen(&self) -> MutexGuard<'_, HashMap<(Role, String), Remembered>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note(&self, role: Role, name: &str, receipt: &Receipt) {
        self.seen().insert((role, name.to_owned()), Remembered::of(receipt));
    }

    pub fn noted(&self, role: Role, name: &str) -> Option<Remembered> {
        self.seen().get(&(role, name.to_owned())).cloned()
    }
}

pub fn stored(name: &str) -> Option<Remembered> {
    let path = cache::results_folder().ok()?.join(name);
    let age = path.metadata().ok()?.modified().ok()?.elapsed().ok()?;
    let bytes = fs::read(&path, MAX_BYTES).ok().filter(|_| age < LIFE)??;
    serde_json::from_slice(&bytes).ok()
}

/// Keeps a steady green for later commands, unless a test's name holds a secret.
pub fn store(name: &str, receipt: &Receipt) -> Result<()> {
    let Ok(json) = serde_json::to_string(&Remembered::of(receipt)) else { return Ok(()) };
    if !receipt.passed() || receipt.flaky || json.len() as u64 > MAX_BYTES || mask::holds_known_secret(&json) {
        return Ok(());
    }
    let folder = cache::results_folder()?;
    fs::write_nofollow(&folder, name, json)?;
    let mut names = fs::names_in(&folder);
    names.sort_by_cached_key(|name| folder.join(name).metadata().and_then(|file| file.modified()).ok());
    for name in names.iter().rev().skip(MOST_KEPT) {
        fs::remove(&folder.join(name))?;
    }
    Ok(())
}
