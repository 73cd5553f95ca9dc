//! One run of one agent process: feeds it the prompt, follows its stream, and stops it if it must.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::assignment::Assignment;
use super::configured::Agent;
use super::event::{Activity, Event};
use super::fault::Fault;
use super::peer::Peer;
use super::report::Report;
use super::usage::Usage;
use super::watchdog::{Limits, Watchdog};
use crate::base::error::{Error, Result};
use crate::base::ids::RunId;
use crate::base::text;
use crate::breaker::Step;
use crate::host::process;
use crate::host::process::{Abort, Controls, Ending, Job, Output};
use crate::host::stream::{Lines, Tail};
use crate::spec::SpecId;

/// How long an agent may linger after its result, or after it was interrupted.
const GRACE: Duration = Duration::from_secs(3);
/// How long a program has to show that it speaks the Agent Client Protocol.
const LONGEST_GREETING: Duration = Duration::from_secs(90);
const MAX_ANSWER_BYTES: usize = 64 * 1024;
const MAX_STDERR_BYTES: usize = 1024;

pub struct Session<'a> {
    pub agent: &'a Agent,
    /// Its input is the prompt.
    pub job: Job,
    pub assignment: Option<&'a Assignment<'a>>,
    pub limits: Limits,
    /// Sees each finished tool call, and gives the reason to stop if there is one.
    pub brake: &'a dyn Fn(Step) -> Option<String>,
    /// Whether a person has said something that the agent has not been given. Its turn is then interrupted.
    pub has_news: &'a dyn Fn() -> bool,
    /// The prompt with that news, for an agent that takes another turn in the same process. Any other ends with no fault.
    pub take_news: &'a dyn Fn() -> Result<String>,
}

impl<'a> Session<'a> {
    /// The variable that is set for every agent that the factory starts.
    /// The factory takes its presence to mean "accepts nothing".
    pub const RUN_VARIABLE: &'static str = "LOOP_FACTORY_RUN_ID";

    pub fn new(agent: &'a Agent, job: Job) -> Self {
        Self {
            agent,
            job,
            assignment: None,
            limits: Limits::NONE,
            brake: &|_| None,
            has_news: &|| false,
            take_news: &|| Ok(String::new()),
        }
    }

    pub fn variables(spec: &SpecId, run_id: &RunId, iteration: u32) -> BTreeMap<String, String> {
        BTreeMap::from([
            ("LOOP_FACTORY_SPEC".into(), spec.to_string()),
            ("LOOP_FACTORY_ITERATION".into(), iteration.to_string()),
            (Self::RUN_VARIABLE.into(), run_id.to_string()),
        ])
    }

    /// Runs the agent to its end. The report holds what was spent even if the session is cut short by an error.
    pub fn run(self, report: &mut Report, observe: &mut dyn FnMut(&Activity, Usage)) -> Result<()> {
        let mut job = self.job;
        // The follower heeds it for an agent that can say what it spent, and gives that the time to do so.
        let abort = if self.agent.is_driven() { std::mem::take(&mut job.abort) } else { Abort::default() };
        abort.check()?;
        let peer = Peer::meet(self.agent.protocol(), &mut job, self.assignment);
        let mut stdout = peer.lines();
        let mut stderr = Lines::default();
        let mut stdout_tail = Tail::new(MAX_ANSWER_BYTES);
        let mut stderr_tail = Tail::new(MAX_STDERR_BYTES);
        let mut follower = Follower {
            peer,
            report,
            observe,
            brake: self.brake,
            has_news: self.has_news,
            take_news: self.take_news,
            abort,
            watchdog: Watchdog::new(self.limits),
            started_at: Instant::now(),
            stop: None,
            waits_since: None,
        };
        let ending = process::converse(job, |output, controls| {
            match &output {
                Output::Stdout(bytes) => {
                    stdout_tail.push(bytes);
                    stdout.push(bytes, |line| follower.read(line));
                }
                Output::Stderr(bytes) => {
                    stderr_tail.push(bytes);
                    stderr.push(bytes, |line| follower.show(line));
                }
                Output::Quiet => {}
            }
            if !output.bytes().is_empty() {
                follower.watchdog.heard_at = Instant::now();
            }
            let flow = follower.decide(controls);
            follower.peer.flush(controls);
            flow
        })?;
        stdout.finish(|line| follower.read(line));
        stderr.finish(|line| follower.show(line));
        if matches!(follower.peer, Peer::Plain) {
            follower.report.answer = stdout_tail.into_text();
        }
        follower.conclude(ending, stderr_tail)
    }
}

/// Why the factory ends an agent's turn.
enum Stop {
    News,
    Fault(Fault),
    Aborted(Error),
}

/// Hands the agent's events to the report, the progress line and the breaker, and decides when it is to stop.
struct Follower<'a> {
    peer: Peer,
    report: &'a mut Report,
    observe: &'a mut dyn FnMut(&Activity, Usage),
    brake: &'a dyn Fn(Step) -> Option<String>,
    has_news: &'a dyn Fn() -> bool,
    take_news: &'a dyn Fn() -> Result<String>,
    abort: Abort,
    watchdog: Watchdog,
    started_at: Instant,
    stop: Option<Stop>,
    /// When it gave its result, or was interrupted.
    waits_since: Option<Instant>,
}

impl Follower<'_> {
    fn read(&mut self, line: &str) {
        for event in self.peer.decode(line) {
            self.report.record(&event);
            match event {
                Event::Activity(activity) => (self.observe)(&activity, self.report.usage),
                Event::Step(step) if self.stop.is_none() && self.report.fault.is_none() => {
                    if let Some(reason) = (self.brake)(step) {
                        self.stop_for(Stop::Fault(Fault::Looped(reason)));
                    }
                }
                _ => {}
            }
        }
    }

    /// Shows a line that has no say in the report.
    fn show(&mut self, line: &str) {
        (self.observe)(&Activity::Said(line.to_owned()), self.report.usage);
    }

    fn stop_for(&mut self, stop: Stop) {
        self.stop = Some(stop);
        self.waits_since = None;
    }

    fn decide(&mut self, controls: &mut Controls) -> ControlFlow<()> {
        if !matches!(self.stop, Some(Stop::Aborted(_)))
            && let Err(error) = self.abort.check()
        {
            self.stop_for(Stop::Aborted(error));
        }
        if self.stop.is_none() {
            if matches!(self.report.fault, Some(Fault::Account(_) | Fault::Unpaid(_))) {
                return ControlFlow::Break(());
            }
            match self.reason_to_stop() {
                Some(stop) => self.stop_for(stop),
                None if self.report.finished => {}
                None => {
                    self.waits_since = None;
                    return ControlFlow::Continue(());
                }
            }
        }
        if self.report.finished {
            if self.begin_next_turn() {
                return ControlFlow::Continue(());
            }
            controls.close_input();
        } else if self.waits_since.is_none() && !self.peer.interrupt(controls, self.report.has_events) {
            return ControlFlow::Break(());
        }
        let waited = self.waits_since.get_or_insert_with(Instant::now).elapsed();
        if waited > GRACE { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn reason_to_stop(&mut self) -> Option<Stop> {
        if self.report.finished {
            return None;
        }
        if matches!(&self.peer, Peer::Acp(client) if !client.was_greeted())
            && self.started_at.elapsed() > LONGEST_GREETING
        {
            return Some(Stop::Fault(Fault::Missing("it does not answer in the Agent Client Protocol".into())));
        }
        match self.watchdog.fault(self.report) {
            Some(fault) => Some(Stop::Fault(fault)),
            None => (self.has_news)().then_some(Stop::News),
        }
    }

    /// Gives the news to an agent whose turn has ended for it, if it can take it in this process.
    fn begin_next_turn(&mut self) -> bool {
        let (Some(Stop::News), Peer::Acp(client)) = (&self.stop, &mut self.peer) else { return false };
        match (self.take_news)() {
            Ok(prompt) => client.prompt(prompt),
            Err(error) => {
                self.stop_for(Stop::Aborted(error));
                return false;
            }
        }
        self.stop = None;
        self.waits_since = None;
        self.report.finished = false;
        self.report.fault = None;
        true
    }

    /// What an agent says of being interrupted is no fault of its own, so the factory's reason takes its place.
    fn conclude(self, ending: Ending<()>, stderr: Tail) -> Result<()> {
        let fault = match self.stop {
            Some(Stop::Aborted(error)) => return Err(error),
            Some(Stop::Fault(fault)) => Some(fault),
            Some(Stop::News) => None,
            None => self.report.fault.take().or_else(|| fault_of(ending, &self.peer, self.report, stderr)),
        };
        self.report.fault = fault;
        Ok(())
    }
}

/// The fault that the way a process ended shows, if any.
fn fault_of(ending: Ending<()>, peer: &Peer, report: &Report, stderr: Tail) -> Option<Fault> {
    let code = match ending {
        Ending::Stopped(()) => return None,
        Ending::TimedOut => return Some(Fault::Other("it ran out of time".into())),
        Ending::Exited(code) => code,
    };
    let (has_ended_well, never_began) = match peer {
        Peer::Plain => (code == 0, false),
        Peer::Stream(_) => (code == 0, !report.has_begun),
        Peer::Acp(client) => (report.finished, !client.was_prompted()),
    };
    if has_ended_well {
        return None;
    }
    let too_soon = if matches!(peer, Peer::Acp(_)) { " before the end of its turn" } else { "" };
    let message = format!("exit {code}{too_soon}. {}", text::one_line(&stderr.into_text()));
    let message = message.trim_end_matches([' ', '.']).to_owned();
    Some(if matches!(code, 126 | 127) || (never_began && code < 128) {
        Fault::Missing(message)
    } else {
        Fault::Other(message)
    })
}
