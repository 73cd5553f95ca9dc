//! A spec compiled for running. It is read once, from the user's checkout, and never from the candidate.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Choices;
use super::budget::Allowance;
use crate::agent::Agent;
use crate::error::{Error, Result};
use crate::evidence::Suite;
use crate::factory::Factory;
use crate::host::fs;
use crate::queue::Entry;
use crate::spec::{Check, SpecId};
use crate::text::{self, Text};
use crate::workspace::Site;

pub struct Plan {
    pub entry: Entry,
    pub text: Text,
    pub intent: String,
    pub suite: Suite,
    pub held_out: HeldOut,
    pub implementer: Agent,
    pub reviewer: Option<Agent>,
    pub model: Option<String>,
    pub allowance: Allowance,
    pub silence: Duration,
    pub longest_wait: Duration,
}

#[derive(Default)]
pub struct HeldOut {
    /// Hidden from every other command.
    pub root: Option<PathBuf>,
    pub folder: Option<PathBuf>,
    pub checks: Vec<Check>,
}

impl Plan {
    pub fn compile(entry: &Entry, factory: &Factory, site: &Site, choices: &Choices) -> Result<Self> {
        Self::of_text(entry, entry.require_valid()?.text(&factory.project)?, factory, site, choices)
    }

    pub fn of_text(entry: &Entry, text: Text, factory: &Factory, site: &Site, choices: &Choices) -> Result<Self> {
        let (spec, settings, limits) = (&entry.require_valid()?.spec, &factory.settings, choices.limits);
        let [agent, reviewer] = [&choices.agent, &choices.reviewer]
            .map(|chosen| chosen.as_ref().map(|agent| agent.resolve(settings)).transpose());
        let allowance = Allowance::PER_SPEC.least_of(&[settings.budget]).least_of(&[limits.budget, spec.budget]);
        Ok(Self {
            entry: entry.clone(),
            text,
            intent: spec.intent().digest,
            suite: Suite::of(Some(spec), settings, &factory.project)?,
            held_out: choices
                .holdout
                .as_deref()
                .map(|root| HeldOut::find(root, &spec.id, site))
                .transpose()?
                .unwrap_or_default(),
            implementer: factory.agent_for(Some(spec), agent?.as_ref())?,
            reviewer: reviewer?,
            model: choices.model.clone(),
            allowance: allowance.within(site.policy.budget),
            silence: limits.silence.unwrap_or(settings.silence).0,
            longest_wait: limits.wait.map_or(Duration::from_secs(8 * 3600), |wait| wait.0),
        })
    }

    pub fn id(&self) -> &SpecId {
        &self.entry.spec.id
    }

    pub fn require_agents(&self) -> Result<()> {
        std::iter::once(&self.implementer).chain(&self.reviewer).try_for_each(Agent::require_installed)
    }
}

impl HeldOut {
    fn find(root: &Path, id: &SpecId, site: &Site) -> Result<Self> {
        let root = fs::canonical(root)?;
        if root.starts_with(&site.repository.root) {
            return Err(Error::usage(
                "bad-holdout",
                format!("{} is inside the repository, where the agent may read it", root.display()),
            )
            .hint("move the held-out checks outside"));
        }
        let folder = Some(root.join(id.as_str())).filter(|folder| folder.is_dir());
        let programs = folder
            .iter()
            .flat_map(|folder| fs::names_in(folder))
            .filter(|name| fs::is_runnable(&root.join(id.as_str()).join(name)));
        // Through a variable, since a receipt is tracked and holds no path of this machine's.
        let check = |name: String| Check {
            env: [("HELD_OUT".to_owned(), root.join(id.as_str()).display().to_string())].into(),
            ..Check::shell(format!("held-out:{name}"), format!("\"$HELD_OUT\"/{}", text::shell_word(&name)))
        };
        let checks: Vec<Check> = programs.map(check).collect();
        if let Some(folder) = folder.as_ref().filter(|_| checks.is_empty()) {
            return Err(Error::usage("bad-holdout", format!("{} holds nothing executable", folder.display()))
                .hint("make each check executable with `chmod +x`"));
        }
        Ok(Self { root: Some(root), folder, checks })
    }
}
