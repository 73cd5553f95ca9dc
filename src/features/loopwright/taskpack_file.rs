//! The fields of a Taskpack that the factory honours.

use std::num::{NonZeroU16, NonZeroU32, NonZeroU64};

use serde::Deserialize;

use super::checks::Parameters;
use super::decisions::Decisions;
use super::roles::{GivenStep, Role};
use super::work::Publishing;
use crate::spec::{InnerPath, Scope, TimeLimit};

#[derive(Deserialize)]
pub struct File {
    pub metadata: super::document::Metadata,
    pub spec: Taskpack,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Taskpack {
    pub goal: Goal,
    pub roles: Vec<Role>,
    pub steps: Vec<GivenStep>,
    pub models: Vec<Model>,
    pub scope: Scope,
    pub instructions: Vec<InnerPath>,
    pub proposal: Option<Ledger>,
    pub verification: Verification,
    pub publication: Option<Publishing>,
    pub memory: Option<Memory>,
    pub limits: Limits,
    pub sandbox: Sandbox,
    pub triggers: Option<Triggers>,
    pub decisions: Option<Decisions>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Goal {
    pub candidate: String,
    pub no_change: Option<String>,
}

#[derive(Deserialize)]
pub struct Model {
    pub provider: String,
    pub id: String,
}

/// The JSON file that the work must leave, which a check with no `path` of its own judges.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ledger {
    pub path: InnerPath,
    #[serde(default)]
    pub required_fields: Vec<String>,
    pub schema_version: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Verification {
    pub local_checks: Vec<LocalCheck>,
    pub external_gates: Vec<ExternalGate>,
}

#[derive(Deserialize)]
pub struct LocalCheck {
    pub id: String,
    pub implementation: String,
    pub parameters: Option<Parameters>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExternalGate {
    pub id: String,
    pub gate_id: Option<String>,
    pub endpoint_id: String,
    pub required: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Memory {
    pub directory: Option<InnerPath>,
    pub apply: Option<Apply>,
    pub ttl_days: Option<NonZeroU16>,
    pub max_entries: Option<NonZeroU32>,
    pub max_prompt_entries: Option<u32>,
}

#[derive(PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Apply {
    SeparatePullRequest,
    Disabled,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    pub wall_time_seconds: Option<TimeLimit>,
    pub total_tokens: Option<NonZeroU64>,
    pub max_model_calls: Option<NonZeroU32>,
    pub max_attempts: Option<NonZeroU32>,
    pub command_timeout_seconds: Option<TimeLimit>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sandbox {
    pub preferred_backends: Vec<String>,
    pub network_mode: Option<NetworkMode>,
    pub denied_read_paths: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NetworkMode {
    None,
    LoopbackOnly,
    AllowOutbound,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Triggers {
    pub schedule: bool,
    pub workflow_dispatch: bool,
    pub release_published: bool,
    pub comment_commands: Vec<String>,
    pub comment_prefixes: Vec<String>,
}
