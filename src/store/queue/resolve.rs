//! From a name that someone typed to a spec.

use std::path::Path;

use super::{Entry, Queue, State, discover};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::paths::ProjectPath;
use crate::base::suggest;
use crate::host::fs;
use crate::spec::SpecId;
use crate::store::record::Acceptance;

impl Queue {
    /// By id, file stem, path or unique prefix. `cwd` is what a path is relative to.
    pub fn resolve(&self, name: &str, cwd: &Path) -> Result<Entry> {
        let by_path = || {
            let path = [cwd, &self.project.root].iter().find_map(|base| fs::canonical(&base.join(name)).ok());
            let path = path.map(|path| ProjectPath::new(self.project.relative(&path)));
            let is_named = |entry: &&Entry| Some(&entry.path) == path.as_ref() || entry.file_name() == name;
            self.open().iter().find(is_named).or_else(|| self.archived().iter().find(is_named)).cloned()
        };
        let named = if discover::is_markdown(name) { by_path() } else { None };
        let entry = named.or_else(|| self.find(name)).map_or_else(|| self.by_prefix(name), Ok)?;
        self.require_unique(&entry)?;
        Ok(entry)
    }

    /// By id or file stem, as `depends_on` names a spec.
    pub fn find(&self, name: &str) -> Option<Entry> {
        if let Some(place) = self.open.place_of(name) {
            return Some(self.open.entries[place].clone());
        }
        self.accepted(name).or_else(|| self.search_archive(name).cloned())
    }

    /// As [`Self::find`], but only the id and the state.
    pub fn state_of(&self, name: &str) -> Option<(SpecId, State)> {
        let summary = |entry: &Entry| (entry.spec.id.clone(), entry.state);
        match self.open.place_of(name) {
            Some(place) => Some(summary(&self.open.entries[place])),
            None if self.archive.get().is_some() => self.search_archive(name).map(summary),
            None => self.find(name).as_ref().map(summary),
        }
    }

    fn search_archive(&self, name: &str) -> Option<&Entry> {
        self.archive().place_of(name).map(|place| &self.archived()[place])
    }

    /// An archived spec, found through its acceptance record without listing the archive.
    fn accepted(&self, id: &str) -> Option<Entry> {
        let record = Acceptance::read(&self.project, &SpecId::parse(id).ok()?).ok()??;
        let entry = Entry::read(&self.project, record.path_in_archive()?, State::Archive)?;
        (entry.spec.id.as_str() == id).then_some(entry)
    }

    fn by_prefix(&self, name: &str) -> Result<Entry> {
        let prefix = name.to_lowercase();
        let starts = |entry: &&Entry| {
            !name.is_empty() && (entry.spec.id.folded().starts_with(&prefix) || entry.stem().starts_with(name))
        };
        // An old archived spec should not make a prefix ambiguous.
        let mut matches: Vec<&Entry> = self.open().iter().filter(starts).collect();
        if matches.is_empty() {
            matches = self.archived().iter().filter(starts).collect();
        }
        match matches[..] {
            [only] => Ok(only.clone()),
            [] => Err(self.no_such_spec(name)),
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
        twin.filter(|_| self.is_in_place(entry)).map_or(Ok(()), |twin| Err(duplicate(entry, &twin).into()))
    }

    /// Another file with this id, among those already read.
    pub fn twin(&self, entry: &Entry) -> Option<ProjectPath> {
        let shelves = std::iter::once(&self.open).chain(self.archive.get());
        let mut twins = shelves
            .flat_map(|shelf| shelf.places_of(entry.spec.id.as_str()).iter().map(|&place| &shelf.entries[place]));
        twins
            .find(|other| other.path != entry.path && self.is_in_place(other) && self.is_in_place(entry))
            .map(|other| other.path.clone())
    }

    /// One that was archived after the open folders were read is no twin of itself.
    fn is_in_place(&self, entry: &Entry) -> bool {
        self.project.path(&entry.path).exists()
    }

    /// The copy that a merge leaves when one branch archived the spec and the other moved it.
    fn archived_twin(&self, entry: &Entry) -> Option<ProjectPath> {
        let archive = State::Archive.folder();
        let is_year = |name: &String| name.len() == 4 && name.bytes().all(|digit| digit.is_ascii_digit());
        let years = fs::names_in(&self.project.path(&archive)).into_iter().filter(is_year);
        let folders = years.map(|year| format!("{archive}/{year}")).chain([archive.clone()]);
        let same_name = folders.filter_map(|folder| {
            Entry::read(&self.project, ProjectPath::new(format!("{folder}/{}", entry.file_name())), State::Archive)
        });
        let mut candidates = same_name.chain(self.accepted(entry.spec.id.as_str()));
        candidates
            .find(|other| other.path != entry.path && other.spec.id.folded() == entry.spec.id.folded())
            .map(|other| other.path)
    }
}

pub fn duplicate(entry: &Entry, twin: &str) -> Finding {
    let message = format!("the id `{}` is also used by {twin} (letter case does not count)", entry.spec.id);
    Finding::error(Code::DuplicateId, entry.spec.lines.id, message)
        .at(&entry.path)
        .hint("delete one of the two files, or give it another id")
}
