//! What a checkout keeps of one spec under its git directory, where no stash, reset, clean or revert reaches.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Event, file};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::text;
use crate::config::project::Project;
use crate::host::{fs, git};
use crate::spec::SpecId;

/// Every event that this checkout has saved in the spec's trace, on any branch, in the order of first saving.
const SAVED: &str = "saved.jsonl";
/// The events of refused commands, which wait for the next time that the trace is saved.
const HELD: &str = "held.jsonl";
/// The folder that holds the spec as it was last acted on, under its own file name.
const SPEC: &str = "spec";

#[derive(Debug, Clone)]
pub struct LocalCopy {
    folder: PathBuf,
    /// The way to it from a work tree's state folder.
    way: PathBuf,
    state: PathBuf,
}

impl LocalCopy {
    /// `None` outside git.
    pub fn of(project: &Project, id: &SpecId) -> Option<Self> {
        let (state, prefix) = git::work_tree_state_above(&project.root)?;
        let name = &text::sha256(prefix.join(id.as_str()).as_str())[..16];
        Some(Self::below(state, Path::new("copies").join(name)))
    }

    fn below(state: PathBuf, way: PathBuf) -> Self {
        Self { folder: state.join(&way), way, state }
    }

    /// What each of the clone's other work trees has saved for the spec.
    pub(super) fn saved_in_other_work_trees(&self) -> Result<Vec<Vec<Event>>, Finding> {
        let others = git::other_work_tree_states(&self.state).into_iter();
        others.map(|state| Self::below(state, self.way.clone()).saved()).collect()
    }

    pub(super) fn saved(&self) -> Result<Vec<Event>, Finding> {
        self.parse(SAVED, &self.read(SAVED)?)
    }

    /// The same, or none if they are exactly the lines of this trace. That is the usual case, and needs no parsing.
    pub(super) fn saved_unless(&self, trace: &str) -> Result<Vec<Event>, Finding> {
        let lines = self.read(SAVED)?;
        if lines == trace { Ok(Vec::new()) } else { self.parse(SAVED, &lines) }
    }

    pub(super) fn held(&self) -> Result<Vec<Event>, Finding> {
        self.parse(HELD, &self.read(HELD)?)
    }

    pub(super) fn hold(&self, events: &[Event]) -> Result<()> {
        self.write(HELD, events)
    }

    /// Notes that the trace's file now has these events, those that were held among them.
    pub(super) fn note_saved(&self, events: &[Event]) -> Result<()> {
        let mut saved = self.saved()?;
        let places: HashMap<String, usize> =
            saved.iter().enumerate().map(|(place, event)| (event.id.clone(), place)).collect();
        for event in events {
            match places.get(&event.id) {
                Some(&place) => saved[place] = event.clone(),
                None => saved.push(event.clone()),
            }
        }
        self.write(SAVED, &saved)?;
        fs::remove(&self.folder.join(HELD))
    }

    /// The copy of the spec's file, if there is one.
    pub fn spec_file(&self) -> Option<PathBuf> {
        let folder = self.folder.join(SPEC);
        let name = fs::unsorted_names_in(&folder).find(|name| !name.starts_with('.'))?;
        Some(folder.join(name))
    }

    pub fn keep_spec(&self, file_name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.folder.join(SPEC).join(file_name);
        if fs::read(&path, file::MAX_BYTES).is_ok_and(|kept| kept.as_deref() == Some(bytes)) {
            return Ok(());
        }
        if let Some(renamed) = self.spec_file().filter(|kept| *kept != path) {
            fs::remove(&renamed)?;
        }
        fs::write(&path, bytes)
    }

    /// Drops what was saved, once the id belongs to another spec.
    pub fn forget_events(&self) -> Result<()> {
        fs::remove(&self.folder.join(SAVED))
    }

    fn read(&self, name: &str) -> Result<String, Finding> {
        let path = self.folder.join(name);
        let text = fs::read_text(&path, file::MAX_BYTES).map_err(|finding| finding.at(&path.to_string_lossy()))?;
        Ok(text.map(|text| text.content).unwrap_or_default())
    }

    fn parse(&self, name: &str, lines: &str) -> Result<Vec<Event>, Finding> {
        let mut events = Vec::new();
        for (number, line) in (1..).zip(lines.lines()) {
            let Ok(event) = serde_json::from_str(line) else {
                let finding = Finding::error(Code::BadRecord, number, "this line is not an event");
                return Err(finding.at(&self.folder.join(name).to_string_lossy()).hint("delete the line, or the file"));
            };
            events.push(event);
        }
        Ok(events)
    }

    fn write(&self, name: &str, events: &[Event]) -> Result<()> {
        let mut lines = String::new();
        for event in events {
            lines += &event.to_line()?;
        }
        fs::write(&self.folder.join(name), lines)
    }
}
