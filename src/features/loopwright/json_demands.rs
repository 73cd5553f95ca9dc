//! The check behind `assert-json`.

use serde_json::Value;

use crate::base::code::Code;
use crate::base::error::{Error, Result};

/// What `json-artifact.v1` asks of a file.
pub struct JsonDemands {
    pub has: Vec<String>,
    /// The values that it must hold, each as `KEY=VALUE`.
    pub equals: Vec<String>,
}

impl JsonDemands {
    pub fn judge(&self, content: &str) -> Result<()> {
        let object: serde_json::Map<String, Value> =
            serde_json::from_str(content).map_err(|cause| unmet(format!("it is no JSON object: {cause}")))?;
        let mut faults = Vec::new();
        for key in &self.has {
            if !object.contains_key(key) {
                faults.push(format!("it has no `{key}`"));
            }
        }
        for pair in &self.equals {
            let (key, wanted) = pair.split_once('=').unwrap_or((pair, ""));
            if object.get(key).map(as_text).as_deref() != Some(wanted) {
                faults.push(format!("`{key}` is not {wanted}"));
            }
        }
        if faults.is_empty() { Ok(()) } else { Err(unmet(faults.join("; "))) }
    }
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn unmet(why: String) -> Error {
    Error::failed(Code::Unmet, why).hint("correct the file")
}
