//! What all the jobs of one command share. Once it is open, only what it knows of checks' results changes.

use super::context::RunContext;
use super::known_results::KnownResults;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::engine::Actor;
use crate::factory::Factory;
use crate::host::lease::{Lease, Leases};
use crate::host::{clock, signals};
use crate::proof::SigningKey;
use crate::run::checkouts::warm::Warmth;
use crate::run::checkouts::{Isolation, RunEnvironment};
use crate::run::planning::budget::{Meter, Meters, Spent};
use crate::run::planning::job_rules::JobRules;
use crate::run::planning::stack;
use crate::run::status::progress::{Observer, Reporter};
use crate::run::status::store::{self, RunStore};
use crate::run::status::workspaces;
use crate::spec::{Budget, SpecId};

pub struct Runner<'a> {
    /// The factory as the caller, who starts the work.
    pub factory: &'a Factory,
    /// The factory as automation, which does the rest.
    pub unattended: Factory,
    pub environment: RunEnvironment,
    pub store: RunStore,
    pub key: SigningKey,
    pub observe: Observer<'a>,
    pub known: KnownResults,
    leases: Leases,
}

impl<'a> Runner<'a> {
    pub fn open(factory: &'a Factory, isolation: Isolation, observe: Observer<'a>) -> Result<Self> {
        if factory.caller.inside_a_run {
            return Err(Error::refused(Code::Actor, "an agent that the factory started cannot start a run")
                .hint("leave that to the person who started this one"));
        }
        signals::catch();
        // Before the environment, which can hide only a key that exists.
        let key = SigningKey::load_or_create()?;
        let environment = RunEnvironment::open(&factory.project, &factory.settings, isolation)?;
        let store = RunStore::of(&factory.project, &environment.repository);
        let leases = store.leases()?;
        workspaces::open(&environment, &store)?;
        let mut unattended = factory.clone();
        unattended.caller.actor = Actor::Automation;
        Ok(Self { factory, unattended, environment, store, key, observe, known: KnownResults::default(), leases })
    }

    pub fn head(&self) -> Result<CommitId> {
        stack::require_head(&self.environment.repository)
    }

    /// Whatever a job's base is, only the user's HEAD is known to be their own.
    pub fn warmth(&self) -> Warmth {
        Warmth::on(&self.environment, self.environment.repository.head())
    }

    /// Takes the lease of a spec, or of a job by that name. Fails while another runner has it.
    pub fn lease(&self, id: &SpecId) -> Result<Lease> {
        let key = self.store.lease_key(id.as_str());
        self.leases.acquire(&key, self.environment.policy.lease.0)?.ok_or_else(|| store::already_running(id))
    }

    /// The context of a single job outside any run, in a workspace that no other job has used.
    pub fn single_job<'r>(&'r self, id: &SpecId, rules: &'r JobRules, lease: &'r Lease) -> Result<RunContext<'r>> {
        let meters = Meters::new(rules.allowance, Spent::default(), Meter::for_run(Budget::default(), 1));
        let workspace = workspaces::for_lease(&self.environment.project, id, lease.fence)?;
        let run_id = clock::new_run_id()?;
        Ok(RunContext {
            environment: &self.environment,
            key: &self.key,
            id: id.clone(),
            run_id,
            rules,
            lease,
            claim: None,
            mandate: None,
            workspace,
            warmth: self.warmth(),
            known: &self.known,
            progress: Reporter::new(id, self.observe, &meters),
            meters,
        })
    }
}
