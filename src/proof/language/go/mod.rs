//! Go, with its own tool and test runner.

mod code;
mod probes;
mod results;
mod settings;

use std::path::Path;

use super::facts::{Commands, Files, Interpreter, Runners, SandboxNeeds};
use super::manifest::Manifest;
use super::{Language, ProjectFolder};
use crate::proof::code::Code;
use crate::proof::results::TestRunner;

pub struct Go;

impl Language for Go {
    fn detect(&self, folder: &ProjectFolder<'_>) -> Option<Commands> {
        folder.has("go.mod").then(|| Commands::new("go test ./...", "go mod download"))
    }

    fn lists_dependencies(&self, file_name: &str) -> bool {
        ["go.mod", "go.sum"].contains(&file_name)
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
            variables: &["GOROOT", "GOPROXY", "GOFLAGS", "GOPRIVATE", "GOSUMDB", "GOTOOLCHAIN"],
            ..SandboxNeeds::default()
        }
    }

    fn toolchain_around<'p>(&self, programs: &'p Path) -> Option<&'p Path> {
        if programs.join("gofmt").exists() { programs.parent() } else { None }
    }
}
