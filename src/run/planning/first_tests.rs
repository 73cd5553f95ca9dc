//! Whether a run writes tests for a person to approve, or builds on tests that were approved.

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::settings::ProofRules;
use crate::proof::SigningKey;
use crate::spec::Spec;
use crate::store::record::{Approval, Candidate, TestsStage, Trace};

#[derive(Debug, Clone, Default)]
pub enum FirstTests {
    #[default]
    NotAsked,
    ToWrite,
    Approved(Approval),
    /// They were asked for, and there is code already, with no approval that this machine signed.
    Missed,
}

impl FirstTests {
    /// `is_typed` says whether `--tests-first` was given.
    pub fn of(
        spec: &Spec,
        rules: &ProofRules,
        trace: &Trace,
        candidate: &Candidate,
        is_typed: bool,
        key: &SigningKey,
    ) -> Result<Self> {
        let id = &spec.id;
        let has_work = candidate.commit != candidate.base;
        // Work that starts afresh has none of what was approved.
        let is_of_this_work =
            has_work && (trace.was_just_approved() || candidate.tests_first == Some(TestsStage::Approved));
        // An approval stays signed for the id that the spec had then.
        let is_trusted = |approval: &&Approval| {
            approval.is_trusted(id, key) || trace.former_ids().any(|former| approval.is_trusted(&former, key))
        };
        if is_of_this_work && let Some(approval) = trace.approval().filter(is_trusted) {
            return Ok(Self::Approved(approval.clone()));
        }
        if is_typed && spec.verification.is_manual() {
            return Err(Error::usage(
                Code::HasCheck,
                format!("{id} is verified by hand, so no check would run its tests"),
            )
            .hint("give it a check under `verification`, or leave `--tests-first` out"));
        }
        if !is_typed && !rules.wants_tests_first(spec) && candidate.tests_first.is_none() {
            Ok(Self::NotAsked)
        } else if candidate.has_only_tests() || !has_work {
            Ok(Self::ToWrite)
        } else if is_typed && candidate.tests_first.is_none() {
            let hint = format!(
                "start over with `{}`, or read its tests and run `{}`",
                id.command("withdraw --reason TEXT"),
                id.command("approve")
            );
            Err(Error::refused(Code::WrongState, format!("{id} has code already, so its tests cannot come first"))
                .hint(hint))
        } else {
            Ok(Self::Missed)
        }
    }

    /// The stage of a candidate as a run begins on it.
    pub fn stage(&self, earlier: Option<TestsStage>) -> Option<TestsStage> {
        match self {
            Self::ToWrite => Some(TestsStage::Writing),
            Self::Approved(_) => Some(TestsStage::Approved),
            Self::NotAsked | Self::Missed => earlier,
        }
    }

    pub fn are_to_write(&self) -> bool {
        matches!(self, Self::ToWrite)
    }
}
