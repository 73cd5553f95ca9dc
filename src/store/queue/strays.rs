//! Finds the specs that no state's folder holds.

use super::discover::{is_markdown, is_readme};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::suggest;
use crate::config::project;
use crate::config::project::Project;
use crate::host::fs;
use crate::store::state::State;

/// Specs that are in no state: directly under `specs/`, or in a misspelt folder.
pub fn strays(project: &Project) -> Vec<Finding> {
    let mut findings = Vec::new();
    for name in fs::names_in(&project.path(project::SPECS)) {
        if is_markdown(&name) && !is_readme(&name) && !name.starts_with('.') {
            findings.push(stray(&name, "this spec is in no state folder, so it is not listed", State::Inbox.name()));
        } else if let Some(meant) = suggest::typo_of(&name, State::ALL.map(State::name))
            && meant != name
        {
            findings.push(stray(&name, "this folder is not a state, so its specs are not listed", meant));
        }
    }
    findings
}

fn stray(name: &str, message: &str, belongs_in: &str) -> Finding {
    Finding::warning(Code::StraySpec, 1, message)
        .at(&format!("{}/{name}", project::SPECS))
        .hint(format!("move it to {}/{belongs_in}", project::SPECS))
}
