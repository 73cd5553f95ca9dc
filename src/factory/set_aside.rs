//! Takes a published spec and its records out of the checkout, so that its merge pulls cleanly, and brings them back.

use super::Factory;
use crate::base::error::Result;
use crate::base::paths::ProjectPath;
use crate::base::text;
use crate::config::project;
use crate::config::project::Project;
use crate::host::fs;
use crate::spec;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Publication, Stage};

const MAX_FILE_BYTES: u64 = 64 * spec::MAX_BYTES;

/// Wherever an unarchived copy of the spec may be.
fn places(spec_path: &str) -> [ProjectPath; 3] {
    State::OPEN.map(|state| state.path_of(text::file_name(spec_path)))
}

fn read(project: &Project, path: &ProjectPath) -> Result<Option<Vec<u8>>> {
    Ok(fs::read(&project.path(path), MAX_FILE_BYTES).map_err(|finding| finding.at(path))?)
}

/// Each file that a publication has set aside, with its content.
fn read_kept(project: &Project, publication: &Publication) -> Result<Vec<(ProjectPath, Vec<u8>)>> {
    let mut files = Vec::new();
    for path in &publication.files {
        let kept = publication.kept(project, path);
        let read = fs::read(&kept, MAX_FILE_BYTES).map_err(|finding| {
            finding.at(&project.relative(&kept)).hint("make it readable, or delete it to go on without it")
        });
        if let Some(bytes) = read? {
            files.push((path.clone(), bytes));
        }
    }
    Ok(files)
}

/// The attachments that a person has put in place since the publication's were set aside. Those win over its copies.
fn attachments_replaced_since(project: &Project, publication: &Publication) -> Result<Vec<ProjectPath>> {
    let mut replaced = Vec::new();
    for path in &publication.files {
        if path.starts_with(project::ATTACHMENTS) && project.path(path).is_file() {
            let repository = project.repository()?;
            if !repository.is_as_in_head(&repository.prefix_of(&project.root).join(path))? {
                replaced.push(path.clone());
            }
        }
    }
    Ok(replaced)
}

fn digest_of(project: &Project, entry: &Entry) -> Result<String> {
    Ok(text::sha256(entry.text(project)?.with_lf()))
}

impl Factory {
    fn spec_in_checkout(&self, spec_path: &str) -> Option<Entry> {
        places(spec_path).into_iter().zip(State::OPEN).find_map(|(path, state)| Entry::read(&self.project, path, state))
    }

    /// Keeps a copy of a publication's files, and returns them to what HEAD has.
    /// Killed at any point, it can be done again.
    pub fn set_aside(&self, publication: &mut Publication) -> Result<()> {
        let project = &self.project;
        let Some(spec_path) = publication.files.first().cloned() else { return Ok(()) };
        let _lock = fs::lock(&project.path(project::FACTORY))?;
        let repository = project.repository()?;
        let prefix = repository.prefix_of(&project.root);
        if !publication.set_aside {
            for path in &publication.files {
                if let Some(bytes) = read(project, path)? {
                    fs::write(&publication.kept(project, path), bytes)?;
                }
            }
            publication.set_aside = true;
            publication.left = None;
            publication.write(project)?;
        } else if publication.left.is_none() {
            // It was cut short, and a person may have edited the spec since.
            for place in places(&spec_path) {
                if let Some(bytes) = read(project, &place)?
                    && !repository.is_as_in_head(&prefix.join(&place))?
                {
                    fs::write(&publication.kept(project, &spec_path), bytes)?;
                }
            }
        }
        if publication.left.is_none() {
            // First, so that the spec is in one folder at every instant.
            if let Some(head) = repository.head()
                && let Some(home) =
                    places(&spec_path).iter().find(|place| repository.has_path(&head, &prefix.join(place)))
                && let Some(present) = self.spec_in_checkout(&spec_path)
                && !project.path(home).exists()
            {
                fs::rename(&project.path(&present.path), &project.path(home))?;
            }
            let all = publication.files.iter().cloned().chain(places(&spec_path));
            repository.return_to_head(&all.map(|path| prefix.join(&path)).collect::<Vec<_>>())?;
            publication.left = Some(match self.spec_in_checkout(&spec_path) {
                Some(entry) => digest_of(project, &entry)?,
                None => text::sha256(""),
            });
            publication.write(project)?;
        }
        Ok(())
    }

    /// Brings back a spec that was set aside, and does nothing for any other.
    /// Its branch and pull request stay, to be updated.
    pub fn take_back(&self, name: &str) -> Result<()> {
        let project = &self.project;
        let _lock = fs::lock(&project.path(project::FACTORY))?;
        let Some(mut publication) = self.publication_named(name) else { return Ok(()) };
        if publication.is_unsettled() {
            return Err(publication.obstacle());
        }
        let Some(spec_path) = publication.files.first() else { return Ok(()) };
        // All are read first, so that one which cannot be leaves the checkout as it is.
        let mut kept = read_kept(project, &publication)?;
        let replaced = attachments_replaced_since(project, &publication)?;
        kept.retain(|(path, _)| !replaced.contains(path));
        if let Some(present) = self.spec_in_checkout(spec_path) {
            // An edit made since then wins over the copy that was kept.
            let digest = digest_of(project, &present)?;
            if publication.left.as_ref().is_some_and(|left| *left != digest) {
                kept.retain(|(path, _)| path != spec_path);
            }
            if present.path != *spec_path {
                fs::rename(&project.path(&present.path), &project.path(spec_path))?;
            }
        }
        for (path, bytes) in kept {
            fs::write(&project.path(&path), bytes)?;
        }
        publication.set_aside = false;
        match publication.stage {
            Stage::Elsewhere => fs::remove(&publication.folder(project)),
            _ => publication.write(project),
        }
    }

    /// The publication that a spec waits on. A name that fits no spec is left for the act itself to report.
    fn publication_named(&self, name: &str) -> Option<Publication> {
        let queue = Queue::load(&self.project);
        if !queue.has_publications() {
            return None;
        }
        let entry = queue.resolve(name, &self.cwd).ok()?;
        queue.publication(&entry.spec.id).cloned()
    }
}
