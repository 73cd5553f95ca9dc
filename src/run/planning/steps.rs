//! The graph that a run executes: agent and check steps, with bounded rework.
//!
//! Specs, taskpacks and contracts all compile to it. A journal stores it, so its keys never change.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::agent_ref::AgentRef;
use crate::base::graph;
use crate::config::settings::MemoryRules;
use crate::remote::outside_gate::OutsideGate;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    pub id: String,
    pub action: StepAction,
    pub after: Vec<String>,
    pub rework: Option<Rework>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StepAction {
    Work(Part),
    /// One of the spec's checks, by its id.
    Check(String),
    /// The scope, every check, and the proof.
    Judge,
    Review(Part),
    Gate(OutsideGate),
}

/// What an agent is in one step.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Part {
    /// Who plays it. `None` is the spec's own agent.
    pub agent: Option<AgentRef>,
    pub model: Option<String>,
    /// The tools that it may use, as Claude Code names them. `None` is all.
    pub tools: Option<Vec<String>>,
    pub brief: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rework {
    pub reject_to: String,
    pub max_reworks: u32,
}

/// What a taskpack or a contract says that a spec's file has no place for.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Arrangement {
    /// The steps, as [`in_order`] gives them.
    pub steps: Vec<Step>,
    pub hidden: Vec<PathBuf>,
    pub max_model_calls: Option<u32>,
    pub memory: Option<MemoryRules>,
    /// The commands that a comment on the pull request may give. `None` allows all.
    pub comment_commands: Option<Vec<String>>,
}

impl Step {
    pub fn new(id: impl Into<String>, action: StepAction) -> Self {
        Self { id: id.into(), action, after: Vec::new(), rework: None }
    }

    pub fn is_work(&self) -> bool {
        matches!(self.action, StepAction::Work(_))
    }

    pub fn part(&self) -> Option<&Part> {
        if let StepAction::Work(part) | StepAction::Review(part) = &self.action { Some(part) } else { None }
    }
}

/// Puts the steps one after another, since they share a candidate. Whatever the graph says, the last work is judged
/// whole, and every gate is asked about that.
pub fn in_order(steps: Vec<Step>) -> Result<Vec<Step>, String> {
    let mut sorted = sort(&steps)?;
    require_sound_reworks(&sorted)?;
    let last_work = sorted.iter().rposition(Step::is_work).ok_or("no agent does the work")?;
    let mut after_work = sorted.split_off(last_work + 1);
    // The judge runs every check, so it takes the place of those after the last work, with their strictest bound.
    let checks = after_work.extract_if(.., |step| matches!(step.action, StepAction::Check(_)));
    let rework = checks.filter_map(|check| check.rework).min_by_key(|rework| rework.max_reworks);
    let early_gates: Vec<Step> = sorted.extract_if(.., |step| matches!(step.action, StepAction::Gate(_))).collect();
    sorted.push(Step { rework, ..Step::new("the checks", StepAction::Judge) });
    sorted.extend(after_work);
    sorted.extend(early_gates);
    Ok(sorted)
}

/// Puts each step after those that it waits for.
fn sort(steps: &[Step]) -> Result<Vec<Step>, String> {
    let place_of = |id: &String| steps.iter().position(|step| step.id == *id).ok_or(format!("there is no step `{id}`"));
    for (place, step) in steps.iter().enumerate() {
        if place_of(&step.id) != Ok(place) {
            return Err(format!("two steps are named `{}`", step.id));
        }
    }
    let mut waits_for: Vec<Vec<usize>> = Vec::new();
    for step in steps {
        waits_for.push(step.after.iter().map(place_of).collect::<Result<_, _>>()?);
    }
    let order = graph::order(&waits_for);
    if let Some(&place) = order.stuck.first() {
        return Err(format!("`{}` waits for itself", steps[place].id));
    }
    Ok(order.sorted.iter().map(|&place| steps[place].clone()).collect())
}

fn require_sound_reworks(sorted: &[Step]) -> Result<(), String> {
    for (place, step) in sorted.iter().enumerate() {
        let Some(rework) = &step.rework else { continue };
        let goes_back = sorted[..place].iter().any(|earlier| earlier.id == rework.reject_to && earlier.is_work());
        if step.is_work() || !goes_back {
            return Err(format!(
                "`{}` can send work back only if it judges, and only to an earlier agent that works",
                step.id
            ));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn in_any_graph_that_is_taken_the_last_work_is_judged_and_no_agent_runs_before_what_it_waits_for(
            drawn in prop::collection::vec((0..3, prop::collection::vec(0..6_usize, 0..2)), 1..7),
        ) {
            let step = |(place, (kind, after)): (usize, &(i32, Vec<usize>))| {
                let action = [StepAction::Work(Part::default()), StepAction::Review(Part::default()), StepAction::Check("c".into())];
                Step { after: after.iter().map(usize::to_string).collect(), ..Step::new(place.to_string(), action[*kind as usize].clone()) }
            };
            if let Ok(steps) = in_order(drawn.iter().enumerate().map(step).collect()) {
                let last_work = steps.iter().rposition(Step::is_work).unwrap();
                prop_assert!(matches!(steps[last_work + 1].action, StepAction::Judge));
                prop_assert_eq!(steps.iter().filter_map(Step::part).count(), drawn.iter().filter(|(kind, _)| *kind < 2).count());
                for (place, step) in steps.iter().enumerate() {
                    prop_assert!(steps[place..].iter().all(|later| !step.after.contains(&later.id)));
                }
            }
        }
    }
}
