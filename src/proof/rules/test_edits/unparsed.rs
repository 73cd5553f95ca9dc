//! Changed test files that no grammar reads: data, snapshots, and code in other languages.

use std::collections::HashSet;

use similar::{Algorithm, DiffOp};

use crate::base::text::file_name;
use crate::host::git::MAX_TEXT_BYTES;
use crate::proof::code::names;
use crate::proof::file_names::extension;
use crate::proof::rules::flag::{Doubt, FlagKind};
use crate::proof::rules::review::{ChangeReview, Edit};

/// Languages whose blocks are in braces.
const BRACED: [&str; 13] =
    ["kt", "kts", "swift", "php", "scala", "groovy", "dart", "c", "cc", "cpp", "h", "hpp", "zig"];
/// How a line may begin that is added outside any added block.
const HARMLESS_OPENINGS: [&str; 14] = [
    "//",
    "import ",
    "use ",
    "#include ",
    "@Test",
    "#[Test]",
    "/** @test */",
    "assert",
    "XCTAssert",
    "#expect",
    "$this->assert",
    "self::assert",
    "EXPECT_",
    "ASSERT_",
];
const DEFINING_WORDS: [&str; 7] = ["fun", "func", "function", "def", "void", "TEST", "TEST_F"];
/// More changed lines than this are not aligned.
const MOST_LINES: usize = 5000;

pub fn judge(review: &ChangeReview<'_>, edit: &Edit<'_>) -> Vec<Doubt> {
    if edit.is_deleted() || !is_whole(edit) {
        return judge_data(review, edit);
    }
    if extension(edit.path()) == "snap" && only_gains_snapshots(edit) {
        return Vec::new();
    }
    if !BRACED.contains(&extension(edit.path())) {
        return judge_data(review, edit);
    }
    let reason = "it cannot be read, since its language has no grammar here, and the change does more than add tests";
    Vec::from_iter((!only_gains_tests(edit)).then(|| first_difference(edit, reason)))
}

/// Any change to what tests read is a changed expectation. A file may move whole.
pub fn judge_data(review: &ChangeReview<'_>, edit: &Edit<'_>) -> Vec<Doubt> {
    if edit.is_deleted() {
        let has_moved = review.changes.iter().any(|other| {
            let path = other.path.as_str();
            let is_alike = file_name(path) == file_name(edit.path()) && review.is_test(path);
            other.before.is_none() && other.blob == edit.change.before && is_alike
        });
        return Vec::from_iter((!has_moved).then(|| Doubt::new(FlagKind::TestDeleted, "it was deleted")));
    }
    if !is_whole(edit) {
        return vec![Doubt::new(FlagKind::TestChanged, "existing tests rely on it")];
    }
    let is_same = edit.before.replace("\r\n", "\n") == edit.after.replace("\r\n", "\n");
    Vec::from_iter((!is_same).then(|| first_difference(edit, "existing tests rely on it")))
}

/// Whether both texts are all that the file holds: it is neither binary nor cut short.
fn is_whole(edit: &Edit<'_>) -> bool {
    let is_text =
        |text: &String| text.len() + '\u{feff}'.len_utf8() < MAX_TEXT_BYTES && !text.contains(['\0', '\u{fffd}']);
    is_text(&edit.before) && is_text(&edit.after)
}

fn first_difference(edit: &Edit<'_>, reason: &str) -> Doubt {
    let same = edit.before.lines().zip(edit.after.lines()).take_while(|(old, new)| old == new).count();
    Doubt {
        line: Some((same + 1).min(edit.after.lines().count().max(1))),
        before: edit.before.lines().nth(same).map(str::to_owned),
        after: edit.after.lines().nth(same).map(str::to_owned),
        ..Doubt::new(FlagKind::TestChanged, reason)
    }
}

/// Jest and Vitest keep all of a file's snapshots together, so a new test adds an entry.
fn only_gains_snapshots(edit: &Edit<'_>) -> bool {
    let entries = |text: &str| -> Vec<String> {
        text.replace("\r\n", "\n").split("\nexports[").skip(1).map(|entry| entry.trim_end().to_owned()).collect()
    };
    let old = entries(&edit.before);
    let new = entries(&edit.after);
    let titles: HashSet<&str> = new.iter().filter_map(|entry| entry.split("`] =").next()).collect();
    let kept: HashSet<&String> = new.iter().collect();
    !old.is_empty() && titles.len() == new.len() && old.iter().all(|entry| kept.contains(entry))
}

/// Whether every old line is still there, and all that stands between them is whole new functions and assertions.
fn only_gains_tests(edit: &Edit<'_>) -> bool {
    let lines = |text| str::lines(text).map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<&str>>();
    let old = lines(&edit.before);
    let new = lines(&edit.after);
    if old.len().max(new.len()) > MOST_LINES {
        return false;
    }
    let in_use: HashSet<&str> = old.iter().flat_map(|line| words(line)).collect();
    similar::capture_diff_slices(Algorithm::Myers, &old, &new).iter().all(|step| match *step {
        DiffOp::Equal { .. } => true,
        DiffOp::Insert { new_index, new_len, .. } => {
            // A run that begins and ends with the same lines as its neighbours could have been put in several places.
            let earlier = (0..new_index).rev().take_while(|&start| new[start] == new[start + new_len]);
            let later = (new_index..new.len() - new_len).take_while(|&start| new[start] == new[start + new_len]);
            let mut starts = earlier.chain([new_index]).chain(later.map(|start| start + 1));
            starts.any(|start| {
                let takes_a_mark =
                    start > 0 && new[start - 1].starts_with(['@', '#']) && !new[start - 1].starts_with("#include");
                !takes_a_mark && are_whole_tests(&new[start..start + new_len], &in_use)
            })
        }
        _ => false,
    })
}

fn are_whole_tests(lines: &[&str], in_use: &HashSet<&str>) -> bool {
    let mut depth = 0;
    let mut awaits_body = false;
    for line in lines {
        if line.matches("/*").count() != line.matches("*/").count() || line.matches("\"\"\"").count() % 2 == 1 {
            return false;
        }
        if depth == 0 {
            let defines = defines_new_function(line, in_use);
            let is_harmless = HARMLESS_OPENINGS.iter().any(|opening| line.starts_with(opening));
            let hides_name =
                line.starts_with("import ") && words(line).last().is_some_and(|name| in_use.contains(name));
            if hides_name || !(defines || is_harmless || (awaits_body && *line == "{")) {
                return false;
            }
            awaits_body = defines;
        }
        depth += line.matches(['{', '(']).count() as isize - line.matches(['}', ')']).count() as isize;
        if depth < 0 {
            return false;
        }
    }
    depth == 0
}

fn defines_new_function(line: &str, in_use: &HashSet<&str>) -> bool {
    let head = line.split(['{', '=']).next().unwrap_or(line);
    let mut after_keyword = words(head).skip_while(|word| !DEFINING_WORDS.contains(word));
    let (Some(keyword), Some(name)) = (after_keyword.next(), after_keyword.next()) else {
        return false;
    };
    let is_hook = ["setUp", "tearDown", "before", "after"].iter().any(|word| names::begins_with(name, word));
    keyword.starts_with("TEST")
        || head.contains('`')
        || (!is_hook && !head.contains("override") && !in_use.contains(name))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}
