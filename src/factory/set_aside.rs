//! Takes a published spec and its records out of the checkout, so that pulling the merge is clean, and brings them back.

use super::Factory;
use crate::base::error::Result;
use crate::base::paths::ProjectPath;
use crate::base::text;
use crate::config::project;
use crate::host::fs;
use crate::spec;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Publication, Stage};

/// Wherever an unarchived copy of the spec may be.
fn places(spec_path: &str) -> [ProjectPath; 3] {
    State::OPEN.map(|state| state.path_of(text::file_name(spec_path)))
}

impl Factory {
    fn copy_in_checkout(&self, spec_path: &str) -> Option<Entry> {
        places(spec_path).into_iter().zip(State::OPEN).find_map(|(path, state)| Entry::read(&self.project, path, state))
    }

    /// Killed at any point, it can be done again.
    pub fn set_aside(&self, publication: &mut Publication) -> Result<()> {
        let (project, Some(spec_path)) = (&self.project, publication.files.first().cloned()) else { return Ok(()) };
        let _lock = fs::lock(&project.path(project::FACTORY))?;
        let repository = project.repository()?;
        let prefix = repository.prefix_of(&project.root);
        if !publication.set_aside {
            for path in &publication.files {
                if let Some(bytes) =
                    fs::read(&project.path(path), 64 * spec::MAX_BYTES).map_err(|fault| fault.at(path))?
                {
                    fs::write(&publication.kept(project, path), bytes)?;
                }
            }
            (publication.set_aside, publication.left) = (true, None);
            publication.write(project)?;
        }
        if publication.left.is_none() {
            let all = publication.files.iter().cloned().chain(places(&spec_path));
            repository.return_to_head(&all.map(|path| prefix.join(&path)).collect::<Vec<_>>())?;
            let left = self.copy_in_checkout(&spec_path).map(|entry| entry.text(project)).transpose()?;
            publication.left = Some(text::sha256(left.map(|text| text.with_lf()).unwrap_or_default()));
            publication.write(project)?;
        }
        Ok(())
    }

    /// Nothing, for a spec that was not set aside. Its branch and pull request stay, to be updated.
    pub fn take_back(&self, name: &str) -> Result<()> {
        let project = &self.project;
        let _lock = fs::lock(&project.path(project::FACTORY))?;
        let queue = Queue::load(project);
        let found = queue.has_publications().then(|| queue.resolve(name, &self.cwd).ok()).flatten();
        let Some(mut publication) = found.and_then(|entry| queue.publication(&entry.spec.id).cloned()) else {
            return Ok(());
        };
        if publication.is_unsettled() {
            return Err(publication.obstacle());
        }
        let Some(spec_path) = publication.files.first().cloned() else { return Ok(()) };
        let present = self.copy_in_checkout(&spec_path);
        // An edit made since then wins over the copy that was kept.
        let digest =
            present.as_ref().map(|entry| entry.text(project)).transpose()?.map(|text| text::sha256(text.with_lf()));
        let is_edited = digest.is_some() && publication.left.is_some() && digest != publication.left;
        if let Some(entry) = present.filter(|entry| entry.path != spec_path) {
            fs::rename(&project.path(&entry.path), &project.path(&spec_path))?;
        }
        for path in publication.files.iter().skip(is_edited.into()) {
            if let Ok(Some(bytes)) = fs::read(&publication.kept(project, path), 64 * spec::MAX_BYTES) {
                fs::write(&project.path(path), bytes)?;
            }
        }
        publication.set_aside = false;
        match publication.stage {
            Stage::Elsewhere => fs::remove(&publication.folder(project)),
            _ => publication.write(project),
        }
    }
}
