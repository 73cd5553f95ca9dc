//! What records are stored as, and what a trace answers.

mod stored_bytes;
mod trace;
