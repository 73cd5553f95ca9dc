//! The planner's reply while it grills: what it found, what is still open, and its draft of the standing answers.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::facts::{self, Fact, Lines, tidy};
use super::question::{Question, is_same};
use super::revisions::Revision;
use super::state::{Plan, Source, Stage, Subject};
use crate::spec::{Risk, Topic, settles_nothing};

/// Of the open questions in one reply, only so many count. They come most important first.
const MOST_OPEN: usize = 12;
const MOST_FACTS: usize = 60;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Findings {
    risk: Risk,
    #[serde(default)]
    facts: Vec<Fact>,
    questions: Vec<Question>,
    /// By each topic's key.
    #[serde(default)]
    standing: BTreeMap<String, String>,
    #[serde(default)]
    revised: Vec<Revision>,
}

impl Findings {
    /// Makes its words safe to show, and drops what is repeated or past the limits.
    pub fn tidy(&mut self, plan: &Plan) {
        self.facts.truncate(MOST_FACTS);
        for fact in &mut self.facts {
            fact.tidy();
        }
        let mut open: Vec<Question> = Vec::new();
        for mut question in std::mem::take(&mut self.questions) {
            question.tidy();
            let decided = plan.decisions.iter().map(|decision| &decision.question);
            let mut known = decided.chain(open.iter().map(|other| &other.question));
            if !known.any(|other| is_same(other, &question.question)) {
                open.push(question);
            }
            if open.len() == MOST_OPEN {
                break;
            }
        }
        self.questions = open;
        for answer in self.standing.values_mut() {
            *answer = tidy(answer);
        }
    }

    fn has_one_to_ask(&self, plan: &Plan) -> bool {
        !self.questions.is_empty() && plan.questions_left(plan.risk.unwrap_or(self.risk)) > 0
    }

    /// `topics` are the standing questions that have no answer yet.
    pub fn faults(&self, plan: &Plan, topics: &[Topic], lines: Lines<'_>) -> Vec<String> {
        let mut faults: Vec<String> = self.facts.iter().filter_map(|fact| fact.fault(lines)).collect();
        for question in &self.questions {
            faults.extend(question.faults(lines));
        }
        faults.extend(plan.faults_of_revisions(&self.revised));
        if !self.has_one_to_ask(plan) {
            for topic in topics {
                match self.standing.get(&topic.key()) {
                    Some(draft) if !settles_nothing(draft) => faults.extend(facts::faults_in_words(draft, lines)),
                    _ => {
                        faults.push(format!("no question is left to ask, so `standing.{}` needs a draft", topic.key()))
                    }
                }
            }
        }
        faults
    }

    /// Takes a reply that has no faults into the plan, and makes it the person's turn if they have anything to see.
    pub fn enter(self, plan: &mut Plan, topics: &[Topic]) {
        let has_one_to_ask = self.has_one_to_ask(plan);
        plan.risk.get_or_insert(self.risk);
        plan.revise(&self.revised);
        plan.end_revising();
        for fact in self.facts {
            if plan.facts.len() < MOST_FACTS && !plan.facts.contains(&fact) {
                plan.facts.push(fact);
            }
        }
        if has_one_to_ask {
            plan.stage = Stage::Asking(self.questions);
            return;
        }
        plan.assume(&self.questions);
        for topic in topics {
            if let Some(draft) = self.standing.get(&topic.key()) {
                plan.set_standing(*topic, draft.clone(), Source::Assumed);
            }
        }
        let has_assumptions = plan.decisions.iter().any(|decision| decision.source == Source::Assumed);
        let is_all_seen = plan.subject == Subject::Spec && topics.is_empty() && !has_assumptions;
        plan.stage = if is_all_seen { Stage::Writing } else { Stage::Confirming };
    }
}
