//! What a person should know about a spec before anything else.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::base::code::Code;
use crate::base::text;
use crate::proof::rules::{Flag, FlagKind};
use crate::store::queue::{Entry, State};
use crate::store::record::Trace;

#[derive(Debug, Serialize)]
pub struct Warning {
    pub kind: WarningKind,
    pub message: String,
    /// For a changed expectation, its two sides and its author's reason, each after its label.
    pub details: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub enum WarningKind {
    Flag(FlagKind),
    IntentChanged,
    Waived,
    /// An error in the spec's file.
    Fault(Code),
}

impl Warning {
    fn new(kind: WarningKind, message: &str) -> Self {
        Self { kind, message: text::inert(message).into_owned(), details: Vec::new() }
    }

    pub fn all(entry: &Entry, trace: &Trace, flags: &[Flag]) -> Vec<Self> {
        let mut warnings = Vec::new();
        for flag in Flag::in_reading_order(flags.to_vec()) {
            let details = flag.details().into_iter().map(|(label, words)| (label, text::inert(words).into_owned()));
            warnings
                .push(Self { details: details.collect(), ..Self::new(WarningKind::Flag(flag.kind), &flag.message) });
        }
        let now = entry.spec.intent();
        if entry.state != State::Inbox
            && let Some(dispatched) = trace.intent()
            && let Some(parts) = dispatched.changed_parts(&now)
        {
            let message = format!("changed since dispatch: {parts}");
            warnings.push(Self::new(WarningKind::IntentChanged, &message));
        }
        for waiver in trace.waivers() {
            warnings.push(Self::new(WarningKind::Waived, &format!("{}: {}", waiver.guard, waiver.reason)));
        }
        for fault in entry.spec.findings.iter().filter(|finding| finding.is_error()) {
            let message = format!("{}; {}", fault.located(), fault.hint);
            warnings.push(Self::new(WarningKind::Fault(fault.code.clone()), &message));
        }
        warnings
    }
}

impl fmt::Display for WarningKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(kind) => kind.fmt(formatter),
            Self::IntentChanged => formatter.pad("intent-changed"),
            Self::Waived => formatter.pad("waived"),
            Self::Fault(code) => code.fmt(formatter),
        }
    }
}

impl Serialize for WarningKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
