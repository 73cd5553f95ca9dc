//! Which folder holds a project's workspaces. It stays with the repository when that is moved, and no copy shares it.
//!
//! A file in the git directory names the folder, and a file in the folder names its owner.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::text;
use crate::config::project::Project;
use crate::host::fs;
use crate::host::git::Repository;
use crate::run::checkouts::{self, Role, RunEnvironment, SandboxedCheckout};
use crate::store::record;

const OWNER: &str = ".owner.json";
/// The checkouts that are kept from one command to the next for the work in them.
const ROLES_WITH_WORK: [Role; 2] = [Role::Agent, Role::Person];

/// The repository that a folder of workspaces belongs to, where it was last seen.
#[derive(Debug, Serialize, Deserialize)]
struct Owner {
    git_dir: String,
    /// The file system's number for `git_dir`.
    number: Option<u64>,
    root: String,
}

/// What a repository is to the owner of a folder that it names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kinship {
    Same,
    /// The same, under another path. Also where the folder has no owner on record, and no other repository uses it.
    Moved,
    /// A copy, whose original is still there.
    Copy,
    /// Either moved to another file system, or a copy whose original has moved.
    Unclear,
}

impl Owner {
    fn of(repository: &Repository) -> Self {
        Self {
            git_dir: repository.common_dir.to_string_lossy().into_owned(),
            number: fs::file_number(&repository.common_dir),
            root: repository.root.to_string_lossy().into_owned(),
        }
    }

    fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(&folder.join(OWNER), fs::MIB).ok()??).ok()
    }

    fn kinship(&self, repository: &Repository) -> Kinship {
        let asker = Self::of(repository);
        if self.git_dir == asker.git_dir {
            // A linked work tree can move without its git directory.
            if Path::new(&self.root).exists() { Kinship::Same } else { Kinship::Moved }
        } else if fs::file_number(Path::new(&self.git_dir)) == self.number {
            Kinship::Copy
        } else if self.number == asker.number {
            Kinship::Moved
        } else {
            Kinship::Unclear
        }
    }
}

/// Where the repository that a folder of workspaces belongs to was last seen.
pub fn owner_of(folder: &Path) -> Option<PathBuf> {
    Some(Owner::read(folder)?.root.into())
}

/// The project's folder, if it has one. Nothing is written.
pub fn find(project: &Project, repository: &Repository) -> Result<Option<PathBuf>> {
    let by_path = checkouts::workspaces_of(project)?;
    let Some(folder) = named_folder(project, repository, &by_path) else {
        return Ok(Owner::read(&by_path).is_none().then_some(by_path));
    };
    Ok(matches!(kinship(&folder, repository), Kinship::Same | Kinship::Moved).then_some(folder))
}

/// Gives the project a folder of its own, in which the checkouts work from where the repository is now.
///
/// `last_used` gives the workspace in the latest journal, which is all that names a folder with no owner on record.
pub fn claim(environment: &RunEnvironment, last_used: impl FnOnce() -> Option<PathBuf>) -> Result<()> {
    let RunEnvironment { project, repository, .. } = environment;
    let by_path = checkouts::workspaces_of(project)?;
    let all_folders = by_path.parent().unwrap_or(&by_path);
    fs::make_dir(all_folders)?;
    let _lock = fs::lock(all_folders)?;
    let named = named_folder(project, repository, &by_path);
    let earlier = named.clone().or_else(|| Some(by_path.with_file_name(last_used()?.parent()?.file_name()?)));
    let (folder, mut is_stale) = match earlier.map(|folder| (kinship(&folder, repository), folder)) {
        Some((Kinship::Same, folder)) => (folder, false),
        Some((Kinship::Moved, folder)) => (folder, true),
        Some((Kinship::Unclear, folder)) => {
            let own = free_folder(&by_path, repository);
            copy_work(&folder, &own)?;
            (own, true)
        }
        Some((Kinship::Copy, _)) | None => (free_folder(&by_path, repository), true),
    };
    if folder != by_path && Owner::read(&by_path).is_none() {
        is_stale |= take_over(&by_path, &folder)?;
    }
    if is_stale {
        follow_repository(environment, &folder)?;
    }
    // Last, so that a killed command leaves all of the above to be done again.
    let owner = Owner::of(repository);
    if is_stale || Owner::read(&folder).is_none_or(|recorded| recorded.number != owner.number) {
        fs::write(&folder.join(OWNER), record::to_json(&owner)?)?;
    }
    if named.as_ref() != Some(&folder) {
        fs::write(&pointer(project, repository), folder.file_name().unwrap_or_default().as_encoded_bytes())?;
    }
    Ok(())
}

/// The file that names the project's folder. All work trees share it, as they do its leases and branches.
fn pointer(project: &Project, repository: &Repository) -> PathBuf {
    let prefix = repository.prefix_of(&project.root);
    repository.state_dir().join("workspaces").join(&text::sha256(prefix.as_str())[..8])
}

fn named_folder(project: &Project, repository: &Repository, by_path: &Path) -> Option<PathBuf> {
    let name = fs::read_text(&pointer(project, repository), fs::MIB).ok()??;
    Some(by_path.with_file_name(Path::new(name.content.trim()).file_name()?))
}

fn kinship(folder: &Path, repository: &Repository) -> Kinship {
    if let Some(owner) = Owner::read(folder) {
        return owner.kinship(repository);
    }
    // With no owner on record, the checkouts tell whose objects they borrow.
    let is_another_s = |checkout: PathBuf| {
        let borrowed = fs::read_nofollow(&checkout, "files/.git/objects/info/alternates", fs::MIB).unwrap_or_default();
        let objects = Path::new(borrowed.trim_end_matches('\n'));
        objects.is_dir() && objects != repository.objects()
    };
    let mut checkouts = workspaces_in(folder)
        .into_iter()
        .flat_map(|workspace| ROLES_WITH_WORK.map(|role| workspace.join(text::name_of(&role))));
    if checkouts.any(is_another_s) { Kinship::Copy } else { Kinship::Moved }
}

/// The folder that is named for the project's path, or the first numbered one that no other repository has.
fn free_folder(by_path: &Path, repository: &Repository) -> PathBuf {
    let asker = Owner::of(repository);
    let is_another_s = |owner: Owner| owner.git_dir != asker.git_dir || owner.number != asker.number;
    let mut folder = by_path.to_owned();
    let mut number = 1;
    while Owner::read(&folder).is_some_and(is_another_s) {
        number += 1;
        folder = by_path.with_extension(number.to_string());
    }
    folder
}

fn workspaces_in(folder: &Path) -> Vec<PathBuf> {
    fs::names_in(folder).iter().filter(|name| !name.starts_with('.')).map(|name| folder.join(name)).collect()
}

/// Copies the checkouts that may hold work, so that neither of two repositories is left without it.
fn copy_work(from: &Path, to: &Path) -> Result<()> {
    for name in fs::names_in(from) {
        for role in ROLES_WITH_WORK {
            let checkout = Path::new(&name).join(text::name_of(&role));
            if from.join(&checkout).is_dir() {
                checkouts::copy_tree(from, checkout, to)?;
            }
        }
    }
    Ok(())
}

/// Moves in the workspaces that a work tree had in a folder of its own, and says whether there were any.
fn take_over(from: &Path, to: &Path) -> Result<bool> {
    let mut has_moved = false;
    for workspace in workspaces_in(from) {
        let place = to.join(workspace.file_name().unwrap_or_default());
        if !place.exists() {
            fs::rename(&workspace, &place)?;
            has_moved = true;
        }
    }
    Ok(has_moved)
}

fn follow_repository(environment: &RunEnvironment, folder: &Path) -> Result<()> {
    for workspace in workspaces_in(folder) {
        for role in [Role::Agent, Role::Person, Role::Base, Role::Candidate, Role::HeldOut, Role::Reviewer] {
            SandboxedCheckout::open(environment, &workspace, role).follow_repository()?;
        }
    }
    Ok(())
}
