//! What a step is given: the place where one job works, the rules that it works under, and where it reports.

use std::path::PathBuf;

use super::known_results::KnownResults;
use super::overruling;
use crate::base::error::Result;
use crate::base::ids::{CommitId, RunId};
use crate::factory::Mandate;
use crate::host::lease::Lease;
use crate::host::process::Abort;
use crate::host::sandbox::Access;
use crate::proof::SigningKey;
use crate::run::checkouts::warm::Warmth;
use crate::run::checkouts::{Role, RunEnvironment, SandboxedCheckout};
use crate::run::planning::budget::Meters;
use crate::run::planning::job_rules::JobRules;
use crate::run::publishing::Claim;
use crate::run::status::progress::Reporter;
use crate::spec::SpecId;

/// One job under its lease: a spec's run, an acceptance, or a lone agent. It knows no spec, so all of them share it.
pub struct RunContext<'r> {
    pub environment: &'r RunEnvironment,
    pub key: &'r SigningKey,
    /// The name of its lease and its workspace: the spec's id, for a job that has one.
    pub id: SpecId,
    pub run_id: RunId,
    pub rules: &'r JobRules,
    pub lease: &'r Lease,
    pub claim: Option<&'r Claim>,
    /// The spec as the job took it, for a job that stops once that is overruled.
    pub mandate: Option<&'r Mandate>,
    pub workspace: PathBuf,
    pub warmth: Warmth,
    pub known: &'r KnownResults,
    pub meters: Meters,
    pub progress: Reporter<'r>,
}

impl<'r> RunContext<'r> {
    /// What ends this job's commands early: its lease or its claim being lost, its time being spent, or a decision.
    pub fn abort(&self) -> Abort {
        let meters = self.meters.clone();
        let mut abort = self.lease.abort().or_when(move || meters.out_of_time());
        if let Some(mandate) = self.mandate {
            abort = abort.or_when(overruling::watch(&self.environment.project, mandate));
        }
        match self.claim {
            Some(claim) => abort.or_when(claim.loss()),
            None => abort,
        }
    }

    /// Opens the job's checkout for a role, as it was last left.
    pub fn checkout(&self, role: Role) -> SandboxedCheckout<'_> {
        let held_out = &self.rules.held_out;
        let mut checkout = SandboxedCheckout::open(self.environment, &self.workspace, role);
        checkout.abort = self.abort();
        checkout.warmth = Some(&self.warmth);
        checkout.unwritten.clone_from(&self.rules.unwritten);
        checkout.withheld.clone_from(&self.rules.withheld);
        for path in self.rules.hidden.iter().chain(&held_out.root).chain(&held_out.folder) {
            checkout.paths.push((path.clone(), Access::Hidden));
        }
        if role == Role::HeldOut
            && let Some(folder) = &held_out.folder
        {
            checkout.paths.push((folder.clone(), Access::Read));
        }
        checkout
    }

    /// Makes a checkout a clean, set-up copy of the commit.
    pub fn load(&self, checkout: &mut SandboxedCheckout<'_>, commit: &CommitId) -> Result<()> {
        checkout.load(commit, &mut |setup| self.progress.running(setup))
    }
}
