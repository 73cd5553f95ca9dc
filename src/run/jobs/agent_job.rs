//! An agent job: one sandboxed session with a prompt, and no spec or check. Loops of the map and backprop use it.
//!
//! What it changes and what it proposes both wait for a person.

use schemars::JsonSchema;
use serde::Serialize;

use super::leased_job::{self, LeasedJob, require_no_fault};
use super::proposed_specs;
use crate::agent::{Report, Task};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId};
use crate::factory::Factory;
use crate::host::fs;
use crate::host::git::{Author, Change};
use crate::run::checkouts::{Account, Role, SandboxedCheckout};
use crate::run::planning::options::RunOptions;
use crate::run::planning::plan::StepAgents;
use crate::run::status::progress::Observer;
use crate::run::steps::call_agent::{AgentCall, call_agent};
use crate::run::steps::context::RunContext;
use crate::run::steps::runner::Runner;
use crate::spec::SpecId;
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
    let Some((leased, agents)) = take(&runner, job)? else { return Ok(None) };
    let context = leased.open_context(&runner)?;
    let log = runner.store.job_folder(&leased.id);
    let mut report = AgentJobReport { log: log.display().to_string(), ..AgentJobReport::default() };
    let mut holds_only_copy = false;
    let done = context.meters.timed(|| {
        let (checkout, answer) = prompt_agent(&context, &agents, job.prompt, &head)?;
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
    let start = leased_job::head_with(&runner, files)?;
    let (leased, agents) =
        take(&runner, job)?.ok_or_else(|| Error::refused(Code::Running, "another runner has this work"))?;
    let context = leased.open_context(&runner)?;
    let drafted = context.meters.timed(|| {
        let (checkout, answer) = prompt_agent(&context, &agents, job.prompt, &start)?;
        let answer = answer?;
        require_no_fault(&answer)?;
        let changes = repository.changes(&start, &checkout.snapshot()?, &[])?;
        let specs = proposed_specs::file(&runner.unattended, &context, &checkout);
        Ok(Drafted { changes, specs })
    });
    fs::remove(&context.workspace)?;
    drafted
}

/// Takes the job's lease, once its agent is known to be there. `None` if it is not to start after all.
fn take(runner: &Runner<'_>, job: &AgentJob<'_>) -> Result<Option<(LeasedJob, StepAgents)>> {
    let id = SpecId::parse(&format!("loop {}", job.name))
        .map_err(|why| Error::usage(Code::BadId, why).hint("give the loop a short id of letters, digits and `-`"))?;
    let agents = leased_job::installed_agent(runner.factory, job.options)?;
    let leased = LeasedJob::take(runner, id, job.options)?;
    if !(job.may_start)()? {
        return Ok(None);
    }
    Ok(Some((leased, agents)))
}

/// The checkout holds the agent's work however its session ended.
fn prompt_agent<'r>(
    context: &'r RunContext<'_>,
    agents: &StepAgents,
    prompt: &str,
    start: &CommitId,
) -> Result<(SandboxedCheckout<'r>, Result<Report>)> {
    let mut checkout = context.checkout(Role::Agent);
    context.progress.phase("agent");
    context.load(&mut checkout, start)?;
    let call = AgentCall {
        resolved: agents.implementer()?,
        task: Task::Build,
        prompt,
        iteration: 1,
        files: vec![("LOOP_FACTORY_SPECS", checkout.mail().join(proposed_specs::FILE))],
        steering: None,
        has_successor: false,
    };
    let answer = call_agent(context, &mut checkout, &call).answer;
    Ok((checkout, answer))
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
