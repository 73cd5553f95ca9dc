//! Finds the work in a checkout that no snapshot takes.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::inventory::{Inventory, Stamp};
use super::output::{self, Patterns};
use crate::base::error::Result;
use crate::host::fs;
use crate::host::git::{Checkout, Entries, Shelf};

/// A file, a stash or a branch that holds work which the candidate lacks.
#[derive(Debug, Clone)]
pub struct LeftOut {
    /// A path from the top of the repository, or the name of a stash or a branch.
    pub name: String,
    pub(super) reason: Reason,
    pub(super) content: Content,
}

#[derive(Debug, Clone)]
pub(super) enum Content {
    /// A file, by its path in the checkout, that was not there when the checkout was loaded.
    New(PathBuf),
    Edited(PathBuf),
    Patch(PathBuf),
    /// A file of another work tree, by its whole path.
    Elsewhere(PathBuf),
    /// The change is that a file is gone.
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Reason {
    Ignored,
    InSubmodule,
    DeletedInSubmodule,
    MadeBySetUp,
    Copied,
    AmongOutput,
    FactorysOwn,
    Shelved,
    History,
    InOtherWorkTree,
    /// Written by a later version, or damaged.
    #[serde(other)]
    Unknown,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Ignored => "git ignores it",
            Self::InSubmodule => "it is in a submodule",
            Self::DeletedInSubmodule => "it was deleted in a submodule",
            Self::MadeBySetUp => "it is among what set-up makes",
            Self::Copied => "it is among what `copy` brings in",
            Self::AmongOutput => "it is among build output, which is never committed",
            Self::FactorysOwn => "it is the factory's own",
            Self::Shelved => "its changes are not in the files",
            Self::History => "it is the history of a nested repository",
            Self::InOtherWorkTree => "it is in another work tree",
            Self::Unknown => "why it was left out cannot be read",
        })
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.name, self.reason)
    }
}

impl LeftOut {
    pub(super) fn file(path: &Path, reason: Reason, content: fn(PathBuf) -> Content) -> Self {
        Self { name: path.to_string_lossy().into_owned(), reason, content: content(path.to_owned()) }
    }

    pub(super) fn shelf(shelf: Shelf) -> Self {
        Self { name: shelf.name, reason: Reason::Shelved, content: Content::Patch(shelf.patch) }
    }
}

/// The untracked files that a checkout had when it was loaded: those of set-up, of `copy` and of submodules.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Given(BTreeMap<String, Stamp>);

impl Given {
    pub fn among(files: &Inventory, tracked: &Entries) -> Self {
        let untracked = files.iter().filter(|(path, _)| !tracked.contains_key(*path));
        Self(untracked.map(|(path, stamp)| (path.to_string_lossy().into_owned(), *stamp)).collect())
    }

    fn stamp_of(&self, path: &Path) -> Option<&Stamp> {
        self.0.get(path.to_string_lossy().as_ref())
    }

    pub fn is_untouched(&self, path: &Path, files: &Inventory) -> bool {
        self.stamp_of(path).is_some_and(|stamp| files.get(path) == Some(stamp))
    }
}

/// A checkout just after a snapshot.
pub(super) struct Survey<'a> {
    pub checkout: &'a Checkout<'a>,
    pub files: &'a Inventory,
    /// What the snapshot took.
    pub tracked: &'a Entries,
    pub given: &'a Given,
    /// A person's databases, scratch folders and nested repositories' histories are work too.
    pub is_a_person_s: bool,
    pub copied: Patterns,
    pub made_by_set_up: Patterns,
    /// The tracked paths by file name, once they are asked for.
    pub by_name: OnceCell<HashMap<&'a OsStr, Vec<&'a PathBuf>>>,
}

impl Survey<'_> {
    /// The files that were changed, were not taken, and are not output.
    pub fn left_out(&self) -> Result<Vec<LeftOut>> {
        let is_loose =
            |path: &&PathBuf| !self.tracked.contains_key(*path) && !self.given.is_untouched(path, self.files);
        let (histories, loose): (Vec<&PathBuf>, Vec<&PathBuf>) =
            self.files.keys().filter(is_loose).partition(|path| path.ends_with(".git"));
        let ignored = self.checkout.ignored_among(&loose)?;
        let mut left_out = Vec::new();
        if self.is_a_person_s {
            left_out.extend(histories.into_iter().map(|path| LeftOut::file(path, Reason::History, Content::New)));
        }
        for path in loose {
            let reason = self.reason_for(path);
            let is_new = self.given.stamp_of(path).is_none();
            let is_output = match reason {
                Reason::InSubmodule if !is_new => false,
                Reason::Copied if !is_new => self.has_output_name(path),
                _ => self.is_output(path, is_new, reason == Reason::InSubmodule || ignored.contains(path)),
            };
            if !is_output {
                left_out.push(LeftOut::file(path, reason, if is_new { Content::New } else { Content::Edited }));
            }
        }
        for path in self.given.0.keys().map(Path::new) {
            let is_gone = || self.checkout.files.join(path).symlink_metadata().is_err();
            // A name that is not text was stored in another form.
            let has_its_name = !path.to_string_lossy().contains(char::REPLACEMENT_CHARACTER);
            if !self.files.contains_key(path) && self.is_in_submodule(path) && has_its_name && is_gone() {
                left_out.push(LeftOut::file(path, Reason::DeletedInSubmodule, |_| Content::None));
            }
        }
        Ok(left_out)
    }

    fn reason_for(&self, path: &Path) -> Reason {
        if self.is_in_submodule(path) {
            Reason::InSubmodule
        } else if self.copied.covers(path) {
            Reason::Copied
        } else if self.made_by_set_up.covers(path) {
            Reason::MadeBySetUp
        } else {
            Reason::Ignored
        }
    }

    fn is_in_submodule(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.tracked.get(above).is_some_and(|entry| entry.is_submodule()))
    }

    fn is_output(&self, path: &Path, is_new: bool, is_ignored: bool) -> bool {
        let place = self.checkout.files.join(path);
        if output::is_among_fixtures(path) {
            return false;
        }
        if self.has_output_name(path) || (is_new && output::opens_as_output(&place)) {
            return true;
        }
        if !is_ignored {
            return false;
        }
        if output::is_source(path) {
            let is_copy = |original: &&PathBuf| fs::same_content(&place, &self.checkout.files.join(original));
            return output::usual_folder_of(path).is_some() && self.tracked_named(path).iter().any(is_copy);
        }
        let is_compiled = || output::compiled_from(path).iter().any(|source| !self.tracked_named(source).is_empty());
        let is_mere_mark = is_new && self.files[path].bytes == 0 && output::compiled_from(path).is_empty();
        self.is_in_output_folder(path) || is_mere_mark || is_compiled()
    }

    fn has_output_name(&self, path: &Path) -> bool {
        output::has_output_name(path) || (output::is_database(path) && !self.is_a_person_s)
    }

    /// A folder such as `build` holds sources if git tracks more there than a `.gitkeep` or a README.
    fn is_in_output_folder(&self, path: &Path) -> bool {
        let Some(folder) = output::usual_folder_of(path) else { return false };
        if self.is_a_person_s
            && (folder.ends_with("tmp") || folder.ends_with("temp"))
            && !path.starts_with(folder.join("cache"))
        {
            return false;
        }
        let only_holds_its_place = |tracked: &PathBuf| {
            let name = tracked.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with('.') || name.starts_with("README")
        };
        let from_folder_on = self.tracked.range(folder.clone()..).map(|(tracked, _)| tracked);
        from_folder_on.take_while(|tracked| tracked.starts_with(&folder)).all(only_holds_its_place)
    }

    /// The tracked files, in any folder, that have this one's name.
    fn tracked_named(&self, path: &Path) -> &[&PathBuf] {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
            for tracked in self.tracked.keys() {
                by_name.entry(tracked.file_name().unwrap_or_default()).or_default().push(tracked);
            }
            by_name
        });
        by_name.get(path.file_name().unwrap_or_default()).map_or(&[], Vec::as_slice)
    }
}
