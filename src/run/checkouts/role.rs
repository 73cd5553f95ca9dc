//! The roles of a workspace's checkouts, which also name their folders.

use serde::Serialize;

use crate::proof::rules::Side;

/// What a checkout is for. A workspace has at most one in each role.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Agent,
    Base,
    Candidate,
    /// For held-out checks. It is apart from the candidate's, so that nothing which they show can be left there for
    /// the agent.
    HeldOut,
    /// Read-only, and not set up.
    Reviewer,
    /// A person's, opened by `try`.
    Person,
}

impl From<Side> for Role {
    fn from(side: Side) -> Self {
        match side {
            Side::Base => Self::Base,
            Side::Candidate => Self::Candidate,
        }
    }
}
