//! The check behind `assert-json`.

use serde_json::Value;

use crate::base::code::Code;
use crate::base::error::{Error, Result};

/// What `json-artifact.v1` asks of a file.
pub struct JsonDemands {
    pub has: Vec<String>,
    /// Each `KEY=VALUE`.
    pub equals: Vec<String>,
}

impl JsonDemands {
    pub fn judge(&self, content: &str) -> Result<()> {
        let fails = |why: String| Error::failed(Code::Unmet, why).hint("correct the file");
        let object: serde_json::Map<String, Value> =
            serde_json::from_str(content).map_err(|cause| fails(format!("it is no JSON object: {cause}")))?;
        let absent = self.has.iter().filter(|key| !object.contains_key(*key)).map(|key| format!("it has no `{key}`"));
        let is_unmet = |(key, wanted): &(&str, &str)| {
            object
                .get(*key)
                .is_none_or(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned) != *wanted)
        };
        let unequal = self.equals.iter().map(|pair| pair.split_once('=').unwrap_or((pair, ""))).filter(is_unmet);
        let faults: Vec<String> =
            absent.chain(unequal.map(|(key, wanted)| format!("`{key}` is not {wanted}"))).collect();
        if faults.is_empty() { Ok(()) } else { Err(fails(faults.join("; "))) }
    }
}
