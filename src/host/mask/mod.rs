//! Keeps secrets out of all that the factory prints, sends and stores.
//!
//! The process has one list of secrets, and whatever reads a secret adds it there. Text is masked where it leaves:
//! in the console, the terminal board, the page, MCP and hook answers, logs, records, prompts, commits and calls to a
//! forge. So a call site masks nothing itself, unless it signs the text or makes a name of it.

mod json;
mod names;
mod secrets;
mod shapes;
mod sources;
#[cfg(test)]
mod tests;
mod text;

pub use json::{json, record, value};
pub use names::is_secret_name;
pub use secrets::{holds_known_secret, learn, learn_from_file, secret_variable};
pub use text::{MASKED, code, excerpt, known, shaped, stored, stored_with, words};
