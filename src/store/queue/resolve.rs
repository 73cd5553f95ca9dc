//! Finds the one spec that a name stands for.

use std::path::Path;

use super::{Entry, Queue, State, copies, discover, gone};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::paths::ProjectPath;
use crate::base::suggest;
use crate::config::project::Project;
use crate::host::fs;
use crate::spec::SpecId;
use crate::store::record::Acceptance;

impl Queue {
    /// The spec with this id, file stem, path or unique prefix. `cwd` is what a path is relative to.
    pub fn resolve(&self, name: &str, cwd: &Path) -> Result<Entry> {
        let entry =
            match self.by_path(name, cwd).or_else(|| self.find(name)).or_else(|| self.dropped_named(name).cloned()) {
                Some(entry) => entry,
                None => self.by_prefix(name).map_err(|miss| self.was_renamed(name).unwrap_or(miss))?,
            };
        self.require_unique(&entry)?;
        Ok(entry)
    }

    /// The spec with this path, or this file name.
    fn by_path(&self, name: &str, cwd: &Path) -> Option<Entry> {
        if !discover::is_markdown(name) {
            return None;
        }
        let path = [cwd, &self.project.root].iter().find_map(|base| fs::canonical(&base.join(name)).ok());
        let path = path.map(|path| ProjectPath::new(self.project.relative(&path)));
        let is_named = |entry: &&Entry| Some(&entry.path) == path.as_ref() || entry.file_name() == name;
        if let Some(stale) = self.stale.iter().find(|stale| Some(&stale.copy.path) == path.as_ref()) {
            return self.find(stale.copy.spec.id.as_str());
        }
        self.open()
            .iter()
            .chain(self.dropped())
            .find(is_named)
            .or_else(|| self.archived().iter().find(is_named))
            .cloned()
    }

    /// The spec with this id or file stem, as `depends_on` names one.
    pub fn find(&self, name: &str) -> Option<Entry> {
        if let Some(entry) = self.open.get(name) {
            return Some(entry.clone());
        }
        self.accepted(name).or_else(|| self.archive().get(name).cloned())
    }

    /// The id and the state of what [`Self::find`] finds, or of the spec that had this id before.
    pub fn state_of(&self, name: &str) -> Option<(SpecId, State)> {
        self.state_by_present_name(name).or_else(|| self.state_by_present_name(self.renamed_to(name)?))
    }

    fn state_by_present_name(&self, name: &str) -> Option<(SpecId, State)> {
        let id_and_state = |entry: &Entry| (entry.spec.id.clone(), entry.state);
        if let Some(entry) = self.open.get(name) {
            return Some(id_and_state(entry));
        }
        match self.archive.get() {
            Some(archive) => archive.get(name).map(id_and_state),
            None => self.find(name).as_ref().map(id_and_state),
        }
    }

    /// An archived spec, found through its acceptance record without listing the archive.
    fn accepted(&self, id: &str) -> Option<Entry> {
        // A record that cannot be read is no loss: the archive is then searched.
        let record = Acceptance::read(&self.project, &SpecId::parse(id).ok()?).ok()??;
        let entry = Entry::read(&self.project, record.path_in_archive()?, State::Archive)?;
        (entry.spec.id.as_str() == id).then_some(entry)
    }

    fn by_prefix(&self, name: &str) -> Result<Entry> {
        // The whole id of a spec that is gone is no prefix of another.
        let id = SpecId::parse(name).ok();
        if let Some(error) = id.as_ref().and_then(|id| gone::with_copy(&self.project, id)) {
            return Err(error);
        }
        let prefix = name.to_lowercase();
        let starts = |entry: &&Entry| {
            !name.is_empty() && (entry.spec.id.folded().starts_with(&prefix) || entry.stem().starts_with(name))
        };
        // An old archived spec should not make a prefix ambiguous.
        let mut matches: Vec<&Entry> = self.open().iter().filter(starts).collect();
        if matches.is_empty() {
            matches = self.archived().iter().chain(self.dropped()).filter(starts).collect();
        }
        match matches[..] {
            [only] => Ok(only.clone()),
            [] => Err(id.and_then(|id| gone::reverted(&self.project, &id)).unwrap_or_else(|| self.no_such_spec(name))),
            _ => {
                let ids: Vec<_> = matches.iter().take(5).map(|entry| entry.spec.id.as_str()).collect();
                Err(Error::usage(Code::AmbiguousSpec, format!("`{name}` matches {} specs", matches.len()))
                    .hint(format!("name one in full, such as {}", ids.join(", "))))
            }
        }
    }

    fn no_such_spec(&self, name: &str) -> Error {
        let broken = self.all().find_map(|entry| entry.spec.first_error());
        let hint = match (suggest::most_like(name, self.all().map(|entry| entry.spec.id.as_str())), broken) {
            (Some(id), _) => format!("did you mean `{id}`?"),
            (None, Some(finding)) => format!("it may be in a file that cannot be read: {}", finding.located()),
            (None, None) => "list them with `loop-factory scan --all`".into(),
        };
        Error::usage(Code::NoSuchSpec, format!("no spec is named `{name}`")).hint(hint)
    }

    pub fn require_unique(&self, entry: &Entry) -> Result<()> {
        let twin = self.twin(entry).or_else(|| self.archived_twin(entry));
        match twin {
            Some(twin) if self.is_in_place(entry) => Err(duplicate(entry, &twin).into()),
            _ => Ok(()),
        }
    }

    /// Another file with this id, among those already read.
    pub fn twin(&self, entry: &Entry) -> Option<Twin> {
        let mut same_id = self.indexes_read().flat_map(|index| index.with_id(entry.spec.id.as_str()));
        let twin =
            same_id.find(|other| other.path != entry.path && self.is_in_place(other) && self.is_in_place(entry))?;
        Some(Twin::of(&self.project, entry, twin))
    }

    /// Whether its file is still there. One that was archived after the open folders were read is no twin of itself.
    fn is_in_place(&self, entry: &Entry) -> bool {
        self.project.path(&entry.path).exists()
    }

    /// The copy that a merge leaves when one branch archived the spec and the other moved it.
    fn archived_twin(&self, entry: &Entry) -> Option<Twin> {
        let same_name = self.archive_folders().into_iter().filter_map(|folder| {
            Entry::read(&self.project, ProjectPath::new(format!("{folder}/{}", entry.file_name())), State::Archive)
        });
        let mut candidates = same_name.chain(self.accepted(entry.spec.id.as_str()));
        let twin =
            candidates.find(|other| other.path != entry.path && other.spec.id.folded() == entry.spec.id.folded())?;
        Some(Twin::of(&self.project, entry, &twin))
    }

    /// The folder of each year in the archive, then the archive itself.
    fn archive_folders(&self) -> Vec<String> {
        let archive = State::Archive.folder();
        let mut folders = Vec::new();
        for name in fs::names_in(&self.project.path(&archive)) {
            if name.len() == 4 && name.bytes().all(|digit| digit.is_ascii_digit()) {
                folders.push(format!("{archive}/{name}"));
            }
        }
        folders.push(archive);
        folders
    }
}

/// Another file with a spec's id.
pub struct Twin {
    path: ProjectPath,
    way_out: String,
}

impl Twin {
    fn of(project: &Project, entry: &Entry, twin: &Entry) -> Self {
        Self { path: twin.path.clone(), way_out: copies::way_out(project, entry, twin) }
    }
}

pub fn duplicate(entry: &Entry, twin: &Twin) -> Finding {
    let message = format!("the id `{}` is also used by {} (letter case does not count)", entry.spec.id, twin.path);
    Finding::error(Code::DuplicateId, entry.spec.lines.id, message).at(&entry.path).hint(&twin.way_out)
}
