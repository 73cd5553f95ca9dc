//! The specs on disk. A spec's folder is its state; the archive is read only when it is needed.

mod discover;
mod published;
mod resolve;

use std::collections::HashMap;
use std::sync::OnceLock;

pub use discover::{is_markdown, map_all, strays};
pub use resolve::duplicate;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::graph;
use crate::base::paths::ProjectPath;
use crate::base::text::{Text, file_name};
use crate::config::project::Project;
use crate::spec;
use crate::spec::{Need, Spec, SpecId};
use crate::store::record::Publication;
pub use crate::store::state::State;

#[derive(Debug, Clone)]
pub struct Entry {
    pub path: ProjectPath,
    pub state: State,
    pub spec: Spec,
}

impl Entry {
    pub fn read(project: &Project, path: ProjectPath, state: State) -> Option<Self> {
        Self::read_for(Need::Everything, project, path, state)
    }

    fn read_for(need: Need, project: &Project, path: ProjectPath, state: State) -> Option<Self> {
        let need = if need == Need::Readiness && state != State::Inbox { Need::Heading } else { need };
        let mut spec = match project.read_text(&path, spec::MAX_BYTES) {
            Ok(text) => Spec::parse_for(need, &text?.content, stem(&path)),
            Err(finding) => Spec::unreadable(stem(&path), finding),
        };
        for finding in &mut spec.findings {
            finding.path = path.to_string();
        }
        Some(Self { path, state, spec })
    }

    pub fn file_name(&self) -> &str {
        file_name(&self.path)
    }

    pub fn stem(&self) -> &str {
        stem(&self.path)
    }

    pub fn text(&self, project: &Project) -> Result<Text> {
        project.read_text(&self.path, spec::MAX_BYTES)?.ok_or_else(|| {
            Error::usage(Code::NoSuchSpec, format!("{} has just been moved", self.path)).hint("run the command again")
        })
    }

    /// Fails if the file has an error, since its fields may then not be what was meant.
    pub fn require_valid(&self) -> Result<&Self> {
        self.spec.first_error().map_or(Ok(self), |finding| Err(finding.clone().into()))
    }
}

fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Entries with an index by id.
struct Shelf {
    entries: Vec<Entry>,
    by_folded_id: HashMap<String, Vec<usize>>,
    by_stem: OnceLock<HashMap<String, usize>>,
    unreadable: Vec<Finding>,
}

impl Shelf {
    fn of((entries, unreadable): (Vec<Entry>, Vec<Finding>)) -> Self {
        let mut by_folded_id: HashMap<_, Vec<_>> = HashMap::with_capacity(entries.len());
        for (place, entry) in entries.iter().enumerate() {
            by_folded_id.entry(entry.spec.id.folded()).or_default().push(place);
        }
        Self { entries, by_folded_id, by_stem: OnceLock::new(), unreadable }
    }

    fn places_of(&self, id: &str) -> &[usize] {
        self.by_folded_id.get(id).or_else(|| self.by_folded_id.get(&id.to_lowercase())).map_or(&[], Vec::as_slice)
    }

    /// By id, else by its file's stem.
    fn place_of(&self, name: &str) -> Option<usize> {
        let stems =
            || self.entries.iter().enumerate().rev().map(|(place, entry)| (entry.stem().to_owned(), place)).collect();
        self.places_of(name).first().or_else(|| self.by_stem.get_or_init(stems).get(name)).copied()
    }
}

pub struct Queue {
    pub project: Project,
    need: Need,
    open: Shelf,
    archive: OnceLock<Shelf>,
    /// Those that keep their spec from being worked on, by folded id.
    publications: HashMap<String, Publication>,
}

impl Queue {
    pub fn load(project: &Project) -> Self {
        Self::load_for(Need::Everything, project)
    }

    pub fn load_for(need: Need, project: &Project) -> Self {
        let (mut entries, mut unreadable) = discover::read_all(need, project, &State::OPEN);
        let publications = published::add_to(project, &mut entries, &mut unreadable);
        let open = Shelf::of((entries, unreadable));
        Self { project: project.clone(), need, open, archive: OnceLock::new(), publications }
    }

    pub fn has_publications(&self) -> bool {
        !self.publications.is_empty()
    }

    pub fn publication(&self, id: &SpecId) -> Option<&Publication> {
        self.has_publications().then(|| self.publications.get(&id.folded()))?
    }

    fn archive(&self) -> &Shelf {
        self.archive.get_or_init(|| Shelf::of(discover::read_all(self.need, &self.project, &[State::Archive])))
    }

    /// Inbox, active and review: by priority, then natural order of file name.
    pub fn open(&self) -> &[Entry] {
        &self.open.entries
    }

    pub fn archived(&self) -> &[Entry] {
        &self.archive().entries
    }

    pub fn all(&self) -> impl Iterator<Item = &Entry> {
        self.open().iter().chain(self.archived())
    }

    /// Folders that could not be listed, and links that were not followed.
    pub fn unreadable(&self) -> impl Iterator<Item = &Finding> {
        self.open.unreadable.iter().chain(self.archive.get().into_iter().flat_map(|shelf| &shelf.unreadable))
    }

    /// The open specs, each after those it depends on.
    pub fn in_dispatch_order(&self) -> impl Iterator<Item = &Entry> {
        let order = graph::order(&self.dependency_graph());
        order.sorted.into_iter().chain(order.stuck).map(|place| &self.open.entries[place])
    }

    pub fn dependency_cycles(&self) -> Vec<Vec<&Entry>> {
        let entries = |cycle: Vec<usize>| cycle.into_iter().map(|place| &self.open.entries[place]).collect();
        graph::cycles(&self.dependency_graph()).into_iter().map(entries).collect()
    }

    fn dependency_graph(&self) -> Vec<Vec<usize>> {
        let places = |entry: &Entry| entry.spec.depends_on.iter().filter_map(|name| self.open.place_of(name)).collect();
        self.open().iter().map(places).collect()
    }

    /// An open spec by its id or its file's stem.
    pub fn open_entry(&self, name: &str) -> Option<&Entry> {
        self.open.place_of(name).map(|place| &self.open.entries[place])
    }
}
