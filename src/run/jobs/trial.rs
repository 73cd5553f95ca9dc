//! A person's hands on a candidate: opening it to try, and taking their edits in.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::CommitId;
use crate::base::paths::RepoPath;
use crate::engine::Actor;
use crate::factory::{Factory, Verified};
use crate::host::fs;
use crate::host::git::Author;
use crate::run::checkouts::{Isolation, Role, RunEnvironment, SandboxedCheckout};
use crate::run::execution::attempt::Attempt;
use crate::run::status::history;
use crate::run::{Observer, Progress, RunRequest, Runner, Runs, Selection};
use crate::spec::SpecId;
use crate::store::queue::{Entry, Queue};
use crate::store::record::{Trace, Work};

/// The tag of the workspace that `try` opens, which no run cleans up.
pub const TRIAL: &str = "try";

#[derive(Debug, Serialize, JsonSchema)]
pub struct Trial {
    pub id: SpecId,
    pub path: PathBuf,
    pub commit: CommitId,
    /// It holds edits that `verify` has not taken in, so it was left as it is.
    pub edited: bool,
    #[serde(skip)]
    pub variables: Vec<(String, String)>,
}

fn edits_on(environment: &RunEnvironment, checkout: &SandboxedCheckout<'_>) -> Result<Vec<RepoPath>> {
    let Some(commit) = checkout.commit() else { return Ok(Vec::new()) };
    let factory = environment.prefix.join(crate::config::project::FACTORY);
    Ok(environment
        .repository
        .changes(commit, &checkout.snapshot()?, &[factory])?
        .into_iter()
        .map(|change| change.path)
        .collect())
}

/// The files, on the spec's checkouts in this role, that hold work which no commit does.
pub fn edits(environment: &RunEnvironment, id: &SpecId, role: Role) -> Result<Vec<RepoPath>> {
    let on_each = |workspace: &PathBuf| edits_on(environment, &SandboxedCheckout::open(environment, workspace, role));
    Ok(history::workspaces(&environment.project, id)?.iter().map(on_each).collect::<Result<Vec<_>>>()?.concat())
}

/// Checks the candidate out, and sets it up in the sandbox.
pub fn open_for_trial(factory: &Factory, name: &str, isolation: Isolation, observe: Observer<'_>) -> Result<Trial> {
    let id = Queue::load(&factory.project).resolve(name, &factory.cwd)?.spec.id;
    let trace = Trace::read(&factory.project, &id)?;
    let Work::Candidate(work) = Work::of(&factory.project, &trace) else {
        return Err(Error::refused(Code::NoCandidate, format!("{id} has no candidate"))
            .hint(format!("run `{}`", id.command("run"))));
    };
    let tip = work.tip;
    let runner = Runner::open(factory, history::remembered(&factory.project, &trace, isolation)?.isolation, observe)?;
    let workspace = runner.workspace(&id, TRIAL)?;
    fs::make_dir(&workspace)?;
    let _one_at_a_time = fs::lock(&workspace)?;
    let mut checkout = SandboxedCheckout::open(&runner.environment, &workspace, Role::Person);
    let edited = !edits_on(&runner.environment, &checkout)?.is_empty();
    if !edited && checkout.commit() != Some(&tip) {
        checkout.load(&tip, &mut |setup| observe(&id, Progress::Running(setup)))?;
    }
    let commit = checkout.commit().unwrap_or(&tip).to_owned();
    Ok(Trial { id, path: checkout.directory(), commit, edited, variables: checkout.own_variables() })
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Checked {
    #[serde(flatten)]
    pub verified: Verified,
    /// For a candidate: its own check, and those of the specs above it.
    #[serde(flatten)]
    pub runs: Option<Runs>,
}

/// Checks a candidate again, then those stacked on it, with no agent. A spec with none is checked in the user's checkout.
pub fn verify(factory: &Factory, entry: &Entry, isolation: Isolation, observe: Observer<'_>) -> Result<Checked> {
    let (id, trace) = (&entry.spec.id, Trace::read(&factory.project, &entry.require_valid()?.spec.id)?);
    if !entry.state.is_under_way() || matches!(Work::of(&factory.project, &trace), Work::Checkout) {
        let verified = factory.verify(entry, &mut |check| observe(id, Progress::Running(&check.run)))?;
        return Ok(Checked { verified, runs: None });
    }
    let isolation = history::remembered(&factory.project, &trace, isolation)?.isolation;
    let request = RunRequest::of(
        Selection::Named(vec![id.to_string()]),
        crate::run::RunOptions { isolation, ..Default::default() },
    );
    let runs = crate::run::run(factory, &RunRequest { rebase: true, without_agent: true, ..request }, observe)?;
    Ok(Checked {
        verified: Verified::as_recorded(&factory.project, &entry.spec, runs.exit() == Exit::Done)?,
        runs: Some(runs),
    })
}

impl Attempt<'_> {
    /// Commits what was edited in `try`, as the user.
    pub fn take_hand_edits(&mut self) -> Result<()> {
        let (runner, id) = (self.context.runner, self.context.plan.id().clone());
        let repository = &runner.environment.repository;
        let workspace = runner.workspace(&id, TRIAL)?;
        let mut checkout = SandboxedCheckout::open(&runner.environment, &workspace, Role::Person);
        let Some(opened_at) = checkout.commit().cloned() else { return Ok(()) };
        let (tree, _) = checkout.code_since(&opened_at)?;
        if repository.tree_of(&opened_at).as_ref() == Some(&tree) {
            return Ok(());
        }
        let is_human = runner.factory.caller.actor == Actor::Human;
        let (author, message) =
            (if is_human { Author::User } else { Author::Factory }, format!("{id}: edited by hand"));
        let (edited, tip) =
            (repository.commit(&tree, &[&opened_at], &message, author)?, self.candidate().commit.clone());
        let merged = repository.merge(&opened_at, &edited, &tip)?;
        if let Some(path) = merged.conflicts.first() {
            return Err(Error::refused(
                Code::Conflict,
                format!("your edit of {path} conflicts with what the candidate has since become"),
            )
            .hint(format!(
                "undo it in {}, and open the candidate again with `{}`",
                checkout.directory().display(),
                id.command("try")
            )));
        }
        let commit = if opened_at == tip {
            edited.clone()
        } else {
            repository.commit(&merged.tree, &[&tip, &edited], &message, author)?
        };
        self.advance(&commit)?;
        checkout.mark(Some(&edited))?;
        let editor =
            repository.user().filter(|_| is_human).map_or(runner.factory.caller.actor.to_string(), |(name, _)| name);
        let editors = &mut self.journal.record.candidate.edited_by;
        if !editors.contains(&editor) {
            editors.push(editor.clone());
        }
        let locked_queue = runner.factory.locked_queue()?;
        let _guard = self.context.lease.guard()?;
        let mut locked_spec = locked_queue.locked_spec(id.as_str())?;
        let mut event = locked_spec.event(crate::engine::EventKind::Signal, "edit");
        event.message = Some(format!("{editor} edited the candidate by hand: {edited}"));
        locked_spec.record(event)
    }
}
