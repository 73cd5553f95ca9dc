//! What the breaker finds: a step's verdict, and a loop in plain words.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Step;
use crate::base::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    LoopDetected,
    Halted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    SameFailure,
    SameCall,
    Cycle,
    FailedEdits,
    Undo,
    SameTree,
}

/// A loop that was found. It holds no argument and no output, so it can be stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Loop {
    pub rule: Rule,
    pub times: u32,
    /// The tool of each step that repeats.
    pub tools: Vec<String>,
    /// The digest of each of those calls.
    pub calls: Vec<u64>,
    /// Whether it has just reached its limit. Otherwise it is one that was found before, going on.
    pub is_new: bool,
}

impl Loop {
    /// Says what the loop is, in words that are safe to store.
    pub fn summary(&self) -> String {
        self.words(&self.tools.join(", "))
    }

    /// Says what the loop is, with the subject and the error of the step that completed it.
    pub fn describe(&self, step: &Step, mask: fn(&str) -> Cow<'_, str>) -> String {
        let excerpt = |words: &str| text::shorten(&text::one_line(&mask(words)), 160);
        let mut what = self.tools.join(", ");
        let subject = excerpt(&step.subject());
        if !subject.is_empty() {
            what += &format!(" `{subject}`");
        }
        match &step.error {
            Some(error) => format!("{}: {}", self.words(&what), excerpt(error)),
            None => self.words(&what),
        }
    }

    fn words(&self, what: &str) -> String {
        let times = self.times;
        match self.rule {
            Rule::SameFailure => format!("{what} failed the same way {times} times"),
            Rule::SameCall => format!("{what} was called {times} times in a row"),
            Rule::Cycle => format!("the same {} steps ({what}) went round {times} times", self.tools.len()),
            Rule::FailedEdits => format!("{what} failed {times} times on the same file, with the same error"),
            Rule::Undo => format!("the same edit ({what}) was made {times} times, and undone between"),
            Rule::SameTree => format!(
                "the files went back {} to a state in which {what} had failed",
                text::count(times as usize, "time")
            ),
        }
    }

    /// The steps that only repeated earlier ones, less any that were counted when it was first found.
    pub fn wasted_steps(&self) -> u32 {
        let rounds = if self.is_new { self.times.saturating_sub(1).max(1) } else { 1 };
        self.tools.len() as u32 * rounds
    }
}
