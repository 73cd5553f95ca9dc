//! Where workflows go, and how text is written into one.

use std::path::PathBuf;

use crate::base::yaml;
use crate::config::project::Project;

/// The folder that holds `.github`, and the project's own folder as a workflow there names it.
pub fn workflow_place(project: &Project) -> (PathBuf, String) {
    // Adapters can be installed before `git init`.
    let Ok(repository) = project.repository() else { return (project.root.clone(), workflow_text("./")) };
    let folder = format!("./{}", repository.prefix_of(&project.root).as_str());
    (repository.root, workflow_text(&folder))
}

/// Quotes text for a workflow. GitHub would read an expression even in quoted text, so those are escaped.
pub fn workflow_text(text: &str) -> String {
    yaml::quote(&text.replace("${{", "${{ '${{' }}"))
}
