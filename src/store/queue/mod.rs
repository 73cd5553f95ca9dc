//! The specs on disk. A spec's folder is its state; the archive is read only when it is needed.

mod copies;
mod discover;
mod dropped;
mod entry;
mod gone;
mod index;
mod parallel;
mod published;
mod renamed;
mod resolve;
mod strays;

use std::collections::HashMap;
use std::sync::OnceLock;

pub use copies::StaleCopy;
pub use discover::is_markdown;
pub use entry::Entry;
pub use gone::later_text;
use index::Index;
pub use parallel::map_all;
pub use resolve::duplicate;
pub use strays::strays;

use crate::base::finding::Finding;
use crate::base::graph;
use crate::config::project::Project;
use crate::spec::{Need, SpecId};
use crate::store::record::Publication;
pub use crate::store::state::State;

pub struct Queue {
    pub project: Project,
    need: Need,
    open: Index,
    archive: OnceLock<Index>,
    dropped: OnceLock<Index>,
    /// The present id of each spec that was renamed, by its folded former ids.
    renamed: OnceLock<HashMap<String, String>>,
    stale: Vec<StaleCopy>,
    /// The publications that keep their spec from being worked on, by folded id.
    publications: HashMap<String, Publication>,
}

impl Queue {
    pub fn load(project: &Project) -> Self {
        Self::load_for(Need::Everything, project)
    }

    pub fn load_for(need: Need, project: &Project) -> Self {
        let mut listing = discover::read_all(need, project, &State::OPEN);
        let publications = published::add_to(project, &mut listing);
        let mut open = Index::of(listing);
        let stale = copies::stale_among(project, &open.entries, &open.twins());
        if !stale.is_empty() {
            open = open.without(|entry| stale.iter().any(|stale| stale.copy.path == entry.path));
        }
        Self {
            project: project.clone(),
            need,
            open,
            archive: OnceLock::new(),
            dropped: OnceLock::new(),
            renamed: OnceLock::new(),
            stale,
            publications,
        }
    }

    /// The files that git put back in a folder which their spec has left. They are not among the open specs.
    pub fn stale_copies(&self) -> &[StaleCopy] {
        &self.stale
    }

    pub fn has_publications(&self) -> bool {
        !self.publications.is_empty()
    }

    pub fn publication(&self, id: &SpecId) -> Option<&Publication> {
        // Folding an id allocates, and a listing asks this of every spec.
        if !self.has_publications() {
            return None;
        }
        self.publications.get(&id.folded())
    }

    fn archive(&self) -> &Index {
        self.archive.get_or_init(|| Index::of(discover::read_all(self.need, &self.project, &[State::Archive])))
    }

    /// The specs in inbox, active and review: by priority, then natural order of file name.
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
        self.indexes_read().flat_map(|index| &index.unreadable)
    }

    /// The open specs, and the archive if something has needed it.
    fn indexes_read(&self) -> impl Iterator<Item = &Index> {
        std::iter::once(&self.open).chain(self.archive.get())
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

    /// An open spec by its id, its file's stem or a former id.
    pub fn open_entry(&self, name: &str) -> Option<&Entry> {
        self.open.get(name).or_else(|| self.open.get(self.renamed_to(name)?))
    }
}
