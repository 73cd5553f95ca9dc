//! The former ids of specs. Other branches, accepted specs and stacked candidates may still name a spec by one.

use std::collections::HashMap;

use super::{Queue, parallel};
use crate::base::code::Code;
use crate::base::error::Error;
use crate::base::paths::ProjectPath;
use crate::config::project::{EVENTS, Project};
use crate::host::fs;
use crate::spec::SpecId;
use crate::store::record::{Acceptance, Trace};

const MAX_TRACE_BYTES: u64 = 64 * fs::MIB;

impl Queue {
    /// The id of the spec that once had this one. The first call reads every trace, so ask only after a miss.
    pub fn renamed_to(&self, name: &str) -> Option<&str> {
        let id = SpecId::parse(name).ok()?;
        if self.project.path(&Acceptance::path(&id)).exists() {
            return None;
        }
        self.renamed.get_or_init(|| present_ids(&self.project)).get(&id.folded()).map(String::as_str)
    }

    /// The error for a command that was given a former id.
    pub(super) fn was_renamed(&self, name: &str) -> Option<Error> {
        let present = self.renamed_to(name).filter(|present| self.knows(present))?;
        Some(
            Error::usage(Code::NoSuchSpec, format!("no spec is named `{name}`: it was renamed"))
                .hint(format!("did you mean `{present}`?")),
        )
    }
}

fn present_ids(project: &Project) -> HashMap<String, String> {
    let files = fs::names_in(&project.path(EVENTS));
    let found = parallel::map_all(&files, |file| former_ids_in(project, file));
    let mut present_ids = HashMap::new();
    for (file, former_ids) in files.iter().zip(found) {
        let Some(present) = file.strip_suffix(".jsonl") else { continue };
        present_ids.extend(former_ids.into_iter().map(|former| (former.folded(), present.to_owned())));
    }
    present_ids
}

/// A trace that cannot be read is for `check` to report.
fn former_ids_in(project: &Project, file: &str) -> Vec<SpecId> {
    let path = ProjectPath::new(format!("{EVENTS}/{file}"));
    match project.read_text(&path, MAX_TRACE_BYTES) {
        Ok(Some(text)) if text.content.contains("\"renamed_from\"") => Trace::parse(path, text).former_ids().collect(),
        _ => Vec::new(),
    }
}
