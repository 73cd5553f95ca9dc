//! Puts work that no run has made before the judge, in checkouts that are then thrown away.

mod case;
mod checker;
mod checkout;
mod earned;
mod scratch;
mod tool_output;
mod working_tree;

pub use case::{Hearing, Proved};
pub use checkout::{check_checkout, judge_checkout, judge_unless_known};
pub use earned::{AcceptanceAudit, Unearned};
pub use working_tree::{Overrides, judge_candidate, judge_working_tree};
