//! What the acts of housekeeping share: who may do them, which specs they bear on, and how a file is moved.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::paths::ProjectPath;
use crate::config::project::Project;
use crate::engine::{Actor, EventKind};
use crate::factory::LockedQueue;
use crate::host::fs;
use crate::spec::SpecId;
use crate::store::queue::{Entry, State};
use crate::store::record::{Event, Signal, Trace};

/// A spec that names another in its `depends_on`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Dependant {
    pub id: SpecId,
    pub state: State,
}

/// Fails unless a person acts. `command` is what that person would run.
pub fn require_human(actor: Actor, command: &str) -> Result<()> {
    if actor == Actor::Human {
        return Ok(());
    }
    Err(Error::refused(Code::Actor, format!("only a human may do this, and the actor is {actor}"))
        .hint(format!("ask a person to run `{command}`")))
}

impl LockedQueue<'_> {
    /// The open and the accepted specs that depend on this one.
    pub(super) fn dependants_of(&self, entry: &Entry) -> Vec<Dependant> {
        let is_its_name = |name: &String| {
            let present =
                if self.queue.find(name).is_some() { name } else { self.queue.renamed_to(name).unwrap_or(name) };
            present.to_lowercase() == entry.spec.id.folded() || present == entry.stem()
        };
        let dependants = self.queue.all().filter(|other| other.spec.depends_on.iter().any(is_its_name));
        dependants.map(|other| Dependant { id: other.spec.id.clone(), state: other.state }).collect()
    }

    /// Records the refusal of an act that is no transition of the lifecycle, and gives the error for the user.
    pub(super) fn refusal(&self, id: &SpecId, signal: &Signal, cause: Error) -> Error {
        if cause.exit != Exit::Refused {
            return cause;
        }
        let project = &self.factory.project;
        let mut event = Event::new(EventKind::Blocked, self.factory.caller.actor, signal.clone());
        event.guard = Some(cause.code.to_string());
        event.message = Some(cause.message.clone());
        let recorded = Trace::read(project, id).map_err(Error::from).and_then(|mut trace| {
            trace.push(event)?;
            trace.hold(project)
        });
        let message = format!("cannot {signal} {id}: {} [{}]", cause.message, cause.code);
        recorded.err().unwrap_or(Error { message, ..cause })
    }
}

pub(super) fn require_vacant(project: &Project, path: &ProjectPath) -> Result<()> {
    if project.path(path).symlink_metadata().is_err() {
        return Ok(());
    }
    Err(Error::refused(Code::NameTaken, format!("{path} exists")).hint("move that file aside"))
}

/// Moves a spec's file. Its folder stays, or git would take the last spec leaving for a rename of the folder.
pub(super) fn move_spec(project: &Project, from: &ProjectPath, to: &ProjectPath) -> Result<()> {
    if from == to {
        return Ok(());
    }
    fs::create(&project.path(&keep_beside(from)), "")?;
    fs::rename(&project.path(from), &project.path(to))
}

/// The `.gitkeep` in a file's folder.
pub(super) fn keep_beside(path: &ProjectPath) -> ProjectPath {
    beside(path, ".gitkeep")
}

pub(super) fn beside(path: &ProjectPath, file_name: &str) -> ProjectPath {
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    ProjectPath::new(format!("{folder}/{file_name}"))
}
