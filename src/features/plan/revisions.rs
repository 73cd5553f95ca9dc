//! Answers that a planner rewords, because the person has since said something that overturns them.

use serde::Deserialize;

use super::facts::tidy;
use super::state::{Plan, Source};
use crate::spec::settles_nothing;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Revision {
    key: String,
    answer: String,
}

impl Plan {
    /// Those that would change an answer, with their words made safe to show.
    fn changes_among(&self, revisions: &[Revision]) -> Vec<(String, String)> {
        let tidied = revisions.iter().map(|revision| (tidy(&revision.key), tidy(&revision.answer)));
        let has_it = |key: &str, answer: &str| {
            self.decisions.iter().chain(&self.standing).any(|decision| decision.key == key && decision.answer == answer)
        };
        tidied.filter(|(key, answer)| !has_it(key, answer)).collect()
    }

    pub fn faults_of_revisions(&self, revisions: &[Revision]) -> Vec<String> {
        let mut faults = Vec::new();
        for (key, answer) in self.changes_among(revisions) {
            let fault = match self.decisions.iter().chain(&self.standing).find(|decision| decision.key == key) {
                None => "there is no answer with that key",
                Some(_) if !self.may_revise => "the person has said nothing new",
                Some(_) if self.corrected.contains(&key) => "the person has just given that answer",
                Some(_) if settles_nothing(&answer) => "that is no answer",
                Some(_) => continue,
            };
            faults.push(format!("`revised` cannot change `{key}`: {fault}"));
        }
        faults
    }

    /// Takes revisions that have no faults. Each is an assumption until the person agrees to what they are shown.
    pub fn revise(&mut self, revisions: &[Revision]) {
        for (key, answer) in self.changes_among(revisions) {
            for decision in self.decisions.iter_mut().chain(&mut self.standing).filter(|decision| decision.key == key) {
                decision.answer.clone_from(&answer);
                decision.source = Source::Assumed;
            }
            self.revised.insert(key);
        }
    }

    pub fn accept_revisions(&mut self) {
        for decision in self.decisions.iter_mut().chain(&mut self.standing) {
            if self.revised.contains(&decision.key) {
                decision.source = Source::Accepted;
            }
        }
        self.revised.clear();
    }
}
