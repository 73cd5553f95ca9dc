//! Asks the lifecycle whether an act on a spec is allowed, and records a refusal.

use std::collections::BTreeMap;

use super::acceptance_facts::AcceptanceFacts;
use super::{LockedSpec, Request};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::TreeId;
use crate::base::text;
use crate::engine::{Actor, ApprovedTransition, Attempt, Circumstances, EventKind, Guard, Refusal};
use crate::factory::lifecycle;
use crate::factory::lifecycle::{Act, Caller, Checks, DEFINITION, Facts};
use crate::store::queue::{self, Entry, State};
use crate::store::record::{Event, LostRun};

impl LockedSpec<'_> {
    pub(super) fn actor(&self, request: &Request) -> Actor {
        if request.on_merge { Actor::Human } else { self.factory().caller.actor }
    }

    /// Asks the lifecycle. A refusal goes into the trace, and comes back as the error.
    pub fn decide(&mut self, act: Act, request: &Request, checks: Checks<'_>) -> Result<ApprovedTransition<'static>> {
        self.decide_on(None, act, request, checks)
    }

    /// The same, for work in the user's checkout that was checked as this tree.
    pub(super) fn decide_on(
        &mut self,
        checkout: Option<&TreeId>,
        act: Act,
        request: &Request,
        checks: Checks<'_>,
    ) -> Result<ApprovedTransition<'static>> {
        if matches!(act, Act::Dispatch | Act::Archive)
            && self.entry.state.is_under_way()
            && let Some(lost) =
                lifecycle::lost_dependency(&self.entry.spec, self.queue(), request.stacks || request.on_merge)
        {
            return self.refuse(act, lost.into());
        }
        let mut acceptance = AcceptanceFacts::default();
        if act == Act::Archive && self.entry.state != State::Archive {
            if let Some(shown) = &request.shown
                && let Some(difference) = self.differs_from(shown, checkout)?
            {
                return self.refuse(act, difference);
            }
            acceptance = self.acceptance_facts(request, checkout)?;
            // Only a person who names the work overrules its rejection.
            if let Some(reason) = &acceptance.rejection
                && (request.is_implied || request.on_merge)
            {
                return self.refuse(act, self.still_rejected(reason));
            }
        }
        match self.evaluate(act, request, checks, &acceptance) {
            Ok(approved) => {
                if act == Act::Archive
                    && let Some(cause) = self.undone_objection()
                {
                    return self.refuse(act, cause);
                }
                self.prepare_to_write()?;
                Ok(approved)
            }
            Err(refusal) => {
                let cause = self.explain(act, refusal);
                self.refuse(act, cause)
            }
        }
    }

    fn evaluate(
        &self,
        act: Act,
        request: &Request,
        checks: Checks<'_>,
        acceptance: &AcceptanceFacts,
    ) -> Result<ApprovedTransition<'static>, Refusal<'static>> {
        let factory = self.factory();
        let actor = self.actor(request);
        let state = self.entry.state.name();
        let signal = act.signal();
        let attempt = Attempt {
            state,
            signal: signal.as_str(),
            actor,
            waive: request.waive.as_deref(),
            more_guards: &factory.team_guards.for_act(state, signal.as_str()),
        };
        let facts = Facts {
            caller: Caller { actor, ..factory.caller },
            acceptors: factory.settings.accept,
            reason: request.reason.as_deref(),
            dispatched_intent: self.trace.intent(),
            checks,
            stacks: request.stacks,
            doubt: acceptance.doubt.as_deref(),
            scope_violations: &acceptance.scope_violations,
        };
        let mut evidence = BTreeMap::new();
        if let Some(reason) = &request.reason {
            evidence.insert("reason".to_owned(), reason.clone());
        }
        let circumstances = Circumstances {
            actor,
            evidence: &evidence,
            ms_since_last_transition: Event::ms_since_last_transition(&self.trace.events),
        };
        DEFINITION.evaluate(&attempt, |guard: &Guard| {
            lifecycle::judge(guard, &self.entry.spec, self.queue(), &facts).or_else(|| guard.judge(&circumstances))
        })
    }

    /// Records that an act was refused for this cause, and returns the error for the user.
    pub fn refuse<T>(&mut self, act: Act, cause: Error) -> Result<T> {
        let mut event = self.event(EventKind::Blocked, act.signal());
        event.from = Some(self.entry.state.to_string());
        event.guard = Some(cause.code.to_string());
        event.message = cause.message.lines().next().map(str::to_owned);
        self.hold(event)?;
        let (first, rest) = cause.message.split_at(cause.message.find('\n').unwrap_or(cause.message.len()));
        let message = format!("cannot {} {}: {first} [{}]{rest}", act.signal(), self.entry.spec.id, cause.code);
        Err(Error { message, ..cause })
    }

    fn still_rejected(&self, reason: &str) -> Error {
        let id = &self.entry.spec.id;
        let why = format!("it was rejected, and has not been reworked since: {}", text::one_line(reason));
        let (rework, accept) = (id.command("run --rebase"), id.command("archive --accepted"));
        Error::refused(Code::Overruled, why).hint(format!("run `{rework}`, or accept it as it is with `{accept}`"))
    }

    /// Why work that looks ready is not: someone said no to it, in another work tree or before git undid the move.
    fn undone_objection(&self) -> Option<Error> {
        let objection = self.trace.undone_objection()?;
        let id = &self.entry.spec.id;
        let reason = text::one_line(objection.reason.as_deref().unwrap_or_default());
        let next = match self.trace.last_run() {
            Some(_) => id.command("run"),
            None => format!("{} {}", id.command(&format!("{} --reason", objection.signal)), text::shell_word(&reason)),
        };
        let why = format!("a `{}` that this checkout's files lack still stands: {reason}", objection.signal);
        Some(Error::refused(Code::Reverted, why).hint(format!("run `{next}`")))
    }

    fn has_lost_its_run(&self) -> bool {
        matches!(LostRun::of(&self.factory().project, &self.entry.spec, &self.trace), Ok(Some(_)))
    }

    fn explain(&self, act: Act, refusal: Refusal<'_>) -> Error {
        let Entry { spec, state, .. } = &self.entry;
        match refusal {
            Refusal::Guard(failure) => match queue::later_text(&self.factory().project, &self.entry) {
                Some(later) => Error::from(failure).hint(later.hint),
                None => failure.into(),
            },
            Refusal::NoTransition => Error::refused(Code::WrongState, format!("it is in {state}")).hint(match state {
                State::Inbox if self.has_lost_its_run() => {
                    format!("git undid its run; `{}` finds the work", spec.id.command("run"))
                }
                State::Inbox => format!("run `{}` first", spec.id.command("dispatch --stage")),
                State::Archive => format!(
                    "write a new spec, or undo its acceptance with `{}`",
                    spec.id.command("reopen --reason TEXT")
                ),
                State::Active | State::Review => {
                    format!("send it back with `{}`", spec.id.command("reject --reason TEXT"))
                }
            }),
            Refusal::Actor(transition) => {
                let message = transition.only_allowed(self.factory().caller.actor);
                Error::refused(Code::Actor, message)
                    .hint(format!("ask a person to run `{}`", spec.id.command(act.signal().as_str())))
            }
            Refusal::WaiverNeedsHuman => {
                Error::refused(Code::Actor, "only a human may waive a guard").hint("satisfy the guard, or ask a person")
            }
            Refusal::WaiverOfUnknownGuard(transition) => {
                let guards: Vec<&str> = transition.guards.iter().map(|guard| guard.id.as_str()).collect();
                Error::usage(Code::UnknownGuard, "it has no such guard")
                    .hint(format!("waive one of: {}", guards.join(", ")))
            }
        }
    }
}
