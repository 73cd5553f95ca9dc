//! Makes one folder the same as another, and copies only the files that are not known to be so already.
//!
//! The target may have been in a sandboxed command's hands. Such a command can set a file's time of writing, but not its
//! time of change, so a file that it touched is never taken for the copy that it was.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::failure;
use super::untrusted::{copy, remove};
use crate::base::error::Result;
use crate::host::os;

/// One state of one file: its number, its times of change and of writing, and its size.
type Stamp = [i64; 4];

/// Pairs of files that are alike, for as long as both have these stamps.
#[derive(Default, Serialize, Deserialize)]
pub struct Twins(HashSet<[Stamp; 2]>);

pub struct Mirror<'a> {
    known: &'a Twins,
    /// Every file that has been mirrored, with its copy.
    pub twins: Twins,
    pub bytes: u64,
}

impl<'a> Mirror<'a> {
    pub fn new(known: &'a Twins) -> Self {
        Self { known, twins: Twins::default(), bytes: 0 }
    }

    /// Keeps the times, by which build tools know what to trust. `is_left_out` is asked of each path below `from`.
    pub fn folder(&mut self, from: &Path, to: &Path, is_left_out: &dyn Fn(&Path) -> bool) -> Result<()> {
        let mut unvisited = vec![(PathBuf::new(), from.symlink_metadata().map_err(unreadable(from))?)];
        while let Some((below, folder)) = unvisited.pop() {
            let [source, target] = [from, to].map(|root| root.join(&below).components().collect::<PathBuf>());
            make_like(&target, &folder).map_err(|cause| failure("create", &target, &cause))?;
            let mut present = entries_of(&target)?;
            let mut wanted = entries_of(&source)?;
            wanted.retain(|name, _| !is_left_out(&below.join(name)));
            for name in present.keys().filter(|name| !wanted.contains_key(*name)) {
                remove(&target.join(name))?;
            }
            for (name, original) in wanted {
                let there = present.remove(&name);
                if original.is_dir() {
                    if there.is_none_or(|there| !there.is_dir()) {
                        remove(&target.join(&name))?;
                        fs::create_dir(target.join(&name)).map_err(|cause| failure("create", &target, &cause))?;
                    }
                    unvisited.push((below.join(name), original));
                } else {
                    self.entry(&source.join(&name), &original, &target.join(&name), there.as_ref())?;
                }
            }
            // Where a folder's time cannot be set, a tool at worst builds again.
            let _ = folder.modified().and_then(|time| fs::File::open(&target)?.set_modified(time));
        }
        Ok(())
    }

    fn entry(&mut self, from: &Path, original: &Metadata, to: &Path, there: Option<&Metadata>) -> Result<()> {
        if original.is_symlink() {
            let target = from.read_link().map_err(unreadable(from))?;
            if to.read_link().ok().as_ref() != Some(&target) {
                remove(to)?;
                os::link(&target, to).map_err(|cause| failure("create", to, &cause))?;
            }
            return Ok(());
        }
        let mut twins = there.and_then(|there| pair(original, there)).filter(|pair| self.known.0.contains(pair));
        if twins.is_none() && there.is_some() {
            remove(to)?;
        }
        if twins.is_none() && original.is_file() {
            copy(from, to)?;
            twins = pair(original, &to.symlink_metadata().map_err(unreadable(to))?);
        }
        self.twins.0.extend(twins);
        self.bytes += original.len();
        Ok(())
    }
}

/// In one order, whichever is the copy.
fn pair(one: &Metadata, other: &Metadata) -> Option<[Stamp; 2]> {
    let mut pair = [os::change_stamp(one)?, os::change_stamp(other)?];
    pair.sort_unstable();
    Some(pair)
}

/// Makes a real folder with the other's permissions, which its owner can always fill and empty.
fn make_like(path: &Path, other: &Metadata) -> io::Result<()> {
    let mut found = path.symlink_metadata().ok();
    if found.as_ref().is_some_and(|found| !found.is_dir()) {
        fs::remove_file(path)?;
        found = None;
    }
    if found.is_none() {
        fs::create_dir_all(path)?;
    }
    let wanted = os::open_to_owner(other.permissions());
    if found.is_none_or(|found| found.permissions() != wanted) {
        fs::set_permissions(path, wanted)?;
    }
    Ok(())
}

fn entries_of(folder: &Path) -> Result<HashMap<OsString, Metadata>> {
    let with_metadata =
        |entry: io::Result<fs::DirEntry>| entry.and_then(|entry| Ok((entry.file_name(), entry.metadata()?)));
    folder.read_dir().and_then(|entries| entries.map(with_metadata).collect()).map_err(unreadable(folder))
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> crate::base::error::Error {
    move |cause| failure("read", path, &cause)
}

#[cfg(all(test, unix))]
mod tests {
    use std::collections::BTreeMap;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::time::Duration;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::untrusted::{clear_path, write_nofollow};
    use super::*;

    const PATHS: [&str; 6] = ["a", "b", "a/x", "a/y", "b/x", "b/x/z"];

    /// Each entry's mode, and its text or where it leads.
    fn contents(root: &Path) -> BTreeMap<PathBuf, (u32, String)> {
        let describe = |entry: walkdir::DirEntry| {
            let path = entry.path();
            let link = path.read_link().map(|target| target.display().to_string());
            let text = link.or_else(|_| fs::read_to_string(path)).unwrap_or_default();
            (path.strip_prefix(root).unwrap().to_owned(), (path.symlink_metadata().unwrap().mode(), text))
        };
        walkdir::WalkDir::new(root).into_iter().map(Result::unwrap).map(describe).collect()
    }

    fn damage(root: &Path, outside: &Path, (place, kind): (usize, u8)) {
        let name = PATHS[place];
        let path = root.join(name);
        let is_direct = path.canonicalize().is_ok_and(|real| real == path);
        match kind {
            0 => write_nofollow(root, name, "other").unwrap(),
            1 => drop(clear_path(root, name).unwrap()),
            2 => os::link(outside, &clear_path(root, name).unwrap()).unwrap(),
            3 if is_direct => fs::set_permissions(&path, PermissionsExt::from_mode(0o750)).unwrap(),
            // In place, with the size and the time that it had.
            _ if is_direct && path.is_file() => {
                let was = path.metadata().unwrap();
                fs::write(&path, "?".repeat(was.len() as usize)).unwrap();
                fs::File::open(&path).unwrap().set_modified(was.modified().unwrap()).unwrap();
            }
            _ => {}
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(17), ..ProptestConfig::default() })]

        #[test]
        fn whatever_was_done_to_a_copy_is_undone_and_nothing_outside_is_touched(
            damages in prop::collection::vec((0..PATHS.len(), 0..5u8), 1..6),
        ) {
            let scratch = tempfile::tempdir().unwrap();
            let [from, to, outside] = ["from", "to", "outside"].map(|name| scratch.path().canonicalize().unwrap().join(name));
            for (root, name) in [(&from, "a/x"), (&from, "a/y"), (&from, "b/x/z"), (&from, "kept"), (&outside, "x")] {
                write_nofollow(root, name, name).unwrap();
            }
            let (none, untouched) = (Twins::default(), contents(&outside));
            let mut first = Mirror::new(&none);
            first.folder(&from, &to, &|_| false).unwrap();
            let kept = os::change_stamp(&to.join("kept").metadata().unwrap());
            // No command starts within one tick of the file system's clock.
            std::thread::sleep(Duration::from_millis(11));
            damages.into_iter().for_each(|each| damage(&to, &outside, each));

            Mirror::new(&first.twins).folder(&from, &to, &|_| false).unwrap();
            prop_assert_eq!(contents(&to), contents(&from));
            prop_assert_eq!(contents(&outside), untouched);
            prop_assert_eq!(os::change_stamp(&to.join("kept").metadata().unwrap()), kept);
        }
    }
}
