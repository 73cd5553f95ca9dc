//! A step as the API, the command line and MCP are given it, checked field by field.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::{Knowledge, Limits, Step};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::host::mask;

const MAX_NAME: usize = 200;

/// A step to check, with the run that it belongs to and the limits to hold it to.
pub struct Request {
    pub run_id: String,
    pub step: Step,
    pub knowledge: Knowledge,
    pub limits: Limits,
}

impl Request {
    pub const FAILURES: RangeInclusive<u32> = 2..=20;
    pub const REPEATS: RangeInclusive<u32> = 3..=50;

    /// Reads a JSON body. Unknown fields are ignored, and a null is as good as none.
    pub fn read(body: &Value, defaults: Limits) -> Result<Self> {
        let run_id = Self::name(body, "run_id")?;
        let step = Step {
            message: None,
            tool: Self::name(body, "tool")?,
            args: arguments(body)?,
            error: optional_text(body, "error")?,
            result: optional_text(body, "result")?,
            agent: optional_text(body, "agent")?,
            tree: optional_text(body, "tree")?,
            at_ms: None,
        };
        let limits = Limits {
            max_failures: optional_limit(body, "max_failures", Self::FAILURES)?.unwrap_or(defaults.max_failures),
            max_repeats: optional_limit(body, "max_repeats", Self::REPEATS)?.unwrap_or(defaults.max_repeats),
            ..defaults
        };
        let knowledge =
            if body["result"].is_null() && step.tree.is_none() { Knowledge::Calls } else { Knowledge::Results };
        Ok(Self { run_id, step, knowledge, limits })
    }

    /// Reads a field that must name something, such as a run or a tool.
    pub fn name(body: &Value, field: &str) -> Result<String> {
        match body[field].as_str() {
            Some(name) if (1..=MAX_NAME).contains(&name.chars().count()) => Ok(name.to_owned()),
            _ => Err(bad_field(field, "a string of 1 to 200 characters")),
        }
    }

    /// The request as it was fingerprinted, to show to its sender.
    pub fn understood(&self) -> Value {
        let error = self.step.normalised_error().map(|error| mask::shaped(&error).into_owned());
        let mut understood = json!({
            "run_id": self.run_id,
            "tool": self.step.tool,
            "error": error,
            "max_failures": self.limits.max_failures,
            "max_repeats": self.limits.max_repeats,
        });
        // The arguments can be large, and serialising them would copy them.
        understood["args"] = self.step.normalised_args();
        understood
    }
}

fn arguments(body: &Value) -> Result<Value> {
    match &body["args"] {
        args @ (Value::Null | Value::Object(_) | Value::String(_)) => Ok(args.clone()),
        _ => Err(bad_field("args", "an object or a string")),
    }
}

fn optional_text(body: &Value, field: &str) -> Result<Option<String>> {
    match &body[field] {
        words @ (Value::Null | Value::String(_)) => Ok(Step::words_of(words)),
        _ => Err(bad_field(field, "a string")),
    }
}

fn optional_limit(body: &Value, field: &str, range: RangeInclusive<u32>) -> Result<Option<u32>> {
    if body[field].is_null() {
        return Ok(None);
    }
    match body[field].as_f64() {
        Some(number) if number.fract() == 0.0 && range.contains(&(number as u32)) => Ok(Some(number as u32)),
        _ => Err(bad_field(field, &format!("a whole number from {} to {}", range.start(), range.end()))),
    }
}

fn bad_field(field: &str, must_be: &str) -> Error {
    Error::usage(Code::ApiBadRequest, format!("`{field}` must be {must_be}")).hint(format!("correct `{field}`"))
}
