//! Make, just, Task, pre-commit and Lefthook, which run the commands of a project in any language.

use super::facts::{Commands, NamedTask, Runners, TaskRunner, Tasks};
use super::manifest::{Counts, Manifest, Setting};
use super::{Language, ProjectFolder};

const MAKEFILES: &[&str] = &["GNUmakefile", "makefile", "Makefile"];

pub const LEFTHOOK_FILES: &[&str] = &["lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml"];

pub struct TaskRunners;

impl Language for TaskRunners {
    fn detect(&self, folder: &ProjectFolder<'_>) -> Option<Commands> {
        let makefiles: Vec<String> = MAKEFILES.iter().filter_map(|name| folder.text(name)).collect();
        for (target, command) in [("test", "make test"), ("check", "make check")] {
            if makefiles.iter().any(|makefile| has_target(makefile, target)) {
                return Some(Commands::without_setup(command));
            }
        }
        None
    }

    fn named_tasks(&self, folder: &ProjectFolder<'_>) -> Vec<NamedTask> {
        let Some(makefile) = MAKEFILES.iter().find_map(|name| folder.text(name)) else { return Vec::new() };
        let is_plain = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
        let rules = makefile.lines().filter_map(|line| line.split_once(':')).filter(|(_, rest)| !rest.starts_with('='));
        let targets = rules.map(|(name, _)| name.trim_end()).filter(|name| is_plain(name));
        targets.map(|name| NamedTask { name: name.to_owned(), line: format!("make {name}") }).collect()
    }

    fn manifests(&self) -> &'static [Manifest] {
        &[Manifest { files: ".gitattributes", read: attributes, is_judged_when_new: true }]
    }

    fn runners(&self) -> Runners {
        Runners {
            task_runners: &[
                TaskRunner { program: "make", files: MAKEFILES, tasks: Tasks::Recipes },
                TaskRunner { program: "just", files: &["justfile", "Justfile", ".justfile"], tasks: Tasks::Recipes },
                TaskRunner { program: "task", files: &["Taskfile.yml", "Taskfile.yaml"], tasks: Tasks::Opaque },
                TaskRunner { program: "pre-commit", files: &[".pre-commit-config.yaml"], tasks: Tasks::InSettings },
                TaskRunner { program: "lefthook", files: LEFTHOOK_FILES, tasks: Tasks::InSettings },
            ],
            ..Runners::default()
        }
    }
}

fn has_target(makefile: &str, target: &str) -> bool {
    makefile.lines().any(|line| line.strip_prefix(target).is_some_and(|rest| rest.trim_start().starts_with(':')))
}

/// The lines of `.gitattributes` by which a checkout's file differs from the one that is reviewed.
fn attributes(text: &str) -> Option<Vec<Setting>> {
    let mut settings = Vec::new();
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim_start().starts_with('#')) {
        let mut words = line.split_whitespace();
        let pattern = words.next().unwrap_or_default();
        for word in words {
            let name = word.trim_start_matches(['-', '!']).split('=').next()?;
            if ["filter", "ident", "working-tree-encoding"].contains(&name) || word == "eol=crlf" {
                settings.push(Setting::new(Counts::Always, format!("{pattern} {name}"), word, Some(number)));
            }
        }
    }
    Some(settings)
}
