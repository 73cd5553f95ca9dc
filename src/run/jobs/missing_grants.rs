//! Reads a failed command's words for what the user has and the sandbox lacks.

use std::collections::BTreeSet;

use regex::Regex;

use crate::config::policy::{Policy, Purpose};
use crate::host::env;
use crate::host::sandbox::Network;
use crate::run::checkouts::RunEnvironment;

/// The sandbox sets these itself.
const OWN_VARIABLES: [&str; 4] = ["HOME", "PWD", "TMPDIR", "PORT"];
const FAILED_WRITES: [&str; 3] = ["Read-only file system", "EROFS", "cannot create"];
const VARIABLE: &str = r"\b([A-Z][A-Z0-9_]{2,})\b";
const REFUSED_CONNECTION: &str = r"(?i)(connection ?refused|ECONNREFUSED|EACCES|permission denied|could not connect|couldn't connect|failed to connect)";
const LOOPBACK_PORT: &str = r#"(?:localhost|127\.0\.0\.1|::1)[\]"')]*(?:[:/]|,? port |, ?| )([0-9]{2,5})\b"#;
const NO_NETWORK: &str = r"(?i)(network is unreachable|could not resolve|name resolution|ENOTFOUND|EAI_AGAIN|ENOTCACHED|offline mode|network (?:connectivity )?(?:is|was) disabled)";

/// Each missing grant, as the line to add and the place for it.
pub fn missing_grants(environment: &RunEnvironment, purpose: Purpose, output: &str) -> BTreeSet<String> {
    let mut missing = BTreeSet::new();
    for name in captures(VARIABLE, output) {
        if env::var(name).is_some() && !environment.passes_variable(name, purpose) && !OWN_VARIABLES.contains(&name) {
            missing.insert(in_policy(purpose, &format!("env = [\"{name}\"]")));
        }
    }
    for line in output.lines() {
        let failed_to_write = FAILED_WRITES.iter().any(|words| line.contains(words));
        let words = line.split(|letter: char| letter.is_whitespace() || "'\"`:,()[]<>=".contains(letter));
        for word in words.filter(|word| word.contains(['/', '.'])) {
            if let Some(grant) = grant_for_path(environment, purpose, word, failed_to_write) {
                missing.insert(grant);
            }
        }
    }
    if environment.network(purpose) != Network::Outbound {
        if !captures(REFUSED_CONNECTION, output).is_empty() {
            for port in captures(LOOPBACK_PORT, output) {
                missing.insert(in_policy(purpose, &format!("ports = [{port}]")));
            }
        }
        if !captures(NO_NETWORK, output).is_empty() {
            missing.insert(in_policy(purpose, "network = \"outbound\""));
        }
    }
    missing
}

/// The first group of each match.
fn captures<'t>(pattern: &str, text: &'t str) -> Vec<&'t str> {
    let Ok(regex) = Regex::new(pattern) else { return Vec::new() };
    regex.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}

fn in_policy(purpose: Purpose, line: &str) -> String {
    format!("`{line}` under `[{}]` in {}", purpose.name(), Policy::path().display())
}

fn grant_for_path(environment: &RunEnvironment, purpose: Purpose, word: &str, failed_to_write: bool) -> Option<String> {
    let path = env::expand(word);
    let workspaces = env::state_dir().unwrap_or_default();
    if path.is_absolute()
        && let Some(nearest) = path.ancestors().take(2).find(|path| path.exists() && path.parent().is_some())
        && !nearest.starts_with(&workspaces)
    {
        if failed_to_write && !nearest.starts_with("/bin") {
            return Some(in_policy(purpose, &format!("write = [{nearest:?}]")));
        }
        if environment.hides(&path) {
            return Some(in_policy(purpose, &format!("read = [{path:?}]")));
        }
    }
    uncommitted_file(environment, word)
}

/// The advice for a file that the user's checkout has, and that no commit and no `copy` setting does.
fn uncommitted_file(environment: &RunEnvironment, word: &str) -> Option<String> {
    let relative = word.trim_start_matches("./").trim_end_matches('.');
    let is_inside = !relative.is_empty() && !relative.starts_with('/') && !relative.contains("..");
    if !is_inside || !environment.project.path(relative).is_file() {
        return None;
    }
    let repository = &environment.repository;
    let is_committed =
        repository.head().is_some_and(|head| repository.has_path(&head, &environment.prefix.join(relative)));
    let is_copied = environment.settings.copy.iter().any(|copied| relative.starts_with(copied.as_str()));
    if is_committed || is_copied {
        return None;
    }
    Some(format!("`copy = [{relative:?}]` in factory/factory.toml, or commit that file"))
}
