//! Reads a failed command's words for what the user has and the sandbox lacks.

use std::collections::BTreeSet;

use regex::Regex;

use super::environment::RunEnvironment;
use super::home;
use crate::base::text;
use crate::config::policy::{Policy, Purpose};
use crate::host::env;
use crate::host::sandbox::{Backend, Network};

/// The sandbox sets these itself.
const OWN_VARIABLES: [&str; 4] = ["HOME", "PWD", "TMPDIR", "PORT"];
const FAILED_WRITES: [&str; 3] = ["Read-only file system", "EROFS", "cannot create"];
const VARIABLE: &str = r"\b([A-Z][A-Z0-9_]{2,})\b";
const REFUSED_CONNECTION: &str = r"(?i)(connection ?refused|ECONNREFUSED|EACCES|permission denied|could not connect|couldn't connect|failed to connect)";
const LOOPBACK_PORT: &str = r#"(?:localhost|127\.0\.0\.1|::1)[\]"')]*(?:[:/]|,? port |, ?| )([0-9]{2,5})\b"#;
const NO_NETWORK: &str = r"(?i)(network is unreachable|could not resolve|name resolution|(?-i:\bENOTFOUND\b|EAI_AGAIN|ENOTCACHED)|offline mode|network (?:connectivity )?(?:is|was) disabled)";
const REFUSED_LOGIN: &str =
    r"(?i)(\bE?40[1347]\b|unauthori[sz]ed|forbidden|authenticat|ENEEDAUTH|no token|user for \S+:|credentials)";
const REFUSED_ACCESS: &str = r"(?i)(permission denied|EACCES|operation not permitted|out of pty devices)";
/// What Landlock cannot open to one command alone: the words of the failure, the line that grants it, and its price.
const SHARED_DEVICES: [(&str, &str, &str); 2] = [
    (
        r"(?i)(openpty|forkpty|/dev/ptmx|/dev/pts|\bpty\b)",
        r#"write = ["/dev/ptmx", "/dev/pts"]"#,
        "your other terminals",
    ),
    (
        r"(SemLock|sem_open|shm_open|/dev/shm|shared_memory)",
        r#"write = ["/dev/shm"]"#,
        "your other programs' shared memory",
    ),
];

/// One hint for all of them.
pub fn advice(missing: &BTreeSet<String>) -> Option<String> {
    (!missing.is_empty()).then(|| missing.iter().map(|grant| format!("add {grant}")).collect::<Vec<_>>().join("; "))
}

pub fn for_variable(purpose: Purpose, name: &str) -> String {
    in_policy(purpose, &format!("env = [\"{name}\"]"))
}

/// Each missing grant, as the line to add and the place for it.
pub fn missing_grants(environment: &RunEnvironment, purpose: Purpose, output: &str) -> BTreeSet<String> {
    let mut missing = BTreeSet::new();
    if purpose == Purpose::Setup
        && let Some(grant) = grant_of_logins(environment, output)
    {
        return [grant].into();
    }
    if environment.sandbox.backend == Backend::Landlock && !captures(REFUSED_ACCESS, output).is_empty() {
        for (_, line, price) in SHARED_DEVICES.iter().filter(|(words, ..)| !captures(words, output).is_empty()) {
            missing.insert(format!("{}, which also opens {price}, or use bubblewrap", in_policy(purpose, line)));
        }
    }
    for name in captures(VARIABLE, output) {
        if env::var(name).is_some() && !environment.passes_variable(name, purpose) && !OWN_VARIABLES.contains(&name) {
            missing.insert(for_variable(purpose, name));
        }
    }
    for line in output.lines() {
        let failed_to_write = FAILED_WRITES.iter().any(|words| line.contains(words));
        for word in paths_in(line) {
            if let Some(grant) = grant_for_path(environment, purpose, word, failed_to_write) {
                missing.insert(grant);
            }
        }
    }
    if environment.sandbox.confines() && environment.network(purpose) != Network::Outbound {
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

/// A proxy's login is missed as a network that does not answer.
fn grant_of_logins(environment: &RunEnvironment, output: &str) -> Option<String> {
    let mut withheld = environment.withheld_logins();
    if captures(REFUSED_LOGIN, output).is_empty() {
        let has_no_network = [NO_NETWORK, REFUSED_CONNECTION].iter().any(|words| !captures(words, output).is_empty());
        withheld.retain(|name| {
            output.contains(name.as_str()) || (has_no_network && name.to_uppercase().ends_with("_PROXY"))
        });
    }
    let places = text::shorten(&withheld.join(", "), 200);
    let grant = format!("`registry_logins = true` at the top of {}", Policy::path().display());
    (!withheld.is_empty()).then(|| format!("{grant}, which gives set-up alone your logins in {places}"))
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
        && environment.sandbox.confines()
        && !path.starts_with("/dev")
        && let Some(nearest) = path.ancestors().take(2).find(|path| path.exists() && path.parent().is_some())
        && !nearest.starts_with(&workspaces)
    {
        if failed_to_write && !nearest.starts_with("/bin") {
            return Some(in_policy(purpose, &format!("write = [{nearest:?}]")));
        }
        // A file with logins has a grant of its own.
        if environment.hides(&path) && home::files_with_logins().iter().all(|(file, _)| *file != path) {
            return Some(in_policy(purpose, &format!("read = [{path:?}]")));
        }
    }
    None
}

fn paths_in(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|letter: char| letter.is_whitespace() || "'\"`:,()[]<>=".contains(letter));
    words.filter(|word| word.contains(['/', '.']))
}

/// The advice for each file that a command names, and that only the user's checkout has.
pub fn uncommitted_files(environment: &RunEnvironment, output: &str) -> BTreeSet<String> {
    paths_in(output).filter_map(|word| uncommitted_file(environment, word)).collect()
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
