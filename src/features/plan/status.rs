//! Where a plan stands, as the terminal, `--json` and MCP show it.

use schemars::JsonSchema;
use serde::Serialize;

use super::facts::Fact;
use super::proposal::ProposedSpec;
use super::state::{Decision, Plan, Stage, Subject};
use super::writing;
use crate::factory::{Factory, grill};
use crate::run::AgentRef;
use crate::spec::Risk;
use crate::store::record::Sum;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    /// A question of the planner's waits for its answer.
    Question,
    /// The standing answers and the assumptions wait for one confirmation.
    Standing,
    /// The chain waits for approval.
    Plan,
    /// The factory's own turn was cut short, and is taken up by the next command.
    Working,
    Done,
}

impl Step {
    pub(super) fn of(stage: &Stage) -> Self {
        match stage {
            Stage::Asking(_) => Self::Question,
            Stage::Confirming => Self::Standing,
            Stage::Showing => Self::Plan,
            Stage::Done => Self::Done,
            _ => Self::Working,
        }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "PlanStatus")]
pub struct Status {
    pub id: String,
    pub step: Step,
    pub done: bool,
    /// Whether the questions are over, and their answers confirmed.
    pub grilled: bool,
    /// What to give `--answer` before the `=`.
    pub key: Option<String>,
    pub question: Option<String>,
    /// The recommendation is the first.
    pub options: Vec<String>,
    pub recommendation: Option<String>,
    pub why: Option<String>,
    /// How many of the planner's questions are left, with this one.
    pub remaining: usize,
    /// However the answers go, no more than this many are left.
    pub most_remaining: usize,
    pub asked: usize,
    pub risk: Option<Risk>,
    pub facts: Vec<Fact>,
    pub decisions: Vec<Decision>,
    pub standing: Vec<Decision>,
    /// The keys of the answers that the planner has reworded, to follow what the person last said.
    pub revised: Vec<String>,
    pub specs: Vec<ProposedSpec>,
    /// The checks that each spec must pass beside its own.
    pub regression: Vec<String>,
    /// Whether the specs' checks have been run on today's code. With no sandbox, that waits for the approval.
    pub checks_tried: bool,
    /// What the planner could not mend. While there are any, the plan cannot be approved.
    pub faults: Vec<String>,
    pub cost: Sum,
    /// The command that takes it on.
    pub next: String,
    /// The command that shows it again.
    #[serde(skip)]
    pub command: String,
}

impl Status {
    /// The key and the words that a line typed at a terminal stands for. `None` if it is no answer.
    pub fn answer_for(&self, typed: &str) -> Option<(String, String)> {
        let key = self.key.clone()?;
        match (self.step, typed.trim()) {
            // An Enter that was pressed while the planner worked must not approve commands unseen.
            (Step::Plan, "") => None,
            (_, "") => Some((key, "accept".to_owned())),
            (_, words) => self.as_correction(words).or_else(|| Some((key, words.to_owned()))),
        }
    }

    /// `q1=TEXT` or `owner=TEXT`, where that key has an answer already.
    fn as_correction(&self, typed: &str) -> Option<(String, String)> {
        let (key, words) = typed.split_once('=')?;
        let key = grill::as_key(key);
        let mut answered = self.decisions.iter().chain(&self.standing);
        answered.any(|decision| decision.key == key).then(|| (key, words.to_owned()))
    }

    pub(super) fn of(plan: &Plan, factory: &Factory) -> Self {
        let step = Step::of(&plan.stage);
        let open = plan.stage.open_questions();
        let asked = open.first();
        let question = match step {
            Step::Question => asked.map(|asked| asked.question.clone()),
            Step::Standing => Some(grill::wording_of("standing").to_owned()),
            Step::Plan => Some(grill::wording_of("plan").to_owned()),
            Step::Working | Step::Done => None,
        };
        let most_remaining = plan.risk.map_or(0, |risk| plan.questions_left(risk));
        Self {
            id: plan.id.clone(),
            step,
            done: step == Step::Done,
            grilled: plan.stage.is_past_the_grill(),
            key: plan.open_key(),
            question,
            options: asked.map_or_else(Vec::new, |asked| asked.options.clone()),
            recommendation: asked.map(|asked| asked.recommendation.clone()),
            why: asked.map(|asked| asked.why.clone()),
            remaining: open.len().min(most_remaining),
            most_remaining,
            asked: plan.asked,
            risk: plan.risk,
            facts: plan.facts.clone(),
            decisions: plan.decisions.clone(),
            standing: plan.standing.clone(),
            revised: plan.revised.iter().cloned().collect(),
            specs: plan.specs.clone(),
            regression: writing::regression_checks(plan, factory),
            checks_tried: plan.tried_on.is_some(),
            faults: plan.faults.clone(),
            cost: Sum::of(&plan.spent.shares),
            next: next_command(plan, &factory.settings.agent),
            command: plan.command(""),
        }
    }
}

/// `default_agent` is the one that `run` uses when it is given none.
fn next_command(plan: &Plan, default_agent: &str) -> String {
    match (plan.open_key(), &plan.stage, &plan.subject) {
        (Some(key), Stage::Confirming, _) => plan.command(&format!("--answer {key}=accept")),
        (Some(key), Stage::Showing, _) if plan.faults.is_empty() => plan.command(&format!("--answer {key}=approve")),
        (Some(key), ..) => plan.command(&format!("--answer {key}=TEXT")),
        (None, Stage::Done, Subject::Idea(_)) => match &plan.options.agent {
            Some(AgentRef::Named(name)) if name != default_agent => {
                format!("loop-factory run --all --stack --agent {}", crate::base::text::shell_word(name))
            }
            _ => "loop-factory run --all --stack".into(),
        },
        (None, ..) => plan.command(""),
    }
}
