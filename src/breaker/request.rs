//! A step as the API, the command line and MCP are given it, checked field by field.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::{Knowledge, Limits, Step};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::host::mask::Mask;

const MAX_NAME: usize = 200;

pub struct Request {
    pub run_id: String,
    pub step: Step,
    pub knowledge: Knowledge,
    pub limits: Limits,
}

fn bad_field(field: &str, must_be: &str) -> Error {
    Error::usage(Code::ApiBadRequest, format!("`{field}` must be {must_be}")).hint(format!("correct `{field}`"))
}

impl Request {
    pub const FAILURES: RangeInclusive<u32> = 2..=20;
    pub const REPEATS: RangeInclusive<u32> = 3..=50;

    /// Unknown fields are ignored, and a null is as good as none.
    pub fn read(body: &Value, defaults: Limits) -> Result<Self> {
        let text = |field: &str| match &body[field] {
            words @ (Value::Null | Value::String(_)) => Ok(Step::words_of(words)),
            _ => Err(bad_field(field, "a string")),
        };
        let limit = |field: &str, range: RangeInclusive<u32>, default: u32| {
            let whole = body[field].as_f64().filter(|number| number.fract() == 0.0).map(|number| number as u32);
            let given = whole.filter(|number| range.contains(number)).or(body[field].is_null().then_some(default));
            given.ok_or_else(|| bad_field(field, &format!("a whole number from {} to {}", range.start(), range.end())))
        };
        let (run_id, tool, args) = (Self::name(body, "run_id")?, Self::name(body, "tool")?, body["args"].clone());
        if !matches!(args, Value::Null | Value::Object(_) | Value::String(_)) {
            return Err(bad_field("args", "an object or a string"));
        }
        let step = Step {
            tool,
            args,
            error: text("error")?,
            result: text("result")?,
            agent: text("agent")?,
            tree: text("tree")?,
            at_ms: None,
        };
        let limits = Limits {
            max_failures: limit("max_failures", Self::FAILURES, defaults.max_failures)?,
            max_repeats: limit("max_repeats", Self::REPEATS, defaults.max_repeats)?,
            ..defaults
        };
        let knowledge =
            if body["result"].is_null() && step.tree.is_none() { Knowledge::Calls } else { Knowledge::Results };
        Ok(Self { run_id, step, knowledge, limits })
    }

    pub fn name(body: &Value, field: &str) -> Result<String> {
        let name = body[field].as_str().filter(|name| (1..=MAX_NAME).contains(&name.chars().count()));
        name.map(str::to_owned).ok_or_else(|| bad_field(field, "a string of 1 to 200 characters"))
    }

    /// As it was fingerprinted.
    pub fn understood(&self) -> Value {
        let Self { run_id, step, limits, .. } = self;
        let error = step.normalised_error().map(|error| Mask::default().apply(&error));
        let mut understood = json!({"run_id": run_id, "tool": step.tool, "error": error, "max_failures": limits.max_failures, "max_repeats": limits.max_repeats});
        understood["args"] = step.normalised_args();
        understood
    }
}
