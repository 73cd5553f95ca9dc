//! `approve`: a person takes a candidate's tests for their own, and no agent may then change them.

use schemars::JsonSchema;
use serde::Serialize;

use super::verify;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::engine::{Actor, EventKind};
use crate::factory::{Factory, Shown, ShownWork};
use crate::proof::judge::{FrozenTests, Links, Reasons, Submission, Terms};
use crate::proof::{SigningKey, Suite};
use crate::run::judging::Hearing;
use crate::run::status::{store, workspaces};
use crate::spec::{Scope, SpecId};
use crate::store::queue::{Entry, Queue};
use crate::store::record::{Approval, CandidateWork, Signal, TestsStage, Trace, Work};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Approved {
    pub id: SpecId,
    /// The candidate's commit that holds the tests.
    pub commit: CommitId,
    /// The files that hold them.
    pub tests: Vec<RepoPath>,
}

/// `shown` is what a board had on its screen. Any other tests are then refused.
pub fn approve(factory: &Factory, name: &str, shown: Option<&Shown>, hearing: Hearing<'_>) -> Result<Approved> {
    let project = &factory.project;
    let entry = Queue::load(project).resolve(name, &factory.cwd)?;
    let id = &entry.require_valid()?.spec.id;
    if factory.caller.actor != Actor::Human || factory.caller.inside_a_run {
        return Err(Error::refused(Code::Actor, format!("cannot approve the tests of {id}: only a human may"))
            .hint(format!("ask a person to run `{}`", id.command("approve"))));
    }
    let trace = Trace::read(project, id)?;
    store::require_idle(project, id, &trace)?;
    let work = candidate_of(&entry, Work::of(project, &trace))?;
    // The person's own edits are taken in, and seen to be red, first.
    if workspaces::for_trial(project, id)?.exists() || work.tip != work.candidate().commit {
        verify::check_candidate(factory, &entry, hearing)?;
    }

    let locked_queue = factory.locked_queue()?;
    let mut locked_spec = locked_queue.locked_spec(id.as_str())?;
    store::require_idle(project, id, &locked_spec.trace)?;
    let work = candidate_of(&locked_spec.entry, locked_spec.work().clone())?;
    if shown.is_some_and(|shown| shown.work != ShownWork::Candidate(work.tip.clone())) {
        return Err(Error::refused(Code::Changed, format!("the tests of {id} have changed since they were shown"))
            .hint("look at them again"));
    }
    if work.candidate().tests_first == Some(TestsStage::Writing) {
        let why = format!("cannot approve the tests of {id}: {}", text::one_line(&work.run.record.reason));
        return Err(Error::refused(Code::WrongState, why).hint(format!(
            "mend them in `{}`, or have an agent go on with `{}`",
            id.command("try"),
            id.command("run")
        )));
    }
    let Some(frozen) = tests_of(factory, &work)? else {
        return Err(Error::refused(Code::NoCandidate, format!("the candidate of {id} changes no test"))
            .hint(format!("read it with `{}`", id.command("diff"))));
    };
    let tests = frozen.paths();
    let key = SigningKey::load_or_create()?;
    let mut event = locked_spec.event(EventKind::Signal, Signal::Approve);
    event.message = Some(format!("the tests in {}", text::count(tests.len(), "file")));
    event.approved = Some(Approval::new(id, work.candidate().base.clone(), work.tip.clone(), &frozen.files, &key));
    locked_spec.record(event)?;
    Ok(Approved { id: id.clone(), commit: work.tip, tests })
}

fn candidate_of(entry: &Entry, work: Work) -> Result<CandidateWork> {
    let id = &entry.spec.id;
    match work {
        Work::Candidate(work) if entry.state.is_under_way() => Ok(*work),
        _ => Err(Error::refused(Code::NoCandidate, format!("{id} has no tests to approve"))
            .hint(format!("have an agent write them with `{} --tests-first`", id.command("run")))),
    }
}

fn tests_of(factory: &Factory, work: &CandidateWork) -> Result<Option<FrozenTests>> {
    let repository = &factory.project.repository()?;
    let base = &work.candidate().base;
    FrozenTests::of(&Submission {
        repository,
        prefix: &repository.prefix_of(&factory.project.root),
        base,
        commit: &work.tip,
        changes: &repository.changes(base, &work.tip, &[])?,
        suite: &Suite::default(),
        scope: &Scope::default(),
        test_patterns: &factory.settings.tests,
        reasons: &Reasons::default(),
        criteria: &[],
        links: &Links::Absent,
        terms: Terms::of(&factory.settings.proof),
    })
}
