//! Doctor: whether this machine and this repository are fit for the factory.

use std::path::Path;

use serde::Serialize;

use crate::evidence::SigningKey;
use crate::finding::Finding;
use crate::host::env;
use crate::host::git::{Call, Repository};
use crate::project::{self, Project};
use crate::{text, validate};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Warning,
    Error,
}

#[derive(Debug, Serialize)]
pub struct Probe {
    pub name: &'static str,
    pub status: Health,
    pub detail: String,
    pub hint: String,
}

impl Probe {
    fn ok(name: &'static str, detail: impl Into<String>) -> Self {
        Self::of(name, Health::Ok, detail, "")
    }

    fn of(name: &'static str, status: Health, detail: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { name, status, detail: detail.into(), hint: hint.into() }
    }

    fn finding(&self) -> Option<Finding> {
        let finding = match self.status {
            Health::Ok => return None,
            Health::Warning => Finding::warning(self.name, 1, &self.detail),
            Health::Error => Finding::error(self.name, 1, &self.detail),
        };
        Some(finding.at(project::FACTORY).hint(&self.hint))
    }
}

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub ok: bool,
    pub findings: Vec<Finding>,
    pub probes: Vec<Probe>,
}

pub fn examine(cwd: &Path) -> Diagnosis {
    let mut probes = vec![
        match Call::new(cwd, ["--version"]).text() {
            Ok(version) => Probe::ok("git", version),
            Err(error) => Probe::of("git", Health::Error, error.message, error.hint),
        },
        match Repository::discover(cwd) {
            Ok(repository) => Probe::ok("repository", repository.root.to_string_lossy()),
            Err(_) => {
                Probe::of("repository", Health::Warning, "none here, so checks cannot be recorded", "run `git init`")
            }
        },
    ];
    match Project::find(cwd) {
        Ok(project) => probes.extend([layout(&project), queue(&project)]),
        Err(error) => probes.push(Probe::of("factory", Health::Error, error.message, error.hint)),
    }
    probes.extend([agents(), signing_key()]);
    let findings: Vec<Finding> = probes.iter().filter_map(Probe::finding).collect();
    Diagnosis { ok: !findings.iter().any(Finding::is_error), findings, probes }
}

fn layout(project: &Project) -> Probe {
    if project.path("factory/.gitattributes").exists() {
        return Probe::ok("factory", project.path(project::FACTORY).to_string_lossy());
    }
    let detail = "factory/.gitattributes is missing, so traces can conflict in a merge";
    Probe::of("factory", Health::Warning, detail, "run `loop-factory init`, which overwrites nothing")
}

fn queue(project: &Project) -> Probe {
    match validate::queue(project, None, false) {
        Ok(report) if report.ok => Probe::ok("queue", format!("{}, no errors", text::count(report.specs, "spec"))),
        Ok(report) => {
            Probe::of("queue", Health::Error, text::count(report.errors(), "error"), "run `loop-factory check`")
        }
        Err(error) => Probe::of("queue", Health::Error, error.message, error.hint),
    }
}

/// Looks for the programs without starting them.
fn agents() -> Probe {
    let found: Vec<&str> = ["claude", "codex"].into_iter().filter(|name| env::find_program(name).is_some()).collect();
    if found.is_empty() {
        let hint = "install one, or configure another under `[agents]`; prompts can be written without any";
        return Probe::of("agents", Health::Warning, "neither claude nor codex is on PATH", hint);
    }
    Probe::ok("agents", found.join(", "))
}

fn signing_key() -> Probe {
    match (SigningKey::load(), SigningKey::path()) {
        (Some(key), _) => Probe::ok("signing-key", format!("id {}", key.id())),
        (None, Some(path)) if path.exists() => {
            let hint = format!("delete {}, and a new one is made", path.display());
            Probe::of("signing-key", Health::Warning, "it cannot be read, so checks always run again", hint)
        }
        (None, _) => Probe::ok("signing-key", "made when a check first runs"),
    }
}
