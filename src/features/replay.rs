//! Replay: where the breaker would have stopped a recorded run, and what that saves.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::agent::{Event, Transcript};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::breaker::{Detector, Knowledge, Limits, Rule, Step};
use crate::host::{fs, mask};

const MAX_BYTES: u64 = 512 * fs::MIB;
const MAX_FINDINGS: usize = 10;
const SKIPPED: &str = "this line is skipped";
const NO_STEP: &str = "there is no step in it";
const WHAT_TO_GIVE: &str = "give a Claude Code or Codex transcript that has tool calls, or one `{\"tool\", \"args\", \"error\", \"result\"}` a line";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Rules {
    All,
    /// Only the API's two, with no results
    Api,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Replayed {
    pub steps: u64,
    /// The step at which the breaker halts, counted from 1.
    pub halted_at: Option<u64>,
    pub line: Option<usize>,
    pub rule: Option<Rule>,
    pub reason: Option<String>,
    pub steps_saved: u64,
    /// The time from the halt to the last step. `None` where the file does not say.
    pub seconds_saved: Option<f64>,
    pub tokens_saved: Option<u64>,
    /// The first few lines that could not be read.
    pub findings: Vec<Finding>,
}

/// Replays a file that is an agent's transcript, or has one step a line.
pub fn replay(path: &Path, shown_as: &str, rules: Rules, limits: Limits) -> Result<Replayed> {
    let Some(text) = fs::read_text(path, MAX_BYTES).map_err(|finding| finding.at(shown_as))? else {
        return Err(Error::usage(Code::NoSuchPath, format!("cannot find {shown_as}")).hint("check the path"));
    };
    let mut replay = Replay::new(rules, limits);
    for (number, line) in (1..).zip(text.content.lines()) {
        if line.trim().is_empty() {
            continue;
        }
        if let Err(cause) = replay.read_line(line, number)
            && replay.result.findings.len() < MAX_FINDINGS
        {
            replay.result.findings.push(skipped_line(number, &cause).at(shown_as));
        }
    }
    if replay.result.steps > 0 {
        return Ok(replay.result);
    }
    // "No loop" would be no finding, and only a file that was not understood.
    let finding = match replay.result.findings.first() {
        Some(first) => Finding { message: first.message.replace(SKIPPED, NO_STEP), ..first.clone() },
        None => Finding::error(Code::BadStep, 1, NO_STEP).at(shown_as).hint(WHAT_TO_GIVE),
    };
    Err(finding.into())
}

/// A replay that is under way.
struct Replay {
    rules: Rules,
    limits: Limits,
    detector: Detector,
    transcript: Transcript,
    halted_at_ms: Option<i64>,
    result: Replayed,
}

impl Replay {
    fn new(rules: Rules, limits: Limits) -> Self {
        Self {
            rules,
            limits,
            detector: Detector::default(),
            transcript: Transcript::default(),
            halted_at_ms: None,
            result: Replayed::default(),
        }
    }

    fn read_line(&mut self, line: &str, number: usize) -> serde_json::Result<()> {
        let line: Value = serde_json::from_str(line)?;
        let is_from_an_agent = line.get("tool").is_none() && line["type"].is_string();
        if !is_from_an_agent {
            self.take_step(&serde_json::from_value(line)?, number);
            return Ok(());
        }
        for event in self.transcript.read(&line) {
            match event {
                Event::Step(step) => self.take_step(&step, number),
                Event::Tokens { count, .. } if self.result.halted_at.is_some() => {
                    self.result.tokens_saved = Some(self.result.tokens_saved.unwrap_or(0).saturating_add(count));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn take_step(&mut self, step: &Step, line: usize) {
        let result = &mut self.result;
        result.steps += 1;
        if result.halted_at.is_some() {
            result.steps_saved += 1;
            result.seconds_saved = match (self.halted_at_ms, step.at_ms) {
                (Some(then), Some(now)) => Some(now.saturating_sub(then) as f64 / 1000.0),
                _ => None,
            };
            return;
        }
        let found = match self.rules {
            Rules::All => self.detector.observe(step, Knowledge::Results, self.limits),
            Rules::Api => {
                let found = self.detector.observe(step, Knowledge::Calls, self.limits);
                found.filter(|found| matches!(found.rule, Rule::SameFailure | Rule::SameCall))
            }
        };
        if let Some(found) = found {
            self.halted_at_ms = step.at_ms;
            result.halted_at = Some(result.steps);
            result.line = Some(line);
            result.rule = Some(found.rule);
            result.reason = Some(found.describe(step, mask::words));
        }
    }
}

fn skipped_line(number: usize, cause: &serde_json::Error) -> Finding {
    let cause = cause.to_string();
    let why = cause.split_once(" at line").map_or(cause.as_str(), |(why, _)| why);
    Finding::warning(Code::BadStep, number, format!("{SKIPPED}: {why}")).hint(WHAT_TO_GIVE)
}
