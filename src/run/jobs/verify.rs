//! `verify`: checks a spec's work again with no agent, wherever that work is.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::{Exit, Result};
use crate::factory::{Factory, Verified};
use crate::run::execution::schedule;
use crate::run::judging::{self, Hearing};
use crate::run::planning::options::RunOptions;
use crate::run::planning::request::{RunRequest, Selection};
use crate::run::status::report::Runs;
use crate::run::status::store;
use crate::store::queue::Entry;
use crate::store::record::{Trace, Work};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Checked {
    #[serde(flatten)]
    pub verified: Verified,
    /// For a candidate: its own check, and those of the specs above it.
    #[serde(flatten)]
    pub runs: Option<Runs>,
}

/// Checks a candidate again, then those stacked on it. A spec with none is checked in the user's checkout.
pub fn verify(factory: &Factory, entry: &Entry, hearing: Hearing<'_>) -> Result<Checked> {
    let project = &factory.project;
    let trace = Trace::read(project, &entry.require_valid()?.spec.id)?;
    match Work::of(project, &trace) {
        Work::Candidate(_) if entry.state.is_under_way() => {
            let runs = check_candidate(factory, entry, hearing)?;
            let verified = Verified::as_recorded(project, &entry.spec, runs.exit() == Exit::Done)?;
            Ok(Checked { verified, runs: Some(runs) })
        }
        _ => Ok(Checked { verified: verify_in_checkout(factory, entry, hearing)?, runs: None }),
    }
}

pub fn verify_in_checkout(factory: &Factory, entry: &Entry, hearing: Hearing<'_>) -> Result<Verified> {
    factory.verify_with(entry, &mut |tree, key| judging::check_checkout(factory, entry, tree, key, hearing))
}

/// A run with no agent, which takes in what has changed and asks the judge again.
pub(super) fn check_candidate(factory: &Factory, entry: &Entry, hearing: Hearing<'_>) -> Result<Runs> {
    let id = &entry.spec.id;
    let trace = Trace::read(&factory.project, id)?;
    let isolation = store::last_options(&factory.project, &trace, hearing.isolation)?.isolation;
    let options = RunOptions { isolation, ..RunOptions::default() };
    let mut request = RunRequest::of(Selection::Named(vec![id.to_string()]), options);
    request.rebase = true;
    request.without_agent = true;
    schedule::run(factory, &request, hearing.observe)
}
