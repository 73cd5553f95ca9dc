//! A loop definition in Loop Engine's format, in either of its spellings.

use serde::Deserialize;

use super::{Actor, EventKind, Guard};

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

impl Definition {
    /// The event that ends the loop, if this state does.
    pub fn ending_at(&self, id: &str) -> Option<EventKind> {
        let state = self.state(id)?;
        if !state.is_terminal {
            return None;
        }
        Some(if state.is_error { EventKind::Failed } else { EventKind::Completed })
    }

    pub fn state(&self, id: &str) -> Option<&State> {
        self.states.iter().find(|state| state.id == id)
    }
}

impl Transition {
    /// Says who may take it, to an actor who may not.
    pub fn only_allowed(&self, actor: Actor) -> String {
        let allowed: Vec<String> = self.allowed_actors.iter().map(ToString::to_string).collect();
        format!("only {} may, not {actor}", allowed.join(" or "))
    }

    /// The signal that asks for it, which is its id unless it names one.
    /// Transitions from different states may share a signal.
    pub fn signal(&self) -> &str {
        self.signal.as_deref().unwrap_or(&self.id)
    }
}
