//! Finds, reads and first writes a map's file.

use std::path::Path;

use serde_json::json;

use super::{Map, lint, schema};
use crate::base::code::Code;
use crate::base::embedded::ADAPTERS;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::yaml;
use crate::config::project;
use crate::config::project::Project;
use crate::factory::prompt;
use crate::host::fs;
use crate::spec::SpecId;

/// How closely a map is examined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Schema,
    Lint,
}

impl Map {
    /// Lists all that is wrong with the map in a file, which the user knows as `shown_as`.
    pub fn examine(path: &Path, shown_as: &str, depth: Depth) -> Result<Vec<Finding>> {
        Ok(read(path, shown_as, depth)?.findings)
    }

    /// Reads a map that has no errors, whatever its warnings.
    pub fn load(path: &Path, shown_as: &str) -> Result<Self> {
        let Examined { map, findings } = read(path, shown_as, Depth::Lint)?;
        if let Some(error) = findings.into_iter().find(Finding::is_error) {
            return Err(error.into());
        }
        map.ok_or_else(|| Error::usage(Code::BadMap, format!("cannot read {shown_as}")))
    }

    /// Where a project's map is: the factory's own, else the first at its root that is named as the format's own tool
    /// names them.
    pub fn usual_path(project: &Project) -> String {
        let theirs = fs::names_in(&project.root).into_iter().find(|name| name.ends_with(".loopmanager.yaml"));
        match theirs {
            Some(name) if !project.path(project::MAP).exists() => name,
            _ => project::MAP.into(),
        }
    }

    /// Writes a map of the project's own loops, unless it has a map. Says whether it did.
    pub fn init(project: &Project) -> Result<bool> {
        let name = project.root.file_name().unwrap_or_default().to_string_lossy();
        let id = SpecId::from_title(&name);
        let values = json!({"id": yaml::quote_strictly(id.as_str()), "name": yaml::quote_strictly(&name)});
        let map = prompt::render(project::MAP, ADAPTERS.text("arch/map.yaml"), &values)?;
        fs::create(&project.path(&Self::usual_path(project)), map)
    }
}

struct Examined {
    /// The map, if it meets the schema.
    map: Option<Map>,
    findings: Vec<Finding>,
}

/// Reads and examines a map's file. Only a missing file is an error: every other fault is a finding.
fn read(path: &Path, shown_as: &str, depth: Depth) -> Result<Examined> {
    let examined = match fs::read_text(path, fs::MIB) {
        Ok(Some(text)) => parse(&text.content, depth),
        Ok(None) => {
            return Err(Error::usage(Code::NoSuchPath, format!("cannot find {shown_as}"))
                .hint("name a map, or write one with `loop-factory arch init`"));
        }
        Err(finding) => Err(finding),
    };
    let Examined { map, findings } = examined.unwrap_or_else(|finding| Examined { map: None, findings: vec![finding] });
    Ok(Examined { map, findings: findings.into_iter().map(|finding| finding.at(shown_as)).collect() })
}

fn parse(source: &str, depth: Depth) -> Result<Examined, Finding> {
    let node = yaml::parse(source, 1)?;
    let findings = schema::findings(&node);
    if !findings.is_empty() {
        return Ok(Examined { map: None, findings });
    }
    let map = node.read()?;
    let findings = match depth {
        Depth::Schema => Vec::new(),
        Depth::Lint => lint::findings(&map, &node),
    };
    Ok(Examined { map: Some(map), findings })
}
