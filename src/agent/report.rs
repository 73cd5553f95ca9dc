//! The sum of an agent's events.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::event::{Activity, Event};
use super::fault::Fault;
use super::usage::{Figure, Usage};

/// What the stream has said so far.
#[derive(Debug, Default)]
pub struct Report {
    /// What this session has spent.
    pub usage: Usage,
    pub tool_calls: u32,
    pub fault: Option<Fault>,
    /// The agent has given its result, or has nothing left to gain by running.
    pub finished: bool,
    /// Its last words, or its structured output.
    pub answer: String,
    /// The id by which its conversation can be resumed.
    pub conversation: Option<String>,
    pub(super) has_events: bool,
    /// It has said more than the id of its conversation, which it does as it starts up.
    pub(super) has_begun: bool,
    pub(super) has_total: bool,
    /// What the sessions before this one spent on the same conversation.
    earlier: Usage,
    partly_reported: BTreeSet<Figure>,
    /// The message whose tokens were counted last.
    last_message: Option<String>,
    limit_resets: Option<Timestamp>,
}

impl Report {
    /// The report that the next session starts with, which resumes this one's conversation if it has one.
    pub fn resumed(&self) -> Self {
        if self.conversation.is_none() {
            return Self::default();
        }
        Self { earlier: self.earlier.plus(self.usage), conversation: self.conversation.clone(), ..Self::default() }
    }

    /// The figures that the agent did not give, or gave only a part of.
    pub fn unreported(&self) -> Vec<Figure> {
        let mut figures = self.partly_reported.clone();
        figures.extend(self.usage.unknown());
        figures.into_iter().collect()
    }

    /// Whether a model has done anything in this session.
    pub fn shows_work(&self) -> bool {
        self.tool_calls > 0 || self.usage.tokens.is_some_and(|tokens| tokens > 0)
    }

    pub(super) fn record(&mut self, event: &Event) {
        self.has_events = true;
        self.has_begun |= !matches!(event, Event::Conversation(_));
        match event {
            Event::Activity(Activity::Tool { .. }) => {
                self.tool_calls = self.tool_calls.saturating_add(1);
                self.goes_on();
            }
            Event::Activity(_) | Event::Step(_) => {}
            Event::Tokens { message, count } => {
                if message.is_none() || *message != self.last_message {
                    self.last_message.clone_from(message);
                    self.usage.tokens = Some(self.usage.tokens.unwrap_or(0).saturating_add(*count));
                }
                self.goes_on();
            }
            Event::Total(total) => {
                let own = total.since(self.earlier);
                self.usage = Usage { tokens: own.tokens.or(self.usage.tokens), usd: own.usd.or(self.usage.usd) };
                self.has_total = true;
            }
            Event::Unreported(figure) => _ = self.partly_reported.insert(*figure),
            // It becomes a word of a command line.
            Event::Conversation(id) if is_plain_id(id) => self.conversation = Some(id.clone()),
            Event::Conversation(_) => {}
            Event::Answer(answer) => self.answer.clone_from(answer),
            Event::LimitResets(time) => self.limit_resets = *time,
            Event::Finished => self.finished = true,
            Event::Failed(fault) => {
                let mut fault = fault.clone();
                if let Fault::Limited { until, .. } = &mut fault {
                    *until = self.limit_resets.or(*until);
                }
                self.fault = Some(fault);
                self.finished = true;
            }
        }
    }

    /// An agent that works on after a result has not finished after all.
    fn goes_on(&mut self) {
        self.finished = self.fault.is_some();
    }
}

fn is_plain_id(id: &str) -> bool {
    let is_plain = id.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    is_plain && id.len() <= 128 && id.starts_with(|letter: char| letter.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resumed_conversation_is_charged_only_what_its_total_has_gained() {
        let total = |tokens, usd| Event::Total(Usage { tokens: Some(tokens), usd: Some(usd) });
        let mut first = Report::default();
        first.record(&Event::Conversation("c".into()));
        first.record(&total(200, 0.5));
        let mut second = first.resumed();
        second.record(&total(300, 0.75));
        assert_eq!(second.usage, Usage { tokens: Some(100), usd: Some(0.25) });

        let mut counts_anew = second.resumed();
        counts_anew.record(&total(50, 0.125));
        assert_eq!(counts_anew.usage, Usage { tokens: Some(50), usd: Some(0.125) });
    }

    #[test]
    fn an_agent_that_has_only_named_its_conversation_has_not_begun() {
        let mut report = Report::default();
        report.record(&Event::Conversation("c".into()));
        assert!(report.has_events && !report.has_begun);
        report.record(&Event::Tokens { message: None, count: 1 });
        assert!(report.has_begun);
    }

    #[test]
    fn an_id_that_could_be_read_as_a_flag_or_a_path_is_not_kept() {
        for id in ["--last", "../x", "a b", ""] {
            let mut report = Report::default();
            report.record(&Event::Conversation(id.into()));
            assert_eq!(report.conversation, None);
        }
    }
}
