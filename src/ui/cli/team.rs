//! The flags of `run` that are about a team: publishing, claims, gates, taskpacks and registries.

use std::path::PathBuf;

use super::Context;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::BranchName;
use crate::config::policy::Policy;
use crate::factory::Factory;
use crate::features::loopwright;
use crate::features::loopwright::Registry;
use crate::remote::outside_gate::OutsideGate;
use crate::run::{Delivery, RunRequest, Selection};
use crate::spec::Spec;

#[derive(clap::Args)]
#[command(next_help_heading = "Teams")]
#[command(group = clap::ArgGroup::new("delivers").args(["publish", "claim"]).multiple(true).conflicts_with_all(["accept", "stack"]))]
pub struct Team {
    /// Push each green candidate, and open or update its pull request
    #[arg(long)]
    publish: bool,
    /// Take each spec on this remote first, so that other machines leave it alone, and push its branch there
    #[arg(long, value_name = "REMOTE")]
    claim: Option<String>,
    /// Where to publish [default: origin]
    #[arg(long, value_name = "REMOTE", requires = "publish", conflicts_with = "claim")]
    remote: Option<String>,
    /// The branch to merge into [default: the current one]
    #[arg(long, value_name = "BRANCH", requires = "delivers")]
    target: Option<String>,
    /// An outside gate, from host policy or the registry, that each candidate must pass; repeat for more
    #[arg(long, value_name = "NAME")]
    gate: Vec<String>,
    /// Run a Loopwright Taskpack
    #[arg(long, value_name = "FILE", conflicts_with_all = ["names", "all", "new", "contract"])]
    taskpack: Option<PathBuf>,
    /// Run a TaskContract or a ControllerConfig
    #[arg(long, value_name = "FILE", visible_alias = "config", requires = "registry")]
    #[arg(conflicts_with_all = ["names", "all", "new", "agent", "agent_command", "model"])]
    contract: Option<PathBuf>,
    /// A TrustedRegistry, outside the repository: the only agents, checks, gates and credentials allowed
    #[arg(long, value_name = "FILE", requires = "registry_sha256", conflicts_with = "new")]
    registry: Option<PathBuf>,
    /// The registry's digest
    #[arg(long, value_name = "HEX", requires = "registry")]
    registry_sha256: Option<String>,
    /// A DecisionPolicy, outside the repository: how sure a reviewer must be
    #[arg(long, value_name = "FILE")]
    decisions: Option<PathBuf>,
}

impl Team {
    pub fn delivery(&self) -> Option<Delivery> {
        (self.publish || self.claim.is_some()).then(|| Delivery {
            remote: self.claim.clone().or(self.remote.clone()).unwrap_or("origin".into()),
            pull_request: self.publish,
            claim: self.claim.is_some(),
            target: self.target.as_ref().map(BranchName::new),
            ..Delivery::default()
        })
    }

    /// Reads the documents into the order. On a dry run, it gives back the spec that it would have written.
    pub fn apply(
        &self,
        order: &mut RunRequest,
        factory: &Factory,
        dry_run: bool,
        context: &Context,
    ) -> Result<Option<Spec>> {
        let (project, at) = (&factory.project, |file: &PathBuf| context.cwd.join(file));
        let pinned = self.registry.as_ref().zip(self.registry_sha256.as_ref());
        let registry = pinned.map(|(file, sha256)| Registry::load(&at(file), sha256, project)).transpose()?;
        order.options.allowlist = registry.as_ref().map(|registry| registry.allowlist.clone());
        order.options.thresholds =
            self.decisions.as_ref().map(|file| loopwright::read_decisions(&at(file), project)).transpose()?;
        for name in &self.gate {
            let endpoints = registry
                .as_ref()
                .map_or_else(|| Policy::load().map(|policy| policy.gates), |registry| Ok(registry.endpoints.clone()))?;
            let unknown = || {
                Error::refused(Code::NotGranted, format!("no gate is named `{name}`"))
                    .hint("describe it under `[gates]` in host policy, or in the registry")
            };
            order.options.gates.push(OutsideGate {
                id: name.clone(),
                endpoint: endpoints.get(name).cloned().ok_or_else(unknown)?,
                required: true,
            });
        }
        let work = match (&self.taskpack, self.contract.as_ref().zip(registry.as_ref())) {
            (Some(file), _) => {
                loopwright::compile_taskpack(&at(file), factory, order.options.clone(), registry.as_ref())?
            }
            (None, Some((file, registry))) => {
                loopwright::compile_contract(&at(file), factory, order.options.clone(), registry)?
            }
            (None, None) => return Ok(None),
        };
        work.options
            .allowlist
            .iter()
            .try_for_each(|allowlist| allowlist.require(&work.spec, factory, &work.options))?;
        work.warnings.iter().for_each(|warning| context.console.warn(warning));
        if !dry_run {
            work.file(factory)?;
        }
        (order.selection, order.options) = (Selection::Named(vec![work.spec.id.to_string()]), work.options);
        Ok(dry_run.then_some(work.spec))
    }
}
