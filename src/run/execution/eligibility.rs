//! Whether a spec may run now.

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::factory::{Factory, lifecycle};
use crate::host::git::Repository;
use crate::run::RunRequest;
use crate::run::planning::stack;
use crate::run::planning::stack::StackBase;
use crate::run::status::journal::RunStore;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Candidate, LastRun, Trace, Work};

/// Reads a spec's standing, and changes nothing.
pub struct Eligibility<'a> {
    pub factory: &'a Factory,
    pub repository: &'a Repository,
    pub store: &'a RunStore,
    pub request: &'a RunRequest,
}

impl Eligibility<'_> {
    /// The guards of a named spec in the inbox are left to the lifecycle, which records its refusal.
    pub fn check(&self, entry: &Entry, queue: &Queue, named: bool) -> Result<()> {
        let id = &entry.require_valid()?.spec.id;
        let republishes = named && self.request.options.delivery.is_some();
        if let Some(publication) = queue.publication(id) {
            return if republishes && !publication.is_unsettled() { Ok(()) } else { Err(publication.obstacle()) };
        }
        let trace = Trace::read(&queue.project, id)?;
        let refusal = |code: Code, why: String, next: &str| {
            Err(Error::refused(code, why).hint(format!("run `{}`", id.command(next))))
        };
        if let Some(question) = trace.open_question() {
            return refusal(Code::NeedsHuman, format!("it waits for an answer: {question}"), "grill");
        }
        let unfinished = || {
            Ok::<_, Error>(
                self.store
                    .latest(&trace)?
                    .is_some_and(|journal| journal.is_resumable() && (named || !journal.cancelled)),
            )
        };
        match entry.state {
            State::Archive => refusal(Code::Settled, "it is archived".into(), "show"),
            State::Inbox if named => Ok(()),
            State::Inbox => {
                let asked_for = self
                    .request
                    .options
                    .agent
                    .as_ref()
                    .map(|agent| agent.resolve(&self.factory.settings))
                    .transpose()?;
                let blocker = lifecycle::blockers_if(entry, queue, self.request.options.stack).into_iter().next();
                let obstacle = blocker.or_else(|| {
                    self.factory.wrong_agent(entry, asked_for.as_ref().filter(|agent| agent.typed_line().is_none()))
                });
                obstacle.map_or(Ok(()), |failure| Err(failure.into()))
            }
            _ if unfinished()? => Ok(()),
            State::Active if named || trace.was_sent_back() => Ok(()),
            State::Active if self.request.rebase && self.is_stale(entry, queue, &trace)? => Ok(()),
            State::Active => {
                match LastRun::of(&queue.project, self.repository, &trace).and_then(|last| last.record.outcome) {
                    Some(outcome) => refusal(Code::Tried, format!("its last run ended as {outcome}"), "run"),
                    None => refusal(Code::Taken, "it was dispatched to your checkout".into(), "run"),
                }
            }
            State::Review if matches!(Work::of(&queue.project, &trace), Work::Checkout) => {
                refusal(Code::Settled, "it waits in review".into(), "archive --accepted")
            }
            State::Review if republishes || (named && self.request.rebase) => Ok(()),
            State::Review
                if (self.request.rebase || self.request.options.stack) && self.is_stale(entry, queue, &trace)? =>
            {
                Ok(())
            }
            State::Review => refusal(Code::Settled, "it waits in review".into(), "archive --accepted"),
        }
    }

    /// Whether its candidate, or what that stands on, has changed since it was checked.
    fn is_stale(&self, entry: &Entry, queue: &Queue, trace: &Trace) -> Result<bool> {
        let Work::Candidate(work) = Work::of(&queue.project, trace) else { return Ok(false) };
        let Candidate { base, commit, stacked_on, .. } = work.candidate();
        let stack_base =
            StackBase::of(&entry.spec, queue, self.repository, self.request.options.stack || !stacked_on.is_empty())?;
        Ok(work.tip != *commit || !stack::same_code(queue, self.repository, base, &stack_base.commit)?)
    }
}
