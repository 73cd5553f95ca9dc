//! Init: makes `factory/`, and never overwrites.

use std::path::Path;

use serde::Serialize;

use crate::embedded::ADAPTERS;
use crate::error::Result;
use crate::host::fs;
use crate::project::{self, Project};
use crate::queue::State;
use crate::spec::edit;
use crate::text::Text;
use crate::toolchain::Toolchain;

#[derive(Debug, Serialize)]
pub struct Initialised {
    pub created: Vec<String>,
    pub kept: Vec<String>,
    pub test_command: Option<String>,
}

pub fn init(root: &Path) -> Result<Initialised> {
    let project = Project { root: root.to_owned() };
    let test_command = Toolchain::detect(root).map(|toolchain| toolchain.test);
    let mut template = Text::new(ADAPTERS.text("templates/spec.md"));
    if test_command.is_some() {
        edit::set_list(&mut template, "verification", test_command.as_slice());
    }
    let embedded = |name: &str| ADAPTERS.text(&format!("templates/{name}")).to_owned();
    let mut files = vec![
        (project::SETTINGS.to_owned(), embedded("factory.toml")),
        (format!("{}/.gitattributes", project::FACTORY), embedded("gitattributes")),
        (format!("{}/spec.md", project::TEMPLATES), template.content),
    ];
    files.extend(State::ALL.map(|state| (format!("{}/.gitkeep", state.folder()), String::new())));

    let mut result = Initialised { created: Vec::new(), kept: Vec::new(), test_command };
    for (path, content) in files {
        let list = if fs::create(&project.path(&path), content)? { &mut result.created } else { &mut result.kept };
        list.push(path);
    }
    Ok(result)
}
