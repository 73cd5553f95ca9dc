//! The map: which loops exist, which systems each reads and writes, and when it runs.

pub mod diagram;
mod lint;
pub mod schedule;
mod schema;
pub mod sync;
mod trigger;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
pub use trigger::Trigger;

use crate::base::code::Code;
use crate::base::embedded::ADAPTERS;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::yaml;
use crate::base::yaml::Node;
use crate::config::project;
use crate::config::project::Project;
use crate::host::fs;
use crate::spec::SpecId;

#[derive(Debug, Serialize, Deserialize)]
pub struct Map {
    pub id: String,
    pub name: Option<String>,
    pub description: Option<String>,
    pub systems: Vec<System>,
    pub loops: Vec<Loop>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct System {
    pub id: String,
    pub name: Option<String>,
    pub description: Option<String>,
    pub url: Option<String>,
    pub repository: Option<String>,
    pub connector: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Loop {
    pub id: String,
    pub name: Option<String>,
    pub description: Option<String>,
    pub owner: Option<String>,
    #[serde(default)]
    pub trigger: Vec<String>,
    pub observe: Vec<String>,
    pub act: Vec<String>,
    #[serde(alias = "instructions")]
    pub prompt: String,
    pub model: Option<String>,
    #[serde(default)]
    pub tools: Vec<String>,
}

impl Loop {
    /// With none, it is fired by hand.
    pub fn triggers(&self) -> Vec<Trigger> {
        let parsed = self.trigger.iter().filter_map(|typed| Trigger::parse(typed).ok());
        parsed.chain(self.trigger.is_empty().then_some(Trigger::Manual)).collect()
    }

    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Schema,
    Lint,
}

impl Map {
    /// The map if it meets the schema, and all that is wrong with it.
    pub fn examine(path: &Path, shown_as: &str, depth: Depth) -> Result<(Option<Self>, Vec<Finding>)> {
        let missing = || {
            Error::usage(Code::NoSuchPath, format!("cannot find {shown_as}"))
                .hint("name a map, or write one with `loop-factory arch init`")
        };
        let node: Result<Node, Finding> = match fs::read_text(path, fs::MIB) {
            Ok(text) => yaml::parse(&text.ok_or_else(missing)?.content, 1),
            Err(finding) => Err(finding),
        };
        let read = |node: Node| match schema::findings(&node) {
            findings if !findings.is_empty() => Ok((None, findings)),
            _ => node.read().map(|map| {
                let findings = if depth == Depth::Lint { lint::findings(&map, &node) } else { Vec::new() };
                (Some(map), findings)
            }),
        };
        let (map, findings) = node.and_then(read).unwrap_or_else(|finding| (None, vec![finding]));
        Ok((map, findings.into_iter().map(|finding| finding.at(shown_as)).collect()))
    }

    /// One with no errors, whatever its warnings.
    pub fn load(path: &Path, shown_as: &str) -> Result<Self> {
        let (map, findings) = Self::examine(path, shown_as, Depth::Lint)?;
        let error = findings.into_iter().find(Finding::is_error).map(Error::from);
        map.filter(|_| error.is_none())
            .ok_or_else(|| error.unwrap_or_else(|| Error::usage(Code::BadMap, format!("cannot read {shown_as}"))))
    }

    /// The factory's own, else the first at the project's root that is named as the format's own tool names them.
    pub fn usual_path(project: &Project) -> String {
        let theirs = fs::names_in(&project.root).into_iter().find(|name| name.ends_with(".loopmanager.yaml"));
        theirs.filter(|_| !project.path(project::MAP).exists()).unwrap_or(project::MAP.into())
    }

    /// Describes the project's own loops, unless it has a map. Says whether it did.
    pub fn init(project: &Project) -> Result<bool> {
        let name = project.root.file_name().unwrap_or_default().to_string_lossy();
        let values = json!({"id": yaml::quote_strictly(SpecId::from_title(&name).as_str()), "name": yaml::quote_strictly(&name)});
        let map = crate::factory::prompt::render(project::MAP, ADAPTERS.text("arch/map.yaml"), &values)?;
        fs::create(&project.path(&Self::usual_path(project)), map)
    }

    pub fn systems_of<'m>(&'m self, each: &'m Loop) -> impl Iterator<Item = &'m System> {
        self.systems.iter().filter(|system| each.observe.contains(&system.id) || each.act.contains(&system.id))
    }
}
