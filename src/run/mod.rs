//! Run: takes specs from ready to proven with nobody watching, and looks after the candidates that result.
//!
//! Its folders use each other in this order, lowest first: `checkouts`, `planning`, `publishing`, `status`, `steps`,
//! `judging`, `acceptance`, `execution`, `jobs`.

mod acceptance;
pub mod checkouts;
mod execution;
mod jobs;
mod judging;
mod planning;
pub mod publishing;
pub mod status;
mod steps;

pub use acceptance::accept::{AcceptOptions, Accepted, accept};
pub use execution::preview::{Preview, preview};
pub use execution::schedule::{require_permitted, run};
pub use jobs::agent_job::{AgentJob, AgentJobReport, Drafted, draft_changes, run_agent_job};
pub use jobs::approve::{Approved, approve};
pub use jobs::check_trial::CheckTrial;
pub use jobs::consultation::{Consultant, Consultation, Outlay, consult, try_check};
pub use jobs::known_failures::record_known_failures;
pub use jobs::prove::prove;
pub use jobs::quick::{open_or_begin_factory, write_loop_spec, write_quick_spec};
pub use jobs::rehearse::{Rehearsal, Rehearsed, rehearse};
pub use jobs::review::{Reviewed, put_up_for_review, review};
pub use jobs::tell::{Told, tell};
pub use jobs::trial::{Trial, open_for_trial};
pub use jobs::verify::{Checked, verify, verify_in_checkout};
pub use judging::{AcceptanceAudit, Hearing, Overrides, Proved, Unearned};
pub use planning::agent_ref::AgentRef;
pub use planning::allowlist::{Allowlist, unlisted};
pub use planning::new_work::NewWork;
pub use planning::options::{Delivery, Limits, RunOptions};
pub use planning::request::{RunRequest, Selection};
pub use planning::steps::{Arrangement, Part, Rework, Step, StepAction, in_order};
pub use status::advice::{Stop, next_step};
pub use status::cause::Remedy;
pub use status::live::Live;
pub use status::progress::{Observer, Progress};
pub use status::report::{RunReport, Runs};
