//! A loop definition in Loop Engine's format, in either of its spellings.

use serde::Deserialize;

use super::{Actor, EventKind};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::yaml;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    #[serde(default)]
    pub id: String,
    #[serde(default)]
    pub spawnable_loops: Vec<String>,
    pub states: Vec<State>,
    pub initial_state: String,
    pub transitions: Vec<Transition>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    pub id: String,
    #[serde(default)]
    pub is_terminal: bool,
    #[serde(default)]
    pub is_error: bool,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Transition {
    pub id: String,
    signal: Option<String>,
    pub from: String,
    pub to: String,
    #[serde(alias = "actors")]
    pub allowed_actors: Vec<Actor>,
    #[serde(default)]
    pub guards: Vec<Guard>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Guard {
    pub id: String,
    pub severity: Severity,
    pub failure_message: Option<String>,
    pub evaluated_by: Option<Evaluator>,
    #[serde(default)]
    pub parameters: Parameters,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Evaluator {
    Runtime,
    Module,
    External,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Parameters {
    pub required_fields: Vec<String>,
    #[serde(alias = "minConfidence")]
    pub threshold: Option<f64>,
    pub cooldown_ms: u64,
    /// A shell line.
    #[serde(alias = "command")]
    pub run: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Hard,
    Soft,
}

impl Definition {
    pub fn parse(source: &str) -> Result<Self, Finding> {
        let node = yaml::parse(source, 1)?;
        let definition = node.read()?;
        super::validate::findings(&definition, &node).into_iter().find(Finding::is_error).map_or(Ok(definition), Err)
    }

    /// All that is wrong with a user's definition, which needs an id too.
    pub fn examine(source: &str) -> Vec<Finding> {
        let examined = yaml::parse(source, 1).and_then(|node| {
            let definition: Self = node.read()?;
            let nameless = definition.id.trim().is_empty().then(|| {
                Finding::error(Code::BadValue, node.line, "missing field `id`").hint("give the definition an id")
            });
            Ok(nameless.into_iter().chain(super::validate::findings(&definition, &node)).collect())
        });
        examined.unwrap_or_else(|finding| vec![finding])
    }

    /// The event that ends the loop, if this state does.
    pub fn ending_at(&self, id: &str) -> Option<EventKind> {
        self.state(id)
            .filter(|state| state.is_terminal)
            .map(|state| if state.is_error { EventKind::Failed } else { EventKind::Completed })
    }

    pub fn state(&self, id: &str) -> Option<&State> {
        self.states.iter().find(|state| state.id == id)
    }
}

impl Transition {
    pub fn only_allowed(&self, actor: Actor) -> String {
        let allowed: Vec<String> = self.allowed_actors.iter().map(ToString::to_string).collect();
        format!("only {} may, not {actor}", allowed.join(" or "))
    }

    /// What asks for it. Transitions from different states may share a signal.
    pub fn signal(&self) -> &str {
        self.signal.as_deref().unwrap_or(&self.id)
    }
}
