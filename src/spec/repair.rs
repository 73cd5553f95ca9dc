//! Repairs titles and shell lines typed without quotes, which YAML would reject or read as something else.

use std::borrow::Cow;

use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::{text, yaml};

const QUOTES: [char; 2] = ['"', '\''];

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
        let Some(TypedValue { value, meant }) = typed_value(line, in_checks) else { continue };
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

/// What follows `key:` on a line that starts with that key, in any case.
pub fn value_of<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let (name, rest) = line.split_at_checked(key.len())?;
    if !name.eq_ignore_ascii_case(key) {
        return None;
    }
    Some(rest.trim_start().strip_prefix(':')?.trim())
}

/// A title or a shell line, as it was typed.
struct TypedValue<'a> {
    value: &'a str,
    /// The text that was meant, if YAML would not read it as that.
    meant: Option<&'a str>,
}

/// Finds the title on a line, or the shell line if the line is part of `verification`.
fn typed_value(line: &str, in_checks: bool) -> Option<TypedValue<'_>> {
    if let Some(value) = value_of(line, "title") {
        return Some(TypedValue { value, meant: meant_title(value) });
    }
    if !in_checks {
        return None;
    }
    if let Some(value) = value_of(line, "verification") {
        return Some(TypedValue { value, meant: meant_shell_line_or_list(value) });
    }
    let value = nested_shell_line(line.trim_start())?;
    Some(TypedValue { value, meant: meant_shell_line(value) })
}

/// The shell line in a list's item, or after `run:`.
fn nested_shell_line(line: &str) -> Option<&str> {
    let item = line.strip_prefix("- ").map(str::trim_start);
    if let Some(value) = value_of(item.unwrap_or(line), "run") {
        return Some(value);
    }
    item.filter(|item| !opens_a_map(item))
}

fn opens_a_map(item: &str) -> bool {
    let Some((key, rest)) = item.trim_start_matches(['{', ' ']).split_once(':') else { return false };
    !key.contains(' ') && (rest.is_empty() || rest.starts_with(' '))
}

fn meant_title(value: &str) -> Option<&str> {
    let suspect = value.starts_with(['[', '{', '`', '@', '*', '!', '%', '"', '\'']) || splits_as_a_map(value);
    (suspect && !is_one_scalar(value)).then_some(value)
}

/// What was meant right after `verification:`, where a bracket opens a YAML list unless it opens a shell test.
fn meant_shell_line_or_list(value: &str) -> Option<&str> {
    if !value.starts_with(['[', '{']) {
        return meant_shell_line(value);
    }
    let is_shell_test = ["[ -", "[ !", "[[ "].iter().any(|test| value.starts_with(test));
    is_shell_test.then_some(value)
}

fn meant_shell_line(value: &str) -> Option<&str> {
    if let Some(code) = value.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
        let is_one_code_span = !code.is_empty() && !code.contains('`');
        return is_one_code_span.then_some(code);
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
    let left_open = QUOTES.into_iter().any(|quote| value.starts_with(quote) && is_unpaired(quote, value));
    left_open || yaml::parse(value, 1).is_ok_and(|node| node.text().is_some())
}

/// What YAML keeps, when a ` #` looks like part of the text rather than a remark.
fn cut_by_comment(value: &str) -> Option<&str> {
    if value.starts_with(['"', '\'', '#', '[', '{']) {
        return None;
    }
    let (kept, comment) = value.split_once(" #")?;
    let inside_quotes = QUOTES.into_iter().any(|quote| is_unpaired(quote, kept));
    let is_remark = !inside_quotes && comment.starts_with(' ');
    if is_remark { None } else { Some(kept.trim_end()) }
}

fn is_unpaired(quote: char, text: &str) -> bool {
    text.matches(quote).count() % 2 == 1
}
