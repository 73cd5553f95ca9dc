//! Turns INT, TERM and HUP into a flag, so that work can stop its children and save its state.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

#[cfg(unix)]
use signal_hook::consts::SIGHUP;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::base::error::{Error, Result};

#[cfg(unix)]
const ENDING_SIGNALS: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];
#[cfg(windows)]
const ENDING_SIGNALS: [i32; 2] = [SIGINT, SIGTERM];

static RECEIVED: OnceLock<Arc<AtomicUsize>> = OnceLock::new();

/// Stops these signals from ending the process. From then on, ask [`check`].
pub fn catch() {
    RECEIVED.get_or_init(|| {
        let received = Arc::new(AtomicUsize::new(0));
        for signal in ENDING_SIGNALS {
            // If this fails the signal ends the process, and supervisors still end their children.
            let _ = signal_hook::flag::register_usize(signal, Arc::clone(&received), signal as usize);
        }
        received
    });
}

/// Fails once a signal has arrived.
pub fn check() -> Result<()> {
    match RECEIVED.get().map_or(0, |received| received.load(Ordering::Relaxed)) {
        0 => Ok(()),
        signal => Err(Error::interrupted(signal as u8)),
    }
}

/// Catches the signals, and calls back on another thread for each, so that a wait needs no polling.
pub fn on_arrival(wake: impl Fn() + Send + 'static) {
    catch();
    at_each_signal(wake);
}

#[cfg(unix)]
fn at_each_signal(wake: impl Fn() + Send + 'static) {
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(ENDING_SIGNALS) {
        std::thread::spawn(move || {
            for _ in signals.forever() {
                wake();
            }
        });
    }
}

/// Looks for a signal now and then, since there is nothing to wait on.
#[cfg(windows)]
fn at_each_signal(wake: impl Fn() + Send + 'static) {
    std::thread::spawn(move || {
        while check().is_ok() {
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        wake();
    });
}

/// Sends this process the signal of Ctrl-C, for a raw terminal, which sends none.
pub fn interrupt() {
    let _ = signal_hook::low_level::raise(SIGINT);
}
