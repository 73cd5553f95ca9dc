//! Waits for files below a folder to change, using no CPU meanwhile.

use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use crate::error::{Error, Result};

/// An editor's save or a branch switch is a burst of events: this much quiet ends one.
const SETTLE: Duration = Duration::from_millis(100);
const LONGEST_BURST: Duration = Duration::from_secs(2);

pub struct Changes {
    _watcher: RecommendedWatcher,
    events: Receiver<()>,
}

impl Changes {
    pub fn below(folder: &Path) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let on_event = move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = sender.send(());
            }
        };
        let failure = |cause: notify::Error| {
            Error::failed("io", format!("cannot watch {}: {cause}", folder.display()))
                .hint("raise the system's limit on watched files")
        };
        let mut watcher = notify::recommended_watcher(on_event).map_err(failure)?;
        watcher.watch(folder, RecursiveMode::Recursive).map_err(failure)?;
        Ok(Self { _watcher: watcher, events })
    }
}

impl Iterator for Changes {
    type Item = ();

    fn next(&mut self) -> Option<()> {
        self.events.recv().ok()?;
        let started = Instant::now();
        while self.events.recv_timeout(SETTLE).is_ok() && started.elapsed() < LONGEST_BURST {}
        Some(())
    }
}
