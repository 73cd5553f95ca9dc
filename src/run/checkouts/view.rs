//! What every sandboxed command can see of the host: the system and the toolchains, and nothing personal.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{home, pins};
use crate::agent::BuiltIn;
use crate::config::policy::Policy;
use crate::host::git::Repository;
use crate::host::sandbox::{Access, Backend, Confinement};
use crate::host::{env, fs};
use crate::proof::language::{self, Language};

/// Homes, other programs' scratch files, and the sockets of services that act for the user.
const PRIVATE: &str = "/home /root /Users /tmp /var/tmp /run /var/run /mnt /media /Volumes";
/// The variables that may name more such folders.
const PRIVATE_VARIABLES: &str = "TMPDIR XDG_RUNTIME_DIR XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME";
const SYSTEM_SECRETS: &str = "/etc/shadow /etc/gshadow /etc/ssh /etc/ssl/private";
/// Paths in the home that are hidden even inside a folder that is allowed.
const CREDENTIALS: &str = ".ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .config/gh .config/gcloud";
const SYSTEM_NEEDS: &str = "/etc/resolv.conf /run/systemd/resolve /run/current-system /run/wrappers";
/// What a program in `bin` or `shims` may need beside that folder.
const BESIDE_PROGRAMS: &str = "bin lib lib64 libexec include etc ssl versions version plugins installs opt Cellar";
/// Where installers that link into `~/.local/bin` keep the rest.
const INSTALLED: &str = ".local/lib .tool-versions";
const MAX_LINKS: usize = 16;

/// The rules that every sandboxed command starts from.
pub fn shared(
    repository: &Repository,
    policy: &Policy,
    variables: &BTreeMap<String, String>,
    lent: &[PathBuf],
    backend: Backend,
) -> Confinement {
    let mut view = Confinement::default();
    let home = env::home().unwrap_or_else(|| "/nonexistent".into());
    let private = private_folders(&home);
    for path in &private {
        view.set(path, Access::Hidden);
    }
    let mut readable = toolchain_paths(&home, &private, variables, backend);
    readable.retain(|path| !path.starts_with(&repository.root));
    readable.extend(lent.iter().filter(|path| !policy.hide.iter().any(|hidden| path.starts_with(hidden))).cloned());
    for path in readable {
        let holds_private = private.iter().any(|hidden| hidden.starts_with(&path));
        // A container has toolchains of its own.
        let is_needed = backend != Backend::Docker || view.access(&path) == Access::Hidden;
        if is_needed && !holds_private {
            view.set(path, Access::Read);
        }
    }
    for path in secret_paths(&home, repository, policy) {
        view.set(path, Access::Hidden);
    }
    for objects in repository.object_folders() {
        view.set(objects, Access::Read);
    }
    view
}

fn private_folders(home: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = PRIVATE.split(' ').map(PathBuf::from).collect();
    folders.extend(PRIVATE_VARIABLES.split(' ').filter_map(env::var).map(PathBuf::from));
    folders.push(home.to_owned());
    folders
}

/// What the system and the user's toolchains need to read.
fn toolchain_paths(
    home: &Path,
    private: &[PathBuf],
    variables: &BTreeMap<String, String>,
    backend: Backend,
) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = SYSTEM_NEEDS.split(' ').map(PathBuf::from).collect();
    for path in INSTALLED.split(' ').chain(language::each(|language| language.sandbox().installed_in_home)) {
        paths.push(home.join(path));
    }
    paths.extend(variables.values().flat_map(std::env::split_paths).filter(|path| path.is_absolute()));
    for folder in std::env::split_paths(&variables["PATH"]) {
        paths.extend(needed_by_programs_in(&folder, home, private));
    }
    if backend == Backend::Landlock {
        paths.extend(found_from_below(home).filter(|path| home::is_free_of_secrets(path)));
    }
    paths
}

/// The user's settings that tools come upon above a checkout. Landlock can keep a file from being opened, but not from
/// being seen.
fn found_from_below(home: &Path) -> impl Iterator<Item = PathBuf> {
    let state = env::state_dir().unwrap_or_else(|| home.to_owned());
    let names = || pins::names().chain([home::MISE_SETTINGS]);
    let of_managers = Vec::from_iter(state.ancestors().flat_map(|folder| names().map(|name| folder.join(name))));
    language::ALL.iter().flat_map(|language| language.settings_found_from_below()).chain(of_managers)
}

/// Those of them that a command can see and cannot open, since they hold a secret.
pub fn seen_and_shut(backend: Backend) -> Vec<PathBuf> {
    let Some(home) = env::home().filter(|_| backend == Backend::Landlock) else { return Vec::new() };
    found_from_below(&home).filter(|path| path.is_file() && !home::is_free_of_secrets(path)).collect()
}

/// What the programs in one folder of `PATH` need, outside that folder.
fn needed_by_programs_in(folder: &Path, home: &Path, private: &[PathBuf]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    if (folder.ends_with("bin") || folder.ends_with("shims")) && folder.parent() != Some(home) {
        for name in BESIDE_PROGRAMS.split(' ').chain(language::each(|language| language.sandbox().beside_programs)) {
            paths.push(folder.with_file_name(name));
        }
    }
    paths.extend(language::ALL.iter().filter_map(|language| language.toolchain_around(folder)).map(Path::to_owned));
    if private.iter().any(|hidden| folder.starts_with(hidden)) {
        for name in fs::names_in(folder) {
            let program = folder.join(name);
            if program.is_symlink() {
                paths.extend(installation_of(&program));
            }
        }
    }
    paths
}

/// What stays hidden even where a toolchain's folder holds it.
fn secret_paths(home: &Path, repository: &Repository, policy: &Policy) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = CREDENTIALS.split(' ').map(|path| home.join(path)).collect();
    paths.extend(SYSTEM_SECRETS.split(' ').map(PathBuf::from));
    let own = [env::data_dir(), env::config_dir(), env::state_dir()];
    paths.extend(own.into_iter().flatten());
    paths.extend(BuiltIn::all().iter().flat_map(|agent| agent.facts().login.user_folders()));
    paths.extend(language::ALL.iter().flat_map(|language| language.credentials(home)));
    paths.push(repository.root.clone());
    paths.push(repository.common_dir.clone());
    if repository.common_dir.ends_with(".git")
        && let Some(main_checkout) = repository.common_dir.parent()
    {
        paths.push(main_checkout.to_owned());
    }
    paths.extend(policy.hide.iter().cloned());
    paths
}

/// A program with all that it needs to start, which for a tool in a Python environment of its own includes that Python.
pub fn installation_of(program: &Path) -> Vec<PathBuf> {
    let mut paths = own_files_of(program);
    let interpreters = language::ALL.iter().filter_map(|language| language.interpreter_of(paths.last()?));
    for interpreter in Vec::from_iter(interpreters) {
        paths.extend(own_files_of(&interpreter));
    }
    paths
}

/// A program, each link on the way to it, and last the package or environment that it is part of.
fn own_files_of(program: &Path) -> Vec<PathBuf> {
    let Ok(real) = program.canonicalize() else { return Vec::new() };
    let next = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let mut paths: Vec<PathBuf> = std::iter::successors(Some(program.to_owned()), next).take(MAX_LINKS).collect();
    let around =
        |language: &&dyn Language| language.installed_with(&real).or(language.toolchain_around(real.parent()?));
    if let Some(installation) = language::ALL.iter().find_map(around) {
        paths.push(installation.to_owned());
    } else if let Some(bin) = real.parent().filter(|folder| folder.ends_with("bin")) {
        paths.push(bin.with_file_name("lib"));
    }
    paths
}
