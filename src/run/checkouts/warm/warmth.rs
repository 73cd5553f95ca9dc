//! One job's hold on a seat, and the rules for when that seat's warm copy may serve it.

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::rc::Rc;

use super::cache;
use super::copy::WarmCopy;
use super::seat::{Seat, Seated};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::text;
use crate::host::sandbox::Backend;
use crate::proof::toolchain::Toolchain;
use crate::run::checkouts::environment::RunEnvironment;
use crate::run::checkouts::set_up_note::SetUpNote;

pub struct Warmth {
    /// The user's own commit that the work stands on. A warm copy is made of no other, and one of any commit but this or
    /// an ancestor does not serve, so it never holds what a candidate wrote.
    origin: Option<CommitId>,
    seat: RefCell<Option<Rc<Seat>>>,
    stamp: OnceCell<String>,
}

impl Warmth {
    pub fn on(environment: &RunEnvironment, origin: Option<CommitId>) -> Self {
        // Seatbelt grants by path, so a process that outlived its command could write to the seat's next checkout.
        let may_share_a_path = environment.sandbox.backend != Backend::Seatbelt;
        let is_wanted = environment.builds() && !environment.is_the_user_s_own && cache::limit(&environment.policy) > 0;
        let origin = origin.filter(|_| may_share_a_path && is_wanted);
        Self { origin, seat: RefCell::default(), stamp: OnceCell::new() }
    }

    /// `None` if the job starts cold.
    pub fn origin(&self) -> Option<&CommitId> {
        self.origin.as_ref()
    }

    pub fn stamp(&self, environment: &RunEnvironment) -> &str {
        self.stamp.get_or_init(|| environment.tools_stamp())
    }

    fn seat(&self, environment: &RunEnvironment) -> Option<Rc<Seat>> {
        self.origin.as_ref()?;
        let mut seat = self.seat.borrow_mut();
        if seat.is_none() {
            let project = text::sha256(environment.project.root.as_os_str().as_encoded_bytes());
            *seat = Seat::first_free(&project[..8]).map(Rc::new);
        }
        seat.clone()
    }

    pub fn admit(&self, environment: &RunEnvironment, checkout: &Path) -> Option<Seated> {
        self.seat(environment)?.admit(checkout)
    }

    /// Lets another job have the seat.
    pub fn leave(&self) {
        self.seat.take();
    }

    /// The warm copy that the job's checkouts may start from.
    pub fn copy(&self, environment: &RunEnvironment) -> Option<WarmCopy> {
        let copy = WarmCopy::of(&self.seat(environment)?.name)?;
        let is_of_the_past = || environment.repository.is_ancestor(&copy.commit, self.origin.as_ref()?).ok();
        (copy.stamp == self.stamp(environment) && is_of_the_past() == Some(true)).then_some(copy)
    }

    /// The origin, if it has yet to be set up and built with the manifests that it has.
    pub fn cold_origin(&self, environment: &RunEnvironment) -> Option<&CommitId> {
        let origin = self.origin.as_ref().filter(|_| self.seat(environment).is_some())?;
        let since =
            self.copy(environment).and_then(|copy| environment.repository.changes(&copy.commit, origin, &[]).ok());
        let is_warm =
            since.is_some_and(|changes| !changes.iter().any(|change| Toolchain::is_manifest(change.path.as_str())));
        (!is_warm).then_some(origin)
    }

    /// Makes the warm copy from a checkout of the origin.
    pub fn keep(
        &self,
        environment: &RunEnvironment,
        seated: &Seated,
        set_up: &SetUpNote,
        is_left_out: &dyn Fn(&Path) -> bool,
    ) -> Result<()> {
        let Some(commit) = self.origin.clone() else { return Ok(()) };
        let copy = WarmCopy { stamp: self.stamp(environment).to_owned(), commit, set_up: set_up.clone(), bytes: 0 };
        let taken = copy.take(seated, is_left_out);
        // Also after a failure, which may have been a full disk.
        cache::trim(&environment.policy, seated.name())?;
        taken
    }
}
