//! A run's untracked state, under the git directory: enough to go on from its last finished step.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::RunId;
use crate::base::paths::{ProjectPath, RepoPath, RepoPrefix};
use crate::base::text;
use crate::breaker::Detector;
use crate::config::project::Project;
use crate::factory::prompt::Feedback;
use crate::host::git::Repository;
use crate::host::lease::Leases;
use crate::host::{clock, fs};
use crate::run::RunOptions;
use crate::spec::SpecId;
use crate::store::record;
use crate::store::record::{RunRecord, Trace};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Next {
    #[default]
    Implement,
    /// Always from the first check: a green from before a kill says nothing of the files now.
    Judge,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Journal {
    version: u32,
    pub run_id: RunId,
    pub id: String,
    pub started_at: String,
    pub manifest: ProjectPath,
    pub workspace: PathBuf,
    #[serde(rename = "choices")]
    pub options: RunOptions,
    pub next: Next,
    /// The place of the agent's step that is next, or has just been done. `None` is the first, or the last.
    pub worker: Option<usize>,
    pub lessons: Vec<String>,
    pub record: RunRecord,
    /// What the agent wrote for its next iteration.
    pub notes: String,
    #[serde(rename = "setback")]
    pub feedback: Option<Feedback>,
    /// Sees each failure of this run as one failed step.
    pub rounds: Detector,
    /// The loops that its agents were stopped in, for the next not to repeat.
    pub loops: Vec<String>,
    /// How the last agent failed, if it did.
    pub agent_fault: Option<String>,
    /// The last agent changed nothing.
    pub agent_idle: bool,
    /// What the agent changed under `factory/`, which its branch leaves out.
    pub records_touched: Vec<RepoPath>,
    /// Files that a new base left conflict markers in.
    pub conflicts: Vec<RepoPath>,
    /// How often each step has sent the work back.
    pub reworks: BTreeMap<String, u32>,
    pub cancelled: bool,
    /// The whole run's budget ended it, and not its own.
    pub outspent: bool,
}

impl Journal {
    /// A new run, which inherits the work and the knowledge of the one before, and none of its spending.
    pub fn following(earlier: Option<Self>, id: &SpecId) -> Result<Self> {
        let Self { workspace, notes, feedback, conflicts, record: earlier, .. } = earlier.unwrap_or_default();
        let mut record = RunRecord::default();
        record.candidate = earlier.candidate;
        let (run_id, started_at) = (clock::new_run_id()?, clock::now());
        Ok(Self {
            version: 1,
            run_id,
            id: id.to_string(),
            started_at,
            workspace,
            notes,
            feedback,
            conflicts,
            record,
            ..Self::default()
        })
    }

    pub fn is_resumable(&self) -> bool {
        self.outspent || self.record.outcome.is_none_or(|outcome| outcome.says_nothing_of_the_work())
    }
}

/// The journals, logs and leases of one project.
pub struct RunStore {
    /// Shared by all work trees, so that none runs a spec that another is running.
    shared: PathBuf,
    runs: PathBuf,
    prefix: RepoPrefix,
}

impl RunStore {
    pub fn of(project: &Project, repository: &Repository) -> Self {
        let shared = repository.state_dir();
        let prefix = repository.prefix_of(&project.root);
        Self { runs: shared.join("runs").join(&text::sha256(prefix.as_str())[..8]), shared, prefix }
    }

    pub fn leases(&self) -> Result<Leases> {
        Leases::open(&self.shared.join("leases"))
    }

    pub fn lease_key(&self, id: &str) -> String {
        format!("{}{}", self.prefix.as_str(), id.to_lowercase())
    }

    /// One acceptance at a time, so that none checks a merge that another is about to outdate.
    pub fn acceptance_turn(&self) -> &Path {
        &self.shared
    }

    pub fn folder(&self, run_id: &RunId) -> PathBuf {
        self.runs.join(run_id.as_str().replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
    }

    pub fn read(&self, run_id: &RunId) -> Result<Option<Journal>> {
        let path = self.folder(run_id).join("journal.json");
        let Some(json) = fs::read(&path, 64 * fs::MIB).map_err(|finding| finding.at(&path.to_string_lossy()))? else {
            return Ok(None);
        };
        serde_json::from_slice(&json).map(Some).map_err(|cause| {
            Error::usage(
                Code::BadRecord,
                format!("{}:{}: cannot read this journal: {cause}", path.display(), cause.line().max(1)),
            )
            .hint("delete it; the next run goes on from the candidate's branch")
        })
    }

    /// Of the spec's latest run, if that was on this machine.
    pub fn latest(&self, trace: &Trace) -> Result<Option<Journal>> {
        trace.last_run().and_then(|event| event.run_id.as_ref()).map_or(Ok(None), |run_id| self.read(run_id))
    }

    /// Oldest first, and an error for each that cannot be read.
    pub fn all(&self) -> (Vec<Journal>, Vec<Error>) {
        let (mut journals, mut unreadable) = (Vec::new(), Vec::new());
        for run_id in fs::names_in(&self.runs) {
            match self.read(&RunId::new(run_id)) {
                Ok(journal) => journals.extend(journal),
                Err(error) => unreadable.push(error),
            }
        }
        journals.sort_by(|left, right| left.started_at.cmp(&right.started_at));
        (journals, unreadable)
    }

    pub fn write(&self, journal: &Journal) -> Result<()> {
        fs::write(&self.folder(&journal.run_id).join("journal.json"), record::to_json(journal)?)
    }
}
