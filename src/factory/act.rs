//! Reject, withdraw and amend: the acts that need only a reason.

use super::{Factory, Moved, Request};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::factory::lifecycle::{Act, Checks};
use crate::store::record::Rejection;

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
        let approved = locked_spec.decide(act, request, Checks::NotYetRun)?;
        if act == Act::Reject {
            Rejection::write(&self.project, &locked_spec.entry.spec.id, self.caller.actor, reason)?;
        }
        let intent = if act == Act::Amend { Some(locked_spec.entry.spec.intent()) } else { None };
        locked_spec.pass(&approved, request, |event| event.intent = intent)
    }
}
