//! Titles and shell lines typed without quotes, which YAML would reject or read as something else.

use std::borrow::Cow;

use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::{text, yaml};

/// Quotes each such line, with a warning, and keeps the line numbers.
pub fn quote_what_was_meant<'a>(source: &'a str, first_line: usize, findings: &mut Vec<Finding>) -> Cow<'a, str> {
    let mut repairs = Vec::new();
    let mut in_checks = false;
    let mut block_indent = None;
    let mut offset = 0;
    for (number, whole) in (first_line..).zip(text::lines_with_ends(source)) {
        let line = whole.trim_end();
        let end = offset + line.len();
        offset += whole.len();
        let indent = line.len() - line.trim_start().len();
        if line.is_empty() || block_indent.is_some_and(|outer| indent > outer) {
            continue;
        }
        block_indent = None;
        if indent == 0 && !line.starts_with(['-', '#']) {
            in_checks = value_of(line, "verification").is_some();
        }
        let (value, meant) = match (value_of(line, "title"), shell_value(line)) {
            (Some(title), _) => (title, meant_title(title)),
            (None, Some((value, list_allowed))) if in_checks => (value, meant_shell(value, list_allowed)),
            _ => continue,
        };
        if let Some(meant) = meant {
            let quoted = yaml::quote(meant);
            let message = format!("this needs quotes to be valid YAML; it is read as `{meant}`");
            findings.push(Finding::warning(Code::NeedsQuotes, number, message).hint(format!("write it as {quoted}")));
            repairs.push((end - value.len()..end, quoted));
        } else if value.starts_with(['|', '>']) {
            // A block's lines are its text, whatever they look like.
            block_indent = Some(if line.trim_start().starts_with("- run") { indent + 2 } else { indent });
        } else if let Some(kept) = cut_by_comment(value) {
            let outcome = if in_checks { "what will run is" } else { "the title is" };
            let message = format!("YAML takes ` #` for a comment, so {outcome} `{kept}`");
            let hint = format!("to keep the rest, write it as {}", yaml::quote(value));
            findings.push(Finding::warning(Code::CutAtComment, number, message).hint(hint));
        }
    }
    let mut repaired = Cow::Borrowed(source);
    for (range, quoted) in repairs.into_iter().rev() {
        repaired.to_mut().replace_range(range, &quoted);
    }
    repaired
}

pub fn value_of<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let (_, rest) = line.split_at_checked(key.len()).filter(|(name, _)| name.eq_ignore_ascii_case(key))?;
    Some(rest.trim_start().strip_prefix(':')?.trim())
}

/// The shell line on this line of `verification`, and whether a `[...]` there could be a YAML list.
fn shell_value(line: &str) -> Option<(&str, bool)> {
    if let Some(value) = value_of(line, "verification") {
        return Some((value, true));
    }
    let item = line.trim_start().strip_prefix("- ").map(str::trim_start);
    if let Some(value) = value_of(item.unwrap_or(line.trim_start()), "run") {
        return Some((value, false));
    }
    let opens_a_map = |item: &&str| {
        let Some((key, rest)) = item.trim_start_matches(['{', ' ']).split_once(':') else { return false };
        !key.contains(' ') && (rest.is_empty() || rest.starts_with(' '))
    };
    item.filter(|item| !opens_a_map(item)).map(|item| (item, false))
}

fn meant_title(value: &str) -> Option<&str> {
    let suspect = value.starts_with(['[', '{', '`', '@', '*', '!', '%', '"', '\'']) || splits_as_a_map(value);
    (suspect && !is_one_scalar(value)).then_some(value)
}

fn meant_shell(value: &str, list_allowed: bool) -> Option<&str> {
    if let Some(code) = value.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
        return Some(code).filter(|code| !code.is_empty() && !code.contains('`'));
    }
    if list_allowed && value.starts_with(['[', '{']) {
        return ["[ -", "[ !", "[[ "].iter().any(|test| value.starts_with(test)).then_some(value);
    }
    let shell_syntax = value.starts_with(['[', '"', '\'']) || value.starts_with("! ");
    let suspect = shell_syntax || (!value.starts_with('{') && splits_as_a_map(value));
    (suspect && !is_one_scalar(value)).then_some(value)
}

fn splits_as_a_map(value: &str) -> bool {
    let before_comment = value.split(" #").next().unwrap_or(value);
    !value.starts_with('#') && (before_comment.contains(": ") || before_comment.ends_with(':'))
}

/// Whether YAML reads it as one string. A quote left open may close on a later line, so it is left to YAML.
fn is_one_scalar(value: &str) -> bool {
    let left_open = ['"', '\''].iter().any(|&quote| value.starts_with(quote) && value.matches(quote).count() % 2 == 1);
    left_open || yaml::parse(value, 1).is_ok_and(|node| node.text().is_some())
}

/// What YAML keeps, when a ` #` looks like part of the text rather than a remark.
fn cut_by_comment(value: &str) -> Option<&str> {
    let (kept, comment) = value.split_once(" #").filter(|_| !value.starts_with(['"', '\'', '#', '[', '{']))?;
    let inside_quotes = ['"', '\''].iter().any(|&quote| kept.matches(quote).count() % 2 == 1);
    (inside_quotes || !comment.starts_with(' ')).then(|| kept.trim_end())
}
