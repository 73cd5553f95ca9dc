//! Makes the specs that name a renamed one name it by its new id.

use crate::base::error::Result;
use crate::base::text::Text;
use crate::factory::LockedQueue;
use crate::host::fs;
use crate::spec::{Spec, SpecId, edit};
use crate::store::queue::{Entry, State};

/// A key of the front matter that lists other specs.
struct List {
    key: &'static str,
    names: fn(&Spec) -> &[String],
}

const DEPENDS_ON: List = List { key: "depends_on", names: |spec| &spec.depends_on };
const SUPERSEDES: List = List { key: "supersedes", names: |spec| &spec.supersedes };

impl LockedQueue<'_> {
    /// Edits each spec that has an old name, and gives their ids. One that is left finds the spec by its former id.
    pub(super) fn rename_references(&self, is_old: &dyn Fn(&str) -> bool, new: &SpecId) -> Result<Vec<SpecId>> {
        let project = &self.factory.project;
        let mut edited = Vec::new();
        for entry in self.queue.all().chain(self.queue.dropped()) {
            // An edit to a spec that waits for its merge would be in the way of the pull.
            if entry.spec.first_error().is_some() || self.queue.publication(&entry.spec.id).is_some() {
                continue;
            }
            let mut lists = vec![DEPENDS_ON];
            // That list is part of an intent, which is on record once the spec has left the inbox.
            if entry.state == State::Inbox && !entry.is_dropped() {
                lists.push(SUPERSEDES);
            }
            lists.retain(|list| (list.names)(&entry.spec).iter().any(|name| is_old(name)));
            if lists.is_empty() {
                continue;
            }
            let mut text = entry.text(project)?;
            for list in lists {
                list.replace(&mut text, entry, is_old, new);
            }
            fs::write(&project.path(&entry.path), text.encode())?;
            edited.push(entry.spec.id.clone());
        }
        Ok(edited)
    }
}

impl List {
    /// Changes only the names where that reads back right, and otherwise writes the list anew.
    fn replace(&self, text: &mut Text, entry: &Entry, is_old: &dyn Fn(&str) -> bool, new: &SpecId) {
        let names = (self.names)(&entry.spec);
        let wanted: Vec<String> =
            names.iter().map(|name| if is_old(name) { new.to_string() } else { name.clone() }).collect();
        let mut in_place = text.clone();
        for old in names.iter().filter(|name| is_old(name)) {
            edit::replace_in_list(&mut in_place, self.key, old, new.as_str());
        }
        let read_back = Spec::parse(&in_place.content, entry.stem());
        if read_back.first_error().is_none() && (self.names)(&read_back) == wanted {
            *text = in_place;
        } else {
            edit::set_list(text, self.key, &wanted);
        }
    }
}
