//! Uninstall: removes all that the factory put on this machine, and into one repository beside its tracked folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::unaccepted::{Stakes, children};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId};
use crate::config::project::{FACTORY, MAP, Project};
use crate::features::adapters::{Action, FileGoal, Plan, Planned, Target};
use crate::features::architecture::{Map, sync};
use crate::host::git::{self, Repository};
use crate::host::{env, fs};
use crate::run::status::history::History;
use crate::run::status::workspaces;
use crate::store::record::BRANCH_PREFIX;

/// The extension of a folder while it is deleted, so that half of a workspace is never taken for edits.
const DOOMED: &str = "removing";

/// What a removal takes away, and what it leaves.
#[derive(Default, Serialize, JsonSchema)]
pub struct Removal {
    /// Whether it has been carried out.
    pub removed: bool,
    pub folders: Vec<Folder>,
    /// Branches and other refs, by their full names.
    pub refs: Vec<Ref>,
    /// The adapters' files, and the settings that hold their hooks. One that was edited is kept.
    pub files: Vec<Planned>,
    /// The work that was never accepted, and that goes with it.
    pub unaccepted: Vec<String>,
    /// What must end first.
    pub in_use: Vec<String>,
    /// What is left for a person to remove.
    pub out_of_reach: Vec<String>,
    #[serde(skip)]
    repository: Option<Repository>,
}

#[derive(Serialize, JsonSchema)]
pub struct Folder {
    pub path: PathBuf,
    pub holds: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct Ref {
    pub name: String,
    pub commit: CommitId,
}

/// Finds all that there is to remove, for the repository that holds `cwd` if there is one. It removes nothing.
pub fn survey(cwd: &Path) -> Result<Removal> {
    let project = Project::find(cwd).ok();
    let repository = match Repository::discover(cwd) {
        Err(error) if error.code == Code::NoRepository => None,
        found => Some(found?),
    };
    let mut removal = Removal::default();
    let mut stakes = Stakes::default();

    // The adapters may have outlasted the factory's folder.
    let top = repository.as_ref().map(|repository| Project { root: repository.root.clone() });
    if let Some(project) = project.as_ref().or(top.as_ref()) {
        removal.add_adapters(project)?;
    }
    if let Some(state) = env::state_dir() {
        stakes.add_machine_state(&state, project.as_ref());
        removal.add_other_clones(&state, repository.as_ref(), &mut stakes);
        removal.add_folder(state, "every repository's workspaces and caches");
    }
    if let Some(repository) = &repository {
        removal.add_refs(repository, project.as_ref(), &mut stakes)?;
        let shared = repository.state_dir();
        for folder in git::other_work_tree_states(&shared).into_iter().chain([shared]) {
            stakes.add_git_state(&folder, project.as_ref());
            removal.add_folder(folder, "this clone's journals, logs, plans and copies");
        }
    }
    if let Some(data) = env::data_dir() {
        removal.add_folder(data, "the signing key");
    }
    if let Some(config) = env::config_dir() {
        removal.add_folder(config, "your host policy");
    }
    removal.add_the_rest(project.as_ref());
    Ok(Removal { unaccepted: stakes.work, in_use: stakes.in_use, repository, ..removal })
}

impl Removal {
    fn add_folder(&mut self, path: PathBuf, holds: &'static str) {
        let is_there = [&path, &path.with_extension(DOOMED)].iter().any(|place| place.symlink_metadata().is_ok());
        if is_there && self.folders.iter().all(|folder| folder.path != path) {
            if let Ok(target) = path.read_link() {
                self.out_of_reach.push(format!("{}, to which {} is a link", target.display(), path.display()));
            }
            self.folders.push(Folder { path, holds });
        }
    }

    fn add_adapters(&mut self, project: &Project) -> Result<()> {
        let plans = Plan::for_targets(Target::all(), project, FileGoal::Uninstall)?;
        self.files.extend(plans.into_iter().flat_map(|plan| plan.files));
        // Syncing a map with no loops would remove all that earlier syncs wrote.
        let empty = Map { id: String::new(), name: None, description: None, systems: Vec::new(), loops: Vec::new() };
        self.files.extend(sync::sync(&empty, MAP, project, FileGoal::Uninstall, true)?.files);
        self.files.retain(|file| file.action != Action::None);
        Ok(())
    }

    /// The refs with the factory's own names, and the branches that its runs made under any other.
    fn add_refs(&mut self, repository: &Repository, project: Option<&Project>, stakes: &mut Stakes) -> Result<()> {
        let runs = match project {
            Some(project) => History::load(project)?.runs,
            None => Vec::new(),
        };
        let own = [format!("refs/heads/{BRANCH_PREFIX}"), "refs/loop-factory/".to_owned()];
        let listed = repository.git(["for-each-ref", "--format=%(refname)"]).args(own).text()?;
        let names: BTreeSet<String> =
            listed.lines().map(str::to_owned).chain(runs.iter().map(|run| run.branch.reference())).collect();
        for name in names {
            let Some(commit) = repository.commit_named(&name) else { continue };
            if let Some(branch) = name.strip_prefix("refs/heads/") {
                stakes.add_branch(repository, project, &runs, (&BranchName::new(branch), &commit))?;
            }
            self.refs.push(Ref { name, commit });
        }
        Ok(())
    }

    /// The other repositories that have had workspaces here.
    fn add_other_clones(&mut self, state: &Path, own: Option<&Repository>, stakes: &mut Stakes) {
        let owners: BTreeSet<PathBuf> =
            children(&state.join("workspaces")).iter().filter_map(|folder| workspaces::owner_of(folder)).collect();
        for root in owners {
            let Ok(other) = Repository::discover(&root) else { continue };
            if own.is_none_or(|own| own.common_dir != other.common_dir) && other.state_dir().exists() {
                stakes.add_live_runs(&other.state_dir());
                self.out_of_reach.push(format!("the clone at {}: run this command there too", root.display()));
            }
        }
    }

    fn add_the_rest(&mut self, project: Option<&Project>) {
        if let Some(project) = project {
            let folder = project.path(FACTORY);
            self.out_of_reach
                .push(format!("{}, with your specs and their records: `git rm -r` it if you want", folder.display()));
        }
        self.out_of_reach.push("any other clone, with its branches and adapters: run this command in each".to_owned());
        self.out_of_reach
            .push("on remotes: pushed branches, pull requests, and claims under refs/loop-factory/".to_owned());
        let program = std::env::current_exe().map_or("this program".to_owned(), |path| path.display().to_string());
        self.out_of_reach.push(format!("{program}, and any completions or man pages that you installed"));
    }

    /// Removes it all, unless something is in use, or work would be lost that the person has not given up.
    pub fn carry_out(&mut self, discards_work: bool) -> Result<()> {
        let listed = |sentences: &[String]| sentences.join("\n  ");
        if !self.in_use.is_empty() {
            return Err(Error::refused(
                Code::Running,
                format!("nothing was removed, since this is in use:\n  {}", listed(&self.in_use)),
            )
            .hint("end what is running, and switch to another branch"));
        }
        if !self.unaccepted.is_empty() && !discards_work {
            let message = format!("nothing was removed, since that would lose:\n  {}", listed(&self.unaccepted));
            return Err(Error::refused(Code::UnmergedWork, message)
                .hint("accept or copy what you need, then add `--discard-work` to throw the rest away"));
        }

        for file in &self.files {
            file.carry_out()?;
        }
        // Before the journals, which are how some of them are found.
        if let Some(repository) = &self.repository {
            for Ref { name, commit } in &self.refs {
                repository.git(["update-ref", "-d", name, commit.as_str()]).run()?;
            }
        }
        for folder in &self.folders {
            remove_folder(&folder.path)?;
        }
        self.removed = true;
        Ok(())
    }
}

/// Removes a folder, and those above it in the home folder that held nothing else.
fn remove_folder(path: &Path) -> Result<()> {
    let doomed = path.with_extension(DOOMED);
    fs::remove(&doomed)?;
    // A full disk may refuse even the new name.
    let place = if fs::rename(path, &doomed).is_ok() { &doomed } else { path };
    fs::remove(place)?;
    if let Some(home) = env::home().filter(|home| path.starts_with(home)) {
        fs::remove_empty_folders(path, &home);
    }
    Ok(())
}
