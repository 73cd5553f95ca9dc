//! Gives a prompt to an agent in a checkout. Hearing a person, and waiting out a usage limit, are part of the one call.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

use super::brake::Brake;
use super::context::RunContext;
use super::lending::{self, Lent};
use super::steering::Steering;
use crate::agent::{Assignment, Fault, Figure, Limits, Report, SCHEMA_FILE, Session, Task};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::breaker::Loop;
use crate::config::policy::Purpose;
use crate::host::clock::{self, Stopwatch};
use crate::host::fs;
use crate::host::process::Job;
use crate::run::checkouts::SandboxedCheckout;
use crate::run::planning::budget::{Allowance, Funds, Ration};
use crate::run::planning::plan::ResolvedAgent;
use crate::store::record::Share;

/// The first guess at a usage limit that names no end. Each further guess is twice as long.
const FIRST_GUESS: Duration = Duration::from_secs(5);
const LONGEST_GUESS: Duration = Duration::from_secs(15 * 60);
const RATION_POLL: Duration = Duration::from_millis(100);
/// More drift than this between the clocks means that the machine slept.
const SLEEP: Duration = Duration::from_secs(30);

pub struct AgentCall<'a> {
    pub resolved: &'a ResolvedAgent,
    pub task: Task,
    pub prompt: &'a str,
    /// Counted from 1.
    pub iteration: u32,
    /// Variables that name the files which the agent may leave for the factory.
    pub files: Vec<(&'static str, PathBuf)>,
    /// `None` if nobody can tell this agent anything.
    pub steering: Option<&'a Steering<'a>>,
    /// Another agent would take over, so a usage limit is not waited for.
    pub has_successor: bool,
}

/// What came of a call.
pub struct Called {
    /// The loops that the breaker found, even in a session that was cut short.
    pub loops: Vec<Loop>,
    pub answer: Result<Report>,
    /// The error is that the agent is at its usage limit or out of credit, which another agent may not be.
    pub is_out_of_service: bool,
}

pub fn call_agent(context: &RunContext<'_>, checkout: &mut SandboxedCheckout<'_>, call: &AgentCall<'_>) -> Called {
    lending::allow_program(context.environment, checkout, &call.resolved.agent);
    let lent = match lending::lend_login(context, checkout, call.resolved, call.task) {
        Ok(lent) => lent,
        Err(error) => return Called { loops: Vec::new(), answer: Err(error), is_out_of_service: false },
    };
    let mut caller = Caller { context, checkout, call, lent, loops: RefCell::default(), is_out_of_service: false };
    caller.warn_of_budgets(&call.resolved.agent.never_reports());
    let answer = caller.call_until_answered();
    Called { loops: caller.loops.take(), answer, is_out_of_service: caller.is_out_of_service }
}

struct Caller<'a> {
    context: &'a RunContext<'a>,
    checkout: &'a SandboxedCheckout<'a>,
    call: &'a AgentCall<'a>,
    lent: Lent,
    loops: RefCell<Vec<Loop>>,
    is_out_of_service: bool,
}

impl Caller<'_> {
    fn call_until_answered(&mut self) -> Result<Report> {
        let Self { context, call, .. } = *self;
        let name = &call.resolved.agent.name;
        let mut waited = Duration::ZERO;
        let mut guess = FIRST_GUESS;
        let mut next = Report::default();
        let mut is_interrupted = false;
        loop {
            let stopwatch = Stopwatch::start();
            let was_resumed = next.conversation.is_some();
            let ration = self.wait_for_ration()?;
            let answer = self.run_session(std::mem::take(&mut next), ration.funds, is_interrupted)?;
            let was_rationed = ration.is_cut;
            drop(ration);
            match &answer.fault {
                Some(fault @ (Fault::Account(message) | Fault::Unpaid(message))) => {
                    self.is_out_of_service = matches!(fault, Fault::Unpaid(_));
                    let way_out =
                        if self.is_out_of_service { "add credit or raise the cap" } else { &self.lent.way_out };
                    return Err(Error::failed(Code::Login, format!("{name} has a login or billing error: {message}"))
                        .hint(format!("{way_out}, then run the command again")));
                }
                Some(Fault::Limited { message, until }) => {
                    let length = until.and_then(time_until).unwrap_or(guess);
                    waited += length;
                    guess = (guess * 2).min(LONGEST_GUESS);
                    if call.has_successor || waited > context.rules.longest_wait {
                        self.is_out_of_service = true;
                        let when = until.map(|until| format!(" until {until}")).unwrap_or_default();
                        let why = format!("{name} is at its usage limit{when}: {message}");
                        return Err(Error::new(Exit::Budget, Code::Limited, why)
                            .hint("run the command again later, or raise `--max-wait`"));
                    }
                    wait_for_limit(context, length, name)?;
                }
                Some(Fault::Other(_)) if stopwatch.drift() > SLEEP => {
                    context.progress.phase("starting again after the machine slept");
                }
                Some(Fault::Other(_) | Fault::Missing(_)) if was_resumed && !answer.shows_work() => {
                    context
                        .progress
                        .feedback(&format!("{name} could not resume its conversation, and starts a new one"));
                }
                Some(Fault::Spent(_)) if was_rationed && context.meters.out_of_funds().is_none() => {
                    next = answer.resumed();
                }
                None if call.steering.is_some_and(Steering::has_news) => {
                    is_interrupted = true;
                    next = answer.resumed();
                }
                _ => return Ok(answer),
            }
        }
    }

    /// Runs the agent once, under the breaker and the budgets. It resumes the conversation that `report` names.
    fn run_session(&self, mut report: Report, funds: Funds, is_interrupted: bool) -> Result<Report> {
        let Self { context, call, checkout, .. } = *self;
        let ResolvedAgent { agent, part } = call.resolved;
        let limits = self.limits(funds)?;
        let prompt_with_news = |is_interrupted| match call.steering {
            Some(steering) => steering.add_to(call.prompt, is_interrupted),
            None => Ok(call.prompt.to_owned()),
        };
        if let Task::Answer { schema } = call.task {
            fs::write_nofollow(&checkout.mail(), SCHEMA_FILE, schema)?;
        }
        let conversation = report.conversation.clone();
        let assignment = Assignment {
            task: call.task,
            model: part.model.as_deref(),
            tools: part.tools.as_deref(),
            usd_left: limits.usd,
            mail: &checkout.mail(),
            is_confined: context.environment.sandbox.confines(),
            grants: &self.lent.grants,
            resume: conversation.as_deref(),
        };
        let brake = Brake::new(context, &self.loops)?;
        let session = Session {
            agent,
            job: self.confined_job(&assignment, prompt_with_news(is_interrupted)?)?,
            assignment: Some(&assignment),
            limits,
            brake: &|step| brake.reason_to_stop(step),
            has_news: &|| call.steering.is_some_and(Steering::poll),
            take_news: &|| prompt_with_news(true),
        };
        let ended = session.run(&mut report, &mut |activity, usage| context.progress.agent(activity, usage));
        agent.complete_usage(&mut report, &checkout.home());
        self.charge(&report);
        ended?;
        Ok(report)
    }

    /// Fails once the tokens or the dollars are spent.
    fn wait_for_ration(&self) -> Result<Ration> {
        let meters = &self.context.meters;
        loop {
            if let Some(refusal) = meters.out_of_funds() {
                return Err(refusal);
            }
            if let Some(ration) = meters.ration() {
                return Ok(ration);
            }
            self.checkout.abort.sleep(RATION_POLL)?;
        }
    }

    /// Fails if the budget of model calls is spent.
    fn limits(&self, funds: Funds) -> Result<Limits> {
        let RunContext { meters, rules, .. } = self.context;
        // Every model call but a session's last asks for a tool, so counting those never undercounts.
        let tool_calls = rules.max_model_calls.map_or(u32::MAX, |most| most.saturating_sub(meters.spent().model_calls));
        if tool_calls == 0 {
            let error = Error::new(Exit::Budget, Code::Budget, "its budget of model calls is spent");
            return Err(error.hint("run it again to go on"));
        }
        Ok(Limits { silence: rules.silence, tokens: funds.tokens, usd: funds.usd, tool_calls })
    }

    fn charge(&self, report: &Report) {
        let ResolvedAgent { agent, part } = self.call.resolved;
        // A session that was turned away spent nothing that it could have reported.
        let was_turned_away = !report.shows_work()
            && matches!(
                report.fault,
                Some(Fault::Account(_) | Fault::Unpaid(_) | Fault::Limited { .. } | Fault::Missing(_))
            );
        let unreported = if was_turned_away { Vec::new() } else { report.unreported() };
        let mut expected = agent.never_reports();
        expected.retain(|figure| unreported.contains(figure));
        if unreported != expected {
            let missing =
                Figure::in_words(&Vec::from_iter(unreported.iter().copied().filter(|it| !expected.contains(it))));
            self.context.progress.warn(&format!(
                "{} did not report all the {missing} that it spent, so the budget lacks them",
                agent.name
            ));
        }
        let share = Share { agent: agent.name.clone(), model: part.model.clone(), usage: report.usage, unreported };
        self.context.meters.charge_session(&share, report.tool_calls.saturating_add(1));
    }

    /// Whoever runs a plain command knows that it reports nothing, unless they have set a budget that says otherwise.
    fn warn_of_budgets(&self, never_reported: &[Figure]) {
        let agent = &self.call.resolved.agent;
        let Allowance { tokens, usd, .. } = self.context.rules.allowance;
        let is_default = tokens == Allowance::PER_SPEC.tokens && usd == Allowance::PER_SPEC.usd;
        if !never_reported.is_empty() && (agent.is_driven() || !is_default) {
            let figures = Figure::in_words(never_reported);
            let warning =
                format!("{} does not report its {figures}, so the budget of {figures} cannot be enforced", agent.name);
            self.context.progress.warn(&warning);
        }
    }

    /// The agent's command, in its sandbox.
    fn confined_job(&self, assignment: &Assignment<'_>, prompt: String) -> Result<Job> {
        let Self { context, call, checkout, .. } = *self;
        let mut job = Job::new(call.resolved.agent.command_for(assignment), &checkout.directory(), Duration::MAX);
        job.stdin = prompt.into();
        job.env.clone_from(&self.lent.variables);
        job.env.extend(Session::variables(&context.id, &context.run_id, call.iteration));
        for (name, path) in &call.files {
            job.env.insert((*name).to_owned(), path.display().to_string());
        }
        if let Some(model) = assignment.model {
            job.env.insert("LOOP_FACTORY_MODEL".to_owned(), model.to_owned());
        }
        checkout.confine(job, Purpose::Agent)
    }
}

/// How long to wait for a limit's end, with a second to spare. `None` if that has passed.
fn time_until(end: Timestamp) -> Option<Duration> {
    let milliseconds = u64::try_from(end.as_millisecond() - clock::now_ms()).ok()?;
    Some(Duration::from_millis(milliseconds) + Duration::from_secs(1))
}

/// Waits by the wall clock, which goes on while the machine sleeps, as the limit's does.
fn wait_for_limit(context: &RunContext<'_>, length: Duration, agent: &str) -> Result<()> {
    context.progress.phase(&format!("waiting {} for {agent}'s usage limit", text::duration(length)));
    let until = clock::now_ms() + length.as_millis() as i64;
    context.meters.stop_clock();
    let waited = context.abort().wait_for(|| clock::now_ms() >= until);
    context.meters.start_clock();
    waited
}
