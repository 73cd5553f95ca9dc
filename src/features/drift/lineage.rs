//! Each file's life across renames, built from one pass over history.

use std::collections::HashMap;

use crate::base::ids::BlobId;
use crate::base::paths::RepoPath;
use crate::host::git::{ChangedFile, Commit};

/// What one commit did to a file. `step` counts commits, and is one past the last for what is uncommitted.
#[derive(Debug)]
pub struct Version {
    pub step: usize,
    pub path: RepoPath,
    pub blob: Option<BlobId>,
}

/// A file that has had some name.
#[derive(Debug)]
struct Holder {
    /// Its place in `Lineage::files`.
    file: usize,
    /// The step at which it took the name.
    since: usize,
}

#[derive(Debug, Default)]
pub struct Lineage {
    pub commits: Vec<Commit>,
    files: Vec<Vec<Version>>,
    /// The files that have had each name, in order.
    names: HashMap<RepoPath, Vec<Holder>>,
}

impl Lineage {
    pub fn of(history: Vec<(Commit, Vec<ChangedFile>)>, uncommitted: Vec<ChangedFile>) -> Self {
        let (commits, steps): (Vec<_>, Vec<_>) = history.into_iter().unzip();
        let mut lineage = Self { commits, ..Self::default() };
        let mut holders: HashMap<RepoPath, usize> = HashMap::new();
        for (step, touches) in steps.into_iter().chain([uncommitted]).enumerate() {
            for ChangedFile { path, renamed_from, blob } in touches {
                let known_as = renamed_from.as_ref().unwrap_or(&path);
                let file = holders.remove(known_as).unwrap_or_else(|| lineage.add_file(known_as, step));
                if renamed_from.is_some() {
                    lineage.give_name(&path, step, file);
                }
                holders.insert(path.clone(), file);
                lineage.files[file].push(Version { step, path, blob });
            }
        }
        lineage
    }

    fn add_file(&mut self, path: &RepoPath, step: usize) -> usize {
        let file = self.files.len();
        self.files.push(Vec::new());
        self.give_name(path, step, file);
        file
    }

    fn give_name(&mut self, path: &RepoPath, step: usize, file: usize) {
        self.names.entry(path.to_owned()).or_default().push(Holder { file, since: step });
    }

    /// The versions of the file that had this name at that step, or else was the first to take it.
    fn versions(&self, path: &RepoPath, step: usize) -> &[Version] {
        let holders = self.names.get(path).map_or(&[][..], Vec::as_slice);
        let holder = holders.iter().rfind(|holder| holder.since <= step).or(holders.first());
        holder.map_or(&[], |holder| &self.files[holder.file])
    }

    /// The step that first had a file. One that no commit has is uncommitted.
    pub fn arrival(&self, path: &RepoPath) -> usize {
        self.names.get(path).and_then(|holders| holders.first()).map_or(self.commits.len(), |holder| holder.since)
    }

    /// What happened to a file after it last was as accepted. If no commit has it so, all from its record's step on.
    pub fn since(&self, path: &RepoPath, accepted: Option<&BlobId>, recorded_at: usize) -> &[Version] {
        let versions = self.versions(path, recorded_at);
        let as_accepted =
            versions.iter().rposition(|version| version.path == *path && version.blob.as_ref() == accepted);
        let start = match as_accepted {
            Some(place) => place + 1,
            None => versions.partition_point(|version| version.step < recorded_at),
        };
        &versions[start..]
    }

    pub fn present_name<'a>(&'a self, path: &'a RepoPath, recorded_at: usize) -> &'a RepoPath {
        self.versions(path, recorded_at).last().map_or(path, |version| &version.path)
    }
}
