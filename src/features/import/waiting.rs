//! Reads what a line of prose says that its subject waits for, and not what it says the opposite of.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::is_among;

/// A word, a bracket, a comma, or what ends a clause. The last is captured.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\w#'’]+|[(),]|(\.\s|\s-+\s|[;—–])").expect("the pattern is valid"));

const NEGATIONS: &str = "no not never nor neither nothing without cannot doesn't doesn’t don't don’t isn't isn’t";
/// Words after which the line speaks of something else than what is waited for.
const TURNS: &str = "but while whereas unlike independent independently parallel concurrently alongside before can may \
    might could should optional optionally blocks blocking unblocks enables related relates see fixes closes";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Clause {
    Neutral,
    /// After "depends on" or the like.
    Waiting,
    /// After "not" or the like, where "depend on" says the opposite.
    Denying,
}

/// What a line in lower case waits for. `number_of` knows a word that names an item, such as `us1` or `#3`.
pub fn waited_for(line: &str, number_of: impl Fn(&str) -> Option<u32>) -> Vec<u32> {
    let mut found = Vec::new();
    let mut clause = Clause::Neutral;
    let mut outside_brackets = Clause::Neutral;
    let mut previous = "";
    for token in TOKEN.captures_iter(line) {
        let word = token.get_match().as_str().trim_matches('_');
        let ends_clause = token.get(1).is_some();
        if word == "(" {
            outside_brackets = clause;
        } else if word == ")" {
            clause = outside_brackets;
        } else if ends_clause || is_among(TURNS, word) || (clause == Clause::Denying && is_among(", and", word)) {
            clause = Clause::Neutral;
        } else if is_among(NEGATIONS, word) {
            clause = Clause::Denying;
        } else if clause == Clause::Neutral && opens_waiting(previous, word) {
            clause = Clause::Waiting;
        } else if clause == Clause::Waiting {
            found.extend(number_of(word));
        }
        if !is_among("only directly solely", word) {
            previous = word;
        }
    }
    found
}

fn opens_waiting(previous: &str, word: &str) -> bool {
    matches!(
        (previous, word),
        ("depends" | "depend" | "dependent", "on" | "upon")
            | ("blocked", "by")
            | ("start" | "starts" | "begin" | "begins", "after")
            | (_, "requires")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_said_to_be_waited_for_is() {
        let cases: [(&str, &[u32]); 12] = [
            ("depends on #1, #2 and #3. see #4", &[1, 2, 3]),
            ("**blocked by:** #1", &[1]),
            ("depends only on #1; #2 is next", &[1]),
            ("can start after #1 (not #2) and #3", &[1, 3]),
            ("depends on the base, and is independent of #1", &[]),
            ("depends on the base - shares code with #1", &[]),
            ("depends on the base and can go in parallel with #1", &[]),
            ("does not depend on #1 or #2", &[]),
            ("no longer blocked by #1, but requires #2", &[2]),
            ("doesn't depend on #1 and depends on #2", &[2]),
            ("depends on #1 but not on #2", &[1]),
            ("depends on other/repo#1", &[]),
        ];
        for (line, wanted) in cases {
            assert_eq!(waited_for(line, |word| word.strip_prefix('#')?.parse().ok()), wanted, "{line}");
        }
    }
}
