//! Reads a failed command's words for what the user has and the sandbox lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

use super::environment::RunEnvironment;
use super::home;
use crate::base::text;
use crate::config::policy::{Policy, Purpose};
use crate::host::sandbox::{Backend, Network};
use crate::host::{env, fs};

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
/// What Landlock cannot open to one command alone: the words of the failure, and the paths that it lacks.
const SHARED_DEVICES: [(&str, &str); 2] = [
    (r"(?i)(openpty|forkpty|/dev/ptmx|/dev/pts|\bpty\b)", "/dev/ptmx /dev/pts"),
    (r"(SemLock|sem_open|shm_open|/dev/shm|shared_memory)", "/dev/shm"),
];
const QUOTED: &str = r#"['"‘`]([~/][^'"’`]*)['"’`]"#;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Missing {
    /// One item, as TOML, of a list in a table of host policy.
    Item { table: &'static str, key: &'static str, item: String },
    /// A line, and the place for it.
    Line(String),
}

impl Missing {
    fn item(purpose: Purpose, key: &'static str, item: impl std::fmt::Debug) -> Self {
        Self::Item { table: purpose.name(), key, item: format!("{item:?}") }
    }

    pub fn variable(purpose: Purpose, name: &str) -> Self {
        Self::item(purpose, "env", name)
    }
}

/// One hint for all of them, with one line for each list.
pub fn advice(missing: &BTreeSet<Missing>) -> Option<String> {
    let mut lists: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    let mut lines = Vec::new();
    for each in missing {
        match each {
            Missing::Item { table, key, item } => lists.entry((table, key)).or_default().push(item),
            Missing::Line(line) => lines.push(format!("add {line}")),
        }
    }
    for ((table, key), items) in lists {
        let items = items.join(", ");
        let shared = ", which also opens your other terminals or shared memory; or use bubblewrap";
        let price = if items.contains("\"/dev/") { shared } else { "" };
        lines.push(format!(
            "add `{key} = [{items}]` under `[{table}]` in {} (or to its `{key}`){price}",
            Policy::path().display()
        ));
    }
    (!lines.is_empty()).then(|| lines.join("; "))
}

pub fn missing_grants(environment: &RunEnvironment, purpose: Purpose, output: &str) -> BTreeSet<Missing> {
    let mut missing = BTreeSet::new();
    if purpose == Purpose::Setup
        && let Some(grant) = grant_of_logins(environment, output)
    {
        return [Missing::Line(grant)].into();
    }
    if environment.sandbox.backend == Backend::Landlock && !captures(REFUSED_ACCESS, output).is_empty() {
        let devices = SHARED_DEVICES.iter().filter(|(words, _)| !captures(words, output).is_empty());
        let granted = &environment.policy.grants(purpose).write;
        let paths = devices.flat_map(|(_, paths)| paths.split(' ')).filter(|path| !granted.contains(&path.into()));
        missing.extend(paths.map(|path| Missing::item(purpose, "write", path)));
    }
    for name in captures(VARIABLE, output) {
        if env::var(name).is_some() && !environment.passes_variable(name, purpose) && !OWN_VARIABLES.contains(&name) {
            missing.insert(Missing::variable(purpose, name));
        }
    }
    let quoted = captures(QUOTED, output);
    for line in output.lines() {
        for word in paths_in(line).chain(quoted.iter().copied().filter(|path| line.contains(path))) {
            if let Some(grant) = grant_for_path(environment, purpose, word, line) {
                missing.insert(grant);
            }
        }
    }
    if environment.sandbox.confines() && environment.network(purpose) != Network::Outbound {
        if !captures(REFUSED_CONNECTION, output).is_empty() {
            for port in captures(LOOPBACK_PORT, output).iter().filter_map(|port| port.parse::<u16>().ok()) {
                missing.insert(Missing::item(purpose, "ports", port));
            }
        }
        if !captures(NO_NETWORK, output).is_empty() {
            let place = format!("`[{}]` in {}", purpose.name(), Policy::path().display());
            missing.insert(Missing::Line(format!("`network = \"outbound\"` under {place}")));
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

fn grant_for_path(environment: &RunEnvironment, purpose: Purpose, word: &str, line: &str) -> Option<Missing> {
    let path = env::expand(word);
    let workspaces = env::state_dir().unwrap_or_default();
    if path.is_absolute()
        && environment.sandbox.confines()
        && !path.starts_with("/dev")
        && let Some(nearest) = path.ancestors().take(2).find(|path| path.exists() && path.parent().is_some())
        && !nearest.starts_with(&workspaces)
    {
        // Such a folder would give a command the user's checkout, or the policy itself.
        let holds_too_much =
            |folder: &Path| [&environment.repository.root, &Policy::path()].iter().any(|own| own.starts_with(folder));
        if is_failed_write(environment, &path, line) && !nearest.starts_with("/bin") {
            return (!holds_too_much(nearest)).then(|| Missing::item(purpose, "write", nearest));
        }
        // A file with logins has a grant of its own.
        let has_logins = || home::files_with_logins().iter().any(|(file, _)| *file == path);
        let is_granted = environment.policy.grants(purpose).read.iter().any(|granted| path.starts_with(granted));
        if environment.hides(&path) && !holds_too_much(&path) && !has_logins() && !is_granted {
            return Some(Missing::item(purpose, "read", &path));
        }
    }
    None
}

fn is_failed_write(environment: &RunEnvironment, path: &Path, line: &str) -> bool {
    // Landlock refuses reads and writes in the same words. A program is named only because it speaks.
    let is_refused =
        environment.sandbox.backend == Backend::Landlock && line.to_lowercase().contains("permission denied");
    let could_be_read = || !environment.hides(path) && !fs::is_runnable(path);
    FAILED_WRITES.iter().any(|words| line.contains(words)) || (is_refused && could_be_read())
}

fn paths_in(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|letter: char| letter.is_whitespace() || "'\"`:,()[]<>=".contains(letter));
    words.filter(|word| word.contains(['/', '.']))
}

/// The advice for each file that a command names, and that only the user's checkout has.
pub fn uncommitted_files(environment: &RunEnvironment, output: &str) -> BTreeSet<Missing> {
    paths_in(output).filter_map(|word| uncommitted_file(environment, word)).map(Missing::Line).collect()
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
