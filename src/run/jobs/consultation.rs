//! A consultation: an agent reads the repository and answers, and the checks that it proposes are tried in the sandbox.
//!
//! Nothing that happens in one reaches the user's checkout or any branch.

use std::cell::{Cell, OnceCell};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::check_trial::{self, CheckTrial};
use super::leased_job::{self, LeasedJob, require_no_fault};
use crate::agent::Task;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::TreeId;
use crate::base::text;
use crate::factory::Factory;
use crate::host::fs;
use crate::run::checkouts::Role;
use crate::run::planning::options::RunOptions;
use crate::run::status::progress::{Observer, Reporter};
use crate::run::steps::call_agent::{AgentCall, call_agent};
use crate::run::steps::context::RunContext;
use crate::run::steps::runner::Runner;
use crate::spec::{InnerPath, SpecId};
use crate::store::record::Share;

/// The file in which a plain command may leave its answer, in place of printing it.
const ANSWER: &str = "answer.json";
/// Only so much of a cited file is counted.
const MAX_CITED_BYTES: u64 = 64 * fs::MIB;

pub struct Consultation<'a> {
    /// The name of its lease and its log.
    pub name: &'a str,
    pub options: &'a RunOptions,
    /// Files of the project that the agent sees as the user's checkout has them. It sees the rest as in HEAD.
    pub files: &'a [&'a str],
    /// What earlier consultations have taken from the same budget.
    pub spent: &'a Outlay,
}

/// What has been spent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outlay {
    pub shares: Vec<Share>,
    pub milliseconds: u64,
}

pub struct Consultant<'c> {
    runner: &'c Runner<'c>,
    context: &'c RunContext<'c>,
    consultation: &'c Consultation<'c>,
    /// The project's folder among the files that the agent read.
    read: OnceCell<PathBuf>,
    calls: Cell<u32>,
}

/// Does the work under the job's lease and budget, in a workspace that is then thrown away.
pub fn consult<T>(
    factory: &Factory,
    consultation: &Consultation<'_>,
    observe: Observer<'_>,
    work: impl FnOnce(&Consultant<'_>) -> Result<T>,
) -> Result<T> {
    let runner = Runner::open(factory, consultation.options.isolation, observe)?;
    let id = SpecId::parse(consultation.name).map_err(|why| Error::usage(Code::BadId, why).hint("use a shorter id"))?;
    let leased = LeasedJob::take(&runner, id, consultation.options)?;
    let context = leased.open_context(&runner)?;
    for share in &consultation.spent.shares {
        context.meters.charge_session(share, 0);
    }
    context.meters.charge_time(Duration::from_millis(consultation.spent.milliseconds));
    let consultant =
        Consultant { runner: &runner, context: &context, consultation, read: OnceCell::new(), calls: Cell::new(0) };
    let done = context.meters.timed(|| work(&consultant));
    fs::remove(&context.workspace)?;
    done
}

/// Tries one check that a person has typed, with no agent.
pub fn try_check(factory: &Factory, line: &str, options: &RunOptions, observe: Observer<'_>) -> Result<CheckTrial> {
    let consultation = Consultation { name: "trying a check", options, files: &[], spent: &Outlay::default() };
    consult(factory, &consultation, observe, |consultant| consultant.try_check(line))
}

impl Consultant<'_> {
    pub fn progress(&self) -> &Reporter<'_> {
        &self.context.progress
    }

    pub fn spent(&self) -> Outlay {
        let spent = self.context.meters.spent();
        Outlay { shares: spent.shares, milliseconds: spent.time.as_millis() as u64 }
    }

    /// Whether commands here run in a sandbox.
    pub fn confines(&self) -> bool {
        self.context.environment.sandbox.confines()
    }

    /// The code of HEAD, which checks are tried on.
    pub fn code(&self) -> Result<TreeId> {
        let environment = self.context.environment;
        environment.project.code_tree(&environment.repository, &self.runner.head()?)
    }

    /// Gives the prompt to a fresh agent that may only read, and returns its answer. `schema` is a built-in one's path.
    pub fn ask(&self, prompt: &str, schema: &str) -> Result<String> {
        let Self { runner, context, consultation, .. } = *self;
        context.abort().check()?;
        let agents = leased_job::installed_agent(runner.factory, consultation.options)?;
        let start = leased_job::head_with(runner, consultation.files)?;
        fs::remove(&context.workspace.join(text::name_of(&Role::Reviewer)))?;
        let mut checkout = context.checkout(Role::Reviewer);
        context.load(&mut checkout, &start)?;
        self.read.get_or_init(|| checkout.directory());
        // With no sandbox, nothing keeps it from making the files agree with what it says of them.
        let before = if self.confines() { None } else { Some(checkout.snapshot()?) };

        self.calls.set(self.calls.get() + 1);
        let mail = checkout.mail();
        let call = AgentCall {
            resolved: agents.implementer()?,
            task: Task::answer_as(schema),
            prompt,
            iteration: self.calls.get(),
            files: vec![("LOOP_FACTORY_ANSWER", mail.join(ANSWER))],
            steering: None,
            has_successor: false,
        };
        let report = call_agent(context, &mut checkout, &call).answer?;
        require_no_fault(&report)?;
        if let Some(before) = before
            && before != checkout.snapshot()?
        {
            let why = "the agent changed files that it was only to read, so they and its answer were thrown away";
            return Err(Error::refused(Code::Scope, why).hint("go on in a sandbox, as with `--sandbox bubblewrap`"));
        }
        Ok(fs::read_nofollow(&mail, ANSWER, fs::MIB).unwrap_or(report.answer))
    }

    /// How many lines a file had when the agent was last asked. `None` if there was no such file.
    pub fn lines_in(&self, path: &InnerPath) -> Option<usize> {
        Some(fs::read_nofollow(self.read.get()?, path.as_str(), MAX_CITED_BYTES)?.lines().count())
    }

    /// Runs a shell line on a clean, set-up checkout of HEAD.
    pub fn try_check(&self, line: &str) -> Result<CheckTrial> {
        check_trial::on(self.context, &self.runner.head()?, line)
    }
}
