//! Adapters: the files that let the built-in agents and GitHub drive the factory.

mod gist;
mod hooks_file;
mod loop_file;
mod place;
mod runner_setup;
mod target;
mod writer;

use std::collections::BTreeSet;

pub use loop_file::LoopFile;
pub use place::{workflow_place, workflow_text};
pub use runner_setup::RunnerSetup;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
pub use target::Target;
pub use writer::{Action, FileGoal, FileStatus, Planned};

use crate::base::code::Code;
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::factory::prompt;

const SHARED_FOLDER: &str = ".agents/skills/";
/// The agent that the shared skills are written for. They tell any other what to change.
const SHARED_SKILLS_NAME: &str = "codex";
const SHARED_SKILLS: [&str; 3] = ["backpropagate-specs", "loop-factory", "review-and-archive"];

/// What installing or uninstalling one adapter does to each of its files.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Plan {
    pub target: Target,
    /// Whether some file of it is there.
    pub installed: bool,
    pub files: Vec<Planned>,
    /// What only the user can approve or set.
    pub yours_to_do: String,
    #[serde(skip)]
    pub has_hooks: bool,
}

impl Plan {
    /// Plans for one target. It reads every file, and writes none.
    pub fn of(target: Target, project: &Project, goal: FileGoal) -> Result<Self> {
        let name = target.name();
        let description = target.description()?;
        let (top, folder) = workflow_place(project);
        let root = if description.at_repository_root { top } else { project.root.clone() };
        let mut runner = None;
        if description.at_repository_root {
            // An unedited file is removed whatever it says, so faulty settings need not stop that.
            let settings = if goal == FileGoal::Uninstall { Settings::default() } else { Settings::load(project)? };
            runner = Some(RunnerSetup::of(project, &settings));
        }
        let plan_file = |path: &str, template: &str, name: &str, is_shared: bool| {
            let agent = json!({"name": name, "delegation": prompt::delegation(name)});
            let values = json!({"agent": agent, "is_shared": is_shared, "folder": folder, "runner": runner});
            Planned::whole(&root, path, &prompt::render(template, ADAPTERS.text(template), &values)?, goal)
        };
        let mut files = Vec::new();
        for skill in SHARED_SKILLS.iter().filter(|_| description.reads_shared_skills) {
            let path = format!("{SHARED_FOLDER}{skill}/SKILL.md");
            files.push(plan_file(&path, &format!("skills/{skill}.md"), SHARED_SKILLS_NAME, true)?);
        }
        let shared = files.len();
        for (path, template) in &description.files {
            files.push(plan_file(path, template, name, false)?);
        }
        if let Some(hooks) = &description.hooks {
            files.push(hooks_file::plan(&root, &hooks.file, name, &hooks.events, goal)?);
        }
        // The shared skills may be there for another agent.
        let telling = if files.len() > shared { &files[shared..] } else { &files };
        let installed = telling.iter().any(|file| !matches!(file.status, FileStatus::Missing | FileStatus::Foreign));
        Ok(Self {
            target,
            installed,
            files,
            yours_to_do: description.yours_to_do,
            has_hooks: description.hooks.is_some(),
        })
    }

    /// Plans for all before any is written, so that one unreadable file stops them all.
    /// A file that several of them share is in the plan of the first.
    pub fn for_targets(targets: &[Target], project: &Project, goal: FileGoal) -> Result<Vec<Self>> {
        let mut planned = BTreeSet::new();
        let mut plans = Vec::new();
        for target in Target::all().iter().filter(|target| targets.contains(target)) {
            let mut plan = Self::of(*target, project, goal)?;
            plan.files.retain(|file| planned.insert(file.path.clone()));
            if goal == FileGoal::Uninstall && !plan.has_hooks {
                plan.spare_shared_skills(targets, project)?;
            }
            plans.push(plan);
        }
        Ok(plans)
    }

    pub fn installed_targets(project: &Project) -> Result<Vec<Target>> {
        let mut installed = Vec::new();
        for target in Target::all() {
            if Self::of(*target, project, FileGoal::Install)?.installed {
                installed.push(*target);
            }
        }
        Ok(installed)
    }

    /// Leaves the shared skills to an agent that has more installed than those, and is not being uninstalled.
    fn spare_shared_skills(&mut self, leaving: &[Target], project: &Project) -> Result<()> {
        if !self.target.description()?.reads_shared_skills {
            return Ok(());
        }
        for other in Target::agents().filter(|other| !leaving.contains(other)) {
            let description = other.description()?;
            if description.reads_shared_skills
                && description.hooks.is_some()
                && Self::of(other, project, FileGoal::Install)?.installed
            {
                self.files.retain(|file| !file.path.starts_with(SHARED_FOLDER));
            }
        }
        Ok(())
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
