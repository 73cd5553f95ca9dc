//! The catalog of agent loops: the built-in ones, with the project's own laid over them.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use super::definitions::definition_source;
use crate::agent::Agent;
use crate::base::code::Code;
use crate::base::embedded::{ADAPTERS, CATALOG};
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::{suggest, yaml};
use crate::config::project;
use crate::config::project::Project;
use crate::factory::prompt;
use crate::factory::prompt::AgentValues;
use crate::host::fs;
use crate::host::fs::MIB;
use crate::proof::toolchain::Toolchain;
use crate::spec::SpecId;

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    Manual,
    Interval,
    Event,
}

impl Trigger {
    pub fn name(self) -> &'static str {
        match self {
            Self::Manual => "manual",
            Self::Interval => "interval",
            Self::Event => "event",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Loop {
    pub id: String,
    pub title: String,
    #[serde(default)]
    pub description: String,
    pub trigger: Trigger,
    pub max_iterations: NonZeroU32,
    /// A shell line. `{{ test_command }}` stands for the project's own.
    pub check: String,
    pub exit_condition: String,
    pub first_step: String,
    #[serde(skip_deserializing)]
    pub source: String,
}

pub struct Catalog {
    pub loops: BTreeMap<String, Loop>,
    /// Files that could not be read, which hide no others.
    pub findings: Vec<Finding>,
    project: Option<Project>,
    test_command: String,
}

impl Catalog {
    pub fn load(project: Option<&Project>) -> Self {
        let detected = project.and_then(|project| Toolchain::detect(&project.root).test);
        let test_command = detected.unwrap_or_else(|| "make test".into());
        let mut catalog =
            Self { loops: BTreeMap::new(), findings: Vec::new(), project: project.cloned(), test_command };
        for name in CATALOG.names().filter(|name| is_yaml(name)) {
            catalog.add("built-in", Ok(CATALOG.text(name).to_owned()));
        }
        if let Some(project) = project {
            for name in fs::names_in(&project.path(project::LOOPS)).iter().filter(|name| is_yaml(name)) {
                let path = format!("{}/{name}", project::LOOPS);
                let content =
                    project.read_text(&path, MIB).map(|text| text.map(|text| text.content).unwrap_or_default());
                catalog.add(&path, content);
            }
        }
        catalog
    }

    fn add(&mut self, source: &str, content: Result<String, Finding>) {
        match content.and_then(|content| self.parse(source, &content)) {
            Ok(Some(found)) => {
                self.loops.insert(found.id.clone(), found);
            }
            Ok(None) => {}
            Err(finding) => self.findings.push(finding.at(source)),
        }
    }

    /// Reads a loop. `None` for a state-machine definition, which may share the folder.
    fn parse(&self, source: &str, content: &str) -> Result<Option<Loop>, Finding> {
        let node = yaml::parse(content, 1)?;
        if node.get("states").or(node.get("transitions")).is_some() {
            return Ok(None);
        }
        let found: Loop = node.read()?;
        SpecId::parse(&found.id).map_err(|reason| Finding::error(Code::BadId, node.line, reason).hint("rename it"))?;
        let check = found.check.replace("{{ test_command }}", &self.test_command);
        Ok(Some(Loop { source: source.to_owned(), check, ..found }))
    }

    pub fn get(&self, id: &str) -> Result<&Loop> {
        // A broken override must not pass for the built-in loop that it was meant to replace.
        let own_file = |finding: &&Finding| finding.path.starts_with(&format!("{}/{id}.", project::LOOPS));
        if let Some(finding) = self.findings.iter().find(own_file) {
            return Err(finding.clone().into());
        }
        if let Some(found) = self.loops.get(id) {
            return Ok(found);
        }
        let hint = match suggest::most_like(id, self.loops.keys().map(String::as_str)) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => "list them with `loop-factory loops list`".to_owned(),
        };
        Err(Error::usage(Code::NoSuchLoop, format!("no loop is named `{id}`")).hint(hint))
    }

    /// The loop's frame, around its own guidance if it has any: `<id>.md`, beside the YAML file.
    pub fn prompt(&self, chosen: &Loop, agent: &Agent) -> Result<String> {
        let name = format!("{}.md", chosen.id);
        let path = format!("{}/{name}", project::LOOPS);
        let own = match &self.project {
            Some(project) => project.read_text(&path, MIB)?,
            None => None,
        };
        let source = own.map_or_else(|| CATALOG.text(&name).to_owned(), |text| text.with_lf());
        let mut values = LoopValues { this: chosen, agent: prompt::agent_values(agent), guidance: None };
        let guidance = prompt::render(&path, &source, &json!(values))?;
        values.guidance = Some(guidance.trim());
        Ok(prompt::render("built-in", ADAPTERS.text("prompts/loop.md"), &json!(values))?)
    }
}

/// The values for a loop's templates.
#[derive(Serialize)]
struct LoopValues<'a> {
    this: &'a Loop,
    agent: AgentValues<'a>,
    /// The loop's own guidance, once that is rendered.
    #[serde(skip_serializing_if = "Option::is_none")]
    guidance: Option<&'a str>,
}

fn is_yaml(name: &str) -> bool {
    let name = name.to_lowercase();
    name.ends_with(".yaml") || name.ends_with(".yml")
}
