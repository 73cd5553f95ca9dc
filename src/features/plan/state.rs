//! A plan as it is saved: what was asked and answered, what is proposed, and whose turn it is.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::facts::Fact;
use super::proposal::ProposedSpec;
use super::question::Question;
use crate::base::ids::TreeId;
use crate::base::text;
use crate::run::{Outlay, RunOptions};
use crate::spec::{Risk, Topic};
use crate::store::record;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    pub version: u32,
    /// For the grill of a spec, that spec's id.
    pub id: String,
    pub subject: Subject,
    pub options: RunOptions,
    pub spent: Outlay,
    /// What a person said that the risk is. No spec may have less.
    pub stated_risk: Option<Risk>,
    /// What bounds the questions. It is fixed by the first reply, so that the planner cannot buy itself more.
    pub risk: Option<Risk>,
    pub facts: Vec<Fact>,
    /// How many questions the person has been asked.
    pub asked: usize,
    /// No more are asked.
    pub is_closed: bool,
    pub decisions: Vec<Decision>,
    /// The standing questions that have a draft or an answer.
    pub standing: Vec<Decision>,
    /// The changes that the person has asked for, in their words.
    pub requests: Vec<String>,
    /// The person has said something that may overturn earlier answers, and the planner has yet to take it in.
    pub may_revise: bool,
    /// The keys of the answers that they gave anew in saying so.
    pub corrected: BTreeSet<String>,
    /// The keys of the answers that the planner has reworded, and that the person has yet to agree to.
    pub revised: BTreeSet<String>,
    /// A digest of the answers that were saved last.
    pub last_answers: Option<String>,
    pub specs: Vec<ProposedSpec>,
    /// Counts the chains that were shown, so that an approval is of the one that was seen.
    pub revision: u32,
    pub faults: Vec<String>,
    /// The code that the checks were tried on.
    pub tried_on: Option<TreeId>,
    pub stage: Stage,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Idea(String),
    /// A spec that exists, and is only grilled.
    Spec,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// The planner is to say what is still open.
    Reading,
    /// The person is to answer the first of these.
    Asking(Vec<Question>),
    /// The person is to confirm the standing answers and the assumptions.
    Confirming,
    /// The planner is to propose a chain.
    Proposing,
    /// The factory is to test a chain that the person has edited.
    Edited,
    /// The person is to approve the chain.
    Showing,
    /// The factory is to make sure that its tests still hold.
    Approved,
    Writing,
    Done,
}

impl Stage {
    /// The planner's questions that wait for an answer.
    pub fn open_questions(&self) -> &[Question] {
        if let Self::Asking(questions) = self { questions } else { &[] }
    }

    pub fn is_the_factory_s(&self) -> bool {
        !matches!(self, Self::Asking(_) | Self::Confirming | Self::Showing | Self::Done)
    }
}

impl Stage {
    pub fn is_past_the_grill(&self) -> bool {
        !matches!(self, Self::Reading | Self::Asking(_) | Self::Confirming)
    }
}

/// A question with its answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub key: String,
    pub question: String,
    pub answer: String,
    pub source: Source,
}

/// Where an answer came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// The person's own words.
    Typed,
    /// The planner's words, which the person chose.
    Accepted,
    /// The planner's words, which the person did not choose.
    Assumed,
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&text::name_of(self))
    }
}

pub const STANDING_KEY: &str = "standing";

impl Plan {
    pub fn new(id: String, subject: Subject) -> Self {
        Self {
            version: record::VERSION,
            id,
            subject,
            options: RunOptions::default(),
            spent: Outlay::default(),
            stated_risk: None,
            risk: None,
            facts: Vec::new(),
            asked: 0,
            is_closed: false,
            decisions: Vec::new(),
            standing: Vec::new(),
            requests: Vec::new(),
            may_revise: false,
            corrected: BTreeSet::new(),
            revised: BTreeSet::new(),
            last_answers: None,
            specs: Vec::new(),
            revision: 0,
            faults: Vec::new(),
            tried_on: None,
            stage: Stage::Reading,
        }
    }

    /// The command that works on it, with these words after its id.
    pub fn command(&self, flags: &str) -> String {
        let verb = if self.subject == Subject::Spec { "grill" } else { "plan" };
        format!("loop-factory {verb} {} {flags}", text::shell_word(&self.id)).trim_end().to_owned()
    }

    /// How many more questions may be asked, if the risk is this.
    pub fn questions_left(&self, risk: Risk) -> usize {
        let most: usize = match risk {
            Risk::Low => 2,
            Risk::Medium => 4,
            Risk::High => 6,
        };
        if self.is_closed { 0 } else { most.saturating_sub(self.asked) }
    }

    /// The key of what the person is asked now.
    pub fn open_key(&self) -> Option<String> {
        match self.stage {
            Stage::Asking(_) => Some(self.next_decision_key()),
            Stage::Confirming => Some(STANDING_KEY.into()),
            Stage::Showing => Some(format!("plan{}", self.revision)),
            _ => None,
        }
    }

    fn next_decision_key(&self) -> String {
        format!("q{}", self.decisions.len() + 1)
    }

    pub fn decide(&mut self, question: &Question, answer: &str, source: Source) {
        let key = self.next_decision_key();
        self.decisions.push(Decision { key, question: question.question.clone(), answer: answer.to_owned(), source });
    }

    /// Takes the recommendation for each of these, and asks no more.
    pub fn assume(&mut self, questions: &[Question]) {
        for question in questions {
            self.decide(question, &question.recommendation, Source::Assumed);
        }
        self.is_closed = true;
    }

    pub fn standing_answer(&self, topic: Topic) -> Option<&Decision> {
        self.standing.iter().find(|decision| decision.key == topic.key())
    }

    pub fn set_standing(&mut self, topic: Topic, answer: String, source: Source) {
        self.standing.retain(|decision| decision.key != topic.key());
        self.standing.push(Decision { key: topic.key(), question: topic.label().to_owned(), answer, source });
        self.standing.sort_by_key(|decision| Topic::ALL.iter().position(|topic| topic.key() == decision.key));
    }

    /// Puts the chain before the person, as a new revision.
    pub fn show(&mut self) {
        self.revision += 1;
        self.stage = Stage::Showing;
        self.end_revising();
    }

    pub fn end_revising(&mut self) {
        self.may_revise = false;
        self.corrected.clear();
    }
}
