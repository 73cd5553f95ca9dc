//! `factory/known-failures.toml`: tests that a person has recorded as failing already.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TestReport;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::config::project;
use crate::config::project::Project;
use crate::config::settings::parse_toml;
use crate::host::fs;

/// How the file names its tests.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Naming {
    /// As each runner prints them, often with no file or package. Release 0.1 wrote these.
    #[default]
    Printed,
    Ids,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct KnownFailures {
    version: u32,
    names: Naming,
    pub tests: BTreeSet<String>,
}

impl KnownFailures {
    pub fn load(project: &Project) -> Result<Self, Finding> {
        let Some(text) = project.read_text(project::KNOWN_FAILURES, 8 * fs::MIB)? else { return Ok(Self::default()) };
        parse_toml(&text.content).map_err(|finding| finding.at(project::KNOWN_FAILURES))
    }

    pub fn save(project: &Project, tests: BTreeSet<String>) -> Result<()> {
        let text = toml::to_string_pretty(&Self { version: 1, names: Naming::Ids, tests })
            .map_err(|cause| Error::failed(Code::Io, cause.to_string()))?;
        fs::write(&project.path(project::KNOWN_FAILURES), text)
    }

    /// Which of a report's failures are known.
    pub fn among(&self, report: &TestReport) -> Known {
        let mut known = Known { ids: &report.failures & &self.tests, ambiguous: BTreeSet::new() };
        if self.names == Naming::Ids {
            return known;
        }
        let mut meanings: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (id, old_name) in report.old_names().filter(|(_, old_name)| self.tests.contains(*old_name)) {
            meanings.entry(old_name).or_default().push(id);
        }
        for (old_name, ids) in meanings {
            match ids[..] {
                [id] if report.failures.contains(id) => known.ids.insert(id.to_owned()),
                _ if ids.iter().any(|id| report.failures.contains(*id)) => {
                    known.ids.remove(old_name);
                    known.ambiguous.insert(old_name.to_owned())
                }
                _ => continue,
            };
        }
        known
    }
}

pub struct Known {
    pub ids: BTreeSet<String>,
    /// Old names that fit several tests, one of which failed. They excuse none.
    pub ambiguous: BTreeSet<String>,
}
