//! What a run or an acceptance began under, and whether someone has decided otherwise since.

use std::collections::HashSet;

use crate::base::code::Code;
use crate::base::error::Error;
use crate::base::ids::{BranchName, CommitId, TreeId};
use crate::base::text;
use crate::engine::EventKind;
use crate::spec::SpecId;
use crate::store::queue::{Entry, State};
use crate::store::record::{Event, Signal, Trace};

/// A spec as it stood when work on it began. It is compared with the spec under the lock, before each result counts.
#[derive(Debug, Clone)]
pub struct Mandate {
    id: SpecId,
    intent: String,
    /// The ids of the decisions that were in its trace, oldest first.
    decisions: Vec<String>,
    /// The folder that it was in. The trace may learn of that only later, since people move files by hand.
    state: State,
    /// Its work was a run's, so a dispatch to the user's checkout takes it away.
    is_for_a_run: bool,
}

/// What was decided about a spec after a mandate was given.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Overruled {
    Rejected(String),
    Amended,
    /// Its intent was edited, and no amendment records that.
    Edited,
    /// Its file was moved from review to active by hand.
    MovedBack,
    /// It went back to the inbox, or was given to someone else.
    Withdrawn,
}

/// What an acceptance was asked for: this change to this spec, on this branch.
#[derive(Debug, Clone)]
pub struct Shown {
    pub mandate: Mandate,
    /// The branch that was checked out, where `HEAD` stands for none. `None` if any will do.
    pub branch: Option<BranchName>,
    pub work: ShownWork,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ShownWork {
    Candidate(CommitId),
    /// `None` if its files were not looked at.
    Checkout(Option<TreeId>),
}

impl Mandate {
    pub fn of(entry: &Entry, trace: &Trace) -> Self {
        let decisions = trace.events.iter().filter(|event| Overruled::by(event).is_some());
        Self {
            id: entry.spec.id.clone(),
            intent: entry.spec.intent().digest,
            decisions: decisions.map(|event| event.id.clone()).collect(),
            state: entry.state,
            is_for_a_run: trace.last_run().is_some(),
        }
    }

    pub fn id(&self) -> &SpecId {
        &self.id
    }

    /// The latest decision that the trace has gained. A withdrawal outlasts whatever follows it.
    pub fn overruled_in(&self, trace: &Trace) -> Option<Overruled> {
        let known: HashSet<&String> = self.decisions.iter().collect();
        let new_events = trace.events.iter().filter(|event| !known.contains(&event.id));
        let mut decisions: Vec<Overruled> = new_events.filter_map(Overruled::by).collect();
        if self.state != State::Review {
            decisions.retain(|decision| *decision != Overruled::MovedBack);
        }
        if self.state == State::Inbox {
            decisions.retain(|decision| *decision != Overruled::Withdrawn);
        }
        let is_taken_over = self.is_for_a_run && trace.last_run().is_none() && trace.last_dispatch().is_some();
        if is_taken_over || decisions.contains(&Overruled::Withdrawn) {
            return Some(Overruled::Withdrawn);
        }
        decisions.pop()
    }

    /// The same, and whatever was done to the spec's file.
    pub fn overruled(&self, entry: &Entry, trace: &Trace) -> Option<Overruled> {
        if let Some(decision) = self.overruled_in(trace) {
            return Some(decision);
        }
        (entry.spec.intent().digest != self.intent).then_some(Overruled::Edited)
    }
}

impl Overruled {
    fn by(event: &Event) -> Option<Self> {
        let was_in_review = event.from.as_deref() == Some(State::Review.name());
        match (event.kind, &event.signal) {
            (EventKind::Executed, Signal::Reject) => Some(Self::Rejected(event.reason.clone().unwrap_or_default())),
            (EventKind::Executed, Signal::Amend) => Some(Self::Amended),
            _ if event.leads_to(State::Inbox) => Some(Self::Withdrawn),
            (_, Signal::Moved) if was_in_review && event.leads_to(State::Active) => Some(Self::MovedBack),
            _ => None,
        }
    }

    /// Whether it gives an agent something new to work on.
    pub fn redirects(&self) -> bool {
        matches!(self, Self::Rejected(_) | Self::Amended)
    }

    pub fn error(&self, id: &SpecId) -> Error {
        let (code, what, next) = match self {
            Self::Rejected(reason) => {
                (Code::Overruled, format!("it was rejected meanwhile: {}", text::one_line(reason)), "run")
            }
            Self::Amended => (Code::Overruled, "it was amended meanwhile".into(), "verify"),
            Self::MovedBack => (Code::Overruled, "it was moved back to active meanwhile".into(), "show"),
            Self::Withdrawn => (Code::Overruled, "it was withdrawn or dispatched anew meanwhile".into(), "show"),
            Self::Edited => (Code::IntentUnchanged, "its intent was edited meanwhile".into(), "amend --reason TEXT"),
        };
        Error::refused(code, what).hint(format!("run `{}`", id.command(next)))
    }
}

impl Shown {
    /// A short digest, by which a board's request says what was on the screen.
    pub fn digest(&self) -> String {
        let Mandate { intent, decisions, .. } = &self.mandate;
        let branch = self.branch.as_ref().map_or("", BranchName::as_str);
        let work = match &self.work {
            ShownWork::Candidate(commit) => commit.as_str(),
            ShownWork::Checkout(tree) => tree.as_ref().map_or("", TreeId::as_str),
        };
        text::sha256(format!("{intent} {branch} {work} {}", decisions.join(" ")))[..16].to_owned()
    }
}
