//! Writes files into a user's repository without ever losing their edits.
//!
//! Each file ends in a digest of what the rest says, which tells an untouched file from an edited one in any clone,
//! and after any formatter.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::gist::gist;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::base::text::Text;
use crate::host::fs;

const STAMP: &str = "loop-factory upgrades this file unless you edit it:";

/// What the user asks to be done with the files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileGoal {
    Install,
    /// Install over the user's edits too.
    Overwrite,
    Uninstall,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Standing")]
pub enum FileStatus {
    Missing,
    Current,
    /// It is as another version wrote it.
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
    #[serde(rename = "standing")]
    pub status: FileStatus,
    pub action: Action,
    /// The diff from the user's version to this program's, for a file that is kept.
    pub difference: Option<String>,
    #[serde(skip)]
    root: PathBuf,
    #[serde(skip)]
    content: Vec<u8>,
}

impl Planned {
    /// Reads the file that is there, if any. It is an error if something stands in the way of writing one.
    pub(super) fn read(root: &Path, path: &str) -> Result<Option<Text>> {
        let file = root.join(path);
        if let Some(text) = fs::read_text(&file, 8 * fs::MIB).map_err(|finding| finding.at(path))? {
            return Ok(Some(text));
        }
        match file.ancestors().find(|step| step.symlink_metadata().is_ok() && !step.is_dir()) {
            Some(step) => Err(Error::usage(
                Code::InTheWay,
                format!("cannot write {path}: {} is a file or a broken link", step.display()),
            )
            .hint("move it aside")),
            None => Ok(None),
        }
    }

    pub fn new(root: &Path, path: &str, status: FileStatus, action: Action, content: Vec<u8>) -> Self {
        Self { path: path.to_owned(), status, action, difference: None, root: root.to_owned(), content }
    }

    /// Plans for a file that is all this program's.
    pub fn whole(root: &Path, path: &str, body: &str, goal: FileGoal) -> Result<Self> {
        let body = body.trim_end();
        let present = Self::read(root, path)?.map(|text| Present::of(&text.with_lf()));
        let status = present.as_ref().map_or(FileStatus::Missing, |present| present.compare_with(path, body));
        let action = match (goal, status) {
            (FileGoal::Uninstall, FileStatus::Missing)
            | (FileGoal::Install | FileGoal::Overwrite, FileStatus::Current) => Action::None,
            (FileGoal::Uninstall, FileStatus::Current | FileStatus::Outdated) => Action::Remove,
            (_, FileStatus::Missing) => Action::Create,
            (_, FileStatus::Outdated) | (FileGoal::Overwrite, _) => Action::Update,
            (_, FileStatus::Edited | FileStatus::Foreign) => Action::Keep,
        };
        let mut planned = Self::new(root, path, status, action, stamped(path, body).into_bytes());
        if action == Action::Keep
            && goal == FileGoal::Install
            && let Some(present) = present
        {
            planned.difference = Some(difference(&present.body, body));
        }
        Ok(planned)
    }

    pub fn carry_out(&self) -> Result<()> {
        let path = self.root.join(&self.path);
        match self.action {
            Action::None | Action::Keep => Ok(()),
            Action::Create | Action::Update => fs::write_through_link(&path, &self.content),
            Action::Remove => fs::remove_with_empty_folders(&path, &self.root),
        }
    }
}

/// A file as it is in the repository.
struct Present {
    /// Its text without the stamp.
    body: String,
    /// The line that holds the digest.
    stamp: Option<String>,
}

impl Present {
    fn of(text: &str) -> Self {
        match text.split_inclusive('\n').find(|line| line.contains(STAMP)) {
            Some(stamp) => {
                Self { body: text.replacen(stamp, "", 1).trim_end().to_owned(), stamp: Some(stamp.to_owned()) }
            }
            None => Self { body: text.trim_end().to_owned(), stamp: None },
        }
    }

    fn compare_with(&self, path: &str, wanted: &str) -> FileStatus {
        let said = gist(path, &self.body);
        if said == gist(path, wanted) {
            return FileStatus::Current;
        }
        match &self.stamp {
            // Version 0.1 took the digest of the very bytes.
            Some(stamp) if stamp.contains(&digest(&said)) || stamp.contains(&digest(&self.body)) => {
                FileStatus::Outdated
            }
            Some(_) => FileStatus::Edited,
            None => FileStatus::Foreign,
        }
    }
}

/// The body, and its digest in a comment. JSON has no comments, so it goes without.
fn stamped(path: &str, body: &str) -> String {
    let digest = digest(&gist(path, body));
    if path.ends_with(".json") {
        format!("{body}\n")
    } else if path.ends_with(".md") {
        format!("{body}\n\n<!-- {STAMP} {digest} -->\n")
    } else {
        format!("{body}\n\n# {STAMP} {digest}\n")
    }
}

fn difference(theirs: &str, ours: &str) -> String {
    let theirs = format!("{theirs}\n");
    let ours = format!("{ours}\n");
    similar::TextDiff::from_lines(&theirs, &ours).unified_diff().header("yours", "this version's").to_string()
}

fn digest(body: &str) -> String {
    text::sha256(body)[..16].to_owned()
}
