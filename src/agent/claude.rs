//! The driver for Claude Code. Its live stream and its transcripts have the same messages.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::assignment::{Assignment, Task, verdict_schema};
use super::driver::{Decoder, Driver};
use super::event::{Activity, Event};
use super::fault::Fault;
use super::lenient;
use super::steps::{Call, PendingCalls};
use super::usage::{Usage, sum_of_known};
use crate::breaker::Step;

#[derive(Debug)]
pub struct Claude;

impl Driver for Claude {
    fn arguments(&self, assignment: Option<&Assignment<'_>>) -> Vec<String> {
        let permissions = match assignment.map(|assignment| assignment.task) {
            Some(Task::Review) => ["--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob"],
            Some(Task::Build) | None => ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"],
        };
        let mut words = Vec::from(["-p", "--output-format", "stream-json", "--verbose"].map(String::from));
        words.extend(permissions.map(String::from));
        let Some(assignment) = assignment else { return words };

        words.push(match assignment.task {
            Task::Build => format!("--add-dir={}", assignment.mail.display()),
            Task::Review => format!("--json-schema={}", verdict_schema()),
        });
        // Its own sandbox cannot start inside ours.
        if assignment.is_confined {
            words.push(r#"--settings={"sandbox":{"enabled":false}}"#.into());
        }
        words.push(format!("--max-budget-usd={:.4}", assignment.usd_left.max(0.0001)));
        if let Some(tools) = assignment.tools {
            words.push(format!("--tools={}", tools.join(",")));
        }
        if let Some(model) = assignment.model {
            words.push(format!("--model={model}"));
        }
        words
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(ClaudeDecoder::default())
    }
}

#[derive(Default)]
struct ClaudeDecoder {
    pending: PendingCalls,
}

impl Decoder for ClaudeDecoder {
    fn decode(&mut self, line: &Value) -> Vec<Event> {
        match line["type"].as_str() {
            Some("assistant" | "user") => self.message(lenient::read(line)),
            Some("system") if line["subtype"] == "api_retry" => lenient::read::<RetryLine>(line).events(),
            Some("rate_limit_event") => lenient::read::<RateLimitLine>(line).events(),
            Some("result") => lenient::read::<ResultLine>(line).events(),
            _ => Vec::new(),
        }
    }
}

impl ClaudeDecoder {
    fn message(&mut self, line: MessageLine) -> Vec<Event> {
        let mut events = Vec::new();
        // Each block of a message repeats its usage. The result gives the true total.
        if !line.message.id.is_empty()
            && let Some(count) = line.message.usage.sum()
        {
            events.push(Event::Tokens { message: Some(line.message.id), count });
        }
        let subagent = Step::words_of(&line.parent_tool_use_id).or_else(|| Step::words_of(&line.agent_id));
        for block in line.message.content {
            if let Some(activity) = block.activity() {
                events.push(Event::Activity(activity));
            }
            if block.kind == BlockKind::ToolUse {
                self.pending.add(&block.id, Call { tool: block.name.unwrap_or_default(), args: block.input });
            } else if let Some(call) = self.pending.take(&block.tool_use_id) {
                let mut step = call.ended(block.tool_output(), block.is_error);
                step.agent.clone_from(&subagent);
                step.at_ms = Step::instant_of(&line.timestamp);
                events.push(Event::Step(step));
            }
        }
        events
    }
}

/// A message of the model, or the results of its tool calls.
#[derive(Default, Deserialize)]
#[serde(default)]
struct MessageLine {
    #[serde(deserialize_with = "lenient::object")]
    message: Message,
    /// Names the subagent in a live stream.
    parent_tool_use_id: Value,
    /// Names the subagent in a transcript.
    #[serde(rename = "agentId")]
    agent_id: Value,
    timestamp: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    #[serde(deserialize_with = "lenient::value")]
    id: String,
    #[serde(deserialize_with = "lenient::object")]
    usage: Tokens,
    #[serde(deserialize_with = "lenient::objects")]
    content: Vec<Block>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    #[serde(deserialize_with = "lenient::value")]
    input_tokens: Option<u64>,
    #[serde(deserialize_with = "lenient::value")]
    output_tokens: Option<u64>,
    #[serde(deserialize_with = "lenient::value")]
    cache_creation_input_tokens: Option<u64>,
}

impl Tokens {
    fn sum(&self) -> Option<u64> {
        sum_of_known([self.input_tokens, self.output_tokens, self.cache_creation_input_tokens])
    }
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum BlockKind {
    Text,
    ToolUse,
    ToolResult,
    #[default]
    Other,
}

/// One part of a message. Each kind has only some of the fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    #[serde(rename = "type", deserialize_with = "lenient::value")]
    kind: BlockKind,
    #[serde(deserialize_with = "lenient::value")]
    text: Option<String>,

    id: Value,
    #[serde(deserialize_with = "lenient::value")]
    name: Option<String>,
    input: Value,

    tool_use_id: Value,
    #[serde(deserialize_with = "lenient::value")]
    is_error: bool,
    /// What the tool gave: text, or a list of blocks.
    content: Value,
}

impl Block {
    fn activity(&self) -> Option<Activity> {
        match self.kind {
            BlockKind::Text => Some(Activity::Said(self.text.clone()?)),
            BlockKind::ToolUse => Some(Activity::Tool { name: self.name.clone()?, input: self.input.clone() }),
            BlockKind::ToolResult if self.is_error => {
                let error = self.content.as_str().or(self.content[0]["text"].as_str())?;
                Some(Activity::ToolFailed(error.to_owned()))
            }
            BlockKind::ToolResult | BlockKind::Other => None,
        }
    }

    /// What the tool gave, without the reminders that Claude Code appends, which come and go.
    fn tool_output(&self) -> String {
        let first_text = &self.content[0]["text"];
        let is_one_text = first_text.is_string() && self.content[1].is_null();
        let mut output = Step::words_of(if is_one_text { first_text } else { &self.content }).unwrap_or_default();
        if let Some(reminder) = output.find("<system-reminder>") {
            output.truncate(reminder);
        }
        output
    }
}

/// A request has failed, and will be tried again.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RetryLine {
    #[serde(deserialize_with = "lenient::value")]
    error: Option<String>,
    error_status: Value,
}

impl RetryLine {
    fn events(self) -> Vec<Event> {
        match self.error.as_deref() {
            // Left alone, it would retry a bad key for three minutes.
            Some(error @ ("authentication_failed" | "billing_error")) => {
                vec![Event::Failed(Fault::Account(format!("{error} (HTTP {})", self.error_status)))]
            }
            _ => Vec::new(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RateLimitLine {
    #[serde(deserialize_with = "lenient::object")]
    rate_limit_info: RateLimit,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RateLimit {
    #[serde(deserialize_with = "lenient::value")]
    status: Option<String>,
    #[serde(rename = "resetsAt", deserialize_with = "lenient::value")]
    resets_at_second: Option<i64>,
}

impl RateLimitLine {
    fn events(self) -> Vec<Event> {
        let limit = self.rate_limit_info;
        if limit.status.as_deref() != Some("rejected") {
            return Vec::new();
        }
        vec![Event::LimitResets(limit.resets_at_second.and_then(|second| Timestamp::from_second(second).ok()))]
    }
}

/// The last line of a stream.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ResultLine {
    /// After an API failure it still says `success`, so only `is_error` tells.
    #[serde(deserialize_with = "lenient::value")]
    subtype: Option<String>,
    #[serde(deserialize_with = "lenient::value")]
    is_error: bool,
    #[serde(deserialize_with = "lenient::value")]
    result: Option<String>,
    #[serde(deserialize_with = "lenient::value")]
    errors: Vec<Value>,
    #[serde(deserialize_with = "lenient::value")]
    api_error_status: Option<u64>,
    #[serde(deserialize_with = "lenient::value")]
    total_cost_usd: Option<f64>,
    #[serde(deserialize_with = "lenient::object")]
    usage: Tokens,
    structured_output: Value,
}

impl ResultLine {
    fn events(self) -> Vec<Event> {
        let usage = Usage { tokens: self.usage.sum(), usd: self.total_cost_usd };
        let answer = match &self.result {
            _ if self.structured_output.is_object() => self.structured_output.to_string(),
            Some(words) if !self.is_error => words.clone(),
            _ => String::new(),
        };
        let ending = if self.is_error { Event::Failed(self.fault()) } else { Event::Finished };
        vec![Event::Total(usage), Event::Answer(answer), ending]
    }

    fn fault(&self) -> Fault {
        let first_error = self.errors.first().and_then(Value::as_str);
        let subtype = self.subtype.as_deref();
        let message = self.result.as_deref().or(first_error).or(subtype).unwrap_or(Fault::NO_MESSAGE);
        match Fault::from_message(message, self.api_error_status) {
            Fault::Limited { message: short, .. } => Fault::Limited { message: short, until: reset_time(message) },
            _ if subtype == Some("error_max_budget_usd") => Fault::Spent("it reached its budget of dollars".into()),
            fault => fault,
        }
    }
}

/// Reads when a limit ends from a message that closes with `|` and a Unix time.
fn reset_time(message: &str) -> Option<Timestamp> {
    let (_, second) = message.rsplit_once('|')?;
    Timestamp::from_second(second.trim().parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_odd_field_or_block_loses_nothing_else_of_its_line() {
        let mut decoder = Claude.decoder();
        let call = json!({"type": "assistant", "new": 1, "message": {
            "id": "m1",
            "usage": {"input_tokens": "many", "output_tokens": 5},
            "content": [7, ["text", "no"], {"type": "thinking"}, {"type": "tool_use", "id": 1, "name": "Bash", "text": 3}],
        }});
        let tool = Activity::Tool { name: "Bash".into(), input: Value::Null };
        assert_eq!(
            decoder.decode(&call),
            [Event::Tokens { message: Some("m1".into()), count: 5 }, Event::Activity(tool)]
        );

        let result = json!({"type": "user", "timestamp": 2, "message": {"id": 4, "usage": [1, 2], "content": [
            {"type": "tool_result", "tool_use_id": 1, "is_error": "no", "content": "ok<system-reminder>x"},
        ]}});
        let step = Step { tool: "Bash".into(), result: Some("ok".into()), at_ms: Some(2000), ..Step::default() };
        assert_eq!(decoder.decode(&result), [Event::Step(step)]);

        let end = json!({"type": "result", "is_error": true, "result": 0, "errors": ["broke", 1], "total_cost_usd": 2});
        let events = decoder.decode(&end);
        assert_eq!(events[0], Event::Total(Usage { tokens: None, usd: Some(2.0) }));
        assert_eq!(events[2], Event::Failed(Fault::Other("broke".into())));
        assert_eq!(decoder.decode(&json!({"type": "unheard_of"})), []);
    }
}
