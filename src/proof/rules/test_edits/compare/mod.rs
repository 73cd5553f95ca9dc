//! Compares the tests of a file before and after a change, in the same way for every language.
//!
//! `pairing` finds what became of each old test. `items` compares the two, and `statements` their bodies. `setting`
//! then compares all that the test relies on: the names that it uses, and the hooks around it.

mod alignment;
mod definitions;
mod finding;
mod imports;
mod inlining;
mod items;
mod mooting;
mod origins;
mod others;
mod pairing;
mod platform;
mod renames;
mod rows;
mod setting;
mod statements;
mod strictness;

pub use mooting::replaced_member;
pub use others::{Others, is_built};

use self::alignment::Budget;
use self::finding::{Finding, Located};
use self::strictness::Strictness;
use crate::proof::rules::flag::Doubt;
use crate::proof::rules::test_file::TestFile;

/// Every way in which the tests of `before` are weaker in `after`.
pub fn files(before: &TestFile, after: &TestFile, others: &Others<'_>) -> Vec<Doubt> {
    let as_written = tests_and_setting(before, after, others);
    // That the old names still work is shown by running the old tests.
    if !as_written.is_empty()
        && let Some(definitions) = others.definitions()
        && let Some(renamed) = renames::following_code(before, &definitions.renamed)
    {
        let doubts = tests_and_setting(&renamed, after, others);
        if doubts.len() < as_written.len() {
            return doubts;
        }
    }
    as_written
}

fn tests_and_setting(before: &TestFile, after: &TestFile, others: &Others<'_>) -> Vec<Doubt> {
    let budget = Budget::default();
    let renamed = renames::definitions(before, after);
    let old = renamed.as_ref().unwrap_or(before);
    let pairs = pairing::tests(old, after, others, Strictness::All, &budget);
    let mut doubts = Vec::new();
    let mut setting = setting::Comparison::new(old, after, others, &budget);
    for (test, pair) in pairs {
        doubts.extend(report(test, pair.as_ref(), after));
        if let Some(pair) = pair {
            setting.follow(test, pair.new);
        }
    }
    doubts.extend(setting.finish());
    doubts
}

/// The same for the examples in documentation, of which only the assertions are held.
pub fn examples(before: &TestFile, after: &TestFile) -> Vec<Doubt> {
    let budget = Budget::default();
    let others = Others::none();
    let pairs = pairing::tests(before, after, &others, Strictness::Assertions, &budget);
    pairs.iter().flat_map(|(test, pair)| report(*test, pair.as_ref(), after)).collect()
}

fn report(test: Located<'_>, pair: Option<&pairing::Pair<'_>>, after: &TestFile) -> Vec<Doubt> {
    match pair {
        Some(pair) => pair.findings.iter().map(|finding| finding.doubt(test, pair.new, after)).collect(),
        None => vec![Finding::gone(test)],
    }
}
