//! Reads and makes blobs, trees, commits and branches, without touching any checkout.

use std::path::Path;

use super::{Call, Change, Repository};
use crate::base::error::Result;
use crate::host::fs;

/// How much of a blob is read as text.
pub const MAX_TEXT_BYTES: usize = 2 << 20;
/// Who a commit is by when git knows nobody, and who a candidate's own commits are by.
const FACTORY_IDENTITY: [(&str, &str); 2] = [("NAME", "loop-factory"), ("EMAIL", "loop-factory@localhost")];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Factory,
    /// As git is set up, signing included.
    User,
}

pub struct Merged {
    /// With markers in the files that conflict.
    pub tree: String,
    pub conflicts: Vec<String>,
}

impl Repository {
    /// The start of a blob, named by its id or as `TREE:PATH`. Empty if there is none.
    pub fn text_of(&self, name: &str) -> String {
        let small = || {
            let opened = self.fast()?;
            let Ok(id) = git2::Oid::from_str(name).or_else(|_| {
                let (tree, path) = name.split_once(':').unwrap_or_default();
                opened.revparse_single(tree)?.peel_to_tree()?.get_path(Path::new(path)).map(|entry| entry.id())
            }) else {
                return Some(Vec::new());
            };
            let (size, _) = opened.odb().ok()?.read_header(id).ok()?;
            (size <= MAX_TEXT_BYTES)
                .then(|| opened.find_blob(id).map(|blob| blob.content().to_vec()).unwrap_or_default())
        };
        let bytes =
            small().or_else(|| self.git(["cat-file", "blob", name]).at_most(MAX_TEXT_BYTES as u64).bytes().ok());
        String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
    }

    /// A blob as a checkout would write it at that path.
    pub fn as_checked_out(&self, blob: &str, path: &str) -> Result<Vec<u8>> {
        self.git(["cat-file", "--filters", &format!("--path={path}"), blob]).bytes()
    }

    /// Stores content as it would be stored at that path.
    pub fn store(&self, path: &str, content: impl Into<Vec<u8>>) -> Result<Change> {
        let blob = self.git(["hash-object", "-w", "--stdin", &format!("--path={path}")]).input(content).text()?;
        Ok(Change::file(path, Some(blob)))
    }

    /// Stores files of the user's checkout.
    pub fn store_files(&self, paths: &[String]) -> Result<Vec<Change>> {
        let blobs = self.git(["hash-object", "-w", "--"]).args(paths).text()?;
        Ok(paths.iter().zip(blobs.lines()).map(|(path, blob)| Change::file(path, Some(blob.to_owned()))).collect())
    }

    pub fn tree_with(&self, tree: &str, changes: &[Change]) -> Result<String> {
        let scratch = fs::temp_dir("loop-factory-index-")?;
        let git = || self.git([]).env("GIT_INDEX_FILE", scratch.path().join("index"));
        git().args(["read-tree", tree]).run()?;
        Self::stage(git(), changes, tree.len())?;
        git().args(["write-tree"]).text()
    }

    /// It lists only the trees above those folders, so that it costs the same whatever they hold.
    pub fn tree_without(&self, tree: &str, folders: &[String]) -> Result<String> {
        let folders: Vec<&str> = folders.iter().map(String::as_str).collect();
        self.pruned(tree, &folders)?.map_or_else(|| self.empty_tree(), Ok)
    }

    /// `None` if nothing is left.
    fn pruned(&self, tree: &str, folders: &[&str]) -> Result<Option<String>> {
        let (listing, mut kept) = (self.git(["ls-tree", "-z", tree]).bytes()?, Vec::new());
        for entry in listing.split_inclusive(|&byte| byte == 0) {
            let text = String::from_utf8_lossy(entry);
            let (about, name) = text.trim_end_matches('\0').split_once('\t').unwrap_or_default();
            let below: Vec<&str> =
                folders.iter().filter_map(|folder| folder.strip_prefix(name)?.strip_prefix('/')).collect();
            match about.strip_prefix("040000 tree ").filter(|_| !below.is_empty()) {
                _ if folders.contains(&name) => {}
                Some(inner) => kept.extend(
                    self.pruned(inner, &below)?
                        .into_iter()
                        .flat_map(|left| format!("040000 tree {left}\t{name}\0").into_bytes()),
                ),
                None => kept.extend(entry),
            }
        }
        (!kept.is_empty()).then(|| self.git(["mktree", "-z", "--missing"]).input(kept).text()).transpose()
    }

    pub(super) fn stage(git: Call, changes: &[Change], id_length: usize) -> Result<()> {
        let entry = |change: &Change| match &change.blob {
            Some(blob) => format!("{} {blob}\t{}\0", change.mode, change.path),
            None => format!("0 {}\t{}\0", "0".repeat(id_length), change.path),
        };
        git.args(["update-index", "-z", "--index-info"]).input(changes.iter().map(entry).collect::<String>()).run()
    }

    pub fn commit(&self, tree: &str, parents: &[&str], message: &str, author: Author) -> Result<String> {
        let mut call = self.git(["commit-tree", tree]).args(parents.iter().flat_map(|parent| ["-p", parent]));
        if author == Author::Factory || self.user().is_none() {
            for (role, (field, value)) in
                ["AUTHOR", "COMMITTER"].iter().flat_map(|role| FACTORY_IDENTITY.map(|pair| (role, pair)))
            {
                call = call.env(&format!("GIT_{role}_{field}"), value);
            }
        } else if self.git(["config", "--type=bool", "commit.gpgSign"]).text().is_ok_and(|value| value == "true") {
            call = call.args(["-S"]);
        }
        call.input(message).text()
    }

    /// The name and address that git would put on a commit.
    pub fn user(&self) -> Option<(String, String)> {
        let identity = self.git(["var", "GIT_AUTHOR_IDENT"]).text().ok()?;
        let (name, rest) = identity.split_once(" <")?;
        Some((name.to_owned(), rest.split_once('>')?.0.to_owned()))
    }

    /// Applies the change from `base` to `tip` onto another tree, whatever their histories.
    pub fn merge(&self, base: &str, tip: &str, onto: &str) -> Result<Merged> {
        let tree = |revision: &str| self.tree_of(revision).unwrap_or_else(|| revision.to_owned());
        if tree(base) == tree(onto) {
            return Ok(Merged { tree: tree(tip), conflicts: Vec::new() });
        }
        // Two children of the base, since git before 2.40 cannot be told a merge's base.
        let child = |revision| self.commit(&tree(revision), &[base], "merge", Author::Factory);
        let options = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"];
        let mut fields = self.git(options).args([child(onto)?, child(tip)?]).also_exits(1).fields()?.into_iter();
        Ok(Merged {
            tree: fields.next().unwrap_or_default(),
            conflicts: fields.filter(|path| !path.is_empty()).collect(),
        })
    }

    pub fn branch_tip(&self, branch: &str) -> Option<String> {
        self.resolve(&format!("refs/heads/{branch}^{{commit}}"))
    }

    /// Fails unless the branch is at `from`, where `None` means that it does not exist.
    pub fn move_branch(&self, branch: &str, from: Option<&str>, to: &str) -> Result<()> {
        self.git(["update-ref", "-m", "loop-factory", &format!("refs/heads/{branch}"), to, from.unwrap_or_default()])
            .run()
    }

    /// Fails if it is checked out anywhere.
    pub fn delete_branch(&self, branch: &str) -> Result<()> {
        self.git(["branch", "--quiet", "-D", "--", branch]).run()
    }

    pub fn is_checked_out(&self, branch: &str) -> bool {
        let place = self.git(["for-each-ref", "--format=%(worktreepath)", &format!("refs/heads/{branch}")]).text();
        place.is_ok_and(|place| !place.is_empty())
    }

    pub fn is_ancestor(&self, commit: &str, of: &str) -> bool {
        commit == of || self.git(["merge-base", "--is-ancestor", commit, of]).run().is_ok()
    }
}
