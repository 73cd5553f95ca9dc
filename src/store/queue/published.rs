//! Specs that wait for their merge. One that HEAD never had is listed from the copy that was set aside.

use std::collections::{HashMap, HashSet};

use super::{Entry, State};
use crate::base::finding::Finding;
use crate::base::paths::ProjectPath;
use crate::config::project::Project;
use crate::store::record::Publication;

pub fn add_to(
    project: &Project,
    entries: &mut Vec<Entry>,
    unreadable: &mut Vec<Finding>,
) -> HashMap<String, Publication> {
    let (all, mut waiting) = (Publication::all(project), HashMap::new());
    let listed: HashSet<String> =
        entries.iter().filter(|_| !all.is_empty()).map(|entry| entry.spec.id.folded()).collect();
    for found in all {
        let Ok(publication) = found.map_err(|finding| unreadable.push(finding)) else { continue };
        let waits = (publication.set_aside || publication.is_unsettled()) && !publication.has_arrived(project);
        let Some(spec_path) = publication.files.first().filter(|_| waits) else { continue };
        if !listed.contains(&publication.id.to_lowercase()) {
            entries.extend(Entry::read(
                project,
                ProjectPath::new(project.relative(&publication.kept(project, spec_path))),
                State::Inbox,
            ));
        }
        waiting.insert(publication.id.to_lowercase(), publication);
    }
    waiting
}
