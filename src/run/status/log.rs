//! A run's log: masked, and bounded whatever an agent prints.

use std::cell::Cell;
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

    /// The bytes in all of its files together.
    pub fn length(folder: &Path) -> u64 {
        files_in(folder).filter_map(|name| folder.join(name).metadata().ok()).map(|file| file.len()).sum()
    }

    /// The whole lines from an offset into all of its files together, and the offset after them.
    ///
    /// It reads at most `most` bytes, and splits only a line that is longer than that.
    pub fn read_from(folder: &Path, offset: u64, most: u64) -> (String, u64) {
        let mut bytes = Vec::new();
        let mut to_skip = offset;
        for name in files_in(folder) {
            // A file that cannot be read now is tried again next time.
            let Ok(mut file) = File::open(folder.join(name)) else { break };
            let Ok(length) = file.metadata().map(|file| file.len()) else { break };
            let start = to_skip.min(length);
            to_skip -= start;
            let room = (most - bytes.len() as u64).min(length - start);
            if file.seek(SeekFrom::Start(start)).and_then(|_| file.take(room).read_to_end(&mut bytes)).is_err() {
                break;
            }
        }
        match bytes.iter().rposition(|byte| *byte == b'\n') {
            Some(end) => bytes.truncate(end + 1),
            None if bytes.len() as u64 == most => {}
            None => bytes.clear(),
        }
        (String::from_utf8_lossy(&bytes).into_owned(), offset + bytes.len() as u64)
    }
}

fn files_in(folder: &Path) -> impl Iterator<Item = String> {
    fs::names_in(folder).into_iter().filter(|name| name.ends_with(".log"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_of_any_size_add_up_to_the_whole_lines_of_all_files() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(&folder.path().join("1.log"), "one\na longer line\n").unwrap();
        fs::write(&folder.path().join("2.log"), "two\nu").unwrap();
        for most in 2..30 {
            let mut offset = 0;
            let mut read = String::new();
            while let (part, next) = Log::read_from(folder.path(), offset, most)
                && !part.is_empty()
            {
                read += &part;
                offset = next;
            }
            assert_eq!(read, "one\na longer line\ntwo\n");
        }
        assert_eq!(Log::read_from(folder.path(), u64::MAX, 9), (String::new(), u64::MAX));
    }
}
