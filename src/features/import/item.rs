//! What every reader gives.

use std::fmt;

use crate::base::text;
use crate::factory::Draft;

/// How many characters are quoted of what several items share, such as their epic's description.
pub const MAX_SHARED_CHARS: usize = 4_000;
/// How many others one item may wait for.
pub const MAX_DEPENDENCIES: usize = 1_000;

/// One piece of work, as its source has it.
#[derive(Debug, Default)]
pub struct Item {
    /// A name that never changes, so that a second import knows the item.
    pub key: String,
    /// Where it is written down, for an error to name.
    pub place: String,
    /// The keys of the items that it waits for.
    pub after: Vec<String>,
    pub skip: Option<Skip>,
    pub draft: Draft,
    /// Remarks on what the source says that has no place in a spec.
    pub unmapped: Vec<String>,
}

impl Item {
    pub fn skipped(key: String, skip: Skip) -> Self {
        Self { key, skip: Some(skip), ..Self::default() }
    }
}

/// Why an item needs no spec.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Skip {
    Done,
    Ticked,
    /// It was given up, with this status.
    Dropped(String),
    /// It is no piece of work, for this reason.
    NoWork(String),
}

impl Skip {
    /// What a status means in any tracker. One that is not known leaves the work open.
    pub fn of_status(status: &str) -> Option<Self> {
        let word = letters_of(status);
        if text::is_among("done complete completed closed", &word) {
            Some(Self::Done)
        } else if text::is_among("cancelled canceled wontfix wontdo tombstone", &word) {
            Some(Self::Dropped(status.to_owned()))
        } else {
            None
        }
    }

    /// Whether the work was done, so that nothing has to wait for it.
    pub fn is_finished(&self) -> bool {
        matches!(self, Self::Done | Self::Ticked)
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Done => formatter.write_str("it is done"),
            Self::Ticked => formatter.write_str("it is done: every task is ticked"),
            Self::Dropped(status) => write!(formatter, "it was given up: its status is `{status}`"),
            Self::NoWork(reason) => formatter.write_str(reason),
        }
    }
}

/// A remark on open work that was begun or put off, since its spec starts afresh in the inbox.
pub fn remark_on_status(status: &str) -> Option<String> {
    let word = letters_of(status);
    if status.is_empty() || text::is_among("open pending todo", &word) {
        return None;
    }
    Some(format!("its status was `{status}`"))
}

fn letters_of(status: &str) -> String {
    status.to_lowercase().chars().filter(|letter| letter.is_alphabetic()).collect()
}
