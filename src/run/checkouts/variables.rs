//! The environment of a sandboxed command: what toolchains need, and nothing else of the user's.

use std::collections::BTreeMap;
use std::path::Path;

use super::{home, logins};
use crate::host::git::Repository;
use crate::host::sandbox::Backend;
use crate::host::{env, mask};
use crate::proof::language;

// Each language adds its own to these lists.
const NAMES: [&str; 9] =
    ["LANG", "LANGUAGE", "TZ", "USER", "LOGNAME", "SHELL", "CI", "LD_LIBRARY_PATH", "GIT_SSL_CAINFO"];
const PREFIXES: [&str; 5] = ["LC_", "SSL_CERT_", "ASDF_", "NIX_", "MISE_ENV"];
const SUFFIXES: [&str; 2] = ["_PROXY", "_CA_BUNDLE"];
/// Where version managers keep their tools. They look in the home, which a sandboxed command has its own of.
const TOOL_HOMES: [(&str, &str); 2] = [("ASDF_DATA_DIR", ".asdf"), ("MISE_DATA_DIR", ".local/share/mise")];
/// mise trusts a folder by its path, and passes over the pins in any other.
const FIXED: [(&str, &str); 3] = [("TERM", "dumb"), ("GIT_TERMINAL_PROMPT", "0"), ("MISE_TRUSTED_CONFIG_PATHS", "/")];
/// How the names end of the variables that choose among this machine's tools, which an image does not have.
const TOOL_CHOICES: [&str; 5] = ["_VERSION", "TOOLCHAIN", "UV_PYTHON", "CC", "CXX"];

/// The variables that every sandboxed command gets.
pub fn shared(repository: &Repository, project: &Path, backend: Backend) -> BTreeMap<String, String> {
    let wanted = env::vars().filter(|(name, _)| is_wanted(name));
    let mut variables: BTreeMap<_, _> =
        wanted.filter_map(|(name, value)| Some((name.clone(), safe(&name, &value)?))).collect();
    for (name, in_home) in TOOL_HOMES.into_iter().chain(language::each(|language| language.sandbox().tool_homes)) {
        if let Some(folder) = env::folder(name, in_home).filter(|folder| folder.is_dir()) {
            variables.insert(name.to_owned(), folder.to_string_lossy().into_owned());
        }
    }
    add_choices(&mut variables, project);
    if backend == Backend::Docker {
        variables.retain(|name, value| suits_an_image(name, value));
        for (name, value) in language::each(|language| language.sandbox().variables_in_image) {
            variables.insert(name.to_owned(), value.to_owned());
        }
    }
    for (name, value) in FIXED.into_iter().chain(language::each(|language| language.sandbox().fixed_variables)) {
        variables.insert(name.to_owned(), value.to_owned());
    }
    variables.insert("PATH".into(), search_path(repository));
    variables
}

/// All of the user's variables, but for what would make a command test their checkout and not the one that it is in.
pub fn of_the_user(repository: &Repository, project: &Path) -> BTreeMap<String, String> {
    let mut variables: BTreeMap<_, _> = env::vars().collect();
    // Git sets these for a hook.
    variables.retain(|name, _| !["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].contains(&name.as_str()));
    let fixed = language::each(|language| language.sandbox().fixed_variables);
    for (name, value) in fixed.chain(language::each(|language| language.sandbox().borrowing_variables)) {
        variables.insert(name.to_owned(), value.to_owned());
    }
    add_choices(&mut variables, project);
    variables.insert("MISE_TRUSTED_CONFIG_PATHS".into(), "/".into());
    variables.insert("PATH".into(), search_path(repository));
    variables
}

/// Adds those that choose the tools which the user has in the project's folder, unless their own variables do.
fn add_choices(variables: &mut BTreeMap<String, String>, project: &Path) {
    for (name, value) in language::ALL.iter().flat_map(|language| language.chosen_for(project)) {
        variables.entry(name).or_insert(value);
    }
}

/// The user's variables that hold a login to a registry or a proxy, or that their own settings take one from.
pub fn with_logins() -> BTreeMap<String, String> {
    let files = home::files_with_logins();
    let named: Vec<&str> = files.iter().flat_map(|(_, text)| logins::variables_in(text)).collect();
    let holds_login = |(name, value): &(String, String)| {
        let mut starts = language::each(|language| language.sandbox().login_variables);
        let is_for_a_registry = is_wanted(name) || starts.any(|start| name.to_uppercase().starts_with(start));
        // Bundler names such a variable for the host, as in `BUNDLE_GEMS__EXAMPLE__COM`.
        let is_secret = safe(name, value).as_ref() != Some(value) || (name.contains("__") && !is_wanted(name));
        named.contains(&name.as_str()) || (is_for_a_registry && is_secret)
    };
    env::vars().filter(holds_login).collect()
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
        || (name.starts_with("MISE_") && name.ends_with("_VERSION"))
        || prefixes.any(|prefix| name.starts_with(prefix))
        || SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// The value with no secret in it. A proxy is of no use without its login, and a direct connection may do.
fn safe(name: &str, value: &str) -> Option<String> {
    let is_proxy = name.to_uppercase().ends_with("_PROXY");
    logins::without_url_logins(value).filter(|kept| !mask::is_secret_name(name) && (!is_proxy || kept == value))
}

fn suits_an_image(name: &str, value: &str) -> bool {
    let names_certificates = name.contains("CERT") || name.contains("_CA");
    let is_a_choice = TOOL_CHOICES.iter().any(|ending| name.ends_with(ending)) || name.starts_with("NIX_");
    !is_a_choice && (names_certificates || !value.starts_with('/'))
}

/// The user's `PATH`, without the programs in their checkout, which would test that and not the candidate.
fn search_path(repository: &Repository) -> String {
    let is_usable = |folder: &Path| folder.is_absolute() && !folder.starts_with(&repository.root);
    let path = env::var("PATH").unwrap_or("/usr/local/bin:/usr/bin:/bin".into());
    let folders: Vec<String> = std::env::split_paths(&path)
        .filter(|folder| is_usable(folder))
        .map(|folder| folder.display().to_string())
        .collect();
    folders.join(":")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_keeps_its_own_toolchains_and_gets_the_user_s_registries() {
        for (name, value, suits) in [
            ("RUSTUP_HOME", "/home/a/.rustup", false),
            ("RUSTUP_TOOLCHAIN", "nightly", false),
            ("JAVA_HOME", "/opt/jdk", false),
            ("PYENV_VERSION", "3.12", false),
            ("GOPROXY", "https://r.test", true),
            ("SSL_CERT_FILE", "/etc/ssl/ours.pem", true),
        ] {
            assert_eq!(suits_an_image(name, value), suits, "{name}");
        }
    }
}
