//! A private checkout that untrusted commands work in.
//!
//! The host fills and snapshots it with a git directory and an index of its own. The `.git` inside it
//! is for those commands alone: its hooks and config could run anything, so the host never runs git on it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::conversion::Conversion;
use super::entries::{self, Entries, Entry};
use super::{Call, Repository, on_disk};
use crate::base::error::Result;
use crate::base::ids::{BlobId, CommitId, TreeId};
use crate::host::{fs, os};

/// Overrides the user's global settings that would run a program from the files, or hide a change.
pub(super) const HOST_CONFIG: &str = "[core]\nhooksPath = /dev/null\nfsmonitor = false\nsparseCheckout = false\n\
    splitIndex = false\nuntrackedCache = false\nignoreStat = false\ntrustctime = true\ncheckStat = default\n\
    safecrlf = false\nexcludesFile = /dev/null\nbigFileThreshold = 32m\n[submodule]\nrecurse = false\n\
    [index]\nsparse = false\n[checkout]\nworkers = 0\nthresholdForParallelism = 1000\n";
/// Leaves some tracked files unwritten, and still notices one that a command writes.
pub(super) const SPARSE_CONFIG: &str =
    "[core]\nsparseCheckout = true\nsparseCheckoutCone = false\n[sparse]\nexpectFilesOutsideOfPatterns = false\n";
pub(super) const SPARSE_PATTERNS: &str = "info/sparse-checkout";
/// The file that holds, for each filtered file, the id of its stored blob and that of its bytes on disk.
const AS_WRITTEN: &str = "as-written.json";
const ABSENT_FILE: &str = ".loop-factory-absent";
const MAX_PATHS_IN_A_CALL: usize = 200;
/// How long one call may take. A named pipe in place of a `.gitignore` would keep git waiting for ever.
const TIME_LIMIT: Duration = Duration::from_secs(600);

/// A folder of a commit's files, and the host's git directory for it.
pub struct Checkout<'r> {
    pub(super) repository: &'r Repository,
    pub files: PathBuf,
    pub(super) git_dir: PathBuf,
    /// Gitignore patterns for tracked files that are not written. They stay as they are in each snapshot.
    pub unwritten: Vec<String>,
    conversion: OnceCell<Conversion>,
    filtered: OnceCell<Entries>,
}

/// What a snapshot does, beyond what the ignore rules say.
pub struct Selection<'a> {
    /// Gitignore patterns for untracked files to pass over.
    pub left_out: &'a [String],
    /// Files to take, ignored or not.
    pub forced: &'a [PathBuf],
    /// Tracked files to drop, if they are ignored.
    pub untracked: &'a [PathBuf],
}

impl<'r> Checkout<'r> {
    pub fn new(repository: &'r Repository, files: PathBuf, git_dir: PathBuf) -> Self {
        Self {
            repository,
            files,
            git_dir,
            unwritten: Vec::new(),
            conversion: OnceCell::new(),
            filtered: OnceCell::new(),
        }
    }

    pub(super) fn conversion(&self) -> Result<&Conversion> {
        if let Some(known) = self.conversion.get() {
            return Ok(known);
        }
        let read = Conversion::of(self.repository)?;
        Ok(self.conversion.get_or_init(|| read))
    }

    pub(super) fn git<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Call {
        Call::new(&self.files, arguments)
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.files)
            .env("GIT_OBJECT_DIRECTORY", self.repository.objects())
            .env("GIT_CONFIG_COUNT", "2")
            .env("GIT_CONFIG_KEY_0", "lfs.storage")
            .env("GIT_CONFIG_VALUE_0", self.repository.common_dir.join("lfs"))
            // Not in its config, since the checkout may be moved.
            .env("GIT_CONFIG_KEY_1", "core.attributesFile")
            .env("GIT_CONFIG_VALUE_1", self.git_dir.join("info/global-attributes"))
            .within(TIME_LIMIT)
    }

    /// Makes the files those of a commit. Of the rest, only what the gitignore patterns in `keep` match stays.
    pub fn reset(&self, commit: &CommitId, keep: &[String]) -> Result<()> {
        let was_used = self.git_dir.join("index").exists();
        if !was_used || self.reuse(commit, keep).is_err() {
            self.recreate(commit)?;
        }
        self.fill_submodules(commit)
    }

    /// The same, for files and an index that were another checkout's, of which nothing untracked may stay.
    pub fn take_over(&self, commit: &CommitId) -> Result<()> {
        let taken = self.write_settings(commit).and_then(|()| self.sweep()).and_then(|()| self.restore(commit));
        if taken.is_err() {
            self.recreate(commit)?;
        }
        self.fill_submodules(commit)
    }

    /// Takes files that were copied in for those of a commit, so that a reset leaves their times as they are.
    pub fn adopt(&self, commit: &CommitId) -> Result<()> {
        self.write_settings(commit)?;
        self.git(["read-tree", "--reset", commit.as_str()]).run()?;
        self.git(["update-index", "-q", "--ignore-submodules", "--refresh"]).run()
    }

    /// Removes all that is not tracked. `git clean` would leave a nested `.git`, a named pipe and a submodule's files.
    fn sweep(&self) -> Result<()> {
        let tracked = self.tracked()?;
        let mut unvisited = vec![PathBuf::new()];
        while let Some(folder) = unvisited.pop() {
            let place = self.files.join(&folder);
            let unreadable = |cause| fs::failure("read", &place, &cause);
            for entry in place.read_dir().map_err(unreadable)? {
                let entry = entry.map_err(unreadable)?;
                let path = folder.join(entry.file_name());
                let is_folder = entry.file_type().map_err(unreadable)?.is_dir();
                match tracked.range(path.clone()..).next() {
                    Some((first, _)) if *first == path && !is_folder => {}
                    Some((first, _)) if *first != path && first.starts_with(&path) && is_folder => unvisited.push(path),
                    _ => fs::remove(&entry.path())?,
                }
            }
        }
        Ok(())
    }

    fn reuse(&self, commit: &CommitId, keep: &[String]) -> Result<()> {
        self.restore(commit)?;
        self.git(["clean", "-ffdxq"]).args(keep.iter().map(|pattern| format!("--exclude={pattern}"))).run()
    }

    fn recreate(&self, commit: &CommitId) -> Result<()> {
        fs::remove(&self.files)?;
        fs::remove(&self.git_dir)?;
        fs::make_dir(&self.files)?;
        self.write_settings(commit)?;
        if self.restore(commit).is_err() {
            self.fetch_missing(commit)?;
            self.restore(commit)?;
        }
        Ok(())
    }

    /// Writes the host's git directory, but for its index.
    pub(super) fn write_settings(&self, commit: &CommitId) -> Result<()> {
        let conversion = self.conversion()?;
        let config = [&conversion.line_ends, &conversion.filters, HOST_CONFIG, SPARSE_CONFIG].concat();
        write_git_dir(&self.git_dir, commit, &config)?;
        fs::write_nofollow(&self.git_dir, "info/exclude", &conversion.excludes)?;
        fs::write_nofollow(&self.git_dir, "info/attributes", &conversion.own_attributes)?;
        fs::write_nofollow(&self.git_dir, "info/global-attributes", &conversion.global_attributes)
    }

    /// Makes a partial clone fetch a commit's blobs. It fetches those that a diff needs in one batch.
    fn fetch_missing(&self, commit: &CommitId) -> Result<()> {
        self.repository
            .git(["diff-tree", "-r", "--shortstat", self.repository.empty_tree()?.as_str(), commit.as_str()])
            .run()
    }

    /// Undoes edits to tracked files.
    pub fn restore(&self, commit: &CommitId) -> Result<()> {
        fs::write_nofollow(&self.git_dir, SPARSE_PATTERNS, self.sparse_patterns())?;
        self.git(["read-tree", "--reset", "-u", commit.as_str()]).run()
    }

    /// Git's sparse patterns say what is written, so each of `unwritten` is turned around.
    pub(super) fn sparse_patterns(&self) -> String {
        let turned = |pattern: &String| match pattern.strip_prefix('!') {
            Some(written) => format!("{written}\n"),
            None => format!("!{pattern}\n"),
        };
        "/*\n".to_owned() + &self.unwritten.iter().map(turned).collect::<String>()
    }

    /// Fills the submodules from the user's own copies, at the commits that this one pins.
    fn fill_submodules(&self, commit: &CommitId) -> Result<()> {
        if !self.files.join(".gitmodules").exists() {
            return Ok(());
        }
        for (number, entry) in self.git(["ls-tree", "-r", "-z", commit.as_str()]).fields()?.iter().enumerate() {
            let Some((pinned, path)) = entry.strip_prefix("160000 commit ").and_then(|rest| rest.split_once('\t'))
            else {
                continue;
            };
            let pinned = &CommitId::new(pinned);
            let theirs = self.repository.root.join(path);
            if let Ok(submodule) = Repository::discover(&theirs)
                && submodule.root == theirs
                && submodule.tree_of(pinned).is_some()
            {
                let git_dir = self.git_dir.join(format!("submodule-{number}"));
                fs::remove(&git_dir)?;
                Checkout::new(&submodule, fs::clear_path(&self.files, path)?, git_dir).reset(pinned, &[])?;
            }
        }
        Ok(())
    }

    /// The files that the last reset or snapshot has.
    pub fn tracked(&self) -> Result<Entries> {
        entries::list(self.git([]), &[])
    }

    /// The files on disk that pass through one of the user's filters. Ask only after a reset.
    pub(super) fn filtered_files(&self) -> Result<&Entries> {
        if let Some(known) = self.filtered.get() {
            return Ok(known);
        }
        let mut filtered = Entries::new();
        if !self.conversion()?.filters.is_empty() {
            filtered = entries::list(self.git([]), &[":(exclude,attr:!filter)"])?;
            filtered.retain(|path, entry| entry.is_file() && on_disk::has_file(&self.files, path));
        }
        Ok(self.filtered.get_or_init(|| filtered))
    }

    /// Notes what the filters wrote, just after a reset. A filter need not give the same blob for the same file twice.
    pub fn note_filtered_files(&self) -> Result<()> {
        let filtered = self.filtered_files()?.clone();
        let on_disk = self.ids_on_disk(filtered.keys())?;
        let mut noted = BTreeMap::new();
        for ((path, entry), on_disk) in filtered.into_iter().zip(on_disk) {
            noted.insert(path.to_string_lossy().into_owned(), (entry.blob, on_disk));
        }
        fs::write_nofollow(&self.git_dir, AS_WRITTEN, serde_json::json!(noted).to_string())
    }

    /// The ids that the files would have if nothing converted them, in order.
    fn ids_on_disk<'p>(&self, files: impl Iterator<Item = &'p PathBuf>) -> Result<Vec<BlobId>> {
        let paths: Vec<&PathBuf> = files.collect();
        let mut ids = Vec::new();
        for some in paths.chunks(MAX_PATHS_IN_A_CALL) {
            ids.extend(self.git(["hash-object", "--no-filters", "--"]).args(some).text()?.lines().map(BlobId::new));
        }
        Ok(ids)
    }

    /// Those of the files whose bytes the repository does not have.
    pub fn unknown_among(&self, files: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let ids = self.ids_on_disk(files.iter())?;
        let known = self.repository.sizes_of(ids.iter())?;
        Ok(files.into_iter().zip(ids).filter(|(_, id)| !known.contains_key(id)).map(|(file, _)| file).collect())
    }

    /// Those of the paths that an ignore rule matches, tracked or not.
    pub fn ignored_among(&self, paths: &[&PathBuf]) -> Result<HashSet<PathBuf>> {
        if paths.is_empty() {
            return Ok(HashSet::new());
        }
        // So that a name which opens with `:` is not taken for a pathspec's magic.
        let asked = entries::joined(paths.iter().map(|path| Path::new(".").join(path)));
        let answer = self.git(["check-ignore", "--no-index", "-z", "--stdin"]).input(asked).also_exits(1).bytes()?;
        Ok(entries::split(&answer).map(|path| path.components().skip(1).collect()).collect())
    }

    /// Every path that the commit lacks, ignored or not. A whole folder is one entry, with a closing `/`.
    pub fn untracked(&self) -> Result<Vec<String>> {
        self.git(["ls-files", "-z", "--others", "--directory"]).fields()
    }

    /// The files as a tree, less ignored ones.
    ///
    /// Not by `git add`, which runs `git status` in a nested repository, under that one's config.
    pub fn snapshot(&self, selection: &Selection<'_>) -> Result<TreeId> {
        let mut present: Vec<PathBuf> = entries::split(&self.new_files(selection.left_out)?).collect();
        present.extend_from_slice(selection.forced);
        let still_here: Vec<&PathBuf> =
            selection.untracked.iter().filter(|path| on_disk::holds(&self.files, path)).collect();
        let mut gone = self.ignored_among(&still_here)?;
        let mut touched = Entries::new();
        let differences = self.git(["diff-files", "-z", "--raw", "--no-abbrev", "--ignore-submodules"]).bytes()?;
        let fields: Vec<&[u8]> = differences.split(|&byte| byte == 0).collect();
        for [status, path] in fields.as_chunks().0 {
            let path = os::path_from(path);
            match String::from_utf8_lossy(status).split(' ').collect::<Vec<_>>()[..] {
                _ if gone.contains(&path) => {}
                [.., "D"] => _ = gone.insert(path),
                [_, mode @ ("100644" | "100755"), blob, _, "M"] => {
                    touched.insert(path, Entry { mode: mode.to_owned(), blob: BlobId::new(blob) });
                }
                _ => present.push(path),
            }
        }
        let has_new_rules =
            present.iter().chain(&gone).chain(touched.keys()).any(|path| path.ends_with(".gitattributes"));
        let unchanged = self.unchanged_among(&touched, has_new_rules)?;
        present.extend(touched.into_keys().filter(|path| !unchanged.contains_key(path)));

        let update = |options: &[&str], paths: Vec<u8>| match paths.is_empty() {
            true => Ok(()),
            false => self.git(["update-index"]).args(options).args(["-z", "--stdin"]).input(paths).run(),
        };
        update(&["--force-remove"], entries::joined(gone))?;
        update(&["--add", "--replace"], entries::joined(present))?;
        entries::write(self.git([]), &unchanged)?;
        self.git(["write-tree", "--missing-ok"]).text().map(TreeId::new)
    }

    /// The touched files that must not be converted again, each with the blob that it stands for.
    ///
    /// Such a file is as a filter wrote it, or is its own stored form, which only new attributes may convert.
    fn unchanged_among(&self, touched: &Entries, has_new_rules: bool) -> Result<Entries> {
        let noted = fs::read(&self.git_dir.join(AS_WRITTEN), 256 * fs::MIB)?.unwrap_or_default();
        let noted: BTreeMap<String, (BlobId, BlobId)> = serde_json::from_slice(&noted).unwrap_or_default();
        let mut unchanged = Entries::new();
        for ((path, entry), on_disk) in touched.iter().zip(self.ids_on_disk(touched.keys())?) {
            let blob = match noted.get(path.to_string_lossy().as_ref()) {
                Some((stored, written)) if on_disk == *written || on_disk == *stored => stored.clone(),
                _ if on_disk == entry.blob && !has_new_rules => on_disk,
                _ => continue,
            };
            unchanged.insert(path.clone(), Entry { mode: entry.mode.clone(), blob });
        }
        Ok(unchanged)
    }

    /// The untracked files, each ended by a NUL.
    ///
    /// The files of a repository made inside count as any others. Git looks into one only if the index has a path
    /// there, so each gets an entry for a file that does not exist, which the snapshot then finds deleted.
    fn new_files(&self, left_out: &[String]) -> Result<Vec<u8>> {
        let mut opened = Entries::new();
        loop {
            let patterns = left_out.iter().map(|pattern| format!("--exclude={pattern}"));
            let listed = self.git(["ls-files", "-z", "--others", "--exclude-standard"]).args(patterns).bytes()?;
            let known = opened.len();
            for folder in listed.split(|&byte| byte == 0).filter(|path| path.ends_with(b"/")) {
                let blob = BlobId::new(self.repository.empty_tree()?.as_str());
                opened.insert(os::path_from(folder).join(ABSENT_FILE), Entry { mode: "100644".into(), blob });
            }
            if opened.len() == known {
                return Ok(listed);
            }
            entries::write(self.git([]), &opened)?;
        }
    }
}

/// Writes the few files that make a git directory, with one branch at the commit.
pub(super) fn write_git_dir(folder: &Path, commit: &CommitId, config: &str) -> Result<()> {
    let format = if commit.as_str().len() == 64 { "1\n[extensions]\nobjectformat = sha256" } else { "0" };
    fs::make_dir(&folder.join("objects"))?;
    fs::write_nofollow(folder, "config", format!("[core]\nrepositoryformatversion = {format}\n{config}"))?;
    fs::write_nofollow(folder, "refs/heads/work", format!("{commit}\n"))?;
    fs::write_nofollow(folder, "HEAD", "ref: refs/heads/work\n")
}

/// A gitignore pattern for exactly this path.
pub fn exact_pattern(path: &str) -> String {
    let mut pattern = String::from("/");
    for letter in path.chars() {
        if "*?[\\ ".contains(letter) {
            pattern.push('\\');
        }
        pattern.push(letter);
    }
    pattern
}
