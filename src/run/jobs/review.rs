//! `review --execute`: has an agent review work that is green, wherever that work is.

use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::{Opinion, Route};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::CommitId;
use crate::engine::{Actor, EventKind};
use crate::factory::lifecycle::Act;
use crate::factory::prompt::CheckStatus;
use crate::factory::{Factory, InReview, Request};
use crate::host::fs;
use crate::host::git::Author;
use crate::run::planning::agent_ref::chosen_or_default;
use crate::run::planning::job_rules::JobRules;
use crate::run::planning::options::RunOptions;
use crate::run::planning::plan::ResolvedAgent;
use crate::run::planning::steps::Part;
use crate::run::status::progress::Observer;
use crate::run::steps::review::{self, ReviewCall};
use crate::run::steps::runner::Runner;
use crate::spec::SpecId;
use crate::store::queue::{Queue, State};
use crate::store::record::{Signal, Trace, Work};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Reviewed {
    #[serde(flatten)]
    pub review: InReview,
    pub route: Route,
    pub message: String,
    pub verdict: Option<Opinion>,
}

impl Reviewed {
    pub fn exit(&self) -> Exit {
        match self.route {
            Route::Approve => Exit::Done,
            Route::Reject => Exit::Failed,
            Route::Confirm | Route::Escalate => Exit::Refused,
        }
    }
}

/// Only a confident rejection moves the spec out of review. Acceptance stays a separate act.
pub fn review(
    factory: &Factory,
    name: &str,
    options: &RunOptions,
    request: &Request,
    observe: Observer<'_>,
) -> Result<Reviewed> {
    let runner = Runner::open(factory, options.isolation, observe)?;
    let entry = Queue::load(&factory.project).resolve(name, &factory.cwd)?;
    let spec = &entry.spec;
    let agent = chosen_or_default(options.agent.as_ref(), Some(spec), factory)?;
    agent.require_installed()?;
    entry.require_valid()?;
    options.require_allowed(Some(spec), factory)?;
    let rules = JobRules::of(&spec.id, spec.budget, options, &runner.environment)?;
    let lease = runner.lease(&spec.id)?;
    let context = runner.single_job(&spec.id, &rules, &lease)?;

    let mut in_review = factory.review(spec.id.as_str(), Some(&agent), request, true)?;
    // So that no verdict outranks a red check.
    if !matches!(in_review.checks, CheckStatus::Green | CheckStatus::Manual) {
        let why = format!("cannot have {} reviewed: its checks are not green on this code", spec.id);
        return Err(Error::refused(Code::ChecksGreen, why).hint(format!("run `{}`", spec.id.command("verify"))));
    }
    let call = ReviewCall {
        reviewer: &ResolvedAgent { agent, part: Part { model: options.model.clone(), ..Part::default() } },
        commit: &commit_of_work(&runner, &spec.id)?,
        prompt: &in_review.prompt,
        criteria: spec.criteria.len(),
        iteration: 1,
    };
    let turn = context.meters.timed(|| review::ask(&context, &call));
    fs::remove(&context.workspace)?;
    let answer = turn?.answer?;

    let route = answer.route(options.thresholds.unwrap_or_default());
    let message = answer.describe();
    let mut as_reviewer = factory.clone();
    as_reviewer.caller.actor = Actor::AiAgent;
    record_verdict(&as_reviewer, &spec.id, &message)?;
    if route == Route::Reject
        && let Some(opinion) = answer.opinion()
    {
        let rejection = Request { reason: Some(opinion.objections()), ..Request::default() };
        in_review.moved.path = as_reviewer.act(Act::Reject, spec.id.as_str(), &rejection)?.path;
        in_review.moved.state = State::Active;
    }
    Ok(Reviewed { review: in_review, route, message, verdict: answer.opinion().cloned() })
}

/// The commit that holds a spec's work. For work in the user's checkout, one is made that no branch has.
fn commit_of_work(runner: &Runner<'_>, id: &SpecId) -> Result<CommitId> {
    let project = &runner.environment.project;
    let repository = &runner.environment.repository;
    match Work::of(project, &Trace::read(project, id)?) {
        Work::Candidate(work) => Ok(work.tip),
        Work::Checkout => {
            repository.commit(&project.snapshot(repository)?, &[&runner.head()?], "Under review", Author::Factory)
        }
    }
}

fn record_verdict(reviewer: &Factory, id: &SpecId, message: &str) -> Result<()> {
    let locked_queue = reviewer.locked_queue()?;
    let mut locked_spec = locked_queue.locked_spec(id.as_str())?;
    let mut event = locked_spec.event(EventKind::Signal, Signal::Verdict);
    event.message = Some(message.to_owned());
    locked_spec.record(event)
}
