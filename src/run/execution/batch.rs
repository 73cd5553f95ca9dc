//! What the specs of one `run` command share, beyond the runner.

use crate::base::error::Result;
use crate::base::ids::BranchName;
use crate::run::planning::budget::Meter;
use crate::run::planning::request::RunRequest;
use crate::run::publishing::Publisher;
use crate::run::steps::runner::Runner;

pub struct Batch<'a> {
    pub runner: &'a Runner<'a>,
    pub request: &'a RunRequest,
    /// `None` unless the work is to be published.
    pub publisher: Option<Publisher<'a>>,
    /// The budget of all the specs together.
    pub total: Meter,
    /// The user's branch when the command began.
    pub began_on: BranchName,
}

impl<'a> Batch<'a> {
    /// Fails on whatever would stop every spec, before any is admitted.
    pub fn open(runner: &'a Runner<'a>, request: &'a RunRequest) -> Result<Self> {
        let options = &request.options;
        runner.head()?;
        let publisher = match &options.delivery {
            Some(delivery) => Some(Publisher::open(&runner.environment, &runner.unattended, request, delivery)?),
            None => None,
        };
        for agent in [&options.agent, &options.reviewer].into_iter().flatten() {
            agent.resolve(&runner.factory.settings)?.require_installed()?;
        }
        if let Some(holdout) = &options.holdout {
            crate::host::fs::canonical(holdout)?;
        }
        Ok(Self {
            runner,
            request,
            publisher,
            total: Meter::for_run(request.total, request.jobs.get()),
            began_on: runner.environment.repository.branch_or_head()?,
        })
    }
}
