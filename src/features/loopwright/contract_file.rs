//! The fields of a TaskContract and of a ControllerConfig that the factory honours.

use std::num::{NonZeroU32, NonZeroU64};

use serde::Deserialize;

use super::document::Metadata;
use super::registry_file::Digest;
use super::roles::{GivenStep, Role};
use super::work::Publishing;
use crate::spec::Scope;

#[derive(Deserialize)]
pub struct File<T> {
    pub metadata: Option<Metadata>,
    pub spec: T,
}

#[derive(Deserialize)]
pub struct Contract {
    pub goal: String,
    pub taskpack: Option<String>,
    pub target: Option<Target>,
    #[serde(default)]
    pub scope: Scope,
    #[serde(default)]
    pub roles: Vec<Role>,
    #[serde(default)]
    pub budgets: Budgets,
    pub steps: Vec<GivenStep>,
    pub acceptance: Option<Acceptance>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub base_revision: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Budgets {
    pub wall_time_ms: Option<NonZeroU64>,
    pub total_tokens: Option<NonZeroU64>,
    pub max_model_calls: Option<NonZeroU32>,
    pub max_implementation_repairs: Option<u32>,
    /// A limit that needs no keeping: steps run one at a time, which is within any.
    #[serde(rename = "maxConcurrency")]
    _concurrency: Option<NonZeroU32>,
}

#[derive(Deserialize)]
pub struct Acceptance {
    pub required: Vec<String>,
}

#[derive(Deserialize)]
pub struct Controller {
    pub registry: Pin,
    pub task: File<Contract>,
    #[serde(default)]
    pub profiles: Profiles,
    #[serde(default)]
    pub credentials: Vec<Credential>,
    pub controls: Option<Controls>,
    pub publication: Option<Publishing>,
}

#[derive(Deserialize)]
pub struct Pin {
    pub name: String,
    pub digest: Digest,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Profiles {
    pub roles: Vec<RoleProfile>,
    pub steps: Vec<StepProfile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RoleProfile {
    pub role_id: String,
    pub profile_ref: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StepProfile {
    pub step_id: String,
    pub handler_ref: String,
}

#[derive(Deserialize)]
pub struct Credential {
    #[serde(rename = "ref")]
    pub binding: String,
    pub template: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Controls {
    pub max_attempts: Option<NonZeroU32>,
}
