//! Takes secrets and this machine's paths out of text before it is stored.

use std::path::Path;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use regex::Regex;

use crate::base::text;
use crate::host::env;

const MASKED: &str = "[masked]";
/// Shorter values, such as `1` or `true`, would mask ordinary text.
const SHORTEST_SECRET: usize = 6;

/// Well-known token shapes, a password in a URL, and private keys. What the groups capture is kept.
static TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let shapes = [
        r"\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|sk_live_|AIza)[\w-]{20,}",
        r"\bAKIA[0-9A-Z]{16}\b",
        r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+",
        r"([Bb]earer )[\w.~+/=-]{16,}",
        r"(://[\w.%+-]*:)[\w.%+~!$&*=-]+(@)",
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\]*",
    ];
    Regex::new(&format!("(?-u){}", shapes.join("|"))).ok()
});

/// Every secret that any mask of this process has learnt. It is set only by [`collect_secrets`].
static COLLECTED: OnceLock<Mutex<Mask>> = OnceLock::new();

/// Starts to gather the secrets of the environment, and all that any mask learns from now on.
pub(super) fn collect_secrets() {
    let mut paths = Mask::default();
    paths.replace_home();
    if COLLECTED.set(Mutex::new(paths)).is_ok() {
        for (name, value) in env::vars() {
            if Mask::is_secret_name(&name) {
                collect(&value);
            }
        }
    }
}

/// Masks text with all that has been gathered.
pub(super) fn apply_collected(raw: &str) -> String {
    match COLLECTED.get() {
        Some(collected) => collected.lock().unwrap_or_else(PoisonError::into_inner).apply(raw),
        None => Mask::from_environment().apply(raw),
    }
}

/// Gathers a secret, whole and line by line. It is kept inert, as the text in which it is looked for will be.
fn collect(secret: &str) {
    let Some(collected) = COLLECTED.get() else { return };
    let mut collected = collected.lock().unwrap_or_else(PoisonError::into_inner);
    let secret = text::inert(secret);
    for form in secret.lines().chain([secret.as_ref()]) {
        let is_known = collected.replacements.iter().any(|(found, _)| found == form);
        if form.len() >= SHORTEST_SECRET && !is_known {
            collected.add(form, MASKED);
        }
    }
}

/// The secrets and paths to take out of a text.
#[derive(Debug, Clone, Default)]
pub struct Mask {
    /// What to find, and what to show for it. Longest first, so that no value is left half masked by a shorter one.
    replacements: Vec<(String, &'static str)>,
}

impl Mask {
    /// A mask that knows the secrets in this process's environment, and the user's home.
    pub fn from_environment() -> Self {
        let mut mask = Self::default();
        for (name, value) in env::vars() {
            mask.learn(&name, &value);
        }
        mask.replace_home();
        mask
    }

    fn replace_home(&mut self) {
        if let Some(home) = env::home() {
            self.replace_path(&home, "~");
        }
    }

    pub fn is_secret_name(name: &str) -> bool {
        let name = name.to_uppercase();
        ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIAL", "APIKEY"].iter().any(|word| name.contains(word))
            || name.split('_').any(|word| ["KEY", "PASS", "AUTH", "PAT", "DSN"].contains(&word))
    }

    /// Masks the value if the name says that it is a secret.
    pub fn learn(&mut self, name: &str, value: &str) {
        if Self::is_secret_name(name) {
            collect(value);
            for line in value.lines().filter(|line| line.len() >= SHORTEST_SECRET) {
                self.add(line, MASKED);
            }
        }
    }

    /// Learns the secrets among the `NAME=value` or `"name": "value"` pairs of a file such as `.env`.
    pub fn learn_from_file(&mut self, content: &str) {
        for pair in content.split(['\n', '{']).flat_map(|line| line.split("\",")) {
            if let Some((name, value)) = pair.split_once(['=', ':']) {
                let name = name.trim().trim_start_matches("export ").trim_matches('"');
                self.learn(name, value.trim().trim_matches(['"', '\'', '}']));
            }
        }
    }

    /// Whether the text holds a value that this mask has learnt.
    pub fn finds_known_secret(&self, text: &str) -> bool {
        // A short one, such as `secret` or `postgres`, is as likely an ordinary word.
        let is_telling = |found: &str| found.len() >= 2 * SHORTEST_SECRET;
        self.replacements
            .iter()
            .any(|(found, shown_as)| *shown_as == MASKED && is_telling(found) && text.contains(found))
    }

    /// Whether the text holds a learnt value, or anything of a secret's shape.
    pub fn finds_secret(&self, text: &str) -> bool {
        self.apply(text).contains(MASKED)
    }

    /// Shows a path by a short name. The root folder is left alone.
    pub fn replace_path(&mut self, path: &Path, shown_as: &'static str) {
        if path.components().count() > 1 {
            self.add(&path.to_string_lossy(), shown_as);
        }
    }

    fn add(&mut self, found: &str, shown_as: &'static str) {
        self.replacements.push((found.to_owned(), shown_as));
        self.replacements.sort_by_key(|(found, _)| std::cmp::Reverse(found.len()));
    }

    /// The text made inert for a terminal, with every secret and path replaced.
    pub fn apply(&self, raw: &str) -> String {
        let mut masked = text::inert(raw).into_owned();
        for (found, shown_as) in &self.replacements {
            if masked.contains(found) {
                masked = masked.replace(found, shown_as);
            }
        }
        if masked.len() < SHORTEST_SECRET {
            return masked;
        }
        match TOKEN.as_ref() {
            Some(token) => token.replace_all(&masked, format!("${{1}}${{2}}{MASKED}${{3}}")).into_owned(),
            None => masked,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn named_secrets_token_shapes_and_url_passwords_are_masked() {
        let mut mask = Mask::default();
        mask.learn("DEPLOY_KEY", "hunter2hunter2");
        mask.learn("KEYBOARD", "dvorak");
        let token = format!("ghp_{}", "a".repeat(30));
        assert_eq!(
            mask.apply(&format!("dvorak hunter2hunter2 {token} postgres://app:pw@db/x task-list")),
            "dvorak [masked] [masked] postgres://app:[masked]@db/x task-list"
        );
    }
}
