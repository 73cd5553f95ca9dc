//! Takes out of a step what changes every time, and keeps what tells one step from another.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

/// Patterns for what is labelled as being for this one call, and so is never what the call is about.
const LABELLED: [&str; 4] = [
    r"(?i:(?:request|req|trace|correlation|chunk|call)[-_ ]?id|nonce|\bts|timestamp)[\x22']?[:= ] ?[\x22']?[\w.:+-]+",
    r"\b(?:req|toolu|call|msg)_[A-Za-z]*[0-9][A-Za-z0-9]*",
    r"/var/folders/[\w+-]+/[\w+-]+/T/[\w.-]+|/pytest-[0-9]+",
    r"/tmp/(?:\.?tmp[\w.-]{4,}|[\w.-]*[-_.][A-Za-z0-9]{0,8}[0-9][A-Za-z0-9]{3,}(?:/|$)|[0-9a-f]{8,})",
];
/// Patterns for what is volatile in a reply, but in an argument may be its very subject.
const SHAPED: [&str; 8] = [
    r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b",
    r"(?:[0-9]{4}[-/][0-9][0-9][-/][0-9][0-9][T ]|\b)[0-9]?[0-9]:[0-9][0-9]:[0-9][0-9](?:[.,][0-9]+)?(?:Z|[+-][0-9][0-9]:?[0-9][0-9])?",
    r"\b1[6-9][0-9]{8}(?:[0-9]{3,9}|\.[0-9]+)?\b",
    r"\b(?:[0-9]+(?:\.[0-9]+)? ?(?:ns|us|\xC2\xB5s|ms|s|secs?|seconds?|m|mins?|minutes?|h) ?)+\b",
    r"(?i:\bpid|\bprocess|\bthread|\bgoroutine)[\x22]?[:= ] ?[0-9]+|\(node:[0-9]+\)|' \([0-9]+\) panicked|\w\[[0-9]{3,}\]:",
    r"\b0x[0-9a-fA-F]{6,}\b",
    r"(?:\b(?:[0-9]{1,3}\.){3}[0-9]{1,3}|localhost):[3-6][0-9]{4}\b",
    r"duration_ms[\x22]?:? ?[0-9.]+",
];
const VOLATILE_KEYS: &str = "requestid reqid callid tooluseid toolcallid traceid correlationid idempotencykey nonce timestamp ts \
    pid duration durationms elapsed elapsedms latencyms yieldtimems timeout timeoutms";

fn any_of(patterns: &[&str]) -> regex::bytes::Regex {
    regex::bytes::Regex::new(&format!("(?-u){}", patterns.join("|"))).expect("the built-in patterns are valid")
}

static LIGHT: LazyLock<regex::bytes::Regex> = LazyLock::new(|| any_of(&LABELLED));
static FULL: LazyLock<regex::bytes::Regex> = LazyLock::new(|| any_of(&[&LABELLED[..], &SHAPED].concat()));
static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b(?:[0-9]{1,3}\.){3}[0-9]{1,3}\b").expect("the built-in pattern is valid"));

/// How much is taken out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Only what is labelled as volatile.
    Light,
    Full,
}

/// Puts `_` in place of each volatile part.
pub fn text(raw: &str, depth: Depth) -> Cow<'_, str> {
    let plain = crate::base::text::inert(raw);
    // Building the patterns takes longer than all else that a hook does.
    if !plain.contains(|c: char| c.is_ascii_digit()) && !plain.contains("/tmp/") {
        return plain;
    }
    let patterns = if depth == Depth::Light { &LIGHT } else { &FULL };
    Cow::Owned(String::from_utf8_lossy(&patterns.replace_all(plain.as_bytes(), &b"_"[..])).into_owned())
}

/// Normalises an error as a reply, and takes out IP addresses too: which of a service's failed to answer is chance.
pub fn error(raw: &str) -> String {
    let text = reply(raw);
    if text.matches('.').count() < 3 { text } else { ADDRESS.replace_all(&text, "_").into_owned() }
}

/// Normalises what a tool gave back, as JSON if it is that.
pub fn reply(raw: &str) -> String {
    if raw.trim_start().starts_with(['{', '['])
        && let Ok(json) = serde_json::from_str(raw)
    {
        return value(&json, Depth::Full).to_string();
    }
    text(raw.trim(), Depth::Full).into_owned()
}

/// Normalises JSON: volatile keys are dropped, and the rest are put in order.
pub fn value(raw: &Value, depth: Depth) -> Value {
    match raw {
        Value::String(words) => text(words.trim(), depth).into(),
        Value::Array(items) => items.iter().map(|item| value(item, depth)).collect(),
        Value::Number(number) if depth == Depth::Full && number.as_f64().is_some_and(is_epoch) => "_".into(),
        Value::Object(fields) => {
            let mut kept: Vec<_> = fields.iter().filter(|(key, _)| !is_volatile(key, fields)).collect();
            kept.sort_by_key(|(key, _)| *key);
            Value::Object(kept.into_iter().map(|(key, field)| (key.clone(), value(field, depth))).collect())
        }
        other => other.clone(),
    }
}

fn is_volatile(key: &str, object: &Map<String, Value>) -> bool {
    // Claude Code words a shell command's `description` anew each time.
    if key == "description" && object.contains_key("command") {
        return true;
    }
    let bare = key.replace(['_', '-'], "").to_lowercase();
    VOLATILE_KEYS.split_whitespace().any(|known| known == bare)
}

/// Whether a number could be a recent time, in seconds or in milliseconds.
fn is_epoch(number: f64) -> bool {
    (1.6e9..2e9).contains(&number) || (1.6e12..2e12).contains(&number)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn what_is_volatile_goes() {
        for (one, other) in [
            ("at 2026-01-02T03:04:05.678Z", "at 2026-01-03T09:00:00+02:00"),
            ("Fri Jan  2 03:04:05 UTC 2026", "Fri Jan  2 03:04:06 UTC 2026"),
            ("job 123e4567-e89b-12d3-a456-426614174000", "job 00000000-0000-4000-8000-000000000001"),
            ("Request-Id: abc1, pid 44", "Request-Id: xyz2, pid 4567"),
            ("/tmp/tmpab12cd/a.py /tmp/pytest-of-x/pytest-3/", "/tmp/tmp_zzzzzz/a.py /tmp/pytest-of-x/pytest-14/"),
            ("at 0x7ffd1234abcd from 10.0.0.1:50123", "at 0x7ffd99999999 from 10.0.0.7:41000"),
            ("connect 10.0.0.1:443", "connect 10.0.0.2:443"),
            ("\x1b[31mfailed\x1b[0m in 0.52s (1m 3s)", "failed in 12ms (59 seconds)"),
            (r#"{"b": 1, "a": 2, "at": 1767225600}"#, r#"{"at": 1767225601, "a": 2, "b": 1}"#),
        ] {
            assert_eq!(error(one), error(other));
        }
    }

    #[test]
    fn what_tells_steps_apart_stays() {
        for (one, other) in [
            ("src/a1.rs:10:5", "src/a2.rs:10:5"),
            ("/tmp/tmpab12cd/a.py", "/tmp/tmpab12cd/b.py"),
            ("/tmp/report_2024.csv", "/tmp/report_2025.csv"),
            ("sed -n 100,200p", "sed -n 200,300p"),
            ("?page=2", "?page=3"),
            ("issue #1234", "issue #1235"),
            ("3 failed, 5 skipped in 1.2s", "2 failed, 5 skipped in 1.2s"),
            ("localhost:3000", "localhost:8080"),
            ("commit 3f2a9c1d", "commit 7b1e0a44"),
        ] {
            assert_ne!(error(one), error(other));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_time_and_duration_give_the_same_text(words in "[a-zé ]{0,12}", hour in 0..24, second in 0..60, length in 0..99999) {
            let line = |hour, second, length| format!("{words}: 2026-01-01T{hour:02}:00:{second:02}Z, took {length}ms");
            prop_assert_eq!(reply(&line(hour, second, length)), reply(&line(1, 1, 1)));
        }
    }
}
