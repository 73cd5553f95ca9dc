//! One spec's loop: the agent works, the factory judges, and the failure goes back.

use super::Progress;
use super::budget::Meter;
use super::journal::{Journal, Step};
use super::shift::Shift;
use super::stack::Foundation;
use crate::breaker::{self, Knowledge, Limits, Mode, Rule};
use crate::error::{Error, Exit, Result};
use crate::host::git::Author;
use crate::prompt::{Cause, Setback};
use crate::record::{Candidate, Manifest, RunOutcome};
use crate::text;

pub struct Attempt<'r> {
    pub shift: Shift<'r>,
    pub journal: Journal,
    pub manifest: Manifest,
    /// What the candidate should stand on, as of admission.
    pub foundation: Foundation,
    pub rejections: Vec<String>,
    pub may_call_agent: bool,
    /// What the agent asked a person.
    pub question: Option<String>,
}

impl Attempt<'_> {
    pub fn candidate(&self) -> &Candidate {
        &self.journal.record.candidate
    }

    /// Ends with `Ok` only on a candidate that the factory's own checks found green.
    pub fn drive(&mut self) -> Result<()> {
        self.catch_up()?;
        self.restack()?;
        loop {
            if self.journal.next == Step::Implement {
                self.require_another_iteration()?;
                self.require_healthy_base()?;
                self.implement()?;
            }
            let setback = match self.judge()? {
                None => self.seek_review()?,
                setback => setback,
            };
            match setback {
                Some(setback) => self.suffer(setback)?,
                None => return Ok(()),
            }
        }
    }

    pub fn save(&mut self) -> Result<()> {
        self.note_spending();
        let _guard = self.shift.lease.guard()?;
        self.shift.runner.store.write(&self.journal)
    }

    pub fn note_spending(&mut self) {
        let (spent, record) = (self.shift.meters[0].spent(), &mut self.journal.record);
        record.loops.clone_from(&self.shift.loops.borrow());
        (record.iterations, record.usage, record.seconds) =
            (spent.iterations, spent.usage, spent.time.as_millis() as f64 / 1000.0);
    }

    /// Moves the branch on from where this run last saw it.
    pub fn advance(&mut self, commit: &str) -> Result<()> {
        let Candidate { branch, commit: from, .. } = self.candidate();
        let _guard = self.shift.lease.guard()?;
        self.shift.runner.site.repository.move_branch(branch, Some(from), commit)?;
        commit.clone_into(&mut self.journal.record.candidate.commit);
        Ok(())
    }

    /// Takes in what happened since the last run: commits on the branch, work that a kill left
    /// in the workspace, and a person's edits.
    fn catch_up(&mut self) -> Result<()> {
        let candidate = &mut self.journal.record.candidate;
        candidate.commit = self.shift.runner.site.repository.branch_tip(&candidate.branch).unwrap_or_default();
        (candidate.proof, candidate.flags, candidate.checked_afresh) = (None, Vec::new(), false);
        let mut bench = self.shift.bench(crate::workspace::Role::Agent);
        if bench.commit() == Some(&self.candidate().commit) {
            self.take_work(&mut bench)?;
        }
        self.take_hand_edits()
    }

    /// Carries the change over to the base that it should now have. The old commits stay as a parent.
    fn restack(&mut self) -> Result<()> {
        let site = &self.shift.runner.site;
        let (repository, onto) = (&site.repository, self.foundation.commit.clone());
        let Candidate { base, commit, .. } = self.candidate().clone();
        if base != onto && !repository.changes(&base, &onto, &site.project.bookkeeping(repository))?.is_empty() {
            self.shift.phase("restack");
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
                self.journal.setback = Some(conflict_setback(&merged.conflicts));
                (self.journal.conflicts, self.journal.next) = (merged.conflicts, Step::Implement);
            }
        }
        self.journal.record.candidate.stacked_on = self.foundation.on.clone();
        self.save()
    }

    fn stop(&self, why: String) -> Error {
        let hint = format!("run `{}` to have an agent mend it", self.shift.plan.id().command("run --rebase"));
        Error::failed(RunOutcome::FAILED, why).hint(hint)
    }

    fn require_another_iteration(&self) -> Result<()> {
        let last = self.journal.setback.as_ref().map(|setback| setback.summary.as_str());
        if !self.may_call_agent {
            return Err(self.stop(last.unwrap_or("it has no work to check").to_owned()));
        }
        match (self.shift.meters.iter().find_map(Meter::refusal), last) {
            (Some(refusal), Some(last)) => Err(Error { message: format!("{}; {last}", refusal.message), ..refusal }),
            (Some(refusal), None) => Err(refusal),
            (None, _) => self.shift.plan.require_agents(),
        }
    }

    fn suffer(&mut self, setback: Setback) -> Result<()> {
        self.shift.tell(Progress::Setback(&setback.summary));
        let repository = &self.shift.runner.site.repository;
        let (tree, summary) = (repository.tree_of(&self.candidate().commit), setback.summary.clone());
        let round =
            breaker::Step { tool: "iteration".into(), error: Some(summary.clone()), tree, ..Default::default() };
        // A whole iteration is dear, so once more is already too often.
        let limits = Limits { max_failures: 2, max_returns: 1, ..Limits::default() };
        let found = self.journal.rounds.observe(&round, Knowledge::Results, limits);
        let went_back = format!("it went back to files that had failed before: {summary}");
        found
            .iter()
            .filter(|found| found.rule == Rule::SameTree)
            .for_each(|found| self.shift.note_loop(found, &went_back));
        let agent_fault = self.journal.agent_fault.take();
        self.journal.record.false_claims += u32::from(agent_fault.is_none() && self.journal.record.iterations > 0);
        (self.journal.setback, self.journal.next) =
            (Some(Setback { agent_fault: agent_fault.clone(), ..setback }), Step::Implement);
        self.save()?;

        let look = format!("see `loop-factory runs logs {}`", self.journal.run_id);
        let agent_fault = agent_fault.filter(|fault| !self.journal.loops.contains(fault));
        let why = match (self.journal.loops.get(1), found.map(|found| found.rule), agent_fault) {
            (Some(second), ..) => format!("a second loop: {second}"),
            (_, Some(Rule::SameTree), _) if self.shift.runner.site.settings.breaker.mode == Mode::Halt => went_back,
            (_, None | Some(Rule::SameTree), _) => return Ok(()),
            (_, _, Some(fault)) => {
                return Err(Error::failed(
                    RunOutcome::FAILED,
                    format!("the agent failed twice and changed nothing: {fault}"),
                )
                .hint(look));
            }
            (_, _, None) => format!("the same failure twice on an unchanged tree: {summary}"),
        };
        Err(Error::new(Exit::Halted, "halted", why).hint(look))
    }
}

pub fn conflict_setback(paths: &[String]) -> Setback {
    Setback::new(
        Cause::Conflict,
        format!("conflict markers are left in {}", text::count(paths.len(), "file")),
        vec![paths.join("\n")],
    )
}
