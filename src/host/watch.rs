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

pub struct Changes {
    folder: PathBuf,
    watcher: RecommendedWatcher,
    events: Receiver<FsEvent>,
}

impl Changes {
    /// Signals are caught from now on, and end a wait with their error.
    pub fn below(folder: &Path) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let (signalled, watched) = (sender.clone(), folder.to_owned());
        signals::on_arrival(move || _ = signalled.send(FsEvent::Inside));
        let on_event = move |event: notify::Result<notify::Event>| {
            let event = match event {
                Ok(event) if event.kind.is_access() => return,
                Ok(event) if event.need_rescan() || event.paths.iter().any(|path| watched.starts_with(path)) => {
                    FsEvent::FolderReplaced
                }
                Ok(event) if event.paths.iter().any(|path| path.starts_with(&watched)) => FsEvent::Inside,
                Ok(_) => return,
                Err(_) => FsEvent::FolderReplaced,
            };
            let _ = sender.send(event);
        };
        let watcher = notify::recommended_watcher(on_event).map_err(|cause| failure(folder, &cause))?;
        let mut changes = Self { folder: folder.to_owned(), watcher, events };
        changes.watch_folders().map(|()| changes)
    }

    /// A branch switch may take the folder away and bring it back, so those above it are watched too.
    fn watch_folders(&mut self) -> Result<()> {
        let depth = self.folder.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(1);
        for folder in self.folder.ancestors().take(depth + 1) {
            let mode = if folder == self.folder { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
            match self.watcher.watch(folder, mode) {
                Err(cause) if matches!(cause.kind, notify::ErrorKind::MaxFilesWatch) => {
                    return Err(failure(folder, &cause));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether something changed within the time. With no limit, it waits until something does.
    pub fn wait(&mut self, limit: Option<Duration>) -> Result<bool> {
        signals::check()?;
        let first = match self.events.recv_timeout(limit.unwrap_or(Duration::MAX)) {
            Err(RecvTimeoutError::Timeout) => return Ok(false),
            event => event.ok(),
        };
        signals::check()?;
        let started = Instant::now();
        let burst = std::iter::from_fn(|| {
            (started.elapsed() < LONGEST_BURST).then(|| self.events.recv_timeout(SETTLE).ok())?
        });
        if first.into_iter().chain(burst).filter(|event| *event == FsEvent::FolderReplaced).count() > 0 {
            self.watch_folders()?;
        }
        Ok(true)
    }
}

fn failure(folder: &Path, cause: &notify::Error) -> Error {
    Error::failed(Code::Io, format!("cannot watch {}: {cause}", folder.display()))
        .hint("raise the system's limit on watched files")
}
