//! The driver for Codex. Its live stream and its transcripts wrap the same items in different lines.

use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime, civil};
use serde::Deserialize;
use serde_json::{Value, json};

use super::assignment::{Assignment, SCHEMA_FILE, Task};
use super::driver::{Decoder, Driver};
use super::event::{Activity, Event};
use super::fault::Fault;
use super::lenient;
use super::steps::{Call, PendingCalls};
use super::usage::{Usage, sum_of_known};
use crate::breaker::Step;

#[derive(Debug)]
pub struct Codex;

impl Driver for Codex {
    fn arguments(&self, assignment: Option<&Assignment<'_>>) -> Vec<String> {
        let sandbox = match assignment {
            // Its own sandbox fails inside ours, and then every command fails while it reports success.
            Some(Assignment { is_confined: true, .. }) => "danger-full-access",
            Some(Assignment { task: Task::Review, .. }) => "read-only",
            Some(Assignment { task: Task::Build, .. }) | None => "workspace-write",
        };
        let mut words =
            Vec::from(["exec", "--json", "-s", sandbox, "-c", r#"approval_policy="never""#].map(String::from));
        if let Some(Assignment { task, model, mail, .. }) = assignment {
            words.push(match task {
                Task::Build => format!("--add-dir={}", mail.display()),
                Task::Review => format!("--output-schema={}", mail.join(SCHEMA_FILE).display()),
            });
            if let Some(model) = model {
                words.push(format!("--model={model}"));
            }
        }
        words.push("-".into());
        words
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(CodexDecoder::default())
    }

    /// A `config.toml` names one for each of its providers. A file that is not TOML names none.
    fn key_variables(&self, settings: &str) -> Vec<String> {
        let config: Value = toml::from_str(settings).unwrap_or_default();
        let Some(providers) = config["model_providers"].as_object() else { return Vec::new() };
        providers.values().filter_map(|provider| provider["env_key"].as_str()).map(str::to_owned).collect()
    }
}

#[derive(Default)]
struct CodexDecoder {
    pending: PendingCalls,
    /// Whether the transcript has items. One that does reports each command twice: as an item, and as a raw call.
    has_items: bool,
}

impl Decoder for CodexDecoder {
    fn decode(&mut self, line: &Value) -> Vec<Event> {
        match line["type"].as_str() {
            Some("item.started") => lenient::read::<ItemLine>(line).started(),
            Some("item.completed") => lenient::read::<ItemLine>(line).completed(),
            Some("turn.completed") => lenient::read::<TurnLine>(line).completed(),
            Some("turn.failed") => lenient::read::<TurnLine>(line).failed(),
            Some("event_msg") => self.recorded_event(lenient::read(line)),
            Some("response_item") if !self.has_items => self.raw_call(lenient::read(line)),
            _ => Vec::new(),
        }
    }
}

impl CodexDecoder {
    fn recorded_event(&mut self, line: TranscriptLine) -> Vec<Event> {
        let mut events = Vec::new();
        if let Some(count) = line.payload.info.last_token_usage.of_message() {
            events.push(Event::Tokens { message: None, count });
        }
        if line.payload.kind.as_deref() == Some("item_completed") {
            self.has_items = true;
            if let Some(step) = line.payload.item.step() {
                events.push(timed(step, &line.timestamp));
            }
        }
        events
    }

    /// Reads a call or its output, as the model saw them. Older transcripts have nothing else.
    fn raw_call(&mut self, line: TranscriptLine) -> Vec<Event> {
        let payload = line.payload;
        let Some(kind) = payload.kind else { return Vec::new() };
        if kind.ends_with("_call") {
            let arguments = payload.arguments.and_then(|text| serde_json::from_str(&text).ok());
            self.pending.add(&payload.call_id, Call { tool: payload.name, args: arguments.unwrap_or(payload.input) });
            return Vec::new();
        }
        let Some(call) = self.pending.take(&payload.call_id) else { return Vec::new() };
        let output = words(&payload.output);
        let failed = tells_of_failure(&output);
        vec![timed(call.ended(output, failed), &line.timestamp)]
    }
}

/// A line of the live stream about one item.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ItemLine {
    #[serde(deserialize_with = "lenient::object")]
    item: Item,
    timestamp: Value,
}

impl ItemLine {
    fn started(self) -> Vec<Event> {
        let item = self.item;
        let activity = match (item.kind.as_deref(), item.tool) {
            (Some("command_execution"), _) => {
                Activity::Tool { name: "Bash".into(), input: json!({"command": item.command}) }
            }
            (Some("mcp_tool_call"), Value::String(name)) => Activity::Tool { name, input: item.arguments },
            _ => return Vec::new(),
        };
        vec![Event::Activity(activity)]
    }

    fn completed(self) -> Vec<Event> {
        let mut events = Vec::new();
        if let Some(activity) = self.item.completed_activity() {
            if let Activity::Said(words) = &activity {
                events.push(Event::Answer(words.clone()));
            }
            events.push(Event::Activity(activity));
        }
        if let Some(step) = self.item.step() {
            events.push(timed(step, &self.timestamp));
        }
        events
    }
}

/// A message, a command, an edit or a call of an MCP tool. Each kind has only some of the fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    /// In snake case in the live stream, and in camel case in a transcript.
    #[serde(rename = "type", deserialize_with = "lenient::value")]
    kind: Option<String>,
    id: Value,
    status: Value,
    #[serde(deserialize_with = "lenient::value")]
    text: Option<String>,

    /// A shell line, or the words that run one.
    command: Value,
    exit_code: Value,
    aggregated_output: Value,

    /// A list of the files in the live stream, and each file's change by its path in a transcript.
    changes: Value,

    tool: Value,
    arguments: Value,
    result: Value,
    error: Value,
}

impl Item {
    fn completed_activity(&self) -> Option<Activity> {
        match self.kind.as_deref()? {
            "agent_message" => Some(Activity::Said(self.text.clone()?)),
            "file_change" => {
                Some(Activity::Tool { name: "Edit".into(), input: json!({"file_path": self.changes[0]["path"]}) })
            }
            "command_execution" if self.status == "failed" => {
                Some(Activity::ToolFailed(format!("Exit code {} {}", self.exit_code, self.aggregated_output.as_str()?)))
            }
            _ => None,
        }
    }

    /// The step that a completed item is, if it is a tool call.
    fn step(&self) -> Option<Step> {
        let failed = self.status == "failed" || self.exit_code.as_i64().is_some_and(|code| code != 0);
        match self.kind.as_ref()?.replace('_', "").to_lowercase().as_str() {
            "commandexecution" => {
                let command = self.command.as_array().and_then(|words| words.last()).unwrap_or(&self.command);
                let mut output = words(&self.aggregated_output);
                if failed {
                    output = format!("Exit code {}\n{output}", self.exit_code);
                }
                Some(Call { tool: "Bash".into(), args: json!({"command": command}) }.ended(output, failed))
            }
            "filechange" => {
                Some(Call { tool: "apply_patch".into(), args: self.patch_args() }.ended(words(&self.status), failed))
            }
            "mcptoolcall" => {
                let output = words(&self.error) + &words(&self.result);
                Some(Call { tool: words(&self.tool), args: self.arguments.clone() }.ended(output, failed))
            }
            _ => None,
        }
    }

    fn patch_args(&self) -> Value {
        if let Some(changes) = self.changes.as_object()
            && changes.len() == 1
            && let Some((path, change)) = changes.iter().next()
        {
            return json!({"path": path, "diff": change["unified_diff"], "content": change["content"]});
        }
        // The live stream names the files and not the text, so each edit must be taken as a new one.
        json!({"path": self.changes[0]["path"], "changes": self.changes, "item": self.id})
    }
}

/// The last line of the live stream.
#[derive(Default, Deserialize)]
#[serde(default)]
struct TurnLine {
    #[serde(deserialize_with = "lenient::object")]
    usage: Tokens,
    #[serde(deserialize_with = "lenient::object")]
    error: TurnError,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TurnError {
    #[serde(deserialize_with = "lenient::value")]
    message: Option<String>,
}

impl TurnLine {
    fn completed(self) -> Vec<Event> {
        vec![Event::Total(Usage { tokens: self.usage.of_turn(), usd: None }), Event::Finished]
    }

    fn failed(self) -> Vec<Event> {
        let message = self.error.message.as_deref().unwrap_or(Fault::NO_MESSAGE);
        let mut fault = Fault::from_message(message, None);
        if let Fault::Limited { until, .. } = &mut fault {
            *until = reset_time(message, &ZonedDateTime::now());
        }
        vec![Event::Failed(fault)]
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    /// Includes those that were read from the cache.
    #[serde(deserialize_with = "lenient::value")]
    input_tokens: Option<u64>,
    #[serde(deserialize_with = "lenient::value")]
    cached_input_tokens: u64,
    #[serde(deserialize_with = "lenient::value")]
    output_tokens: Option<u64>,
}

impl Tokens {
    /// A turn's total, which is unknown unless its input is known.
    fn of_turn(&self) -> Option<u64> {
        let fresh_input = self.input_tokens?.saturating_sub(self.cached_input_tokens);
        Some(fresh_input.saturating_add(self.output_tokens.unwrap_or(0)))
    }

    /// As much as is known of one message's count.
    fn of_message(&self) -> Option<u64> {
        Some(sum_of_known([self.input_tokens, self.output_tokens])?.saturating_sub(self.cached_input_tokens))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TranscriptLine {
    #[serde(deserialize_with = "lenient::object")]
    payload: Payload,
    timestamp: Value,
}

/// A completed item, a count of tokens, a raw call or its output. Each kind has only some of the fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    #[serde(rename = "type", deserialize_with = "lenient::value")]
    kind: Option<String>,
    #[serde(deserialize_with = "lenient::object")]
    item: Item,
    #[serde(deserialize_with = "lenient::object")]
    info: TokenInfo,

    call_id: Value,
    #[serde(deserialize_with = "lenient::value")]
    name: String,
    /// A function's arguments, as JSON in a string.
    #[serde(deserialize_with = "lenient::value")]
    arguments: Option<String>,
    /// What a custom tool is given in their place.
    input: Value,
    output: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TokenInfo {
    #[serde(deserialize_with = "lenient::object")]
    last_token_usage: Tokens,
}

fn words(value: &Value) -> String {
    Step::words_of(value).unwrap_or_default()
}

fn timed(step: Step, timestamp: &Value) -> Event {
    Event::Step(Step { at_ms: Step::instant_of(timestamp), ..step })
}

/// Whether a raw call's output gives an exit code other than 0.
fn tells_of_failure(output: &str) -> bool {
    let marks = ["exited with code ", "Exit code: ", "\"exit_code\":"];
    marks.iter().find_map(|mark| output.split_once(mark)).is_some_and(|(_, code)| !code.starts_with('0'))
}

/// Reads when a limit ends from `Try again at 3:04 PM.` or `try again at Jan 2nd, 2027 3:04 PM.`, in local time.
fn reset_time(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let (_, typed) = message.rsplit_once("again at ")?;
    let mut typed = typed.trim_end_matches('.').to_owned();
    for ordinal in ["st,", "nd,", "rd,", "th,"] {
        typed = typed.replace(ordinal, ",");
    }
    let minute = match civil::DateTime::strptime("%b %d, %Y %I:%M %p", &typed) {
        Ok(minute) => minute,
        Err(_) => now.date().to_datetime(civil::Time::strptime("%I:%M %p", &typed).ok()?),
    };
    let start = minute.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp();
    // The seconds are left out, so the limit may last to the end of that minute.
    start.checked_add(Duration::from_secs(59)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_usage_limit_s_reset_is_read_in_local_time() {
        let now: ZonedDateTime = "2027-01-01T10:00+02:00[+02:00]".parse().unwrap();
        let reset = |message| reset_time(message, &now).map(|time| time.to_string());
        assert_eq!(reset("Limit hit. Try again at 3:04 PM.").as_deref(), Some("2027-01-01T13:04:59Z"));
        assert_eq!(reset("or try again at Jan 2nd, 2027 9:00 AM.").as_deref(), Some("2027-01-02T07:00:59Z"));
        assert_eq!(reset("Try again later."), None);
    }

    #[test]
    fn an_odd_field_loses_nothing_else_of_its_line() {
        let mut decoder = Codex.decoder();
        let command = json!({"type": "item.completed", "new": 1, "item": {
            "type": "command_execution", "command": "ls", "text": [], "exit_code": "none", "aggregated_output": 7,
        }});
        let step =
            Step { tool: "Bash".into(), args: json!({"command": "ls"}), result: Some("7".into()), ..Step::default() };
        assert_eq!(decoder.decode(&command), [Event::Step(step)]);

        let end =
            json!({"type": "turn.completed", "error": "", "usage": {"input_tokens": 9, "cached_input_tokens": -1}});
        assert_eq!(decoder.decode(&end), [Event::Total(Usage { tokens: Some(9), usd: None }), Event::Finished]);

        let failure = json!({"type": "turn.failed", "error": "broke"});
        assert_eq!(decoder.decode(&failure), [Event::Failed(Fault::Other(Fault::NO_MESSAGE.into()))]);
    }
}
