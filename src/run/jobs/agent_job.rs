//! An agent job: one agent session with a prompt and no check, for a loop of the map or for backprop.
//!
//! What it changes and what it proposes both wait for a person.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::{Fault, Report, Task};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::{BranchName, CommitId, RunId};
use crate::base::paths::{ProjectPath, RepoPath};
use crate::base::text::Text;
use crate::factory::{Draft, Factory};
use crate::host::fs;
use crate::host::git::{Author, Change};
use crate::host::mask::Mask;
use crate::run::checkouts::{Role, SandboxedCheckout};
use crate::run::planning::plan::Plan;
use crate::run::status::log::Log;
use crate::run::steps::call_agent::AgentCall;
use crate::run::steps::context::RunContext;
use crate::run::{Observer, RunOptions, Runner};
use crate::spec::{Spec, SpecId};
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::BRANCH_PREFIX;

const PROPOSALS: &str = "specs.jsonl";
const MAX_PROPOSALS: usize = 10;

pub struct AgentJob<'a> {
    pub name: &'a str,
    pub prompt: &'a str,
    pub options: &'a RunOptions,
    /// Asked once the job has its lease. It goes ahead only on `true`.
    pub claim: &'a dyn Fn() -> Result<bool>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct AgentJobReport {
    pub branch: Option<BranchName>,
    pub specs: Vec<SpecId>,
    pub log: String,
}

#[derive(Deserialize)]
struct Proposal {
    title: String,
    #[serde(default)]
    criteria: Vec<String>,
}

/// What an agent job changed, which is on no branch.
pub struct Drafted {
    pub changes: Vec<Change>,
    pub specs: Vec<SpecId>,
    pub mask: Mask,
}

pub fn run_agent_job(factory: &Factory, job: &AgentJob<'_>, observe: Observer<'_>) -> Result<Option<AgentJobReport>> {
    let runner = Runner::open(factory, job.options.isolation, observe)?;
    let head = runner.head()?;
    let Some((context, log)) = runner.context_for(job)? else { return Ok(None) };
    let mut report = AgentJobReport { log: log.display().to_string(), ..AgentJobReport::default() };
    let done = RunContext::on_the_clock(&context.meters, || context.job(job, &head, &mut report));
    fs::remove(&context.workspace)?;
    let kept = report.branch.as_ref().map(|branch| format!("; its work is on {branch}")).unwrap_or_default();
    done.map(|()| Some(report)).map_err(|error| Error { message: error.message + &kept, ..error })
}

/// The agent starts from HEAD, with these files of the project as the checkout has them.
pub fn draft_changes(factory: &Factory, job: &AgentJob<'_>, files: &[&str], observe: Observer<'_>) -> Result<Drafted> {
    let runner = Runner::open(factory, job.options.isolation, observe)?;
    let (repository, head) = (&runner.environment.repository, runner.head()?);
    let files: Vec<RepoPath> = files.iter().map(|path| runner.environment.prefix.join(path)).collect();
    let tree = repository.tree_with(&head, &repository.store_files(&files)?)?;
    let start = repository.commit(&tree, &[&head], "The specs as they are", Author::Factory)?;
    let (context, _) =
        runner.context_for(job)?.ok_or_else(|| Error::refused(Code::Running, "another runner has this work"))?;
    let drafted = RunContext::on_the_clock(&context.meters, || {
        let (checkout, answer) = context.send(job, &start)?;
        let (said, mask) = answer?;
        require_sound(said, &mask)?;
        Ok(Drafted {
            changes: repository.changes(&start, &checkout.snapshot()?, &[])?,
            specs: context.file(&checkout, &mask),
            mask,
        })
    });
    fs::remove(&context.workspace).and(drafted)
}

impl<'r> Runner<'r> {
    /// With the folder of its log.
    fn context_for(&'r self, job: &AgentJob<'_>) -> Result<Option<(RunContext<'r>, PathBuf)>> {
        let spec = Spec::parse("", &format!("loop {}", job.name));
        let entry = Entry { path: ProjectPath::default(), state: State::Active, spec };
        let plan = Plan::of_text(&entry, Text::new(""), self.factory, &self.environment, job.options)?;
        plan.require_agents()?;
        let lease = self.lease(plan.id())?;
        if !(job.claim)()? {
            return Ok(None);
        }
        crate::run::status::history::remove_workspaces(&self.factory.project, plan.id(), true)?;
        // Each firing takes the place of the last one's log.
        let folder = self.store.folder(&RunId::new(plan.id().slug()));
        fs::remove(&folder)?;
        Ok(Some((RunContext { log: Log::open(&folder, lease.fence), ..RunContext::brief(self, plan, lease)? }, folder)))
    }
}

fn require_sound(said: Report, mask: &Mask) -> Result<()> {
    match said.fault {
        None => Ok(()),
        Some(Fault::Looped(reason)) => Err(Error::new(Exit::Halted, Code::Halted, reason)),
        Some(Fault::Spent(reason)) => Err(Error::new(Exit::Budget, Code::Budget, reason)),
        Some(fault) => Err(Error::failed(Code::Failed, mask.apply(fault.message()))),
    }
}

type Answer = Result<(Report, Mask)>;

impl<'r> RunContext<'r> {
    /// The checkout holds the agent's work however its session ended.
    fn send(&self, job: &AgentJob<'_>, start: &CommitId) -> Result<(SandboxedCheckout<'r>, Answer)> {
        let mut checkout = self.checkout(Role::Agent);
        self.phase("agent");
        self.load(&mut checkout, start)?;
        let variables = vec![("LOOP_FACTORY_SPECS", checkout.mail().join(PROPOSALS))];
        let call = AgentCall { resolved: self.plan.implementer()?, task: Task::Build, prompt: job.prompt, variables };
        let answer = self.call_agent(&mut checkout, &call);
        Ok((checkout, answer))
    }

    fn job(&self, job: &AgentJob<'_>, head: &CommitId, report: &mut AgentJobReport) -> Result<()> {
        let (repository, (checkout, answer)) = (&self.runner.environment.repository, self.send(job, head)?);
        let (tree, _) = checkout.code_since(head)?;
        let guard = self.lease.guard()?;
        if repository.tree_of(head).as_ref() != Some(&tree) {
            let branch = BranchName::new(format!("{BRANCH_PREFIX}loop.{}.{}", job.name, self.run_id));
            let commit = repository.commit(&tree, &[head], &format!("The loop {}", job.name), Author::Factory)?;
            repository.move_branch(&branch, None, &commit)?;
            report.branch = Some(branch);
        }
        drop(guard);
        let (said, mask) = answer?;
        report.specs = self.file(&checkout, &mask);
        require_sound(said, &mask)
    }

    /// With no check, since that would be a command of the agent's for the user to run. An open title is not filed twice.
    fn file(&self, checkout: &SandboxedCheckout<'_>, mask: &Mask) -> Vec<SpecId> {
        let proposals = fs::read_nofollow(&checkout.mail(), PROPOSALS, fs::MIB).unwrap_or_default();
        let factory = &self.runner.unattended;
        let file = |line: &str| {
            let Proposal { title, criteria } =
                serde_json::from_str(&mask.apply(line)).map_err(|cause| cause.to_string())?;
            if Queue::load(&factory.project)
                .open()
                .iter()
                .any(|entry| entry.spec.title == crate::base::text::one_line(&title))
            {
                return Err(format!("`{title}` is in the queue already"));
            }
            factory
                .create(&Draft { title, criteria, ..Draft::default() })
                .map(|entry| entry.spec.id)
                .map_err(|error| error.message)
        };
        let lines = proposals.lines().filter(|line| !line.trim().is_empty()).take(MAX_PROPOSALS);
        lines
            .filter_map(|line| {
                file(line)
                    .map_err(|why| self.tell(crate::run::Progress::Feedback(&format!("a spec was not filed: {why}"))))
                    .ok()
            })
            .collect()
    }
}
