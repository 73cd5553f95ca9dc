//! Review by a fresh, read-only agent. It sees only green candidates, so no verdict outranks a red check.

use schemars::JsonSchema;
use serde::Serialize;

use super::call_agent::Talk;
use super::context::Shift;
use crate::agent;
use crate::agent::{Opinion, Route, Task};
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::config::project;
use crate::engine::{Actor, EventKind};
use crate::factory::lifecycle::Act;
use crate::factory::prompt::{Cause, Diff, Evidence, Setback, Standing};
use crate::factory::{Factory, InReview, Request, prompt};
use crate::host::fs;
use crate::host::git::Author;
use crate::proof::rules::{Flag, FlagKind};
use crate::run::checkouts::Role;
use crate::run::execution::attempt::Attempt;
use crate::run::planning::plan::{Cast, Plan};
use crate::run::{AgentRef, Choices, Observer, Runner};
use crate::store::queue::{Queue, State};
use crate::store::record::{LastRun, Trace};

const VERDICT: &str = "verdict.json";

impl Shift<'_> {
    /// The inner error is an answer that is no verdict.
    fn ask_reviewer(&self, reviewer: &Cast, commit: &str, prompt: &str) -> Result<Result<Opinion, String>> {
        self.phase("review");
        fs::remove(&self.workspace.join(text::name_of(&Role::Reviewer)))?;
        let mut bench = self.bench(Role::Reviewer);
        self.load(&mut bench, commit)?;
        let mail = bench.mail();
        fs::plant(&mail, agent::SCHEMA_FILE, agent::verdict_schema())?;
        let talk = Talk {
            cast: reviewer,
            task: Task::Review,
            prompt,
            variables: vec![("LOOP_FACTORY_VERDICT", mail.join(VERDICT))],
        };
        let (report, mask) = self.converse(&mut bench, &talk)?;
        let answer = fs::read_left(&mail, VERDICT, fs::MIB).unwrap_or(report.answer);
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
    pub fn seek_review(&mut self, place: usize) -> Result<Option<Setback>> {
        let (plan, site) = (&self.shift.plan, &self.shift.runner.site);
        let (reviewer, is_judged) = (plan.cast_at(place)?, !plan.steps[place..].iter().any(crate::run::Step::is_work));
        let candidate = self.candidate();
        if !self.may_call_agent {
            let flag = Flag::new(FlagKind::ReviewUnsure, "the reviewer has not seen it since it was checked again");
            self.journal.record.candidate.flags.push(flag);
            return Ok(None);
        }
        let evidence = Evidence {
            diff: Some(&Diff::between(
                &site.project,
                &site.repository,
                candidate.base.clone(),
                candidate.commit.clone(),
            )?),
            checks: if plan.entry.spec.verification.is_manual() {
                Standing::Manual
            } else if is_judged {
                Standing::Green
            } else {
                Standing::Stale
            },
            receipts: &self.manifest.receipts,
            waivers: Trace::waivers_of(&site.project, plan.id()),
            rejections: self.rejections.iter().map(String::as_str).collect(),
            candidate: Some(candidate),
            structured: true,
            brief: &reviewer.part.brief,
        };
        let prompt = prompt::review(&site.project, &plan.entry, &plan.text, &evidence)?;
        let guard = self.shift.lease.guard()?;
        fs::write(
            &site.project.path(&project::prompt_path(plan.id(), "review", &reviewer.agent.name)),
            site.mask.apply(&prompt),
        )?;
        drop(guard);

        let opinion = self.shift.ask_reviewer(reviewer, &candidate.commit, &prompt)?;
        self.journal.record.review = opinion.clone().ok();
        let route = route(&opinion, plan);
        self.escalated |= route == Route::Escalate;
        match (route, &opinion) {
            (Route::Approve, _) => {}
            (Route::Reject, Ok(opinion)) => {
                return Ok(Some(Setback::new(Cause::Review, "the reviewer sent it back", vec![opinion.objections()])));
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
    choices: &Choices,
    request: &Request,
    observe: Observer<'_>,
) -> Result<Reviewed> {
    let runner = Runner::open(factory, choices.isolation, observe)?;
    let (project, repository) = (&factory.project, &runner.site.repository);
    let entry = Queue::load(project).resolve(name, &factory.cwd)?;
    let id = &entry.spec.id;
    let reviewer = factory.agent_for(
        Some(&entry.spec),
        choices.agent.as_ref().map(|agent: &AgentRef| agent.resolve(&factory.settings)).transpose()?.as_ref(),
    )?;
    reviewer.require_installed()?;
    let shift = Shift::brief(&runner, Plan::compile(&entry, factory, &runner.site, choices)?, runner.lease(id)?)?;
    let mut review = factory.review(id.as_str(), Some(&reviewer), request, true)?;
    if !matches!(review.checks, Standing::Green | Standing::Manual) {
        return Err(Error::refused(
            "checks-green",
            format!("cannot have {id} reviewed: its checks are not green on this code"),
        )
        .hint(format!("run `{}`", id.command("verify"))));
    }
    let commit = match LastRun::with_candidate(project, &Trace::read(project, id)?) {
        Some((_, tip)) => tip,
        None => {
            repository.commit(&project.snapshot(repository)?, &[&runner.head()?], "Under review", Author::Factory)?
        }
    };
    let reviewer =
        Cast { agent: reviewer, part: crate::run::Part { model: choices.model.clone(), ..Default::default() } };
    let opinion = Shift::on_the_clock(&shift.meters, || shift.ask_reviewer(&reviewer, &commit, &review.prompt));
    fs::remove(&shift.workspace)?;
    let opinion = opinion?;
    let (route, message) = (route(&opinion, &shift.plan), describe(&opinion));

    let mut as_reviewer = factory.clone();
    as_reviewer.caller.actor = Actor::AiAgent;
    let desk = as_reviewer.desk()?;
    let mut case = desk.case(id.as_str())?;
    let mut event = case.event(EventKind::Signal, "verdict");
    event.message = Some(message.clone());
    case.record(event)?;
    drop(desk);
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
