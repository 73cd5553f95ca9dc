//! Turns an agent's updates, and the end of each of its turns, into events.

use agent_client_protocol_schema::v1 as acp;

use super::calls::Calls;
use super::dialect::{Dialect, TokenCount};
use crate::agent::event::{Activity, Event};
use crate::agent::fault::Fault;
use crate::agent::usage::{Figure, Usage};
use crate::base::text;
use crate::host::stream::Tail;

const MAX_MESSAGE_BYTES: usize = 64 * 1024;

pub(super) struct Turns {
    dialect: &'static Dialect,
    calls: Calls,
    /// The message that is arriving, piece by piece.
    words: Tail,
    /// The failure that it last sent as a message, if nothing has followed that.
    last_error: Option<String>,
    tokens: u64,
}

impl Turns {
    pub fn new(dialect: &'static Dialect) -> Self {
        Self { dialect, calls: Calls::new(dialect), words: Tail::new(MAX_MESSAGE_BYTES), last_error: None, tokens: 0 }
    }

    pub fn update(&mut self, update: acp::SessionUpdate) -> Vec<Event> {
        match update {
            acp::SessionUpdate::AgentMessageChunk(chunk) => match chunk.content {
                acp::ContentBlock::Text(piece) => self.hear(piece.text),
                _ => Vec::new(),
            },
            acp::SessionUpdate::ToolCall(call) => {
                self.last_error = None;
                let mut events = self.end_message();
                events.extend(self.calls.update(call.into()));
                events
            }
            acp::SessionUpdate::ToolCallUpdate(update) => self.calls.update(update),
            // Its other figures are how full the context is, and not what was spent.
            acp::SessionUpdate::UsageUpdate(usage) => {
                self.calls.note_usage();
                let is_in_dollars = |cost: &acp::Cost| cost.currency.eq_ignore_ascii_case("usd") && cost.amount >= 0.0;
                let usd = usage.cost.filter(is_in_dollars).map(|cost| cost.amount);
                usd.map(|_| Event::Total(Usage { tokens: None, usd })).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }

    /// Takes in the call that a request for permission is about.
    pub fn ask_for(&mut self, call: acp::ToolCallUpdate) -> Vec<Event> {
        let mut events = self.end_message();
        events.extend(self.calls.ask_for(call));
        events
    }

    fn hear(&mut self, piece: String) -> Vec<Event> {
        let starts_with = |prefix: &Option<String>| prefix.as_ref().is_some_and(|prefix| piece.starts_with(prefix));
        if starts_with(&self.dialect.notice_prefix) {
            return vec![Event::Activity(Activity::Said(piece))];
        }
        self.last_error = starts_with(&self.dialect.error_prefix).then(|| piece.clone());
        self.words.push(piece.as_bytes());
        Vec::new()
    }

    fn end_message(&mut self) -> Vec<Event> {
        let words = std::mem::replace(&mut self.words, Tail::new(MAX_MESSAGE_BYTES)).into_text();
        if words.trim().is_empty() {
            return Vec::new();
        }
        vec![Event::Activity(Activity::Said(words.clone())), Event::Answer(words)]
    }

    /// `answer` holds `None` if the agent ended its turn in words that cannot be read.
    pub fn end(&mut self, answer: Result<Option<acp::PromptResponse>, Fault>, was_cancelled: bool) -> Vec<Event> {
        let mut events = self.end_message();
        if was_cancelled && self.dialect.omits_cancelled_cost {
            events.push(Event::Unreported(Figure::Usd));
        }
        let usage = answer.as_ref().ok().and_then(|response| response.as_ref()?.usage.as_ref());
        events.push(self.count_tokens(usage));
        let said_error = self.last_error.take().map(|error| Fault::from_message(&error, None));
        let stop_reason = answer.map(|response| response.map(|response| response.stop_reason));
        if self.dialect.refuses_repeats && stop_reason == Ok(Some(acp::StopReason::MaxTurnRequests)) {
            events.extend(self.calls.repeated.take().map(Event::Step));
        }
        let fault = match stop_reason {
            Err(fault) => Some(fault),
            Ok(Some(acp::StopReason::EndTurn)) => said_error,
            Ok(Some(reason)) => Some(Fault::Other(format!("its turn ended early: {}", text::name_of(&reason)))),
            Ok(None) => Some(Fault::Other("its turn ended for a reason that the factory does not know".into())),
        };
        events.push(fault.map_or(Event::Finished, Event::Failed));
        events
    }

    fn count_tokens(&mut self, usage: Option<&acp::Usage>) -> Event {
        let (Some(usage), Some(count)) = (usage, self.dialect.tokens) else { return Event::Unreported(Figure::Tokens) };
        let fresh = usage.total_tokens.saturating_sub(usage.cached_read_tokens.unwrap_or(0));
        self.tokens = match count {
            TokenCount::EachTurn => self.tokens.saturating_add(fresh),
            TokenCount::RunningTotal => fresh,
        };
        Event::Total(Usage { tokens: Some(self.tokens), usd: None })
    }
}
