//! The plans that have not been approved, for a listing. It takes no lock, and runs no git.

use super::state::{Plan, Stage, Subject};
use super::status::Step;
use super::store::Shelf;
use crate::base::error::Result;
use crate::config::project::Project;

pub struct Unfinished {
    pub idea: String,
    pub step: Step,
    /// The planner's question, if it has one open.
    pub question: Option<String>,
    /// The first reason why its chain cannot be approved.
    pub fault: Option<String>,
}

/// Each unfinished plan by its id, or the reason why it cannot be read.
pub fn unfinished(project: &Project) -> Vec<(String, Result<Unfinished>)> {
    let mut plans = Shelf::of_ideas(project).map(|shelf| shelf.all()).unwrap_or_default();
    plans.retain(|(_, plan)| !plan.as_ref().is_ok_and(|plan| plan.stage == Stage::Done));
    plans.into_iter().map(|(id, plan)| (id, plan.map(Unfinished::of))).collect()
}

impl Unfinished {
    fn of(plan: Plan) -> Self {
        Self {
            step: Step::of(&plan.stage),
            question: plan.stage.open_questions().first().map(|asked| asked.question.clone()),
            fault: plan.faults.into_iter().next(),
            idea: match plan.subject {
                Subject::Idea(idea) => idea,
                Subject::Spec => String::new(),
            },
        }
    }
}
