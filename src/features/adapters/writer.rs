//! Writes files into a user's repository without ever losing their edits.
//!
//! Each file ends in a digest of the rest, which tells an untouched file from an edited one in any clone.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::base::text::Text;
use crate::host::fs;

const STAMP: &str = "loop-factory upgrades this file unless you edit it:";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    Install,
    /// Over the user's edits too.
    Overwrite,
    Uninstall,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Standing")]
pub enum FileStatus {
    Missing,
    Current,
    /// As another version wrote it.
    Outdated,
    Edited,
    /// The user's own file of that name.
    Foreign,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    None,
    Create,
    Update,
    Remove,
    /// It differs, and is left as the user has it.
    Keep,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Planned {
    pub path: String,
    pub standing: FileStatus,
    pub action: Action,
    /// From the user's version to this program's, for a file that is kept.
    pub difference: Option<String>,
    #[serde(skip)]
    root: PathBuf,
    #[serde(skip)]
    content: Vec<u8>,
}

impl Planned {
    pub(super) fn read(root: &Path, path: &str) -> Result<Option<Text>> {
        let text = fs::read_text(&root.join(path), 8 * fs::MIB).map_err(|finding| finding.at(path))?;
        let is_in_the_way = |step: &&Path| step.symlink_metadata().is_ok() && !step.is_dir();
        match root.join(path).ancestors().find(is_in_the_way).filter(|_| text.is_none()) {
            Some(step) => Err(Error::usage(
                Code::InTheWay,
                format!("cannot write {path}: {} is a file or a broken link", step.display()),
            )
            .hint("move it aside")),
            None => Ok(text),
        }
    }

    pub fn new(root: &Path, path: &str, standing: FileStatus, action: Action, content: Vec<u8>) -> Self {
        Self { path: path.to_owned(), standing, action, difference: None, root: root.to_owned(), content }
    }

    /// For a file that is all this program's.
    pub fn whole(root: &Path, path: &str, body: &str, aim: Aim) -> Result<Self> {
        let (body, present) = (body.trim_end(), Self::read(root, path)?.map(|text| text.with_lf()));
        let split = present.as_deref().map(|text| match text.split_inclusive('\n').find(|line| line.contains(STAMP)) {
            Some(stamp) => (text.replacen(stamp, "", 1).trim_end().to_owned(), Some(stamp)),
            None => (text.trim_end().to_owned(), None),
        });
        let standing = match &split {
            None => FileStatus::Missing,
            Some((theirs, _)) if theirs == body => FileStatus::Current,
            Some((theirs, Some(stamp))) if stamp.contains(&digest(theirs)) => FileStatus::Outdated,
            Some((_, Some(_))) => FileStatus::Edited,
            Some((_, None)) => FileStatus::Foreign,
        };
        let action = match (aim, standing) {
            (Aim::Uninstall, FileStatus::Missing) | (Aim::Install | Aim::Overwrite, FileStatus::Current) => {
                Action::None
            }
            (Aim::Uninstall, FileStatus::Current | FileStatus::Outdated) => Action::Remove,
            (_, FileStatus::Missing) => Action::Create,
            (_, FileStatus::Outdated) | (Aim::Overwrite, _) => Action::Update,
            (_, FileStatus::Edited | FileStatus::Foreign) => Action::Keep,
        };
        let (open, close) = if path.ends_with(".md") { ("<!--", " -->") } else { ("#", "") };
        let content = if path.ends_with(".json") {
            format!("{body}\n")
        } else {
            format!("{body}\n\n{open} {STAMP} {}{close}\n", digest(body))
        };
        let difference = split.filter(|_| action == Action::Keep && aim == Aim::Install).map(|(theirs, _)| {
            let (theirs, ours) = (theirs + "\n", format!("{body}\n"));
            similar::TextDiff::from_lines(&theirs, &ours).unified_diff().header("yours", "this version's").to_string()
        });
        Ok(Self { difference, ..Self::new(root, path, standing, action, content.into_bytes()) })
    }

    pub fn carry_out(&self) -> Result<()> {
        let path = self.root.join(&self.path);
        match self.action {
            Action::None | Action::Keep => Ok(()),
            // Through a link, which stays one.
            Action::Create | Action::Update => fs::write(&fs::canonical(&path).unwrap_or(path), &self.content),
            Action::Remove => fs::remove_with_empty_folders(&path, &self.root),
        }
    }
}

fn digest(body: &str) -> String {
    text::sha256(body)[..16].to_owned()
}
