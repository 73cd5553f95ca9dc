//! `factory/known-failures.toml`: tests that a person has recorded as failing already.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::host::fs;
use crate::project::{self, Project};
use crate::settings::parse_toml;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct KnownFailures {
    version: u32,
    pub tests: BTreeSet<String>,
}

impl KnownFailures {
    pub fn load(project: &Project) -> Result<Self, Finding> {
        let Some(text) = project.read_text(project::KNOWN_FAILURES, 8 * fs::MIB)? else { return Ok(Self::default()) };
        parse_toml(&text.content).map_err(|finding| finding.at(project::KNOWN_FAILURES))
    }

    pub fn save(project: &Project, tests: BTreeSet<String>) -> Result<()> {
        let text = toml::to_string_pretty(&Self { version: 1, tests });
        fs::write(&project.path(project::KNOWN_FAILURES), text.map_err(|cause| Error::failed("io", cause.to_string()))?)
    }
}
