//! Planning from a board: the plans that wait for the person, and the steps that take one on.

use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::config::project::Project;
use crate::factory::Factory;
use crate::features::plan::{self, Planning, Start, Status, Step, Unfinished};
use crate::run::Observer;

const LONGEST_IDEA: usize = 200;

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "act", rename_all = "lowercase", deny_unknown_fields)]
pub enum PlanAction {
    Begin {
        idea: String,
    },
    /// Answers, confirms, approves or asks for a change, as `plan --answer KEY=TEXT` does.
    Answer {
        id: String,
        key: String,
        text: String,
    },
    /// Takes up a plan whose planner was cut short.
    Resume {
        id: String,
    },
}

/// A plan that has not been approved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct PlanCard {
    pub id: String,
    pub idea: String,
    /// What it needs of the person, in a word or two.
    pub need: &'static str,
    /// Its question, its first fault, or why it cannot be read.
    pub note: String,
}

pub fn plans(project: &Project) -> Vec<PlanCard> {
    plan::unfinished(project).into_iter().map(|(id, plan)| PlanCard::of(id, plan)).collect()
}

impl PlanCard {
    fn of(id: String, plan: Result<Unfinished>) -> Self {
        let plain = |words: &str| text::one_line(&text::inert(words));
        let plan = match plan {
            Ok(plan) => plan,
            Err(error) => return Self { id, idea: String::new(), need: "unreadable", note: plain(&error.message) },
        };
        let need = match plan.step {
            Step::Question => "asks you",
            Step::Standing => "to confirm",
            Step::Plan if plan.fault.is_some() => "has faults",
            Step::Plan => "to approve",
            Step::Working | Step::Done => "unfinished",
        };
        let note = plain(&plan.question.or(plan.fault).unwrap_or_default());
        Self { id, idea: text::shorten(&plain(&plan.idea), LONGEST_IDEA), need, note }
    }
}

/// Where a plan stands. It only reads.
pub fn plan_status(factory: &Factory, id: &str) -> Result<Status> {
    Planning::named(factory, id, Start::default())?.status()
}

/// Takes a plan to the next thing that it needs of the person, which may take its planner minutes.
pub fn perform_on_plan(factory: &Factory, action: PlanAction, observe: Observer<'_>) -> Result<Status> {
    match action {
        PlanAction::Begin { idea } if idea.trim().is_empty() => {
            Err(Error::usage(Code::Usage, "the idea is empty").hint("say in a few sentences what should change"))
        }
        PlanAction::Begin { idea } => Planning::of_idea(factory, &idea, Start::default())?.advance(observe),
        PlanAction::Answer { id, key, text } => {
            Planning::named(factory, &id, Start::default())?.relay(&[(key, text)], observe)
        }
        PlanAction::Resume { id } => Planning::named(factory, &id, Start::default())?.advance(observe),
    }
}

pub fn discard_plan(factory: &Factory, id: &str) -> Result<String> {
    Planning::named(factory, id, Start::default())?.discard()?;
    Ok(format!("discarded the plan {id}"))
}
