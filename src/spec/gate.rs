//! The grill gate: the six things to settle, and whether a spec has settled them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{is_placeholder, settles_nothing};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Owner,
    Problem,
    OutOfScope,
    ReviewFailure,
    RiskiestAssumption,
    SmallestAcceptable,
}

impl Topic {
    pub const ALL: [Self; 6] = [
        Self::Owner,
        Self::Problem,
        Self::OutOfScope,
        Self::ReviewFailure,
        Self::RiskiestAssumption,
        Self::SmallestAcceptable,
    ];

    /// The words that its bullet opens with.
    pub fn label(self) -> &'static str {
        match self {
            Self::Owner => "Owner",
            Self::Problem => "Problem",
            Self::OutOfScope => "Out of scope",
            Self::ReviewFailure => "Review failure",
            Self::RiskiestAssumption => "Riskiest assumption",
            Self::SmallestAcceptable => "Smallest acceptable",
        }
    }

    /// Its label in snake case, such as `out_of_scope`.
    pub fn key(self) -> String {
        self.label().to_lowercase().replace(' ', "_")
    }

    /// The topic of a bullet such as `**Out of scope:** billing`, and its answer.
    pub fn of(decision: &str) -> Option<(Self, &str)> {
        let (label, answer) = split_label(decision)?;
        let label = label.trim_matches(['*', '_', ' ']);
        let topic = Self::ALL.into_iter().find(|topic| topic.opens(label))?;
        Some((topic, answer))
    }

    /// Whether a typed label starts with this topic's, in any case, and with `-` or `_` allowed for a space.
    fn opens(self, typed_label: &str) -> bool {
        let is_same = |(typed, wanted): (u8, u8)| {
            typed.eq_ignore_ascii_case(&wanted) || (wanted == b' ' && matches!(typed, b'-' | b'_'))
        };
        typed_label.len() >= self.label().len() && typed_label.bytes().zip(self.label().bytes()).all(is_same)
    }
}

/// Splits a decision at its first colon, into its label and its answer.
fn split_label(decision: &str) -> Option<(&str, &str)> {
    let (label, answer) = decision.split_once(':')?;
    let answer = if label.starts_with(['*', '_']) { answer.trim_start_matches(['*', '_']) } else { answer };
    Some((label, answer.trim()))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Declared {
    Required,
    Completed,
}

/// What a spec says of its grill.
#[derive(Debug, Clone, Default)]
pub struct Gate {
    /// The value of the `grill` key.
    pub(super) declared: Option<Declared>,
    /// The section's top-level bullets, or its paragraphs if it has none.
    pub decisions: Vec<String>,
    /// The rest of what the section says.
    pub(super) notes: Vec<String>,
}

impl Gate {
    /// Whether the spec counts as grilled.
    pub fn is_passed(&self) -> bool {
        match self.declared {
            Some(Declared::Completed) => true,
            Some(Declared::Required) => self.is_filled() && !self.is_left_halfway(),
            None => self.is_filled(),
        }
    }

    fn is_filled(&self) -> bool {
        !self.decisions.is_empty() && self.decisions.iter().all(|decision| is_settled(decision))
    }

    /// Whether it holds only answers to the six topics, and not to all of them.
    fn is_left_halfway(&self) -> bool {
        self.decisions.iter().all(|decision| Topic::of(decision).is_some()) && !self.all_answered()
    }

    /// The decisions that say something.
    pub fn settled(&self) -> impl Iterator<Item = &str> {
        self.decisions.iter().map(String::as_str).filter(|decision| is_settled(decision))
    }

    pub fn answer(&self, topic: Topic) -> Option<&str> {
        let mut answers = self.decisions.iter().filter_map(|decision| Topic::of(decision));
        answers.find(|(found, answer)| *found == topic && !settles_nothing(answer)).map(|(_, answer)| answer)
    }

    pub fn all_answered(&self) -> bool {
        Topic::ALL.into_iter().all(|topic| self.answer(topic).is_some())
    }
}

fn is_settled(decision: &str) -> bool {
    // A decision in its writer's own form may well be "Migration: n/a".
    if let Some((_, answer)) = Topic::of(decision) {
        return !settles_nothing(answer);
    }
    let answer = split_label(decision).map_or(decision, |(_, answer)| answer);
    !is_placeholder(answer)
}
