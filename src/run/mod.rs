//! Run: takes specs from ready to proven with nobody watching, and looks after the candidates that result.

pub mod acceptance;
pub mod checkouts;
pub mod execution;
pub mod jobs;
pub mod planning;
pub mod publishing;
pub mod status;
pub mod steps;

use std::collections::HashMap;
use std::sync::Mutex;

pub use acceptance::accept::{AcceptOptions, Accepted, accept};
pub use execution::preview::{Preview, preview};
pub use execution::schedule::{require_permitted, run};
pub use jobs::agent_job::{AgentJob, AgentJobReport, Drafted, draft_changes, run_agent_job};
pub use jobs::quick::{write_loop_spec, write_quick_spec};
pub use jobs::rehearse::{Rehearsed, rehearse};
pub use jobs::trial::{Checked, Trial, open_for_trial, verify};
pub use planning::allowlist::{Allowlist, unlisted};
pub use planning::new_work::NewWork;
pub use planning::request::{AgentRef, Limits, RunOptions, RunRequest, Selection};
pub use planning::steps::{Action, Arrangement, Part, Rework, Step, in_order};
pub use publishing::deliver::Delivery;
pub use status::live::Live;
pub use status::report::{Progress, RunReport, Runs};
pub use steps::baseline::record_known_failures;
pub use steps::review::{Reviewed, review};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::engine::Actor;
use crate::factory::Factory;
use crate::host::lease::Leases;
use crate::host::signals;
use crate::proof::{Receipt, SigningKey};
use crate::run::checkouts::{Isolation, RunEnvironment};
use crate::spec::SpecId;

pub type Observer<'a> = &'a (dyn Fn(&SpecId, Progress<'_>) + Sync);

/// What all the specs of one command share.
pub struct Runner<'a> {
    /// As the caller, who starts the work.
    factory: &'a Factory,
    /// As automation, which does the rest.
    unattended: Factory,
    environment: RunEnvironment,
    store: status::journal::RunStore,
    leases: Leases,
    key: SigningKey,
    observe: Observer<'a>,
    publisher: Option<publishing::deliver::Publisher>,
    /// The regression checks' receipts, by the tree that they ran on.
    base_health: Mutex<HashMap<CommitId, Vec<Receipt>>>,
}

impl<'a> Runner<'a> {
    fn open(factory: &'a Factory, isolation: Isolation, observe: Observer<'a>) -> Result<Self> {
        if factory.caller.inside_a_run {
            return Err(Error::refused(Code::Actor, "an agent that the factory started cannot start a run")
                .hint("leave that to the person who started this one"));
        }
        signals::catch();
        // Before the site, which can hide only a key that exists.
        let key = SigningKey::load_or_create()?;
        let environment = RunEnvironment::open(&factory.project, &factory.settings, isolation)?;
        let store = status::journal::RunStore::of(&factory.project, &environment.repository);
        let mut unattended = factory.clone();
        unattended.caller.actor = Actor::Automation;
        Ok(Self {
            leases: store.leases()?,
            factory,
            unattended,
            environment,
            store,
            key,
            observe,
            base_health: Mutex::default(),
            publisher: None,
        })
    }

    fn head(&self) -> Result<CommitId> {
        head(&self.environment.repository)
    }
}

fn head(repository: &crate::host::git::Repository) -> Result<CommitId> {
    let missing = || {
        Error::refused(Code::NoCommit, "a run starts from a commit, and there is none yet")
            .hint("commit your project first")
    };
    repository.head().ok_or_else(missing)
}
