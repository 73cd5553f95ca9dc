//! Finds what looks like a secret, though nobody has said that it is one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// How well-known tokens begin.
const TOKEN_STARTS: &str =
    "sk- sk_live_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxa- xoxb- xoxp- xoxr- xoxs- npm_ AIza";
/// How the other shapes in [`SHAPES`] begin.
const OTHER_STARTS: [&str; 5] = ["AKIA", "eyJ", "Bearer ", "bearer ", "-----BEGIN "];

/// Each alternative captures the secret.
static SHAPES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let token = format!(r"\b((?:{})[\w-]{{20,}})", TOKEN_STARTS.replace(' ', "|"));
    let shapes = [
        &token,
        r"\b(AKIA[0-9A-Z]{16})\b",
        r"\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)",
        r"[Bb]earer ([\w.~+/=-]{16,})",
        r"(-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\]*)",
    ];
    Regex::new(&format!("(?-u){}", shapes.join("|"))).ok()
});

/// Where the text holds a well-known kind of token, a private key, or a password in a URL.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = url_logins(text).filter_map(|login| password_in(text, login)).collect();
    if may_hold_a_token(text)
        && let Some(shapes) = SHAPES.as_ref()
    {
        let secrets = shapes.captures_iter(text).filter_map(|groups| groups.iter().skip(1).flatten().next());
        found.extend(secrets.filter(|secret| !is_a_phrase(secret.as_str())).map(|secret| secret.range()));
    }
    found
}

/// A quick test, which spares most commands the time to compile [`SHAPES`]. It holds for JSON's text too, where a
/// word may follow a `\n`.
pub(super) fn may_hold_a_token(text: &str) -> bool {
    let starts_a_word = |start: usize| match text.as_bytes()[..start] {
        [.., b'\\', _] | [] => true,
        [.., before] => !before.is_ascii_alphanumeric(),
    };
    let mut starts = TOKEN_STARTS.split(' ').chain(OTHER_STARTS);
    starts.any(|start| text.contains(start) && text.match_indices(start).any(|(offset, _)| starts_a_word(offset)))
}

/// Whether it is only words and signs between them, as the id `sk-learn-model-for-prices` is.
fn is_a_phrase(text: &str) -> bool {
    let is_word =
        |part: &str| part.len() <= 3 || (part.len() < 16 && part.bytes().all(|byte| byte.is_ascii_lowercase()));
    text.split(['-', '_']).all(is_word)
}

/// What each URL holds between its scheme and the `@` before its host.
pub(super) fn url_logins(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").filter_map(|(offset, mark)| {
        let start = offset + mark.len();
        let authority = text[start..].split(|sign: char| sign.is_whitespace() || "/\"<>".contains(sign)).next()?;
        Some(start..start + authority.rfind('@')?)
    })
}

pub(super) fn password_in(text: &str, login: Range<usize>) -> Option<Range<usize>> {
    let start = login.start + text[login.clone()].find(':')? + 1;
    (start < login.end).then_some(start..login.end)
}
