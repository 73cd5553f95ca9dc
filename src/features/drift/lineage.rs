//! Each file's life across renames, built from one pass over history.

use std::collections::{HashMap, HashSet};

use crate::base::ids::{BlobId, CommitId};
use crate::base::paths::RepoPath;
use crate::host::git::{ChangedFile, Commit};

/// What one commit did to a file. `step` counts commits, and is one past the last for what is uncommitted.
#[derive(Debug)]
pub struct Version {
    pub step: usize,
    pub path: RepoPath,
}

/// A file that has had some name.
#[derive(Debug)]
struct Holder {
    /// Its place in `Lineage::files`.
    file: usize,
    /// The step at which it took the name.
    since: usize,
}

/// One file, under all of its names.
#[derive(Debug, Default)]
struct File {
    versions: Vec<Version>,
    /// The last place in `versions` at which it had each name and content.
    last_as: HashMap<(RepoPath, Option<BlobId>), usize>,
    /// The steps of the commits that changed it, and that may be blamed.
    blamed: Vec<usize>,
}

/// What has happened to a file since it was accepted.
#[derive(Default)]
pub struct Since<'l> {
    pub versions: &'l [Version],
    /// The steps of the commits to blame, oldest first.
    pub blamed: &'l [usize],
}

#[derive(Debug, Default)]
pub struct Lineage {
    pub commits: Vec<Commit>,
    files: Vec<File>,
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
                let File { versions, last_as, blamed } = &mut lineage.files[file];
                last_as.insert((path.clone(), blob), versions.len());
                versions.push(Version { step, path });
                if step < lineage.commits.len() {
                    blamed.push(step);
                }
            }
        }
        lineage
    }

    /// From now on, no other commit is blamed for a change.
    pub fn blame_only(&mut self, commits: &HashSet<CommitId>) {
        for file in &mut self.files {
            file.blamed.retain(|&step| commits.contains(&self.commits[step].id));
        }
    }

    fn add_file(&mut self, path: &RepoPath, step: usize) -> usize {
        let file = self.files.len();
        self.files.push(File::default());
        self.give_name(path, step, file);
        file
    }

    fn give_name(&mut self, path: &RepoPath, step: usize, file: usize) {
        self.names.entry(path.to_owned()).or_default().push(Holder { file, since: step });
    }

    /// The file that had this name at that step, or else was the first to take it.
    fn file(&self, path: &RepoPath, step: usize) -> Option<&File> {
        let holders = self.names.get(path)?;
        let place = holders.partition_point(|holder| holder.since <= step).saturating_sub(1);
        Some(&self.files[holders.get(place)?.file])
    }

    /// The step that first had the latest file of this name, under any name. One that no commit has is uncommitted.
    pub fn arrival(&self, path: &RepoPath) -> usize {
        let holder = self.names.get(path).and_then(|holders| holders.last());
        holder
            .and_then(|holder| self.files[holder.file].versions.first())
            .map_or(self.commits.len(), |first| first.step)
    }

    /// What happened to a file after it last was as accepted. If no commit has it so, all from its record's step on.
    pub fn since(&self, path: &RepoPath, accepted: Option<&BlobId>, recorded_at: usize) -> Since<'_> {
        let Some(file) = self.file(path, recorded_at) else { return Since::default() };
        let start = match file.last_as.get(&(path.clone(), accepted.cloned())) {
            Some(place) => place + 1,
            None => file.versions.partition_point(|version| version.step < recorded_at),
        };
        let versions = &file.versions[start..];
        let Some(first) = versions.first() else { return Since::default() };
        Since { versions, blamed: &file.blamed[file.blamed.partition_point(|&step| step < first.step)..] }
    }

    pub fn present_name<'a>(&'a self, path: &'a RepoPath, recorded_at: usize) -> &'a RepoPath {
        self.file(path, recorded_at).and_then(|file| file.versions.last()).map_or(path, |version| &version.path)
    }
}
