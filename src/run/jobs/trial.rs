//! `try`: opens a candidate for a person to try out and edit.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::config::project::Project;
use crate::factory::Factory;
use crate::host::fs;
use crate::run::checkouts::{Isolation, Role, SandboxedCheckout};
use crate::run::status::losses::{Held, Loss};
use crate::run::status::progress::{Observer, Progress};
use crate::run::status::{store, workspaces};
use crate::run::steps::runner::Runner;
use crate::spec::SpecId;
use crate::store::queue::Queue;
use crate::store::record::{CandidateWork, Trace, Work};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Trial {
    pub id: SpecId,
    pub path: PathBuf,
    pub commit: CommitId,
    /// It holds edits that `verify` has not taken in, so it was left as it is.
    pub edited: bool,
    /// The candidate has moved on, and the folder was left as it is, since it is edited or in use.
    pub outdated: bool,
    /// What no commit had, and where it was copied to before the folder moved on to a newer commit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<String>,
    #[serde(skip)]
    pub has_only_tests: bool,
    /// Whether its run ended green.
    #[serde(skip)]
    pub was_green: bool,
    #[serde(skip)]
    pub variables: Vec<(String, String)>,
    /// Nothing accepts the candidate or deletes the folder while this is held.
    #[serde(skip)]
    _visit: fs::Lock,
}

/// Checks the candidate out, and sets it up in the sandbox.
pub fn open_for_trial(factory: &Factory, name: &str, isolation: Isolation, observe: Observer<'_>) -> Result<Trial> {
    let project = &factory.project;
    let id = Queue::load(project).resolve(name, &factory.cwd)?.require_not_dropped()?.spec.id.clone();
    let trace = Trace::read(project, &id)?;
    candidate_of(project, &id)?;
    let options = store::last_options(project, &trace, isolation)?;
    let runner = Runner::open(factory, options.isolation, observe)?;
    let environment = &runner.environment;
    let workspace = workspaces::for_trial(project, &id)?;
    let held = Held::wait_for(&workspace)?;
    // Again, since an acceptance or a run may have ended meanwhile.
    let work = candidate_of(project, &id)?;
    let tip = work.tip.clone();

    let mut checkout = SandboxedCheckout::open(environment, &workspace, Role::Person);
    let found = held.losses(environment);
    if let Some(unknown) = found.iter().find(|loss| matches!(loss, Loss::Unknown { .. })) {
        return Err(Error::refused(Code::UnmergedWork, format!("opening {id} would lose {unknown}"))
            .hint(format!("take what you need from {}, and delete that folder", workspace.display())));
    }
    let edited = found.iter().any(|loss| matches!(loss, Loss::Edits { .. }));
    let mut kept = Vec::new();
    if checkout.commit() != Some(&tip) && !edited && !held.is_open_in_try() {
        kept = checkout.keep_left_out(&id)?.iter().map(ToString::to_string).collect();
        checkout.load(&tip, &mut |setup| observe(&id, Progress::Running(setup)))?;
    }
    let commit = checkout.commit().unwrap_or(&tip).clone();
    Ok(Trial {
        path: checkout.directory(),
        outdated: commit != tip,
        has_only_tests: work.candidate().has_only_tests(),
        was_green: work.run.record.is_green(),
        variables: checkout.own_variables(),
        _visit: held.visit()?,
        id,
        commit,
        edited,
        kept,
    })
}

fn candidate_of(project: &Project, id: &SpecId) -> Result<CandidateWork> {
    match Work::of(project, &Trace::read(project, id)?) {
        Work::Candidate(work) => Ok(*work),
        _ => Err(Error::refused(Code::NoCandidate, format!("{id} has no candidate"))
            .hint(format!("run `{}`", id.command("run")))),
    }
}
