//! A spec's latest run, and how far its record can be relied on.

use super::{BRANCH_PREFIX, Candidate, Judged, Manifest, RunOutcome, RunRecord, Trace};
use crate::base::ids::CommitId;
use crate::config::project::Project;
use crate::host::git::Repository;
use crate::proof::SigningKey;

/// A spec's latest run, unless the spec has since been dispatched to the user's own checkout.
#[derive(Debug, Clone)]
pub struct LastRun {
    pub manifest: Manifest,
    pub record: RunRecord,
    /// Where its branch is now. `None` if this clone lacks the branch, or its base.
    pub tip: Option<CommitId>,
}

impl LastRun {
    pub fn of(project: &Project, repository: &Repository, trace: &Trace) -> Option<Self> {
        let manifest = Manifest::read(project, trace.last_run()?.manifest.as_deref()?)?;
        let record = manifest.run.clone()?;
        if !is_safe_for_git(&record.candidate) {
            return None;
        }
        let tip = tip_of(repository, &record.candidate);
        Some(Self { manifest, record, tip })
    }

    /// Whether it ended green, and its branch has not been touched since.
    pub fn is_current_and_green(&self) -> bool {
        self.record.is_green() && self.tip.as_ref() == Some(&self.record.candidate.commit)
    }

    /// Whether this machine signed its record, for this intent.
    pub fn is_trusted(&self, intent: &str) -> bool {
        SigningKey::load().is_some_and(|key| self.record.is_signed(&self.manifest.id, intent, &key))
    }

    /// What the judge made of its candidate. `None` unless that was green, and still holds on this machine.
    pub fn judged(&self, intent: &str) -> Option<Judged> {
        (self.is_current_and_green() && self.is_trusted(intent)).then(|| self.record.judged())
    }

    /// Why only a person may accept it.
    pub fn doubt(&self, intent: &str) -> Option<&'static str> {
        if !self.is_current_and_green() {
            Some("is not green as it stands")
        } else if !self.is_trusted(intent) {
            Some("was not checked on this machine, for this intent")
        } else if !self.record.candidate.flags.is_empty() {
            Some("is flagged")
        } else if self.record.outcome != Some(RunOutcome::Proven) {
            Some("is unproven")
        } else {
            None
        }
    }
}

/// Whether its ids and branch are well formed. A record comes from the repository, and its text goes to git.
fn is_safe_for_git(candidate: &Candidate) -> bool {
    let is_hex = |id: &CommitId| id.as_str().bytes().all(|digit| digit.is_ascii_hexdigit());
    is_hex(&candidate.base) && is_hex(&candidate.commit) && candidate.branch.as_str().starts_with(BRANCH_PREFIX)
}

fn tip_of(repository: &Repository, candidate: &Candidate) -> Option<CommitId> {
    let tip = repository.branch_tip(&candidate.branch)?;
    let has_base = repository.tree_of(&candidate.base).is_some();
    has_base.then_some(tip)
}
