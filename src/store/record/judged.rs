//! What the judge found, as commands report it and records keep it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RunOutcome;
use crate::base::text;
use crate::host::sandbox::Backend;
use crate::proof::judge::{Measures, Proof};
use crate::proof::rules::{Flag, FlagKind};
use crate::proof::{Signature, SigningKey, Subject, Witness};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Judged {
    /// `proven`, `unproven`, or `failed` for a red check.
    pub outcome: RunOutcome,
    pub reason: String,
    pub proof: Option<Proof>,
    pub flags: Vec<FlagKind>,
    pub flag_details: Vec<Flag>,
    /// The tests that pass with the change and fail without its code.
    pub witnesses: Vec<Witness>,
    #[serde(flatten)]
    pub measures: Measures,
    /// What its author last said of it. Nothing has checked that.
    #[serde(default)]
    pub last_words: Option<String>,
}

/// A judgement in one word. A flag outweighs a proof.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Grade {
    Proven,
    Unproven,
    Flagged,
    Failed,
}

impl fmt::Display for Grade {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&text::name_of(self))
    }
}

impl Judged {
    pub fn green(proof: Option<Proof>, reason: &str, flags: Vec<Flag>, witnesses: Vec<Witness>) -> Self {
        let outcome = if proof.is_some() { RunOutcome::Proven } else { RunOutcome::Unproven };
        Self {
            outcome,
            reason: reason.to_owned(),
            proof,
            flags: Flag::kinds(&flags),
            flag_details: flags,
            witnesses,
            measures: Measures::default(),
            last_words: None,
        }
    }

    pub fn red(reason: &str, flags: Vec<Flag>) -> Self {
        Self { outcome: RunOutcome::Failed, ..Self::green(None, reason, flags, Vec::new()) }
    }

    pub fn grade(&self) -> Grade {
        if !self.outcome.is_green() {
            Grade::Failed
        } else if !self.flag_details.is_empty() {
            Grade::Flagged
        } else if self.outcome == RunOutcome::Proven {
            Grade::Proven
        } else {
            Grade::Unproven
        }
    }

    /// What follows the grade, in a line.
    pub fn summary(&self) -> String {
        match self.grade() {
            Grade::Flagged => {
                let flags = text::count(self.flag_details.len(), "flag");
                format!("{flags} for a person to read; otherwise {} ({})", self.outcome, self.reason)
            }
            Grade::Proven | Grade::Unproven | Grade::Failed => self.reason.clone(),
        }
    }

    /// Why only a person may accept the work, as the end of "work that ...". Its scope is left to the guard for that.
    pub fn doubt(&self) -> Option<String> {
        if !self.outcome.is_green() {
            return Some(format!("is red in a clean checkout: {}", self.reason));
        }
        if let Some(flag) = self.flag_details.iter().find(|flag| flag.kind != FlagKind::OutOfScope) {
            return Some(format!("is flagged {}: {}", flag.kind, flag.message));
        }
        (self.outcome != RunOutcome::Proven).then(|| format!("is unproven: {}", self.reason))
    }
}

/// A judgement of work in the user's checkout, signed for one spec, intent and tree.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SignedJudgement {
    #[serde(flatten)]
    pub judged: Judged,
    #[serde(flatten)]
    pub subject: Subject,
    pub sandbox: Backend,
    signature: Signature,
}

impl SignedJudgement {
    pub fn new(judged: Judged, subject: Subject, sandbox: Backend, key: &SigningKey) -> Self {
        let mut signed = Self { judged, subject, sandbox, signature: Signature::default() };
        signed.signature = key.sign(&signed.signed_bytes());
        signed
    }

    pub fn is_trusted(&self, key: &SigningKey) -> bool {
        key.signed(&self.signed_bytes(), &self.signature)
    }

    /// What an acceptance relies on. Stored records are signed over these bytes, so they never change.
    pub(super) fn signed_bytes(&self) -> Vec<u8> {
        let Judged { outcome, proof, flag_details, .. } = &self.judged;
        let kinds = Flag::kinds(flag_details);
        serde_json::to_vec(&("judgement", &self.subject, outcome, proof, kinds)).unwrap_or_default()
    }
}
