//! Starts a checkout from its seat's warm copy, and makes that copy from a checkout of the base.

use std::path::Path;

use super::{SandboxedCheckout, State, setting_up};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::text;
use crate::config::project;
use crate::host::git::Checkout;
use crate::host::{fs, verbose};
use crate::proof::language::Rebuild;
use crate::run::checkouts::output::Patterns;
use crate::run::checkouts::role::Role;
use crate::run::checkouts::set_up_note::SetUpNote;
use crate::run::checkouts::spares;
use crate::run::checkouts::warm::{self, Seated, WarmCopy, Warmth};

impl SandboxedCheckout<'_> {
    /// Moves the checkout to its job's seat, until it is dropped. Its paths are then others.
    pub(super) fn take_seat(&mut self) {
        if self.seated.is_some() || self.role == Role::Reviewer {
            return;
        }
        self.seated = self.warmth.and_then(|warmth| warmth.admit(self.environment, &self.folder));
        if let Some(seated) = &self.seated {
            self.folder = seated.folder();
        }
    }

    /// Readies a checkout to go on as it was left. Says whether it has this commit, and all in it still works.
    pub fn resume(&mut self, commit: &CommitId) -> bool {
        if self.commit() != Some(commit) {
            return false;
        }
        if self.state.seat.is_some() {
            self.take_seat();
        }
        !self.has_moved()
    }

    fn has_moved(&self) -> bool {
        self.state.has_been_loaded() && self.state.seat != self.seated.as_ref().map(Seated::folder)
    }

    /// Has the next load of another commit start from the warm copy, so that no earlier one has a part in it.
    pub fn renew_for(&mut self, commit: &CommitId) {
        let has_had_another = self.state.reused || self.state.commit.as_ref() != Some(commit);
        let makes_the_copy = self.role == Role::Base && self.warmth.and_then(Warmth::origin) == Some(commit);
        self.state.spent |=
            self.state.has_been_loaded() && has_had_another && (makes_the_copy || self.warm_copy().is_some());
    }

    fn warm_copy(&self) -> Option<WarmCopy> {
        self.warmth?.copy(self.environment)
    }

    /// Makes a checkout that is new or of no more use the same as the warm copy, or else empty. Says whether it was one.
    pub(super) fn start_anew_if_due(&mut self) -> Result<bool> {
        let is_spent = self.state.spent || self.has_moved();
        if !is_spent && self.folder.join("files").exists() {
            return Ok(false);
        }
        let copy = self.seated.as_ref().and_then(|_| self.warm_copy());
        if copy.is_none() && !is_spent {
            return Ok(true);
        }
        self.state = State { spent: true, ..State::default() };
        self.mark(None)?;
        match copy.map(|copy| self.start_from(&copy).map(|()| copy)) {
            Some(Ok(copy)) => {
                self.state = State { commit: Some(copy.commit), set_up: Some(copy.set_up), ..State::default() };
                return Ok(true);
            }
            Some(Err(error)) if error.is_interruption() => return Err(error),
            Some(Err(error)) => tracing::debug!(target: verbose::SANDBOX, "starting cold: {}", error.message),
            None => {}
        }
        self.discard()?;
        Ok(true)
    }

    fn start_from(&self, copy: &WarmCopy) -> Result<()> {
        let Some(seated) = &self.seated else { return Ok(()) };
        if !self.folder.join("files").exists() {
            spares::move_into(&self.folder, &WarmCopy::spare_for(seated, self.role)?, &warm::CARRIED)?;
        }
        fs::remove(&self.mail())?;
        WarmCopy::give(seated)?;
        self.checkout().adopt(&copy.commit)
    }

    pub(super) fn remove_stale_output(
        &self,
        checkout: &Checkout<'_>,
        built_from: &CommitId,
        commit: &CommitId,
    ) -> Result<()> {
        let environment = self.environment;
        let compiled =
            Vec::from_iter(environment.toolchain.languages().filter(|language| language.sandbox().is_compiled));
        if compiled.is_empty() {
            return Ok(());
        }
        let manifests = &setting_up::manifests_in(checkout)?;
        let changes = environment.repository.changes(built_from, commit, &[environment.prefix.join(project::FACTORY)]);
        // If that commit is gone, anything may have changed.
        let changed = &match &changes {
            Ok(changes) => Vec::from_iter(changes.iter().map(|change| change.path.as_str())),
            Err(_) => Vec::from_iter(manifests.iter().map(String::as_str)),
        };
        let rebuild = Rebuild { files: &checkout.files, project: &environment.prefix, manifests, changed };
        compiled.iter().try_for_each(|language| language.remove_stale_output(&rebuild))
    }

    /// Makes this the warm copy, if it is the base's and no commit but the origin has been here.
    ///
    /// A copy that cannot be made costs only time.
    pub fn keep_warm(&self) {
        let (Some(warmth), Some(seated), Some(set_up)) = (self.warmth, &self.seated, &self.state.set_up) else {
            return;
        };
        let Some(origin) = warmth.origin().filter(|origin| self.commit() == Some(origin)) else { return };
        if self.role != Role::Base || self.state.reused {
            return;
        }
        // Each checkout gets those anew, and they may hold secrets.
        let copies = &self.environment.copies;
        let is_copied = |path: &Path| copies.iter().any(|copy| path == Path::new(copy.as_str()));
        let products = self.environment.toolchain.languages().flat_map(|language| language.sandbox().products);
        let products = Vec::from_iter(products.map(ToString::to_string));
        let set_up = &SetUpNote { is_incomplete: set_up.reads_sources && !products.is_empty(), ..set_up.clone() };
        let products = Patterns::new(&products);
        let is_product = |path: &Path| products.names(path) && !self.folder.join("files").join(path).is_dir();
        let is_left_out = |path: &Path| path == Path::new(".git") || is_copied(path) || is_product(path);
        let cleaned = self.checkout().reset(origin, &self.lasting());
        if let Err(error) = cleaned.and_then(|()| warmth.keep(self.environment, seated, set_up, &is_left_out)) {
            tracing::debug!(target: verbose::SANDBOX, "no warm copy was made: {}", error.message);
        }
    }

    /// A text that names this checkout by its place in the workspace, and not by the seat.
    pub fn as_if_unseated(&self, text: &str) -> String {
        let own = self.workspace.join(text::name_of(&self.role));
        text.replace(self.folder.to_string_lossy().as_ref(), &own.to_string_lossy())
    }
}
