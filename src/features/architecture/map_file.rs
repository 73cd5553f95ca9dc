//! Finds, reads and first writes a map's file.

use std::path::Path;

use serde_json::json;

use super::{Map, lint, schema};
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
}
