//! A file that the factory reads and replaces while a sandboxed command can write in its folder.
//!
//! The folder is held open, so the command cannot lead either to the user's files by putting a link in its place.

use std::io::{self, Read};
use std::path::Path;

use super::MIB;
use super::error::failure;
use crate::base::error::Result;

pub struct SharedFile {
    #[cfg(unix)]
    folder: std::fs::File,
    #[cfg(not(unix))]
    folder: std::path::PathBuf,
    name: std::ffi::OsString,
}

impl SharedFile {
    /// Call it before the command starts.
    pub fn hold(path: &Path) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        let name = path.file_name().unwrap_or_default().to_owned();
        Self::in_folder(folder, name).map_err(|cause| failure("open", folder, &cause))
    }

    /// Its first mebibyte.
    pub fn read(&self) -> io::Result<String> {
        io::read_to_string(self.open()?.take(MIB))
    }
}

#[cfg(unix)]
impl SharedFile {
    fn in_folder(folder: &Path, name: std::ffi::OsString) -> io::Result<Self> {
        Ok(Self { folder: std::fs::File::open(folder)?, name })
    }

    fn open(&self) -> io::Result<std::fs::File> {
        use rustix::fs::{Mode, OFlags};
        // Without waiting, in case it has become a named pipe.
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(rustix::fs::openat(&self.folder, &self.name, flags, Mode::empty())?.into())
    }

    /// Replaces it in one step.
    pub fn replace(&self, text: &str) -> io::Result<()> {
        use std::io::Write;

        use rustix::fs::{AtFlags, Mode, OFlags};
        const STAGED: &str = ".loop-factory.tmp";
        let _ = rustix::fs::unlinkat(&self.folder, STAGED, AtFlags::empty());
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let staged = rustix::fs::openat(&self.folder, STAGED, flags, Mode::RUSR | Mode::WUSR)?;
        std::fs::File::from(staged).write_all(text.as_bytes())?;
        Ok(rustix::fs::renameat(&self.folder, STAGED, &self.folder, &self.name)?)
    }
}

/// There is no sandbox here to guard against.
#[cfg(not(unix))]
impl SharedFile {
    fn in_folder(folder: &Path, name: std::ffi::OsString) -> io::Result<Self> {
        Ok(Self { folder: folder.to_owned(), name })
    }

    fn open(&self) -> io::Result<std::fs::File> {
        std::fs::File::open(self.folder.join(&self.name))
    }

    pub fn replace(&self, text: &str) -> io::Result<()> {
        std::fs::write(self.folder.join(&self.name), text)
    }
}
