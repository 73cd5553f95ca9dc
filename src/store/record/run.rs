//! What a manifest holds about a `run`: how it ended, and the candidate that it made.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Handover, Judged, RunOutcome, Share};
use crate::agent::{Opinion, Usage};
use crate::base::ids::{BranchName, CommitId};
use crate::breaker::Rule;
use crate::host::sandbox::Backend;
use crate::proof::judge::{Measures, Proof};
use crate::proof::rules::{Flag, FlagKind};
use crate::proof::{Receipt, Signature, SigningKey, Witness};
use crate::remote::outside_gate::GateVerdict;

/// How the name of every branch that the factory makes begins.
pub const BRANCH_PREFIX: &str = "loop-factory/";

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
    /// The tests that pass with it and fail without its code.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub witnesses: Vec<Witness>,
    /// Its checks ran in a folder where no other tree had, so nothing was left there to help them.
    pub checked_afresh: bool,
    /// The people who edited it by hand.
    pub edited_by: Vec<String>,
    #[serde(flatten, skip_serializing_if = "Measures::is_empty")]
    #[schemars(with = "Option<Measures>")]
    pub measures: Measures,
    /// What its agent last said. Nothing has checked that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_words: Option<String>,
    /// How far its tests have come, if a person is to approve them before its code is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests_first: Option<TestsStage>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TestsStage {
    Writing,
    /// They are red, and a person is to read them.
    Waiting,
    Approved,
}

impl Candidate {
    /// What the judge found when it was last green.
    pub fn judged(&self, reason: &str) -> Judged {
        Judged {
            measures: self.measures.clone(),
            last_words: self.last_words.clone(),
            ..Judged::green(self.proof, reason, self.flags.clone(), self.witnesses.clone())
        }
    }

    /// Whether its tests come first, and no run has begun on its code.
    pub fn has_only_tests(&self) -> bool {
        matches!(self.tests_first, Some(TestsStage::Writing | TestsStage::Waiting))
    }

    pub fn has_tests_to_approve(&self) -> bool {
        self.tests_first == Some(TestsStage::Waiting)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RunRecord {
    /// How it ended. `None` while it runs, or if it was killed.
    pub outcome: Option<RunOutcome>,
    pub reason: String,
    pub iterations: u32,
    /// Iterations that the agent ended as if it were done, and was not.
    pub false_claims: u32,
    pub seconds: f64,
    pub usage: Usage,
    /// That usage, by agent and model.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spending: Vec<Share>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub handovers: Vec<Handover>,
    pub sandbox: Option<Backend>,
    pub model: Option<String>,
    pub candidate: Candidate,
    /// The receipts without the change: from the base, and from the base with the candidate's tests laid over it.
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
    /// Whether it stopped the run, which it never does when the breaker only watches.
    pub halt: bool,
    pub would_halt: bool,
}

impl RunRecord {
    /// Whether its checks were green at its end. They are when only the reviewer was at a loss.
    pub fn is_green(&self) -> bool {
        let is_review_unsure = self.candidate.flags.iter().any(|flag| flag.kind == FlagKind::ReviewUnsure);
        self.outcome.is_some_and(|outcome| outcome.is_green() || outcome == RunOutcome::NeedsHuman && is_review_unsure)
    }

    /// Its cost in words. `None` where no agent says.
    pub fn cost(&self) -> Option<String> {
        self.usage.least_cost(&Share::unreported_among(&self.spending))
    }

    pub fn judged(&self) -> Judged {
        if self.is_green() { self.candidate.judged(&self.reason) } else { Judged::red(&self.reason, Vec::new()) }
    }

    pub fn sign(&mut self, spec: &str, intent: &str, key: &SigningKey) {
        self.signature = key.sign(&self.signed_bytes(spec, intent));
    }

    pub(super) fn is_signed(&self, spec: &str, intent: &str, key: &SigningKey) -> bool {
        key.signed(&self.signed_bytes(spec, intent), &self.signature)
    }

    /// What an acceptance relies on. Stored records are signed over these bytes, so they never change.
    pub(super) fn signed_bytes(&self, spec: &str, intent: &str) -> Vec<u8> {
        let Candidate { base, commit, proof, flags, checked_afresh, .. } = &self.candidate;
        serde_json::to_vec(&("run", spec, intent, self.outcome, base, commit, proof, flags, checked_afresh))
            .unwrap_or_default()
    }
}
