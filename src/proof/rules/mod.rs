//! Reads a candidate's diff for whatever could change what its checks mean.
//!
//! A flag fails nothing: it sends the candidate to a person. So where a rule cannot tell, it flags.

mod counts;
mod flag;
#[cfg(test)]
pub mod in_memory;
mod parsed;
mod paths;
mod review;
mod scope;
mod size;
mod steering;
mod test_edits;
mod test_file;
mod test_paths;

pub use counts::{from_receipts, from_tests};
use flag::Doubt;
pub use flag::{Flag, FlagKind};
pub use parsed::Readings;
pub use paths::{is_doc, steers_ci_or_agents};
use review::Edit;
pub use review::{ChangeReview, Side};
pub use scope::{Globs, scope_violations};
pub use size::large_files;
use steering::CheckScripts;
pub use steering::Recipes;
pub use test_edits::{Overlay, TestSource, TestSources, changes_only_tests, reader_of, touches_tests, written_tests};

use super::{file_names, language};
use crate::spec::Check;

const MAX_FLAGS: usize = 100;

impl ChangeReview<'_> {
    /// Every finding in each changed file. A file that the spec's scope names exactly gets only `secret`.
    pub fn flags(&self) -> Vec<Flag> {
        let scripts = CheckScripts::find(self);
        let mut flags = Vec::new();
        for change in self.changes {
            let edit = self.edit(change);
            let mut doubts = Vec::from_iter(self.added_secret(&edit));
            if !scope::names_exactly(self.scope, self.prefix, change.path.as_str()) {
                doubts.extend(outside_link(&edit));
                doubts.extend(steering::judge(self, &edit, &scripts));
                doubts.extend(test_edits::judge(self, &edit, &scripts));
            }
            flags.extend(doubts.into_iter().map(|doubt| doubt.about(&change.path)));
        }
        Flag::at_most(MAX_FLAGS, flags)
    }

    /// Whether a check names a test or a script that the candidate added. Such a check fails on the
    /// base for want of the file, which shows nothing.
    pub fn names_added_test(&self, check: &Check) -> bool {
        let words: Vec<&str> = check.run.split(|c: char| c.is_whitespace() || "'\"=:;()".contains(c)).collect();
        let mut added =
            self.changes.iter().filter(|change| change.before.is_none() && self.is_test(change.path.as_str()));
        added.any(|change| names_file(&words, &scope::from_project(self.prefix, change.path.as_str())))
    }

    fn added_secret(&self, edit: &Edit<'_>) -> Option<Doubt> {
        if edit.change.before.is_none() && (self.holds_secret)(edit.path()) {
            return Some(Doubt::new(FlagKind::Secret, "its name holds the value of one of your secrets"));
        }
        let added = (self.holds_secret)(&edit.after) && !(self.holds_secret)(&edit.before);
        added.then(|| Doubt::new(FlagKind::Secret, "it holds the value of one of your secrets"))
    }
}

fn names_file(words: &[&str], path: &str) -> bool {
    words.iter().any(|word| word.trim_start_matches("./") == path)
        || language::ALL.iter().any(|language| language.names_test(words, path))
}

fn outside_link(edit: &Edit<'_>) -> Option<Doubt> {
    let folder = edit.path().rsplit_once('/').map_or("", |(folder, _)| folder);
    let leaves = edit.change.is_link() && file_names::joined(folder, &edit.after).is_none();
    leaves.then(|| Doubt::new(FlagKind::OutsideLink, "it is a link to something outside the repository"))
}
