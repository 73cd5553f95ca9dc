//! What every reader gives.

use crate::factory::Draft;

/// One piece of work, as its source has it.
#[derive(Debug, Default)]
pub struct Item {
    /// A name that never changes, so that a second import knows the item.
    pub key: String,
    /// The keys of the items that it waits for.
    pub after: Vec<String>,
    pub is_done: bool,
    pub draft: Draft,
    /// Remarks on what the source says that has no place in a spec.
    pub unmapped: Vec<String>,
}
