//! Replay: where the breaker would have stopped a recorded run, and what that saves.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::agent::Steps;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::breaker::{Detector, Knowledge, Limits, Rule, Step};
use crate::host::fs;
use crate::host::mask::Mask;

const MAX_BYTES: u64 = 512 * fs::MIB;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Rules {
    All,
    /// Only the API's two, with no results
    Api,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Replayed {
    pub steps: u64,
    /// From 1.
    pub halted_at: Option<u64>,
    pub line: Option<usize>,
    pub rule: Option<Rule>,
    pub reason: Option<String>,
    pub steps_saved: u64,
    /// `None` where the file does not say.
    pub seconds_saved: Option<f64>,
    pub tokens_saved: Option<u64>,
    /// The first few lines that could not be read.
    pub findings: Vec<Finding>,
}

pub fn replay(path: &Path, shown_as: &str, rules: Rules, limits: Limits) -> Result<Replayed> {
    let missing = || Error::usage(Code::NoSuchPath, format!("cannot find {shown_as}")).hint("check the path");
    let text = fs::read_text(path, MAX_BYTES).map_err(|finding| finding.at(shown_as))?.ok_or_else(missing)?;
    let (mut replayed, mut detector, mut transcript) = (Replayed::default(), Detector::default(), Steps::default());
    let (mut halted_at_ms, mut last_message, mut is_transcript) = (None, String::new(), false);
    for (number, line) in (1..).zip(text.content.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let read = |event: Value| match event.get("tool").is_none() && event["type"].is_string() {
            true => {
                is_transcript = true;
                let tokens = new_tokens(&event, &mut last_message).filter(|_| replayed.halted_at.is_some());
                replayed.tokens_saved =
                    [replayed.tokens_saved, tokens].into_iter().flatten().reduce(u64::saturating_add);
                Ok(transcript.read(&event))
            }
            false => serde_json::from_value::<Step>(event).map(|step| vec![step]),
        };
        let steps = serde_json::from_str(line).and_then(read).unwrap_or_else(|cause| {
            let finding = Finding::warning(
                Code::BadStep,
                number,
                format!("this line is skipped: {}", cause.to_string().split(" at line").next().unwrap_or_default()),
            );
            let hint =
                "give a Claude Code or Codex transcript, or one `{\"tool\", \"args\", \"error\", \"result\"}` a line";
            replayed.findings.extend((replayed.findings.len() < 10).then(|| finding.at(shown_as).hint(hint)));
            Vec::new()
        });
        for step in steps {
            replayed.steps += 1;
            if replayed.halted_at.is_some() {
                replayed.steps_saved += 1;
                replayed.seconds_saved = step
                    .at_ms
                    .zip(halted_at_ms)
                    .map(|(now, then): (i64, i64)| now.saturating_sub(then) as f64 / 1000.0);
                continue;
            }
            let found = match rules {
                Rules::All => detector.observe(&step, Knowledge::Results, limits),
                Rules::Api => detector
                    .observe(&step, Knowledge::Calls, limits)
                    .filter(|found| matches!(found.rule, Rule::SameFailure | Rule::SameCall)),
            };
            if let Some(found) = found {
                (replayed.halted_at, replayed.line, halted_at_ms) = (Some(replayed.steps), Some(number), step.at_ms);
                (replayed.rule, replayed.reason) =
                    (Some(found.rule), Some(found.describe(&step, &Mask::from_environment())));
            }
        }
    }
    match replayed.findings.first().filter(|_| replayed.steps == 0 && !is_transcript) {
        Some(first) => Err(Finding {
            message: first.message.replace("this line is skipped", "there is no step in it"),
            ..first.clone()
        }
        .into()),
        None => Ok(replayed),
    }
}

/// Input and output, less what was read from the cache. Claude Code repeats a message's usage for each block.
fn new_tokens(event: &Value, last_message: &mut String) -> Option<u64> {
    let id = event["message"]["id"].as_str().unwrap_or_default();
    let usage = match &event["payload"]["info"]["last_token_usage"] {
        Value::Null if id.is_empty() || std::mem::replace(last_message, id.to_owned()) == id => return None,
        Value::Null => &event["message"]["usage"],
        usage => usage,
    };
    let counts = ["input_tokens", "output_tokens", "cache_creation_input_tokens"].map(|key| usage[key].as_u64());
    let all = counts.into_iter().flatten().reduce(u64::saturating_add)?;
    Some(all.saturating_sub(usage["cached_input_tokens"].as_u64().unwrap_or(0)))
}
