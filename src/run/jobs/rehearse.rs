//! A rehearsal: set-up and checks in the sandbox with no agent, and the grants that their failures point to.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;

use crate::base::code::Code;
use crate::base::error::Result;
use crate::config::policy::{Policy, Purpose};
use crate::factory::Factory;
use crate::host::sandbox::Network;
use crate::host::{env, fs};
use crate::proof::{Outcome, Receipt, Subject, Suite};
use crate::run::checkouts::{Isolation, Role, RunEnvironment, SandboxedCheckout};
use crate::run::{Observer, Progress, Runner, checkouts};
use crate::spec::{Check, SpecId};
use crate::store::queue::Queue;

/// One command that was rehearsed.
pub struct Rehearsed {
    pub command: String,
    /// How it ended, if not well.
    pub fault: Option<String>,
    /// A spec's own check should be red until its work is done.
    pub may_be_red: bool,
    pub missing: BTreeSet<String>,
}

impl Runner<'_> {
    /// Runs checks on HEAD, in a workspace that is then thrown away.
    pub fn check_head(&self, suite: &Suite, checks: &[Check]) -> Result<Vec<Receipt>> {
        let (head, id) = (self.head()?, SpecId::from_title("head"));
        let scratch = fs::temp_dir_in(&checkouts::workspaces_of(&self.environment.project)?, "rehearsal-")?;
        let mut checkout = SandboxedCheckout::open(&self.environment, scratch.path(), Role::Base);
        let subject = Subject {
            spec: String::new(),
            intent: String::new(),
            tree: self.environment.project.code_tree(&self.environment.repository, &head)?,
        };
        let running = |command: &str| (self.observe)(&id, Progress::Running(command));
        let loaded = checkout.load(&head, &mut |setup| running(setup));
        let receipts =
            loaded.and_then(|()| self.check_on(&checkout, subject, suite, checks, &mut |check| running(&check.run)));
        fs::remove(scratch.path())?;
        receipts
    }
}

pub fn rehearse(factory: &Factory, isolation: Isolation, observe: Observer<'_>) -> Result<Vec<Rehearsed>> {
    let runner = Runner::open(factory, isolation, observe)?;
    let (environment, suite) = (&runner.environment, Suite::of(None, &factory.settings, &factory.project)?);
    let mut checks = suite.regression.clone();
    for check in Queue::load(&factory.project).open().iter().flat_map(|entry| entry.spec.verification.checks()) {
        if checks.iter().all(|other| other.run != check.run) {
            checks.push(Check { needs: Vec::new(), ..check.clone() });
        }
    }
    let setup = |fault: Option<String>| {
        let missing = missing_grants(environment, Purpose::Setup, fault.as_deref().unwrap_or_default());
        environment.setup.clone().map(|command| Rehearsed { command, fault, may_be_red: false, missing })
    };
    let receipts = match runner.check_head(&suite, &checks) {
        Err(error) if error.code == Code::SetupFailed => return Ok(Vec::from_iter(setup(Some(error.message)))),
        receipts => receipts?,
    };
    let rehearsed = |(place, receipt): (usize, &Receipt)| {
        let fault = (!receipt.passed()).then(|| receipt.report(6).trim_start().to_owned());
        let clues = fault.as_ref().map(|_| format!("{}\n{}", receipt.run, receipt.output)).unwrap_or_default();
        let may_be_red = place >= suite.regression.len() && receipt.outcome != Outcome::TimedOut;
        Rehearsed {
            command: receipt.run.clone(),
            fault,
            may_be_red,
            missing: missing_grants(environment, Purpose::Checks, &clues),
        }
    };
    Ok(setup(None).into_iter().chain(receipts.iter().enumerate().map(rehearsed)).collect())
}

/// What a failed command's words name that the user has and the sandbox lacks.
fn missing_grants(environment: &RunEnvironment, purpose: Purpose, clues: &str) -> BTreeSet<String> {
    let in_policy = |line: String| format!("`{line}` under `[{}]` in {}", purpose.name(), Policy::path().display());
    let found = |pattern: &str| -> Vec<&str> {
        let captured =
            |regex: Regex| regex.captures_iter(clues).filter_map(|found| Some(found.get(1)?.as_str())).collect();
        Regex::new(pattern).map(captured).unwrap_or_default()
    };
    let mut missing = BTreeSet::new();
    let own = ["HOME", "PWD", "TMPDIR", "PORT"];
    for name in found(r"\b([A-Z][A-Z0-9_]{2,})\b") {
        if env::var(name).is_some() && !environment.passes_variable(name, purpose) && !own.contains(&name) {
            missing.insert(in_policy(format!("env = [\"{name}\"]")));
        }
    }
    let workspaces = env::state_dir().unwrap_or_default();
    for line in clues.lines() {
        let writes = ["Read-only file system", "EROFS", "cannot create"].iter().any(|words| line.contains(words));
        for word in line
            .split(|c: char| c.is_whitespace() || "'\"`:,()[]<>=".contains(c))
            .filter(|word| word.contains(['/', '.']))
        {
            let path = env::expand(word);
            let nearest =
                path.ancestors().take(2).find(|path| path.exists() && path.parent().is_some()).map(Path::to_owned);
            match nearest.filter(|nearest| path.is_absolute() && !nearest.starts_with(&workspaces)) {
                Some(folder) if writes && !folder.starts_with("/bin") => {
                    _ = missing.insert(in_policy(format!("write = [{folder:?}]")))
                }
                Some(_) if environment.hides(&path) => _ = missing.insert(in_policy(format!("read = [{path:?}]"))),
                _ => missing.extend(uncopied(environment, word)),
            }
        }
    }
    if environment.network(purpose) != Network::Outbound {
        let refused = !found(
            r"(?i)(connection ?refused|ECONNREFUSED|EACCES|permission denied|could not connect|couldn't connect|failed to connect)",
        )
        .is_empty();
        let ports = found(r#"(?:localhost|127\.0\.0\.1|::1)[\]"')]*(?:[:/]|,? port |, ?| )([0-9]{2,5})\b"#);
        missing.extend(ports.iter().filter(|_| refused).map(|port| in_policy(format!("ports = [{port}]"))));
        if !found(r"(?i)(network is unreachable|could not resolve|name resolution|ENOTFOUND|EAI_AGAIN|ENOTCACHED|offline mode|network (?:connectivity )?(?:is|was) disabled)").is_empty() {
            missing.insert(in_policy("network = \"outbound\"".into()));
        }
    }
    missing
}

/// A file in the user's checkout that no commit has.
fn uncopied(environment: &RunEnvironment, word: &str) -> Option<String> {
    let relative = word.trim_start_matches("./").trim_end_matches('.');
    let is_there = !relative.is_empty()
        && !relative.starts_with('/')
        && !relative.contains("..")
        && environment.project.path(relative).is_file();
    let is_missing = environment
        .repository
        .head()
        .is_none_or(|head| !environment.repository.has_path(&head, &environment.prefix.join(relative)))
        && environment.settings.copy.iter().all(|copied| !relative.starts_with(copied.as_str()));
    (is_there && is_missing).then(|| format!("`copy = [{relative:?}]` in factory/factory.toml, or commit that file"))
}
