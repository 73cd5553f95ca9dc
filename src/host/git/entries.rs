//! The entries of an index, with paths that need not be text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Call;
use crate::base::error::Result;
use crate::base::ids::BlobId;
use crate::host::os;

/// What an index holds, by path from the top of the checkout.
pub type Entries = BTreeMap<PathBuf, Entry>;

#[derive(Debug, Clone)]
pub struct Entry {
    pub(super) mode: String,
    pub(super) blob: BlobId,
}

impl Entry {
    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }

    /// Whether it is a file, and so no link and no submodule.
    pub(super) fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }
}

/// Reads the index that the call uses, or the part of it that the pathspecs match.
///
/// Files that a sparse checkout leaves unwritten are passed over, since they may be far more than the rest.
pub(super) fn list(git: Call, pathspecs: &[&str]) -> Result<Entries> {
    let listed = git.args(["ls-files", "--stage", "-t", "-z", "--"]).args(pathspecs).bytes()?;
    Ok(listed.split(|&byte| byte == 0).filter_map(parse).collect())
}

fn parse(line: &[u8]) -> Option<(PathBuf, Entry)> {
    let line = line.get(2..).filter(|_| !line.starts_with(b"S "))?;
    let tab = memchr::memchr(b'\t', line)?;
    let mut about = str::from_utf8(&line[..tab]).ok()?.split(' ');
    let entry = Entry { mode: about.next()?.to_owned(), blob: BlobId::new(about.next()?) };
    Some((os::path_from(&line[tab + 1..]), entry))
}

/// Writes entries into the index that the call uses, without looking at any file.
pub(super) fn write(git: Call, entries: &Entries) -> Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    let mut input = Vec::new();
    for (path, Entry { mode, blob }) in entries {
        input.extend(format!("{mode} {blob}\t").bytes());
        input.extend(joined([path]));
    }
    git.args(["update-index", "-z", "--index-info"]).input(input).run()
}

/// Paths as git reads them with `-z`.
pub(super) fn joined(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for path in paths {
        bytes.extend(path.as_ref().as_os_str().as_encoded_bytes());
        bytes.push(0);
    }
    bytes
}

/// Paths as git writes them with `-z`.
pub(super) fn split(bytes: &[u8]) -> impl Iterator<Item = PathBuf> {
    bytes.split(|&byte| byte == 0).filter(|path| !path.is_empty()).map(os::path_from)
}
