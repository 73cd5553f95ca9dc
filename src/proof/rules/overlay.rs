//! The candidate's tests without its code, to lay over the base.

use super::blocks::Block;
use super::{ChangeReview, blocks, paths};
use crate::base::paths::RepoPath;
use crate::host::git::Change;

#[derive(Default)]
pub struct Overlay {
    /// Test files, whole.
    pub files: Vec<Change>,
    /// Rust sources as on the base, with the candidate's inline tests: each path and its text.
    pub spliced: Vec<(RepoPath, String)>,
}

impl Overlay {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.spliced.is_empty()
    }
}

impl ChangeReview<'_> {
    pub fn overlay(&self) -> Overlay {
        let present = self.changes.iter().filter(|change| change.blob.is_some());
        let (files, sources): (Vec<&Change>, Vec<&Change>) =
            present.partition(|change| self.is_test(change.path.as_str()));
        let mut overlay = Overlay { files: files.into_iter().cloned().collect(), spliced: Vec::new() };
        let new_modules: Vec<&str> = sources
            .iter()
            .filter(|change| change.before.is_none())
            .filter_map(|change| module_of(change.path.as_str()))
            .collect();
        let mut tests_differ = false;
        for change in sources.into_iter().filter(|change| paths::extension(change.path.as_str()) == "rs") {
            let edit = self.edit(change);
            let (before, after) = (blocks::of_file(&edit.before), blocks::of_file(&edit.after));
            let tests = |blocks: &[Block<'_>]| -> Vec<String> {
                blocks.iter().filter(|block| block.is_inline_test()).map(|block| block.content(false)).collect()
            };
            tests_differ |= tests(&before) != tests(&after);
            // A new module's tests are compiled only if its parent declares it.
            let declares_new = |block: &Block<'_>| {
                new_modules.iter().any(|name| block.header().ends_with(&format!("mod {name};")))
                    && before.iter().all(|old| old.header() != block.header())
            };
            let kept = select(&edit.before, &before, |block| block.is_inline_test(), false);
            let laid = select(&edit.after, &after, |block| block.is_inline_test() || declares_new(block), true);
            if change.before.is_some() || module_of(change.path.as_str()).is_some() {
                overlay.spliced.push((change.path.clone(), kept + &laid));
            }
        }
        if !tests_differ {
            overlay.spliced.clear();
        }
        overlay
    }
}

/// `None` for a crate's root, which would not build if it were left empty.
fn module_of(path: &str) -> Option<&str> {
    let mut names = paths::without_extension(path).rsplit('/');
    let name = names.next().filter(|name| !["main", "lib", "build"].contains(name) && path.ends_with(".rs"))?;
    let is_root = ["/bin/", "examples/", "benches/"].iter().any(|folder| path.contains(folder));
    if name == "mod" { names.next() } else { Some(name) }.filter(|_| !is_root)
}

/// The lines inside the chosen blocks, or those outside them.
fn select(text: &str, blocks: &[Block<'_>], chosen: impl Fn(&Block<'_>) -> bool, inside: bool) -> String {
    let mut is_chosen = vec![false; text.lines().count()];
    for block in blocks.iter().filter(|block| chosen(block)) {
        // A doc comment with no item after it does not compile.
        let lines_above: Vec<&str> = text.lines().take(block.span.start).collect();
        let documented = lines_above.iter().rev().take_while(|line| line.starts_with("///")).count();
        is_chosen[block.span.start - documented..block.span.end].fill(true);
    }
    text.lines()
        .zip(is_chosen)
        .filter(|(_, is_chosen)| *is_chosen == inside)
        .map(|(line, _)| format!("{line}\n"))
        .collect()
}
