//! Make, just and Task, which run the commands of a project in any language.

use super::facts::{Commands, Runners, TaskRunner};
use super::{Language, ProjectFolder};

const MAKEFILES: &[&str] = &["GNUmakefile", "makefile", "Makefile"];

pub struct TaskRunners;

impl Language for TaskRunners {
    fn detect(&self, folder: &ProjectFolder<'_>) -> Option<Commands> {
        let makefiles: Vec<String> = MAKEFILES.iter().filter_map(|name| folder.text(name)).collect();
        for (target, command) in [("test", "make test"), ("check", "make check")] {
            if makefiles.iter().any(|makefile| has_target(makefile, target)) {
                return Some(Commands { test: Some(command), setup: None });
            }
        }
        None
    }

    fn runners(&self) -> Runners {
        Runners {
            task_runners: &[
                TaskRunner { program: "make", files: MAKEFILES, included_suffix: Some(".mk") },
                TaskRunner { program: "just", files: &["justfile", "Justfile", ".justfile"], included_suffix: None },
                TaskRunner { program: "task", files: &["Taskfile.yml", "Taskfile.yaml"], included_suffix: None },
            ],
            ..Runners::default()
        }
    }
}

fn has_target(makefile: &str, target: &str) -> bool {
    makefile.lines().any(|line| line.strip_prefix(target).is_some_and(|rest| rest.trim_start().starts_with(':')))
}
