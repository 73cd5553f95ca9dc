//! All that the machine knows of a run, and which of that outlives the process.

use std::collections::BTreeMap;

use super::protocol::{GreenOutcome, Tip, WorkTaken};
use crate::base::error::{Error, Result};
use crate::base::ids::{CommitId, TreeId};
use crate::base::paths::RepoPath;
use crate::breaker::Detector;
use crate::proof::Receipt;
use crate::proof::judge::{Feedback, Links};
use crate::run::status::journal::{Escalation, Journal, LastGreen, Next};
use crate::store::record::RunRecord;

/// The fields down to `last_green` are stored, and [`Journal`] says what each is.
#[derive(Debug)]
pub struct RunState {
    pub(super) next: Next,
    pub(super) worker: Option<usize>,
    pub lessons: Vec<String>,
    pub record: RunRecord,
    pub notes: String,
    pub feedback: Option<Feedback>,
    pub(super) rounds: Detector,
    pub loops: Vec<String>,
    pub(super) agent_fault: Option<String>,
    pub(super) agent_idle: bool,
    pub records_touched: Vec<RepoPath>,
    pub conflicts: Vec<RepoPath>,
    pub(super) reworks: BTreeMap<String, u32>,
    pub links: Links,
    pub escalation: Escalation,
    pub(super) last_green: Option<LastGreen>,

    pub(super) phase: Phase,
    /// The place of the step that is under way.
    pub(super) place: usize,
    /// The candidate's tree, once its branch has been read.
    pub(super) tree: Option<TreeId>,
    /// The commit that the judge found green, if no agent has worked since. It is never stored, so a resumed run is
    /// always judged again.
    pub(super) green_commit: Option<CommitId>,
    /// A reviewer was too unsure of this candidate to be of any help.
    pub(super) escalated: bool,
    /// The last agent spent the last of the tokens or the dollars.
    pub(super) is_out_of_funds: bool,
    /// The receipts of the checks that last ran on the candidate.
    pub receipts: Vec<Receipt>,
    /// The receipts of `last_green`, if the judge found it so in this process.
    pub(super) last_green_receipts: Option<Vec<Receipt>>,
    /// What the agent asked a person.
    pub question: Option<String>,
}

/// The action whose result the machine waits for, with what it must remember until then.
#[derive(Debug)]
pub(super) enum Phase {
    ReadingBranch,
    TakingLeftWork,
    TakingHandEdits,
    NotingHandEdits,
    Restacking,
    MovingToNewBase {
        conflicts: Vec<RepoPath>,
    },
    /// Once the journal is written, the run goes on at `place`, unless its agent is given up on with this error.
    Saving {
        then_stop: Option<Error>,
    },
    AskingBudget,
    Preflight,
    Implementing,
    Checking,
    Judging,
    GoingBackToGreen,
    Reviewing,
    AskingGate {
        id: String,
        required: bool,
    },
    Settling(Result<GreenOutcome>),
    Finished,
}

impl RunState {
    /// The state in which a new run begins, or an unfinished one goes on.
    pub fn from_journal(journal: &Journal) -> Self {
        Self {
            next: journal.next,
            worker: journal.worker,
            lessons: journal.lessons.clone(),
            record: journal.record.clone(),
            notes: journal.notes.clone(),
            feedback: journal.feedback.clone(),
            rounds: journal.rounds.clone(),
            loops: journal.loops.clone(),
            agent_fault: journal.agent_fault.clone(),
            agent_idle: journal.agent_idle,
            records_touched: journal.records_touched.clone(),
            conflicts: journal.conflicts.clone(),
            reworks: journal.reworks.clone(),
            links: journal.links.clone(),
            escalation: journal.escalation,
            last_green: journal.last_green.clone(),
            phase: Phase::ReadingBranch,
            place: 0,
            tree: None,
            green_commit: None,
            escalated: false,
            is_out_of_funds: false,
            receipts: Vec::new(),
            last_green_receipts: None,
            question: None,
        }
    }

    /// Copies what must outlive the process into the journal.
    pub fn store_in(&self, journal: &mut Journal) {
        journal.next = self.next;
        journal.worker = self.worker;
        journal.lessons = self.lessons.clone();
        journal.record = self.record.clone();
        journal.notes = self.notes.clone();
        journal.feedback = self.feedback.clone();
        journal.rounds = self.rounds.clone();
        journal.loops = self.loops.clone();
        journal.agent_fault = self.agent_fault.clone();
        journal.agent_idle = self.agent_idle;
        journal.records_touched = self.records_touched.clone();
        journal.conflicts = self.conflicts.clone();
        journal.reworks = self.reworks.clone();
        journal.links = self.links.clone();
        journal.escalation = self.escalation;
        journal.last_green = self.last_green.clone();
    }

    /// Whether the last agent failed, and changed nothing.
    pub fn agent_did_nothing(&self) -> bool {
        self.agent_fault.is_some() && self.agent_idle
    }

    pub(super) fn move_to(&mut self, tip: Tip) {
        self.record.candidate.commit = tip.commit;
        self.tree = Some(tip.tree);
    }

    pub(super) fn take(&mut self, work: WorkTaken) {
        self.records_touched = work.records_touched;
        if let Some(tip) = work.moved_to {
            self.move_to(tip);
        }
    }
}
