//! A seat: a fixed path, to which one job at a time moves each of its checkouts while commands work there.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::base::error::Result;
use crate::host::fs;
use crate::run::checkouts::environment::state_dir;

/// The checkout that is in the seat.
const WORK: &str = "work";
/// The file that says where that checkout belongs.
const TENANT: &str = "tenant";
/// More jobs than this on one project start cold.
const MOST_SEATS: usize = 64;

pub struct Seat {
    pub name: String,
    folder: PathBuf,
    is_occupied: Cell<bool>,
    _lock: fs::Lock,
}

/// A checkout's turn in a seat. When this is dropped, the checkout goes back to where it belongs.
pub struct Seated(Rc<Seat>);

/// The folder of all seats, and sole leave to lock one of them.
fn all_seats() -> Result<(PathBuf, fs::Lock)> {
    let all = state_dir()?.join("seats");
    fs::make_dir(&all)?;
    Ok((fs::canonical(&all)?, fs::lock(&all)?))
}

impl Seat {
    /// The first of a project's seats that no other job has.
    pub fn first_free(project: &str) -> Option<Self> {
        (1..=MOST_SEATS).find_map(|number| Self::named(&format!("{project}-{number}")))
    }

    /// `None` while a job has it, or if the checkout that a killed job left there cannot be moved back.
    pub fn named(name: &str) -> Option<Self> {
        let (all, _turn) = all_seats().ok()?;
        let folder = all.join(name);
        fs::make_dir(&folder).ok()?;
        let lock = fs::try_lock(&folder)?;
        vacate(&folder).ok()?;
        Some(Self { name: name.to_owned(), folder, is_occupied: Cell::new(false), _lock: lock })
    }

    /// Moves a checkout in. `None` if it must work where it is.
    pub fn admit(self: &Rc<Self>, checkout: &Path) -> Option<Seated> {
        if self.is_occupied.get() {
            return None;
        }
        fs::make_dir(checkout).ok()?;
        fs::write(&self.folder.join(TENANT), checkout.as_os_str().as_encoded_bytes()).ok()?;
        fs::rename(checkout, &self.folder.join(WORK)).ok()?;
        self.is_occupied.set(true);
        Some(Seated(Rc::clone(self)))
    }

    /// Removes a seat that has no checkout in it.
    pub fn remove(self) -> Result<()> {
        let _turn = all_seats()?;
        fs::remove(&self.folder)
    }
}

impl Seated {
    pub fn folder(&self) -> PathBuf {
        self.0.folder.join(WORK)
    }

    pub(super) fn name(&self) -> &str {
        &self.0.name
    }
}

impl Drop for Seated {
    fn drop(&mut self) {
        // If it stays, the next command moves it.
        self.0.is_occupied.set(vacate(&self.0.folder).is_err());
    }
}

pub fn names() -> Vec<String> {
    state_dir().map(|state| fs::names_in(&state.join("seats"))).unwrap_or_default()
}

/// Where a checkout is, if it is in a seat.
pub fn seat_of(checkout: &Path) -> Option<PathBuf> {
    let all = state_dir().ok()?.join("seats");
    let is_its_seat =
        |seat: &PathBuf| std::fs::read(seat.join(TENANT)).is_ok_and(|named| fs::path_from(&named) == checkout);
    names().iter().map(|name| all.join(name)).filter(is_its_seat).map(|seat| seat.join(WORK)).find(|work| work.exists())
}

/// Moves back each checkout that a killed command left in a seat.
pub fn return_strays() {
    let Ok(state) = state_dir() else { return };
    for name in names().iter().filter(|name| state.join("seats").join(name).join(WORK).exists()) {
        drop(Seat::named(name));
    }
}

fn vacate(seat: &Path) -> Result<()> {
    let work = seat.join(WORK);
    if !work.exists() {
        return Ok(());
    }
    let tenant = seat.join(TENANT);
    let named = std::fs::read(&tenant).map_err(|cause| fs::failure("read", &tenant, &cause))?;
    let place = fs::path_from(&named);
    fs::rename(&work, &free_place(&place))
}

/// The checkout's own place, or if another has been made there, the same in a workspace of its own.
fn free_place(place: &Path) -> PathBuf {
    let mut free = place.to_owned();
    let mut workspace = place.parent().unwrap_or(place).as_os_str().to_owned();
    while free.exists() {
        workspace.push("-kept");
        free = Path::new(&workspace).join(place.file_name().unwrap_or_default());
    }
    free
}
