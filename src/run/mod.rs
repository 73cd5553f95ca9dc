//! Run: takes specs from ready to proven with nobody watching, and looks after the candidates that result.

mod accept;
mod admit;
mod attempt;
mod baseline;
mod budget;
mod converse;
mod deliver;
mod eligibility;
mod errand;
mod gates;
mod hands_on;
mod implement;
mod journal;
mod judge;
mod live;
mod log;
pub mod manage;
mod notify;
mod order;
mod permit;
mod plan;
mod preview;
mod quick;
mod rehearse;
mod report;
mod review;
mod schedule;
mod settle;
mod shift;
mod stack;
mod standby;
mod steps;

use std::collections::HashMap;
use std::sync::Mutex;

pub use accept::{Acceptances, Accepted, accept};
pub use baseline::record_known_failures;
pub use deliver::Delivery;
pub use errand::{Drafted, Errand, ErrandReport, draft_changes, run_errand};
pub use hands_on::{Checked, Trial, open_for_trial, verify};
pub use live::Live;
pub use order::{AgentRef, Choices, Limits, Order, Selection};
pub use permit::{Permit, unlisted};
pub use preview::{Preview, preview};
pub use quick::{write_loop_spec, write_quick_spec};
pub use rehearse::{Rehearsed, rehearse};
pub use report::{Progress, RunReport, Runs};
pub use review::{Reviewed, review};
pub use schedule::{require_permitted, run};
pub use standby::Standby;
pub use steps::{Action, Arrangement, Part, Rework, Step, in_order};

use crate::engine::Actor;
use crate::error::{Error, Result};
use crate::evidence::{Receipt, SigningKey};
use crate::factory::Factory;
use crate::host::lease::Leases;
use crate::host::signals;
use crate::spec::SpecId;
use crate::workspace::{Isolation, Site};

pub type Observer<'a> = &'a (dyn Fn(&SpecId, Progress<'_>) + Sync);

/// What all the specs of one command share.
struct Runner<'a> {
    /// As the caller, who starts the work.
    factory: &'a Factory,
    /// As automation, which does the rest.
    unattended: Factory,
    site: Site,
    store: journal::Store,
    leases: Leases,
    key: SigningKey,
    observe: Observer<'a>,
    channel: Option<deliver::Channel>,
    /// The regression checks' receipts, by the tree that they ran on.
    base_health: Mutex<HashMap<String, Vec<Receipt>>>,
}

impl<'a> Runner<'a> {
    fn open(factory: &'a Factory, isolation: Isolation, observe: Observer<'a>) -> Result<Self> {
        if factory.caller.inside_a_run {
            return Err(Error::refused("actor", "an agent that the factory started cannot start a run")
                .hint("leave that to the person who started this one"));
        }
        signals::catch();
        // Before the site, which can hide only a key that exists.
        let key = SigningKey::load_or_create()?;
        let site = Site::open(&factory.project, &factory.settings, isolation)?;
        let store = journal::Store::of(&factory.project, &site.repository);
        let mut unattended = factory.clone();
        unattended.caller.actor = Actor::Automation;
        Ok(Self {
            leases: store.leases()?,
            factory,
            unattended,
            site,
            store,
            key,
            observe,
            base_health: Mutex::default(),
            channel: None,
        })
    }

    fn head(&self) -> Result<String> {
        head(&self.site.repository)
    }
}

fn head(repository: &crate::host::git::Repository) -> Result<String> {
    let missing = || {
        Error::refused("no-commit", "a run starts from a commit, and there is none yet")
            .hint("commit your project first")
    };
    repository.head().ok_or_else(missing)
}
