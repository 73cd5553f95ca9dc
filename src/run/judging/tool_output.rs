//! Takes what tools have left in the user's checkout out of a change, as a run does for its agent's.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::host::git::{Change, Repository};
use crate::proof::language;
use crate::run::checkouts::is_tool_folder;

/// The tree and its changes, less the uncommitted files in a tool's own folder, such as `__pycache__`.
///
/// They are there only if no ignore rule names them. Whoever commits them has them judged.
pub(super) fn without(repository: &Repository, tree: &TreeId, changes: &[Change]) -> Result<(TreeId, Vec<Change>)> {
    let mut folders = ToolFolders { root: &repository.root, known: HashMap::new() };
    let mut output: Vec<&Change> = changes.iter().filter(|change| folders.hold(change.path.as_str())).collect();
    if output.is_empty() {
        return Ok((tree.clone(), changes.to_vec()));
    }
    if let Some(head) = repository.tree_named("HEAD") {
        let committed = repository.blobs_in(&head)?;
        output.retain(|change| !committed.contains_key(&change.path));
    }
    let removals: Vec<Change> = output.iter().map(|change| Change::file(change.path.clone(), None)).collect();
    let removed: HashSet<_> = output.iter().map(|change| &change.path).collect();
    let left = changes.iter().filter(|change| !removed.contains(&change.path)).cloned().collect();
    Ok((repository.tree_with(tree, &removals)?, left))
}

struct ToolFolders<'a> {
    root: &'a Path,
    known: HashMap<PathBuf, bool>,
}

impl ToolFolders<'_> {
    fn hold(&mut self, path: &str) -> bool {
        let mut folders = Path::new(path).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        folders.any(|folder| *self.known.entry(folder.to_owned()).or_insert_with(|| is_a_tool_s(self.root, folder)))
    }
}

fn is_a_tool_s(root: &Path, folder: &Path) -> bool {
    let mut installed = language::each(|language| language.sandbox().build_output);
    let mut thrown_away = language::each(|language| language.sandbox().throwaway_output);
    let is_its_name = |name| folder.ends_with(name);
    installed.any(is_its_name) || thrown_away.any(is_its_name) || is_tool_folder(root, folder)
}
