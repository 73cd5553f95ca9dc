//! Changes files of the user's checkout by renames alone, so that each is whole at every instant.
//!
//! Git writes the new files in a scratch folder first. A disk that fills, or a git that dies, damages only those.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::index::{Index, Version, Versions};
use crate::base::error::Result;
use crate::base::ids::TreeIsh;
use crate::host::{fs, os};

/// What the checkout has at a path.
#[derive(PartialEq, Eq)]
pub(super) enum OnDisk<'p> {
    Nothing,
    /// A file or a link.
    File,
    Folder,
    /// This file or link is where one of its folders would be.
    Below(&'p [u8]),
}

/// The folders above a path, from the top down.
pub(super) fn folders_above(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    (0..path.len()).filter(|&end| path[end] == b'/').map(|end| &path[..end])
}

/// Looks at a path without following any link.
pub(super) fn on_disk<'p>(root: &Path, path: &'p [u8]) -> OnDisk<'p> {
    for step in folders_above(path).chain([path]) {
        match root.join(os::path_from(step)).symlink_metadata() {
            Err(_) => return OnDisk::Nothing,
            Ok(found) if found.is_dir() => {}
            Ok(_) if step == path => return OnDisk::File,
            Ok(_) => return OnDisk::Below(step),
        }
    }
    OnDisk::Folder
}

/// One rename that was made.
enum Move {
    Out { file: PathBuf, kept: PathBuf },
    In { file: PathBuf, stamp: Option<(u64, SystemTime)> },
}

/// New files that are ready to go into the checkout, and the renames made so far.
pub(super) struct Moves<'a> {
    root: &'a Path,
    versions: &'a Versions,
    new: PathBuf,
    old: PathBuf,
    made: Vec<Move>,
}

impl<'a> Moves<'a> {
    /// Has git write the files as a checkout of their tree would, filters and line ends included.
    pub fn prepare(index: &'a Index<'_>, tree: &impl TreeIsh, versions: &'a Versions) -> Result<Self> {
        let listed = index.scratch("new-index");
        let new = index.scratch("new");
        index.set_in(&listed, versions)?;
        let mut checkout = index.git_on(&listed, ["checkout-index", "--all", "--prefix"]).args([new.join("")]);
        if versions.keys().any(|path| path.ends_with(b".gitattributes")) {
            checkout = checkout.env("GIT_ATTR_SOURCE", tree.id());
        }
        checkout.run()?;
        Ok(Self { root: &index.repository.root, versions, new, old: index.scratch("old"), made: Vec::new() })
    }

    /// Whether the checkout's file is the new one already, as after a command that was killed.
    pub fn is_in_place(&self, path: &[u8]) -> bool {
        let path = os::path_from(path);
        fs::same_content(&self.root.join(&path), &self.new.join(&path))
    }

    /// Removals come first: they make way for folders, and a spec that moves is never in two places.
    pub fn make(&mut self) -> Result<()> {
        for (path, version) in self.versions {
            if version.is_none() && !matches!(on_disk(self.root, path), OnDisk::Below(_)) {
                self.keep(path, fs::move_file)?;
                fs::remove_empty_folders(&self.root.join(os::path_from(path)), self.root);
            }
        }
        for (path, version) in self.versions {
            if let Some(version) = version {
                self.keep(path, if version.is_submodule() { fs::move_file } else { fs::link_or_move })?;
                self.move_in(path, version)?;
            }
        }
        Ok(())
    }

    /// Keeps the file that is at a path, for an undoing.
    fn keep(&mut self, path: &[u8], put_away: fn(&Path, &Path) -> Result<()>) -> Result<()> {
        if on_disk(self.root, path) == OnDisk::File {
            let file = self.root.join(os::path_from(path));
            let kept = self.old.join(self.made.len().to_string());
            put_away(&file, &kept)?;
            self.made.push(Move::Out { file, kept });
        }
        Ok(())
    }

    fn move_in(&mut self, path: &[u8], version: &Version) -> Result<()> {
        let file = self.root.join(os::path_from(path));
        if version.is_submodule() {
            return fs::make_dir(&file);
        }
        fs::move_file(&self.new.join(os::path_from(path)), &file)?;
        self.made.push(Move::In { stamp: stamp(&file), file });
        Ok(())
    }

    /// Takes the renames back, which needs no room. A file that a person has saved since then stays.
    pub fn undo(self) -> Result<()> {
        for made in self.made.iter().rev() {
            match made {
                Move::In { file, stamp: placed } if stamp(file) == *placed => {
                    fs::remove_with_empty_folders(file, self.root)?;
                }
                Move::Out { file, kept } if !file.symlink_metadata().is_ok_and(|found| !found.is_dir()) => {
                    fs::move_file(kept, file)?;
                }
                Move::In { .. } | Move::Out { .. } => {}
            }
        }
        Ok(())
    }
}

/// A file's size and time, which change when it is saved.
fn stamp(file: &Path) -> Option<(u64, SystemTime)> {
    let found = file.symlink_metadata().ok()?;
    Some((found.len(), found.modified().ok()?))
}
