//! `factory/loops/spec-lifecycle.yaml`: guards that a team adds to the life of a spec.

use serde::Deserialize;

use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::yaml;
use crate::config::project;
use crate::config::project::Project;
use crate::engine;
use crate::engine::Guard;
use crate::factory::lifecycle;
use crate::factory::lifecycle::DEFINITION;
use crate::host::fs::MIB;

/// Only guards are read from the file, so a copy of the built-in one with some left out removes nothing.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct TeamGuards {
    transitions: Vec<Added>,
}

#[derive(Debug, Clone, Deserialize)]
struct Added {
    id: String,
    #[serde(default)]
    guards: Vec<Guard>,
}

impl TeamGuards {
    pub fn load(project: &Project) -> Result<Self, Finding> {
        let path = format!("{}/{}", project::LOOPS, lifecycle::FILE);
        let Some(text) = project.read_text(&path, MIB)? else { return Ok(Self::default()) };
        Self::parse(&text.content).map_err(|finding| finding.at(&path))
    }

    fn parse(source: &str) -> Result<Self, Finding> {
        let node = yaml::parse(source, 1)?;
        let team: Self = engine::misspelt_keys(&node).pop().map_or_else(|| node.read(), Err)?;
        for (place, Added { id, guards }) in team.transitions.iter().enumerate() {
            let fault =
                |key, message: String| Finding::error(Code::BadValue, node.line_in("transitions", place, key), message);
            if DEFINITION.transitions.iter().all(|transition| transition.id != *id) {
                return Err(fault("id", format!("a spec has no transition `{id}`"))
                    .hint("use dispatch, review, reject, archive, withdraw or amend"));
            }
            if guards.iter().any(|guard| guard.parameters.run.is_some()) {
                return Err(fault("guards", "a spec's guard cannot run a command".into())
                    .hint("put it under `regression` in factory/factory.toml"));
            }
        }
        Ok(team)
    }

    /// Those named for the transition or for its act, less any that it has already.
    pub fn for_act(&self, state: &str, signal: &str) -> Vec<Guard> {
        let Some(transition) = DEFINITION.transition(state, signal) else { return Vec::new() };
        let added = self
            .transitions
            .iter()
            .filter(|added| added.id == transition.id || added.id == signal)
            .flat_map(|added| &added.guards);
        let built_in =
            DEFINITION.transitions.iter().filter(|other| other.signal() == signal).flat_map(|other| &other.guards);
        added.filter(|guard| built_in.clone().all(|own| own.id != guard.id)).cloned().collect()
    }
}
