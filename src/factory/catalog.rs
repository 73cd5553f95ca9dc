//! The catalog of agent loops: the built-in ones, with the project's own laid over them.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::agent::Agent;
use crate::base::code::Code;
use crate::base::embedded::{ADAPTERS, CATALOG};
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::{suggest, yaml};
use crate::config::project;
use crate::config::project::Project;
use crate::engine::Definition;
use crate::factory::prompt;
use crate::host::fs;
use crate::host::fs::MIB;
use crate::proof::toolchain::Toolchain;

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
        let is_yaml = |name: &str| [".yaml", ".yml"].iter().any(|ending| name.to_lowercase().ends_with(ending));
        for name in CATALOG.names().filter(|name| is_yaml(name)) {
            catalog.add("built-in", Ok(CATALOG.text(name).to_owned()));
        }
        if let Some(project) = project {
            for name in fs::names_in(&project.path(project::LOOPS)).iter().filter(|name| is_yaml(name)) {
                let path = format!("{}/{name}", project::LOOPS);
                catalog.add(
                    &path,
                    project.read_text(&path, MIB).map(|text| text.map(|text| text.content).unwrap_or_default()),
                );
            }
        }
        catalog
    }

    fn add(&mut self, source: &str, content: Result<String, Finding>) {
        match content.and_then(|content| self.parse(source, &content)) {
            Ok(found) => self.loops.extend(found.map(|found| (found.id.clone(), found))),
            Err(finding) => self.findings.push(finding.at(source)),
        }
    }

    /// `None` for a state-machine definition, which may share the folder.
    fn parse(&self, source: &str, content: &str) -> Result<Option<Loop>, Finding> {
        let node = yaml::parse(content, 1)?;
        if node.get("states").or(node.get("transitions")).is_some() {
            return Ok(None);
        }
        let found: Loop = node.read()?;
        crate::spec::SpecId::parse(&found.id)
            .map_err(|reason| Finding::error(Code::BadId, node.line, reason).hint("rename it"))?;
        let check = found.check.replace("{{ test_command }}", &self.test_command);
        Ok(Some(Loop { source: source.to_owned(), check, ..found }))
    }

    pub fn get(&self, id: &str) -> Result<&Loop> {
        // A broken override must not pass for the built-in loop that it was meant to replace.
        let own_file = |finding: &&Finding| finding.path.starts_with(&format!("{}/{id}.", project::LOOPS));
        if let Some(finding) = self.findings.iter().find(own_file) {
            return Err(finding.clone().into());
        }
        self.loops.get(id).ok_or_else(|| {
            let nearest = suggest::most_like(id, self.loops.keys().map(String::as_str));
            Error::usage(Code::NoSuchLoop, format!("no loop is named `{id}`")).hint(
                nearest.map_or("list them with `loop-factory loops list`".into(), |id| format!("did you mean `{id}`?")),
            )
        })
    }

    /// The loop's frame, around its own guidance if it has any: `<id>.md`, beside the YAML file.
    pub fn prompt(&self, chosen: &Loop, agent: &Agent) -> Result<String> {
        let name = format!("{}.md", chosen.id);
        let path = format!("{}/{name}", project::LOOPS);
        let own = self.project.as_ref().map(|project| project.read_text(&path, MIB)).transpose()?.flatten();
        let source = own.map_or_else(|| CATALOG.text(&name).to_owned(), |text| text.with_lf());
        let mut values = json!({"this": chosen, "agent": prompt::agent_values(agent)});
        values["guidance"] = prompt::render(&path, &source, &values)?.trim().into();
        Ok(prompt::render("built-in", ADAPTERS.text("prompts/loop.md"), &values)?)
    }
}

/// The text of a sound state-machine definition: a file, else the one with that id in `factory/loops`, else the built-in one.
pub fn definition_source(project: Option<&Project>, cwd: &std::path::Path, name: &str) -> Result<String> {
    let sound = |source: String, path: &str| match Definition::examine(&source).into_iter().find(Finding::is_error) {
        Some(error) => Err(error.at(path).into()),
        None => Ok(source),
    };
    if let Some(text) = cwd
        .join(name)
        .is_file()
        .then(|| fs::read_text(&cwd.join(name), MIB))
        .transpose()
        .map_err(|finding| finding.at(name))?
        .flatten()
    {
        return sound(text.with_lf(), name);
    }
    if name == crate::factory::lifecycle::DEFINITION.id {
        return Ok(CATALOG.text(crate::factory::lifecycle::FILE).to_owned());
    }
    let read = |project: &Project, file: String| {
        let path = format!("{}/{file}", project::LOOPS);
        let source = project.read_text(&path, MIB).ok()??.with_lf();
        let has_the_id = yaml::parse(&source, 1)
            .is_ok_and(|node| node.get("states").is_some() && node.get("id").and_then(|id| id.text()) == Some(name));
        has_the_id.then(|| sound(source, &path))
    };
    let found = project.and_then(|project| {
        fs::names_in(&project.path(project::LOOPS)).into_iter().find_map(|file| read(project, file))
    });
    found.unwrap_or_else(|| {
        Err(Error::usage(Code::NoSuchLoop, format!("no definition is named `{name}`"))
            .hint("name a file, or run `loop-factory loops validate FILE`"))
    })
}
