//! Specs that wait for their merge. One that HEAD never had is listed from the copy that was set aside.

use std::collections::{HashMap, HashSet};

use super::Entry;
use super::discover::Listing;
use crate::base::code::Code;
use crate::base::paths::ProjectPath;
use crate::config::project::Project;
use crate::store::record::Publication;
use crate::store::state::State;

/// Adds the waiting specs that the listing lacks, and returns the publications of all that wait, by folded id.
pub fn add_to(project: &Project, listing: &mut Listing) -> HashMap<String, Publication> {
    let all = Publication::all(project);
    let mut waiting = HashMap::new();
    if all.is_empty() {
        return waiting;
    }
    let listed: HashSet<String> = listing.entries.iter().map(|entry| entry.spec.id.folded()).collect();
    for found in all {
        let publication = match found {
            Ok(publication) => publication,
            Err(finding) => {
                listing.unreadable.push(finding);
                continue;
            }
        };
        let waits = (publication.set_aside || publication.is_unsettled()) && !publication.has_arrived(project);
        if !waits {
            continue;
        }
        let Some(spec_path) = publication.files.first() else { continue };
        let folded_id = publication.id.to_lowercase();
        if !listed.contains(&folded_id) {
            let copy = ProjectPath::new(project.relative(&publication.kept(project, spec_path)));
            listing.entries.extend(Entry::read(project, copy, State::Inbox));
        }
        if publication.set_aside
            && let Some(entry) = listing.entries.iter_mut().find(|entry| entry.spec.id.folded() == folded_id)
        {
            // Its attachments were set aside with its records.
            entry.spec.findings.retain(|finding| finding.code != Code::BadAttachment);
        }
        waiting.insert(folded_id, publication);
    }
    waiting
}
