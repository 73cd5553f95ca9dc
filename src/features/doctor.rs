//! Doctor: whether this machine and this repository are fit for the factory.

use std::collections::BTreeSet;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::{Agent, BuiltIn, Obstacle, Terms};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::{suggest, text};
use crate::config::policy::{Policy, Purpose};
use crate::config::project;
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::factory::validate;
use crate::features::adapters::{FileGoal, Plan, Target};
use crate::host::clock::Stopwatch;
use crate::host::git::{Call, Repository};
use crate::host::sandbox::{Backend, Sandbox};
use crate::host::{env, preflight};
use crate::proof::SigningKey;
use crate::run::{Rehearsal, Rehearsed, checkouts};
use crate::spec::Need;
use crate::store::queue::Queue;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Warning,
    Error,
}

/// The result of looking at one thing.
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

    fn warning(name: Code, detail: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::of(name, Health::Warning, detail, hint)
    }

    fn error(name: Code, detail: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::of(name, Health::Error, detail, hint)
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

/// Runs every probe. `rehearsal` holds the results of one, if it was asked for.
pub fn examine(cwd: &Path, sandbox: Option<Backend>, rehearsal: Vec<Probe>) -> Diagnosis {
    let stopwatch = Stopwatch::start();
    let mut probes = vec![git(cwd), repository(cwd)];
    match Project::find(cwd) {
        Ok(project) => {
            probes.push(layout(&project));
            probes.push(queue(&project));
            probes.extend(Target::all().iter().filter_map(|target| adapter(*target, &project)));
        }
        Err(error) => probes.push(Probe::error(Code::Factory, error.message, error.hint)),
    }
    probes.push(agents());
    probes.extend(logins(cwd));
    probes.push(signing_key());
    probes.extend(host(cwd, sandbox, &stopwatch));
    probes.extend(rehearsal);
    let findings: Vec<Finding> = probes.iter().filter_map(Probe::finding).collect();
    Diagnosis { ok: !findings.iter().any(Finding::is_error), findings, probes }
}

fn git(cwd: &Path) -> Probe {
    match Call::new(cwd, ["--version"]).text() {
        Ok(version) => Probe::ok(Code::Git, version),
        Err(error) => Probe::error(Code::Git, error.message, error.hint),
    }
}

fn repository(cwd: &Path) -> Probe {
    match Repository::discover(cwd) {
        Ok(repository) => Probe::ok(Code::Repository, repository.root.to_string_lossy()),
        Err(_) => Probe::warning(Code::Repository, "none here, so checks cannot be recorded", "run `git init`"),
    }
}

fn layout(project: &Project) -> Probe {
    if project.path("factory/.gitattributes").exists() {
        return Probe::ok(Code::Factory, project.path(project::FACTORY).to_string_lossy());
    }
    let detail = "factory/.gitattributes is missing, so traces can conflict in a merge";
    Probe::warning(Code::Factory, detail, "run `loop-factory init`, which overwrites nothing")
}

fn queue(project: &Project) -> Probe {
    match validate::queue(&Queue::load_for(Need::Intent, project), None, false) {
        Ok(report) if report.ok => Probe::ok(Code::Queue, format!("{}, no errors", text::count(report.specs, "spec"))),
        Ok(report) => Probe::error(Code::Queue, text::count(report.errors(), "error"), "run `loop-factory check`"),
        Err(error) => Probe::error(Code::Queue, error.message, error.hint),
    }
}

/// Looks at one adapter. `None` if it is not installed.
fn adapter(target: Target, project: &Project) -> Option<Probe> {
    let name = target.name();
    let plan = match Plan::of(target, project, FileGoal::Install) {
        Ok(plan) if plan.installed => plan,
        Ok(_) => return None,
        Err(error) => return Some(Probe::warning(Code::Adapter, error.message, error.hint)),
    };
    // The shared skills count as installed for every agent that reads them, also for those that the user lacks.
    if let Target::Agent(agent) = target
        && !plan.has_hooks
    {
        env::find_program(&agent.facts().program)?;
    }
    if let Some(first) = plan.findings().first() {
        let detail = format!("{name}: {}: {}", first.path, first.message);
        return Some(Probe::warning(Code::Adapter, detail, "run `loop-factory adapters status`"));
    }
    if plan.has_hooks && env::find_program("loop-factory").is_none() {
        return Some(Probe::warning(
            Code::Adapter,
            format!("{name}: its hooks do nothing"),
            "put loop-factory on PATH",
        ));
    }
    Some(Probe::of(Code::Adapter, Health::Ok, format!("{name}: current"), plan.yours_to_do))
}

/// Looks at what `run` requires of this machine.
fn host(cwd: &Path, asked_for: Option<Backend>, stopwatch: &Stopwatch) -> Vec<Probe> {
    let policy = match Policy::load() {
        Ok(policy) => policy,
        Err(finding) => return vec![Probe::error(Code::Policy, finding.located(), finding.hint)],
    };
    let policy_path = Policy::path();
    let policy_source = if policy_path.exists() { policy_path.display().to_string() } else { "the defaults".into() };
    vec![
        Probe::ok(Code::Policy, policy_source),
        required_by_run(Code::Platform, preflight::platform()),
        required_by_run(Code::FileSystem, file_systems(cwd)),
        sandbox(&policy, asked_for),
        required_by_run(Code::Clock, clock(stopwatch)),
        required_by_run(Code::Cache, checkouts::warm::cache::describe(&policy)),
    ]
}

/// The probe for something that `run` requires. All else works without it, so a fault is a warning.
fn required_by_run(name: Code, found: Result<String>) -> Probe {
    match found {
        Ok(detail) => Probe::ok(name, detail),
        Err(Error { message, hint, .. }) => Probe::warning(name, format!("`run` cannot start: {message}"), hint),
    }
}

fn file_systems(cwd: &Path) -> Result<String> {
    preflight::local_file_system(cwd)?;
    if let Some(state) = env::state_dir() {
        preflight::local_file_system(&state)?;
    }
    Ok("local".into())
}

fn sandbox(policy: &Policy, asked_for: Option<Backend>) -> Probe {
    let detail = match checkouts::negotiate(policy, asked_for) {
        Ok(Sandbox { fallback: Some(fallback), .. }) => {
            return Probe::warning(Code::Sandbox, fallback.why, fallback.way_out);
        }
        Ok(sandbox) if sandbox.confines() => Ok(format!("{}, tried on scratch files", sandbox.backend)),
        Ok(_) => Ok("none, by your grant".into()),
        Err(error) => Err(error),
    };
    required_by_run(Code::Sandbox, detail)
}

fn clock(stopwatch: &Stopwatch) -> Result<String> {
    preflight::steady_clock(stopwatch)?;
    Ok("steady".into())
}

impl From<Rehearsed> for Probe {
    fn from(Rehearsed { command, ending }: Rehearsed) -> Self {
        let command = text::one_line(&command);
        match ending {
            Rehearsal::Passed => Self::ok(Code::Rehearsal, command),
            Rehearsal::RedAsItShouldBe => {
                Self::ok(Code::Rehearsal, format!("{command}: red, as a spec's check should be before its work"))
            }
            Rehearsal::Failed { fault, hint } => Self::error(Code::Rehearsal, fault, hint),
        }
    }
}

/// Looks for the built-in agents' programs without starting them.
fn agents() -> Probe {
    let programs: Vec<&str> = BuiltIn::all().iter().map(|agent| agent.facts().program.as_str()).collect();
    let found: Vec<&str> = programs.iter().copied().filter(|program| env::find_program(program).is_some()).collect();
    if found.is_empty() {
        let hint = "install one, or configure another under `[agents]`; prompts can be written without any";
        return Probe::warning(Code::Agents, format!("none of {} is on PATH", programs.join(", ")), hint);
    }
    Probe::ok(Code::Agents, found.join(", "))
}

/// Looks at what each installed agent would be lent in a run. A broken policy or settings file has its own probe.
fn logins(cwd: &Path) -> Vec<Probe> {
    let Ok(policy) = Policy::load() else { return Vec::new() };
    let project = Project::find(cwd).ok();
    let settings = project.as_ref().and_then(|project| Settings::load(project).ok()).unwrap_or_default();
    let mut names: BTreeSet<String> = BuiltIn::names().into_iter().map(String::from).collect();
    names.extend(settings.agents.keys().map(|name| name.to_lowercase()));
    let agents = names.iter().filter_map(|name| Agent::named(name, &settings).ok());
    let root = project.as_ref().map_or(cwd, |project| &project.root);
    let usable = agents.filter(|agent| agent.is_driven() && agent.require_installed().is_ok());
    let mut probes: Vec<Probe> = usable.flat_map(|agent| login(&agent, &policy, &settings, root)).collect();
    // Any other name may be that of an agent in another project.
    for typed in policy.agents.keys().map(|name| name.to_lowercase()).filter(|name| !names.contains(name)) {
        if let Some(meant) = suggest::typo_of(&typed, names.iter().map(String::as_str)) {
            let detail = format!("host policy has `[agents.{typed}]`, and there is no such agent here");
            probes.push(Probe::warning(Code::Login, detail, format!("did you mean `{meant}`?")));
        }
    }
    probes
}

fn login(agent: &Agent, policy: &Policy, settings: &Settings, project: &Path) -> Vec<Probe> {
    let name = &agent.name;
    let mut grants = policy.grants_to(name);
    grants.env.extend_from_slice(&policy.grants(Purpose::Agent).env);
    let nowhere = Path::new("/nonexistent");
    let model = settings.model.as_deref().filter(|_| settings.agent == *name);
    let terms = Terms { home: nowhere, keys: nowhere, project, model, with_stored_login: true, grants: &grants };
    let loan = agent.loan(&terms);
    let mut obstacles = loan.obstacles.clone();
    if let Err(error) = loan.try_helpers() {
        obstacles.push(Obstacle { what: error.message, way_out: error.hint });
    }
    obstacles.extend(proxy_with_login(&grants.env));
    if obstacles.is_empty() && loan.sources.is_empty() {
        obstacles.push(Obstacle { what: "it has no login that can be lent".into(), way_out: agent.way_to_a_login() });
    }
    if obstacles.is_empty() {
        let sources: BTreeSet<&str> = loan.sources.iter().map(String::as_str).collect();
        return vec![Probe::ok(Code::Login, format!("{name}: {}", Vec::from_iter(sources).join(", ")))];
    }
    let warning =
        |obstacle: Obstacle| Probe::warning(Code::Login, format!("{name}: {}", obstacle.what), obstacle.way_out);
    obstacles.into_iter().map(warning).collect()
}

/// No sandboxed command gets such a proxy unless it is granted.
fn proxy_with_login(granted: &[String]) -> Option<Obstacle> {
    let holds_login = |name: &&str| env::var(name).is_some_and(|address| address.contains('@'));
    let name = ["HTTPS_PROXY", "https_proxy"]
        .into_iter()
        .filter(holds_login)
        .find(|name| !granted.iter().any(|it| it == name))?;
    Some(Obstacle {
        what: format!("{name} holds a login, so it is not lent"),
        way_out: format!("add `env = [\"{name}\"]` under `[agent]` in {}", Policy::path().display()),
    })
}

fn signing_key() -> Probe {
    match (SigningKey::load(), SigningKey::path()) {
        (Some(key), _) => Probe::ok(Code::SigningKey, format!("id {}", key.id())),
        (None, Some(path)) if path.exists() => {
            let hint = format!("delete {}, and a new one is made", path.display());
            Probe::warning(Code::SigningKey, "it cannot be read, so checks always run again", hint)
        }
        (None, _) => Probe::ok(Code::SigningKey, "made when a check first runs"),
    }
}
