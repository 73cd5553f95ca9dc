//! One tool call and how it ended, and what kind of act it is.

use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::normalise;
use super::normalise::Depth;
use crate::base::{shell, text};

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Step {
    pub tool: String,
    #[serde(default)]
    pub args: Value,
    /// `None` on success.
    #[serde(default, deserialize_with = "words")]
    pub error: Option<String>,
    #[serde(default, deserialize_with = "words")]
    pub result: Option<String>,
    /// The subagent, if it was one's.
    #[serde(default, alias = "agent_id", alias = "subagent", deserialize_with = "words")]
    pub agent: Option<String>,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Look,
    Wait,
    Edit,
    /// Puts files back as they were.
    Revert,
    /// Anything else, which may have changed something.
    Act,
}

pub(super) fn digest(parts: &[&str]) -> u64 {
    let hash = parts.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0])).finalize();
    hash.iter().take(6).fold(0, |number, byte| number << 8 | u64::from(*byte))
}

impl Step {
    /// Nothing, `false` and an empty string are no words.
    pub fn words_of(value: &Value) -> Option<String> {
        match value {
            Value::Null | Value::Bool(false) => None,
            Value::String(words) => Some(words.clone()).filter(|words| !words.trim().is_empty()),
            other => Some(other.to_string()),
        }
    }

    /// From an ISO time, or from seconds or milliseconds.
    pub fn instant_of(value: &Value) -> Option<i64> {
        let number = value.as_f64().map(|number| if number < 1e11 { number * 1000.0 } else { number } as i64);
        number.or_else(|| crate::host::clock::ms_of(value.as_str()?))
    }

    pub fn normalised_args(&self) -> Value {
        self.args_at(Depth::Full)
    }

    fn args_at(&self, depth: Depth) -> Value {
        let inner =
            self.args.as_str().filter(|text| text.starts_with('{')).and_then(|text| serde_json::from_str(text).ok());
        match inner.as_ref().unwrap_or(&self.args) {
            Value::Null => Value::Object(Default::default()),
            args => normalise::value(args, depth),
        }
    }

    pub fn normalised_error(&self) -> Option<String> {
        self.error.as_deref().map(normalise::error)
    }

    /// The same for calls that differ only in what is volatile.
    pub fn call(&self) -> u64 {
        self.call_at(Depth::Full)
    }

    pub(super) fn call_at(&self, depth: Depth) -> u64 {
        digest(&[&self.tool, &self.args_at(depth).to_string()])
    }

    pub(super) fn text_under(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.args[key].as_str())
    }

    fn is_named(&self, names: &str) -> bool {
        let tool = self.tool.rsplit("__").next().unwrap_or_default().to_lowercase();
        names.split(' ').any(|name| tool.contains(name))
    }

    pub(super) fn kind(&self) -> Kind {
        if self.is_named("wait poll sleep monitor bashoutput taskoutput write_stdin") {
            return Kind::Wait;
        }
        if self.is_named("edit write patch replace create_file") && !self.is_named("todo") {
            return Kind::Edit;
        }
        let Some(script) = self
            .text_under(&["command", "cmd"])
            .or(self.args.as_str().filter(|_| self.is_named("bash shell exec run")))
        else {
            let looks = self
                .is_named("read get list search grep glob fetch view find query status todo plan think screenshot")
                || self.tool.eq_ignore_ascii_case("ls");
            return if looks { Kind::Look } else { Kind::Act };
        };
        let commands = shell::commands(script);
        let any = |program: &str, verbs: &[&str]| {
            commands.iter().any(|command| {
                command.program() == program && command.operands().iter().take(2).any(|verb| verbs.contains(verb))
            })
        };
        if commands.iter().any(|command| ["sleep", "wait"].contains(&command.program()))
            || any("gh", &["watch"])
            || any("kubectl", &["wait"])
        {
            Kind::Wait
        } else if any("git", &["checkout", "restore", "stash", "reset", "revert"]) {
            Kind::Revert
        } else if commands.iter().all(shell::Command::only_reads) {
            Kind::Look
        } else {
            Kind::Act
        }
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
        let reply = self
            .error
            .as_deref()
            .or(self.result.as_deref())
            .filter(|reply| reply.len() <= 2000)
            .unwrap_or_default()
            .to_lowercase();
        let holds = |words: &[&str]| words.iter().any(|word| reply.contains(word));
        holds(&NOT_YET) && !holds(&["fail", "error", "panic", "passed", "cannot", "not running"])
    }

    /// The tool's name, cut to what cannot be a command line, so that it is safe to store.
    pub fn tool_name(&self) -> String {
        let name = self.tool.trim().split(|c: char| !c.is_alphanumeric() && !"_-.:/".contains(c)).next();
        text::shorten(name.filter(|name| !name.is_empty()).unwrap_or("a tool"), 64)
    }

    /// What the call was about.
    pub fn subject(&self) -> String {
        let known = self
            .text_under(&["command", "cmd", "file_path", "path", "file", "pattern", "url", "query"])
            .or(self.args.as_str());
        known.map_or_else(|| Self::words_of(&self.args).filter(|args| args != "{}").unwrap_or_default(), str::to_owned)
    }
}
