//! The driver for Claude Code. Its live stream and its transcripts have the same messages.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::assignment::{Assignment, Task};
use super::driver::{Decoder, Driver};
use super::event::{Activity, Event};
use super::fault::Fault;
use super::lenient;
use super::login::{Loan, LoginQuirks, Terms};
use super::steps::{Call, PendingCalls};
use super::usage::{Usage, sum_of_known};
use crate::breaker::Step;
use crate::host::env;

/// How the result opens of a call that Claude Code did not let finish. It says nothing of what the model tried.
const CANCELLED: [&str; 5] = [
    "Cancelled: ",
    "Sibling tool call errored",
    "Error: Streaming fallback",
    "[Request interrupted",
    "The user doesn't want to take this action right now",
];

#[derive(Debug)]
pub struct Claude;

impl Driver for Claude {
    fn arguments(&self, assignment: Option<&Assignment<'_>>) -> Vec<String> {
        let permissions = match assignment.map(|assignment| assignment.task) {
            Some(Task::Answer { .. }) => ["--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob"],
            Some(Task::Build) | None => ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"],
        };
        let mut words = Vec::from(["-p", "--output-format", "stream-json", "--verbose"].map(String::from));
        words.extend(permissions.map(String::from));
        let Some(assignment) = assignment else { return words };

        words.push(match assignment.task {
            Task::Build => format!("--add-dir={}", assignment.mail.display()),
            Task::Answer { schema } => format!("--json-schema={schema}"),
        });
        // These outrank the checkout's settings, which an agent may have written.
        let mut settings = Map::new();
        // Its own sandbox cannot start inside ours.
        if assignment.is_confined {
            settings.insert("sandbox".into(), json!({"enabled": false}));
        }
        if !assignment.grants.connectors {
            settings.insert("env".into(), json!({"ENABLE_CLAUDEAI_MCP_SERVERS": "false"}));
        }
        words.push(format!("--settings={}", Value::Object(settings)));
        words.push(format!("--max-budget-usd={:.4}", assignment.usd_left.max(0.0001)));
        if let Some(tools) = assignment.tools {
            words.push(format!("--tools={}", tools.join(",")));
        }
        for server in &assignment.grants.mcp {
            words.push(format!("--allowedTools=mcp__{server}"));
        }
        if let Some(model) = assignment.model {
            words.push(format!("--model={model}"));
        }
        if let Some(conversation) = assignment.resume {
            words.push(format!("--resume={conversation}"));
        }
        words
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(ClaudeDecoder::default())
    }
}

impl LoginQuirks for Claude {
    /// Its `.claude.json` holds a Console login and the user's MCP servers, among much that is no agent's business.
    fn extend_loan(&self, loan: &mut Loan, terms: &Terms<'_>) {
        let Some(folder) = env::folder("CLAUDE_CONFIG_DIR", "") else { return };
        let Some(state) = loan.read_settings(&folder.join(".claude.json")) else { return };
        let mut lent = Map::new();
        for key in ["primaryApiKey", "oauthAccount"] {
            if terms.with_stored_login && !state[key].is_null() {
                lent.insert(key.to_owned(), state[key].clone());
            }
        }
        if lent.contains_key("primaryApiKey") {
            loan.note_source("its Console login");
        }
        let of_the_project = &state["projects"][terms.project.to_string_lossy().as_ref()];
        let mut servers = Map::new();
        for scope in [&state, of_the_project] {
            servers.extend(scope["mcpServers"].as_object().into_iter().flatten().map(|(k, v)| (k.clone(), v.clone())));
        }
        loan.keep_granted_servers(&mut servers, terms);
        lent.insert("mcpServers".to_owned(), servers.into());
        loan.add_file(".claude/.claude.json", Value::Object(lent).to_string());
    }

    /// The factory renews a helper's key, so Claude need not keep it for minutes more.
    fn adapt_settings(&self, settings: &mut Value, loan: &mut Loan, _: &Terms<'_>) {
        const KEY_LIFE: &str = "CLAUDE_CODE_API_KEY_HELPER_TTL_MS";
        if !settings["apiKeyHelper"].is_string() {
            return;
        }
        if let Some(milliseconds) = loan.variable(KEY_LIFE).and_then(|typed| typed.parse().ok()) {
            loan.key_life = Duration::from_millis(milliseconds);
        }
        loan.variables.insert(KEY_LIFE.to_owned(), "1000".to_owned());
    }
}

#[derive(Default)]
struct ClaudeDecoder {
    pending: PendingCalls,
    /// The ids of the subagents that are working.
    subagents: HashSet<String>,
}

impl Decoder for ClaudeDecoder {
    fn decode(&mut self, line: &Value) -> Vec<Event> {
        match line["type"].as_str() {
            Some("assistant" | "user") => self.message(lenient::read(line)),
            Some("system") => self.system(line),
            Some("rate_limit_event") => lenient::read::<RateLimitLine>(line).events(),
            Some("result") => {
                let mut events = lenient::read::<ResultLine>(line).events();
                // A subagent that works in the background will wake it for another turn.
                events.retain(|event| *event != Event::Finished || self.subagents.is_empty());
                events
            }
            _ => Vec::new(),
        }
    }
}

impl ClaudeDecoder {
    fn system(&mut self, line: &Value) -> Vec<Event> {
        let task = line["task_id"].to_string();
        match line["subtype"].as_str() {
            Some("init") => {
                return Vec::from_iter(line["session_id"].as_str().map(|id| Event::Conversation(id.into())));
            }
            Some("api_retry") => return lenient::read::<RetryLine>(line).events(),
            // A shell in the background may be a server, which never ends.
            Some("task_started") if line["task_type"] != "local_bash" => _ = self.subagents.insert(task),
            Some("task_notification") => _ = self.subagents.remove(&task),
            _ => {}
        }
        Vec::new()
    }

    fn message(&mut self, line: MessageLine) -> Vec<Event> {
        let mut events = Vec::new();
        let message = Some(line.message.id).filter(|id| !id.is_empty());
        // Each block of a message repeats its usage. The result gives the true total.
        if message.is_some()
            && let Some(count) = line.message.usage.sum()
        {
            events.push(Event::Tokens { message: message.clone(), count });
        }
        let subagent = Step::words_of(&line.parent_tool_use_id).or_else(|| Step::words_of(&line.agent_id));
        for block in line.message.content {
            if let Some(activity) = block.activity() {
                events.push(Event::Activity(activity));
            }
            if block.kind == BlockKind::ToolUse {
                let call = Call { tool: block.name.unwrap_or_default(), args: block.input, message: message.clone() };
                self.pending.add(&block.id, call);
            } else if let Some(call) = self.pending.take(&block.tool_use_id)
                && !block.was_cancelled(&line.tool_result_meta)
            {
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
    #[serde(deserialize_with = "lenient::objects")]
    tool_result_meta: Vec<ResultNote>,
}

/// What Claude Code itself says of one call's result.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ResultNote {
    id: Value,
    /// Why the call did not run to its end.
    #[serde(deserialize_with = "lenient::value")]
    non_execution_kind: Option<String>,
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
    #[serde(alias = "inputTokens", deserialize_with = "lenient::value")]
    input_tokens: Option<u64>,
    #[serde(alias = "outputTokens", deserialize_with = "lenient::value")]
    output_tokens: Option<u64>,
    #[serde(alias = "cacheCreationInputTokens", deserialize_with = "lenient::value")]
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

    /// A call that a rule or a hook denied is no such call: asking for it again is a loop.
    fn was_cancelled(&self, notes: &[ResultNote]) -> bool {
        if !self.is_error {
            return false;
        }
        let note = notes.iter().find(|note| note.id == self.tool_use_id);
        let kind = note.and_then(|note| note.non_execution_kind.as_deref());
        let output = self.tool_output();
        let words = output.trim_start_matches("<tool_use_error>");
        matches!(kind, Some("cancelled" | "interrupted")) || CANCELLED.iter().any(|start| words.starts_with(start))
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
    /// How often this request has failed, counted from 1.
    #[serde(deserialize_with = "lenient::value")]
    attempt: Option<u64>,
}

impl RetryLine {
    /// Left alone, it would retry a bad key for three minutes. One retry is what it takes to renew a token.
    fn events(self) -> Vec<Event> {
        let describe = |error| format!("{error} (HTTP {})", self.error_status);
        match self.error.as_deref() {
            _ if self.attempt == Some(1) => Vec::new(),
            Some(error @ "authentication_failed") => vec![Event::Failed(Fault::Account(describe(error)))],
            Some(error @ "billing_error") => vec![Event::Failed(Fault::Unpaid(describe(error)))],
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
    /// The tokens of the whole conversation, by model. `usage` leaves out subagents and earlier turns.
    #[serde(rename = "modelUsage", deserialize_with = "lenient::value")]
    model_usage: BTreeMap<String, Tokens>,
    structured_output: Value,
}

impl ResultLine {
    fn events(self) -> Vec<Event> {
        let tokens = sum_of_known(self.model_usage.values().map(Tokens::sum)).or(self.usage.sum());
        let usage = Usage { tokens, usd: self.total_cost_usd };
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
    use super::*;

    #[test]
    fn a_call_that_claude_cancelled_is_no_step_and_one_that_it_denied_is() {
        for (content, kind, is_step) in [
            ("<tool_use_error>Cancelled: parallel tool call Bash(make) errored</tool_use_error>", None, false),
            ("<tool_use_error>Sibling tool call errored</tool_use_error>", None, false),
            ("stopped", Some("interrupted"), false),
            ("Permission to use Bash has been denied", Some("permission-rule"), true),
            ("Exit code 1\nCancelled: by the test", None, true),
        ] {
            let mut decoder = Claude.decoder();
            decoder.decode(&json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "t"}]}}));
            let events = decoder.decode(&json!({
                "type": "user",
                "message": {"content": [{"type": "tool_result", "tool_use_id": "t", "is_error": true, "content": content}]},
                "tool_result_meta": [{"id": "t", "non_execution_kind": kind}],
            }));
            assert_eq!(events.iter().any(|event| matches!(event, Event::Step(_))), is_step, "{content}");
        }
    }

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
        let step = Step {
            tool: "Bash".into(),
            result: Some("ok".into()),
            message: Some("m1".into()),
            at_ms: Some(2000),
            ..Step::default()
        };
        assert_eq!(decoder.decode(&result), [Event::Step(step)]);

        let end = json!({"type": "result", "is_error": true, "result": 0, "errors": ["broke", 1], "total_cost_usd": 2});
        let events = decoder.decode(&end);
        assert_eq!(events[0], Event::Total(Usage { tokens: None, usd: Some(2.0) }));
        assert_eq!(events[2], Event::Failed(Fault::Other("broke".into())));
        assert_eq!(decoder.decode(&json!({"type": "unheard_of"})), []);
    }
}
