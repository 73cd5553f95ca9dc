//! Go, with its own tool and test runner.

mod code;
mod probes;
mod results;
mod saved;
mod settings;

use std::path::{Path, PathBuf};

use super::facts::{Commands, Files, Interpreter, Linter, Runners, SandboxNeeds, SettingsFile, Workplace};
use super::manifest::Manifest;
use super::{Language, ProjectFolder};
use crate::base::{shell, text};
use crate::config::policy::Purpose;
use crate::host::env;
use crate::proof::code::Code;
use crate::proof::results::TestRunner;

pub struct Go;

impl Language for Go {
    fn detect(&self, folder: &ProjectFolder<'_>) -> Option<Commands> {
        Some(Commands::new(format!("go test {}", packages(folder)?), "go mod download"))
    }

    /// gofmt and vet come with Go and have no settings, so every Go project has them.
    fn linters(&self, folder: &ProjectFolder<'_>) -> Vec<Linter> {
        let Some(packages) = packages(folder) else { return Vec::new() };
        // gofmt exits 0 whatever it lists.
        let mut linters =
            vec![Linter::new("gofmt", "! gofmt -l . | grep ."), Linter::new("vet", format!("go vet {packages}"))];
        if folder.names_in(".").iter().any(|name| name.starts_with(".golangci.")) {
            linters.push(Linter::new("golangci-lint", "golangci-lint run"));
        }
        linters
    }

    fn lists_dependencies(&self, file_name: &str) -> bool {
        ["go.mod", "go.sum", "go.work", "go.work.sum"].contains(&file_name)
    }

    fn only_installs(&self, command: &shell::Command) -> bool {
        command.program() == "go" && command.operands().starts_with(&["mod", "download"])
    }

    fn manifests(&self) -> &'static [Manifest] {
        settings::MANIFESTS
    }

    fn module_root(&self) -> Option<&'static str> {
        Some("go.mod")
    }

    fn code(&self) -> Option<&'static dyn Code> {
        Some(&code::Source)
    }

    fn test_runners(&self) -> &'static [&'static dyn TestRunner] {
        results::RUNNERS
    }

    fn files(&self) -> Files {
        Files {
            extensions: &["go"],
            test_folders: &["testdata"],

            tool_settings: &[("golangci-lint", ".golangci.*"), ("staticcheck", "staticcheck.conf")],
            ..Files::default()
        }
    }

    fn runners(&self) -> Runners {
        Runners {
            interpreters: &[Interpreter {
                programs: "go",
                valued: "-C -tags",
                preloads: "",
                inline: "build vet test fmt",
            }],
            ..Runners::default()
        }
    }

    fn sandbox(&self) -> SandboxNeeds {
        SandboxNeeds {
            variables: &[
                "GOROOT",
                "GOPROXY",
                "GOFLAGS",
                "GOPRIVATE",
                "GONOPROXY",
                "GONOSUMDB",
                "GOINSECURE",
                "GOSUMDB",
                "GOTOOLCHAIN",
                "GOEXPERIMENT",
            ],
            variable_prefixes: &["CGO_"],
            // Each of them, since `go env -w` may have saved another place for any.
            writable_homes: &[("GOPATH", "go"), ("GOMODCACHE", "go/pkg/mod"), ("GOCACHE", ".cache/go-build")],
            programs: &["go"],
            is_compiled: true,
            pins: &[".go-version"],
            ..SandboxNeeds::default()
        }
    }

    fn movable_settings(&self) -> Vec<SettingsFile> {
        Vec::from_iter(saved::file(&env::var).map(|source| SettingsFile { source, name: saved::IN_HOME }))
    }

    /// The folder of downloads in Go's cache of modules has the layout of a proxy.
    fn package_caches(&self) -> Vec<PathBuf> {
        let first_path = users_setting("GOPATH").and_then(|paths| std::env::split_paths(&paths).next());
        let usual = first_path.or_else(|| Some(env::home()?.join("go"))).map(|path| path.join("pkg/mod"));
        let modules = users_setting("GOMODCACHE").map(PathBuf::from).or(usual);
        Vec::from_iter(modules.map(|modules| modules.join("cache/download")).filter(|folder| folder.is_dir()))
    }

    /// Only set-up asks the user's cache, which would give an agent an old answer for `@latest`.
    fn checkout_variables(&self, place: &Workplace<'_>) -> Vec<(String, String)> {
        let cache = self.package_caches().pop().filter(|_| place.purpose == Some(Purpose::Setup) && place.sees_caches);
        let Some(cache) = cache else { return Vec::new() };
        vec![("GOPROXY".into(), format!("file://{}|{}", cache.display(), proxies_without_logins()))]
    }

    fn toolchain_around<'p>(&self, programs: &'p Path) -> Option<&'p Path> {
        if programs.join("gofmt").exists() { programs.parent() } else { None }
    }
}

/// The patterns for all packages of a module or a workspace.
fn packages(folder: &ProjectFolder<'_>) -> Option<String> {
    if folder.has("go.mod") { Some("./...".into()) } else { packages_of_workspace(&folder.text("go.work")?) }
}

/// A pattern for each module that `go.work` uses, since `./...` is refused outside a module.
fn packages_of_workspace(workspace: &str) -> Option<String> {
    let mut words = Vec::new();
    let mut is_in_list = false;
    for line in workspace.lines().filter_map(|line| line.split("//").next()).map(str::trim) {
        let folder = match line.strip_prefix("use").filter(|rest| rest.starts_with([' ', '\t', '('])).map(str::trim) {
            Some("(") => {
                is_in_list = true;
                continue;
            }
            Some(folder) => folder,
            None if line == ")" => {
                is_in_list = false;
                continue;
            }
            None if is_in_list && !line.is_empty() => line,
            None => continue,
        };
        let folder = folder.trim_matches(['"', '`']).trim_end_matches('/');
        // An absolute path leads out of a candidate's checkout.
        if folder.starts_with(['/', '(']) {
            continue;
        }
        let is_marked_relative = matches!(folder.split('/').next(), Some("." | ".."));
        let pattern = if is_marked_relative { format!("{folder}/...") } else { format!("./{folder}/...") };
        words.push(text::shell_word(&pattern).into_owned());
    }
    (!words.is_empty()).then(|| words.join(" "))
}

fn users_setting(name: &str) -> Option<String> {
    env::var(name).or_else(|| saved::value(name, &env::var))
}

/// A proxy whose address holds a login is left to the grant of logins, which replaces the whole list.
fn proxies_without_logins() -> String {
    let proxies = users_setting("GOPROXY").unwrap_or("https://proxy.golang.org,direct".into());
    if proxies.contains('@') { "off".into() } else { proxies }
}
