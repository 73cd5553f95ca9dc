//! `try`: opens a candidate for a person to try out and edit.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::factory::Factory;
use crate::host::fs;
use crate::run::checkouts::{Isolation, Role, SandboxedCheckout};
use crate::run::status::progress::{Observer, Progress};
use crate::run::status::{store, workspaces};
use crate::run::steps::runner::Runner;
use crate::spec::SpecId;
use crate::store::queue::Queue;
use crate::store::record::{Trace, Work};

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

/// Checks the candidate out, and sets it up in the sandbox.
pub fn open_for_trial(factory: &Factory, name: &str, isolation: Isolation, observe: Observer<'_>) -> Result<Trial> {
    let project = &factory.project;
    let id = Queue::load(project).resolve(name, &factory.cwd)?.spec.id;
    let trace = Trace::read(project, &id)?;
    let Work::Candidate(work) = Work::of(project, &trace) else {
        return Err(Error::refused(Code::NoCandidate, format!("{id} has no candidate"))
            .hint(format!("run `{}`", id.command("run"))));
    };
    let options = store::last_options(project, &trace, isolation)?;
    let runner = Runner::open(factory, options.isolation, observe)?;
    let workspace = workspaces::for_trial(project, &id)?;
    fs::make_dir(&workspace)?;
    let _one_at_a_time = fs::lock(&workspace)?;
    let mut checkout = SandboxedCheckout::open(&runner.environment, &workspace, Role::Person);
    let edited = !workspaces::uncommitted_in(&runner.environment, &checkout)?.is_empty();
    if !edited && checkout.commit() != Some(&work.tip) {
        checkout.load(&work.tip, &mut |setup| observe(&id, Progress::Running(setup)))?;
    }
    let commit = checkout.commit().unwrap_or(&work.tip).clone();
    Ok(Trial { id, path: checkout.directory(), commit, edited, variables: checkout.own_variables() })
}
