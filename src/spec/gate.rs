//! The grill gate: the six things to settle, and whether a spec has settled them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_placeholder;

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

    /// What its bullet opens with.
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

    pub fn key(self) -> String {
        self.label().to_lowercase().replace(' ', "_")
    }

    /// The topic of a bullet such as `**Out of scope:** billing`, and its answer.
    pub fn of(decision: &str) -> Option<(Self, &str)> {
        let (label, answer) = split_label(decision)?;
        let label = label.trim_matches(['*', '_', ' ']).as_bytes();
        let opens_label = |topic: &Self| {
            let wanted = topic.label().as_bytes();
            let same = |(typed, wanted): (&u8, &u8)| {
                typed.eq_ignore_ascii_case(wanted) || (*wanted == b' ' && b"-_".contains(typed))
            };
            label.len() >= wanted.len() && label.iter().zip(wanted).all(same)
        };
        Self::ALL.into_iter().find(opens_label).map(|topic| (topic, answer))
    }
}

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

#[derive(Debug, Clone, Default)]
pub struct Gate {
    pub(super) declared: Option<Declared>,
    /// The section's top-level bullets, or its paragraphs if it has none.
    pub decisions: Vec<String>,
    pub(super) notes: Vec<String>,
}

impl Gate {
    pub fn is_passed(&self) -> bool {
        let filled = || !self.decisions.is_empty() && self.settled().count() == self.decisions.len();
        let begun_only = || self.decisions.iter().all(|text| Topic::of(text).is_some()) && !self.all_answered();
        match self.declared {
            Some(Declared::Completed) => true,
            Some(Declared::Required) => filled() && !begun_only(),
            None => filled(),
        }
    }

    /// The decisions that say something.
    pub fn settled(&self) -> impl Iterator<Item = &str> {
        let is_open = |decision: &str| is_placeholder(split_label(decision).map_or(decision, |(_, answer)| answer));
        self.decisions.iter().map(String::as_str).filter(move |decision| !is_open(decision))
    }

    pub fn answer(&self, topic: Topic) -> Option<&str> {
        let mut answers = self.decisions.iter().filter_map(|decision| Topic::of(decision));
        answers.find(|(found, answer)| *found == topic && !is_placeholder(answer)).map(|(_, answer)| answer)
    }

    pub fn all_answered(&self) -> bool {
        Topic::ALL.into_iter().all(|topic| self.answer(topic).is_some())
    }
}
