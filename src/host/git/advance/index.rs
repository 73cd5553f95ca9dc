//! Edits the user's index on a copy, so that a git which dies leaves no lock and no half-written index.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::host::fs;
use crate::host::git::{Call, Repository};

/// What the factory's own `index.lock` holds. By this, one that a kill left is told from any other program's.
const OWN_LOCK: &str = "loop-factory is replacing the index\n";
/// An editor's git takes the index for a moment whenever files change.
const TRIES: usize = 10;
const PAUSE: Duration = Duration::from_millis(150);

/// A path as git has it, which need not be UTF-8.
pub(super) type RawPath = Vec<u8>;
/// What each of some paths is to be. `None` is absent.
pub(super) type Versions = BTreeMap<RawPath, Option<Version>>;

/// What git has at a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Version {
    mode: String,
    id: String,
}

impl Version {
    /// `None` for the zeros that git prints where a path is absent.
    pub fn new(mode: &str, id: &str) -> Option<Self> {
        id.bytes().any(|digit| digit != b'0').then(|| Self { mode: mode.to_owned(), id: id.to_owned() })
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }
}

/// One entry of the user's index.
pub(super) struct Entry {
    pub version: Option<Version>,
    pub is_unmerged: bool,
    /// Git is told not to look at the file, by `assume-unchanged` or `skip-worktree`.
    pub is_hidden: bool,
}

/// Splits a listing by `-z` into the words before each tab, and the path after it.
pub(super) fn rows(listing: &[u8]) -> impl Iterator<Item = (Vec<&str>, &[u8])> {
    listing.split(|&byte| byte == 0).filter_map(|row| {
        let tab = row.iter().position(|&byte| byte == b'\t')?;
        Some((str::from_utf8(&row[..tab]).ok()?.split(' ').collect(), &row[tab + 1..]))
    })
}

/// The user's index, and a scratch folder beside it. No other command of the factory edits it while this is held.
pub(super) struct Index<'r> {
    pub repository: &'r Repository,
    /// How long the repository's object ids are.
    id_length: usize,
    scratch: tempfile::TempDir,
    _lock: fs::Lock,
}

impl<'r> Index<'r> {
    /// Also clears what a killed command left.
    pub fn hold(repository: &'r Repository, id_length: usize) -> Result<Self> {
        let lock = fs::lock(&repository.git_dir)?;
        let git_lock = repository.git_dir.join("index.lock");
        if fs::read(&git_lock, 1024).is_ok_and(|held| held.as_deref() == Some(OWN_LOCK.as_bytes())) {
            fs::remove(&git_lock)?;
        }
        let folder = repository.git_dir.join("loop-factory/scratch");
        fs::remove(&folder)?;
        Ok(Self { repository, id_length, scratch: fs::temp_dir_in(&folder, "")?, _lock: lock })
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn path(&self) -> PathBuf {
        self.repository.git_dir.join("index")
    }

    /// A call of git on another index file.
    pub fn git_on<'a>(&self, file: &Path, arguments: impl IntoIterator<Item = &'a str>) -> Call {
        self.repository.git(arguments).env("GIT_INDEX_FILE", file)
    }

    pub fn entries(&self) -> Result<BTreeMap<RawPath, Entry>> {
        let listing = self.repository.git(["ls-files", "-z", "-v", "--stage"]).bytes()?;
        let mut entries = BTreeMap::new();
        for (words, path) in rows(&listing) {
            let [tag, mode, id, stage] = words[..] else { continue };
            let entry = Entry { version: Version::new(mode, id), is_unmerged: stage != "0", is_hidden: tag != "H" };
            entries.insert(path.to_vec(), entry);
        }
        Ok(entries)
    }

    /// What it has now at the paths of these versions.
    pub fn versions_at(&self, paths: &Versions) -> Result<Versions> {
        let mut entries = self.entries()?;
        Ok(paths.keys().map(|path| (path.clone(), entries.remove(path).and_then(|entry| entry.version))).collect())
    }

    /// Writes versions into another index file.
    pub fn set_in(&self, file: &Path, versions: &Versions) -> Result<()> {
        let mut lines = Vec::new();
        for (path, version) in versions {
            let about = match version {
                Some(Version { mode, id }) => format!("{mode} {id}\t"),
                None => format!("0 {}\t", "0".repeat(self.id_length)),
            };
            lines.extend([about.as_bytes(), path, b"\0"].concat());
        }
        self.git_on(file, ["update-index", "-z", "--index-info"]).input(lines).run()
    }

    /// A copy with these versions set, which knows the files that match it.
    pub fn copy_with(&self, versions: &Versions) -> Result<PathBuf> {
        let copy = self.scratch("index");
        fs::remove(&copy)?;
        if self.path().exists() {
            fs::copy(&self.path(), &copy)?;
        }
        self.set_in(&copy, versions)?;
        self.git_on(&copy, ["update-index", "-q", "--unmerged", "--refresh"]).also_exits(1).run()?;
        Ok(copy)
    }

    /// Sets these versions in one step, and leaves the files alone.
    pub fn set(&self, versions: &Versions) -> Result<()> {
        for _ in 0..TRIES {
            let seen = self.read()?;
            if self.replace(seen.as_deref(), &self.copy_with(versions)?)? {
                return Ok(());
            }
            std::thread::sleep(PAUSE);
        }
        let lock = self.repository.git_dir.join("index.lock");
        Err(Error::failed(Code::InUse, format!("another git has the index: {} exists", lock.display()))
            .hint("let it end, or delete that file if none is running; then run the command again"))
    }

    fn read(&self) -> Result<Option<Vec<u8>>> {
        let path = self.path();
        Ok(fs::read(&path, u64::MAX).map_err(|finding| finding.at(&path.to_string_lossy()))?)
    }

    /// Puts a copy in its place, under git's own lock. False if another git has it, or has changed it since it was seen.
    fn replace(&self, seen: Option<&[u8]>, copy: &Path) -> Result<bool> {
        let git_lock = self.repository.git_dir.join("index.lock");
        if !fs::create(&git_lock, OWN_LOCK)? {
            return Ok(false);
        }
        let replaced = self.read().and_then(|now| {
            if now.as_deref() != seen {
                return Ok(false);
            }
            fs::rename(copy, &self.path())?;
            Ok(true)
        });
        fs::remove(&git_lock)?;
        replaced
    }
}
