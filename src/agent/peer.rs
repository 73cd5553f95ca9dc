//! The factory's side of one agent process, whichever protocol that speaks.

use serde_json::Value;

use super::acp::Client;
use super::assignment::Assignment;
use super::configured::Protocol;
use super::driver::Decoder;
use super::event::{Activity, Event};
use crate::host::process::{Controls, Job};
use crate::host::stream::Lines;

/// A request to edit a file holds it twice, and an agent whose request is dropped waits for ever.
const LONGEST_ACP_LINE_MIB: usize = 64;

pub(super) enum Peer {
    Plain,
    Stream(Box<dyn Decoder>),
    Acp(Box<Client>),
}

impl Peer {
    /// The job's input is the prompt. For a protocol that sends that later, this puts its greeting there.
    pub fn meet(protocol: Protocol, job: &mut Job, assignment: Option<&Assignment<'_>>) -> Self {
        match protocol {
            Protocol::None => Self::Plain,
            Protocol::Own(driver) => Self::Stream(driver.decoder()),
            Protocol::Acp(dialect) => {
                let prompt = String::from_utf8_lossy(&job.stdin).into_owned();
                let mut client = Client::new(dialect, job.directory.clone(), prompt, assignment);
                job.stdin = client.take_output();
                job.keeps_input_open = true;
                Self::Acp(Box::new(client))
            }
        }
    }

    pub fn lines(&self) -> Lines {
        if matches!(self, Self::Acp(_)) { Lines::of_up_to(LONGEST_ACP_LINE_MIB) } else { Lines::default() }
    }

    pub fn decode(&mut self, line: &str) -> Vec<Event> {
        let parse = || serde_json::from_str(line).ok().filter(Value::is_object);
        let events = match self {
            Self::Plain => None,
            Self::Stream(decoder) => parse().map(|object| decoder.decode(&object)),
            Self::Acp(client) => parse().map(|object| client.receive(object)),
        };
        events.unwrap_or_else(|| vec![Event::Activity(Activity::Said(line.to_owned()))])
    }

    /// Sends the agent whatever waits for it.
    pub fn flush(&mut self, controls: &Controls) {
        let Self::Acp(client) = self else { return };
        let output = client.take_output();
        if !output.is_empty() {
            controls.send(output);
        }
    }

    /// Asks the agent to end its turn, so that it saves its conversation and says what it spent.
    /// Says whether there is any use in waiting for that.
    pub fn interrupt(&mut self, controls: &Controls, has_begun: bool) -> bool {
        match self {
            Self::Stream(_) if has_begun => {
                controls.interrupt();
                true
            }
            Self::Acp(client) => client.cancel(),
            Self::Plain | Self::Stream(_) => false,
        }
    }
}
