//! What the judge finds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Feedback, Measures};
use crate::base::error::Error;
use crate::proof::rules::Flag;
use crate::proof::{Receipt, Witness};

/// All that the judge found out about one candidate.
#[derive(Debug)]
pub struct Judgement {
    /// The receipts of the checks that ran on the candidate, however far the judge got.
    pub receipts: Vec<Receipt>,
    pub verdict: Verdict,
}

#[derive(Debug)]
pub enum Verdict {
    Green(Green),
    /// It holds only tests, which are red as they should be. Its witnesses are those tests.
    TestsAreRed(Green),
    /// The work goes back to the agent.
    Red(Feedback),
    /// The judge could not finish, which says nothing of the work.
    Unfinished(Error),
}

/// How far a green candidate can be trusted.
#[derive(Debug, Default)]
pub struct Green {
    /// `None` if no check was red without the change.
    pub proof: Option<Proof>,
    pub flags: Vec<Flag>,
    pub witnesses: Vec<Witness>,
    pub measures: Measures,
    /// What its agent could still test, if there is anything.
    pub gaps: Option<Feedback>,
    /// A sentence for each thing that could not be read, and so counted for nothing.
    pub unknown: Vec<String>,
    /// The receipts from the base, and from the base with the candidate's tests laid over it.
    pub receipts_without: Vec<Receipt>,
    /// Its checks ran in folders where no other tree had.
    pub checked_afresh: bool,
}

/// Where a check was red without the change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    BaseRed,
    OverlayRed,
}

impl Proof {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::BaseRed => "green, and red on the base",
            Self::OverlayRed => "green, and its tests are red on the base",
        }
    }
}

/// Why green work is not proven.
pub fn why_unproven(is_manual: bool, is_empty: bool, witnesses: &[Witness], measures: &Measures) -> &'static str {
    if is_manual {
        "a person judges it against its criteria"
    } else if is_empty {
        "green, but nothing was changed"
    } else if measures.probes.missed + measures.probes.caught > 0 {
        "green, but its own tests do not hold its code, which was broken on purpose"
    } else if !witnesses.is_empty() || measures.probes.unbuilt + measures.probes.skipped > 0 {
        "green, but no probe gave a result, so nothing shows that its tests hold its code"
    } else {
        "green, but no check was red without the change"
    }
}
