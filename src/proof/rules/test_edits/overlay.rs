//! The candidate's tests without its code, to lay over the base.

use super::patterns::is_inline_test;
use super::sources;
use crate::base::paths::RepoPath;
use crate::host::git::Change;
use crate::proof::blocks;
use crate::proof::blocks::Block;
use crate::proof::code::Code;
use crate::proof::rules::review::{ChangeReview, Edit};

#[derive(Default)]
pub struct Overlay {
    /// Test files, whole.
    pub files: Vec<Change>,
    /// Sources as on the base, with the candidate's inline tests: each path and its text.
    pub spliced: Vec<(RepoPath, String)>,
}

impl Overlay {
    pub fn of(review: &ChangeReview<'_>) -> Self {
        let mut overlay = Self::default();
        let mut sources = Vec::new();
        let mut new_modules = Vec::new();
        for change in review.changes.iter().filter(|change| change.blob.is_some()) {
            let path = change.path.as_str();
            if review.is_test(path) {
                overlay.files.push(change.clone());
            } else if let Some(language) = sources::with_inline_tests(path) {
                sources.push((change, language));
                if change.before.is_none() {
                    new_modules.extend(language.module_name(path));
                }
            }
        }

        let mut tests_differ = false;
        for (change, language) in sources {
            let spliced = splice(&review.edit(change), language, &new_modules);
            tests_differ |= spliced.tests_differ;
            if change.before.is_some() || language.module_name(change.path.as_str()).is_some() {
                overlay.spliced.push((change.path.clone(), spliced.text));
            }
        }
        if !tests_differ {
            overlay.spliced.clear();
        }
        overlay
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.spliced.is_empty()
    }
}

/// One source file's old code with its new inline tests.
struct Spliced {
    text: String,
    tests_differ: bool,
}

fn splice(edit: &Edit<'_>, language: &dyn Code, new_modules: &[&str]) -> Spliced {
    let before = blocks::of_file(&edit.before);
    let after = blocks::of_file(&edit.after);
    // A new module's tests are compiled only if its parent declares it.
    let declares_new = |block: &Block<'_>| {
        new_modules.iter().any(|name| language.declares_module(block.header(), name))
            && before.iter().all(|old| old.header() != block.header())
    };
    let old_tests = before.iter().filter(|block| is_inline_test(block));
    let new_tests = after.iter().filter(|block| is_inline_test(block) || declares_new(block));
    let old_code = select(&edit.before, old_tests, language, Keep::Outside);
    Spliced {
        text: old_code + &select(&edit.after, new_tests, language, Keep::Inside),
        tests_differ: inline_tests(&before) != inline_tests(&after),
    }
}

fn inline_tests(blocks: &[Block<'_>]) -> Vec<String> {
    blocks.iter().filter(|block| is_inline_test(block)).map(|block| block.content(false)).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Keep {
    Inside,
    Outside,
}

/// The lines inside the chosen blocks, or those outside them.
fn select<'b>(text: &str, chosen: impl Iterator<Item = &'b Block<'b>>, language: &dyn Code, keep: Keep) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let doc_comment = language.syntax().doc_comment;
    let is_doc_comment = |line: &str| doc_comment.is_some_and(|mark| line.starts_with(mark));
    let mut places = vec![Keep::Outside; lines.len()];
    for block in chosen {
        // A doc comment with no item after it does not compile.
        let documented = lines[..block.span.start].iter().rev().take_while(|line| is_doc_comment(line)).count();
        places[block.span.start - documented..block.span.end].fill(Keep::Inside);
    }
    lines.iter().zip(places).filter(|(_, place)| *place == keep).map(|(line, _)| format!("{line}\n")).collect()
}
