//! Checkouts that are done with, handed on so that only what differs is written.
//!
//! One that was made from a warm copy waits beside that, and is made the same as it again before it is used. Of any other,
//! only the tracked files are handed on, and only within a batch. A spare is only ever moved whole, so two runners never
//! have the same one.

use std::path::{Path, PathBuf};

use super::role::Role;
use super::warm;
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
        let checkout = workspace.join(text::name_of(&role));
        if !keep_warm(&checkout, role) {
            let _ = fs::rename(&checkout, &place(workspaces, role));
        }
    }
}

/// The same, for only those that were made from a warm copy.
pub fn salvage_warm(workspace: &Path) {
    for role in ROLES {
        keep_warm(&workspace.join(text::name_of(&role)), role);
    }
}

/// Says whether the checkout was made from a warm copy.
fn keep_warm(checkout: &Path, role: Role) -> bool {
    let Some(place) = warm::spare_place(checkout, role) else { return false };
    let mut others = fs::names_in(checkout);
    others.retain(|name| !warm::CARRIED.contains(&name.as_str()));
    if others.iter().all(|name| fs::remove(&checkout.join(name)).is_ok()) {
        let _ = fs::rename(checkout, &place);
    }
    true
}

/// Where a spare that has no warm copy waits for a checkout in this workspace.
pub(super) fn beside(workspace: &Path, role: Role) -> PathBuf {
    place(workspace.parent().unwrap_or(workspace), role)
}

/// Moves these parts of a spare into a new checkout's folder, and says whether it had them all.
pub(super) fn move_into(folder: &Path, spare: &Path, parts: &[&str]) -> Result<bool> {
    let taken = folder.join("spare");
    if !spare.exists() || fs::rename(spare, &taken).is_err() {
        return Ok(false);
    }
    let is_whole = parts.iter().all(|name| fs::rename(&taken.join(name), &folder.join(name)).is_ok());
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
