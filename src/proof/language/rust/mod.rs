//! Rust, with Cargo, libtest and nextest.

mod build_scripts;
mod code;
mod probes;
mod results;
mod rustup;
mod settings;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::facts::{Cached, Commands, Files, Linter, Rebuild, Runners, SandboxNeeds, SettingsFile, Workplace};
use super::manifest::tree::items;
use super::manifest::{Format, Manifest};
use super::{Language, ProjectFolder};
use crate::base::error::Result;
use crate::base::shell;
use crate::base::text::file_name;
use crate::host::{env, fs};
use crate::proof::code::Code;
use crate::proof::results::TestRunner;

pub struct Rust;

impl Language for Rust {
    fn detect(&self, folder: &ProjectFolder<'_>) -> Option<Commands> {
        folder.has("Cargo.toml").then(|| Commands::new("cargo test --no-fail-fast", "cargo fetch"))
    }

    fn linters(&self, folder: &ProjectFolder<'_>) -> Vec<Linter> {
        let Some(manifest) = folder.text("Cargo.toml") else { return Vec::new() };
        let has_settings = |tool: &str| folder.has(&format!("{tool}.toml")) || folder.has(&format!(".{tool}.toml"));
        let mut linters = Vec::new();
        if has_settings("rustfmt") || folder.automation_names("cargo fmt") {
            linters.push(Linter::new("fmt", "cargo fmt --all --check"));
        }
        if has_settings("clippy") || manifest.contains("lints.clippy") || folder.automation_names("clippy") {
            linters.push(Linter::new("clippy", "cargo clippy --workspace --all-targets -- -D warnings"));
        }
        linters
    }

    fn lists_dependencies(&self, file_name: &str) -> bool {
        file_name == "Cargo.toml"
    }

    fn only_installs(&self, command: &shell::Command) -> bool {
        command.program() == "cargo" && command.operands().first() == Some(&"fetch")
    }

    fn manifests(&self) -> &'static [Manifest] {
        settings::MANIFESTS
    }

    fn code(&self) -> Option<&'static dyn Code> {
        Some(&code::Source)
    }

    fn test_runners(&self) -> &'static [&'static dyn TestRunner] {
        results::RUNNERS
    }

    fn files(&self) -> Files {
        Files {
            extensions: &["rs"],
            runner_settings: &[".cargo/config*", "rust-toolchain*"],
            tool_settings: &[
                ("clippy", "{clippy,.clippy}.toml"),
                ("nextest", "nextest.toml"),
                ("fmt rustfmt", "{rustfmt,.rustfmt}.toml"),
            ],
            ..Files::default()
        }
    }

    fn runners(&self) -> Runners {
        Runners {
            wrappers: &[("cargo-clippy", "clippy"), ("clippy-driver", "clippy"), ("cargo-nextest", "nextest")],
            ..Runners::default()
        }
    }

    fn names_test(&self, words: &[&str], path: &str) -> bool {
        let target = file_name(path).split('.').next().unwrap_or_default();
        words.windows(2).any(|pair| pair == ["--test", target])
    }

    fn sandbox(&self) -> SandboxNeeds {
        SandboxNeeds {
            variables: &["RUSTFLAGS", "RUSTDOCFLAGS", "CARGO_BUILD_JOBS"],
            variable_prefixes: &["RUST_", "RUSTUP_", "CARGO_HTTP_", "CARGO_REGISTRIES_"],
            // A compiler cache would share build output between the agent and the checks.
            fixed_variables: &[("CARGO_BUILD_RUSTC_WRAPPER", "")],
            offline_variables: &[("CARGO_NET_OFFLINE", "true")],
            tool_homes: &[("RUSTUP_HOME", ".rustup")],
            writable_homes: &[("CARGO_HOME", ".cargo")],
            programs: &["cargo"],
            is_compiled: true,
            products: &["target/debug/*", "target/release/*", "target/*/debug/*", "target/*/release/*"],
            pins: rustup::PINS,
            login_files: &[".cargo/credentials.toml"],
            login_variables: &["CARGO_REGISTRIES_"],
            build_folders: &["target"],
            lockfiles: &["Cargo.lock"],
            ..SandboxNeeds::default()
        }
    }

    fn movable_settings(&self) -> Vec<SettingsFile> {
        let Some(cargo) = cargo_home() else { return Vec::new() };
        let names = [".cargo/config.toml", ".cargo/credentials.toml"];
        names.map(|name| SettingsFile { source: cargo.join(file_name(name)), name }).into()
    }

    fn settings_found_from_below(&self) -> Vec<PathBuf> {
        Vec::from_iter(cargo_home().map(|cargo| cargo.join("config.toml")))
    }

    fn credentials(&self, _home: &Path) -> Vec<PathBuf> {
        let Some(cargo) = cargo_home() else { return Vec::new() };
        vec![cargo.join("credentials"), cargo.join("credentials.toml")]
    }

    fn checkout_variables(&self, place: &Workplace<'_>) -> Vec<(String, String)> {
        vec![("CARGO_TARGET_DIR".into(), place.directory.join("target").display().to_string())]
    }

    fn remove_stale_output(&self, rebuild: &Rebuild<'_>) -> Result<()> {
        build_scripts::remove_stale_output(rebuild)
    }

    fn cached_for(&self, _lockfile: &str, text: &str) -> Vec<Cached> {
        let lock = Format::Toml.parse(text).unwrap_or_default();
        let registries = cargo_home().into_iter().flat_map(|theirs| fs::names_in(&theirs.join("registry/cache")));
        Cached::among(cargo_home(), ".cargo", registries.flat_map(|registry| cached_files(&registry, &lock)))
    }

    fn chosen_for(&self, project: &Path) -> Vec<(String, String)> {
        Vec::from_iter(rustup::override_for(project).map(|toolchain| ("RUSTUP_TOOLCHAIN".into(), toolchain)))
    }
}

fn cargo_home() -> Option<PathBuf> {
    env::folder("CARGO_HOME", ".cargo")
}

/// The files in Cargo's home that spare it from fetching a lockfile's crates from one registry.
fn cached_files(registry: &str, lock: &Value) -> Vec<String> {
    let mut files = vec![format!("registry/index/{registry}/config.json")];
    for package in items(&lock["package"]) {
        let Some(name) = plain_name(&package["name"]) else { continue };
        let Some(version) = plain_name(&package["version"]) else { continue };
        files.push(format!("registry/cache/{registry}/{name}-{version}.crate"));
        files.push(format!("registry/index/{registry}/.cache/{}", index_path(name)));
    }
    files
}

/// The value's text, if it is safe as part of a file's name.
fn plain_name(value: &Value) -> Option<&str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.+".contains(&byte);
    value.as_str().filter(|text| !text.is_empty() && text.bytes().all(is_plain))
}

/// Where a registry's index keeps a crate.
fn index_path(name: &str) -> String {
    let name = name.to_lowercase().replace('.', "");
    match name.len() {
        length @ 0..3 => format!("{length}/{name}"),
        3 => format!("3/{}/{name}", &name[..1]),
        _ => format!("{}/{}/{name}", &name[..2], &name[2..4]),
    }
}
