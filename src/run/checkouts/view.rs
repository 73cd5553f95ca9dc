//! What every sandboxed command can see of the host: the system and the toolchains, and nothing personal.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::config::policy::Policy;
use crate::host::git::Repository;
use crate::host::sandbox::{Access, Backend, Confinement};
use crate::host::{env, fs};

/// Homes, other programs' scratch files, and the sockets of services that act for the user.
const PRIVATE: &str = "/home /root /Users /tmp /var/tmp /run /var/run /mnt /media /Volumes";
const SYSTEM_SECRETS: &str = "/etc/shadow /etc/gshadow /etc/ssh /etc/ssl/private";
/// Hidden even inside a folder that is allowed.
const CREDENTIALS: &str =
    ".ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .pypirc .config/gh .config/gcloud";
const SYSTEM_NEEDS: &str = "/etc/resolv.conf /run/systemd/resolve /run/current-system /run/wrappers";
/// What a program in `bin` or `shims` may need beside that folder.
const BESIDE_PROGRAMS: &str =
    "bin lib lib64 libexec include etc ssl pyvenv.cfg versions version plugins pyenv.d installs opt Cellar";
/// Where installers that link into `~/.local/bin` keep the rest.
const INSTALLED: &str =
    ".local/lib .local/share/uv/tools .local/share/pipx .local/pipx .local/share/pypoetry .tool-versions";

pub fn shared(
    repository: &Repository,
    policy: &Policy,
    variables: &BTreeMap<String, String>,
    backend: Backend,
) -> Confinement {
    let mut view = Confinement::default();
    let home = env::home().unwrap_or_else(|| "/nonexistent".into());
    let named = ["TMPDIR", "XDG_RUNTIME_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];
    let personal = named.iter().filter_map(|name| env::var(name)).map(PathBuf::from).chain([home.clone()]);
    let private: Vec<PathBuf> = PRIVATE.split(' ').map(PathBuf::from).chain(personal).collect();
    private.iter().for_each(|path| view.set(path, Access::Hidden));

    let mut toolchains: Vec<PathBuf> = SYSTEM_NEEDS.split(' ').map(PathBuf::from).collect();
    toolchains.extend(INSTALLED.split(' ').map(|path| home.join(path)));
    toolchains.extend(variables.values().flat_map(std::env::split_paths).filter(|path| path.is_absolute()));
    for folder in std::env::split_paths(&variables["PATH"]) {
        if folder.ends_with("bin") || folder.ends_with("shims") {
            let is_home = folder.parent() == Some(&home);
            toolchains.extend(BESIDE_PROGRAMS.split(' ').filter(|_| !is_home).map(|name| folder.with_file_name(name)));
        }
        if folder.join("gofmt").exists() {
            toolchains.extend(folder.parent().map(Path::to_owned));
        }
        if private.iter().any(|hidden| folder.starts_with(hidden)) {
            let links =
                fs::names_in(&folder).into_iter().map(|name| folder.join(name)).filter(|path| path.is_symlink());
            toolchains.extend(links.flat_map(|link| installation_of(&link)));
        }
    }
    if backend == Backend::Landlock {
        // Cargo fails on a config above its folder that it can see and cannot open.
        toolchains.extend(super::home::cargo_config_without_secrets());
    }
    // A container has toolchains of its own.
    let is_needed = |view: &Confinement, path: &Path| backend != Backend::Docker || view.access(path) == Access::Hidden;
    for path in toolchains.iter().filter(|path| !private.iter().any(|hidden| hidden.starts_with(path))) {
        if is_needed(&view, path) {
            view.set(path, Access::Read);
        }
    }

    let own = [env::data_dir(), env::config_dir(), env::state_dir()];
    let logins = [env::folder("CLAUDE_CONFIG_DIR", ".claude"), env::folder("CODEX_HOME", ".codex")];
    let cargo = env::folder("CARGO_HOME", ".cargo")
        .into_iter()
        .flat_map(|cargo| ["credentials", "credentials.toml"].map(|name| cargo.join(name)));
    let secrets = (CREDENTIALS.split(' ').map(|path| home.join(path)))
        .chain(SYSTEM_SECRETS.split(' ').map(PathBuf::from))
        .chain(own.into_iter().chain(logins).flatten().chain(cargo))
        .chain([repository.root.clone(), repository.common_dir.clone()])
        .chain(repository.common_dir.parent().filter(|_| repository.common_dir.ends_with(".git")).map(Path::to_owned))
        .chain(policy.hide.iter().cloned());
    secrets.for_each(|path| view.set(path, Access::Hidden));
    repository.object_folders().iter().for_each(|objects| view.set(objects, Access::Read));
    view
}

/// A program, each link on the way to it, and the package or environment that it is part of.
pub fn installation_of(program: &Path) -> Vec<PathBuf> {
    let next = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let mut paths: Vec<PathBuf> = std::iter::successors(Some(program.to_owned()), next).take(16).collect();
    let Ok(real) = program.canonicalize() else { return Vec::new() };
    let packages = real.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
    let environment = real.ancestors().take(3).find(|folder| folder.join("pyvenv.cfg").exists());
    let libraries = real.parent().filter(|folder| folder.ends_with("bin")).map(|bin| bin.with_file_name("lib"));
    paths.extend(packages.or(environment).map(Path::to_owned).or(libraries));
    paths
}
