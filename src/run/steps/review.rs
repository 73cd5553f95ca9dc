//! Review by a fresh, read-only agent.

use super::call_agent::{AgentCall, Called, call_agent};
use super::context::RunContext;
use crate::agent::{Opinion, Report, Route, Task, Thresholds};
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeIsh};
use crate::base::text;
use crate::breaker::Loop;
use crate::factory::prompt::{self, CheckStatus, Diff, Evidence};
use crate::host::fs;
use crate::proof::Receipt;
use crate::proof::judge::{Proof, why_unproven};
use crate::run::checkouts::{Role, SandboxedCheckout};
use crate::run::planning::plan::{Plan, ResolvedAgent};
use crate::store::attachments;
use crate::store::queue::Queue;
use crate::store::record::{Candidate, Trace};

const VERDICT: &str = "verdict.json";

/// What a reviewer is asked about.
pub struct ReviewCall<'a> {
    pub reviewer: &'a ResolvedAgent,
    pub commit: &'a CommitId,
    pub prompt: &'a str,
    /// How many criteria it must judge.
    pub criteria: usize,
    /// Counted from 1.
    pub iteration: u32,
}

#[derive(Debug)]
pub struct ReviewTurn {
    pub loops: Vec<Loop>,
    /// An error is a session that the factory cut short.
    pub answer: Result<ReviewAnswer>,
}

#[derive(Debug, Clone)]
pub enum ReviewAnswer {
    Opinion(Opinion),
    /// It failed, or gave no verdict in the form asked for. This says why.
    Unusable(String),
}

impl ReviewAnswer {
    pub fn opinion(&self) -> Option<&Opinion> {
        match self {
            Self::Opinion(opinion) => Some(opinion),
            Self::Unusable(_) => None,
        }
    }

    pub fn route(&self, thresholds: Thresholds) -> Route {
        self.opinion().map_or(Route::Escalate, |opinion| opinion.route(thresholds))
    }

    /// One line for a person.
    pub fn describe(&self) -> String {
        let words = match self {
            Self::Opinion(opinion) => {
                let leaning =
                    if opinion.criteria.iter().all(|criterion| criterion.met) { "approves" } else { "objects" };
                let objections = text::one_line(&opinion.objections());
                format!("the reviewer {leaning}, with confidence {:.2}. {objections}", opinion.confidence)
            }
            Self::Unusable(why) => why.clone(),
        };
        words.trim().to_owned()
    }
}

/// Renders the prompt for the reviewer at one place in a run's steps.
pub fn render_prompt(
    context: &RunContext<'_>,
    plan: &Plan,
    place: usize,
    candidate: &Candidate,
    receipts: &[Receipt],
    rejections: &[String],
) -> Result<String> {
    let project = &context.environment.project;
    let repository = &context.environment.repository;
    let more_work_follows = plan.steps.iter().skip(place).any(|step| step.is_work());
    let checks = if plan.spec().verification.is_manual() {
        CheckStatus::Manual
    } else if more_work_follows {
        CheckStatus::Stale
    } else {
        CheckStatus::Green
    };
    let diff = Diff::between(project, repository, candidate.base.to_revision(), candidate.commit.to_revision())?;
    let unproven = why_unproven(checks == CheckStatus::Manual, false, &candidate.witnesses, &candidate.measures);
    let judged = (!more_work_follows).then(|| candidate.judged(candidate.proof.map_or(unproven, Proof::in_words)));
    let evidence = Evidence {
        diff: Some(&diff),
        checks,
        receipts,
        waivers: Trace::waivers_of(project, plan.id()),
        rejections: rejections.iter().map(String::as_str).collect(),
        candidate: Some(candidate),
        judgement: judged.as_ref(),
        structured: true,
        brief: &plan.agents.at(place)?.part.brief,
    };
    prompt::review(project, &plan.entry, &plan.text, &evidence)
}

/// Asks the reviewer, in a checkout that no earlier reviewer has had.
pub fn ask(context: &RunContext<'_>, review: &ReviewCall<'_>) -> Result<ReviewTurn> {
    context.progress.phase("review");
    fs::remove(&context.workspace.join(text::name_of(&Role::Reviewer)))?;
    let mut checkout = context.checkout(Role::Reviewer);
    context.load(&mut checkout, review.commit)?;
    add_attachments(context, &checkout)?;
    let mail = checkout.mail();
    let call = AgentCall {
        resolved: review.reviewer,
        task: Task::review(),
        prompt: review.prompt,
        iteration: review.iteration,
        files: vec![("LOOP_FACTORY_VERDICT", mail.join(VERDICT))],
        steering: None,
        has_successor: false,
    };
    let Called { loops, answer, .. } = call_agent(context, &mut checkout, &call);
    let left = fs::read_nofollow(&mail, VERDICT, fs::MIB);
    Ok(ReviewTurn { loops, answer: answer.map(|answer| read_answer(answer, left, review.criteria)) })
}

/// Puts the spec's attachments where the user's checkout has them, which is where a prompt for review names them.
fn add_attachments(context: &RunContext<'_>, checkout: &SandboxedCheckout<'_>) -> Result<()> {
    let project = &context.environment.project;
    let folder = attachments::folder_of(&context.id);
    if !project.path(&folder).exists() {
        return Ok(());
    }
    match Queue::load(project).open_entry(context.id.as_str()) {
        Some(entry) => attachments::hand_over(&project.root, &entry.spec, &checkout.directory(), &folder),
        None => Ok(()),
    }
}

/// Reads the verdict from the file that the reviewer left, else from its last words.
fn read_answer(report: Report, left: Option<String>, criteria: usize) -> ReviewAnswer {
    if let Some(fault) = report.fault {
        return ReviewAnswer::Unusable(format!("the reviewer failed: {}", fault.message()));
    }
    match Opinion::parse(&left.unwrap_or(report.answer), criteria) {
        Ok(opinion) => ReviewAnswer::Opinion(opinion),
        Err(why) => ReviewAnswer::Unusable(why),
    }
}
