//! `factory/known-failures.toml`: tests that a person has recorded as failing already.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::config::project;
use crate::config::project::Project;
use crate::config::settings::parse_toml;
use crate::host::fs;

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
        let text = toml::to_string_pretty(&Self { version: 1, tests })
            .map_err(|cause| Error::failed(Code::Io, cause.to_string()))?;
        fs::write(&project.path(project::KNOWN_FAILURES), text)
    }
}
