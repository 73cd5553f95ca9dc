//! Turns INT, TERM and HUP into a flag, so that work can stop its children and save its state.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::error::{Error, Result};

static RECEIVED: OnceLock<Arc<AtomicUsize>> = OnceLock::new();

/// From now on these signals no longer end the process: ask [`check`].
pub fn catch() {
    RECEIVED.get_or_init(|| {
        let received = Arc::new(AtomicUsize::new(0));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            // If this fails the signal ends the process, and keepers still end their children.
            let _ = signal_hook::flag::register_usize(signal, Arc::clone(&received), signal as usize);
        }
        received
    });
}

pub fn check() -> Result<()> {
    match RECEIVED.get().map_or(0, |received| received.load(Ordering::Relaxed)) {
        0 => Ok(()),
        signal => Err(Error::interrupted(signal as u8)),
    }
}
