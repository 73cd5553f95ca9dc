//! A condition on a transition, as a definition writes it.

use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Guard {
    pub id: String,
    pub severity: Severity,
    pub failure_message: Option<String>,
    pub evaluated_by: Option<Evaluator>,
    #[serde(default)]
    pub parameters: Parameters,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Evaluator {
    Runtime,
    Module,
    External,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Parameters {
    pub required_fields: Vec<String>,
    #[serde(alias = "minConfidence")]
    pub threshold: Option<f64>,
    pub cooldown_ms: u64,
    /// A shell line.
    #[serde(alias = "command")]
    pub run: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Hard,
    Soft,
}
