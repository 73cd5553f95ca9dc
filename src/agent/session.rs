//! One run of one agent process: feeds it the prompt, follows its stream, and ends it if it hangs.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::configured::Agent;
use super::driver::Decoder;
use super::event::{Activity, Event};
use super::fault::Fault;
use super::report::Report;
use super::usage::Usage;
use crate::base::error::Result;
use crate::base::ids::RunId;
use crate::base::text;
use crate::breaker::Step;
use crate::host::process;
use crate::host::process::{Ending, Job, Output};
use crate::host::stream::{Lines, Tail};
use crate::spec::SpecId;

/// How long an agent may linger after its result.
const GRACE_AFTER_RESULT: Duration = Duration::from_secs(3);
const MAX_ANSWER_BYTES: usize = 64 * 1024;
const MAX_STDERR_BYTES: usize = 1024;

pub struct Session<'a> {
    pub agent: &'a Agent,
    pub job: Job,
    pub silence_limit: Duration,
    pub token_limit: u64,
    pub tool_call_limit: u32,
    /// Sees each finished tool call, and gives the reason to stop if there is one.
    pub brake: &'a dyn Fn(Step) -> Option<String>,
}

impl<'a> Session<'a> {
    /// The variable that is set for every agent that the factory starts.
    /// The factory takes its presence to mean "accepts nothing".
    pub const RUN_VARIABLE: &'static str = "LOOP_FACTORY_RUN_ID";

    pub fn new(agent: &'a Agent, job: Job) -> Self {
        Self {
            agent,
            job,
            silence_limit: Duration::MAX,
            token_limit: u64::MAX,
            tool_call_limit: u32::MAX,
            brake: &|_| None,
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
        let decoder = self.agent.built_in().map(|agent| agent.driver.decoder());
        let mut reader = LineReader { decoder, observe, brake: self.brake };
        let mut watchdog = Watchdog {
            silence_limit: self.silence_limit,
            token_limit: self.token_limit,
            tool_call_limit: self.tool_call_limit,
            heard_at: Instant::now(),
            finished_at: None,
        };
        let mut stdout = Lines::default();
        let mut stderr = Lines::default();
        let mut stdout_tail = Tail::new(MAX_ANSWER_BYTES);
        let mut stderr_tail = Tail::new(MAX_STDERR_BYTES);
        let ending = process::run(self.job, |output| {
            match &output {
                Output::Stdout(bytes) => {
                    stdout_tail.push(bytes);
                    stdout.push(bytes, |line| reader.read(line, report));
                }
                Output::Stderr(bytes) => {
                    stderr_tail.push(bytes);
                    stderr.push(bytes, |line| reader.read_unreported(line));
                }
                Output::Quiet => {}
            }
            if !output.bytes().is_empty() {
                watchdog.heard_at = Instant::now();
            }
            watchdog.check(report)
        })?;
        stdout.finish(|line| reader.read(line, report));
        stderr.finish(|line| reader.read_unreported(line));
        if self.agent.is_plain_command() {
            report.answer = stdout_tail.into_text();
        }
        if report.fault.is_none() {
            let never_began = self.agent.built_in().is_some() && !report.has_events;
            report.fault = fault_of(ending, stderr_tail, never_began);
        }
        Ok(())
    }
}

/// Decodes each line, and hands its events to the report, the progress line and the breaker.
struct LineReader<'a> {
    /// Only the built-in agents have a protocol.
    decoder: Option<Box<dyn Decoder>>,
    observe: &'a mut dyn FnMut(&Activity, Usage),
    brake: &'a dyn Fn(Step) -> Option<String>,
}

impl LineReader<'_> {
    fn read(&mut self, line: &str, report: &mut Report) {
        let mut steps = Vec::new();
        for event in self.decode(line) {
            report.record(&event);
            match event {
                Event::Activity(activity) => (self.observe)(&activity, report.usage),
                Event::Step(step) => steps.push(step),
                _ => {}
            }
        }
        if report.fault.is_none() {
            report.fault = steps.into_iter().find_map(self.brake).map(Fault::Looped);
        }
    }

    /// Shows a line that has no say in the report.
    fn read_unreported(&mut self, line: &str) {
        self.read(line, &mut Report::default());
    }

    fn decode(&mut self, line: &str) -> Vec<Event> {
        if let Some(decoder) = &mut self.decoder
            && let Ok(object @ Value::Object(_)) = serde_json::from_str(line)
        {
            return decoder.decode(&object);
        }
        vec![Event::Activity(Activity::Said(line.to_owned()))]
    }
}

/// Decides when to end an agent that has not ended by itself.
struct Watchdog {
    silence_limit: Duration,
    token_limit: u64,
    tool_call_limit: u32,
    heard_at: Instant,
    finished_at: Option<Instant>,
}

impl Watchdog {
    /// Breaks if the agent must end, with the fault unless the report already tells how it went.
    fn check(&mut self, report: &Report) -> ControlFlow<Option<Fault>> {
        if matches!(report.fault, Some(Fault::Account(_) | Fault::Looped(_))) {
            return ControlFlow::Break(None);
        }
        if report.finished {
            let lingered = self.finished_at.get_or_insert_with(Instant::now).elapsed();
            return if lingered > GRACE_AFTER_RESULT { ControlFlow::Break(None) } else { ControlFlow::Continue(()) };
        }
        let fault = if self.heard_at.elapsed() > self.silence_limit {
            Fault::Other(format!("it was silent for {}", text::duration(self.silence_limit)))
        } else if report.usage.tokens.is_some_and(|tokens| tokens > self.token_limit) {
            Fault::Spent("it reached its budget of tokens".into())
        } else if report.tool_calls >= self.tool_call_limit {
            Fault::Spent("it reached its budget of model calls".into())
        } else {
            return ControlFlow::Continue(());
        };
        ControlFlow::Break(Some(fault))
    }
}

/// The fault that the way a process ended shows, if any.
fn fault_of(ending: Ending<Option<Fault>>, stderr: Tail, never_began: bool) -> Option<Fault> {
    match ending {
        Ending::Exited(0) => None,
        Ending::Stopped(fault) => fault,
        Ending::Exited(code) => {
            let message = format!("exit {code}. {}", text::one_line(&stderr.into_text()));
            let message = message.trim_end_matches([' ', '.']).to_owned();
            Some(if matches!(code, 126 | 127) || (never_began && code < 128) {
                Fault::Missing(message)
            } else {
                Fault::Other(message)
            })
        }
        Ending::TimedOut => Some(Fault::Other("it ran out of time".into())),
    }
}
