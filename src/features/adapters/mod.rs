//! Adapters: the files that let Claude Code, Codex and GitHub drive the factory.

mod hooks_file;
mod writer;

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
pub use writer::{Action, Aim, FileStatus, Planned};

use crate::base::code::Code;
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::{text, yaml};
use crate::config::project::Project;
use crate::factory::prompt;
use crate::proof::toolchain::Toolchain;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Claude,
    Codex,
    Github,
}

impl Target {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Github];
}

/// `adapters/<target>/adapter.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    #[serde(default)]
    at_repository_root: bool,
    /// Each path, and its template.
    files: BTreeMap<String, String>,
    hooks: Option<Hooks>,
    yours_to_do: String,
}

#[derive(Deserialize)]
struct Hooks {
    file: String,
    events: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Plan {
    pub target: Target,
    /// Some file of it is there.
    pub installed: bool,
    pub files: Vec<Planned>,
    /// What only the user can approve or set.
    pub yours_to_do: String,
}

impl Plan {
    /// Reads every file, and writes none.
    pub fn of(target: Target, project: &Project, aim: Aim) -> Result<Self> {
        let name = text::name_of(&target);
        let description: Description = yaml::parse(ADAPTERS.text(&format!("{name}/adapter.yaml")), 1)?.read()?;
        let (top, folder) = workflow_place(project);
        let root = if description.at_repository_root { top } else { project.root.clone() };
        let values = json!({
            "agent": {"name": name, "delegation": prompt::delegation(&name)},
            "folder": folder,
            "setup": Toolchain::detect(&project.root).setup,
        });
        let mut files = Vec::new();
        for (path, template) in &description.files {
            files.push(Planned::whole(&root, path, &prompt::render(template, ADAPTERS.text(template), &values)?, aim)?);
        }
        if let Some(Hooks { file, events }) = &description.hooks {
            files.push(hooks_file::plan(&root, file, &name, events, aim)?);
        }
        let installed = files.iter().any(|file| !matches!(file.standing, FileStatus::Missing | FileStatus::Foreign));
        Ok(Self { target, installed, files, yours_to_do: description.yours_to_do })
    }

    /// Plans for all before any is written, so that one unreadable file stops them all.
    pub fn for_each(targets: &[Target], project: &Project, aim: Aim) -> Result<Vec<Self>> {
        Target::ALL
            .into_iter()
            .filter(|target| targets.contains(target))
            .map(|target| Self::of(target, project, aim))
            .collect()
    }

    pub fn carry_out(plans: &[Self]) -> Result<()> {
        plans.iter().flat_map(|plan| &plan.files).try_for_each(Planned::carry_out)
    }

    /// A warning for each file of an installed adapter that is not as this version would write it.
    pub fn findings(&self) -> Vec<Finding> {
        let install = format!("loop-factory adapters install {}", text::name_of(&self.target));
        let finding = |file: &Planned| {
            let (message, hint) = match file.standing {
                FileStatus::Current => return None,
                FileStatus::Missing => ("it is missing, or lacks the factory's hooks", format!("run `{install}`")),
                FileStatus::Outdated => ("it is not as this version writes it", format!("run `{install}`")),
                FileStatus::Edited | FileStatus::Foreign => (
                    "it has your edits, so upgrades leave it alone",
                    format!("`{install} --dry-run` shows the difference"),
                ),
            };
            Some(Finding::warning(Code::AdapterDrift, 1, message).at(&file.path).hint(hint))
        };
        self.files.iter().filter(|_| self.installed).filter_map(finding).collect()
    }
}

/// The folder that holds `.github`, and the project's own folder as a workflow there names it.
pub fn workflow_place(project: &Project) -> (PathBuf, String) {
    let repository = project.repository().ok();
    let folder = format!(
        "./{}",
        repository.as_ref().map(|repository| repository.prefix_of(&project.root)).unwrap_or_default().as_str()
    );
    (repository.map_or(project.root.clone(), |repository| repository.root), workflow_text(&folder))
}

/// GitHub would read an expression even in quoted text.
pub fn workflow_text(text: &str) -> String {
    yaml::quote(&text.replace("${{", "${{ '${{' }}"))
}
