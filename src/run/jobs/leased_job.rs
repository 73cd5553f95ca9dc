//! What the jobs that have no spec share: a lease, rules, and a workspace that each takes over from the last.

use crate::agent::{Fault, Report};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::CommitId;
use crate::base::paths::RepoPath;
use crate::factory::Factory;
use crate::host::fs;
use crate::host::git::Author;
use crate::host::lease::Lease;
use crate::run::planning::job_rules::JobRules;
use crate::run::planning::options::RunOptions;
use crate::run::planning::plan::StepAgents;
use crate::run::status::workspaces;
use crate::run::steps::context::RunContext;
use crate::run::steps::runner::Runner;
use crate::spec::{Budget, SpecId};

pub struct LeasedJob {
    /// The name of its lease, its workspace and its log. A space keeps it apart from the ids that `new` makes.
    pub id: SpecId,
    rules: JobRules,
    lease: Lease,
}

impl LeasedJob {
    pub fn take(runner: &Runner<'_>, id: SpecId, options: &RunOptions) -> Result<Self> {
        let rules = JobRules::of(&id, Budget::default(), options, &runner.environment)?;
        let lease = runner.lease(&id)?;
        Ok(Self { id, rules, lease })
    }

    /// Each job takes the place of the last one's workspace and log.
    pub fn open_context<'r>(&'r self, runner: &'r Runner<'_>) -> Result<RunContext<'r>> {
        workspaces::remove_all(&runner.factory.project, &self.id)?;
        let folder = runner.store.job_folder(&self.id);
        fs::remove(&folder)?;
        let mut context = runner.single_job(&self.id, &self.rules, &self.lease)?;
        context.progress.log_to(&folder, self.lease.fence);
        Ok(context)
    }
}

/// The agent that the options name, else that of the settings, with its model.
pub fn installed_agent(factory: &Factory, options: &RunOptions) -> Result<StepAgents> {
    let options = RunOptions { model: options.model_for(None, factory)?, ..options.clone() };
    let agents = StepAgents::resolve(&options, None, factory)?;
    agents.require_installed()?;
    Ok(agents)
}

/// A commit on no branch: HEAD, with these files of the project as the user's checkout has them.
pub fn head_with(runner: &Runner<'_>, files: &[&str]) -> Result<CommitId> {
    let repository = &runner.environment.repository;
    let head = runner.head()?;
    let files: Vec<RepoPath> = files.iter().map(|path| runner.environment.prefix.join(path)).collect();
    let tree = repository.tree_with(&head, &repository.store_files(&files)?)?;
    repository.commit(&tree, &[&head], "The specs as they are", Author::Factory)
}

pub fn require_no_fault(answer: &Report) -> Result<()> {
    match &answer.fault {
        None => Ok(()),
        Some(Fault::Looped(reason)) => Err(Error::new(Exit::Halted, Code::Halted, reason)),
        Some(Fault::Spent(reason)) => Err(Error::new(Exit::Budget, Code::Budget, reason)),
        Some(fault) => Err(Error::failed(Code::Failed, fault.message())),
    }
}
