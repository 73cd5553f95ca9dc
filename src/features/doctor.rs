//! Doctor: whether this machine and this repository are fit for the factory.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::text;
use crate::config::policy::Policy;
use crate::config::project;
use crate::config::project::Project;
use crate::factory::validate;
use crate::features::adapters::{Aim, Plan, Target};
use crate::host::clock::Stopwatch;
use crate::host::git::{Call, Repository};
use crate::host::sandbox::Backend;
use crate::host::{env, preflight};
use crate::proof::SigningKey;
use crate::run::{Rehearsed, checkouts};
use crate::spec::Need;
use crate::store::queue::Queue;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Warning,
    Error,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Probe {
    pub name: Code,
    pub status: Health,
    pub detail: String,
    pub hint: String,
}

impl Probe {
    fn ok(name: Code, detail: impl Into<String>) -> Self {
        Self::of(name, Health::Ok, detail, "")
    }

    fn of(name: Code, status: Health, detail: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { name, status, detail: detail.into(), hint: hint.into() }
    }

    fn finding(&self) -> Option<Finding> {
        let finding = match self.status {
            Health::Ok => return None,
            Health::Warning => Finding::warning(self.name.clone(), 1, &self.detail),
            Health::Error => Finding::error(self.name.clone(), 1, &self.detail),
        };
        Some(finding.at(project::FACTORY).hint(&self.hint))
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Diagnosis {
    pub ok: bool,
    pub findings: Vec<Finding>,
    pub probes: Vec<Probe>,
}

/// `more` are the results of a rehearsal.
pub fn examine(cwd: &Path, sandbox: Option<Backend>, more: Vec<Probe>) -> Diagnosis {
    let stopwatch = Stopwatch::start();
    let mut probes = vec![
        match Call::new(cwd, ["--version"]).text() {
            Ok(version) => Probe::ok(Code::Git, version),
            Err(error) => Probe::of(Code::Git, Health::Error, error.message, error.hint),
        },
        match Repository::discover(cwd) {
            Ok(repository) => Probe::ok(Code::Repository, repository.root.to_string_lossy()),
            Err(_) => Probe::of(
                Code::Repository,
                Health::Warning,
                "none here, so checks cannot be recorded",
                "run `git init`",
            ),
        },
    ];
    match Project::find(cwd) {
        Ok(project) => probes.extend(
            [layout(&project), queue(&project)]
                .into_iter()
                .chain(Target::ALL.into_iter().filter_map(|target| adapter(target, &project))),
        ),
        Err(error) => probes.push(Probe::of(Code::Factory, Health::Error, error.message, error.hint)),
    }
    probes.extend([agents(), signing_key()]);
    probes.extend(host(cwd, sandbox, &stopwatch).into_iter().chain(more));
    let findings: Vec<Finding> = probes.iter().filter_map(Probe::finding).collect();
    Diagnosis { ok: !findings.iter().any(Finding::is_error), findings, probes }
}

fn layout(project: &Project) -> Probe {
    if project.path("factory/.gitattributes").exists() {
        return Probe::ok(Code::Factory, project.path(project::FACTORY).to_string_lossy());
    }
    let detail = "factory/.gitattributes is missing, so traces can conflict in a merge";
    Probe::of(Code::Factory, Health::Warning, detail, "run `loop-factory init`, which overwrites nothing")
}

fn queue(project: &Project) -> Probe {
    match validate::queue(&Queue::load_for(Need::Intent, project), None, false) {
        Ok(report) if report.ok => Probe::ok(Code::Queue, format!("{}, no errors", text::count(report.specs, "spec"))),
        Ok(report) => {
            Probe::of(Code::Queue, Health::Error, text::count(report.errors(), "error"), "run `loop-factory check`")
        }
        Err(error) => Probe::of(Code::Queue, Health::Error, error.message, error.hint),
    }
}

fn adapter(target: Target, project: &Project) -> Option<Probe> {
    let name = text::name_of(&target);
    let plan = match Plan::of(target, project, Aim::Install) {
        Ok(plan) => Some(plan).filter(|plan| plan.installed)?,
        Err(error) => return Some(Probe::of(Code::Adapter, Health::Warning, error.message, error.hint)),
    };
    Some(match plan.findings().first() {
        Some(first) => Probe::of(
            Code::Adapter,
            Health::Warning,
            format!("{name}: {}: {}", first.path, first.message),
            "run `loop-factory adapters status`",
        ),
        None if target != Target::Github && env::find_program("loop-factory").is_none() => Probe::of(
            Code::Adapter,
            Health::Warning,
            format!("{name}: its hooks do nothing"),
            "put loop-factory on PATH",
        ),
        None => Probe::of(Code::Adapter, Health::Ok, format!("{name}: current"), plan.yours_to_do),
    })
}

/// What `run` requires. All else works without it, so a fault is a warning.
fn host(cwd: &Path, asked_for: Option<Backend>, stopwatch: &Stopwatch) -> Vec<Probe> {
    let probe = |name, found: Result<String>| match found {
        Ok(detail) => Probe::ok(name, detail),
        Err(error) => Probe::of(name, Health::Warning, format!("`run` cannot start: {}", error.message), error.hint),
    };
    let policy = match Policy::load() {
        Ok(policy) => policy,
        Err(finding) => return vec![Probe::of(Code::Policy, Health::Error, finding.located(), finding.hint)],
    };
    let folders = [Some(cwd.to_owned()), env::state_dir()];
    let local = folders.iter().flatten().try_for_each(|folder| preflight::local_file_system(folder));
    let sandbox = checkouts::negotiate(&policy, asked_for).map(|sandbox| match sandbox.confines() {
        true => format!("{}, tried on scratch files", sandbox.backend),
        false => "none, by your grant".into(),
    });
    vec![
        Probe::ok(
            Code::Policy,
            if Policy::path().exists() { Policy::path().display().to_string() } else { "the defaults".into() },
        ),
        probe(Code::Platform, preflight::platform()),
        probe(Code::FileSystem, local.map(|()| "local".into())),
        probe(Code::Sandbox, sandbox),
        probe(Code::Clock, preflight::steady_clock(stopwatch).map(|()| "steady".into())),
    ]
}

impl From<Rehearsed> for Probe {
    fn from(Rehearsed { command, fault, may_be_red, missing }: Rehearsed) -> Self {
        let grants = missing.iter().map(|grant| format!("add {grant}")).collect::<Vec<_>>().join("; ");
        match fault {
            None => Self::ok(Code::Rehearsal, text::one_line(&command)),
            Some(fault) if !missing.is_empty() => Self::of(Code::Rehearsal, Health::Error, fault, grants),
            Some(_) if may_be_red => Self::ok(
                Code::Rehearsal,
                format!("{}: red, as a spec's check should be before its work", text::one_line(&command)),
            ),
            Some(fault) => Self::of(
                Code::Rehearsal,
                Health::Error,
                fault,
                "mend it, or record failing tests with `loop-factory baseline`",
            ),
        }
    }
}

/// Looks for the programs without starting them.
fn agents() -> Probe {
    let found: Vec<&str> = ["claude", "codex"].into_iter().filter(|name| env::find_program(name).is_some()).collect();
    if found.is_empty() {
        let hint = "install one, or configure another under `[agents]`; prompts can be written without any";
        return Probe::of(Code::Agents, Health::Warning, "neither claude nor codex is on PATH", hint);
    }
    Probe::ok(Code::Agents, found.join(", "))
}

fn signing_key() -> Probe {
    match (SigningKey::load(), SigningKey::path()) {
        (Some(key), _) => Probe::ok(Code::SigningKey, format!("id {}", key.id())),
        (None, Some(path)) if path.exists() => {
            let hint = format!("delete {}, and a new one is made", path.display());
            Probe::of(Code::SigningKey, Health::Warning, "it cannot be read, so checks always run again", hint)
        }
        (None, _) => Probe::ok(Code::SigningKey, "made when a check first runs"),
    }
}
