//! Finds a state-machine definition by its file or its id.

use std::path::Path;

use crate::base::code::Code;
use crate::base::embedded::CATALOG;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::yaml;
use crate::config::project;
use crate::config::project::Project;
use crate::engine::Definition;
use crate::factory::lifecycle;
use crate::host::fs;
use crate::host::fs::MIB;

/// The text of a sound definition: a file, else the built-in one, else the one with that id in `factory/loops`.
pub fn definition_source(project: Option<&Project>, cwd: &Path, name: &str) -> Result<String> {
    let file = cwd.join(name);
    if file.is_file()
        && let Some(text) = fs::read_text(&file, MIB).map_err(|finding| finding.at(name))?
    {
        return require_sound(text.with_lf(), name);
    }
    if name == lifecycle::DEFINITION.id {
        return Ok(CATALOG.text(lifecycle::FILE).to_owned());
    }
    if let Some(project) = project {
        for file_name in fs::names_in(&project.path(project::LOOPS)) {
            let path = format!("{}/{file_name}", project::LOOPS);
            // A file that cannot be read hides no other.
            let Ok(Some(text)) = project.read_text(&path, MIB) else { continue };
            let source = text.with_lf();
            if defines(&source, name) {
                return require_sound(source, &path);
            }
        }
    }
    Err(Error::usage(Code::NoSuchLoop, format!("no definition is named `{name}`"))
        .hint("name a file, or run `loop-factory loops validate FILE`"))
}

/// Whether the text is a state machine with this id.
fn defines(source: &str, id: &str) -> bool {
    let Ok(node) = yaml::parse(source, 1) else { return false };
    node.get("states").is_some() && node.get("id").and_then(|node| node.text()) == Some(id)
}

fn require_sound(source: String, path: &str) -> Result<String> {
    match Definition::examine(&source).into_iter().find(Finding::is_error) {
        Some(error) => Err(error.at(path).into()),
        None => Ok(source),
    }
}
