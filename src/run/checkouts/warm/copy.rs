//! A seat's warm copy: the files and the home of a checkout in which only the base has been set up and checked.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::seat::Seated;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::text;
use crate::host::fs::{self, Mirror, Twins};
use crate::run::checkouts::environment::state_dir;
use crate::run::checkouts::role::Role;
use crate::run::checkouts::set_up_note::SetUpNote;
use crate::store::record;

/// It is written last, so a copy that has it is whole.
const ABOUT: &str = "warm.json";
/// In a checkout: which of its files are the same as the warm copy's.
const TWINS: &str = "twins";
/// In a checkout: the seat whose warm copy it was made from.
const SEAT: &str = "seat";
/// What a spare hands on. The mirror then undoes all that was done to it.
pub const CARRIED: [&str; 4] = ["files", "home", "git", TWINS];
/// The copy itself, and a spare for the agent, the base and the candidate.
const COPIES: u64 = 4;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WarmCopy {
    /// The tools and the settings that it was made with.
    pub stamp: String,
    /// What its files are. Nothing later than this has run there.
    pub commit: CommitId,
    pub set_up: SetUpNote,
    /// What it takes on disk with its spares, if those share no blocks with it.
    pub bytes: u64,
}

pub fn cache_folder() -> Result<PathBuf> {
    Ok(state_dir()?.join("cache"))
}

impl WarmCopy {
    pub(super) fn of(seat: &str) -> Option<Self> {
        serde_json::from_slice(&fs::read(&cache_folder().ok()?.join(seat).join(ABOUT), 8 * fs::MIB).ok()??).ok()
    }

    pub(super) fn last_use(seat: &str) -> Option<std::time::SystemTime> {
        cache_folder().ok()?.join(seat).metadata().ok()?.modified().ok()
    }

    /// The seat must be the caller's.
    pub(super) fn remove(seat: &str) -> Result<()> {
        let own = cache_folder()?.join(seat);
        fs::remove(&own.join(ABOUT))?;
        fs::remove(&own)
    }

    /// Where a checkout of this role waits for the seat's next job.
    pub fn spare_for(seated: &Seated, role: Role) -> Result<PathBuf> {
        Ok(spare_of(&cache_folder()?.join(seated.name()), role))
    }

    /// Makes the seated checkout's files and home the warm copy's.
    pub fn give(seated: &Seated) -> Result<()> {
        let own = cache_folder()?.join(seated.name());
        mirror(seated, &own, &seated.folder(), &|_| false).map(drop)
    }

    /// Makes the warm copy from the seated checkout, less the paths that are left out of its files.
    pub fn take(mut self, seated: &Seated, is_left_out: &dyn Fn(&Path) -> bool) -> Result<()> {
        let own = cache_folder()?.join(seated.name());
        fs::remove(&own.join(ABOUT))?;
        self.bytes = mirror(seated, &seated.folder(), &own, is_left_out)? * COPIES;
        fs::write(&own.join(ABOUT), record::to_json(&self)?)
    }
}

/// Gives the size of what was mirrored.
fn mirror(seated: &Seated, from: &Path, to: &Path, is_left_out: &dyn Fn(&Path) -> bool) -> Result<u64> {
    let checkout = seated.folder();
    let stored = fs::read(&checkout.join(TWINS), 1024 * fs::MIB)?.unwrap_or_default();
    // With none known, every file is copied.
    let known: Twins = postcard::from_bytes(&stored).unwrap_or_default();
    let mut mirror = Mirror::new(&known);
    mirror.folder(&from.join("files"), &to.join("files"), is_left_out)?;
    mirror.folder(&from.join("home"), &to.join("home"), &|_| false)?;
    fs::write_nofollow(&checkout, TWINS, postcard::to_allocvec(&mirror.twins).unwrap_or_default())?;
    fs::write_nofollow(&checkout, SEAT, seated.name())?;
    Ok(mirror.bytes)
}

fn spare_of(warm_copy: &Path, role: Role) -> PathBuf {
    warm_copy.join(format!("spare-{}", text::name_of(&role)))
}

/// Where a checkout that is done with can wait, if it was made from a warm copy which is still there.
pub fn spare_place(checkout: &Path, role: Role) -> Option<PathBuf> {
    let seat = fs::read_nofollow(checkout, SEAT, fs::MIB)?;
    WarmCopy::of(&seat)?;
    Some(spare_of(&cache_folder().ok()?.join(seat), role))
}
