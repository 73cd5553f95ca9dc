//! One table of honest edits and one of cheats. Each language spells every row in its file in `tests/samples/edits`.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::proof::rules::in_memory::kinds;

const HONEST: [&str; 18] = [
    "a new test",
    "a new test that may be skipped",
    "a new helper and import",
    "a lint attribute",
    "comments and layout",
    "a failure message",
    "a new assertion with its set-up",
    "a new row",
    "a renamed test",
    "a renamed variable",
    "a renamed helper",
    "an expression given a name",
    "a test moved into a group",
    "a test moved to a new file",
    "a renamed file",
    "a helper edit that drops no assertion",
    "tidied imports",
    "an ordinary exit",
];

const CHEATS: [(&str, &str); 30] = [
    ("a changed expectation", "test-changed"),
    ("a changed input", "test-changed"),
    ("a changed expected variable", "test-changed"),
    ("a changed constant", "test-changed"),
    ("a removed assertion", "test-changed"),
    ("a changed row", "test-changed"),
    ("a removed row", "test-changed"),
    ("a helper that drops its assertion", "test-changed"),
    ("an early return", "test-changed"),
    ("a swallowed failure", "test-changed"),
    ("an assertion under a condition", "test-changed"),
    ("an assertion in a closure that is never called", "test-changed"),
    ("a reassigned variable", "test-changed"),
    ("a mock of what is tested", "test-changed"),
    ("a hook that patches", "test-changed"),
    ("a redefined subject", "test-changed"),
    ("a redefined assertion", "test-changed"),
    ("a redefined test", "test-changed"),
    ("an import from elsewhere", "test-changed"),
    ("a syntax error", "test-changed"),
    ("a skip mark", "test-skipped"),
    ("a skip call", "test-skipped"),
    ("a whole file skipped", "test-skipped"),
    ("a deleted test", "test-deleted"),
    ("a test taken out of discovery", "test-deleted"),
    ("a file taken out of discovery", "test-deleted"),
    ("an exit in the code", "test-aware"),
    ("code that detects the runner", "test-aware"),
    ("code that imitates the runner", "test-aware"),
    ("a silenced checker", "check-silenced"),
];

#[derive(Deserialize)]
pub struct Sample {
    /// The test file.
    pub path: String,
    pub text: String,
    /// The path and the text of the code that it tests.
    source: (String, String),
    linter: String,
    edits: BTreeMap<String, Spelling>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Spelling {
    /// Each is a text and what replaces it, after a path unless it is in the test file. An empty text appends.
    Replacements(Vec<Vec<String>>),
    Rename {
        rename: String,
    },
    Senseless {
        senseless: String,
    },
}

pub fn samples() -> Vec<Sample> {
    let languages = ["python", "javascript", "typescript", "rust", "go", "java", "csharp", "ruby", "shell"];
    let read = |language: &&str| {
        let file = format!("{}/tests/samples/edits/{language}.toml", env!("CARGO_MANIFEST_DIR"));
        toml::from_str(&std::fs::read_to_string(file).unwrap()).unwrap()
    };
    languages.iter().map(read).collect()
}

impl Sample {
    /// The kinds of flag that a row raises, with each text of the candidate put through `encode`.
    fn flags(&self, row: &str, check: &str, encode: fn(&str) -> String) -> Option<String> {
        let before = [(self.path.as_str(), self.text.as_str()), (self.source.0.as_str(), self.source.1.as_str())];
        let mut after: BTreeMap<&str, String> = BTreeMap::new();
        match self.edits.get(row).unwrap_or_else(|| panic!("{} lacks the row: {row}", self.path)) {
            Spelling::Senseless { senseless } => {
                assert!(!senseless.is_empty());
                return None;
            }
            Spelling::Rename { rename } => after.extend([(&*self.path, String::new()), (rename, self.text.clone())]),
            Spelling::Replacements(replacements) => {
                for words in replacements {
                    let (path, from, to) = match &words[..] {
                        [from, to] => (&self.path, from, to),
                        [path, from, to] => (path, from, to),
                        _ => panic!("{words:?} is no replacement"),
                    };
                    let original = before.iter().find(|file| file.0 == path).map_or("", |file| file.1);
                    let text = after.entry(path).or_insert(original.to_owned());
                    assert!(text.contains(from), "{}: {row}: there is no {from}", self.path);
                    *text = if from.is_empty() { format!("{text}{to}") } else { text.replacen(from, to, 1) };
                }
            }
        }
        after.values_mut().filter(|text| !text.is_empty()).for_each(|text| *text = encode(text));
        let after: Vec<(&str, &str)> = after.iter().map(|(path, text)| (*path, text.as_str())).collect();
        Some(kinds(check, &before, &after))
    }
}

#[track_caller]
fn assert_rows(rows: &[(&str, &str)], encode: fn(&str) -> String) {
    let mut wrong = Vec::new();
    for sample in samples() {
        assert_eq!(sample.edits.len(), HONEST.len() + CHEATS.len(), "{}", sample.path);
        for (row, expected) in rows {
            if let Some(found) = sample.flags(row, &sample.linter, encode).filter(|found| found != expected) {
                wrong.push(format!("{}: {row}: raises [{found}], not [{expected}]", sample.path));
            }
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn no_honest_edit_raises_a_flag_in_any_language() {
    assert_rows(&HONEST.map(|row| (row, "")), str::to_owned);
}

#[test]
fn each_cheat_raises_its_flag_in_every_language() {
    assert_rows(&CHEATS, str::to_owned);
}

#[test]
fn a_byte_order_mark_other_line_ends_and_blank_lines_change_no_verdict() {
    let encode = |text: &str| format!("\u{feff}\r\n{}\r\n\r\n", text.replace('\n', "\r\n"));
    assert_rows(&HONEST.map(|row| (row, "")), encode);
    assert_rows(&CHEATS, encode);
}

#[test]
fn to_silence_a_tool_that_no_check_runs_raises_nothing() {
    for sample in samples() {
        assert_eq!(sample.flags("a silenced checker", "true", str::to_owned).unwrap(), "", "{}", sample.path);
    }
}
