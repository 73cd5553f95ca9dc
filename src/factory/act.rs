//! Reject, withdraw and amend: the acts that need only a reason.

use super::{Factory, LockedSpec, Moved, Request};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::factory::lifecycle::{Act, Checks};
use crate::store::record::{RejectedChange, Rejection};

impl Factory {
    /// Rejects, withdraws or amends a spec. Given a reason, it first takes back one that was published.
    pub fn act(&self, act: Act, name: &str, request: &Request) -> Result<Moved> {
        let reason = request.reason.as_deref().unwrap_or_default();
        if !reason.trim().is_empty() {
            self.take_back(name)?;
        }
        let locked_queue = self.locked_queue()?;
        let mut locked_spec = match locked_queue.locked_spec(name) {
            Err(error) if error.code == Code::Published => {
                return Err(error.hint("to take it back, add `--reason TEXT`"));
            }
            other => other?,
        };
        if act == Act::Reject {
            // A change that cannot be read is rejected all the same, though not by name.
            let change = locked_spec.change_to_reject().unwrap_or_default();
            return locked_spec.send_back(request, Some(change));
        }
        let approved = locked_spec.decide(act, request, Checks::NotYetRun)?;
        locked_spec.pass(&approved, request, |_| {})
    }
}

impl LockedSpec<'_> {
    /// Rejects the spec. `change` is the work that was judged, and is `None` for a mere conflict.
    pub fn send_back(&mut self, request: &Request, change: Option<RejectedChange>) -> Result<Moved> {
        let factory = self.factory();
        let approved = self.decide(Act::Reject, request, Checks::NotYetRun)?;
        let reason = request.reason.as_deref().unwrap_or_default();
        Rejection::write(&factory.project, &self.entry.spec.id, factory.caller.actor, reason)?;
        self.pass(&approved, request, |event| event.rejected = change)
    }
}
