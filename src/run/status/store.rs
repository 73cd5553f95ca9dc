//! Where one project's journals, logs and leases are kept, under the git directory.

use std::path::{Path, PathBuf};

use super::journal::Journal;
use super::workspace_folder;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::RunId;
use crate::base::paths::RepoPrefix;
use crate::base::text;
use crate::config::project::Project;
use crate::host::fs;
use crate::host::git::Repository;
use crate::host::lease::Leases;
use crate::run::checkouts::Isolation;
use crate::run::planning::options::RunOptions;
use crate::spec::SpecId;
use crate::store::record::{self, Trace};

const JOURNAL: &str = "journal.json";

pub struct RunStore {
    /// The folder that all work trees share, so that none runs a spec that another is running.
    shared: PathBuf,
    runs: PathBuf,
    prefix: RepoPrefix,
    project: Project,
    repository: Repository,
}

impl RunStore {
    pub fn of(project: &Project, repository: &Repository) -> Self {
        let shared = repository.state_dir();
        let prefix = repository.prefix_of(&project.root);
        let runs = shared.join("runs").join(&text::sha256(prefix.as_str())[..8]);
        Self { shared, runs, prefix, project: project.clone(), repository: repository.clone() }
    }

    pub fn leases(&self) -> Result<Leases> {
        Leases::open(&self.shared.join("leases"))
    }

    pub fn lease_key(&self, id: &str) -> String {
        format!("{}{}", self.prefix.as_str(), id.to_lowercase())
    }

    /// The folder that an acceptance locks, so that none checks a merge that another is about to outdate.
    pub fn acceptance_lock(&self) -> &Path {
        &self.shared
    }

    /// The folder of a run's journal and log.
    pub fn folder(&self, run_id: &RunId) -> PathBuf {
        self.folder_named(run_id.as_str())
    }

    /// The folder of the log of a job that is no run.
    pub fn job_folder(&self, id: &SpecId) -> PathBuf {
        self.folder_named(&id.slug())
    }

    fn folder_named(&self, name: &str) -> PathBuf {
        self.runs.join(name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-"))
    }

    pub(super) fn read(&self, run_id: &RunId) -> Result<Option<Journal>> {
        let path = self.folder(run_id).join(JOURNAL);
        let Some(json) = fs::read(&path, 64 * fs::MIB).map_err(|finding| finding.at(&path.to_string_lossy()))? else {
            return Ok(None);
        };
        serde_json::from_slice(&json).map(Some).map_err(|cause| {
            let why = format!("{}:{}: cannot read this journal: {cause}", path.display(), cause.line().max(1));
            Error::usage(Code::BadRecord, why).hint("delete it; the next run goes on from the candidate's branch")
        })
    }

    /// The journal of the spec's latest run, if that was on this machine.
    pub fn latest(&self, trace: &Trace) -> Result<Option<Journal>> {
        let Some(run_id) = trace.last_run().and_then(|event| event.run_id.as_ref()) else { return Ok(None) };
        let mut journal = self.read(run_id)?;
        self.place_workspaces(journal.as_mut_slice());
        Ok(journal)
    }

    /// The options that a run of the spec would have, if it were given these.
    pub fn options_after_last_run(&self, trace: &Trace, given: &RunOptions) -> Result<RunOptions> {
        Ok(self.latest(trace)?.map_or_else(|| given.clone(), |earlier| given.after(&earlier.options)))
    }

    /// Every journal, oldest first, and an error for each that cannot be read.
    pub fn all(&self) -> (Vec<Journal>, Vec<Error>) {
        let (mut journals, unreadable) = self.all_as_recorded();
        self.place_workspaces(&mut journals);
        (journals, unreadable)
    }

    /// The workspace of the latest run, as its journal has it. It may be that of another copy of the repository.
    pub(super) fn last_recorded_workspace(&self) -> Option<PathBuf> {
        self.all_as_recorded().0.into_iter().rev().find_map(|journal| journal.workspace)
    }

    /// Puts each workspace in this repository's own folder, since a copy's journals name those of its original.
    fn place_workspaces(&self, journals: &mut [Journal]) {
        let folder = workspace_folder::find(&self.project, &self.repository).ok().flatten();
        for journal in journals {
            let name = journal.workspace.as_deref().and_then(Path::file_name);
            journal.workspace = folder.as_ref().zip(name).map(|(folder, name)| folder.join(name));
        }
    }

    fn all_as_recorded(&self) -> (Vec<Journal>, Vec<Error>) {
        let mut journals = Vec::new();
        let mut unreadable = Vec::new();
        for name in fs::names_in(&self.runs) {
            match self.read(&RunId::new(name)) {
                Ok(Some(journal)) => journals.push(journal),
                Ok(None) => {}
                Err(error) => unreadable.push(error),
            }
        }
        journals.sort_by(|left, right| left.started_at.cmp(&right.started_at));
        (journals, unreadable)
    }

    pub fn write(&self, journal: &Journal) -> Result<()> {
        fs::write(&self.folder(&journal.run_id).join(JOURNAL), record::to_json(journal)?)
    }
}

/// The options of the spec's last run. What that was granted holds for checking its candidate again.
pub fn last_options(project: &Project, trace: &Trace, given: Isolation) -> Result<RunOptions> {
    let store = RunStore::of(project, &project.repository()?);
    let mut options = store.latest(trace)?.map(|journal| journal.options).unwrap_or_default();
    options.isolation.sandbox = given.sandbox.or(options.isolation.sandbox);
    options.isolation.network = given.network.or(options.isolation.network);
    options.isolation.is_network_typed = given.is_network_typed;
    Ok(options)
}

/// Fails while a run has the spec.
pub fn require_idle(project: &Project, id: &SpecId, trace: &Trace) -> Result<()> {
    if trace.last_run().is_none() {
        return Ok(());
    }
    let Ok(repository) = project.repository() else { return Ok(()) };
    let store = RunStore::of(project, &repository);
    if store.leases()?.is_held(&store.lease_key(id.as_str()))? {
        return Err(already_running(id));
    }
    Ok(())
}

pub fn already_running(id: &SpecId) -> Error {
    let cancel = format!("loop-factory runs cancel {}", text::shell_word(id.as_str()));
    Error::refused(Code::Running, format!("another runner has {id}")).hint(format!("wait for it, or run `{cancel}`"))
}
