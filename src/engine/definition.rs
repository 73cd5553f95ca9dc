//! A loop definition in Loop Engine's format, in either of its spellings.

use serde::Deserialize;

use super::Actor;
use crate::finding::Finding;
use crate::yaml;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition {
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

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Guard {
    pub id: String,
    pub severity: Severity,
    pub failure_message: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Hard,
    Soft,
}

impl Definition {
    pub fn parse(source: &str) -> Result<Self, Finding> {
        let definition: Self = yaml::parse(source, 1)?.read()?;
        let ends = definition.transitions.iter().flat_map(|transition| [&transition.from, &transition.to]);
        let unknown = ends.chain([&definition.initial_state]).find(|id| definition.state(id).is_none()).cloned();
        match unknown {
            Some(id) => {
                Err(Finding::error("unknown-state", 1, format!("no state has the id `{id}`"))
                    .hint("add it under `states`"))
            }
            None => Ok(definition),
        }
    }

    pub fn state(&self, id: &str) -> Option<&State> {
        self.states.iter().find(|state| state.id == id)
    }
}

impl Transition {
    /// What asks for it. Transitions from different states may share a signal.
    pub fn signal(&self) -> &str {
        self.signal.as_deref().unwrap_or(&self.id)
    }
}
