//! Loopwright's kinds of check, as the factory's own.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::document::Document;
use crate::base::error::Result;
use crate::base::text::shell_word;
use crate::spec::{Check, InnerPath, TimeLimit};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Parameters {
    pub check_id: Option<String>,
    pub script: Option<InnerPath>,
    args: Vec<String>,
    /// A shell line, in place of a script.
    pub run: Option<String>,
    pub timeout_seconds: Option<TimeLimit>,
    pub env: Option<Variables>,
    pub path: Option<InnerPath>,
    pub required: Vec<String>,
    pub equals: BTreeMap<String, String>,
    pub endpoint_ref: Option<String>,
    pub gate_id: Option<String>,
    pub prompt: Option<String>,
    pub purpose: Option<super::roles::Purpose>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged)]
pub enum Variables {
    Given(BTreeMap<String, String>),
    FromHost(Vec<String>),
}

pub enum Compiled {
    Command(Check),
    /// A check of scope, which needs no command: the factory holds every candidate to its scope anyway.
    Scope,
    NoChange,
}

/// Compiles the check that a field of the document describes.
pub fn compile(
    document: &Document,
    field: &str,
    id: &str,
    implementation: &str,
    given: &Parameters,
) -> Result<Compiled> {
    let parameters_field = format!("{field}.parameters");
    let missing = |key: &str| document.invalid(&parameters_field, &format!("it needs `{key}`"));
    let line = match implementation {
        "scope.v1" => return Ok(Compiled::Scope),
        "no-change.v1" => return Ok(Compiled::NoChange),
        "command.v1" => given.command_line().ok_or_else(|| missing("script"))?,
        "json-artifact.v1" => given.assert_json_line().ok_or_else(|| missing("path"))?,
        _ => {
            let why = "the kinds are command.v1, json-artifact.v1, scope.v1 and no-change.v1";
            return Err(document.cannot_honour(&format!("{field}.implementation"), why));
        }
    };
    let env = match &given.env {
        Some(Variables::Given(values)) => values.clone(),
        Some(Variables::FromHost(_)) | None => BTreeMap::new(),
    };
    if given.args.iter().chain(env.values()).any(|word| word.contains("${")) {
        return Err(document.cannot_honour(&parameters_field, "nothing fills in `${...}`"));
    }
    Ok(Compiled::Command(Check { timeout: given.timeout_seconds, env, ..Check::shell(id, line) }))
}

impl Parameters {
    /// The shell line of a `command.v1`, which needs exactly one of `script` and `run`.
    fn command_line(&self) -> Option<String> {
        match (&self.script, &self.run) {
            (Some(script), None) => {
                let path = shell_word(&format!("./{}", script.as_str())).into_owned();
                let arguments: String = self.args.iter().map(|argument| format!(" {}", shell_word(argument))).collect();
                Some(format!("if [ -x {path} ]; then {path}{arguments}; else sh {path}{arguments}; fi"))
            }
            (None, Some(line)) => Some(line.trim().to_owned()),
            _ => None,
        }
    }

    /// The shell line of a `json-artifact.v1`, which needs a `path`.
    fn assert_json_line(&self) -> Option<String> {
        let mut words = vec![format!("./{}", self.path.as_ref()?.as_str())];
        words.extend(self.required.iter().map(|key| format!("--has={key}")));
        words.extend(self.equals.iter().map(|(key, value)| format!("--equals={key}={value}")));
        let quoted: Vec<_> = words.iter().map(|word| shell_word(word)).collect();
        Some(format!("\"$LOOP_FACTORY_BINARY\" assert-json {}", quoted.join(" ")))
    }
}
