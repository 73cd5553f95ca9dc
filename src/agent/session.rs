//! One run of one agent process: feeds it the prompt, follows its stream, and ends it if it hangs.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::configured::{Agent, Kind};
use super::event::Activity;
use super::fault::Fault;
use super::report::Report;
use super::usage::Usage;
use super::{Steps, claude, codex};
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
    /// Set for every agent that the factory starts. The factory takes its presence to mean "accepts nothing".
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

    /// The report holds what was spent even if the session is cut short by an error.
    pub fn run(self, report: &mut Report, observe: &mut dyn FnMut(&Activity, Usage)) -> Result<()> {
        let agent = self.agent;
        let (mut stdout, mut stderr) = (Lines::default(), Lines::default());
        let (mut printed, mut complaints) = (Tail::new(MAX_ANSWER_BYTES), Tail::new(1024));
        let (mut finished_at, mut heard_at) = (None, Instant::now());
        let mut steps = Steps::default();
        let mut follow = |line: &str, report: &mut Report| {
            let Some(event) = agent.event_in(line) else {
                return observe(&Activity::Said(line.to_owned()), report.usage);
            };
            let read = if matches!(agent.kind, Kind::Claude) { claude::read } else { codex::read };
            for activity in read(&event, report) {
                report.tool_calls += u32::from(matches!(activity, Activity::Tool { .. }));
                observe(&activity, report.usage);
            }
            if report.fault.is_none() {
                report.fault = steps.read(&event).into_iter().find_map(self.brake).map(Fault::Looped);
            }
        };
        let ending = process::run(self.job, |output| {
            match &output {
                Output::Stdout(bytes) => {
                    printed.push(bytes);
                    stdout.push(bytes, |line| follow(line, report));
                }
                Output::Stderr(bytes) => {
                    complaints.push(bytes);
                    stderr.push(bytes, |line| follow(line, &mut Report::default()));
                }
                Output::Quiet => {}
            }
            if !output.bytes().is_empty() {
                heard_at = Instant::now();
            }
            match report.finished.then(|| finished_at.get_or_insert_with(Instant::now).elapsed()) {
                Some(lingered) if lingered > GRACE_AFTER_RESULT => ControlFlow::Break(None),
                _ if matches!(report.fault, Some(Fault::Account(_) | Fault::Looped(_))) => ControlFlow::Break(None),
                None if heard_at.elapsed() > self.silence_limit => ControlFlow::Break(Some(Fault::Other(format!(
                    "it was silent for {}",
                    text::duration(self.silence_limit)
                )))),
                None if report.usage.tokens.is_some_and(|tokens| tokens > self.token_limit) => {
                    ControlFlow::Break(Some(Fault::Spent("it reached its budget of tokens".into())))
                }
                None if report.tool_calls >= self.tool_call_limit => {
                    ControlFlow::Break(Some(Fault::Spent("it reached its budget of model calls".into())))
                }
                _ => ControlFlow::Continue(()),
            }
        })?;
        stdout.finish(|line| follow(line, report));
        stderr.finish(|line| follow(line, &mut Report::default()));
        if matches!(agent.kind, Kind::Command(_) | Kind::Line(_)) {
            report.answer = printed.into_text();
        }
        let failure = match ending {
            Ending::Exited(0) => None,
            Ending::Stopped(fault) => fault,
            Ending::Exited(code) => {
                let message = format!("exit {code}. {}", text::one_line(&complaints.into_text()));
                let fault = if matches!(code, 126 | 127) { Fault::Missing } else { Fault::Other };
                Some(fault(message.trim_end_matches([' ', '.']).into()))
            }
            Ending::TimedOut => Some(Fault::Other("it ran out of time".into())),
        };
        report.fault = report.fault.take().or(failure);
        Ok(())
    }
}

impl Agent {
    /// Only the built-in agents have a protocol.
    fn event_in(&self, line: &str) -> Option<Value> {
        matches!(self.kind, Kind::Claude | Kind::Codex)
            .then(|| serde_json::from_str(line).ok())?
            .filter(Value::is_object)
    }
}
