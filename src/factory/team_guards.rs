//! `factory/loops/spec-lifecycle.yaml`: guards that a team adds to the life of a spec.

use serde::Deserialize;

use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::yaml;
use crate::config::project;
use crate::config::project::Project;
use crate::engine;
use crate::engine::Guard;
use crate::factory::lifecycle::DEFINITION;
use crate::host::fs::MIB;

/// The guards that a team adds.
/// Nothing else is read from the file, so a copy of the built-in one with some left out removes nothing.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct TeamGuards {
    transitions: Vec<Addition>,
}

#[derive(Debug, Clone, Deserialize)]
struct Addition {
    id: String,
    #[serde(default)]
    guards: Vec<Guard>,
}

impl TeamGuards {
    pub fn load(project: &Project) -> Result<Self, Finding> {
        let Some(text) = project.read_text(project::TEAM_GUARDS, MIB)? else { return Ok(Self::default()) };
        Self::parse(&text.content).map_err(|finding| finding.at(project::TEAM_GUARDS))
    }

    fn parse(source: &str) -> Result<Self, Finding> {
        let node = yaml::parse(source, 1)?;
        if let Some(finding) = engine::misspelt_keys(&node).pop() {
            return Err(finding);
        }
        let team: Self = node.read()?;
        for (place, Addition { id, guards }) in team.transitions.iter().enumerate() {
            let fault =
                |key, message: String| Finding::error(Code::BadValue, node.line_in("transitions", place, key), message);
            if DEFINITION.transitions.iter().all(|transition| transition.id != *id) {
                return Err(fault("id", format!("a spec has no transition `{id}`"))
                    .hint("use dispatch, review, reject, archive, withdraw, amend or drop"));
            }
            if guards.iter().any(|guard| guard.parameters.run.is_some()) {
                return Err(fault("guards", "a spec's guard cannot run a command".into())
                    .hint("put it under `regression` in factory/factory.toml"));
            }
        }
        Ok(team)
    }

    /// The guards named for the transition or for its act, less any that it has already.
    pub fn for_act(&self, state: &str, signal: &str) -> Vec<Guard> {
        let Some(transition) = DEFINITION.transition(state, signal) else { return Vec::new() };
        let mut guards = Vec::new();
        for addition in &self.transitions {
            if addition.id == transition.id || addition.id == signal {
                guards.extend(addition.guards.iter().filter(|guard| !is_built_in(guard, signal)).cloned());
            }
        }
        guards
    }
}

/// Whether any transition of this act has such a guard already.
fn is_built_in(guard: &Guard, signal: &str) -> bool {
    let of_act = DEFINITION.transitions.iter().filter(|transition| transition.signal() == signal);
    of_act.flat_map(|transition| &transition.guards).any(|built_in| built_in.id == guard.id)
}
