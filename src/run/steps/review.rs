//! Review by a fresh, read-only agent. It sees only green candidates, so no verdict outranks a red check.

use schemars::JsonSchema;
use serde::Serialize;

use super::call_agent::AgentCall;
use super::context::RunContext;
use crate::agent;
use crate::agent::{Opinion, Route, Task};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::{CommitId, TreeIsh};
use crate::base::text;
use crate::config::project;
use crate::engine::{Actor, EventKind};
use crate::factory::lifecycle::Act;
use crate::factory::prompt::{Cause, CheckStatus, Diff, Evidence, Feedback};
use crate::factory::{Factory, InReview, Request, prompt};
use crate::host::fs;
use crate::host::git::Author;
use crate::proof::rules::{Flag, FlagKind};
use crate::run::checkouts::Role;
use crate::run::execution::attempt::Attempt;
use crate::run::planning::plan::{Plan, ResolvedAgent};
use crate::run::{AgentRef, Observer, RunOptions, Runner};
use crate::store::queue::{Queue, State};
use crate::store::record::{Trace, Work};

const VERDICT: &str = "verdict.json";

impl RunContext<'_> {
    /// The inner error is an answer that is no verdict.
    fn ask_reviewer(
        &self,
        reviewer: &ResolvedAgent,
        commit: &CommitId,
        prompt: &str,
    ) -> Result<Result<Opinion, String>> {
        self.phase("review");
        fs::remove(&self.workspace.join(text::name_of(&Role::Reviewer)))?;
        let mut checkout = self.checkout(Role::Reviewer);
        self.load(&mut checkout, commit)?;
        let mail = checkout.mail();
        fs::write_nofollow(&mail, agent::SCHEMA_FILE, agent::verdict_schema())?;
        let call = AgentCall {
            resolved: reviewer,
            task: Task::Review,
            prompt,
            variables: vec![("LOOP_FACTORY_VERDICT", mail.join(VERDICT))],
        };
        let (report, mask) = self.call_agent(&mut checkout, &call)?;
        let answer = fs::read_nofollow(&mail, VERDICT, fs::MIB).unwrap_or(report.answer);
        Ok(match report.fault {
            Some(fault) => Err(format!("the reviewer failed: {}", mask.apply(fault.message()))),
            None => Opinion::parse(&answer, self.plan.entry.spec.criteria.len(), &mask),
        })
    }
}

fn describe(opinion: &Result<Opinion, String>) -> String {
    let words = |opinion: &Opinion| {
        let leaning = if opinion.criteria.iter().all(|criterion| criterion.met) { "approves" } else { "objects" };
        format!(
            "the reviewer {leaning}, with confidence {:.2}. {}",
            opinion.confidence,
            text::one_line(&opinion.objections())
        )
    };
    opinion.as_ref().map_or_else(Clone::clone, words).trim().to_owned()
}

fn route(opinion: &Result<Opinion, String>, plan: &Plan) -> Route {
    opinion.as_ref().map_or(Route::Escalate, |opinion| opinion.route(plan.thresholds))
}

impl Attempt<'_> {
    pub fn seek_review(&mut self, place: usize) -> Result<Option<Feedback>> {
        let (plan, environment) = (&self.context.plan, &self.context.runner.environment);
        let (reviewer, is_judged) = (plan.agent_at(place)?, !plan.steps[place..].iter().any(crate::run::Step::is_work));
        let candidate = self.candidate();
        if !self.may_call_agent {
            let flag = Flag::new(FlagKind::ReviewUnsure, "the reviewer has not seen it since it was checked again");
            self.journal.record.candidate.flags.push(flag);
            return Ok(None);
        }
        let evidence = Evidence {
            diff: Some(&Diff::between(
                &environment.project,
                &environment.repository,
                candidate.base.to_revision(),
                candidate.commit.to_revision(),
            )?),
            checks: if plan.entry.spec.verification.is_manual() {
                CheckStatus::Manual
            } else if is_judged {
                CheckStatus::Green
            } else {
                CheckStatus::Stale
            },
            receipts: &self.manifest.receipts,
            waivers: Trace::waivers_of(&environment.project, plan.id()),
            rejections: self.rejections.iter().map(String::as_str).collect(),
            candidate: Some(candidate),
            structured: true,
            brief: &reviewer.part.brief,
        };
        let prompt = prompt::review(&environment.project, &plan.entry, &plan.text, &evidence)?;
        let guard = self.context.lease.guard()?;
        fs::write(
            &environment.project.path(&project::prompt_path(plan.id(), "review", &reviewer.agent.name)),
            environment.mask.apply(&prompt),
        )?;
        drop(guard);

        let opinion = self.context.ask_reviewer(reviewer, &candidate.commit, &prompt)?;
        self.journal.record.review = opinion.clone().ok();
        let route = route(&opinion, plan);
        self.escalated |= route == Route::Escalate;
        match (route, &opinion) {
            (Route::Approve, _) => {}
            (Route::Reject, Ok(opinion)) => {
                return Ok(Some(Feedback::new(Cause::Review, "the reviewer sent it back", vec![opinion.objections()])));
            }
            _ => self.journal.record.candidate.flags.push(Flag::new(FlagKind::ReviewUnsure, describe(&opinion))),
        }
        Ok(None)
    }
}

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

/// `review --execute`: only a confident rejection moves the spec. Acceptance stays a separate act.
pub fn review(
    factory: &Factory,
    name: &str,
    options: &RunOptions,
    request: &Request,
    observe: Observer<'_>,
) -> Result<Reviewed> {
    let runner = Runner::open(factory, options.isolation, observe)?;
    let (project, repository) = (&factory.project, &runner.environment.repository);
    let entry = Queue::load(project).resolve(name, &factory.cwd)?;
    let id = &entry.spec.id;
    let reviewer = factory.agent_for(
        Some(&entry.spec),
        options.agent.as_ref().map(|agent: &AgentRef| agent.resolve(&factory.settings)).transpose()?.as_ref(),
    )?;
    reviewer.require_installed()?;
    let context =
        RunContext::brief(&runner, Plan::compile(&entry, factory, &runner.environment, options)?, runner.lease(id)?)?;
    let mut review = factory.review(id.as_str(), Some(&reviewer), request, true)?;
    if !matches!(review.checks, CheckStatus::Green | CheckStatus::Manual) {
        return Err(Error::refused(
            Code::ChecksGreen,
            format!("cannot have {id} reviewed: its checks are not green on this code"),
        )
        .hint(format!("run `{}`", id.command("verify"))));
    }
    let commit = match Work::of(project, &Trace::read(project, id)?) {
        Work::Candidate(work) => work.tip,
        Work::Checkout => {
            repository.commit(&project.snapshot(repository)?, &[&runner.head()?], "Under review", Author::Factory)?
        }
    };
    let reviewer = ResolvedAgent {
        agent: reviewer,
        part: crate::run::Part { model: options.model.clone(), ..Default::default() },
    };
    let opinion =
        RunContext::on_the_clock(&context.meters, || context.ask_reviewer(&reviewer, &commit, &review.prompt));
    fs::remove(&context.workspace)?;
    let opinion = opinion?;
    let (route, message) = (route(&opinion, &context.plan), describe(&opinion));

    let mut as_reviewer = factory.clone();
    as_reviewer.caller.actor = Actor::AiAgent;
    let locked_queue = as_reviewer.locked_queue()?;
    let mut locked_spec = locked_queue.locked_spec(id.as_str())?;
    let mut event = locked_spec.event(EventKind::Signal, "verdict");
    event.message = Some(message.clone());
    locked_spec.record(event)?;
    drop(locked_queue);
    if let (Route::Reject, Ok(opinion)) = (route, &opinion) {
        let rejected = as_reviewer.act(
            Act::Reject,
            id.as_str(),
            &Request { reason: Some(opinion.objections()), ..Request::default() },
        )?;
        (review.moved.state, review.moved.path) = (State::Active, rejected.path);
    }
    Ok(Reviewed { review, route, message, verdict: opinion.ok() })
}
