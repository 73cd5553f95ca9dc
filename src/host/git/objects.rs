//! Reads and makes blobs, trees, commits and branches, without touching any checkout.

use std::path::Path;

use super::{Call, Change, Repository, traced};
use crate::base::error::Result;
use crate::base::ids::{BlobId, BranchName, CommitId, TreeId, TreeIsh};
use crate::base::paths::RepoPath;
use crate::host::{fs, mask};

/// How much of a blob is read as text.
pub const MAX_TEXT_BYTES: usize = 2 << 20;
/// Who a commit is by when git knows nobody, and who a candidate's own commits are by.
const FACTORY_IDENTITY: [(&str, &str); 2] = [("NAME", "loop-factory"), ("EMAIL", "loop-factory@localhost")];

/// Who a commit is by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Factory,
    /// The user, as git is set up, signing included.
    User,
}

/// The result of a merge.
pub struct Merged {
    /// The merged tree, with markers in the files that conflict.
    pub tree: TreeId,
    pub conflicts: Vec<RepoPath>,
}

impl Repository {
    /// The start of a file in a commit or a tree. `None` if no file is there.
    pub fn text_at(&self, revision: &impl TreeIsh, path: &RepoPath) -> Result<Option<String>> {
        match self.blob_at(revision, path)? {
            Some(blob) => self.text_of(&blob).map(Some),
            None => Ok(None),
        }
    }

    /// All the bytes of a file in a commit or a tree. `None` if no file is there.
    pub fn bytes_at(&self, revision: &impl TreeIsh, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        let Some(blob) = self.blob_at(revision, path)? else { return Ok(None) };
        self.git(["cat-file", "blob", blob.as_str()]).bytes().map(Some)
    }

    fn blob_at(&self, revision: &impl TreeIsh, path: &RepoPath) -> Result<Option<BlobId>> {
        // No tree holds such a path, and git would take it for a mistake in the call.
        if path.as_str().split('/').any(|name| matches!(name, "" | "." | "..")) {
            return Ok(None);
        }
        if let Some(opened) = self.open_with_libgit2()
            && let Ok(tree) = opened.revparse_single(revision.id()).and_then(|object| object.peel_to_tree())
        {
            let find = || tree.get_path(Path::new(path.as_str()));
            match traced(format_args!("look up {}:{path}", revision.id()), &self.root, find) {
                Ok(entry) if entry.kind() == Some(git2::ObjectType::Blob) => {
                    return Ok(Some(BlobId::new(entry.id().to_string())));
                }
                Ok(_) => return Ok(None),
                Err(error) if error.class() == git2::ErrorClass::Tree && error.code() == git2::ErrorCode::NotFound => {
                    return Ok(None);
                }
                // Such as a folder that a partial clone has yet to fetch.
                Err(_) => {}
            }
        }
        let entry = self.git(["--literal-pathspecs", "ls-tree", "-z", revision.id(), "--", path.as_str()]).text()?;
        match entry.split([' ', '\t']).collect::<Vec<_>>()[..] {
            [_mode, "blob", id, ..] => Ok(Some(BlobId::new(id))),
            _ => Ok(None),
        }
    }

    /// The start of a blob.
    pub fn text_of(&self, blob: &BlobId) -> Result<String> {
        let bytes = match self.small_blob(blob) {
            Some(bytes) => bytes,
            None => self.git(["cat-file", "blob", blob.as_str()]).at_most(MAX_TEXT_BYTES as u64).bytes()?,
        };
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A blob's bytes. `None` if it is too large to hold, or if libgit2 cannot read it.
    fn small_blob(&self, blob: &BlobId) -> Option<Vec<u8>> {
        let opened = self.open_with_libgit2()?;
        let id = git2::Oid::from_str(blob.as_str()).ok()?;
        let (size, _) = opened.odb().ok()?.read_header(id).ok()?;
        if size > MAX_TEXT_BYTES {
            return None;
        }
        let found = traced(format_args!("read {blob}"), &self.root, || opened.find_blob(id)).ok()?;
        Some(found.content().to_vec())
    }

    /// A blob as a checkout would write it at that path.
    pub fn as_checked_out(&self, blob: &BlobId, path: &RepoPath) -> Result<Vec<u8>> {
        self.git(["cat-file", "--filters", &format!("--path={path}"), blob.as_str()]).bytes()
    }

    /// Stores content as it would be stored at that path.
    pub fn store(&self, path: RepoPath, content: impl Into<Vec<u8>>) -> Result<Change> {
        let blob = self.git(["hash-object", "-w", "--stdin", &format!("--path={path}")]).input(content).text()?;
        Ok(Change::file(path, Some(BlobId::new(blob))))
    }

    /// Stores files of the user's checkout.
    pub fn store_files(&self, paths: &[RepoPath]) -> Result<Vec<Change>> {
        let blobs = self.git(["hash-object", "-w", "--"]).args(paths.iter().map(RepoPath::as_str)).text()?;
        let stored = paths.iter().zip(blobs.lines());
        Ok(stored.map(|(path, blob)| Change::file(path.clone(), Some(BlobId::new(blob)))).collect())
    }

    /// A tree with these changes made to it.
    pub fn tree_with(&self, tree: &impl TreeIsh, changes: &[Change]) -> Result<TreeId> {
        let scratch = fs::temp_dir("loop-factory-index-")?;
        let git = || self.git([]).env("GIT_INDEX_FILE", scratch.path().join("index"));
        git().args(["read-tree", tree.id()]).run()?;
        Self::stage(git(), changes, tree.id().len())?;
        git().args(["write-tree"]).text().map(TreeId::new)
    }

    /// A tree less some folders.
    ///
    /// It lists only the trees above those folders, so that it costs the same whatever they hold.
    pub fn tree_without(&self, tree: &impl TreeIsh, folders: &[RepoPath]) -> Result<TreeId> {
        let folders: Vec<&str> = folders.iter().map(RepoPath::as_str).collect();
        match self.remove_folders(tree.id(), &folders)? {
            Some(left) => Ok(TreeId::new(left)),
            None => self.empty_tree(),
        }
    }

    /// The id of a tree less some folders. `None` if nothing is left.
    fn remove_folders(&self, tree: &str, folders: &[&str]) -> Result<Option<String>> {
        let listing = self.git(["ls-tree", "-z", tree]).bytes()?;
        let mut kept: Vec<u8> = Vec::new();
        for entry in listing.split_inclusive(|&byte| byte == 0) {
            let text = String::from_utf8_lossy(entry);
            let (about, name) = text.trim_end_matches('\0').split_once('\t').unwrap_or_default();
            if folders.contains(&name) {
                continue;
            }
            let below: Vec<&str> =
                folders.iter().filter_map(|folder| folder.strip_prefix(name)?.strip_prefix('/')).collect();
            match about.strip_prefix("040000 tree ") {
                Some(inner) if !below.is_empty() => {
                    if let Some(left) = self.remove_folders(inner, &below)? {
                        kept.extend(format!("040000 tree {left}\t{name}\0").bytes());
                    }
                }
                _ => kept.extend(entry),
            }
        }
        if kept.is_empty() {
            return Ok(None);
        }
        self.git(["mktree", "-z", "--missing"]).input(kept).text().map(Some)
    }

    /// Writes the changes into the index that the call uses.
    pub(super) fn stage(git: Call, changes: &[Change], id_length: usize) -> Result<()> {
        let entry = |change: &Change| match &change.blob {
            Some(blob) => format!("{} {blob}\t{}\0", change.mode, change.path),
            None => format!("0 {}\t{}\0", "0".repeat(id_length), change.path),
        };
        git.args(["update-index", "-z", "--index-info"]).input(changes.iter().map(entry).collect::<String>()).run()
    }

    /// Makes a commit that no branch points to. Its message is masked, and cannot drive a terminal.
    pub fn commit(&self, tree: &TreeId, parents: &[&CommitId], message: &str, author: Author) -> Result<CommitId> {
        let mut call =
            self.git(["commit-tree", tree.as_str()]).args(parents.iter().flat_map(|parent| ["-p", parent.as_str()]));
        if author == Author::Factory || self.user()?.is_none() {
            for role in ["AUTHOR", "COMMITTER"] {
                for (field, value) in FACTORY_IDENTITY {
                    call = call.env(&format!("GIT_{role}_{field}"), value);
                }
            }
        } else if self.git(["config", "--type=bool", "commit.gpgSign"]).answer(1)?.is_some_and(|value| value == "true")
        {
            call = call.args(["-S"]);
        }
        call.input(mask::code(message).as_ref()).text().map(CommitId::new)
    }

    /// The name and address that git would put on a commit. `None` if it knows of none.
    pub fn user(&self) -> Result<Option<(String, String)>> {
        let split = |identity: String| {
            let (name, rest) = identity.split_once(" <")?;
            Some((name.to_owned(), rest.split_once('>')?.0.to_owned()))
        };
        Ok(self.git(["var", "GIT_AUTHOR_IDENT"]).answer(128)?.and_then(split))
    }

    /// Applies the change from `base` to `tip` onto another tree, whatever their histories.
    pub fn merge(&self, base: &CommitId, tip: &CommitId, onto: &CommitId) -> Result<Merged> {
        let tree = |commit: &CommitId| self.tree_of(commit).unwrap_or_else(|| TreeId::new(commit.as_str()));
        if tree(base) == tree(onto) {
            return Ok(Merged { tree: tree(tip), conflicts: Vec::new() });
        }
        // Two children of the base, since git before 2.40 cannot be told a merge's base.
        let child = |revision| self.commit(&tree(revision), &[base], "merge", Author::Factory);
        let options = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"];
        let mut fields =
            self.git(options).args([child(onto)?.as_str(), child(tip)?.as_str()]).also_exits(1).fields()?.into_iter();
        Ok(Merged {
            tree: TreeId::new(fields.next().unwrap_or_default()),
            conflicts: fields.filter(|path| !path.is_empty()).map(RepoPath::new).collect(),
        })
    }

    pub fn branch_tip(&self, branch: &BranchName) -> Option<CommitId> {
        self.commit_named(&branch.reference())
    }

    /// Moves a branch. Fails unless it is at `from`, where `None` means that it does not exist.
    pub fn move_branch(&self, branch: &BranchName, from: Option<&CommitId>, to: &CommitId) -> Result<()> {
        let expected = from.map_or("", CommitId::as_str);
        self.git(["update-ref", "-m", "loop-factory", &branch.reference(), to.as_str(), expected]).run()
    }

    /// Deletes a branch. Fails if it is checked out anywhere.
    pub fn delete_branch(&self, branch: &BranchName) -> Result<()> {
        self.git(["branch", "--quiet", "-D", "--", branch.as_str()]).run()
    }

    pub fn is_checked_out(&self, branch: &BranchName) -> Result<bool> {
        let place = self.git(["for-each-ref", "--format=%(worktreepath)", &branch.reference()]).text()?;
        Ok(!place.is_empty())
    }

    /// A commit that this clone lacks is no ancestor.
    pub fn is_ancestor(&self, commit: &CommitId, of: &CommitId) -> Result<bool> {
        if commit == of {
            return Ok(true);
        }
        if self.tree_of(commit).is_none() {
            return Ok(false);
        }
        Ok(self.git(["merge-base", "--is-ancestor", commit.as_str(), of.as_str()]).answer(1)?.is_some())
    }

    /// Whether the current branch has the commit.
    pub fn is_merged(&self, commit: &CommitId) -> Result<bool> {
        self.head().map_or(Ok(false), |head| self.is_ancestor(commit, &head))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_absent_is_none_and_one_that_git_has_lost_is_an_error() {
        let scratch = tempfile::tempdir().unwrap();
        let repository = Repository::init(scratch.path()).unwrap();
        let file = repository.store(RepoPath::new("src/a.txt"), "text").unwrap();
        let blob = file.blob.clone().unwrap();
        let tree = repository.tree_with(&repository.empty_tree().unwrap(), &[file]).unwrap();
        let read = |path| repository.text_at(&tree, &RepoPath::new(path));
        assert_eq!(read("src/a.txt").unwrap().as_deref(), Some("text"));
        for path in ["src", "src/b.txt", "src/a.txt/c", "", "../a.txt", "/src/a.txt"] {
            assert_eq!(read(path).unwrap(), None, "{path}");
        }
        let (folder, name) = blob.as_str().split_at(2);
        fs::remove(&repository.objects().join(folder).join(name)).unwrap();
        assert_eq!(read("src/a.txt").unwrap_err().code, "git");
    }
}
