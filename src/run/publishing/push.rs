//! Pushes a publication's branch and opens its pull request, recording each stage before it begins.

use super::claim::Claim;
use super::remote_host::RemoteHost;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::CommitId;
use crate::config::project::Project;
use crate::factory::Factory;
use crate::host::fs;
use crate::host::git::{Swap, Swapped};
use crate::store::record::{Publication, Stage};

/// A push that is on record, and has yet to be sent. Its spec takes no act until it is settled.
pub struct Begun {
    publication: Publication,
    commit: CommitId,
    earlier: Option<Publication>,
}

pub fn begin(project: &Project, mut publication: Publication, commit: CommitId) -> Result<Begun> {
    let earlier = Publication::of(project, &publication.id);
    publication.commit = Some(commit.clone());
    publication.write(project)?;
    Ok(Begun { publication, commit, earlier })
}

/// With a claim, the branch and the claim move together or not at all. `explain` words a push that surely failed.
pub fn send(
    host: &RemoteHost,
    factory: &Factory,
    begun: Begun,
    claim: Option<&Claim>,
    explain: impl Fn(Error) -> Error,
) -> Result<Publication> {
    let Begun { mut publication, commit, earlier } = begun;
    let project = &factory.project;
    let reference = publication.proposal.branch.reference();
    let swap = Swap { reference: &reference, from: publication.replaces.as_ref(), to: &commit };
    let pushed = match claim {
        Some(claim) => claim.publish(&host.remote(), swap),
        None => host.remote().swap(&[swap]),
    };
    let failure = match pushed {
        Ok(Swapped::Done) => return follow_up(host, factory, &mut publication).map(|()| publication),
        Ok(Swapped::Overtaken(_)) => host.not_ours(&publication.proposal.branch),
        Err(error) if error.exit == Exit::UnknownEffect => return Err(error),
        Err(error) => explain(error),
    };
    // Nothing was pushed, so the record goes back to what it was.
    match earlier {
        Some(earlier) => earlier.write(project)?,
        None => fs::remove(&publication.folder(project))?,
    }
    Err(failure)
}

/// Does what is left once the branch is there.
pub fn follow_up(host: &RemoteHost, factory: &Factory, publication: &mut Publication) -> Result<()> {
    publication.stage = Stage::Proposing;
    publication.write(&factory.project)?;
    factory.set_aside(publication)?;
    if publication.wants_pull_request
        && let Some(forge) = &host.forge
    {
        let proposed = forge.pulls().and_then(|pulls| pulls.propose(&publication.proposal));
        publication.pull_request = Some(proposed.map_err(then_reconcile)?);
    }
    publication.stage = Stage::Published;
    publication.write(&factory.project)
}

fn then_reconcile(error: Error) -> Error {
    if error.exit == Exit::UnknownEffect {
        return error;
    }
    Error { hint: format!("{}; then run `loop-factory runs reconcile`", error.hint), ..error }
}
