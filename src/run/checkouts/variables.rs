//! The environment of a sandboxed command: what toolchains need, and nothing else of the user's.

use std::collections::BTreeMap;
use std::path::Path;

use crate::host::git::Repository;
use crate::host::{env, mask};
use crate::proof::language;
use crate::proof::toolchain::Toolchain;

// Each language adds its own to these lists.
const NAMES: [&str; 9] =
    ["LANG", "LANGUAGE", "TZ", "USER", "LOGNAME", "SHELL", "CI", "LD_LIBRARY_PATH", "GIT_SSL_CAINFO"];
const PREFIXES: [&str; 4] = ["LC_", "SSL_CERT_", "ASDF_", "NIX_"];
const SUFFIXES: [&str; 2] = ["_PROXY", "_CA_BUNDLE"];
/// Where version managers keep their tools. They look in the home, which a sandboxed command has its own of.
const TOOL_HOMES: [(&str, &str); 2] = [("ASDF_DATA_DIR", ".asdf"), ("MISE_DATA_DIR", ".local/share/mise")];
const FIXED: [(&str, &str); 2] = [("TERM", "dumb"), ("GIT_TERMINAL_PROMPT", "0")];

/// The variables that every sandboxed command gets.
pub fn shared(repository: &Repository, toolchain: &Toolchain) -> BTreeMap<String, String> {
    let mut variables: BTreeMap<_, _> =
        env::vars().filter(|(name, value)| is_wanted(name) && is_safe(name, value)).collect();
    for (name, in_home) in TOOL_HOMES.into_iter().chain(language::each(|language| language.sandbox().tool_homes)) {
        if let Some(folder) = env::folder(name, in_home).filter(|folder| folder.is_dir()) {
            variables.insert(name.to_owned(), folder.to_string_lossy().into_owned());
        }
    }
    for (name, value) in FIXED.into_iter().chain(language::each(|language| language.sandbox().fixed_variables)) {
        variables.insert(name.to_owned(), value.to_owned());
    }
    variables.insert("PATH".into(), search_path(repository, toolchain));
    variables
}

/// All of the user's variables, but for what would make a command test their checkout and not the one that it is in.
pub fn of_the_user(repository: &Repository, toolchain: &Toolchain) -> BTreeMap<String, String> {
    let mut variables: BTreeMap<_, _> = env::vars().collect();
    // Git sets these for a hook.
    variables.retain(|name, _| !["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].contains(&name.as_str()));
    let fixed = language::each(|language| language.sandbox().fixed_variables);
    for (name, value) in fixed.chain(language::each(|language| language.sandbox().borrowing_variables)) {
        variables.insert(name.to_owned(), value.to_owned());
    }
    variables.insert("PATH".into(), search_path(repository, toolchain));
    variables
}

/// The variables that make a tool with no network use what set-up fetched, and not wait for a registry.
pub fn offline() -> impl Iterator<Item = (String, String)> {
    language::each(|language| language.sandbox().offline_variables).map(|(name, value)| (name.into(), value.into()))
}

fn is_wanted(name: &str) -> bool {
    let name = name.to_uppercase();
    let mut names = NAMES.into_iter().chain(language::each(|language| language.sandbox().variables));
    let mut prefixes = PREFIXES.into_iter().chain(language::each(|language| language.sandbox().variable_prefixes));
    names.any(|wanted| wanted == name)
        || prefixes.any(|prefix| name.starts_with(prefix))
        || SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

fn is_safe(name: &str, value: &str) -> bool {
    !mask::is_secret_name(name) && mask::shaped(value) == value
}

/// The user's `PATH`, without the programs in their checkout, which would test that and not the candidate.
fn search_path(repository: &Repository, toolchain: &Toolchain) -> String {
    let is_usable = |folder: &Path| {
        folder.is_absolute() && (!folder.starts_with(&repository.root) || toolchain.borrows_programs(folder))
    };
    let path = env::var("PATH").unwrap_or("/usr/local/bin:/usr/bin:/bin".into());
    let folders: Vec<String> = std::env::split_paths(&path)
        .filter(|folder| is_usable(folder))
        .map(|folder| folder.display().to_string())
        .collect();
    folders.join(":")
}
