//! The driver for Codex. Its live stream and its transcripts wrap the same items in different lines.

use std::path::Path;
use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime, civil};
use serde::Deserialize;
use serde_json::{Value, json};

use super::assignment::{Assignment, SCHEMA_FILE, Task};
use super::driver::{Decoder, Driver};
use super::event::{Activity, Event};
use super::fault::Fault;
use super::lenient;
use super::login::{Loan, LoginQuirks, Terms};
use super::steps::{Call, Messages, PendingCalls};
use super::usage::{Usage, sum_of_known};
use crate::breaker::Step;
use crate::host::{env, fs};

#[derive(Debug)]
pub struct Codex;

impl Driver for Codex {
    fn arguments(&self, assignment: Option<&Assignment<'_>>) -> Vec<String> {
        let sandbox = match assignment {
            // Its own sandbox fails inside ours, and then every command fails while it reports success.
            Some(Assignment { is_confined: true, .. }) => "danger-full-access",
            Some(Assignment { task: Task::Answer { .. }, .. }) => "read-only",
            Some(Assignment { task: Task::Build, .. }) | None => "workspace-write",
        };
        let mut words =
            Vec::from(["exec", "--json", "-s", sandbox, "-c", r#"approval_policy="never""#].map(String::from));
        if let Some(Assignment { task, model, mail, grants, resume, .. }) = assignment {
            words.extend(["-c", "features.plugins=false"].map(String::from));
            if !grants.connectors {
                words.extend(["-c", "features.apps=false"].map(String::from));
            }
            words.push(match task {
                Task::Build => format!("--add-dir={}", mail.display()),
                Task::Answer { .. } => format!("--output-schema={}", mail.join(SCHEMA_FILE).display()),
            });
            if let Some(model) = model {
                words.push(format!("--model={model}"));
            }
            if let Some(conversation) = resume {
                words.extend(["resume", conversation].map(String::from));
            }
        }
        words.push("-".into());
        words
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(CodexDecoder::default())
    }

    /// A turn that is cut short never gives its total, but the transcript has one after each message.
    fn recorded_usage(&self, home: &Path, conversation: &str) -> Option<Usage> {
        let ending = format!("{conversation}.jsonl");
        let sessions = home.join(".codex/sessions");
        let mut files = fs::walk(&sessions, 4).flatten();
        let file = files.find(|file| file.file_name().to_string_lossy().ends_with(&ending))?;
        let transcript = fs::read_nofollow(home, file.path().strip_prefix(home).ok()?.to_str()?, 256 * fs::MIB)?;
        let mut counts = transcript.lines().rev().filter(|line| line.contains("\"total_token_usage\""));
        let tokens = counts.find_map(|line| {
            let line: Value = serde_json::from_str(line).ok()?;
            lenient::read::<TranscriptLine>(&line).payload.info.total_token_usage.of_turn()
        });
        Some(Usage { tokens: Some(tokens?), usd: None })
    }
}

impl LoginQuirks for Codex {
    /// The provider in use may take its token from a command, or its AWS login from a profile.
    fn adapt_settings(&self, config: &mut Value, loan: &mut Loan, terms: &Terms<'_>) {
        if config["cli_auth_credentials_store"] == "keyring" {
            config["cli_auth_credentials_store"] = "file".into();
        }
        let name = config["model_provider"].as_str().unwrap_or("openai").to_owned();
        // The keys of the others are no part of its login.
        if let Some(Value::Object(providers)) = config.get_mut("model_providers") {
            providers.retain(|other, _| *other == name);
        }
        let described = &config["model_providers"][&name];
        if name != "openai" && described["requires_openai_auth"] != true {
            loan.note_source(format!("its provider {name}"));
        }
        loan.required.extend(described["env_key"].as_str().map(str::to_owned));
        let Some(provider) = config.get_mut("model_providers").and_then(|all| all.get_mut(&name)) else { return };
        if let Some(profile) = provider["aws"]["profile"].as_str() {
            loan.variables.insert("AWS_PROFILE".to_owned(), profile.to_owned());
        }
        let Some(auth) = provider.get_mut("auth").and_then(Value::as_object_mut) else { return };
        let Some(program) = auth.get("command").and_then(Value::as_str) else { return };
        let arguments = auth.get("args").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        let command = [program].into_iter().chain(arguments).map(str::to_owned).collect();
        let folder = auth.get("cwd").and_then(Value::as_str).map(env::expand);
        let Some(key_file) = loan.add_helper(command, folder, terms) else { return };
        if let Some(milliseconds @ 1..) = auth.get("refresh_interval_ms").and_then(Value::as_u64) {
            loan.key_life = Duration::from_millis(milliseconds);
        }
        let reads_the_file = json!({"command": "cat", "args": [key_file], "refresh_interval_ms": 1000});
        provider["auth"] = reads_the_file;
    }
}

#[derive(Default)]
struct CodexDecoder {
    pending: PendingCalls,
    /// The message of each item that has started.
    started: PendingCalls<Option<String>>,
    /// Calls with no result between them are of one message.
    messages: Messages,
    /// Whether the transcript has items. One that does reports each command twice: as an item, and as a raw call.
    has_items: bool,
}

impl Decoder for CodexDecoder {
    fn decode(&mut self, line: &Value) -> Vec<Event> {
        match line["type"].as_str() {
            Some("thread.started") => {
                Vec::from_iter(line["thread_id"].as_str().map(|id| Event::Conversation(id.into())))
            }
            Some("item.started") => {
                let line: ItemLine = lenient::read(line);
                self.started.add(&line.item.id, self.messages.current());
                line.started()
            }
            Some("item.completed") => {
                let line: ItemLine = lenient::read(line);
                self.messages.part();
                let message = self.started.take(&line.item.id).flatten();
                line.completed(message)
            }
            Some("turn.completed") => lenient::read::<TurnLine>(line).completed(),
            Some("turn.failed") => lenient::read::<TurnLine>(line).failed(),
            Some("event_msg") => self.recorded_event(lenient::read(line)),
            Some("response_item") => self.raw_call(lenient::read(line)),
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
            let message = self.started.take(&line.payload.item.id).flatten();
            if let Some(step) = line.payload.item.step(message) {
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
            let message = self.messages.current();
            self.started.add(&payload.call_id, message.clone());
            let call = Call { tool: payload.name, args: arguments.unwrap_or(payload.input), message };
            self.pending.add(&payload.call_id, call);
            return Vec::new();
        }
        self.messages.part();
        let Some(call) = self.pending.take(&payload.call_id).filter(|_| !self.has_items) else { return Vec::new() };
        let output = words(&payload.output);
        if was_aborted(&output) {
            return Vec::new();
        }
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

    fn completed(self, message: Option<String>) -> Vec<Event> {
        let mut events = Vec::new();
        if let Some(activity) = self.item.completed_activity() {
            if let Activity::Said(words) = &activity {
                events.push(Event::Answer(words.clone()));
            }
            events.push(Event::Activity(activity));
        }
        if let Some(step) = self.item.step(message) {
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
    fn step(&self, message: Option<String>) -> Option<Step> {
        let failed = self.status == "failed" || self.exit_code.as_i64().is_some_and(|code| code != 0);
        match self.kind.as_ref()?.replace('_', "").to_lowercase().as_str() {
            "commandexecution" => {
                let command = self.command.as_array().and_then(|words| words.last()).unwrap_or(&self.command);
                let mut output = words(&self.aggregated_output);
                if failed {
                    output = format!("Exit code {}\n{output}", self.exit_code);
                }
                Some(Call { tool: "Bash".into(), args: json!({"command": command}), message }.ended(output, failed))
            }
            "filechange" => Some(
                Call { tool: "apply_patch".into(), args: self.patch_args(), message }
                    .ended(words(&self.status), failed),
            ),
            "mcptoolcall" => {
                let output = words(&self.error) + &words(&self.result);
                Some(Call { tool: words(&self.tool), args: self.arguments.clone(), message }.ended(output, failed))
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
    #[serde(deserialize_with = "lenient::object")]
    total_token_usage: Tokens,
}

fn words(value: &Value) -> String {
    Step::words_of(value).unwrap_or_default()
}

fn timed(step: Step, timestamp: &Value) -> Event {
    Event::Step(Step { at_ms: Step::instant_of(timestamp), ..step })
}

/// Whether Codex itself ended a raw call. What it says of that is the whole output, or follows the call's time.
fn was_aborted(output: &str) -> bool {
    let mut lines = output.lines().filter(|line| !line.starts_with("Wall time"));
    lines.next().is_some_and(|line| line == "aborted" || line.starts_with("aborted by user"))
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
