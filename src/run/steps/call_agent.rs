//! Gives a prompt to an agent on a checkout, and waits out any usage limit at no cost.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::context::RunContext;
use crate::agent::{Activity, Agent, Assignment, Fault, Report, Session, Task};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::breaker::{History, Knowledge, Mode, Request, Step};
use crate::config::policy::Purpose;
use crate::host::clock::Stopwatch;
use crate::host::mask::Mask;
use crate::host::process::Job;
use crate::host::sandbox::Access;
use crate::host::{clock, env};
use crate::run::Progress;
use crate::run::checkouts::{RunEnvironment, SandboxedCheckout};
use crate::run::planning::budget::Meter;
use crate::run::planning::plan::ResolvedAgent;

const FIRST_WAIT: Duration = Duration::from_secs(5);
const LONGEST_GUESS: Duration = Duration::from_secs(15 * 60);
/// More drift than this between the clocks means that the machine slept.
const SLEEP: Duration = Duration::from_secs(30);

pub struct AgentCall<'a> {
    pub resolved: &'a ResolvedAgent,
    pub task: Task,
    pub prompt: &'a str,
    pub variables: Vec<(&'static str, PathBuf)>,
}

impl RunContext<'_> {
    /// Returns with the mask that the agent's words need, which knows its login too.
    pub fn call_agent(&self, checkout: &mut SandboxedCheckout<'_>, call: &AgentCall<'_>) -> Result<(Report, Mask)> {
        let name = &call.resolved.agent.name;
        checkout.allow_program(call.resolved.agent.command().first().map_or("", String::as_str));
        let typed = typed_paths(&call.resolved.agent, &self.runner.environment).into_iter();
        checkout.paths.splice(0..0, typed.map(|path| (path, Access::Read)));
        let (mut waited, mut guess) = (Duration::ZERO, FIRST_WAIT);
        loop {
            let stopwatch = Stopwatch::start();
            let (report, mask) = self.session(checkout, call)?;
            match &report.fault {
                Some(Fault::Account(message)) => {
                    return Err(Error::failed(
                        Code::Login,
                        format!("{name} has a login or billing error: {}", mask.apply(message)),
                    )
                    .hint(format!("log in to {name} or mend its key, then run the command again")));
                }
                Some(Fault::Limited { message, until }) => {
                    let reset = until
                        .map(|until| until.as_millisecond() - clock::now_ms())
                        .and_then(|ms| u64::try_from(ms).ok());
                    let wait = reset.map_or(guess, |ms| Duration::from_millis(ms) + Duration::from_secs(1));
                    (waited, guess) = (waited + wait, (guess * 2).min(LONGEST_GUESS));
                    if waited > self.plan.longest_wait {
                        let when = until.map(|until| format!(" until {until}")).unwrap_or_default();
                        return Err(Error::new(
                            Exit::Budget,
                            Code::Limited,
                            format!("{name} is at its usage limit{when}: {}", mask.apply(message)),
                        )
                        .hint("run the command again later, or raise `--max-wait`"));
                    }
                    self.wait(wait, name)?;
                }
                Some(Fault::Other(_)) if stopwatch.drift() > SLEEP => {
                    self.phase("starting again after the machine slept")
                }
                _ => return Ok((report, mask)),
            }
        }
    }

    fn session(&self, checkout: &mut SandboxedCheckout<'_>, call: &AgentCall<'_>) -> Result<(Report, Mask)> {
        if let Some(refusal) = self.meters.iter().find_map(Meter::out_of_funds) {
            return Err(refusal);
        }
        let environment = &self.runner.environment;
        let calls_left = self.plan.max_model_calls.map_or(u32::MAX, |most| most.saturating_sub(self.model_calls.get()));
        if calls_left == 0 {
            return Err(Error::new(Exit::Budget, Code::Budget, "its budget of model calls is spent")
                .hint("run it again to go on"));
        }
        let mut login = call.resolved.agent.lend_login(&checkout.home(), !self.plan.is_managed)?;
        login.variables.retain(|name, _| !checkout.withheld.contains(name));
        login.variables.extend(self.plan.lent.iter().filter_map(|name| Some((name.clone(), env::var(name)?))));
        checkout.paths.extend(login.readable.iter().map(|path| (path.clone(), Access::Read)));
        let mut mask = environment.mask.clone();
        mask.learn_from_file(&login.credentials);
        let assignment = Assignment {
            task: call.task,
            model: call.resolved.part.model.as_deref(),
            tools: call.resolved.part.tools.as_deref(),
            usd_left: self.meters.iter().map(Meter::usd_left).fold(f64::MAX, f64::min),
            mail: &checkout.mail(),
            is_confined: environment.sandbox.confines(),
        };
        let mut job = Job::new(call.resolved.agent.command_for(&assignment), &checkout.directory(), Duration::MAX);
        job.stdin = call.prompt.into();
        job.env = Session::variables(self.plan.id(), &self.run_id, self.iteration.get().max(1));
        job.env.extend(login.variables.clone());
        job.env.extend(call.variables.iter().map(|(name, path)| ((*name).to_owned(), path.display().to_string())));
        job.env.extend(assignment.model.map(|model| ("LOOP_FACTORY_MODEL".to_owned(), model.to_owned())));

        let mut session = Session::new(&call.resolved.agent, checkout.confine(job, Purpose::Agent)?);
        // Every model call but a session's last asks for a tool, so counting those never undercounts.
        session.tool_call_limit = calls_left;
        session.silence_limit = self.plan.silence;
        session.token_limit = self.meters.iter().map(Meter::tokens_left).min().unwrap_or(0);
        let (tuning, run_id) = (environment.settings.breaker, format!("{}-{}", self.run_id, clock::random_hex(2)?));
        let history = OnceCell::new();
        let brake = |step: Step| {
            // A history that cannot be written stops no run; the budgets still hold.
            let history =
                history.get_or_init(|| History::open(&environment.project.root, tuning.keep_days)).as_ref().ok()?;
            let step = Step { at_ms: Some(clock::now_ms()), ..step };
            let request =
                Request { run_id: run_id.clone(), step, knowledge: Knowledge::Results, limits: tuning.limits() };
            // The run ends the agent itself, and leaves no halt behind for a person to reset.
            let found = history.check_one(&request, Mode::Watch).ok()?.found.filter(|found| found.is_new)?;
            let reason = found.describe(&request.step, &mask);
            self.note_loop(&found, &reason);
            (tuning.mode == Mode::Halt).then_some(reason)
        };
        session.brake = &brake;
        let mut report = Report::default();
        let ended = session.run(&mut report, &mut |activity, usage| {
            if matches!(activity, Activity::Tool { .. }) || !self.log.live.is_fresh() {
                self.log.live.step(&mask.apply(&activity.describe()), self.meters[0].spent().usage.plus(usage));
            }
            if self.log.has_room() {
                self.log.line(&activity.describe(), &mask);
            }
            self.tell(Progress::Agent(activity));
        });
        self.meters.iter().for_each(|meter| meter.charge(0, report.usage));
        self.model_calls.set(self.model_calls.get().saturating_add(report.tool_calls + 1));
        ended.map(|()| (report, mask))
    }

    /// By the wall clock, which goes on while the machine sleeps, as the limit's does.
    fn wait(&self, length: Duration, agent: &str) -> Result<()> {
        self.phase(&format!("waiting {} for {agent}'s usage limit", text::duration(length)));
        let until = clock::now_ms() + length.as_millis() as i64;
        self.meters.iter().for_each(Meter::stop_clock);
        let waited = self.lease.abort().wait_for(|| clock::now_ms() >= until);
        self.meters.iter().for_each(Meter::start_clock);
        waited
    }
}

/// A file that the user named on the command line is theirs to grant. So is the folder that it lives in,
/// unless that is private as a whole, or holds their other projects.
fn typed_paths(agent: &Agent, environment: &RunEnvironment) -> Vec<PathBuf> {
    let words = agent.typed_line().and_then(shlex::split).unwrap_or_default();
    let named = words.iter().map(|word| env::expand(word.trim_end_matches([';', '&', '|', ')'])));
    let checkout = &environment.repository.root;
    let holds_projects =
        |folder: &Path| checkout.starts_with(folder) && env::home().is_some_and(|home| folder.starts_with(home));
    let is_grantable =
        |folder: &&Path| !environment.singles_out(folder) && !folder.starts_with(checkout) && !holds_projects(folder);
    let with_folder = |file: PathBuf| [file.parent().filter(is_grantable).map(Path::to_owned), Some(file)];
    named.filter(|path| path.is_absolute() && path.is_file()).flat_map(with_folder).flatten().collect()
}
