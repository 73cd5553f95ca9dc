//! Where a spec's work is.

use super::{Candidate, LastRun, Trace};
use crate::base::ids::CommitId;
use crate::config::project::Project;

/// Where a spec's work is. Resolve it once for a command, and pass it on.
#[derive(Debug, Clone)]
pub enum Work {
    /// In the user's own checkout: the spec was dispatched there, or no run has left anything on a branch.
    Checkout,
    Candidate(Box<CandidateWork>),
}

/// Work that a run left on a branch which this clone has.
#[derive(Debug, Clone)]
pub struct CandidateWork {
    pub run: LastRun,
    /// Where the branch is now, which may be past what the run checked.
    pub tip: CommitId,
}

impl Work {
    pub fn of(project: &Project, trace: &Trace) -> Self {
        match CandidateWork::find(project, trace) {
            Some(work) => Self::Candidate(Box::new(work)),
            None => Self::Checkout,
        }
    }
}

impl CandidateWork {
    fn find(project: &Project, trace: &Trace) -> Option<Self> {
        // First, so that a spec which never ran needs no git.
        trace.last_run()?;
        let repository = project.repository().ok()?;
        let run = LastRun::of(project, &repository, trace)?;
        let tip = run.tip.clone()?;
        if !run.record.is_green() && tip == run.record.candidate.base {
            return None;
        }
        Some(Self { run, tip })
    }

    /// The candidate, as its run recorded it.
    pub fn candidate(&self) -> &Candidate {
        &self.run.record.candidate
    }
}
