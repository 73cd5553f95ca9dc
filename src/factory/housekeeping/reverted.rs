//! An acceptance that `git revert` took away with its spec and records, all of which history still has.

use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::paths::ProjectPath;
use crate::base::text::{self, Text};
use crate::config::project::{Project, REVIEWS};
use crate::engine::EventKind;
use crate::host::fs;
use crate::host::git::Repository;
use crate::spec::SpecId;
use crate::store::attachments;
use crate::store::queue::State;
use crate::store::record::{Acceptance, Manifest, Trace};

pub(super) struct Reverted<'p> {
    project: &'p Project,
    repository: Repository,
    id: SpecId,
    /// The last commit that had the acceptance.
    source: CommitId,
    /// The trace, as that commit has it.
    trace: Trace,
    archived_path: ProjectPath,
    pub acceptance: Acceptance,
    /// The acceptance's file.
    pub record: Vec<u8>,
}

impl<'p> Reverted<'p> {
    /// `None` unless HEAD's history has an acceptance of this id, and nobody has acted on the spec since.
    pub fn find(project: &'p Project, id: &SpecId) -> Result<Option<Self>> {
        let Ok(repository) = project.repository() else { return Ok(None) };
        let prefix = repository.prefix_of(&project.root);
        let record_path = prefix.join(&Acceptance::path(id));
        // HEAD has it while the revert is only staged.
        let source = match repository.deletion_of(&record_path)? {
            Some(revert) => repository.first_parent(&revert),
            None => repository.head(),
        };
        let Some(source) = source else { return Ok(None) };
        let Some(record) = repository.bytes_at(&source, &record_path)? else { return Ok(None) };
        let Ok(acceptance) = serde_json::from_slice::<Acceptance>(&record) else { return Ok(None) };
        let archived_path =
            acceptance.path_in_archive().filter(|path| repository.has_path(&source, &prefix.join(path)));
        let Some(archived_path) = archived_path else { return Ok(None) };

        let lines = repository.bytes_at(&source, &prefix.join(&Trace::path(id)))?.unwrap_or_default();
        let trace = Trace::parse(Trace::path(id), Text::decode(lines)?);
        let present = Trace::read(project, id)?;
        if present.events.iter().any(|event| event.kind == EventKind::Executed && !trace.has(event)) {
            return Ok(None);
        }
        Ok(Some(Self { project, repository, id: id.clone(), source, trace, archived_path, acceptance, record }))
    }

    /// Brings back the manifests, rejections and attachments that are gone. A file that is there stays as it is.
    pub fn restore_companions(&self) -> Result<()> {
        let manifests = self.trace.events.iter().filter_map(|event| event.manifest.as_deref());
        let mut paths: Vec<ProjectPath> = manifests.map(Manifest::inside).collect();
        paths.extend(self.files_in(&attachments::folder_of(&self.id))?);
        let starts = ["rejected", "reopened"].map(|kind| format!("{REVIEWS}/{}.{kind}.", self.id));
        let reviews = self.files_in(REVIEWS)?.into_iter();
        paths.extend(reviews.filter(|path| starts.iter().any(|start| path.starts_with(start))));
        for path in paths {
            self.restore(&path, &path)?;
        }
        Ok(())
    }

    /// Where the spec's file goes if the revert left none.
    pub fn place_in_inbox(&self) -> ProjectPath {
        State::Inbox.path_of(text::file_name(&self.archived_path))
    }

    pub fn restore_spec(&self) -> Result<()> {
        self.restore(&self.archived_path, &self.place_in_inbox())
    }

    /// Gives a trace the events that it lost, in memory.
    pub fn restore_events(&self, trace: &mut Trace) -> Result<()> {
        for event in &self.trace.events {
            if !trace.has(event) {
                trace.take_back(event.clone())?;
            }
        }
        Ok(())
    }

    fn files_in(&self, folder: &str) -> Result<Vec<ProjectPath>> {
        let prefix = self.repository.prefix_of(&self.project.root);
        let files = self.repository.files_in(&self.source, &prefix.join(folder))?;
        Ok(files.iter().filter_map(|path| prefix.strip(path)).collect())
    }

    fn restore(&self, from: &ProjectPath, to: &ProjectPath) -> Result<()> {
        let from = self.repository.prefix_of(&self.project.root).join(from);
        if self.repository.has_path(&self.source, &from) {
            let bytes = self.repository.git(["cat-file", "--filters", &format!("{}:{from}", self.source)]).bytes()?;
            fs::create(&self.project.path(to), bytes)?;
        }
        Ok(())
    }
}
