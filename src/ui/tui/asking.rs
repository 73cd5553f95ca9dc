//! What the bottom line can ask, and the act that each answer becomes.

use std::sync::Arc;

use crate::base::text;
use crate::features::board::{Beginning, BoardAction, PlanAction, Question};
use crate::features::plan::{Status, Step};
use crate::spec::SpecId;

/// What the person has asked to have done.
pub enum Act {
    OnSpec(SpecId, BoardAction),
    OnPlan(PlanAction),
    DiscardPlan(String),
}

/// What the bottom line is asking. Each keeps its own spec or plan, since the selection may move meanwhile.
#[derive(Clone)]
pub enum Asking {
    Filter,
    Words(Words),
    Choice(Choice),
}

/// A question that is answered with a line of text.
#[derive(Clone)]
pub enum Words {
    Answer { id: SpecId, question: Question },
    Reason(SpecId),
    Message(SpecId),
    Idea,
    PlanAnswer(Arc<Status>),
}

/// A question that is answered with one key. Any other key takes it back.
#[derive(Clone)]
pub enum Choice {
    Accept { id: SpecId, seen: String, warnings: usize },
    Approve { id: SpecId, seen: String },
    FirstRun(SpecId),
    AnotherRun(SpecId),
    Rebase(SpecId),
    Cancel(SpecId),
    DiscardPlan(String),
}

impl Words {
    pub fn question(&self) -> String {
        match self {
            Self::Answer { question, .. } => question.wording.clone(),
            Self::Reason(id) => format!("Why does {id} go back? Esc cancels."),
            Self::Message(id) => format!("What should the agent of {id} know? Esc cancels."),
            Self::Idea => "What should change? Say it in a few sentences. Esc cancels.".into(),
            Self::PlanAnswer(status) => match status.step {
                Step::Question => "Enter accepts a. Or give a letter, your own answer, `skip`, or `enough`.",
                Step::Standing => "Enter accepts them. Or correct one with KEY=TEXT, or say what to change.",
                _ if status.faults.is_empty() => {
                    "Say `approve`, or what to change. ↑↓ scroll, and Esc leaves it for later."
                }
                _ => "Say what to change. ↑↓ scroll, and Esc leaves it for later.",
            }
            .into(),
        }
    }

    /// The word before what is typed.
    pub fn label(&self) -> String {
        match self {
            Self::Answer { question, .. } => question.key.replace('_', " "),
            Self::Reason(_) => "reason".into(),
            Self::Message(_) => "message".into(),
            Self::Idea => "idea".into(),
            Self::PlanAnswer(_) => "answer".into(),
        }
    }

    /// `None` if what was typed is no answer yet.
    pub fn act(&self, typed: &str) -> Option<Act> {
        let text = typed.to_owned();
        Some(match self {
            Self::Answer { id, question } => {
                Act::OnSpec(id.clone(), BoardAction::Answer { key: question.key.clone(), text })
            }
            Self::Reason(id) => Act::OnSpec(id.clone(), BoardAction::Reject { reason: Some(text) }),
            Self::Message(id) => Act::OnSpec(id.clone(), BoardAction::Tell { text }),
            Self::Idea => Act::OnPlan(PlanAction::Begin { idea: text }),
            Self::PlanAnswer(status) => {
                let (key, text) = status.answer_for(typed)?;
                Act::OnPlan(PlanAction::Answer { id: status.id.clone(), key, text })
            }
        })
    }
}

impl Choice {
    pub fn question(&self) -> String {
        match self {
            Self::Accept { id, warnings: 0, .. } => format!("Accept {id}? y/n"),
            Self::Accept { id, warnings, .. } => format!("Accept {id}, with {}? y/n", text::count(*warnings, "flag")),
            Self::Approve { id, .. } => format!("Approve these tests of {id}? No agent can then change them. y/n"),
            Self::FirstRun(id) => format!("Run {id}? y/n, or t to have its tests written first"),
            Self::AnotherRun(id) => format!("Run {id} again? y/n, or f to start over on a new branch"),
            Self::Rebase(id) => format!("Move {id} to the current branch, and have an agent mend it? y/n"),
            Self::Cancel(id) => format!("Cancel the run of {id}? Its work is kept. y/n"),
            Self::DiscardPlan(id) => format!("Discard the plan {id}, with your answers? y/n"),
        }
    }

    pub fn act(self, letter: char) -> Option<Act> {
        let (id, action) = match (self, letter.to_ascii_lowercase()) {
            (Self::Accept { id, seen, .. }, 'y') => (id, BoardAction::Accept { seen, reason: None }),
            (Self::Approve { id, seen }, 'y') => (id, BoardAction::Approve { seen }),
            (Self::FirstRun(id) | Self::AnotherRun(id), 'y') => (id, BoardAction::Run { how: Beginning::Onward }),
            (Self::FirstRun(id), 't') => (id, BoardAction::Run { how: Beginning::TestsFirst }),
            (Self::AnotherRun(id), 'f') => (id, BoardAction::Run { how: Beginning::Fresh }),
            (Self::Rebase(id), 'y') => (id, BoardAction::Run { how: Beginning::Rebase }),
            (Self::Cancel(id), 'y') => (id, BoardAction::Cancel {}),
            (Self::DiscardPlan(id), 'y') => return Some(Act::DiscardPlan(id)),
            _ => return None,
        };
        Some(Act::OnSpec(id, action))
    }
}
