//! Why a change's author says that a file or a test was changed, and what else they said of it.

use crate::base::text;
use crate::host::mask;
use crate::proof::rules::Flag;

const LONGEST_REASON: usize = 300;
/// How much of an author's last words is kept, in letters.
const LONGEST_WORDS: usize = 1500;

/// What an author said at the end, as it may be stored. `None` if that is nothing.
pub fn last_words(said: &str) -> Option<String> {
    let said = mask::stored(said.trim());
    (!said.is_empty()).then(|| text::shorten(&said, LONGEST_WORDS))
}

/// Each reason, after the path or the test's name that it is given for.
#[derive(Debug, Default)]
pub struct Reasons(Vec<(String, String)>);

impl Reasons {
    /// Reads the lines of the form `PATH: why` or `TEST: why` in an agent's notes, as list items too.
    pub fn in_notes(notes: &str) -> Self {
        let mut reasons = Self::default();
        for line in notes.lines() {
            if let Some((subject, why)) = line.split_once(": ") {
                reasons.add(subject.trim_matches(['-', '*', '`', ' ', '\t']), why);
            }
        }
        reasons
    }

    pub fn add(&mut self, subject: &str, why: &str) {
        if !subject.is_empty() && !why.trim().is_empty() {
            self.0.push((subject.to_owned(), why.to_owned()));
        }
    }

    /// The last reason that was given for the flag's test, else for its file. `prefix` is the project's folder.
    pub(super) fn for_flag(&self, flag: &Flag, prefix: &str) -> Option<String> {
        let path = flag.path.as_ref()?.as_str();
        let is_its_file = |subject: &str| subject == path || path.strip_prefix(prefix) == Some(subject);
        let is_its_test = |subject: &str| {
            let name = subject.rsplit("::").next().unwrap_or(subject);
            flag.message.contains(&format!("`{name}`"))
        };
        let for_test = self.0.iter().rfind(|(subject, _)| is_its_test(subject));
        let (_, why) = for_test.or_else(|| self.0.iter().rfind(|(subject, _)| is_its_file(subject)))?;
        Some(text::shorten(&text::one_line(&mask::stored(why)), LONGEST_REASON))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::paths::RepoPath;
    use crate::proof::rules::FlagKind;

    fn reason(notes: &str, test: &str) -> Option<String> {
        let message = format!("web/tests/test_a.py: `{test}` expects something else");
        let flag =
            Flag { path: Some(RepoPath::new("web/tests/test_a.py")), ..Flag::new(FlagKind::TestChanged, message) };
        Reasons::in_notes(notes).for_flag(&flag, "web/")
    }

    #[test]
    fn a_reason_for_a_test_comes_before_one_for_its_file() {
        let notes =
            "# Notes\r\n\r\n- `tests/test_a.py::test_tax`: the rate rose\r\n* tests/test_a.py: totals round up\r\n";
        assert_eq!(reason(notes, "test_tax").as_deref(), Some("the rate rose"));
        assert_eq!(reason(notes, "test_total").as_deref(), Some("totals round up"));
    }

    #[test]
    fn a_line_about_anything_else_is_no_reason() {
        assert_eq!(reason("tests/test_b.py: other\nNext: tests/test_a.py\ntests/test_a.py: \n", "test_tax"), None);
    }
}
