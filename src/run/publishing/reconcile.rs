//! Asks the remote and the forge what became of each publication, and finishes what is known to be undone.

use schemars::JsonSchema;
use serde::Serialize;

use super::RemoteHost;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::BranchName;
use crate::factory::Factory;
use crate::host::fs;
use crate::remote::forge::{PullRequest, PullState};
use crate::store::record::{Publication, Stage};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Finding {
    /// Its push never arrived.
    NotPublished,
    Published,
    Merged,
    /// Closed unmerged, so the spec is back in the checkout.
    Closed,
    Elsewhere,
    /// A run is publishing it now.
    Running,
    Unknown,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Reconciled {
    pub id: String,
    pub status: Finding,
    /// Empty for a record that cannot be read.
    pub branch: BranchName,
    pub pull_request: Option<PullRequest>,
    pub reason: Option<String>,
    #[serde(skip)]
    pub exit: Exit,
}

/// `hold` keeps any run off a publication for as long as its result lives, or says that one has it.
pub fn reconcile<Hold>(
    factory: &Factory,
    only: Option<&str>,
    hold: impl Fn(&str) -> Result<Option<Hold>>,
) -> Result<Vec<Reconciled>> {
    let mut results = Vec::new();
    for found in Publication::all(&factory.project) {
        let mut publication = match found {
            Ok(publication) if only.is_none_or(|id| id == publication.id) => publication,
            Ok(_) => continue,
            Err(damaged) => {
                let (id, reason) = (damaged.path.clone(), Some(Error::from(damaged).message));
                let (status, exit) = (Finding::Unknown, Exit::Usage);
                results.push(Reconciled {
                    id,
                    status,
                    branch: BranchName::default(),
                    pull_request: None,
                    reason,
                    exit,
                });
                continue;
            }
        };
        let held = hold(&publication.id)?;
        let (status, reason, exit) = match held.as_ref().map(|_| settle(factory, &mut publication)) {
            None => (Finding::Running, None, Exit::Done),
            Some(Ok(status)) => (status, None, Exit::Done),
            Some(Err(error)) if error.is_interruption() => return Err(error),
            Some(Err(error)) => {
                let exit = if publication.is_unsettled() { Exit::UnknownEffect } else { error.exit };
                (Finding::Unknown, Some(format!("{error}; {}", error.hint)), exit)
            }
        };
        let Publication { id, proposal, pull_request, .. } = publication;
        results.push(Reconciled { id, status, branch: proposal.branch, pull_request, reason, exit });
    }
    Ok(results)
}

fn settle(factory: &Factory, publication: &mut Publication) -> Result<Finding> {
    let project = &factory.project;
    if publication.files.is_empty() && !publication.is_unsettled() {
        return fs::remove(&publication.folder(project)).map(|()| Finding::Published);
    }
    if publication.has_arrived(project) {
        return fs::remove(&publication.folder(project)).map(|()| Finding::Merged);
    }
    if publication.stage == Stage::Elsewhere {
        return Ok(Finding::Elsewhere);
    }
    let host = match publication.wants_pull_request {
        true => RemoteHost::open(project, &publication.remote, None)?,
        false => RemoteHost::for_git(project, &publication.remote)?,
    };
    let (branch, commit) = (publication.proposal.branch.clone(), publication.commit.clone());
    let pull = match (host.forge.as_ref().filter(|_| publication.wants_pull_request), &publication.pull_request) {
        (Some(forge), Some(known)) if !publication.is_unsettled() => Some(forge.pull(known.number)?),
        (Some(forge), _) => forge.find_pull(&branch, commit.as_ref())?,
        (None, _) => None,
    };
    let ended = pull.as_ref().map(|pull| pull.state).filter(|state| *state != PullState::Open);
    if ended.is_none() && publication.stage == Stage::Pushing && host.remote().tip(&branch.reference())? != commit {
        match publication.replaces.take() {
            Some(earlier) => {
                (publication.commit, publication.stage) = (Some(earlier), Stage::Published);
                publication.write(project)?;
            }
            None => fs::remove(&publication.folder(project))?,
        }
        return Ok(Finding::NotPublished);
    }
    if ended.is_none() && publication.is_unsettled() {
        host.follow_up(factory, publication)?;
        return Ok(Finding::Published);
    }
    (publication.stage, publication.pull_request) = (Stage::Published, pull);
    publication.write(project)?;
    match ended {
        None => Ok(Finding::Published),
        Some(PullState::Merged) => factory.set_aside(publication).map(|()| Finding::Merged),
        Some(_) => factory.take_back(&publication.id).map(|()| Finding::Closed),
    }
}
