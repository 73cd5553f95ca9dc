//! The guards that any definition may use.

use std::collections::BTreeMap;

use super::guard::Evaluator;
use super::{Actor, Failure, Guard};
use crate::base::code::Code;

const BUILT_IN: [&str; 5] =
    ["human-only", "evidence-required", "confidence-threshold", "cooldown", "actor_has_permission"];

pub struct Circumstances<'a> {
    pub actor: Actor,
    pub evidence: &'a BTreeMap<String, String>,
    /// `None` before the first transition.
    pub ms_since_last_transition: Option<i64>,
}

pub(super) fn is_evaluable(guard: &Guard) -> bool {
    BUILT_IN.contains(&guard.id.as_str())
        || guard.parameters.run.is_some()
        || guard.evaluated_by == Some(Evaluator::External)
}

impl Guard {
    /// `None` for a command guard, which the caller runs, and for one that nothing can evaluate.
    pub fn judge(&self, given: &Circumstances<'_>) -> Option<Result<(), Failure>> {
        let (parameters, evidence) = (&self.parameters, |key: &str| {
            given.evidence.get(key).map(|value| value.trim()).filter(|value| !value.is_empty())
        });
        let (passes, why, hint) = match self.id.as_str() {
            _ if parameters.run.is_some() => return None,
            "human-only" => {
                (given.actor == Actor::Human, format!("only a human may, not {}", given.actor), "ask a person".into())
            }
            "evidence-required" => {
                let missing =
                    parameters.required_fields.iter().map(String::as_str).find(|field| evidence(field).is_none());
                let field = missing.unwrap_or("KEY");
                (
                    missing.is_none() && !given.evidence.is_empty(),
                    format!("it needs the evidence `{field}`"),
                    format!("add `--evidence {field}=VALUE`"),
                )
            }
            "confidence-threshold" => {
                let least = parameters.threshold.unwrap_or(0.7);
                let passes = evidence("confidence")
                    .and_then(|text| text.parse().ok())
                    .is_some_and(|confidence: f64| (least..=1.0).contains(&confidence));
                (
                    passes,
                    format!("it needs a confidence from {least} to 1"),
                    "add `--evidence confidence=NUMBER`, or ask a person".into(),
                )
            }
            "cooldown" => {
                let left = given
                    .ms_since_last_transition
                    .map_or(0, |passed| parameters.cooldown_ms.saturating_sub(passed.max(0) as u64));
                (left == 0, format!("it is cooling down for {left} ms more"), "wait, then try again".into())
            }
            id if self.evaluated_by == Some(Evaluator::External) => (
                evidence(id).is_some_and(|value| value.eq_ignore_ascii_case("true")),
                format!("`{id}` is not confirmed"),
                format!("once it holds, add `--evidence {id}=true`"),
            ),
            // The transition's own list of actors has been checked already.
            "actor_has_permission" => return Some(Ok(())),
            _ => return None,
        };
        Some(if passes { Ok(()) } else { Err(self.failure(why, hint)) })
    }

    pub fn failure(&self, why: String, hint: String) -> Failure {
        Failure { guard: Code::of_guard(&self.id), message: self.failure_message.clone().unwrap_or(why), hint }
    }
}
