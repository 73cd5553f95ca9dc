//! `verify`: checks a spec's work again with no agent, wherever that work is.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::{Exit, Result};
use crate::factory::{Factory, Verified};
use crate::run::checkouts::Isolation;
use crate::run::execution::schedule;
use crate::run::planning::options::RunOptions;
use crate::run::planning::request::{RunRequest, Selection};
use crate::run::status::progress::{Observer, Progress};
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
pub fn verify(factory: &Factory, entry: &Entry, isolation: Isolation, observe: Observer<'_>) -> Result<Checked> {
    let project = &factory.project;
    let id = &entry.require_valid()?.spec.id;
    let trace = Trace::read(project, id)?;
    match Work::of(project, &trace) {
        Work::Candidate(_) if entry.state.is_under_way() => {
            let isolation = store::last_options(project, &trace, isolation)?.isolation;
            let options = RunOptions { isolation, ..RunOptions::default() };
            let mut request = RunRequest::of(Selection::Named(vec![id.to_string()]), options);
            request.rebase = true;
            request.without_agent = true;
            let runs = schedule::run(factory, &request, observe)?;
            let verified = Verified::as_recorded(project, &entry.spec, runs.exit() == Exit::Done)?;
            Ok(Checked { verified, runs: Some(runs) })
        }
        _ => {
            let verified = factory.verify(entry, &mut |check| observe(id, Progress::Running(&check.run)))?;
            Ok(Checked { verified, runs: None })
        }
    }
}
