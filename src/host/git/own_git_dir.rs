//! The `.git` inside a private checkout, which shows its commands what the host would take from the files.
//!
//! It has none of the user's filters, since one may need a key. Instead, a replacement for its commit holds each
//! filtered file as it is on disk.

use std::path::{Path, PathBuf};

use super::checkout::{Checkout, HOST_CONFIG, SPARSE_CONFIG, SPARSE_PATTERNS, write_git_dir};
use super::{Call, Entries, entries, on_disk};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::host::fs;

/// A larger filtered file is not stored a second time. The commit then has it in its stored form.
const MAX_FILTERED_BYTES: u64 = 64 * fs::MIB;
const ALTERNATES: &str = "objects/info/alternates";
const GLOBAL_ATTRIBUTES: &str = "info/global-attributes";

/// How the commands' index differs from the host's.
#[derive(Default)]
pub struct Staged {
    /// Files on disk that only theirs has, as after `git add -f`.
    pub added: Vec<PathBuf>,
    /// Paths that theirs lacks, as after `git rm --cached`.
    pub removed: Vec<PathBuf>,
}

impl Checkout<'_> {
    /// Gives the files a new `.git` of their own, which borrows the repository's objects and also ignores `left_out`.
    pub fn give_own_git_dir(&self, commit: &CommitId, left_out: &[String]) -> Result<()> {
        // It is made where no command can write, and moved in when the host has done with it.
        let draft = self.git_dir.join("draft");
        let conversion = self.conversion()?;
        fs::remove(&draft)?;
        self.write_borrowing_git_dir(&draft, commit)?;
        fs::copy(&self.git_dir.join("index"), &draft.join("index"))?;
        let excludes = [&conversion.excludes, left_out.join("\n").as_bytes(), b"\n"].concat();
        fs::write_nofollow(&draft, "info/exclude", excludes)?;
        fs::write_nofollow(&draft, GLOBAL_ATTRIBUTES, &conversion.global_attributes)?;
        // A person's git may know the filters from their global settings.
        fs::write_nofollow(&draft, "info/attributes", [&conversion.own_attributes[..], b"* -filter\n"].concat())?;

        // For `git describe`, from which many builds take their version.
        let tags = self.repository.git(["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]).bytes()?;
        fs::write_nofollow(&draft, "packed-refs", tags)?;

        let own = self.files.join(".git");
        let mut config = conversion.line_ends.clone();
        config += &format!("[core]\nattributesFile = .git/{GLOBAL_ATTRIBUTES}\n");
        if !self.unwritten.is_empty() {
            config += SPARSE_CONFIG;
            fs::write_nofollow(&draft, SPARSE_PATTERNS, self.sparse_patterns())?;
        }
        self.show_filtered_files_as_on_disk(&draft, commit)?;
        write_git_dir(&draft, commit, &config)?;
        fs::remove(&own)?;
        fs::rename(&draft, &own)
    }

    /// Writes a git directory for the host's use, which reads the repository's objects and keeps new ones to itself.
    pub(super) fn write_borrowing_git_dir(&self, folder: &Path, commit: &CommitId) -> Result<()> {
        let config = format!("{}{HOST_CONFIG}[core]\nlooseCompression = 0\n", self.conversion()?.line_ends);
        write_git_dir(folder, commit, &config)?;
        fs::write_nofollow(folder, ALTERNATES, self.alternates())?;
        match self.repository.read_git_file("shallow") {
            Some(shallow) => fs::write_nofollow(folder, "shallow", shallow),
            None => Ok(()),
        }
    }

    fn alternates(&self) -> Vec<u8> {
        [self.repository.objects().as_os_str().as_encoded_bytes(), b"\n"].concat()
    }

    /// Whether the `.git` is still the one that the host gave.
    pub(super) fn has_given_git_dir(&self) -> bool {
        on_disk::has_file(&self.files, &Path::new(".git").join(ALTERNATES))
    }

    /// Rewrites all that names the repository or the checkout by its path.
    pub fn follow_repository(&self, commit: &CommitId) -> Result<()> {
        self.write_settings(commit)?;
        if !self.has_given_git_dir() {
            return Ok(());
        }
        fs::write_nofollow(&self.files, &format!(".git/{ALTERNATES}"), self.alternates())
    }

    fn show_filtered_files_as_on_disk(&self, draft: &Path, commit: &CommitId) -> Result<()> {
        let mut filtered = self.filtered_files()?.clone();
        filtered.retain(|path, _| self.files.join(path).metadata().is_ok_and(|file| file.len() <= MAX_FILTERED_BYTES));
        if filtered.is_empty() {
            return Ok(());
        }
        let git = || Call::new(&self.files, []).env("GIT_DIR", draft).env("GIT_WORK_TREE", &self.files);
        // Written anew, an entry has no times, so git reads its file again.
        entries::write(git(), &filtered)?;
        git().args(["update-index", "-z", "--stdin"]).input(entries::joined(filtered.keys())).run()?;
        let tree = git().args(["write-tree", "--missing-ok"]).text()?;
        let original = git().args(["cat-file", "commit", commit.as_str()]).bytes()?;
        let after_tree = original.splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default();
        let replacement = [format!("tree {tree}\n").as_bytes(), after_tree].concat();
        let store = ["hash-object", "-t", "commit", "-w", "--literally", "--stdin"];
        let replacement = git().args(store).input(replacement).text()?;
        if replacement == commit.as_str() {
            return Ok(());
        }
        fs::write_nofollow(draft, &format!("refs/replace/{commit}"), replacement + "\n")
    }

    /// What the commands have told their own git to track, or not to. It is read from a copy of their index.
    ///
    /// A `.git` that they made anew, or broke, says nothing: their files are then judged by the ignore rules alone.
    pub fn staged(&self, ours: &Entries) -> Result<Staged> {
        if !self.has_given_git_dir() || !on_disk::has_file(&self.files, Path::new(".git/index")) {
            return Ok(Staged::default());
        }
        if fs::same_content(&self.files.join(".git/index"), &self.git_dir.join("index")) {
            return Ok(Staged::default());
        }
        let copy = self.git_dir.join("their-index");
        fs::remove(&copy)?;
        fs::copy(&self.files.join(".git/index"), &copy)?;
        let Ok(theirs) = entries::list(self.git([]).env("GIT_INDEX_FILE", &copy), &[]) else {
            return Ok(Staged::default());
        };
        // A path below a tracked one is in a submodule.
        let is_known = |path: &Path| path.ancestors().any(|step| ours.contains_key(step));
        let is_added = |path: &&PathBuf| !is_known(path) && on_disk::holds(&self.files, path);
        Ok(Staged {
            added: theirs.keys().filter(is_added).cloned().collect(),
            removed: ours.keys().filter(|path| !theirs.contains_key(*path)).cloned().collect(),
        })
    }
}
