//! What `adapters` and `init` print under `--json`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::finding::Finding;
use crate::factory::Initialised;
use crate::features::adapters::Plan;

#[derive(Serialize, JsonSchema)]
pub struct InitOutput<'a> {
    #[serde(flatten)]
    pub initialised: &'a Initialised,
    pub adapters: &'a [Plan],
}

/// The output of `adapters install` and of `adapters uninstall`.
#[derive(Serialize, JsonSchema)]
pub struct InstallOutput<'a> {
    pub dry_run: bool,
    pub adapters: &'a [Plan],
}

#[derive(Serialize, JsonSchema)]
pub struct StatusOutput<'a> {
    pub ok: bool,
    pub findings: &'a [Finding],
    pub adapters: &'a [Plan],
}
