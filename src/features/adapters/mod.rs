//! Adapters: the files that let the built-in agents and GitHub drive the factory.

mod hooks_file;
mod loop_file;
mod target;
mod writer;

use std::path::PathBuf;

pub use loop_file::LoopFile;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
pub use target::Target;
pub use writer::{Action, FileGoal, FileStatus, Planned};

use crate::base::code::Code;
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::yaml;
use crate::config::project::Project;
use crate::factory::prompt;
use crate::proof::toolchain::Toolchain;

/// What installing or uninstalling one adapter does to each of its files.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Plan {
    pub target: Target,
    /// Whether some file of it is there.
    pub installed: bool,
    pub files: Vec<Planned>,
    /// What only the user can approve or set.
    pub yours_to_do: String,
}

impl Plan {
    /// Plans for one target. It reads every file, and writes none.
    pub fn of(target: Target, project: &Project, goal: FileGoal) -> Result<Self> {
        let name = target.name();
        let description = target.description()?;
        let (top, folder) = workflow_place(project);
        let root = if description.at_repository_root { top } else { project.root.clone() };
        let values = json!({
            "agent": {"name": name, "delegation": prompt::delegation(name)},
            "folder": folder,
            "setup": Toolchain::detect(&project.root).setup,
        });
        let mut files = Vec::new();
        for (path, template) in &description.files {
            let body = prompt::render(template, ADAPTERS.text(template), &values)?;
            files.push(Planned::whole(&root, path, &body, goal)?);
        }
        if let Some(hooks) = &description.hooks {
            files.push(hooks_file::plan(&root, &hooks.file, name, &hooks.events, goal)?);
        }
        let installed = files.iter().any(|file| !matches!(file.status, FileStatus::Missing | FileStatus::Foreign));
        Ok(Self { target, installed, files, yours_to_do: description.yours_to_do })
    }

    /// Plans for all before any is written, so that one unreadable file stops them all.
    pub fn for_targets(targets: &[Target], project: &Project, goal: FileGoal) -> Result<Vec<Self>> {
        let in_order = Target::all().iter().filter(|target| targets.contains(target));
        in_order.map(|target| Self::of(*target, project, goal)).collect()
    }

    pub fn carry_out(plans: &[Self]) -> Result<()> {
        for plan in plans {
            for file in &plan.files {
                file.carry_out()?;
            }
        }
        Ok(())
    }

    /// A warning for each file of an installed adapter that is not as this version would write it.
    pub fn findings(&self) -> Vec<Finding> {
        if !self.installed {
            return Vec::new();
        }
        self.files.iter().filter_map(|file| drift_of(file, self.target)).collect()
    }
}

fn drift_of(file: &Planned, target: Target) -> Option<Finding> {
    let install = format!("loop-factory adapters install {}", target.name());
    let warning = |message: &str| Finding::warning(Code::AdapterDrift, 1, message).at(&file.path);
    Some(match file.status {
        FileStatus::Current => return None,
        FileStatus::Missing => warning("it is missing, or lacks the factory's hooks").hint(format!("run `{install}`")),
        FileStatus::Outdated => warning("it is not as this version writes it").hint(format!("run `{install}`")),
        FileStatus::Edited | FileStatus::Foreign => warning("it has your edits, so upgrades leave it alone")
            .hint(format!("`{install} --dry-run` shows the difference")),
    })
}

/// The folder that holds `.github`, and the project's own folder as a workflow there names it.
pub fn workflow_place(project: &Project) -> (PathBuf, String) {
    // Adapters can be installed before `git init`.
    let Ok(repository) = project.repository() else { return (project.root.clone(), workflow_text("./")) };
    let folder = format!("./{}", repository.prefix_of(&project.root).as_str());
    (repository.root, workflow_text(&folder))
}

/// Quotes text for a workflow. GitHub would read an expression even in quoted text, so those are escaped.
pub fn workflow_text(text: &str) -> String {
    yaml::quote(&text.replace("${{", "${{ '${{' }}"))
}
