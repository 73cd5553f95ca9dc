//! What a spec's receipts and its reviewer say, in a person's terms.

use serde::{Serialize, Serializer};

use super::card::Tone;
use crate::agent::CriterionOpinion;
use crate::base::error::Result;
use crate::base::text;
use crate::factory::prompt::CheckStatus;
use crate::factory::{self, Factory};
use crate::proof::judge::{Measures, Proof};
use crate::proof::rules::Flag;
use crate::proof::{Outcome, Receipt, Witness};
use crate::spec::Check;
use crate::store::queue::{Entry, State};
use crate::store::record::{Acceptance, LastRun, RunOutcome, Trace};

/// What is known of one check.
#[derive(Debug, Serialize)]
pub struct CheckEvidence {
    pub run: String,
    pub tone: Tone,
    pub ending: String,
    /// Whether it was red without the change.
    pub proves: bool,
    pub output: String,
}

/// What the evidence comes to. The page reads it as a pair.
#[derive(Debug, Clone, Copy)]
pub struct Verdict {
    pub tone: Tone,
    pub words: &'static str,
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.tone, self.words).serialize(serializer)
    }
}

/// The evidence on a spec: from its acceptance if there is one, else from the latest run or verification.
#[derive(Default)]
pub struct Evidence {
    pub receipts: Vec<Receipt>,
    /// The receipts of the checks on the code without the change.
    receipts_without: Vec<Receipt>,
    proof: Option<Proof>,
    pub flags: Vec<Flag>,
    pub opinions: Vec<CriterionOpinion>,
    pub witnesses: Vec<Witness>,
    pub measures: Measures,
    pub last_words: Option<String>,
    /// How the judge ended, if it has seen this work.
    outcome: Option<RunOutcome>,
}

impl Evidence {
    pub fn of(factory: &Factory, entry: &Entry, trace: &Trace) -> Result<Self> {
        let project = &factory.project;
        let is_archived = entry.state == State::Archive;
        let mut evidence = Self { receipts: trace.last_receipts(project), ..Self::default() };
        // A project outside a repository has had no run.
        if let Ok(repository) = project.repository()
            && let Some(last) = LastRun::of(project, &repository, trace)
        {
            let is_sound = last.is_current_and_green() && last.is_trusted(&entry.spec.intent().digest);
            let record = last.record;
            if is_sound || is_archived || record.candidate.has_tests_to_approve() {
                evidence.measures = record.candidate.measures;
                evidence.proof = record.candidate.proof;
                evidence.witnesses = record.candidate.witnesses;
                evidence.receipts_without = record.receipts_without;
            }
            evidence.opinions = record.review.map(|opinion| opinion.criteria).unwrap_or_default();
            evidence.last_words = record.candidate.last_words;
            evidence.flags = record.candidate.flags;
            evidence.outcome = Some(if evidence.proof.is_some() { RunOutcome::Proven } else { RunOutcome::Unproven });
        } else if let Some(judged) = factory::judged(project, entry, trace)? {
            evidence.outcome = Some(judged.outcome);
            evidence.proof = judged.proof;
            evidence.flags = judged.flag_details;
            evidence.witnesses = judged.witnesses;
            evidence.measures = judged.measures;
            evidence.last_words = judged.last_words;
        }
        if let Some(acceptance) = Acceptance::read(project, &entry.spec.id)?
            && is_archived
        {
            evidence.receipts = acceptance.receipts;
        }
        Ok(evidence)
    }

    /// What is known of each of the spec's own checks, and then of any other that left a receipt.
    pub fn for_checks(&self, own: &[Check], is_stale: bool) -> Vec<CheckEvidence> {
        let mut all: Vec<_> = own.iter().map(|check| self.for_check(&check.run, is_stale)).collect();
        for receipt in &self.receipts {
            if !own.iter().any(|check| check.run == receipt.run) {
                all.push(self.for_check(&receipt.run, is_stale));
            }
        }
        all
    }

    fn for_check(&self, run: &str, is_stale: bool) -> CheckEvidence {
        let receipt = self.receipts.iter().rfind(|receipt| receipt.run == run);
        let was_red =
            self.receipts_without.iter().any(|without| without.run == run && without.outcome == Outcome::Failed);
        let (tone, ending) = match receipt {
            None => (Tone::Quiet, "not run yet".into()),
            Some(receipt) if is_stale => (Tone::Quiet, format!("{}, which no longer counts", receipt.ending())),
            Some(receipt) if receipt.passed() => (Tone::Good, receipt.ending()),
            Some(receipt) => (Tone::Bad, receipt.ending()),
        };
        CheckEvidence {
            run: text::inert(run).into_owned(),
            tone,
            ending,
            proves: was_red && self.proof.is_some() && !is_stale,
            output: receipt.map(|receipt| text::inert(&receipt.output).into_owned()).unwrap_or_default(),
        }
    }

    pub fn verdict(&self, status: CheckStatus) -> Verdict {
        let (tone, words) = match status {
            CheckStatus::Red => (Tone::Bad, "Red: a check fails on this code."),
            _ if self.outcome == Some(RunOutcome::Failed) => {
                (Tone::Bad, "Red: a check fails in a clean checkout of this code.")
            }
            CheckStatus::Green if self.proof.is_some() => {
                (Tone::Good, "Proven: green with this change, and red without it.")
            }
            CheckStatus::Green if !self.measures.unpinned.is_empty() || !self.witnesses.is_empty() => {
                (Tone::Warn, "Unproven: its tests were not seen to fail when its code is broken.")
            }
            CheckStatus::Green if self.outcome.is_some() => {
                (Tone::Warn, "Unproven: no check was seen to fail without this change.")
            }
            CheckStatus::Green => {
                (Tone::Warn, "Unjudged: green in your checkout, but nothing shows that the tests hold this work.")
            }
            CheckStatus::Stale => {
                (Tone::Warn, "The receipts are not for this code on this machine. Accepting runs the checks again.")
            }
            CheckStatus::NotRun => (Tone::Warn, "The checks have not run. Accepting runs them."),
            CheckStatus::Manual => (Tone::Warn, "No check can judge this work: you do."),
        };
        Verdict { tone, words }
    }
}
