//! The tracked records: a trace, run manifests and an acceptance for each spec.

mod acceptance;
mod approval;
mod effort;
mod erased;
mod event;
mod file;
mod judged;
mod last_run;
mod local_copy;
mod lost_run;
mod manifest;
mod publication;
mod run;
mod run_outcome;
mod signal;
mod spending;
#[cfg(test)]
mod tests;
mod trace;
mod work;

pub use acceptance::{Acceptance, AcceptedChange, AcceptedRun, Rejection};
pub use approval::Approval;
pub use effort::Effort;
pub use event::{Base, Event, FormerName, RejectedChange, Waiver};
pub use file::{VERSION, to_json};
pub use judged::{Grade, Judged, SignedJudgement};
pub use last_run::LastRun;
pub use local_copy::LocalCopy;
pub use lost_run::{LastSeen, LostRun};
pub use manifest::{Manifest, Status};
pub use publication::{Publication, Stage};
pub use run::{BRANCH_PREFIX, Candidate, LoopRecord, RunRecord, TestsStage};
pub use run_outcome::RunOutcome;
pub use signal::Signal;
pub use spending::{Handover, Share, Sum};
pub use trace::Trace;
pub use work::{CandidateWork, Work};
