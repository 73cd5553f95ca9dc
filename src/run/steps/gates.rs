//! Puts a candidate to an outside gate.

use super::context::RunContext;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{CommitId, TreeId};
use crate::base::text;
use crate::factory::prompt::{Cause, Feedback};
use crate::host::fs::MIB;
use crate::proof::rules::{Flag, FlagKind};
use crate::remote::outside_gate::{Binding, GateVerdict, OutsideGate, Question, Ruling};
use crate::run::execution::attempt::Attempt;
use crate::run::planning::steps::Action;

const MAX_PATCH_BYTES: u64 = 16 * MIB;

impl RunContext<'_> {
    fn ask_gate(&self, gate: &OutsideGate, base: &CommitId, revision: &CommitId) -> Result<GateVerdict> {
        self.phase(&format!("the gate {}", gate.id));
        let environment = &self.runner.environment;
        let patch = environment.repository.patch(base, revision, &[], MAX_PATCH_BYTES)?;
        if patch.len() as u64 == MAX_PATCH_BYTES {
            return Err(Error::refused(Code::GateUnverified, "the change is too large to send to a gate")
                .hint("split it into changes of less than 16 MiB"));
        }
        let binding = Binding {
            gate: gate.id.clone(),
            run_id: self.run_id.clone(),
            fence: self.claim.as_ref().map_or(self.lease.fence.unsigned_abs(), |claim| claim.fence),
            tree: environment.repository.tree_of(revision).unwrap_or_else(|| TreeId::new("")),
            nonce: String::new(),
        };
        let patch = String::from_utf8_lossy(&patch);
        let question =
            Question { binding, spec: self.plan.id().as_str(), intent: &self.plan.intent, base, patch: &patch };
        let verdict = gate.ask(question, &self.abort())?;
        Ok(GateVerdict { message: environment.mask.apply(&verdict.message), ..verdict })
    }

    /// For a merge, which is another tree than the one that the gates saw.
    pub fn require_gates(&self, base: &CommitId, tree: &CommitId) -> Result<()> {
        for step in &self.plan.steps {
            let Action::Gate(gate @ OutsideGate { required: true, .. }) = &step.action else { continue };
            let GateVerdict { verdict, message, .. } = self.ask_gate(gate, base, tree)?;
            if verdict != Ruling::Pass {
                return Err(Error::refused(
                    Code::GateFailed,
                    format!("the gate {} refuses it: {}", gate.id, text::one_line(&message)),
                )
                .hint(format!("run `{}`", self.plan.id().command("run --rebase"))));
            }
        }
        Ok(())
    }
}

impl Attempt<'_> {
    pub fn pass_gate(&mut self, gate: &OutsideGate) -> Result<Option<Feedback>> {
        let answer = self.context.ask_gate(gate, &self.candidate().base, &self.candidate().commit);
        let record = &mut self.journal.record;
        record.gates.retain(|earlier| earlier.binding.gate != gate.id);
        record.gates.extend(answer.as_ref().ok().cloned());
        let summary = format!("the gate {} refused it", gate.id);
        let doubt = match answer {
            Ok(GateVerdict { verdict: Ruling::Pass, .. }) => return Ok(None),
            Ok(verdict) if gate.required => {
                return Ok(Some(Feedback::new(Cause::Gate, summary, vec![verdict.message])));
            }
            Ok(verdict) => format!("{summary}: {}", text::one_line(&verdict.message)),
            Err(error) if error.code == Code::GateUnverified && !gate.required => error.message,
            Err(error) => return Err(error),
        };
        record.candidate.flags.push(Flag::new(FlagKind::Gate, doubt));
        Ok(None)
    }
}
