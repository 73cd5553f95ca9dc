//! What the factory keeps on disk: the queue, its records, lessons and conversations.

pub mod attachments;
pub mod conversation;
pub mod memory;
pub mod queue;
pub mod record;
mod state;
