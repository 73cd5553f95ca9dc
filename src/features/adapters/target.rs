//! What an adapter can be installed for, and what its `adapter.yaml` says to install.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use clap::builder::PossibleValue;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};

use super::loop_file::LoopFile;
use crate::agent::BuiltIn;
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::yaml;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Agent(BuiltIn),
    Github,
}

/// An `adapters/NAME/adapter.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    #[serde(default)]
    pub at_repository_root: bool,
    /// It reads the skills in `.agents/skills`, which several agents share.
    #[serde(default)]
    pub reads_shared_skills: bool,
    /// Each path of its own, and its template.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    pub hooks: Option<Hooks>,
    each_loop: Option<LoopFile>,
    pub yours_to_do: String,
}

#[derive(Deserialize)]
pub struct Hooks {
    pub file: String,
    pub events: Vec<String>,
}

impl Target {
    /// Every target: the agents, and then GitHub.
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Target>> = LazyLock::new(|| Target::agents().chain([Target::Github]).collect());
        &ALL
    }

    pub fn agents() -> impl Iterator<Item = Self> {
        BuiltIn::all().iter().copied().map(Self::Agent)
    }

    /// What users call it, and its folder in `adapters/`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Agent(agent) => agent.name,
            Self::Github => "github",
        }
    }

    /// The file that `arch sync` writes for it for each loop of a map, if there is one.
    pub fn loop_file(self) -> Result<Option<LoopFile>> {
        Ok(self.description()?.each_loop)
    }

    pub(super) fn description(self) -> Result<Description> {
        let source = ADAPTERS.text(&format!("{}/adapter.yaml", self.name()));
        Ok(yaml::parse(source, 1)?.read()?)
    }
}

impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl JsonSchema for Target {
    fn schema_name() -> Cow<'static, str> {
        "Target".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let names: Vec<&str> = Self::all().iter().map(|target| target.name()).collect();
        json_schema!({"type": "string", "enum": names})
    }
}

impl clap::ValueEnum for Target {
    fn value_variants<'a>() -> &'a [Self] {
        Self::all()
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_target_s_description_can_be_read_and_its_templates_exist() {
        for target in Target::all() {
            let description = target.description().unwrap_or_else(|error| panic!("{target:?}: {}", error.message));
            let mut templates: Vec<String> = description.files.into_values().collect();
            if let Some(file) = description.each_loop {
                assert!(file.path("x").contains('/') && file.path("x") != file.path("y"), "{target:?}");
                templates.push(file.template);
            }
            for template in templates {
                assert!(!ADAPTERS.text(&template).is_empty(), "there is no {template}");
            }
        }
    }
}
