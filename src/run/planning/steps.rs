//! The graph that a run executes: agent and check steps, with bounded rework. Specs, taskpacks and contracts all compile to it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::graph;
use crate::config::settings::MemoryRules;
use crate::remote::outside_gate::OutsideGate;
use crate::run::AgentRef;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    pub id: String,
    pub action: Action,
    pub after: Vec<String>,
    pub rework: Option<Rework>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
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
    /// `None` is the spec's own.
    pub agent: Option<AgentRef>,
    pub model: Option<String>,
    /// As Claude Code names them. `None` is all.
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
    /// From [`in_order`].
    pub steps: Vec<Step>,
    pub hidden: Vec<PathBuf>,
    pub max_model_calls: Option<u32>,
    pub memory: Option<MemoryRules>,
    /// `None` allows all.
    pub comment_commands: Option<Vec<String>>,
}

impl Step {
    pub fn new(id: impl Into<String>, action: Action) -> Self {
        Self { id: id.into(), action, after: Vec::new(), rework: None }
    }

    pub fn is_work(&self) -> bool {
        matches!(self.action, Action::Work(_))
    }

    pub fn part(&self) -> Option<&Part> {
        if let Action::Work(part) | Action::Review(part) = &self.action { Some(part) } else { None }
    }
}

/// One after another, since they share a candidate. Whatever the graph says, the last work is judged whole, and
/// every gate is asked about that.
pub fn in_order(steps: Vec<Step>) -> Result<Vec<Step>, String> {
    let place_of = |id: &String| steps.iter().position(|step| step.id == *id).ok_or(format!("there is no step `{id}`"));
    if let Some((_, twin)) = steps.iter().enumerate().find(|(place, step)| place_of(&step.id) != Ok(*place)) {
        return Err(format!("two steps are named `{}`", twin.id));
    }
    let waits_for: Vec<Vec<usize>> =
        steps.iter().map(|step| step.after.iter().map(place_of).collect()).collect::<Result<_, _>>()?;
    let order = graph::order(&waits_for);
    if let Some(&place) = order.stuck.first() {
        return Err(format!("`{}` waits for itself", steps[place].id));
    }
    let mut sorted: Vec<Step> = order.sorted.iter().map(|&place| steps[place].clone()).collect();
    for (place, step) in sorted.iter().enumerate() {
        let goes_back =
            |rework: &Rework| sorted[..place].iter().any(|other| other.id == rework.reject_to && other.is_work());
        if step.is_work() && step.rework.is_some() || !step.rework.iter().all(goes_back) {
            return Err(format!(
                "`{}` can send work back only if it judges, and only to an earlier agent that works",
                step.id
            ));
        }
    }
    let last_work = sorted.iter().rposition(Step::is_work).ok_or("no agent does the work")?;
    let mut rest = sorted.split_off(last_work + 1);
    let checks: Vec<Step> = rest.extract_if(.., |step| matches!(step.action, Action::Check(_))).collect();
    let rework = checks.into_iter().filter_map(|check| check.rework).min_by_key(|rework| rework.max_reworks);
    let gates: Vec<Step> = sorted.extract_if(.., |step| matches!(step.action, Action::Gate(_))).collect();
    Ok([sorted, vec![Step { rework, ..Step::new("the checks", Action::Judge) }], rest, gates].concat())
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
                let action = [Action::Work(Part::default()), Action::Review(Part::default()), Action::Check("c".into())];
                Step { after: after.iter().map(usize::to_string).collect(), ..Step::new(place.to_string(), action[*kind as usize].clone()) }
            };
            if let Ok(steps) = in_order(drawn.iter().enumerate().map(step).collect()) {
                let last_work = steps.iter().rposition(Step::is_work).unwrap();
                prop_assert!(matches!(steps[last_work + 1].action, Action::Judge));
                prop_assert_eq!(steps.iter().filter_map(Step::part).count(), drawn.iter().filter(|(kind, _)| *kind < 2).count());
                for (place, step) in steps.iter().enumerate() {
                    prop_assert!(steps[place..].iter().all(|later| !step.after.contains(&later.id)));
                }
            }
        }
    }
}
