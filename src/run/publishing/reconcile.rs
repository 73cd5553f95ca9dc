//! Asks the remote and the forge what became of each publication, and finishes what is known to be undone.

use schemars::JsonSchema;
use serde::Serialize;

use super::push;
use super::remote_host::RemoteHost;
use crate::base::error::{Error, Exit, Result};
use crate::base::finding::Finding;
use crate::base::ids::BranchName;
use crate::config::project::Project;
use crate::factory::Factory;
use crate::host::fs;
use crate::remote::forge::{PullRequest, PullState};
use crate::spec::SpecId;
use crate::store::record::{Acceptance, Publication, Stage};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "Finding")]
pub enum PublicationStatus {
    /// Its push never arrived.
    NotPublished,
    Published,
    Merged,
    /// Closed unmerged, so the spec is back in the checkout.
    Closed,
    /// Other work was accepted in this checkout, so what is on the remote is out of date.
    AcceptedHere,
    Elsewhere,
    /// A run is publishing it now.
    Running,
    Unknown,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Reconciled {
    pub id: String,
    pub status: PublicationStatus,
    /// Empty for a record that cannot be read.
    pub branch: BranchName,
    pub pull_request: Option<PullRequest>,
    pub reason: Option<String>,
    #[serde(skip)]
    pub exit: Exit,
}

impl Reconciled {
    fn of(publication: Publication, status: PublicationStatus) -> Self {
        let Publication { id, proposal, pull_request, .. } = publication;
        let reason = (status == PublicationStatus::AcceptedHere)
            .then(|| format!("it was accepted in this checkout, so close the pull request of {}", proposal.branch));
        Self { id, status, branch: proposal.branch, pull_request, reason, exit: Exit::Done }
    }

    fn unknown(publication: Publication, error: &Error) -> Self {
        Self {
            exit: if publication.is_unsettled() { Exit::UnknownEffect } else { error.exit },
            reason: Some(format!("{error}; {}", error.hint)),
            ..Self::of(publication, PublicationStatus::Unknown)
        }
    }

    fn damaged(finding: &Finding) -> Self {
        Self {
            id: finding.path.clone(),
            status: PublicationStatus::Unknown,
            branch: BranchName::default(),
            pull_request: None,
            reason: Some(finding.located()),
            exit: Exit::Usage,
        }
    }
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
            Ok(publication) => publication,
            Err(finding) => {
                results.push(Reconciled::damaged(&finding));
                continue;
            }
        };
        if only.is_some_and(|id| id != publication.id) {
            continue;
        }
        let Some(_held) = hold(&publication.id)? else {
            results.push(Reconciled::of(publication, PublicationStatus::Running));
            continue;
        };
        match settle(factory, &mut publication) {
            Ok(status) => results.push(Reconciled::of(publication, status)),
            Err(error) if error.is_interruption() => return Err(error),
            Err(error) => results.push(Reconciled::unknown(publication, &error)),
        }
    }
    Ok(results)
}

/// Brings one publication in line with what the remote and the forge say. No run may have it meanwhile.
pub fn settle(factory: &Factory, publication: &mut Publication) -> Result<PublicationStatus> {
    let project = &factory.project;
    if publication.files.is_empty() && !publication.is_unsettled() {
        fs::remove(&publication.folder(project))?;
        return Ok(PublicationStatus::Published);
    }
    if publication.has_arrived(project) {
        let is_other_work = was_accepted_here(project, publication)?;
        fs::remove(&publication.folder(project))?;
        return Ok(if is_other_work { PublicationStatus::AcceptedHere } else { PublicationStatus::Merged });
    }
    if publication.stage == Stage::Elsewhere {
        return Ok(PublicationStatus::Elsewhere);
    }
    let host = if publication.wants_pull_request {
        RemoteHost::open(project, &publication.remote, None)?
    } else {
        RemoteHost::for_git(project, &publication.remote)?
    };
    let pull = find_pull(&host, publication)?;
    let state = pull.as_ref().map_or(PullState::Open, |pull| pull.state);
    if state == PullState::Open && publication.is_unsettled() {
        let reference = publication.proposal.branch.reference();
        if publication.stage == Stage::Pushing && host.remote().tip(&reference)? != publication.commit {
            forget_push(project, publication)?;
            return Ok(PublicationStatus::NotPublished);
        }
        push::follow_up(&host, factory, publication)?;
        return Ok(PublicationStatus::Published);
    }
    publication.stage = Stage::Published;
    publication.pull_request = pull;
    publication.write(project)?;
    match state {
        PullState::Open => Ok(PublicationStatus::Published),
        PullState::Merged => {
            factory.set_aside(publication)?;
            Ok(PublicationStatus::Merged)
        }
        PullState::Closed => {
            factory.take_back(&publication.id)?;
            Ok(PublicationStatus::Closed)
        }
    }
}

/// Whether the checkout's acceptance is of a run that this clone took back, and not the one that was published.
fn was_accepted_here(project: &Project, publication: &Publication) -> Result<bool> {
    let (Ok(id), Some(commit), false) = (SpecId::parse(&publication.id), &publication.commit, publication.set_aside)
    else {
        return Ok(false);
    };
    let repository = project.repository()?;
    let record = repository.bytes_at(commit, &repository.prefix_of(&project.root).join(&Acceptance::path(&id)))?;
    let published = record.and_then(|json| serde_json::from_slice::<Acceptance>(&json).ok());
    Ok(published.zip(Acceptance::read(project, &id)?).is_some_and(|(then, now)| then.archived_at != now.archived_at))
}

fn find_pull(host: &RemoteHost, publication: &Publication) -> Result<Option<PullRequest>> {
    let Some(forge) = &host.forge else { return Ok(None) };
    if !publication.wants_pull_request {
        return Ok(None);
    }
    match &publication.pull_request {
        Some(known) if !publication.is_unsettled() => forge.pulls()?.get(&publication.proposal, known.number).map(Some),
        _ => forge.pulls()?.find(&publication.proposal, publication.commit.as_ref()),
    }
}

/// Puts the record back to what it was before a push that never arrived.
fn forget_push(project: &Project, publication: &mut Publication) -> Result<()> {
    let Some(earlier) = publication.replaces.take() else { return fs::remove(&publication.folder(project)) };
    publication.commit = Some(earlier);
    publication.stage = Stage::Published;
    publication.write(project)
}
