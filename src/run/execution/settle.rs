//! The end of a run: records how it ended, and leaves the spec in review or in active.

use super::attempt::Attempt;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::engine::EventKind;
use crate::factory::Request;
use crate::factory::lifecycle::{Act, Checks};
use crate::run::RunReport;
use crate::run::publishing::Claim;
use crate::run::status::history;
use crate::run::steps::context::RunContext;
use crate::spec::Risk;
use crate::store::queue::State;
use crate::store::record::{Proof, RunOutcome, Status};

impl Attempt<'_> {
    pub fn run_to_its_end(mut self, accepts: bool) -> RunReport {
        let meters = self.context.meters.clone();
        let driven = RunContext::on_the_clock(&meters, || self.drive());
        let ended = self.settle(driven);
        let id = self.context.plan.id().clone();
        let hint = format!("`{}`, then `{}`", id.command("diff"), id.command("archive --accepted"));
        let mut report = RunReport::of(&id, Some(&self.journal.run_id), &self.journal.record, hint);
        let (runner, mut lessons) = (self.context.runner, Vec::new());
        if !report.outcome.says_nothing_of_the_work() {
            // A lesson that cannot be stored costs no work.
            let proposed = self.context.memory().propose(
                &runner.environment.repository,
                &self.candidate().base,
                &id,
                &self.journal.lessons,
            );
            lessons = proposed.unwrap_or_default();
            report.lessons = lessons.iter().map(|lesson| lesson.id.clone()).collect();
        }
        let unjudged = Error::refused(Code::NeedsHuman, "its checks are green, but the reviewer could not judge it");
        match (
            ended.and_then(|()| if self.escalated { Err(unjudged.hint(&report.hint)) } else { Ok(()) }),
            &runner.publisher,
        ) {
            (Err(error), Some(publisher)) if error.code == Code::ClaimLost => {
                report.ended_by(publisher.give_way(runner, &id).err().unwrap_or(error))
            }
            (Err(error), _) => {
                if !RunOutcome::of(&error).says_nothing_of_the_work() {
                    self.context.claim.iter().for_each(Claim::fail);
                }
                report.ended_by(error)
            }
            (Ok(()), Some(publisher)) => self.deliver(publisher, &lessons, report),
            (Ok(()), None) if accepts => self.accept_unattended(report),
            (Ok(()), None) => report,
        }
    }

    fn settle(&mut self, mut ended: Result<()>) -> Result<()> {
        self.note_spending();
        let (runner, id) = (self.context.runner, self.context.plan.id().clone());
        let locked_queue = runner.unattended.locked_queue()?;
        let guard = self.context.lease.guard()?;
        let mut locked_spec = locked_queue.locked_spec(id.as_str())?;
        if ended.is_ok()
            && (locked_spec.entry.spec.intent().digest != self.context.plan.intent
                || !locked_spec.entry.state.is_under_way())
        {
            let hint = format!("record any edit with `{}`, and run it again", id.command("amend --reason TEXT"));
            ended = Err(Error::refused(Code::IntentUnchanged, "the spec was edited or moved while it ran").hint(hint));
        }
        let (outcome, reason) = match &ended {
            Ok(()) => self.green_outcome(),
            Err(error) => (RunOutcome::of(error), runner.environment.mask.apply(&error.message)),
        };
        self.context.log.phase(&format!("{outcome}"));
        self.context.log.line(&reason, &runner.environment.mask);
        self.journal.cancelled = ended.as_ref().is_err_and(|error| error.code == Code::Cancelled);
        self.journal.outspent = ended.as_ref().is_err_and(|error| error.code == Code::TotalBudget);
        let record = &mut self.journal.record;
        (record.outcome, record.reason) = (Some(outcome), reason.clone());
        if outcome.is_green() {
            (self.journal.feedback, self.journal.conflicts) = (None, Vec::new());
        } else {
            record.candidate.proof = None;
        }
        record.sign(id.as_str(), &self.context.plan.intent, &runner.key);
        self.manifest.run = Some(record.clone());
        let status = match outcome {
            _ if outcome.is_green() => Status::Verified,
            RunOutcome::Interrupted | RunOutcome::Limited => Status::Interrupted,
            _ => Status::Failed,
        };
        self.manifest.update(&runner.environment.project, &self.journal.manifest, status)?;

        let mut event = locked_spec.event(EventKind::Signal, "run");
        (event.manifest, event.run_id) = (Some(self.journal.manifest.clone()), Some(self.journal.run_id.clone()));
        event.message = Some(format!("{outcome}: {}", reason.lines().next().unwrap_or_default()));
        event.question = self.question.take();
        let act = match locked_spec.entry.state {
            State::Active if outcome.is_green() => Some((Act::Review, None)),
            State::Review if !outcome.is_green() && !outcome.says_nothing_of_the_work() => {
                Some((Act::Reject, Some(reason)))
            }
            _ => None,
        };
        match act.map(|(act, reason)| (act, Request { reason, ..Request::default() })) {
            Some((act, request)) => {
                locked_spec.trace.push(event)?;
                let approved = locked_spec.decide(act, &request, Checks::NotYetRun)?;
                locked_spec.pass(&approved, &request, |_| {})?;
            }
            None if locked_spec.entry.state.is_under_way() => locked_spec.record(event)?,
            None => {}
        }
        runner.store.write(&self.journal)?;
        drop((guard, locked_queue));
        if outcome.is_green() {
            history::remove_workspaces(&runner.environment.project, &id, false)?;
        }
        ended
    }

    fn green_outcome(&self) -> (RunOutcome, String) {
        let candidate = self.candidate();
        let (outcome, reason) = match candidate.proof {
            Some(Proof::BaseRed) => (RunOutcome::Proven, "green, and red on the base"),
            Some(Proof::OverlayRed) => (RunOutcome::Proven, "green, and its tests are red on the base"),
            None if self.context.plan.entry.spec.verification.is_manual() => {
                (RunOutcome::Unproven, "a person judges it against its criteria")
            }
            None if candidate.commit == candidate.base => (RunOutcome::Unproven, "green, but nothing was changed"),
            None => (RunOutcome::Unproven, "green, but no check was red without the change"),
        };
        (outcome, reason.to_owned())
    }

    fn accept_unattended(self, mut report: RunReport) -> RunReport {
        let risk = self.context.plan.entry.spec.risk;
        let left = match report.outcome {
            _ if !report.flags.is_empty() => Some("it is flagged".to_owned()),
            RunOutcome::Proven if risk != Risk::Low => Some(format!("its risk is {risk}")),
            RunOutcome::Proven => None,
            _ => Some("it is unproven".to_owned()),
        };
        let RunContext { runner, plan, lease, .. } = self.context;
        let accepted = left.map_or_else(
            || runner.accept(&runner.unattended, plan, lease, &Request::default(), true),
            |why| Err(Error::refused(Code::MayAccept, why)),
        );
        match accepted {
            Ok(archived) => {
                (report.accepted, report.commit, report.hint) = (true, archived.commit, "`git show`".into())
            }
            Err(error) if matches!(error.code, Code::MayAccept | Code::DependenciesMet | Code::HumanOnly) => {
                report.reason += &format!("; left for a person: {error}");
            }
            Err(error) => return report.failed_afterwards(error),
        }
        report
    }
}
