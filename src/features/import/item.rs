//! What every reader gives.

use crate::factory::Draft;

/// One piece of work, as its source has it.
#[derive(Debug, Default)]
pub struct Item {
    /// Names it for good, so that a second import knows it.
    pub key: String,
    /// The keys of those that it waits for.
    pub after: Vec<String>,
    pub is_done: bool,
    pub draft: Draft,
    pub unmapped: Vec<String>,
}
