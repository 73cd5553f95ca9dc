//! Init: makes `factory/`, and never overwrites.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::config::project;
use crate::config::project::Project;
use crate::factory::prompt;
use crate::host::fs;
use crate::proof::toolchain::Toolchain;
use crate::store::queue::State;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Initialised {
    pub created: Vec<String>,
    pub kept: Vec<String>,
    pub test_command: Option<String>,
    pub setup_command: Option<String>,
}

/// The values for the template of `factory.toml`.
#[derive(Serialize)]
struct Commands<'a> {
    test: Option<&'a str>,
    setup: Option<&'a str>,
}

pub fn init(root: &Path) -> Result<Initialised> {
    let project = Project { root: root.to_owned() };
    let Toolchain { test: test_command, setup: setup_command, .. } = Toolchain::detect(root);
    let embedded = |name: &str| ADAPTERS.text(&format!("templates/{name}")).to_owned();
    let commands = Commands { test: test_command.as_deref(), setup: setup_command.as_deref() };
    let settings = prompt::render(project::SETTINGS, &embedded("factory.toml"), &json!(commands))?;
    let mut files = vec![
        (project::SETTINGS.to_owned(), settings),
        (format!("{}/.gitattributes", project::FACTORY), embedded("gitattributes")),
        (format!("{}/spec.md", project::TEMPLATES), embedded("spec.md")),
    ];
    files.extend(State::ALL.map(|state| (format!("{}/.gitkeep", state.folder()), String::new())));

    let mut result = Initialised { created: Vec::new(), kept: Vec::new(), test_command, setup_command };
    for (path, content) in files {
        if fs::create(&project.path(&path), content)? {
            result.created.push(path);
        } else {
            result.kept.push(path);
        }
    }
    Ok(result)
}
