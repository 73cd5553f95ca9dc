//! Where a target keeps each loop of an architecture map.

use std::path::Path;

use serde::Deserialize;

use crate::host::fs;

/// What stands for a loop's id in a path.
const ID: &str = "{id}";

/// The `each_loop` of an `adapter.yaml`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LoopFile {
    path: String,
    pub template: String,
    /// The path of the JSON routine that goes with the file, for a target that has routines.
    routine: Option<String>,
}

impl LoopFile {
    pub fn path(&self, id: &str) -> String {
        self.path.replace(ID, id)
    }

    pub fn routine_path(&self, id: &str) -> Option<String> {
        Some(self.routine.as_ref()?.replace(ID, id))
    }

    /// The paths from `root` that may be some loop's, by how their names start.
    pub fn paths_in(&self, root: &Path) -> Vec<String> {
        let Some((start, end)) = self.path.split_once(ID) else { return Vec::new() };
        let Some((folder, prefix)) = start.rsplit_once('/') else { return Vec::new() };
        // A loop may have a folder of its own, with the file inside.
        let inner = end.find('/').map_or("", |slash| &end[slash..]);
        let names = fs::names_in(&root.join(folder));
        names.iter().filter(|name| name.starts_with(prefix)).map(|name| format!("{folder}/{name}{inner}")).collect()
    }

    /// The path of the routine that goes with the loop's file at `path`.
    pub fn routine_beside(&self, path: &str) -> Option<String> {
        let (start, end) = self.path.split_once(ID)?;
        self.routine_path(path.strip_prefix(start)?.strip_suffix(end)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_of_loops_are_found_by_how_their_names_start() {
        let root = tempfile::tempdir().unwrap();
        for path in ["flat/loop-a.md", "flat/other.md", "deep/arch-b/SKILL.md"] {
            fs::write(&root.path().join(path), "").unwrap();
        }
        let routine = Some("routines/{id}.json".into());
        let flat = LoopFile { path: "flat/loop-{id}.md".into(), template: String::new(), routine };
        assert_eq!(flat.paths_in(root.path()), [flat.path("a")]);
        assert_eq!(flat.routine_beside("flat/loop-a.md").as_deref(), Some("routines/a.json"));

        let deep = LoopFile { path: "deep/arch-{id}/SKILL.md".into(), template: String::new(), routine: None };
        assert_eq!(deep.paths_in(root.path()), ["deep/arch-b/SKILL.md"]);
        assert_eq!(deep.routine_beside("deep/arch-b/SKILL.md"), None);
    }
}
