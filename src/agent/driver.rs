//! What the factory needs from an agent that cannot be put as data: its command line, and its protocol.

use std::fmt::Debug;
use std::path::Path;

use serde_json::Value;

use super::assignment::Assignment;
use super::event::Event;
use super::login::LoginQuirks;
use super::usage::Usage;

/// How an agent with a protocol of its own is started and understood.
pub trait Driver: LoginQuirks + Debug + Sync {
    /// The arguments that run its program headless, with the prompt on stdin.
    /// With no assignment, they are those that build a change in the user's own checkout.
    fn arguments(&self, assignment: Option<&Assignment<'_>>) -> Vec<String>;

    /// A decoder for one live stream, or for one transcript.
    fn decoder(&self) -> Box<dyn Decoder>;

    /// What a conversation has spent, by the agent's own files in its private home. It is asked if the stream never said.
    fn recorded_usage(&self, _home: &Path, _conversation: &str) -> Option<Usage> {
        None
    }
}

/// Turns one agent's lines into events. It may remember earlier lines, such as a call that awaits its result.
pub trait Decoder {
    /// The events in a line, which is a JSON object.
    ///
    /// It never fails: a line of an unknown kind has no events, and a field that is missing or has
    /// an odd type costs only itself. See `lenient`.
    fn decode(&mut self, line: &Value) -> Vec<Event>;
}
