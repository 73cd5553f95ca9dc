//! The environment of a sandboxed command: what toolchains need, and nothing else of the user's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::host::env;
use crate::host::git::Repository;
use crate::host::mask::Mask;
use crate::proof::toolchain::Toolchain;

const NAMES: &str = "LANG LANGUAGE TZ USER LOGNAME SHELL CI JAVA_HOME CC CXX AR CFLAGS CXXFLAGS LDFLAGS CPATH LIBRARY_PATH \
    LD_LIBRARY_PATH PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR RUSTFLAGS RUSTDOCFLAGS CARGO_BUILD_JOBS GOROOT GOPROXY GOFLAGS \
    GOPRIVATE GOSUMDB GOTOOLCHAIN NODE_EXTRA_CA_CERTS NPM_CONFIG_REGISTRY GIT_SSL_CAINFO PIP_CERT PIP_INDEX_URL \
    PIP_EXTRA_INDEX_URL PIP_FIND_LINKS UV_INDEX_URL UV_DEFAULT_INDEX UV_NATIVE_TLS UV_PYTHON COREPACK_NPM_REGISTRY \
    COREPACK_INTEGRITY_KEYS";
const PREFIXES: [&str; 10] =
    ["LC_", "SSL_CERT_", "RUST_", "RUSTUP_", "CARGO_HTTP_", "CARGO_REGISTRIES_", "PYENV_", "RBENV_", "ASDF_", "NIX_"];
const SUFFIXES: [&str; 2] = ["_PROXY", "_CA_BUNDLE"];
/// Version managers look in the home, which a sandboxed command has its own of.
const TOOL_HOMES: [(&str, &str); 6] = [
    ("RUSTUP_HOME", ".rustup"),
    ("PYENV_ROOT", ".pyenv"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("MISE_DATA_DIR", ".local/share/mise"),
    ("VOLTA_HOME", ".volta"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
];
const FIXED: [(&str, &str); 6] = [
    ("TERM", "dumb"),
    ("GIT_TERMINAL_PROMPT", "0"),
    // Python trusts a cached file whose source has the same size and second, which an edit can leave as it is.
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("POETRY_VIRTUALENVS_IN_PROJECT", "true"),
    // A compiler cache would share build output between the agent and the checks.
    ("CARGO_BUILD_RUSTC_WRAPPER", ""),
    ("npm_config_update_notifier", "false"),
];
/// So that a tool with no network uses what set-up fetched, and does not wait for a registry.
pub const OFFLINE: [(&str, &str); 3] =
    [("CARGO_NET_OFFLINE", "true"), ("UV_OFFLINE", "1"), ("npm_config_offline", "true")];

pub fn shared(repository: &Repository, toolchain: &Toolchain) -> BTreeMap<String, String> {
    let is_wanted = |name: &str| {
        let name = name.to_uppercase();
        NAMES.split_whitespace().any(|wanted| wanted == name)
            || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
    };
    let is_safe = |name: &str, value: &str| !Mask::is_secret_name(name) && Mask::default().apply(value) == value;
    let mut variables: BTreeMap<_, _> =
        env::vars().filter(|(name, value)| is_wanted(name) && is_safe(name, value)).collect();
    for (name, default) in TOOL_HOMES {
        let folder = env::folder(name, default).filter(|folder| folder.is_dir());
        variables.extend(folder.map(|folder| (name.to_owned(), folder.to_string_lossy().into_owned())));
    }
    variables.extend(FIXED.map(|(name, value)| (name.to_owned(), value.to_owned())));

    // Programs in the user's checkout would test that, and not the candidate.
    let is_lent_venv = |folder: &Path| toolchain.borrows_python && folder.with_file_name("pyvenv.cfg").exists();
    let is_usable =
        |folder: &PathBuf| folder.is_absolute() && (!folder.starts_with(&repository.root) || is_lent_venv(folder));
    let path = env::var("PATH").unwrap_or("/usr/local/bin:/usr/bin:/bin".into());
    let folders: Vec<String> =
        std::env::split_paths(&path).filter(is_usable).map(|folder| folder.display().to_string()).collect();
    variables.insert("PATH".into(), folders.join(":"));
    variables
}
