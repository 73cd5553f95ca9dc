//! One spec's loop: the agent works, the factory judges, and the failure goes back.

use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::CommitId;
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::breaker;
use crate::breaker::{Knowledge, Limits, Mode, Rule};
use crate::factory::prompt::{Cause, Feedback};
use crate::host::git::Author;
use crate::run::planning::budget::Meter;
use crate::run::planning::stack::StackBase;
use crate::run::status::journal::{Journal, Next};
use crate::run::steps::context::RunContext;
use crate::run::{Action, Progress, Step};
use crate::store::record::{Candidate, Manifest};

/// How often a reviewer may send one run's work back, unless its step says.
const MAX_REJECTIONS: u32 = 2;

pub struct Attempt<'r> {
    pub context: RunContext<'r>,
    pub journal: Journal,
    pub manifest: Manifest,
    /// What the candidate should stand on, as of admission.
    pub stack_base: StackBase,
    pub rejections: Vec<String>,
    pub may_call_agent: bool,
    /// What the agent asked a person.
    pub question: Option<String>,
    /// A reviewer was too unsure of this candidate to be of any help.
    pub escalated: bool,
}

impl Attempt<'_> {
    pub fn candidate(&self) -> &Candidate {
        &self.journal.record.candidate
    }

    /// Ends with `Ok` only on a candidate that the factory's own checks found green.
    pub fn drive(&mut self) -> Result<()> {
        self.catch_up()?;
        self.restack()?;
        let steps = self.context.plan.steps.clone();
        let workers = || (0..steps.len()).filter(|&place| steps[place].is_work());
        let stored = self.journal.worker.filter(|place| workers().any(|worker| worker == *place));
        let mut place = match self.journal.next {
            Next::Implement => stored.unwrap_or(0),
            Next::Judge => stored.or(workers().next_back()).map_or(0, |done| done + 1),
        };
        while let Some(step) = steps.get(place) {
            let Some(feedback) = self.take_step(place, step)? else {
                place += 1;
                continue;
            };
            self.count_rework(step, &feedback)?;
            let named =
                step.rework.as_ref().and_then(|rework| steps.iter().position(|step| step.id == rework.reject_to));
            place = named.or(workers().rfind(|worker| *worker < place)).or(workers().next()).unwrap_or(0);
            self.journal.worker = Some(place);
            self.record_failure(feedback)?;
        }
        Ok(())
    }

    fn take_step(&mut self, place: usize, step: &Step) -> Result<Option<Feedback>> {
        match &step.action {
            Action::Work(_) => {
                (self.journal.next, self.journal.worker) = (Next::Implement, Some(place));
                self.require_another_iteration()?;
                self.require_healthy_base()?;
                self.implement(place).map(|()| None)
            }
            Action::Check(id) => self.check_one(id),
            Action::Judge => self.judge(),
            Action::Review(_) => self.seek_review(place),
            Action::Gate(gate) => self.pass_gate(gate),
        }
    }

    /// A check with no bound of its own has the budget's.
    fn count_rework(&mut self, step: &Step, feedback: &Feedback) -> Result<()> {
        let usual = matches!(step.action, Action::Review(_)).then_some(MAX_REJECTIONS);
        let done = self.journal.reworks.entry(step.id.clone()).or_default();
        if step.rework.as_ref().map(|rework| rework.max_reworks).or(usual).is_some_and(|most| *done >= most) {
            let details = if feedback.cause == Cause::Review {
                text::one_line(&feedback.details.concat())
            } else {
                String::new()
            };
            let why = format!("after {}, {}. {details}", text::count(*done as usize, "rework"), feedback.summary);
            return Err(Error::failed(Code::Failed, why.trim_end_matches(['.', ' ']))
                .hint(format!("judge it yourself with `{}`", self.context.plan.id().command("diff"))));
        }
        *done += 1;
        Ok(())
    }

    pub fn save(&mut self) -> Result<()> {
        self.note_spending();
        let _guard = self.context.lease.guard()?;
        self.context.runner.store.write(&self.journal)
    }

    pub fn note_spending(&mut self) {
        let (spent, record) = (self.context.meters[0].spent(), &mut self.journal.record);
        record.loops.clone_from(&self.context.loops.borrow());
        (record.iterations, record.usage, record.seconds) =
            (spent.iterations, spent.usage, spent.time.as_millis() as f64 / 1000.0);
    }

    /// Moves the branch on from where this run last saw it.
    pub fn advance(&mut self, commit: &CommitId) -> Result<()> {
        let Candidate { branch, commit: from, .. } = self.candidate();
        let _guard = self.context.lease.guard()?;
        self.context.runner.environment.repository.move_branch(branch, Some(from), commit)?;
        commit.clone_into(&mut self.journal.record.candidate.commit);
        Ok(())
    }

    /// Takes in what happened since the last run: commits on the branch, work that a kill left
    /// in the workspace, and a person's edits.
    fn catch_up(&mut self) -> Result<()> {
        let candidate = &mut self.journal.record.candidate;
        candidate.commit = self.context.runner.environment.repository.branch_tip(&candidate.branch).unwrap_or_default();
        (candidate.proof, candidate.flags, candidate.checked_afresh) = (None, Vec::new(), false);
        let mut checkout = self.context.checkout(crate::run::checkouts::Role::Agent);
        if checkout.commit() == Some(&self.candidate().commit) {
            self.take_work(&mut checkout)?;
        }
        self.take_hand_edits()
    }

    /// Carries the change over to the base that it should now have. The old commits stay as a parent.
    fn restack(&mut self) -> Result<()> {
        let environment = &self.context.runner.environment;
        let (repository, onto) = (&environment.repository, self.stack_base.commit.clone());
        let Candidate { base, commit, .. } = self.candidate().clone();
        if base != onto && !repository.changes(&base, &onto, &environment.project.bookkeeping(repository))?.is_empty() {
            self.context.phase("restack");
            let merged = repository.merge(&base, &commit, &onto)?;
            if let Some(path) = merged.conflicts.first().filter(|_| !self.may_call_agent) {
                return Err(self.stop(format!("it conflicts with its new base in {path}")));
            }
            let restacked = match commit == base {
                true => onto.clone(),
                false => repository.commit(&merged.tree, &[&onto, &commit], "Move to a new base", Author::Factory)?,
            };
            self.advance(&restacked)?;
            self.journal.record.candidate.base = onto;
            if !merged.conflicts.is_empty() {
                self.journal.feedback = Some(conflict_feedback(&merged.conflicts));
                (self.journal.conflicts, self.journal.next) = (merged.conflicts, Next::Implement);
            }
        }
        self.journal.record.candidate.stacked_on = self.stack_base.on.clone();
        self.save()
    }

    fn stop(&self, why: String) -> Error {
        let hint = format!("run `{}` to have an agent mend it", self.context.plan.id().command("run --rebase"));
        Error::failed(Code::Failed, why).hint(hint)
    }

    fn require_another_iteration(&self) -> Result<()> {
        let last = self.journal.feedback.as_ref().map(|feedback| feedback.summary.as_str());
        if !self.may_call_agent {
            return Err(self.stop(last.unwrap_or("it has no work to check").to_owned()));
        }
        match (self.context.meters.iter().find_map(Meter::refusal), last) {
            (Some(refusal), Some(last)) => Err(Error { message: format!("{}; {last}", refusal.message), ..refusal }),
            (Some(refusal), None) => Err(refusal),
            (None, _) => self.context.plan.require_agents(),
        }
    }

    fn record_failure(&mut self, feedback: Feedback) -> Result<()> {
        self.context.tell(Progress::Feedback(&feedback.summary));
        let repository = &self.context.runner.environment.repository;
        let (tree, summary) =
            (repository.tree_of(&self.candidate().commit).map(|tree| tree.to_string()), feedback.summary.clone());
        let round =
            breaker::Step { tool: "iteration".into(), error: Some(summary.clone()), tree, ..Default::default() };
        // A whole iteration is dear, so once more is already too often.
        let limits = Limits { max_failures: 2, max_returns: 1, ..Limits::default() };
        let found = self.journal.rounds.observe(&round, Knowledge::Results, limits);
        let went_back = format!("it went back to files that had failed before: {summary}");
        found
            .iter()
            .filter(|found| found.rule == Rule::SameTree)
            .for_each(|found| self.context.note_loop(found, &went_back));
        let agent_fault = self.journal.agent_fault.take();
        self.journal.record.false_claims += u32::from(agent_fault.is_none() && self.journal.record.iterations > 0);
        (self.journal.feedback, self.journal.next) =
            (Some(Feedback { agent_fault: agent_fault.clone(), ..feedback }), Next::Implement);
        self.save()?;

        let look = format!("see `loop-factory runs logs {}`", self.journal.run_id);
        let agent_fault = agent_fault.filter(|fault| !self.journal.loops.contains(fault));
        let why = match (self.journal.loops.get(1), found.map(|found| found.rule), agent_fault) {
            (Some(second), ..) => format!("a second loop: {second}"),
            (_, Some(Rule::SameTree), _) if self.context.runner.environment.settings.breaker.mode == Mode::Halt => {
                went_back
            }
            (_, None | Some(Rule::SameTree), _) => return Ok(()),
            (_, _, Some(fault)) => {
                return Err(Error::failed(
                    Code::Failed,
                    format!("the agent failed twice and changed nothing: {fault}"),
                )
                .hint(look));
            }
            (_, _, None) => format!("the same failure twice on an unchanged tree: {summary}"),
        };
        Err(Error::new(Exit::Halted, Code::Halted, why).hint(look))
    }
}

pub fn conflict_feedback(paths: &[RepoPath]) -> Feedback {
    Feedback::new(
        Cause::Conflict,
        format!("conflict markers are left in {}", text::count(paths.len(), "file")),
        vec![paths.iter().map(RepoPath::as_str).collect::<Vec<_>>().join("\n")],
    )
}
