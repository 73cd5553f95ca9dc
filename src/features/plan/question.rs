//! One question of a planner's, with its options.

use serde::{Deserialize, Serialize};

use super::facts::{self, Lines, tidy};
use crate::spec::settles_nothing;

const MOST_OPTIONS: usize = 6;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub question: String,
    pub options: Vec<String>,
    pub recommendation: String,
    pub why: String,
}

impl Question {
    pub fn tidy(&mut self) {
        self.question = tidy(&self.question);
        self.why = tidy(&self.why);
        self.recommendation = tidy(&self.recommendation);
        self.options = self.options.iter().map(|option| tidy(option)).filter(|option| !option.is_empty()).collect();
        // The recommendation is always the first option.
        self.options.retain(|option| !is_same(option, &self.recommendation));
        self.options.insert(0, self.recommendation.clone());
        self.options.truncate(MOST_OPTIONS);
    }

    pub fn faults(&self, lines: Lines<'_>) -> Vec<String> {
        let mut faults = Vec::new();
        if self.question.is_empty() || self.why.is_empty() {
            faults.push("a question needs its words, and why it matters".to_owned());
        }
        if settles_nothing(&self.recommendation) || self.options.len() < 2 {
            faults.push(format!("`{}` needs a recommendation that decides it, and another option", self.question));
        }
        for words in [&self.question, &self.why].into_iter().chain(&self.options) {
            faults.extend(facts::faults_in_words(words, lines));
        }
        faults
    }
}

/// Whether two sentences differ only in letter case and in how they end.
pub fn is_same(one: &str, other: &str) -> bool {
    let bare = |words: &str| words.trim().trim_end_matches(['.', '?', '!']).to_lowercase();
    bare(one) == bare(other)
}
