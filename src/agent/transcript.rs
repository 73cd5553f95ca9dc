//! Reads a recorded stream or transcript, which does not say whose it is.

use std::path::Path;

use serde_json::Value;

use super::built_in::BuiltIn;
use super::driver::Decoder;
use super::event::Event;
use crate::host::fs;

const SEARCHED_BYTES: u64 = fs::MIB;

pub struct Transcript {
    decoders: Vec<Box<dyn Decoder>>,
    /// The message whose tokens were given last.
    last_message: Option<String>,
}

impl Default for Transcript {
    fn default() -> Self {
        Self {
            decoders: BuiltIn::all().iter().filter_map(|agent| Some(agent.driver()?.decoder())).collect(),
            last_message: None,
        }
    }
}

impl Transcript {
    /// The id of the message that holds a call, if that is near the end of a Claude Code transcript.
    pub fn message_with_call(path: &Path, call: &str) -> Option<String> {
        let end = fs::read_end(path, SEARCHED_BYTES)?;
        let mut lines = end.lines().rev().filter(|line| line.contains(call));
        lines.find_map(|line| Some(serde_json::from_str::<Value>(line).ok()?["message"]["id"].as_str()?.to_owned()))
    }

    /// The events in the next line, by the first driver that finds any. A message's tokens are given once.
    pub fn read(&mut self, line: &Value) -> Vec<Event> {
        let mut decoded = self.decoders.iter_mut().map(|decoder| decoder.decode(line));
        let found = decoded.find(|events| !events.is_empty()).unwrap_or_default();
        let mut events = Vec::new();
        for event in found {
            if let Event::Tokens { message: message @ Some(_), .. } = &event {
                if *message == self.last_message {
                    continue;
                }
                self.last_message.clone_from(message);
            }
            events.push(event);
        }
        events
    }
}
