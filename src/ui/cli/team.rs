//! The flags of `run` that are about a team: publishing, claims, gates, taskpacks and registries.

use std::path::{Path, PathBuf};

use crate::base::ids::BranchName;
use crate::features::run_documents::{PinnedRegistry, RunDocuments};
use crate::run::Delivery;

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
        if !self.publish && self.claim.is_none() {
            return None;
        }
        Some(Delivery {
            remote: self.claim.clone().or(self.remote.clone()).unwrap_or("origin".into()),
            pull_request: self.publish,
            claim: self.claim.is_some(),
            target: self.target.as_ref().map(BranchName::new),
            ..Delivery::default()
        })
    }

    pub fn documents(&self, cwd: &Path) -> RunDocuments {
        let registry = match (&self.registry, &self.registry_sha256) {
            (Some(file), Some(sha256)) => Some(PinnedRegistry { file: cwd.join(file), sha256: sha256.clone() }),
            _ => None,
        };
        RunDocuments {
            registry,
            decisions: self.decisions.as_ref().map(|file| cwd.join(file)),
            gates: self.gate.clone(),
            taskpack: self.taskpack.as_ref().map(|file| cwd.join(file)),
            contract: self.contract.as_ref().map(|file| cwd.join(file)),
        }
    }
}
