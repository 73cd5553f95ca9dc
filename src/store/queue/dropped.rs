//! The specs that will not be done. They are kept in a folder of their own, which no listing of the queue holds.

use super::index::Index;
use super::{Entry, Queue, copies, discover};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::store::record::Trace;

impl Queue {
    fn dropped_index(&self) -> &Index {
        self.dropped.get_or_init(|| Index::of(discover::read_dropped(self.need, &self.project)))
    }

    pub fn dropped(&self) -> &[Entry] {
        &self.dropped_index().entries
    }

    /// A dropped spec by its id, its file's stem or a former id.
    pub fn dropped_entry(&self, name: &str) -> Option<&Entry> {
        self.dropped_named(name).or_else(|| self.dropped_named(self.renamed_to(name)?))
    }

    /// The same, but not by a former id.
    pub fn dropped_named(&self, name: &str) -> Option<&Entry> {
        self.dropped_index().get(name)
    }

    /// Whether a name in `depends_on` or `supersedes` is that of any spec, even a dropped one.
    pub fn knows(&self, name: &str) -> bool {
        self.state_of(name).is_some() || self.dropped_entry(name).is_some()
    }

    /// `None` for a file that was moved by hand, and if its trace cannot be read.
    pub fn reason_for_dropping(&self, entry: &Entry) -> Option<String> {
        Trace::read(&self.project, &entry.spec.id).ok()?.last_drop()?.reason.clone()
    }

    /// A warning for each dropped spec that is in the queue too, as after a `git stash` or a merge.
    pub fn dropped_twins(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for dropped in self.dropped() {
            let Some(twin) = self.find(dropped.spec.id.as_str()) else { continue };
            let message = format!("this spec was dropped, and is also at {}, which counts", twin.path);
            let hint = format!(
                "run `{}` to drop it again, or `rm {}` to keep it",
                twin.spec.id.command("drop --reason TEXT"),
                copies::word(&self.project, &dropped.path)
            );
            findings.push(Finding::warning(Code::StaleCopy, 1, message).at(&dropped.path).hint(hint));
        }
        findings
    }
}
