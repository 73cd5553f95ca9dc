//! What a caller gives with an act on a spec.

use super::Shown;
use crate::store::record::SignedJudgement;

/// What came with an act.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub reason: Option<String>,
    pub waive: Option<String>,
    /// The user's own words for the commit of an acceptance.
    pub message: Option<String>,
    /// The user will make that commit, so its message is only prepared.
    pub leaves_commit: bool,
    /// The work will start from the candidates of its dependencies.
    pub stacks: bool,
    /// It takes effect only once a person merges it, so it is that person's act.
    pub on_merge: bool,
    /// Nobody named this spec: it lies below the one that is accepted.
    pub is_implied: bool,
    /// What an acceptance is of. It is refused if the spec is anything else by the time that it is decided.
    pub shown: Option<Shown>,
    /// What the judge found of the work in the checkout. It counts only for the tree and intent that it names.
    pub judgement: Option<SignedJudgement>,
}
