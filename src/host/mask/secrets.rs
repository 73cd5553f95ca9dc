//! The secrets that this process knows, and where a text holds them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard};

use super::sources;
use crate::base::text;
use crate::host::env;

/// Shorter values, such as `1` or `true`, would mask ordinary text.
const SHORTEST: usize = 6;
/// A value this long is in no text by chance.
const UNMISTAKABLE: usize = 12;
/// The shortest start of a secret that is masked where a text was cut.
const SHORTEST_START: usize = 5;
/// Defaults and switches, which hide nothing, and words that the factory's own output needs.
const COMMON: &str = "secret password passwd changeme example default testing placeholder undefined enabled disabled \
    required optional private public bearer masked development production staging localhost database session postgres \
    postgresql mariadb mongodb rabbitmq docker ubuntu github claude factory active review archive proven unproven failed";

static KNOWN: LazyLock<RwLock<Secrets>> = LazyLock::new(|| {
    let mut secrets = Secrets::default();
    for (name, value) in env::vars() {
        for secret in sources::in_variable(&name, &value) {
            secrets.add(&secret);
        }
    }
    RwLock::new(secrets)
});

/// How surely a text that holds the value holds the secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    /// A short word or number, which may as well be a name in the project.
    Word,
    Likely,
    Unmistakable,
}

/// Each form in which a secret may be written.
#[derive(Default)]
pub(super) struct Secrets(BTreeMap<String, Certainty>);

/// The secrets of the environment, and all that were learnt since.
pub(super) fn known() -> RwLockReadGuard<'static, Secrets> {
    KNOWN.read().unwrap_or_else(PoisonError::into_inner)
}

/// Masks this value from now on.
pub fn learn(secret: &str) {
    KNOWN.write().unwrap_or_else(PoisonError::into_inner).add(secret);
}

/// Reads a variable that holds a secret, whatever its name, and masks its value from now on.
pub fn secret_variable(name: &str) -> Option<String> {
    env::var(name).inspect(|secret| learn(secret))
}

/// Learns the secrets in the text of a file such as `.env` or a login.
pub fn learn_from_file(content: &str) {
    for secret in sources::in_file(content) {
        learn(&secret);
    }
}

/// Whether the text holds a known secret that cannot be there by chance.
pub fn holds_known_secret(text: &str) -> bool {
    known().0.iter().any(|(form, certainty)| *certainty == Certainty::Unmistakable && text.contains(form))
}

impl Secrets {
    /// Adds a secret, whole and line by line. It is kept inert, as the text in which it is looked for will be.
    pub fn add(&mut self, secret: &str) {
        let secret = text::inert(secret);
        for piece in secret.lines().chain([secret.as_ref()]).map(str::trim) {
            if let Some(certainty) = certainty_of(piece) {
                for form in forms_of(piece) {
                    self.0.entry(form).or_insert(certainty);
                }
            }
        }
    }

    /// Where the text holds a secret that is at least this certain, or the start of one that `…` cuts short.
    pub fn find(&self, text: &str, least: Certainty) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for (form, &certainty) in self.0.iter().filter(|(_, certainty)| **certainty >= least) {
            if text.contains(form) {
                let places = text.match_indices(form).map(|(start, _)| start..start + form.len());
                found.extend(places.filter(|place| certainty > Certainty::Word || stands_alone(text, place)));
            }
            if certainty > Certainty::Word {
                found.extend(text.match_indices('…').filter_map(|(cut, _)| start_before(&text[..cut], form)));
            }
        }
        found
    }

    /// Whether a string in this JSON text may hold one.
    pub fn may_be_in(&self, json: &str) -> bool {
        let is_cut = |form| json.match_indices('…').any(|(cut, _)| start_before(&json[..cut], form).is_some());
        self.0.keys().any(|form| json.contains(form) || json.contains(&json_escaped(form)) || is_cut(form))
    }
}

/// `None` for a value that is not worth masking.
fn certainty_of(value: &str) -> Option<Certainty> {
    let is_common = COMMON.split_whitespace().any(|common| common.eq_ignore_ascii_case(value));
    let stands_for_another = value.starts_with("${") && value.ends_with('}');
    let frames_a_key = value.starts_with("-----") && value.ends_with("-----") && !value.contains('\n');
    if value.len() < SHORTEST || is_common || stands_for_another || frames_a_key {
        return None;
    }
    let is_word = value.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_".contains(&byte));
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
    Some(match value.len() {
        UNMISTAKABLE.. => Certainty::Unmistakable,
        _ if is_word || is_number => Certainty::Word,
        _ => Certainty::Likely,
    })
}

/// The secret as it is, and as JSON, a URL, a shell, Markdown or one line would have it.
fn forms_of(secret: &str) -> Vec<String> {
    let in_json = json_escaped(secret);
    [
        secret.to_owned(),
        json_escaped(&in_json),
        in_json.replace('/', "\\/"),
        in_ascii(&in_json),
        in_json,
        percent_encoded(secret),
        secret.replace('\'', "'\\''"),
        text::shell_word(secret).trim_matches(['\'', '"']).to_owned(),
        text::as_markdown(secret),
        text::one_line(secret),
    ]
    .into_iter()
    .filter(|form| form.len() >= SHORTEST)
    .collect()
}

fn json_escaped(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// With `\u` escapes for all else, as Python writes JSON.
fn in_ascii(text: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(escape).collect()
}

fn percent_encoded(text: &str) -> String {
    let escape = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(escape).collect()
}

/// Whether it is no part of a longer word, an id or a path. MySQL takes its password right after `-p`.
fn stands_alone(text: &str, place: &Range<usize>) -> bool {
    let joins = |letter: char| letter.is_alphanumeric() || "-_/".contains(letter);
    let before = &text[..place.start];
    (!before.ends_with(joins) || before.ends_with(" -p")) && !text[place.end..].starts_with(joins)
}

/// The longest start of the secret that the text ends with.
fn start_before(text: &str, secret: &str) -> Option<Range<usize>> {
    let mut starts = (SHORTEST_START..secret.len()).rev().filter_map(|length| secret.get(..length));
    starts.find(|start| text.ends_with(start)).map(|start| text.len() - start.len()..text.len())
}
