//! `prove`: judges a spec's work wherever that is, or any working tree.

use std::path::Path;

use super::verify;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::config::project::Project;
use crate::factory::lifecycle::Caller;
use crate::factory::{Factory, Recording};
use crate::host::fs;
use crate::host::git::Repository;
use crate::host::sandbox::Backend;
use crate::proof::toolchain::Toolchain;
use crate::run::judging::{self, Hearing, Overrides, Proved};
use crate::run::status::store;
use crate::store::queue::{Entry, Queue};
use crate::store::record::{LastRun, RunOutcome, Trace, Work};

/// Only a judgement of a spec that is under way, by its own base and checks, is recorded.
pub fn prove(
    cwd: &Path,
    caller: Caller,
    name: Option<&str>,
    overrides: &Overrides,
    hearing: Hearing<'_>,
) -> Result<Proved> {
    let Some(name) = name else {
        return judging::judge_working_tree(&project_around(cwd)?, None, overrides, hearing);
    };
    let factory = Factory::open(cwd, caller)?;
    let project = &factory.project;
    let entry = Queue::load(project).resolve(name, cwd)?;
    let trace = Trace::read(project, &entry.require_valid()?.spec.id)?;
    if !entry.state.is_under_way() {
        return judging::judge_working_tree(project, Some(&entry), overrides, hearing);
    }
    match Work::of(project, &trace) {
        Work::Candidate(_) if overrides.is_empty() && overrides.links.is_absent() => {
            judge_as_a_run(&factory, &entry, hearing)
        }
        Work::Candidate(work) => {
            let isolation = store::last_options(project, &trace, hearing.isolation)?.isolation;
            judging::judge_candidate(project, &entry, &work, overrides, Hearing { isolation, ..hearing })
        }
        Work::Checkout if overrides.is_empty() => {
            store::require_idle(project, &entry.spec.id, &trace)?;
            Ok(judging::judge_checkout(&factory, &entry, &overrides.links, hearing, Recording::Saved)?.0)
        }
        Work::Checkout => judging::judge_working_tree(project, Some(&entry), overrides, hearing),
    }
}

/// The nearest folder with a factory, else the outermost one with tests, else the whole repository.
fn project_around(cwd: &Path) -> Result<Project> {
    if let Ok(project) = Project::find(cwd) {
        return Ok(project);
    }
    let top = Repository::discover(cwd)?.root;
    let cwd = fs::canonical(cwd)?;
    let folders = Vec::from_iter(cwd.ancestors().take_while(|folder| folder.starts_with(&top)));
    let with_tests = folders.into_iter().rev().find(|folder| Toolchain::detect(folder).test.is_some());
    Ok(Project { root: with_tests.map_or(top, Path::to_owned) })
}

/// Judges a candidate as `verify` does, with its held-out checks and its gates, and reports that run's record.
fn judge_as_a_run(factory: &Factory, entry: &Entry, hearing: Hearing<'_>) -> Result<Proved> {
    let project = &factory.project;
    let id = &entry.spec.id;
    let runs = verify::check_candidate(factory, entry, hearing)?;
    let repository = project.repository()?;
    let last = LastRun::of(project, &repository, &Trace::read(project, id)?);
    let report = runs.runs.into_iter().find(|run| run.id == *id);
    let is_judged = |outcome: RunOutcome| outcome.is_green() || outcome == RunOutcome::Failed;
    let LastRun { record, manifest, .. } = match (report, last) {
        (Some(report), Some(last))
            if is_judged(report.outcome) && report.run_id.as_ref() == Some(&last.manifest.run_id) =>
        {
            last
        }
        (Some(report), _) => {
            let exit = if report.exit == Exit::Done { Exit::Refused } else { report.exit };
            return Err(
                Error::new(exit, Code::NoCandidate, format!("cannot judge {id}: {}", report.reason)).hint(report.hint)
            );
        }
        (None, _) => {
            return Err(Error::refused(Code::NoCandidate, format!("the candidate of {id} is gone"))
                .hint("run the command again"));
        }
    };
    let changes = repository.changes(&record.candidate.base, &record.candidate.commit, &[])?;
    Ok(Proved {
        id: Some(id.clone()),
        judged: record.judged(),
        against: "its base".into(),
        changed_files: changes.into_iter().map(|change| change.path).collect(),
        receipts: manifest.receipts,
        red_on_base: Vec::new(),
        setup_failure: None,
        sandbox: record.sandbox.unwrap_or(Backend::None),
        warnings: Vec::new(),
    })
}
