//! The message of an acceptance's commit, in the form that the project asks for.

use serde_json::json;

use super::render;
use super::templates::render_named;
use super::values::SpecValues;
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::text::{self, Text, is_among};
use crate::config::commit_rules::{CommitRules, Convention};
use crate::config::project::Project;
use crate::host::mask;
use crate::proof::conventions::is_conventional;
use crate::store::queue::Entry;
use crate::store::record::Acceptance;

/// The most flags that a message lists. The record has them all.
const MOST_FLAGS: usize = 10;
/// A type of Conventional Commits, and the first words of a title that call for it. Any other title is a `feat`.
const TYPES: [(&str, &str); 5] = [
    ("fix", "fix fixes repair correct mend"),
    ("docs", "document"),
    ("refactor", "refactor simplify extract"),
    ("perf", "optimise optimize"),
    ("chore", "bump upgrade"),
];

/// `given` takes the place of the template's own words. No message can lose the flags and the waivers.
pub fn commit_message(
    project: &Project,
    rules: &CommitRules,
    entry: &Entry,
    text: &Text,
    acceptance: &Acceptance,
    given: Option<&str>,
) -> Result<String> {
    let spec = &entry.spec;
    let width = rules.longest_line().unwrap_or(usize::MAX);
    // Masked first, since a secret is no longer found once it is cut, wrapped or in lower case.
    let title = mask::code(&spec.title);
    let whole_header = header(&title, rules.convention);
    let header = shortened(&whole_header, width);
    let criteria = spec.criteria.iter().filter(|criterion| **criterion != spec.title);
    let mut body: Vec<String> =
        criteria.map(|criterion| wrap(&mask::code(&format!("- {criterion}")), width, "  ")).collect();
    if header != whole_header {
        let gap = if body.is_empty() { "" } else { "\n" };
        body.insert(0, wrap(&title, width, "") + gap);
    }
    let values = json!({
        "spec": SpecValues::of(entry, text),
        "acceptance": acceptance,
        "header": header,
        "body": body.join("\n"),
    });
    let message = match given {
        Some(given) => {
            let path = "prompts/parts/trailers.md";
            with_trailers(&mask::code(given), &render(path, ADAPTERS.text(path), &values)?)
        }
        None => render_named(project, "commit.md", &values)?,
    };
    let notices = notices(acceptance).into_iter().map(|notice| wrap(&mask::code(&notice), width, " ") + "\n");
    Ok(with_trailers(&message, &notices.collect::<String>()))
}

fn header(title: &str, convention: Convention) -> String {
    if convention == Convention::Plain {
        return title.to_owned();
    }
    let title = title.trim_end_matches(['.', ' ']);
    let (kind, subject) = match title.split_once(": ") {
        Some((kind, subject)) if is_conventional(&title.to_lowercase()) => (kind.to_lowercase(), subject),
        _ => (type_of(title).to_owned(), title),
    };
    let (first, rest) = subject.split_at(subject.find(' ').unwrap_or(subject.len()));
    if !first.starts_with(char::is_uppercase) {
        return format!("{kind}: {subject}");
    }
    // commitlint refuses a subject that opens with a capital, and passes over what is in backticks.
    let is_a_name = first.chars().skip(1).any(char::is_uppercase) && !first.contains(['`', ':', ',']);
    if is_a_name && rest.trim_start().starts_with(char::is_lowercase) {
        return format!("{kind}: `{first}`{rest}");
    }
    format!("{kind}: {}{rest}", first.to_lowercase())
}

fn type_of(title: &str) -> &'static str {
    let first = title.split(' ').next().unwrap_or_default().to_lowercase();
    TYPES.iter().find(|(_, words)| is_among(words, &first)).map_or("feat", |(kind, _)| kind)
}

/// As JavaScript counts it, which commitlint does.
fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// The longest start of a text that fits, which is at least one letter.
fn start_within(text: &str, width: usize) -> &str {
    let mut used = 0;
    for (place, letter) in text.char_indices() {
        used += letter.len_utf16();
        if used > width && place > 0 {
            return &text[..place];
        }
    }
    text
}

/// The first line's worth of a text. It ends with a word, unless that would leave the line less than half full.
fn first_line(text: &str, width: usize) -> &str {
    let fitting = start_within(text, width);
    if fitting.len() == text.len() || text[fitting.len()..].starts_with(' ') {
        return fitting;
    }
    match fitting.rsplit_once(' ') {
        Some((words, _)) if !words.is_empty() && length(words) >= width / 2 => words,
        _ => fitting,
    }
}

fn shortened(header: &str, width: usize) -> &str {
    match first_line(header, width) {
        whole if whole == header => whole,
        start => start.trim_end_matches(['.', ',', ';', ':', ' ']),
    }
}

/// Breaks a text into lines, of which all but the first are indented.
fn wrap(text: &str, width: usize, indent: &str) -> String {
    let mut lines = Vec::new();
    for mut rest in text.lines() {
        while !rest.is_empty() {
            let indent = if lines.is_empty() { "" } else { indent };
            let line = first_line(rest, width.saturating_sub(indent.len()));
            lines.push(format!("{indent}{}", line.trim_end()));
            rest = rest[line.len()..].trim_start();
        }
    }
    lines.join("\n")
}

/// A trailer for each flag and each waiver.
fn notices(acceptance: &Acceptance) -> Vec<String> {
    let flags = acceptance.run.as_ref().map(|run| run.flags.as_slice()).unwrap_or_default();
    let mut notices = Vec::new();
    for flag in flags.iter().take(MOST_FLAGS) {
        notices.push(format!("Flag: {}: {}", flag.kind, text::one_line(&flag.message)));
    }
    if flags.len() > MOST_FLAGS {
        notices.push(format!("Flag: and {} more", flags.len() - MOST_FLAGS));
    }
    for waiver in &acceptance.waivers {
        notices.push(format!("Waived: {}: {}", waiver.guard, text::one_line(&waiver.reason)));
    }
    notices
}

/// Git reads trailers only in the last paragraph, so new ones join any that are there.
fn with_trailers(message: &str, trailers: &str) -> String {
    if trailers.is_empty() {
        return message.to_owned();
    }
    let message = message.replace("\r\n", "\n");
    let message = message.trim();
    let is_trailer = |line: &str| {
        line.starts_with(' ')
            || line.split_once(": ").is_some_and(|(key, _)| key == "BREAKING CHANGE" || !key.contains(' '))
    };
    let has_trailers = message.rsplit_once("\n\n").is_some_and(|(_, last)| last.lines().all(is_trailer));
    format!("{message}{}{trailers}", if has_trailers { "\n" } else { "\n\n" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_becomes_a_conventional_header() {
        for (title, expected) in [
            ("Add a login page.", "feat: add a login page"),
            ("Fix the crash in Parser", "fix: fix the crash in Parser"),
            ("API keys expire", "feat: `API` keys expire"),
            ("API Keys Expire", "feat: api Keys Expire"),
            ("parseURL takes a port", "feat: parseURL takes a port"),
            ("Fix(api)!: Reject old tokens", "fix(api)!: reject old tokens"),
            ("Search: find by tag", "feat: search: find by tag"),
            ("Échappe", "feat: échappe"),
        ] {
            assert_eq!(header(title, Convention::Conventional), expected);
            assert_eq!(header(title, Convention::Plain), title);
        }
    }

    #[test]
    fn wrapping_keeps_every_letter_and_no_line_is_too_long() {
        let text = format!("- See https://example.invalid/{} and 🙂🙂🙂 {}", "a".repeat(150), "word ".repeat(40));
        for width in 4..120 {
            let wrapped = wrap(&text, width, "  ");
            assert!(wrapped.lines().all(|line| length(line) <= width), "{width}: {wrapped}");
            assert_eq!(wrapped.replace([' ', '\n'], ""), text.replace(' ', ""));
        }
        assert_eq!(wrap("a b", 1, "  "), "a\n  b");
    }

    #[test]
    fn trailers_join_those_that_a_message_has() {
        assert_eq!(with_trailers("fix: a", "Spec: a\n"), "fix: a\n\nSpec: a\n");
        assert_eq!(with_trailers("fix: a\r\n\r\nRefs: 7\r\n", "Spec: a\n"), "fix: a\n\nRefs: 7\nSpec: a\n");
        assert_eq!(with_trailers("A\n\nIt is so: yes", "Spec: a\n"), "A\n\nIt is so: yes\n\nSpec: a\n");
    }
}
