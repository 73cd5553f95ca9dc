//! One tool call and how it ended.

use serde::Deserialize;
use serde_json::Value;

use super::digest::digest;
use super::normalise;
use super::normalise::Depth;
use crate::base::text;
use crate::host::clock;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Step {
    pub tool: String,
    #[serde(default)]
    pub args: Value,
    /// What went wrong, or `None` on success.
    #[serde(default, deserialize_with = "words")]
    pub error: Option<String>,
    #[serde(default, deserialize_with = "words")]
    pub result: Option<String>,
    /// The subagent, if it was one's.
    #[serde(default, alias = "agent_id", alias = "subagent", deserialize_with = "words")]
    pub agent: Option<String>,
    /// Any name for the model's message that asked for it, if that is known.
    #[serde(skip)]
    pub message: Option<String>,
    /// Any name for the state of the files.
    #[serde(default, deserialize_with = "words")]
    pub tree: Option<String>,
    #[serde(default, alias = "timestamp", alias = "time", alias = "ts", rename = "at", deserialize_with = "instant")]
    pub at_ms: Option<i64>,
}

fn words<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Step::words_of(&Value::deserialize(deserializer)?))
}

fn instant<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<i64>, D::Error> {
    Ok(Step::instant_of(&Value::deserialize(deserializer)?))
}

impl Step {
    /// Any JSON value as text. Null, `false` and a blank string count as none.
    pub fn words_of(value: &Value) -> Option<String> {
        match value {
            Value::Null | Value::Bool(false) => None,
            Value::String(words) if words.trim().is_empty() => None,
            Value::String(words) => Some(words.clone()),
            other => Some(other.to_string()),
        }
    }

    /// Milliseconds since the epoch, from an ISO time, or from seconds or milliseconds.
    pub fn instant_of(value: &Value) -> Option<i64> {
        let Some(number) = value.as_f64() else { return clock::ms_of(value.as_str()?) };
        let is_seconds = number < 1e11;
        let milliseconds = if is_seconds { number * 1000.0 } else { number };
        Some(milliseconds as i64)
    }

    pub fn normalised_args(&self) -> Value {
        self.args_at(Depth::Full)
    }

    fn args_at(&self, depth: Depth) -> Value {
        // Arguments may come as a string that holds JSON.
        let decoded: Option<Value> = match self.args.as_str() {
            Some(text) if text.starts_with('{') => serde_json::from_str(text).ok(),
            _ => None,
        };
        match decoded.as_ref().unwrap_or(&self.args) {
            Value::Null => Value::Object(Default::default()),
            args => normalise::value(args, depth),
        }
    }

    pub fn normalised_error(&self) -> Option<String> {
        self.error.as_deref().map(normalise::error)
    }

    /// The call's digest, which is the same for calls that differ only in what is volatile.
    pub fn call(&self) -> u64 {
        self.call_at(Depth::Full)
    }

    pub(super) fn call_at(&self, depth: Depth) -> u64 {
        digest(&[&self.tool, &self.args_at(depth).to_string()])
    }

    /// The first of these arguments that is text.
    pub(super) fn text_under(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.args[key].as_str())
    }

    /// Whether the reply says that something is still under way.
    pub(super) fn says_not_yet(&self) -> bool {
        const NOT_YET: [&str; 12] = [
            "running",
            "pending",
            "queued",
            "in progress",
            "in_progress",
            "building",
            "compiling",
            "waiting",
            "not ready",
            "starting",
            "processing",
            "deploying",
        ];
        const LONGEST_REPLY: usize = 2000;
        let Some(reply) = self.error.as_deref().or(self.result.as_deref()) else { return false };
        if reply.len() > LONGEST_REPLY {
            return false;
        }
        let reply = reply.to_lowercase();
        let holds = |words: &[&str]| words.iter().any(|word| reply.contains(word));
        holds(&NOT_YET) && !holds(&["fail", "error", "panic", "passed", "cannot", "not running"])
    }

    /// The tool's name, cut to what cannot be a command line, so that it is safe to store.
    pub fn tool_name(&self) -> String {
        let name = self.tool.trim().split(|c: char| !c.is_alphanumeric() && !"_-.:/".contains(c)).next();
        text::shorten(name.filter(|name| !name.is_empty()).unwrap_or("a tool"), 64)
    }

    /// What the call was about: its command, its path or the like, or else all its arguments.
    pub fn subject(&self) -> String {
        let named = self.text_under(&["command", "cmd", "file_path", "path", "file", "pattern", "url", "query"]);
        if let Some(text) = named.or(self.args.as_str()) {
            return text.to_owned();
        }
        Self::words_of(&self.args).filter(|args| args != "{}").unwrap_or_default()
    }
}
