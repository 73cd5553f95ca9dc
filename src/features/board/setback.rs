//! What has happened to a spec in review, since it was judged, that its run's outcome does not tell.

use serde::Serialize;

use crate::base::code::Code;
use crate::base::ids::{BranchName, CommitId};
use crate::config::project::Project;
use crate::engine::EventKind;
use crate::store::queue::Entry;
use crate::store::record::{LastRun, Signal, Trace};

#[derive(Debug, Clone)]
pub struct Setback {
    pub kind: SetbackKind,
    /// What happened, and the way out.
    pub note: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SetbackKind {
    IntentChanged,
    BranchLost,
    RedOnceMerged,
    /// Its branch has moved, or its record is not this machine's for this intent.
    Unchecked,
}

/// Where a candidate's branch stood when it was looked at. Moving a branch changes no file that is watched.
#[derive(Debug, Clone)]
pub struct SeenBranch {
    pub name: BranchName,
    pub tip: Option<CommitId>,
}

impl SetbackKind {
    pub fn status(self) -> &'static str {
        match self {
            Self::IntentChanged => "intent changed",
            Self::BranchLost => "branch lost",
            Self::RedOnceMerged => "red once merged",
            Self::Unchecked => "not checked as it stands",
        }
    }
}

impl Setback {
    /// The gravest, for a spec in review that was read whole.
    pub fn of(project: &Project, entry: &Entry, trace: &Trace, run: Option<&LastRun>) -> Option<Self> {
        let id = &entry.spec.id;
        let intent = entry.spec.intent();
        let setback = |kind, note| Some(Self { kind, note });
        if let Some(parts) = trace.intent().and_then(|dispatched| dispatched.changed_parts(&intent)) {
            let amend = id.command("amend --reason TEXT");
            return setback(
                SetbackKind::IntentChanged,
                format!("changed since dispatch: {parts}. Undo that, or run `{amend}`"),
            );
        }
        let run = run.filter(|run| run.record.is_green())?;
        let candidate = &run.record.candidate;
        if run.tip.is_none() {
            // Whoever merged it by hand and deleted the branch has the work in their checkout.
            if project.repository().and_then(|repository| repository.is_merged(&candidate.commit)).unwrap_or(false) {
                return None;
            }
            let note = format!(
                "its branch {} is not in this clone. Fetch it, or reject the spec and run it again",
                candidate.branch
            );
            return setback(SetbackKind::BranchLost, note);
        }
        if let Some(why) = why_the_merge_was_refused(trace) {
            let note = format!("with the current branch merged in, {why}. Run `{}`", id.command("run --rebase"));
            return setback(SetbackKind::RedOnceMerged, note);
        }
        if run.judged(&intent.digest).is_none() {
            let doubt = run.doubt(&intent.digest)?;
            return setback(
                SetbackKind::Unchecked,
                format!("its candidate {doubt}. `{}` judges it again", id.command("verify")),
            );
        }
        None
    }
}

/// Why a check or a gate refused an acceptance since the last run.
fn why_the_merge_was_refused(trace: &Trace) -> Option<&str> {
    let is_red = |guard: &str| [Code::ChecksGreen, Code::GateFailed].iter().any(|code| code.as_str() == guard);
    let since_run = trace.since_dispatch().take_while(|event| event.run_id.is_none());
    let mut refusals = since_run.filter(|event| event.kind == EventKind::Blocked && event.signal == Signal::Archive);
    refusals.find(|event| event.guard.as_deref().is_some_and(is_red))?.message.as_deref()
}
