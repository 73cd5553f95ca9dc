//! `review`: has work judged and moves it to review, where an agent may read it if it is green.

use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::{Agent, Opinion, Route};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::CommitId;
use crate::engine::{Actor, EventKind};
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::prompt::CheckStatus;
use crate::factory::{Factory, InReview, Request};
use crate::host::fs;
use crate::host::git::Author;
use crate::run::judging::{self, Hearing};
use crate::run::planning::agent_ref::{AgentRef, chosen_or_default};
use crate::run::planning::job_rules::JobRules;
use crate::run::planning::options::RunOptions;
use crate::run::planning::plan::ResolvedAgent;
use crate::run::planning::staffing;
use crate::run::planning::steps::Part;
use crate::run::status::progress::{Observer, Progress};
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

/// Moves a spec to review. Work in the checkout is judged first, and goes there whatever the judge makes of it.
pub fn put_up_for_review(
    factory: &Factory,
    name: &str,
    agent: Option<&Agent>,
    request: &Request,
    structured: bool,
    hearing: Hearing<'_>,
) -> Result<InReview> {
    let locked_queue = factory.locked_queue()?;
    let mut locked_spec = locked_queue.locked_spec(name)?;
    locked_spec.decide(Act::Review, request, Checks::NotYetRun)?;
    let is_in_checkout = matches!(locked_spec.work(), Work::Checkout) && locked_spec.trace.last_run().is_none();
    let entry = locked_spec.entry;
    drop(locked_queue);

    let id = &entry.spec.id;
    let mut request = request.clone();
    if is_in_checkout {
        match judging::judge_unless_known(factory, &entry, hearing) {
            Ok(judgement) => request.judgement = Some(judgement),
            Err(error) if error.is_interruption() || hearing.isolation.asks_to_confine() => return Err(error),
            Err(error) => (hearing.observe)(id, Progress::Warning(&format!("it could not be judged: {error}"))),
        }
    }
    factory.review(id.as_str(), agent, &request, structured)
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
    let mut options = options.clone();
    if let Some(reviewer) = staffing::reviewer_for(spec, factory).filter(|_| options.agent.is_none()) {
        options.agent = Some(AgentRef::Named(reviewer.agent.clone()));
        options.model = options.model.or(reviewer.model.clone());
    }
    let options = &options;
    let agent = chosen_or_default(options.agent.as_ref(), Some(spec), factory)?;
    agent.require_installed()?;
    entry.require_valid()?;
    options.require_allowed(Some(spec), factory)?;
    let rules = JobRules::of(&spec.id, spec.budget, options, &runner.environment)?;
    let lease = runner.lease(&spec.id)?;
    let context = runner.single_job(&spec.id, &rules, &lease)?;

    let hearing = Hearing { isolation: options.isolation, observe };
    let mut in_review = put_up_for_review(factory, spec.id.as_str(), Some(&agent), request, true, hearing)?;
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
