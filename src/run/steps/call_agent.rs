//! Gives a prompt to an agent in a checkout, and waits out any usage limit at no cost.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;

use super::context::RunContext;
use crate::agent::{Agent, Assignment, BorrowedLogin, Fault, Report, Session, Task};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::breaker::{History, Knowledge, Loop, Mode, Request, Step};
use crate::config::policy::Purpose;
use crate::host::clock::{self, Stopwatch};
use crate::host::process::Job;
use crate::host::sandbox::Access;
use crate::host::{env, mask};
use crate::run::checkouts::{RunEnvironment, SandboxedCheckout};
use crate::run::planning::plan::ResolvedAgent;

/// The first guess at a usage limit that names no end. Each further guess is twice as long.
const FIRST_GUESS: Duration = Duration::from_secs(5);
const LONGEST_GUESS: Duration = Duration::from_secs(15 * 60);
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
}

/// What came of a call.
pub struct Called {
    /// The loops that the breaker found, even in a session that was cut short.
    pub loops: Vec<Loop>,
    pub answer: Result<Report>,
}

pub fn call_agent(context: &RunContext<'_>, checkout: &mut SandboxedCheckout<'_>, call: &AgentCall<'_>) -> Called {
    let agent = &call.resolved.agent;
    checkout.allow_program(agent.command().first().map_or("", String::as_str));
    let typed = typed_paths(agent, context.environment);
    checkout.paths.splice(0..0, typed.into_iter().map(|path| (path, Access::Read)));
    let loops = RefCell::default();
    let answer = call_until_answered(context, checkout, call, &loops);
    Called { loops: loops.into_inner(), answer }
}

fn call_until_answered(
    context: &RunContext<'_>,
    checkout: &mut SandboxedCheckout<'_>,
    call: &AgentCall<'_>,
    loops: &RefCell<Vec<Loop>>,
) -> Result<Report> {
    let name = &call.resolved.agent.name;
    let mut waited = Duration::ZERO;
    let mut guess = FIRST_GUESS;
    loop {
        let stopwatch = Stopwatch::start();
        let answer = run_session(context, checkout, call, loops)?;
        match &answer.fault {
            Some(Fault::Account(message)) => {
                let why = format!("{name} has a login or billing error: {message}");
                let mut hint = format!("log in to {name} or mend its key, then run the command again");
                if let Some(keychain) =
                    call.resolved.agent.built_in().and_then(|agent| agent.facts().login.keychain_hint())
                {
                    hint += &format!("; {keychain}");
                }
                return Err(Error::failed(Code::Login, why).hint(hint));
            }
            Some(Fault::Limited { message, until }) => {
                let length = until.and_then(time_until).unwrap_or(guess);
                waited += length;
                guess = (guess * 2).min(LONGEST_GUESS);
                if waited > context.rules.longest_wait {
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
            _ => return Ok(answer),
        }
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

/// Runs the agent once, under the breaker and the budgets.
fn run_session(
    context: &RunContext<'_>,
    checkout: &mut SandboxedCheckout<'_>,
    call: &AgentCall<'_>,
    loops: &RefCell<Vec<Loop>>,
) -> Result<Report> {
    if let Some(refusal) = context.meters.out_of_funds() {
        return Err(refusal);
    }
    let calls_made = context.meters.spent().model_calls;
    let calls_left = context.rules.max_model_calls.map_or(u32::MAX, |most| most.saturating_sub(calls_made));
    if calls_left == 0 {
        return Err(
            Error::new(Exit::Budget, Code::Budget, "its budget of model calls is spent").hint("run it again to go on")
        );
    }
    // It must outlive the session, since a login that the agent renews goes back to the user when it is dropped.
    let login = lend_login(context, checkout, &call.resolved.agent)?;
    let job = confined_job(context, checkout, call, &login)?;
    let brake = Brake {
        context,
        session_id: format!("{}-{}", context.run_id, clock::random_hex(2)?),
        history: OnceCell::new(),
        loops,
    };
    let reason_to_stop = |step| brake.reason_to_stop(step);
    let mut session = Session::new(&call.resolved.agent, job);
    // Every model call but a session's last asks for a tool, so counting those never undercounts.
    session.tool_call_limit = calls_left;
    session.silence_limit = context.rules.silence;
    session.token_limit = context.meters.tokens_left();
    session.brake = &reason_to_stop;
    let mut report = Report::default();
    let ended = session.run(&mut report, &mut |activity, usage| context.progress.agent(activity, usage));
    context.meters.charge_session(report.usage, report.tool_calls + 1);
    ended?;
    Ok(report)
}

/// Lends the agent its login, less what the job withholds and with what a registry binds.
fn lend_login(context: &RunContext<'_>, checkout: &mut SandboxedCheckout<'_>, agent: &Agent) -> Result<BorrowedLogin> {
    let bound_credentials = context.rules.bound_credentials.as_ref();
    let mut login = agent.lend_login(&checkout.home(), bound_credentials.is_none())?;
    login.variables.retain(|name, _| !checkout.withheld.contains(name));
    for name in bound_credentials.into_iter().flatten() {
        if let Some(value) = mask::secret_variable(name) {
            login.variables.insert(name.clone(), value);
        }
    }
    for path in &login.readable {
        checkout.paths.push((path.clone(), Access::Read));
    }
    Ok(login)
}

/// The agent's command, in its sandbox.
fn confined_job(
    context: &RunContext<'_>,
    checkout: &SandboxedCheckout<'_>,
    call: &AgentCall<'_>,
    login: &BorrowedLogin,
) -> Result<Job> {
    let ResolvedAgent { agent, part } = call.resolved;
    let assignment = Assignment {
        task: call.task,
        model: part.model.as_deref(),
        tools: part.tools.as_deref(),
        usd_left: context.meters.usd_left(),
        mail: &checkout.mail(),
        is_confined: context.environment.sandbox.confines(),
    };
    let mut job = Job::new(agent.command_for(&assignment), &checkout.directory(), Duration::MAX);
    job.stdin = call.prompt.into();
    job.env = Session::variables(&context.id, &context.run_id, call.iteration);
    job.env.extend(login.variables.clone());
    for (name, path) in &call.files {
        job.env.insert((*name).to_owned(), path.display().to_string());
    }
    if let Some(model) = &part.model {
        job.env.insert("LOOP_FACTORY_MODEL".to_owned(), model.clone());
    }
    checkout.confine(job, Purpose::Agent)
}

/// The breaker, watching one session's tool calls.
struct Brake<'a> {
    context: &'a RunContext<'a>,
    session_id: String,
    /// Opened at the first tool call. A history that cannot be written stops no run; the budgets still hold.
    history: OnceCell<Option<History>>,
    loops: &'a RefCell<Vec<Loop>>,
}

impl Brake<'_> {
    fn reason_to_stop(&self, step: Step) -> Option<String> {
        let environment = self.context.environment;
        let tuning = environment.settings.breaker;
        let open = || History::open(&environment.project.root, tuning.keep_days).ok();
        let history = self.history.get_or_init(open).as_ref()?;
        let request = Request {
            run_id: self.session_id.clone(),
            step: Step { at_ms: Some(clock::now_ms()), ..step },
            knowledge: Knowledge::Results,
            limits: tuning.limits(),
        };
        // The run ends the agent itself, and leaves no halt behind for a person to reset.
        let found = history.check_one(&request, Mode::Watch).ok()?.found.filter(|found| found.is_new)?;
        let reason = found.describe(&request.step, mask::words);
        self.context.progress.found_loop(&reason, tuning.mode);
        self.loops.borrow_mut().push(found);
        (tuning.mode == Mode::Halt).then_some(reason)
    }
}

/// The files that the user named in the agent's shell line, which are theirs to grant, and the folders of those.
fn typed_paths(agent: &Agent, environment: &RunEnvironment) -> Vec<PathBuf> {
    let Some(words) = agent.typed_line().and_then(shlex::split) else { return Vec::new() };
    let mut paths = Vec::new();
    for word in words {
        let file = env::expand(word.trim_end_matches([';', '&', '|', ')']));
        if !file.is_absolute() || !file.is_file() {
            continue;
        }
        if let Some(folder) = file.parent()
            && is_grantable(folder, environment)
        {
            paths.push(folder.to_owned());
        }
        paths.push(file);
    }
    paths
}

/// A folder is not granted if it is private as a whole, is the user's checkout, or holds their other projects.
fn is_grantable(folder: &Path, environment: &RunEnvironment) -> bool {
    let root = &environment.repository.root;
    let holds_projects = root.starts_with(folder) && env::home().is_some_and(|home| folder.starts_with(home));
    !environment.singles_out(folder) && !folder.starts_with(root) && !holds_projects
}
