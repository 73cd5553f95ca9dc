//! What removing the factory's folders and branches would lose, and what is still using them.

use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::ids::{BranchName, CommitId};
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::host::fs;
use crate::host::git::Repository;
use crate::run::checkouts::RunEnvironment;
use crate::run::status::history::Listed;
use crate::run::status::losses::{self, Loss};
use crate::run::status::{clean, workspaces};
use crate::spec::{self, Spec, SpecId};
use crate::store::queue::Queue;

/// What stands in the way of a removal, a sentence each.
#[derive(Default)]
pub struct Stakes {
    /// What would be lost. A person may give it up.
    pub work: Vec<String>,
    /// What must end first.
    pub in_use: Vec<String>,
}

impl Stakes {
    pub fn add_branch(
        &mut self,
        repository: &Repository,
        project: Option<&Project>,
        runs: &[Listed],
        (branch, tip): (&BranchName, &CommitId),
    ) -> Result<()> {
        if repository.is_checked_out(branch)? {
            self.in_use.push(Loss::CheckedOut(branch.clone()).to_string());
            return Ok(());
        }
        let its_runs: Vec<&Listed> = runs.iter().filter(|run| run.branch == *branch).collect();
        let is_safe = match (project, its_runs.first().and_then(|run| SpecId::parse(&run.id).ok())) {
            (Some(project), Some(id)) => clean::is_safe(project, repository, &id, &its_runs, tip)?,
            _ => repository.is_merged(tip)?,
        };
        if !is_safe {
            self.work.push(format!("{} (at {tip:.10})", Loss::Commits(branch.clone())));
        }
        Ok(())
    }

    /// Looks into the factory's folder in a git directory.
    pub fn add_git_state(&mut self, folder: &Path, project: Option<&Project>) {
        self.add_live_runs(folder);
        let left_out = folder.join("left-out");
        if files_below(&left_out).next().is_some() {
            self.work.push(format!("work that was left out of candidates, in {}", left_out.display()));
        }
        // The copy may be all that is left of a spec that git took away, or that was set aside to be published.
        let queue = project.map(Queue::load);
        let is_in_checkout = |id: &SpecId| {
            queue.as_ref().is_some_and(|queue| queue.knows(id.as_str()) && queue.publication(id).is_none())
        };
        for copy in children(&folder.join("copies")).iter().flat_map(|copy| children(&copy.join("spec"))) {
            let content = fs::read_text(&copy, spec::MAX_BYTES).ok().flatten().map(|text| text.content);
            let id =
                Spec::parse(&content.unwrap_or_default(), &copy.file_stem().unwrap_or_default().to_string_lossy()).id;
            if !is_in_checkout(&id) {
                self.work.push(format!("the spec {id}, which this checkout lacks, at {}", copy.display()));
            }
        }
    }

    /// A runner keeps a folder locked for as long as it lives.
    pub fn add_live_runs(&mut self, git_state: &Path) {
        if children(&git_state.join("leases/holders")).iter().any(|holder| fs::is_locked(holder)) {
            self.in_use.push(format!("a live run, which `runs list` shows, of {}", git_state.display()));
        }
    }

    /// Looks into the state folder, which holds the workspaces of every repository.
    pub fn add_machine_state(&mut self, state: &Path, project: Option<&Project>) {
        for job in ["seats", "judging"].iter().flat_map(|name| children(&state.join(name))) {
            if fs::is_locked(&job) {
                self.in_use.push(format!("a command that is working in {}", job.display()));
            } else if job.join("tenant").exists() && job.join("work").exists() {
                self.work.push(format!("whatever a killed command left in {}", job.join("work").display()));
            }
        }
        let own = project.and_then(|project| fs::canonical(&workspaces::folder(project).ok()?).ok());
        for folder in children(&state.join("workspaces")) {
            let owner = project.filter(|_| fs::canonical(&folder).ok() == own);
            for workspace in children(&folder) {
                self.add_workspace(&workspace, owner);
            }
        }
    }

    /// Only its own project can tell what a workspace holds.
    fn add_workspace(&mut self, workspace: &Path, owner: Option<&Project>) {
        let place = workspace.display();
        let environment =
            owner.and_then(|project| RunEnvironment::for_files_alone(project, &Settings::load(project).ok()?).ok());
        let Some(environment) = environment else {
            self.work.push(format!("whatever is in {place}, a workspace that only its own project can read"));
            return;
        };
        for loss in losses::in_workspace(&environment, workspace) {
            let list = if matches!(loss, Loss::OpenInTry) { &mut self.in_use } else { &mut self.work };
            list.push(format!("{loss}, at {place}"));
        }
    }
}

/// What a folder holds, but for hidden entries.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    fs::names_in(folder).iter().filter(|name| !name.starts_with('.')).map(|name| folder.join(name)).collect()
}

fn files_below(folder: &Path) -> impl Iterator<Item = walkdir::DirEntry> {
    fs::walk(folder, usize::MAX).flatten().filter(|entry| !entry.file_type().is_dir())
}
