//! A spec: a markdown file with YAML front matter, read as people really type it.

mod attachment;
mod check;
mod conflict;
mod criteria;
mod digests;
pub mod edit;
mod fields;
mod front_matter;
mod gate;
mod id;
mod inner_path;
mod intent;
mod limits;
mod markdown;
mod misplaced;
mod model;
mod outline;
mod parse;
mod piece;
mod placeholder;
mod plain;
mod repair;
mod review_notes;
mod staffing;
#[cfg(test)]
mod tests;
mod unread;
mod values;

pub use attachment::{Attachment, MAX_ATTACHMENT_BYTES};
pub use check::{Check, HookCall, Verification};
pub use conflict::conflict_marker;
pub use front_matter::{body_of, split_front_matter};
pub use gate::{Declared, Gate, Topic};
pub use id::SpecId;
pub use inner_path::InnerPath;
pub use intent::Intent;
pub use limits::{Amount, Budget, TimeLimit};
pub use model::Spec;
pub use parse::Need;
pub use placeholder::{is_placeholder, settles_nothing};
#[cfg(fuzzing)]
pub use plain::short_cut_agrees;
pub use review_notes::review_notes;
pub use staffing::{AgentAndModel, MOST_SUCCESSORS, Staffing, Successors};
pub use values::{Priority, Risk, Scope};

/// The largest spec file that is read.
pub const MAX_BYTES: u64 = crate::host::fs::MIB;
