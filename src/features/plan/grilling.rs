//! One relayed step of a spec's grill, whether an agent asks the questions or the standing ones are asked.

use schemars::JsonSchema;
use serde::Serialize;

use super::status::Status;
use super::steps::{Planning, Start};
use crate::base::error::Result;
use crate::factory::Factory;
use crate::factory::grill::{self, Key};
use crate::run::Observer;
use crate::store::queue::Queue;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Grilled {
    /// An agent's questions are under way, or were the last that were open.
    ByAgent(Box<Status>),
    Standing(grill::Status),
}

/// Saves any answers, and gives what is asked next.
pub fn grill(
    factory: &Factory,
    name: &str,
    start: Start,
    answers: &[(String, String)],
    observe: Observer<'_>,
) -> Result<Grilled> {
    let find = || Queue::load(&factory.project).resolve(name, &factory.cwd);
    let before = find()?;
    let planning = Planning::of_spec(factory, before.require_valid()?, start)?;
    let mut for_the_agent = answers;
    let is_for_the_spec = match &planning {
        Some(planning) => planning.leaves_to_the_spec(answers)?,
        None => true,
    };
    if is_for_the_spec && !answers.is_empty() {
        let mut parsed = Vec::new();
        for (key, answer) in answers {
            parsed.push((Key::parse(key)?, answer.clone()));
        }
        grill::answer(factory, name, &parsed)?;
        for_the_agent = &[];
    }
    let by_agent = match planning {
        Some(planning) => Some(planning.relay(for_the_agent, observe)?),
        None => None,
    };
    let after = find()?;
    let mut standing = grill::Status::of(&factory.project, &after)?;
    standing.warnings = grill::warnings_on(&before.spec, &after.spec);
    Ok(match by_agent {
        // A spec may still lack criteria or a check once the agent has no more to ask.
        Some(status) if !status.done || standing.done => Grilled::ByAgent(Box::new(status)),
        _ => Grilled::Standing(standing),
    })
}
