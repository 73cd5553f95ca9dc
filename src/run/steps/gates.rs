//! Puts a change to an outside gate.

use super::context::RunContext;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::host::fs::MIB;
use crate::host::git::no_such_revision;
use crate::remote::outside_gate::{Binding, GateVerdict, OutsideGate, Question};

const MAX_PATCH_BYTES: u64 = 16 * MIB;

/// Asks about the change from `base` to `commit`, which was made for this intent.
pub fn ask(
    context: &RunContext<'_>,
    gate: &OutsideGate,
    intent: &str,
    base: &CommitId,
    commit: &CommitId,
) -> Result<GateVerdict> {
    context.progress.phase(&format!("the gate {}", gate.id));
    let repository = &context.environment.repository;
    let patch = repository.patch(base, commit, &[], MAX_PATCH_BYTES)?;
    if patch.len() as u64 == MAX_PATCH_BYTES {
        return Err(Error::refused(Code::GateUnverified, "the change is too large to send to a gate")
            .hint("split it into changes of less than 16 MiB"));
    }
    let binding = Binding {
        gate: gate.id.clone(),
        run_id: context.run_id.clone(),
        fence: context.claim.map_or(context.lease.fence.unsigned_abs(), |claim| claim.fence),
        tree: repository.tree_of(commit).ok_or_else(|| no_such_revision(commit.as_str()))?,
        nonce: String::new(),
    };
    let patch = String::from_utf8_lossy(&patch);
    let question = Question { binding, spec: context.id.as_str(), intent, base, patch: &patch };
    gate.ask(question, &context.abort())
}
