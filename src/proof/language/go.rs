//! Go, with its own tool and test runner.

use std::path::Path;

use super::facts::{Commands, Files, OutputLine, Runners, SandboxNeeds, Syntax};
use super::{Language, ProjectFolder};

pub struct Go;

impl Language for Go {
    fn detect(&self, folder: &ProjectFolder<'_>) -> Option<Commands> {
        folder.has("go.mod").then(|| Commands::new("go test ./...", "go mod download"))
    }

    fn lists_dependencies(&self, file_name: &str) -> bool {
        ["go.mod", "go.sum"].contains(&file_name)
    }

    fn files(&self) -> Files {
        Files { extensions: &["go"], test_folders: &["testdata"], ..Files::default() }
    }

    fn syntax(&self) -> Syntax {
        Syntax {
            skips: &[r"\.(Skip|SkipNow)\b", "go:build"],
            exits: &[r"\bos\.Exit\b"],
            reaches_neighbours: &[r"^(def|fn|func) (init\(|TestMain)"],
            imports: &[r"^import\b"],
            definitions: &["func", "type", "const", "var"],
            ..Syntax::default()
        }
    }

    fn runners(&self) -> Runners {
        Runners {
            output: &[
                (OutputLine::Failure, r"^--- FAIL: (\S+)"),
                (OutputLine::Broken, r"^FAIL\s.*\[(?:build|setup) failed\]$|^panic: "),
            ],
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
