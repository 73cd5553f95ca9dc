//! A private checkout that untrusted commands work in.
//!
//! The host fills and snapshots it with a git directory and an index of its own. The `.git` inside it
//! is for those commands alone: its hooks and config could run anything, so the host never runs git on it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Call, Repository};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::base::text;
use crate::host::{fs, os};

/// Overrides the user's global settings that would run a program from the files, or hide a change.
const HOST_CONFIG: &str = "[core]\nhooksPath = /dev/null\nfsmonitor = false\nsparseCheckout = false\n\
    splitIndex = false\nuntrackedCache = false\nignoreStat = false\ntrustctime = true\ncheckStat = default\n\
    safecrlf = false\n[submodule]\nrecurse = false\n[index]\nsparse = false\n[checkout]\nworkers = 0\n";
/// How long one call may take. A named pipe in place of a `.gitignore` would keep git waiting for ever.
const TIME_LIMIT: Duration = Duration::from_secs(600);

/// A folder of a commit's files, and the host's git directory for it.
pub struct Checkout<'r> {
    repository: &'r Repository,
    pub files: PathBuf,
    git_dir: PathBuf,
}

impl<'r> Checkout<'r> {
    pub fn new(repository: &'r Repository, files: PathBuf, git_dir: PathBuf) -> Self {
        Self { repository, files, git_dir }
    }

    fn git<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Call {
        Call::new(&self.files, arguments)
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.files)
            .env("GIT_OBJECT_DIRECTORY", self.repository.objects())
            .env("GIT_CONFIG_COUNT", "1")
            .env("GIT_CONFIG_KEY_0", "lfs.storage")
            .env("GIT_CONFIG_VALUE_0", self.repository.common_dir.join("lfs"))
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

    fn reuse(&self, commit: &CommitId, keep: &[String]) -> Result<()> {
        self.restore(commit)?;
        self.git(["clean", "-ffdxq"]).args(keep.iter().map(|pattern| format!("--exclude={pattern}"))).run()
    }

    fn recreate(&self, commit: &CommitId) -> Result<()> {
        fs::remove(&self.files)?;
        fs::remove(&self.git_dir)?;
        fs::make_dir(&self.files)?;
        write_git_dir(&self.git_dir, ".", commit, &(self.conversion_config()? + HOST_CONFIG))?;
        let excluded = self.repository.read_git_file("info/exclude").unwrap_or_default();
        fs::write_nofollow(&self.git_dir, "info/exclude", excluded)?;
        if self.restore(commit).is_err() {
            self.fetch_missing(commit)?;
            self.restore(commit)?;
        }
        Ok(())
    }

    /// The user's settings for line ends and filters. A filter runs in their own checkout, where a script that it
    /// names is theirs and not an agent's.
    fn conversion_config(&self) -> Result<String> {
        let wanted = r"^(core\.(autocrlf|eol)|filter\..+\.(clean|smudge|process|required))$";
        let settings = self.repository.git(["config", "-z", "--get-regexp", wanted]).also_exits(1).fields()?;
        let root = self.repository.root.to_string_lossy().replace('%', "%%");
        let go_home =
            format!("cd {} || exit; unset GIT_DIR GIT_WORK_TREE GIT_OBJECT_DIRECTORY; ", text::shell_word(&root));
        Ok(settings.iter().filter_map(|setting| config_section(setting, &go_home)).collect())
    }

    /// Makes a partial clone fetch a commit's blobs. It fetches those that a diff needs in one batch.
    fn fetch_missing(&self, commit: &CommitId) -> Result<()> {
        self.repository
            .git(["diff-tree", "-r", "--shortstat", self.repository.empty_tree()?.as_str(), commit.as_str()])
            .run()
    }

    /// Undoes edits to tracked files.
    pub fn restore(&self, commit: &CommitId) -> Result<()> {
        self.git(["read-tree", "--reset", "-u", commit.as_str()]).run()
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

    /// Gives the files a new `.git` of their own, which borrows the repository's objects.
    pub fn give_own_git_dir(&self, commit: &CommitId) -> Result<()> {
        fs::remove(&self.files.join(".git"))?;
        write_git_dir(&self.files, ".git", commit, "")?;
        let objects = self.repository.objects();
        fs::write_nofollow(
            &self.files,
            ".git/objects/info/alternates",
            [objects.as_os_str().as_encoded_bytes(), b"\n"].concat(),
        )?;
        if let Some(shallow) = self.repository.read_git_file("shallow") {
            fs::write_nofollow(&self.files, ".git/shallow", shallow)?;
        }
        fs::copy(&self.git_dir.join("index"), &self.files.join(".git/index"))
    }

    /// Every path that the commit lacks, ignored or not. A whole folder is one entry, with a closing `/`.
    pub fn untracked(&self) -> Result<Vec<String>> {
        self.git(["ls-files", "-z", "--others", "--directory"]).fields()
    }

    /// The files as a tree, less ignored ones and what `left_out` matches.
    ///
    /// Not by `git add`, which runs `git status` in a nested repository, under that one's config.
    pub fn snapshot(&self, left_out: &[String]) -> Result<TreeId> {
        let differences = self.git(["diff-files", "-z", "--name-status", "--ignore-submodules"]).bytes()?;
        let fields: Vec<&[u8]> = differences.split_inclusive(|&byte| byte == 0).collect();
        let mut gone: Vec<u8> = Vec::new();
        let mut present = self.new_files(left_out)?;
        for [status, path] in fields.as_chunks().0 {
            if status.starts_with(b"D") {
                gone.extend(*path);
            } else {
                present.extend(*path);
            }
        }
        for (options, paths) in [(&["--force-remove"][..], gone), (&["--add", "--replace"], present)] {
            if !paths.is_empty() {
                self.git(["update-index"]).args(options).args(["-z", "--stdin"]).input(paths).run()?;
            }
        }
        self.git(["write-tree"]).text().map(TreeId::new)
    }

    /// The untracked files, each ended by a NUL.
    ///
    /// A repository made inside the files loses its `.git`, so that its files count as any others.
    fn new_files(&self, left_out: &[String]) -> Result<Vec<u8>> {
        loop {
            let patterns = left_out.iter().map(|pattern| format!("--exclude={pattern}"));
            let listed = self.git(["ls-files", "-z", "--others", "--exclude-standard"]).args(patterns).bytes()?;
            let folders = listed.split(|&byte| byte == 0).filter(|path| path.ends_with(b"/"));
            let nested = folders.map(|folder| self.files.join(os::path_from(folder)).join(".git"));
            let nested: Vec<PathBuf> = nested.filter(|git| git.symlink_metadata().is_ok()).collect();
            if nested.is_empty() {
                return Ok(listed);
            }
            for git_dir in &nested {
                fs::remove(git_dir)?;
            }
        }
    }
}

/// One setting from `git config -z` as a section of a config file. A filter's command is put after `go_home`.
fn config_section(setting: &str, go_home: &str) -> Option<String> {
    let (name, value) = setting.split_once('\n').unwrap_or((setting, "true"));
    let (section, key) = name.rsplit_once('.')?;
    let Some(filter) = section.strip_prefix("filter.") else {
        return Some(format!("[core]\n{key} = {}\n", config_quoted(value)));
    };
    // Git LFS runs nothing from the files, and looks at the one that it is given.
    let runs_at_home = filter != "lfs" && key != "required" && !value.is_empty();
    let value = if runs_at_home { format!("{go_home}{value}") } else { value.to_owned() };
    Some(format!("[filter {}]\n{key} = {}\n", config_quoted(filter), config_quoted(&value)))
}

fn config_quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// Writes the few files that make a git directory, with one branch at the commit.
fn write_git_dir(root: &Path, folder: &str, commit: &CommitId, config: &str) -> Result<()> {
    let format = if commit.as_str().len() == 64 { "1\n[extensions]\nobjectformat = sha256" } else { "0" };
    fs::make_dir(&root.join(folder).join("objects"))?;
    fs::write_nofollow(
        root,
        &format!("{folder}/config"),
        format!("[core]\nrepositoryformatversion = {format}\n{config}"),
    )?;
    fs::write_nofollow(root, &format!("{folder}/refs/heads/work"), format!("{commit}\n"))?;
    fs::write_nofollow(root, &format!("{folder}/HEAD"), "ref: refs/heads/work\n")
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
