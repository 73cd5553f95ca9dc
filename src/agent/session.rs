//! One run of one agent process: feeds it the prompt, follows its stream, and ends it if it hangs.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::report::{Activity, Fault, Report};
use super::{Agent, Kind, claude, codex};
use crate::error::Result;
use crate::host::process::{self, Ending, Job, Lines, Output, Tail};
use crate::spec::SpecId;
use crate::text;

/// How long an agent may linger after its result.
const GRACE_AFTER_RESULT: Duration = Duration::from_secs(3);

pub struct Session<'a> {
    pub agent: &'a Agent,
    pub job: Job,
}

impl Session<'_> {
    /// Set for every agent that the factory starts. The factory takes its presence to mean "accepts nothing".
    pub const RUN_VARIABLE: &'static str = "LOOP_FACTORY_RUN_ID";

    pub fn variables(spec: &SpecId, run_id: &str, iteration: u32) -> BTreeMap<String, String> {
        BTreeMap::from([
            ("LOOP_FACTORY_SPEC".into(), spec.to_string()),
            ("LOOP_FACTORY_ITERATION".into(), iteration.to_string()),
            (Self::RUN_VARIABLE.into(), run_id.into()),
        ])
    }

    pub fn run(self, observe: &mut dyn FnMut(&Activity)) -> Result<Report> {
        let agent = self.agent;
        let mut report = Report::default();
        let (mut stdout, mut stderr, mut complaints) = (Lines::default(), Lines::default(), Tail::new(1024));
        let mut finished_at = None;
        let mut follow = |line: &str, report: &mut Report| agent.read(line, report).iter().for_each(&mut *observe);
        let ending = process::run(self.job, |output| {
            match &output {
                Output::Stdout(bytes) => stdout.push(bytes, |line| follow(line, &mut report)),
                Output::Stderr(bytes) => {
                    complaints.push(bytes);
                    stderr.push(bytes, |line| follow(line, &mut Report::default()));
                }
                Output::Quiet => {}
            }
            let lingers =
                report.finished && finished_at.get_or_insert_with(Instant::now).elapsed() > GRACE_AFTER_RESULT;
            if lingers { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        stdout.finish(|line| follow(line, &mut report));
        stderr.finish(|line| follow(line, &mut Report::default()));
        let failure = match ending {
            Ending::Exited(0) | Ending::Stopped(()) => None,
            Ending::Exited(code) => Some(format!("exit {code}. {}", text::one_line(&complaints.into_text()))),
            Ending::TimedOut => Some("it ran out of time".into()),
        };
        report.fault =
            report.fault.or(failure.map(|message| Fault::Other(message.trim_end_matches([' ', '.']).into())));
        Ok(report)
    }
}

impl Agent {
    fn read(&self, line: &str, report: &mut Report) -> Vec<Activity> {
        let event = || serde_json::from_str::<Value>(line).ok().filter(Value::is_object);
        let activities = match self.kind {
            Kind::Claude => event().map(|event| claude::read(&event, report)),
            Kind::Codex => event().map(|event| codex::read(&event, report)),
            Kind::Command(_) | Kind::Unknown => None,
        };
        activities.unwrap_or_else(|| vec![Activity::Said(line.to_owned())])
    }
}
