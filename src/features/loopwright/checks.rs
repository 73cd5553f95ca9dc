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
    /// The factory holds every candidate to its scope anyway.
    Scope,
    NoChange,
}

pub fn compile(
    document: &Document,
    field: &str,
    id: &str,
    implementation: &str,
    given: &Parameters,
) -> Result<Compiled> {
    let missing = |key: &str| document.invalid(&format!("{field}.parameters"), &format!("it needs `{key}`"));
    let words = match implementation {
        "scope.v1" => return Ok(Compiled::Scope),
        "no-change.v1" => return Ok(Compiled::NoChange),
        "command.v1" => match (&given.script, &given.run) {
            (Some(script), None) => {
                let path = shell_word(&format!("./{}", script.as_str())).into_owned();
                let arguments =
                    given.args.iter().map(|argument| format!(" {}", shell_word(argument))).collect::<String>();
                format!("if [ -x {path} ]; then {path}{arguments}; else sh {path}{arguments}; fi")
            }
            (None, Some(line)) => line.trim().to_owned(),
            _ => return Err(missing("script")),
        },
        "json-artifact.v1" => {
            let required = given.required.iter().map(|key| format!("--has={key}"));
            let equal = given.equals.iter().map(|(key, value)| format!("--equals={key}={value}"));
            let path = format!("./{}", given.path.as_ref().ok_or_else(|| missing("path"))?.as_str());
            let words: Vec<String> =
                [path].into_iter().chain(required).chain(equal).map(|word| shell_word(&word).into_owned()).collect();
            format!("\"$LOOP_FACTORY_BINARY\" assert-json {}", words.join(" "))
        }
        _ => {
            let why = "the kinds are command.v1, json-artifact.v1, scope.v1 and no-change.v1";
            return Err(document.cannot_honour(&format!("{field}.implementation"), why));
        }
    };
    let env = if let Some(Variables::Given(values)) = &given.env { values.clone() } else { BTreeMap::new() };
    if given.args.iter().chain(env.values()).any(|word| word.contains("${")) {
        return Err(document.cannot_honour(&format!("{field}.parameters"), "nothing fills in `${...}`"));
    }
    Ok(Compiled::Command(Check { timeout: given.timeout_seconds, env, ..Check::shell(id, words) }))
}
