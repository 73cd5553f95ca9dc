//! What a manifest holds about a `run`: how it ended, and the candidate that it made.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Manifest, Trace};
use crate::agent::{Opinion, Usage};
use crate::base::code::Code;
use crate::base::error::{Error, Exit};
use crate::base::ids::{BranchName, CommitId};
use crate::base::text;
use crate::breaker::Rule;
use crate::config::project::Project;
use crate::host::git::Repository;
use crate::host::sandbox::Backend;
use crate::proof::rules::Flag;
use crate::proof::{Receipt, Signature, SigningKey};
use crate::remote::outside_gate::GateVerdict;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RunOutcome {
    Proven,
    Unproven,
    Skipped,
    Failed,
    Refused,
    NeedsHuman,
    Halted,
    Budget,
    Limited,
    Interrupted,
    #[serde(other)]
    Error,
}

impl RunOutcome {
    pub fn of(error: &Error) -> Self {
        match (error.exit, &error.code) {
            (_, Code::Failed) => Self::Failed,
            (_, Code::NeedsHuman) => Self::NeedsHuman,
            (_, Code::Limited) => Self::Limited,
            (Exit::Refused, _) => Self::Refused,
            (Exit::Halted, _) => Self::Halted,
            (Exit::Budget, _) => Self::Budget,
            (Exit::Signal(_), _) => Self::Interrupted,
            (Exit::Done | Exit::Failed | Exit::Usage | Exit::UnknownEffect, _) => Self::Error,
        }
    }

    pub fn is_green(self) -> bool {
        matches!(self, Self::Proven | Self::Unproven)
    }

    /// Stopped by something other than the work itself.
    pub fn says_nothing_of_the_work(self) -> bool {
        matches!(self, Self::Interrupted | Self::Limited | Self::Error | Self::Refused)
    }
}

impl fmt::Display for RunOutcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&text::name_of(self))
    }
}

/// Where a check was red without the change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    BaseRed,
    OverlayRed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Candidate {
    pub branch: BranchName,
    pub base: CommitId,
    pub commit: CommitId,
    /// The specs whose candidates are part of its base.
    pub stacked_on: Vec<String>,
    pub proof: Option<Proof>,
    pub flags: Vec<Flag>,
    /// Its checks ran in a folder where no other tree had, so nothing was left there to help them.
    pub checked_afresh: bool,
    /// The people who edited it by hand.
    pub edited_by: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RunRecord {
    /// `None` while it runs, or if it was killed.
    pub outcome: Option<RunOutcome>,
    pub reason: String,
    pub iterations: u32,
    /// Iterations that the agent ended as if it were done, and was not.
    pub false_claims: u32,
    pub seconds: f64,
    pub usage: Usage,
    pub sandbox: Option<Backend>,
    pub model: Option<String>,
    pub candidate: Candidate,
    /// From the base, and from the base with the candidate's tests laid over it.
    pub receipts_without: Vec<Receipt>,
    pub review: Option<Opinion>,
    pub loops: Vec<LoopRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<GateVerdict>,
    signature: Signature,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LoopRecord {
    pub iteration: u32,
    pub rule: Rule,
    pub reason: String,
    /// Not when the breaker only watches.
    pub halt: bool,
    pub would_halt: bool,
}

impl RunRecord {
    pub fn is_green(&self) -> bool {
        self.outcome.is_some_and(RunOutcome::is_green)
    }

    pub fn sign(&mut self, spec: &str, intent: &str, key: &SigningKey) {
        self.signature = key.sign(&self.signed_bytes(spec, intent));
    }

    /// What an acceptance relies on. Stored records are signed over these bytes, so they never change.
    fn signed_bytes(&self, spec: &str, intent: &str) -> Vec<u8> {
        let Candidate { base, commit, proof, flags, checked_afresh, .. } = &self.candidate;
        serde_json::to_vec(&("run", spec, intent, self.outcome, base, commit, proof, flags, checked_afresh))
            .unwrap_or_default()
    }
}

/// A spec's latest run, unless the spec has since been dispatched to the user's own checkout.
#[derive(Debug, Clone)]
pub struct LastRun {
    pub manifest: Manifest,
    pub record: RunRecord,
    /// Where its branch is now.
    pub tip: Option<CommitId>,
}

impl LastRun {
    pub fn of(project: &Project, repository: &Repository, trace: &Trace) -> Option<Self> {
        let manifest = Manifest::read(project, trace.last_run()?.manifest.as_deref()?)?;
        let record = manifest.run.clone()?;
        let ids = [&record.candidate.base, &record.candidate.commit];
        // A record comes from the repository, and its text goes to git.
        let is_sound = ids.iter().all(|id| id.as_str().bytes().all(|digit| digit.is_ascii_hexdigit()))
            && record.candidate.branch.as_str().starts_with(BRANCH_PREFIX);
        let tip = repository.branch_tip(&record.candidate.branch).filter(|_| repository.tree_of(ids[0]).is_some());
        is_sound.then_some(Self { manifest, record, tip })
    }

    /// Green, and not touched since.
    pub fn is_current_and_green(&self) -> bool {
        self.record.is_green() && self.tip.as_ref() == Some(&self.record.candidate.commit)
    }

    pub fn is_trusted(&self, intent: &str) -> bool {
        let bytes = self.record.signed_bytes(&self.manifest.id, intent);
        SigningKey::load().is_some_and(|key| key.signed(&bytes, &self.record.signature))
    }

    /// Why only a person may accept it.
    pub fn doubt(&self, intent: &str) -> Option<&'static str> {
        Some(match self.record.outcome {
            _ if !self.is_current_and_green() => "is not green as it stands",
            _ if !self.is_trusted(intent) => "was not checked on this machine, for this intent",
            _ if !self.record.candidate.flags.is_empty() => "is flagged",
            Some(RunOutcome::Proven) => return None,
            _ => "is unproven",
        })
    }
}

pub const BRANCH_PREFIX: &str = "loop-factory/";
