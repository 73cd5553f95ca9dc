//! A spec's change as a patch: its agent's files during a run, else its candidate, else the checkout since dispatch.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{Revision, TreeId, TreeIsh};
use crate::base::paths::RepoPath;
use crate::factory::{Factory, Summary};
use crate::host::fs::MIB;
use crate::proof::rules::Flag;
use crate::run;
use crate::run::status::in_progress::InProgress;
use crate::spec::SpecId;
use crate::store::queue::Queue;
use crate::store::record::Trace;

const MAX_PATCH_BYTES: u64 = 16 * MIB;

/// What a spec's work has changed, the factory's own records aside.
#[derive(Serialize, JsonSchema)]
pub struct Diff {
    #[schemars(with = "String")]
    pub id: SpecId,
    pub from: Revision,
    pub to: TreeId,
    pub files: Vec<RepoPath>,
    pub patch: String,
    pub truncated: bool,
    /// Its run has not ended, so these are the agent's files as they are now. The repository may lack the tree `to`.
    pub in_progress: bool,
    /// The flags on its candidate.
    #[serde(skip)]
    pub flags: Vec<Flag>,
    #[serde(skip)]
    pub next_step: String,
}

/// Reads the change of the spec that has this name, which must be under way.
pub fn of(factory: &Factory, name: &str) -> Result<Diff> {
    let queue = Queue::load(&factory.project);
    let repository = factory.project.repository()?;
    let entry = queue.resolve(name, &factory.cwd)?;
    let summary = Summary::of(&entry, &queue);
    let mut next_step = run::next_step(&factory.project, &summary);
    if !entry.require_not_dropped()?.state.is_under_way() {
        let message = format!("{} has no work under way: it is in {}", summary.id, entry.state);
        return Err(Error::refused(Code::WrongState, message).hint(next_step));
    }
    let trace = Trace::read(&factory.project, summary.id)?;
    let unfinished = InProgress::of(factory, &repository, &trace)?;
    let in_progress = unfinished.is_some();
    if unfinished.as_ref().is_some_and(|work| work.is_running) {
        next_step = format!("wait for it, or steer it with `{} TEXT`", summary.id.command("tell"));
    }
    let (repository, (from, to)) = match unfinished {
        Some(work) => (work.repository, (work.base.to_revision(), work.tree)),
        None => (repository.clone(), factory.work_of(&repository, &trace)?),
    };
    let left_out = factory.project.bookkeeping(&repository);
    let changes = repository.changes(&from, &to, &left_out)?;
    let patch = repository.patch(&from, &to, &left_out, MAX_PATCH_BYTES)?;
    Ok(Diff {
        id: summary.id.clone(),
        from,
        to,
        files: changes.into_iter().map(|change| change.path).collect(),
        truncated: patch.len() as u64 == MAX_PATCH_BYTES,
        patch: String::from_utf8(patch).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
        flags: summary.run.map_or_else(Vec::new, |run| run.candidate.flags),
        in_progress,
        next_step,
    })
}
