//! What a spec's receipts and its reviewer say, in a person's terms.

use serde::Serialize;

use super::Tone;
use crate::agent::CriterionOpinion;
use crate::base::error::Result;
use crate::base::text;
use crate::factory::Factory;
use crate::factory::prompt::CheckStatus;
use crate::proof::rules::Flag;
use crate::proof::{Outcome, Receipt};
use crate::store::queue::{Entry, State};
use crate::store::record::{Acceptance, LastRun, Proof, Trace};

#[derive(Debug, Serialize)]
pub struct Proved {
    pub run: String,
    pub tone: Tone,
    pub ending: String,
    /// It was red without the change.
    pub proves: bool,
    pub output: String,
}

/// From the acceptance if there is one, else from the latest run or verification.
#[derive(Default)]
pub struct Evidence {
    pub receipts: Vec<Receipt>,
    without: Vec<Receipt>,
    proof: Option<Proof>,
    pub flags: Vec<Flag>,
    pub opinions: Vec<CriterionOpinion>,
    is_candidate: bool,
}

impl Evidence {
    pub fn of(factory: &Factory, entry: &Entry, trace: &Trace) -> Result<Self> {
        let project = &factory.project;
        let mut evidence = Self { receipts: trace.last_receipts(project), ..Self::default() };
        if let Some(last) = project.repository().ok().and_then(|repository| LastRun::of(project, &repository, trace)) {
            let is_sound = last.is_current_and_green() && last.is_trusted(&entry.spec.intent().digest);
            let record = last.record;
            if is_sound || entry.state == State::Archive {
                (evidence.proof, evidence.without) = (record.candidate.proof, record.receipts_without);
            }
            evidence.opinions = record.review.map(|opinion| opinion.criteria).unwrap_or_default();
            (evidence.flags, evidence.is_candidate) = (record.candidate.flags, true);
        }
        if let Some(record) = Acceptance::read(project, &entry.spec.id)?.filter(|_| entry.state == State::Archive) {
            evidence.receipts = record.receipts;
        }
        Ok(evidence)
    }

    pub fn for_check(&self, run: &str, is_stale: bool) -> Proved {
        let receipt = self.receipts.iter().rfind(|receipt| receipt.run == run);
        let was_red = self.without.iter().any(|without| without.run == run && without.outcome == Outcome::Failed);
        let (tone, ending) = match receipt {
            None => (Tone::Quiet, "not run yet".into()),
            Some(receipt) if is_stale => (Tone::Quiet, format!("{}, which no longer counts", receipt.ending())),
            Some(receipt) => (if receipt.passed() { Tone::Good } else { Tone::Bad }, receipt.ending()),
        };
        let output = receipt.map(|receipt| text::inert(&receipt.output).into_owned()).unwrap_or_default();
        Proved {
            run: text::inert(run).into_owned(),
            tone,
            ending,
            proves: was_red && self.proof.is_some() && !is_stale,
            output,
        }
    }

    pub fn verdict(&self, standing: CheckStatus) -> (Tone, &'static str) {
        match standing {
            CheckStatus::Green if self.proof.is_some() => {
                (Tone::Good, "Proven: green with this change, and red without it.")
            }
            CheckStatus::Green if self.is_candidate => {
                (Tone::Warn, "Unproven: no check was seen to fail without this change.")
            }
            CheckStatus::Green => (Tone::Good, "Green on exactly this code, in your checkout."),
            CheckStatus::Red => (Tone::Bad, "Red: a check fails on this code."),
            CheckStatus::Stale => {
                (Tone::Warn, "The receipts are not for this code on this machine. Accepting runs the checks again.")
            }
            CheckStatus::NotRun => (Tone::Warn, "The checks have not run. Accepting runs them."),
            CheckStatus::Manual => (Tone::Warn, "No check can judge this work: you do."),
        }
    }
}
