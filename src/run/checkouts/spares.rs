//! The files of a green run's checkouts, handed on to the next spec of a batch so that only what differs is written.
//!
//! Nothing else is handed on: no home, no `.git`, and no untracked file. A spare is only ever moved whole, so two
//! runners never have the same one.

use std::path::{Path, PathBuf};

use super::role::Role;
use crate::base::error::Result;
use crate::base::text;
use crate::host::{clock, fs};

const FOLDER: &str = ".spares";
const ROLES: [Role; 3] = [Role::Agent, Role::Candidate, Role::Base];

fn place(workspaces: &Path, role: Role) -> PathBuf {
    workspaces.join(FOLDER).join(text::name_of(&role))
}

/// Takes the checkouts out of a workspace that is being deleted. One that cannot be moved goes with the rest.
pub fn salvage(workspace: &Path) {
    let Some(workspaces) = workspace.parent() else { return };
    for role in ROLES {
        let _ = fs::rename(&workspace.join(text::name_of(&role)), &place(workspaces, role));
    }
}

/// Moves a spare's files and the host's git directory into a new checkout's folder, and says whether there was one.
pub(super) fn move_into(folder: &Path, role: Role) -> Result<bool> {
    let Some(spare) = folder.ancestors().nth(2).map(|workspaces| place(workspaces, role)) else { return Ok(false) };
    let taken = folder.join("spare");
    if !spare.exists() || fs::rename(&spare, &taken).is_err() {
        return Ok(false);
    }
    let is_whole = ["git", "files"].iter().all(|name| fs::rename(&taken.join(name), &folder.join(name)).is_ok());
    fs::remove(&taken)?;
    Ok(is_whole)
}

/// Deletes those that nobody took, and any that a killed command left.
pub fn discard(workspaces: &Path) -> Result<()> {
    // Moved first, so that no runner takes one that is half gone.
    let spares = workspaces.join(FOLDER);
    if spares.exists() {
        let _ = fs::rename(&spares, &workspaces.join(format!("{FOLDER}-{}", clock::random_hex(4)?)));
    }
    for name in fs::unsorted_names_in(workspaces).filter(|name| name.starts_with(&format!("{FOLDER}-"))) {
        fs::remove(&workspaces.join(name))?;
    }
    Ok(())
}
