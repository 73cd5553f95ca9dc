//! An agent job: one sandboxed session with a prompt, and no spec or check. Loops of the map and backprop use it.
//!
//! What it changes and what it proposes both wait for a person.

use schemars::JsonSchema;
use serde::Serialize;

use super::proposed_specs;
use crate::agent::{Fault, Report, Task};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::{BranchName, CommitId};
use crate::base::paths::RepoPath;
use crate::factory::Factory;
use crate::host::fs;
use crate::host::git::{Author, Change};
use crate::host::lease::Lease;
use crate::run::checkouts::{Account, Role, SandboxedCheckout};
use crate::run::planning::job_rules::JobRules;
use crate::run::planning::options::RunOptions;
use crate::run::planning::plan::StepAgents;
use crate::run::status::progress::Observer;
use crate::run::status::workspaces;
use crate::run::steps::call_agent::{AgentCall, call_agent};
use crate::run::steps::context::RunContext;
use crate::run::steps::runner::Runner;
use crate::spec::{Budget, SpecId};
use crate::store::record::BRANCH_PREFIX;

pub struct AgentJob<'a> {
    pub name: &'a str,
    pub prompt: &'a str,
    pub options: &'a RunOptions,
    /// Asked once the job has its lease. It goes ahead only on `true`.
    pub may_start: &'a dyn Fn() -> Result<bool>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct AgentJobReport {
    pub branch: Option<BranchName>,
    pub specs: Vec<SpecId>,
    pub log: String,
}

/// What an agent job changed, which is on no branch.
pub struct Drafted {
    pub changes: Vec<Change>,
    pub specs: Vec<SpecId>,
}

/// Runs the agent on HEAD, and keeps what it changes on a branch. `None` if it was not to start after all.
pub fn run_agent_job(factory: &Factory, job: &AgentJob<'_>, observe: Observer<'_>) -> Result<Option<AgentJobReport>> {
    let runner = Runner::open(factory, job.options.isolation, observe)?;
    let head = runner.head()?;
    let Some(leased) = LeasedJob::take(&runner, job)? else { return Ok(None) };
    let context = leased.open_context(&runner)?;
    let log = runner.store.job_folder(&leased.id);
    let mut report = AgentJobReport { log: log.display().to_string(), ..AgentJobReport::default() };
    let mut holds_only_copy = false;
    let done = context.meters.timed(|| {
        let (checkout, answer) = leased.prompt_agent(&context, job, &head)?;
        report.branch = keep_on_branch(&context, &checkout, job.name, &head).map_err(|error| {
            holds_only_copy = true;
            Error { message: format!("{error}; its work is in {}", checkout.directory().display()), ..error }
        })?;
        let answer = answer?;
        report.specs = proposed_specs::file(&runner.unattended, &context, &checkout);
        require_no_fault(&answer)
    });
    if !holds_only_copy {
        fs::remove(&context.workspace)?;
    }
    match (done, &report.branch) {
        (Ok(()), _) => Ok(Some(report)),
        (Err(error), Some(branch)) => Err(Error { message: format!("{error}; its work is on {branch}"), ..error }),
        (Err(error), None) => Err(error),
    }
}

/// Runs the agent on HEAD, with these files of the project as the user's checkout has them, and returns its changes.
pub fn draft_changes(factory: &Factory, job: &AgentJob<'_>, files: &[&str], observe: Observer<'_>) -> Result<Drafted> {
    let runner = Runner::open(factory, job.options.isolation, observe)?;
    let repository = &runner.environment.repository;
    let head = runner.head()?;
    let files: Vec<RepoPath> = files.iter().map(|path| runner.environment.prefix.join(path)).collect();
    let tree = repository.tree_with(&head, &repository.store_files(&files)?)?;
    let start = repository.commit(&tree, &[&head], "The specs as they are", Author::Factory)?;
    let leased =
        LeasedJob::take(&runner, job)?.ok_or_else(|| Error::refused(Code::Running, "another runner has this work"))?;
    let context = leased.open_context(&runner)?;
    let drafted = context.meters.timed(|| {
        let (checkout, answer) = leased.prompt_agent(&context, job, &start)?;
        let answer = answer?;
        require_no_fault(&answer)?;
        let changes = repository.changes(&start, &checkout.snapshot()?, &[])?;
        let specs = proposed_specs::file(&runner.unattended, &context, &checkout);
        Ok(Drafted { changes, specs })
    });
    fs::remove(&context.workspace)?;
    drafted
}

/// A job that has its agent, its rules and its lease.
struct LeasedJob {
    /// The name of its lease, its workspace and its log. The space keeps it apart from the ids that `new` makes.
    id: SpecId,
    agents: StepAgents,
    rules: JobRules,
    lease: Lease,
}

impl LeasedJob {
    fn take(runner: &Runner<'_>, job: &AgentJob<'_>) -> Result<Option<Self>> {
        let id = SpecId::parse(&format!("loop {}", job.name)).map_err(|why| {
            Error::usage(Code::BadId, why).hint("give the loop a short id of letters, digits and `-`")
        })?;
        let options = RunOptions { model: job.options.model_for(None, runner.factory)?, ..job.options.clone() };
        let agents = StepAgents::resolve(&options, None, runner.factory)?;
        let rules = JobRules::of(&id, Budget::default(), job.options, &runner.environment)?;
        agents.require_installed()?;
        let lease = runner.lease(&id)?;
        if !(job.may_start)()? {
            return Ok(None);
        }
        Ok(Some(Self { id, agents, rules, lease }))
    }

    /// Each job takes the place of the last one's workspace and log.
    fn open_context<'r>(&'r self, runner: &'r Runner<'_>) -> Result<RunContext<'r>> {
        workspaces::remove_all(&runner.factory.project, &self.id)?;
        let folder = runner.store.job_folder(&self.id);
        fs::remove(&folder)?;
        let mut context = runner.single_job(&self.id, &self.rules, &self.lease)?;
        context.progress.log_to(&folder, self.lease.fence);
        Ok(context)
    }

    /// The checkout holds the agent's work however its session ended.
    fn prompt_agent<'r>(
        &self,
        context: &'r RunContext<'_>,
        job: &AgentJob<'_>,
        start: &CommitId,
    ) -> Result<(SandboxedCheckout<'r>, Result<Report>)> {
        let mut checkout = context.checkout(Role::Agent);
        context.progress.phase("agent");
        context.load(&mut checkout, start)?;
        let call = AgentCall {
            resolved: self.agents.implementer()?,
            task: Task::Build,
            prompt: job.prompt,
            iteration: 1,
            files: vec![("LOOP_FACTORY_SPECS", checkout.mail().join(proposed_specs::FILE))],
            steering: None,
            has_successor: false,
        };
        let answer = call_agent(context, &mut checkout, &call).answer;
        Ok((checkout, answer))
    }
}

/// `None` if the agent changed no code.
fn keep_on_branch(
    context: &RunContext<'_>,
    checkout: &SandboxedCheckout<'_>,
    name: &str,
    head: &CommitId,
) -> Result<Option<BranchName>> {
    let repository = &context.environment.repository;
    let Account { tree, left_out, .. } = checkout.account_since(head)?;
    for kept in checkout.keep(&context.id, &left_out)? {
        context.progress.feedback(&format!("left out: {kept}"));
    }
    let _guard = context.lease.guard()?;
    if repository.tree_of(head).as_ref() == Some(&tree) {
        return Ok(None);
    }
    let branch = BranchName::new(format!("{BRANCH_PREFIX}loop.{name}.{}", context.run_id));
    let commit = repository.commit(&tree, &[head], &format!("The loop {name}"), Author::Factory)?;
    repository.move_branch(&branch, None, &commit)?;
    Ok(Some(branch))
}

fn require_no_fault(answer: &Report) -> Result<()> {
    match &answer.fault {
        None => Ok(()),
        Some(Fault::Looped(reason)) => Err(Error::new(Exit::Halted, Code::Halted, reason)),
        Some(Fault::Spent(reason)) => Err(Error::new(Exit::Budget, Code::Budget, reason)),
        Some(fault) => Err(Error::failed(Code::Failed, fault.message())),
    }
}
