//! Waits for files below a folder to change, using no CPU meanwhile.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::signals;
use crate::base::code::Code;
use crate::base::error::{Error, Result};

/// An editor's save or a branch switch is a burst of events: this much quiet ends one.
const SETTLE: Duration = Duration::from_millis(100);
const LONGEST_BURST: Duration = Duration::from_secs(1);

#[derive(PartialEq, Eq)]
enum FsEvent {
    Inside,
    /// The folder itself came or went, or events were lost.
    FolderReplaced,
}

/// The changes below one folder.
pub struct Changes {
    folder: PathBuf,
    watcher: RecommendedWatcher,
    events: Receiver<FsEvent>,
}

impl Changes {
    /// Starts to watch a folder. Signals are caught from then on, and end a wait with their error.
    pub fn below(folder: &Path) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let signalled = sender.clone();
        signals::on_arrival(move || {
            let _ = signalled.send(FsEvent::Inside);
        });
        let watched = folder.to_owned();
        let on_event = move |event| {
            if let Some(event) = classify(event, &watched) {
                let _ = sender.send(event);
            }
        };
        let watcher = notify::recommended_watcher(on_event).map_err(|cause| failure(folder, &cause))?;
        let mut changes = Self { folder: folder.to_owned(), watcher, events };
        changes.watch_folders()?;
        Ok(changes)
    }

    /// Watches the folder, and those above it too, since a branch switch may take it away and bring it back.
    fn watch_folders(&mut self) -> Result<()> {
        let depth = self.folder.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(1);
        for folder in self.folder.ancestors().take(depth + 1) {
            let mode = if folder == self.folder { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
            if let Err(cause) = self.watcher.watch(folder, mode)
                && matches!(cause.kind, notify::ErrorKind::MaxFilesWatch)
            {
                return Err(failure(folder, &cause));
            }
        }
        Ok(())
    }

    /// Whether something changed within the time. With no limit, it waits until something does.
    pub fn wait(&mut self, limit: Option<Duration>) -> Result<bool> {
        signals::check()?;
        let first = self.events.recv_timeout(limit.unwrap_or(Duration::MAX));
        if first == Err(RecvTimeoutError::Timeout) {
            return Ok(false);
        }
        signals::check()?;
        let mut was_replaced = first == Ok(FsEvent::FolderReplaced);
        let started = Instant::now();
        while started.elapsed() < LONGEST_BURST
            && let Ok(event) = self.events.recv_timeout(SETTLE)
        {
            was_replaced |= event == FsEvent::FolderReplaced;
        }
        if was_replaced {
            self.watch_folders()?;
        }
        Ok(true)
    }
}

/// What an event means for the watched folder. `None` if it is no change to it.
fn classify(event: notify::Result<notify::Event>, watched: &Path) -> Option<FsEvent> {
    let Ok(event) = event else { return Some(FsEvent::FolderReplaced) };
    if event.kind.is_access() {
        None
    } else if event.need_rescan() || event.paths.iter().any(|path| watched.starts_with(path)) {
        Some(FsEvent::FolderReplaced)
    } else if event.paths.iter().any(|path| path.starts_with(watched)) {
        Some(FsEvent::Inside)
    } else {
        None
    }
}

fn failure(folder: &Path, cause: &notify::Error) -> Error {
    Error::failed(Code::Io, format!("cannot watch {}: {cause}", folder.display()))
        .hint("raise the system's limit on watched files")
}
