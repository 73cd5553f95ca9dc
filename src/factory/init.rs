//! Init: makes `factory/` or brings it up to date, and never overwrites.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::tool_files::ToolFile;
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::config::project;
use crate::config::project::Project;
use crate::factory::prompt;
use crate::host::fs;
use crate::proof::conventions::Conventions;
use crate::proof::toolchain::Toolchain;
use crate::store::queue::State;

/// What becomes of a factory that is there already.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    Keep,
    Upgrade,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Initialised {
    pub created: Vec<String>,
    pub kept: Vec<String>,
    /// The files that had lines added.
    pub updated: Vec<String>,
    /// The prompts that git no longer tracks. They stay on disk.
    pub untracked: Vec<String>,
    /// What `--upgrade` would change.
    pub outdated: Vec<String>,
    pub test_command: Option<String>,
    pub setup_command: Option<String>,
    pub conventions: Conventions,
}

/// The values for the template of `factory.toml`.
#[derive(Serialize)]
struct Commands<'a> {
    test: Option<&'a str>,
    setup: Option<&'a str>,
    conventions: Vec<String>,
}

pub fn init(root: &Path, existing: Existing) -> Result<Initialised> {
    let project = Project { root: root.to_owned() };
    let may_add_lines = existing == Existing::Upgrade || !project.has_factory();
    let Toolchain { test: test_command, setup: setup_command, .. } = Toolchain::detect(root);
    let embedded = |name: &str| ADAPTERS.text(&format!("templates/{name}")).to_owned();
    let conventions = Conventions::detect(root);
    let commands = Commands {
        test: test_command.as_deref(),
        setup: setup_command.as_deref(),
        conventions: conventions.settings(),
    };
    let settings = prompt::render(project::SETTINGS, &embedded("factory.toml"), &json!(commands))?;
    let mut files = vec![
        (project::SETTINGS.to_owned(), settings),
        (format!("{}/spec.md", project::TEMPLATES), embedded("spec.md")),
    ];
    files.extend(State::ALL.map(|state| (format!("{}/.gitkeep", state.folder()), String::new())));

    let mut result = Initialised { test_command, setup_command, conventions, ..Initialised::default() };
    for (path, content) in files {
        if fs::create(&project.path(&path), content)? {
            result.created.push(path);
        } else {
            result.kept.push(path);
        }
    }
    result.add_found_settings(&project, existing)?;
    for file in ToolFile::wanted_in(&project) {
        result.add_tool_file(&project, &file, may_add_lines)?;
    }
    result.untrack_prompts(&project, existing)?;
    Ok(result)
}

/// For a factory that was begun without `init`: writes what its first commit needs, and nothing outside `factory/`.
pub fn add_tool_files(project: &Project) -> Result<()> {
    for file in ToolFile::wanted_in(project) {
        if file.is_in_factory() {
            file.create(project)?;
        }
    }
    Ok(())
}

impl Initialised {
    fn add_tool_file(&mut self, project: &Project, file: &ToolFile, may_add_lines: bool) -> Result<()> {
        let path = file.path.to_owned();
        if file.create(project)? {
            self.created.push(path);
            return Ok(());
        }
        match file.completed(project)? {
            None => self.kept.push(path),
            Some(completed) if may_add_lines => {
                fs::write_through_link(&project.path(&path), completed)?;
                self.updated.push(path);
            }
            Some(_) => {
                self.kept.push(path.clone());
                self.outdated.push(path);
            }
        }
        Ok(())
    }

    fn add_found_settings(&mut self, project: &Project, existing: Existing) -> Result<()> {
        let path = project::SETTINGS;
        let Some(settings) = project.read_text(path, fs::MIB)? else { return Ok(()) };
        let Some(completed) = self.conventions.added_to(settings) else { return Ok(()) };
        if existing == Existing::Keep {
            self.outdated.push(path.to_owned());
            return Ok(());
        }
        fs::write_through_link(&project.path(path), completed.encode())?;
        self.kept.retain(|kept| kept != path);
        self.updated.push(path.to_owned());
        Ok(())
    }

    /// Version 0.1 committed its prompts.
    fn untrack_prompts(&mut self, project: &Project, existing: Existing) -> Result<()> {
        if !project.path(project::PROMPTS).is_dir() {
            return Ok(());
        }
        // A factory can be made before `git init`.
        let Ok(repository) = project.repository() else { return Ok(()) };
        let folder = repository.prefix_of(&project.root).join(project::PROMPTS);
        let tracked = repository.tracked_below(&folder)?;
        if existing == Existing::Upgrade {
            project.have_git_ignore_prompts()?;
            repository.stop_tracking(&folder)?;
            self.untracked = tracked.iter().map(ToString::to_string).collect();
        } else if !tracked.is_empty() {
            self.outdated.push(project::PROMPTS.to_owned());
        }
        Ok(())
    }
}
