//! Drop: sets aside a spec that will not be done, and keeps it with the reason and its records.

use schemars::JsonSchema;
use serde::Serialize;

use super::persons_act::{Dependant, move_spec, require_vacant};
use crate::base::error::Result;
use crate::base::ids::BranchName;
use crate::base::paths::ProjectPath;
use crate::config::project::DROPPED;
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::{LockedQueue, Request};
use crate::host::fs;
use crate::spec::SpecId;
use crate::store::queue::Entry;
use crate::store::record::{Publication, Trace, Work};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Dropped {
    pub id: SpecId,
    pub path: ProjectPath,
    /// None if its file was moved there by hand.
    pub reason: Option<String>,
    /// The branch that keeps its candidate.
    pub branch: Option<BranchName>,
    /// Whether it was dispatched to the checkout, where its changes stay.
    pub has_work_in_checkout: bool,
    /// Its pull request, or else its branch on a remote, which only a person closes or deletes.
    pub published_as: Option<String>,
    /// The specs that depend on it. The open ones cannot go on.
    pub dependants: Vec<Dependant>,
}

impl LockedQueue<'_> {
    /// Drops an open spec that no run has. For one that is dropped already, it only reports.
    pub fn drop_spec(&self, entry: &Entry, request: &Request) -> Result<Dropped> {
        let project = &self.factory.project;
        let id = &entry.spec.id;
        let path = if entry.is_dropped() { entry.path.clone() } else { self.move_to_dropped(entry, request)? };

        let trace = Trace::read(project, id)?;
        let branch = match Work::of(project, &trace) {
            Work::Candidate(work) => Some(work.candidate().branch.clone()),
            Work::Checkout => None,
        };
        let place_of = |publication: Publication| match publication.pull_request {
            Some(pull) => pull.url,
            None => format!("{}/{}", publication.remote, publication.proposal.branch),
        };
        Ok(Dropped {
            id: id.clone(),
            path,
            reason: trace.last_drop().and_then(|event| event.reason.clone()),
            branch,
            has_work_in_checkout: trace.last_dispatch().is_some() && trace.last_run().is_none(),
            published_as: Publication::of(project, id.as_str()).map(place_of),
            dependants: self.dependants_of(entry),
        })
    }

    fn move_to_dropped(&self, entry: &Entry, request: &Request) -> Result<ProjectPath> {
        let project = &self.factory.project;
        let mut locked_spec = self.spec_of(entry.clone())?;
        let mut approved = locked_spec.decide(Act::Drop, request, Checks::NotYetRun)?;
        // Its own event says it all. A second that ends the loop would read as a run that failed.
        approved.ending = None;
        let path = ProjectPath::new(format!("{DROPPED}/{}", entry.file_name()));
        // Git may have put back the file of an earlier drop, and left its copy here.
        if !fs::same_content(&project.path(&path), &project.path(&entry.path)) {
            require_vacant(project, &path)?;
        }
        locked_spec.push_transition(&approved, request, |_| {})?;
        locked_spec.trace.save(project)?;
        move_spec(project, &entry.path, &path)?;
        Ok(path)
    }
}
