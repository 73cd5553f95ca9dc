//! A run's log: masked, and bounded whatever an agent prints.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use crate::host::{clock, fs, mask};

const MAX_BYTES_PER_PHASE: usize = 1 << 20;

/// A log that cannot be written stops no run.
#[derive(Default)]
pub struct Log {
    file: Option<File>,
    room: Cell<usize>,
}

impl Log {
    /// Opens a file of its own for each holder of the lease.
    pub fn open(folder: &Path, fence: i64) -> Self {
        let _ = fs::make_dir(folder);
        let file = File::options().create(true).append(true).open(folder.join(format!("{fence:010}.log"))).ok();
        Self { file, room: Cell::new(MAX_BYTES_PER_PHASE) }
    }

    pub fn phase(&self, name: &str) {
        self.room.set(MAX_BYTES_PER_PHASE);
        self.line(&format!("== {} {name}", clock::now()));
    }

    pub fn has_room(&self) -> bool {
        self.room.get() > 0
    }

    pub fn line(&self, text: &str) {
        let Some(mut file) = self.file.as_ref() else { return };
        if !self.has_room() {
            return;
        }
        self.room.set(self.room.get().saturating_sub(text.len() + 1));
        let end = if self.has_room() { "\n" } else { "\n[the rest of this phase is left out]\n" };
        let _ = file.write_all((mask::stored(text) + end).as_bytes());
    }

    pub fn read_all(folder: &Path) -> String {
        files_in(folder).filter_map(|name| fs::read_nofollow(folder, &name, 256 * fs::MIB)).collect()
    }
}

/// Reads a log as it grows.
#[derive(Default)]
pub struct LogReader {
    /// How much of each file has been given.
    read: BTreeMap<String, u64>,
}

impl LogReader {
    /// The whole lines that are new. A file that cannot be read now is tried again next time.
    pub fn new_lines(&mut self, folder: &Path) -> String {
        let mut lines = Vec::new();
        for name in files_in(folder) {
            let Ok(mut file) = File::open(folder.join(&name)) else { continue };
            let read = self.read.entry(name).or_default();
            let mut added = Vec::new();
            if file.seek(SeekFrom::Start(*read)).and_then(|_| file.read_to_end(&mut added)).is_ok() {
                added.truncate(added.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
                *read += added.len() as u64;
                lines.append(&mut added);
            }
        }
        String::from_utf8_lossy(&lines).into_owned()
    }
}

fn files_in(folder: &Path) -> impl Iterator<Item = String> {
    fs::names_in(folder).into_iter().filter(|name| name.ends_with(".log"))
}
