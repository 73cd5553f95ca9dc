//! A condition on a transition, as a definition writes it.

use serde::{Deserialize, Deserializer};

#[derive(Debug, Clone)]
pub struct Guard {
    pub id: String,
    pub severity: Severity,
    /// What to say when it fails, in place of the built-in words.
    pub failure_message: Option<String>,
    pub parameters: Parameters,
    pub(super) kind: GuardKind,
}

/// How the engine judges a guard. It is worked out once, as the guard is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum GuardKind {
    /// A shell line, which the caller runs.
    Command,
    HumanOnly,
    EvidenceRequired,
    ConfidenceThreshold,
    Cooldown,
    ActorHasPermission,
    /// Something outside judges it, and the actor gives the result as evidence.
    External,
    /// The engine cannot judge it, though its caller may know the id.
    Unknown,
}

impl GuardKind {
    /// Works out the kind. A command wins over any id, and `evaluatedBy: external` over `actor_has_permission`.
    fn of(id: &str, evaluated_by: Option<Evaluator>, parameters: &Parameters) -> Self {
        if parameters.run.is_some() {
            return Self::Command;
        }
        match id {
            "human-only" => Self::HumanOnly,
            "evidence-required" => Self::EvidenceRequired,
            "confidence-threshold" => Self::ConfidenceThreshold,
            "cooldown" => Self::Cooldown,
            _ if evaluated_by == Some(Evaluator::External) => Self::External,
            "actor_has_permission" => Self::ActorHasPermission,
            _ => Self::Unknown,
        }
    }
}

impl<'de> Deserialize<'de> for Guard {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        /// The keys of a guard. It has the same name because serde puts that in its messages.
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Guard {
            id: String,
            severity: Severity,
            failure_message: Option<String>,
            evaluated_by: Option<Evaluator>,
            #[serde(default)]
            parameters: Parameters,
        }

        let Guard { id, severity, failure_message, evaluated_by, parameters } = Guard::deserialize(deserializer)?;
        let kind = GuardKind::of(&id, evaluated_by, &parameters);
        Ok(Self { id, severity, failure_message, parameters, kind })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Evaluator {
    Runtime,
    Module,
    External,
}

/// The settings of a guard. Each kind reads only its own.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Parameters {
    pub required_fields: Vec<String>,
    #[serde(alias = "minConfidence")]
    pub threshold: Option<f64>,
    pub cooldown_ms: u64,
    /// The shell line of a command guard.
    #[serde(alias = "command")]
    pub run: Option<String>,
}

/// Whether a guard that fails blocks its transition, or only warns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Hard,
    Soft,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::yaml;

    #[test]
    fn a_command_wins_over_an_id_and_only_some_ids_win_over_an_external_evaluator() {
        for (keys, kind) in [
            ("id: cooldown, parameters: {run: make}", GuardKind::Command),
            ("id: cooldown, evaluatedBy: external", GuardKind::Cooldown),
            ("id: actor_has_permission", GuardKind::ActorHasPermission),
            ("id: actor_has_permission, evaluatedBy: external", GuardKind::External),
            ("id: signed-off, evaluatedBy: runtime", GuardKind::Unknown),
        ] {
            let guard: Guard = yaml::parse(&format!("{{severity: hard, {keys}}}"), 1).unwrap().read().unwrap();
            assert_eq!(guard.kind, kind, "{keys}");
        }
    }
}
