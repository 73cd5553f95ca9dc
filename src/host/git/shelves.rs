//! Work that a checkout's commands have put away in their own `.git`: stashes, and branches, tags and commits that they left.
//!
//! The host reads the refs as text, and copies the objects to a git directory of its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::checkout::Checkout;
use super::{Author, Repository, on_disk};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{CommitId, TreeId};
use crate::host::fs;

const MAX_REFS_BYTES: u64 = 16 * fs::MIB;

/// A stash or a branch whose changes are not all in the files.
pub struct Shelf {
    /// Such as `stash@{0}` or `branch wip`.
    pub name: String,
    /// A file with its changes, for `git apply`. It lasts until the shelves are next looked at.
    pub patch: PathBuf,
}

/// A commit that a stash or a branch points to.
struct Tip {
    name: String,
    commit: CommitId,
    is_stash: bool,
}

impl Checkout<'_> {
    /// The shelves that hold changes which `files`, the checkout's snapshot, lacks. `taken` is its last commit of ours.
    pub fn shelves(&self, taken: &CommitId, files: &TreeId) -> Result<Vec<Shelf>> {
        if self.has_given_git_dir() && self.files.join(".git/reftable").exists() {
            let why = format!("cannot read the branches and stashes in {}", self.files.join(".git").display());
            return Err(Error::failed(Code::Unreadable, why).hint("run `git refs migrate --ref-format=files` there"));
        }
        let branches = self.own_refs("refs/heads");
        let head = self.own_head(&branches);
        let mut tips = self.own_stashes();
        for (kind, refs) in [("branch", branches), ("tag", self.own_refs("refs/tags")), ("commit", self.left_commits())]
        {
            for (name, commit) in refs {
                if tips.iter().all(|tip| tip.commit != commit) {
                    tips.push(Tip { name: format!("{kind} {name}"), commit, is_stash: false });
                }
            }
        }
        tips.retain(|tip| Some(&tip.commit) != head.as_ref() && self.repository.tree_of(&tip.commit).is_none());
        if tips.is_empty() {
            return Ok(Vec::new());
        }

        let copy = self.copy_of_own_objects(taken)?;
        let taken_tree = self.repository.tree_of(taken).unwrap_or_else(|| files.clone());
        let mut shelves = Vec::new();
        for (number, tip) in tips.into_iter().enumerate() {
            let mut parts = Vec::new();
            for (base, commit) in copy.parts_of(&tip, head.as_ref().unwrap_or(taken))? {
                let is_in = |tree| copy.holds_change(tree, base.as_ref(), &commit);
                if !is_in(files)? && !is_in(&taken_tree)? {
                    parts.push((base, commit));
                }
            }
            for (part, (base, commit)) in parts.iter().enumerate() {
                let patch = copy.root.join(format!("{number}-{part}.patch"));
                copy.write_patch(base.as_ref(), commit, &patch)?;
                let is_untracked = tip.is_stash && base.is_none();
                let name = if is_untracked { format!("the new files in {}", tip.name) } else { tip.name.clone() };
                shelves.push(Shelf { name, patch });
            }
        }
        Ok(shelves)
    }

    /// The work trees that the commands added to their `.git`. The host looks at none that lies outside `within`.
    ///
    /// `on_host` gives the real place of a path that a sandbox showed them.
    pub fn linked_work_trees(&self, within: &Path, on_host: impl Fn(PathBuf) -> PathBuf) -> Vec<PathBuf> {
        let records = self.files.join(".git/worktrees");
        let place = |name: &String| {
            let link = records.join(name).join(self.read_own(&format!("worktrees/{name}/gitdir")).trim_end());
            let link = fs::canonical(&on_host(link)).ok().filter(|link| link.ends_with(".git") && link.is_file())?;
            link.parent().filter(|work_tree| work_tree.starts_with(within)).map(Path::to_owned)
        };
        fs::names_in(&records).iter().filter_map(place).filter(|work_tree| *work_tree != self.files).collect()
    }

    fn read_own(&self, name: &str) -> String {
        fs::read_nofollow(&self.files, &format!(".git/{name}"), MAX_REFS_BYTES).unwrap_or_default()
    }

    /// The refs in a folder such as `refs/heads`, by name.
    fn own_refs(&self, folder: &str) -> BTreeMap<String, CommitId> {
        let mut refs = BTreeMap::new();
        for line in self.read_own("packed-refs").lines() {
            if let Some((id, name)) = line.split_once(&format!(" {folder}/")) {
                refs.extend(commit_id(id).map(|commit| (name.to_owned(), commit)));
            }
        }
        for file in self.own_files(folder) {
            let name = file.to_string_lossy().into_owned();
            refs.extend(commit_id(&self.read_own(&format!("{folder}/{name}"))).map(|commit| (name, commit)));
        }
        refs
    }

    /// The commits at which a detached HEAD was left, by short id.
    fn left_commits(&self) -> BTreeMap<String, CommitId> {
        let left = |line: &str| commit_id(line.split_once("\tcheckout: moving from ")?.1.split(' ').next()?);
        self.read_own("logs/HEAD").lines().filter_map(left).map(|commit| (format!("{commit:.10}"), commit)).collect()
    }

    fn own_head(&self, branches: &BTreeMap<String, CommitId>) -> Option<CommitId> {
        let head = self.read_own("HEAD");
        match head.trim().strip_prefix("ref: refs/heads/") {
            Some(branch) => branches.get(branch).cloned(),
            None => commit_id(&head),
        }
    }

    fn own_stashes(&self) -> Vec<Tip> {
        let log = self.read_own("logs/refs/stash");
        let newest_first = log.lines().rev().filter_map(|line| commit_id(line.split(' ').nth(1)?));
        let tip = |(number, commit)| Tip { name: format!("stash@{{{number}}}"), commit, is_stash: true };
        newest_first.enumerate().map(tip).collect()
    }

    /// The regular files below a folder of their `.git`, from that folder. No link is followed.
    fn own_files(&self, folder: &str) -> Vec<PathBuf> {
        let folder = Path::new(".git").join(folder);
        let top = self.files.join(&folder);
        let found = walkdir::WalkDir::new(&top).follow_root_links(false).into_iter().flatten();
        let names = found.filter_map(|file| Some(file.path().strip_prefix(&top).ok()?.to_owned()));
        names.filter(|name| on_disk::has_file(&self.files, &folder.join(name))).collect()
    }

    /// A repository of the host's that has their objects too. Where those borrow from is not taken over.
    fn copy_of_own_objects(&self, taken: &CommitId) -> Result<Repository> {
        let root = self.git_dir.join("shelves");
        let git_dir = root.join(".git");
        fs::remove(&root)?;
        self.write_borrowing_git_dir(&git_dir, taken)?;
        for folder in ["objects", "refs/replace"] {
            for name in self.own_files(folder).iter().filter(|name| !name.starts_with("info")) {
                let path = Path::new(folder).join(name);
                fs::copy(&self.files.join(".git").join(&path), &fs::clear_path(&git_dir, &path)?)?;
            }
        }
        Ok(Repository { root, common_dir: git_dir.clone(), git_dir, spare_objects: None })
    }
}

impl Repository {
    /// A tip's changes, each from a base, or from nothing, to a commit. One whose commit is gone has none.
    fn parts_of(&self, tip: &Tip, head: &CommitId) -> Result<Vec<(Option<CommitId>, CommitId)>> {
        let Ok(parents) = self.git(["rev-parse", &format!("{}^@", tip.commit), "--"]).text() else {
            return Ok(Vec::new());
        };
        if !tip.is_stash {
            let base = self.git(["merge-base", tip.commit.as_str(), head.as_str()]).also_exits(1).text()?;
            return Ok(vec![(commit_id(&base), tip.commit.clone())]);
        }
        // A stash's parents are the commit that it was made on, the index, and any untracked files.
        let parents: Vec<CommitId> = parents.lines().filter_map(commit_id).collect();
        let mut parts = vec![(parents.first().cloned(), tip.commit.clone())];
        parts.extend(parents.get(2).map(|untracked| (None, untracked.clone())));
        Ok(parts)
    }

    /// Whether making the change from `base` to `commit` would leave the tree as it is.
    fn holds_change(&self, tree: &TreeId, base: Option<&CommitId>, commit: &CommitId) -> Result<bool> {
        let ours = self.commit(tree, base.as_slice(), "The files", Author::Factory)?;
        let merge = ["merge-tree", "--write-tree", "--no-messages", "--allow-unrelated-histories"];
        // A conflict adds lines after the tree's id.
        let merged = self.git(merge).args([ours.as_str(), commit.as_str()]).also_exits(1).text()?;
        Ok(merged == tree.as_str())
    }

    fn write_patch(&self, base: Option<&CommitId>, commit: &CommitId, to: &Path) -> Result<()> {
        let from = match base {
            Some(base) => base.to_string(),
            None => self.empty_tree()?.to_string(),
        };
        let diff = self.git(["diff-tree", "--patch", "--binary", "--output"]).args([to]);
        diff.args([from.as_str(), commit.as_str()]).run()
    }
}

/// The id that a text of theirs holds, if it is one. It goes to git as an argument.
fn commit_id(text: &str) -> Option<CommitId> {
    let text = text.trim();
    let is_id = matches!(text.len(), 40 | 64) && text.bytes().all(|digit| digit.is_ascii_hexdigit());
    is_id.then(|| CommitId::new(text))
}
