//! Judges the guards that any definition may use.

use std::collections::BTreeMap;

use super::guard::GuardKind;
use super::{Actor, Failure, Guard};
use crate::base::code::Code;

const DEFAULT_CONFIDENCE: f64 = 0.7;

/// What the built-in guards are judged on.
pub struct Circumstances<'a> {
    pub actor: Actor,
    pub evidence: &'a BTreeMap<String, String>,
    /// The time since the last transition, or `None` before the first.
    pub ms_since_last_transition: Option<i64>,
}

impl Circumstances<'_> {
    /// The evidence under a key, unless it is blank.
    fn evidence_of(&self, key: &str) -> Option<&str> {
        let value = self.evidence.get(key)?.trim();
        if value.is_empty() { None } else { Some(value) }
    }
}

impl Guard {
    /// Judges the guard. It is `None` for a command guard, which the caller runs, and for one that nothing can
    /// evaluate.
    pub fn judge(&self, given: &Circumstances<'_>) -> Option<Result<(), Failure>> {
        match self.kind {
            GuardKind::HumanOnly => Some(self.require_human(given)),
            GuardKind::EvidenceRequired => Some(self.require_evidence(given)),
            GuardKind::ConfidenceThreshold => Some(self.require_confidence(given)),
            GuardKind::Cooldown => Some(self.require_cooled_down(given)),
            GuardKind::External => Some(self.require_confirmation(given)),
            // The transition's own list of actors has been checked already.
            GuardKind::ActorHasPermission => Some(Ok(())),
            GuardKind::Command | GuardKind::Unknown => None,
        }
    }

    /// A failure of this guard. Its own `failureMessage` takes the place of `why`.
    pub fn failure(&self, why: String, hint: String) -> Failure {
        Failure { guard: Code::of_guard(&self.id), message: self.failure_message.clone().unwrap_or(why), hint }
    }

    fn require_human(&self, given: &Circumstances<'_>) -> Result<(), Failure> {
        if given.actor == Actor::Human {
            return Ok(());
        }
        Err(self.failure(format!("only a human may, not {}", given.actor), "ask a person".into()))
    }

    fn require_evidence(&self, given: &Circumstances<'_>) -> Result<(), Failure> {
        let missing = self.parameters.required_fields.iter().find(|field| given.evidence_of(field).is_none());
        let field = match missing {
            Some(field) => field.as_str(),
            None if given.evidence.is_empty() => "KEY",
            None => return Ok(()),
        };
        Err(self.failure(format!("it needs the evidence `{field}`"), format!("add `--evidence {field}=VALUE`")))
    }

    fn require_confidence(&self, given: &Circumstances<'_>) -> Result<(), Failure> {
        let least = self.parameters.threshold.unwrap_or(DEFAULT_CONFIDENCE);
        if let Some(typed) = given.evidence_of("confidence")
            && let Ok(confidence) = typed.parse::<f64>()
            && (least..=1.0).contains(&confidence)
        {
            return Ok(());
        }
        let why = format!("it needs a confidence from {least} to 1");
        Err(self.failure(why, "add `--evidence confidence=NUMBER`, or ask a person".into()))
    }

    fn require_cooled_down(&self, given: &Circumstances<'_>) -> Result<(), Failure> {
        let Some(passed_ms) = given.ms_since_last_transition else { return Ok(()) };
        let left_ms = self.parameters.cooldown_ms.saturating_sub(passed_ms.max(0) as u64);
        if left_ms == 0 {
            return Ok(());
        }
        Err(self.failure(format!("it is cooling down for {left_ms} ms more"), "wait, then try again".into()))
    }

    fn require_confirmation(&self, given: &Circumstances<'_>) -> Result<(), Failure> {
        let id = &self.id;
        if given.evidence_of(id).is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            return Ok(());
        }
        Err(self.failure(format!("`{id}` is not confirmed"), format!("once it holds, add `--evidence {id}=true`")))
    }
}
