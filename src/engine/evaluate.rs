//! Decides one attempt at a transition. The caller judges each guard, and applies the result.

use super::guard::Severity;
use super::{Actor, Definition, EventKind, Failure, Guard, Transition};

/// An actor's request to move a loop on from a state.
pub struct Attempt<'a> {
    pub state: &'a str,
    pub signal: &'a str,
    pub actor: Actor,
    /// One guard that a human passes by their own word.
    pub waive: Option<&'a str>,
    /// Guards that are judged after the transition's own.
    pub more_guards: &'a [Guard],
}

/// A transition that may be taken.
#[derive(Debug)]
pub struct ApprovedTransition<'d> {
    pub transition: &'d Transition,
    /// Soft guards that failed.
    pub warnings: Vec<Failure>,
    /// The hard guard that failed and was waived.
    pub waived: Option<Failure>,
    /// The event that ends the loop, if this transition does.
    pub ending: Option<EventKind>,
}

/// Why an attempt may not go ahead.
#[derive(Debug)]
pub enum Refusal<'d> {
    NoTransition,
    Actor(&'d Transition),
    WaiverNeedsHuman,
    WaiverOfUnknownGuard(&'d Transition),
    Guard(Failure),
}

impl Definition {
    /// The transition that a signal asks for in a state: the one with that id, or else the first with that signal.
    pub fn transition(&self, state: &str, signal: &str) -> Option<&Transition> {
        if self.state(state)?.is_terminal {
            return None;
        }
        let leaving = || self.transitions.iter().filter(|transition| transition.from == state);
        leaving()
            .find(|transition| transition.id == signal)
            .or_else(|| leaving().find(|transition| transition.signal() == signal))
    }

    /// Judges the guards in order, and stops at the first hard one that fails. `judge` returns
    /// `None` for a guard that it cannot evaluate, which counts as failed.
    pub fn evaluate(
        &self,
        attempt: &Attempt<'_>,
        mut judge: impl FnMut(&Guard) -> Option<Result<(), Failure>>,
    ) -> Result<ApprovedTransition<'_>, Refusal<'_>> {
        let transition = self.transition(attempt.state, attempt.signal).ok_or(Refusal::NoTransition)?;
        if !transition.allowed_actors.contains(&attempt.actor) {
            return Err(Refusal::Actor(transition));
        }
        if let Some(waived) = attempt.waive {
            if attempt.actor != Actor::Human {
                return Err(Refusal::WaiverNeedsHuman);
            }
            if !transition.guards.iter().chain(attempt.more_guards).any(|guard| guard.id == waived) {
                return Err(Refusal::WaiverOfUnknownGuard(transition));
            }
        }
        let ending = self.ending_at(&transition.to);
        let mut approved = ApprovedTransition { transition, warnings: Vec::new(), waived: None, ending };
        for guard in transition.guards.iter().chain(attempt.more_guards) {
            let failure = match judge(guard) {
                Some(Ok(())) => continue,
                Some(Err(failure)) => failure,
                None => unevaluated(guard),
            };
            match guard.severity {
                Severity::Soft => approved.warnings.push(failure),
                Severity::Hard if attempt.waive == Some(&guard.id) => approved.waived = Some(failure),
                Severity::Hard => return Err(Refusal::Guard(failure)),
            }
        }
        Ok(approved)
    }
}

fn unevaluated(guard: &Guard) -> Failure {
    guard.failure(format!("nothing can evaluate `{}`", guard.id), "remove the guard from the definition".into())
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;
    use proptest::prelude::*;

    use super::*;

    const DOOR: &str = "
states: [{id: shut}, {id: open}, {id: broken, isTerminal: true, isError: true}]
initialState: shut
transitions:
  - id: unlock
    from: shut
    to: open
    allowedActors: [human, system]
    guards: [{id: key, severity: hard}, {id: oiled, severity: soft}, {id: daytime, severity: hard}]
  - {id: kick-shut, signal: kick, from: shut, to: broken, actors: [ai-agent]}
  - {id: mend, from: broken, to: shut, actors: [ai-agent]}
";

    #[test]
    fn a_terminal_error_state_fails_the_loop_and_nothing_leaves_it() {
        let door = Definition::parse(DOOR).unwrap();
        let attempt = |state, signal| {
            door.evaluate(&Attempt { state, signal, actor: Actor::AiAgent, waive: None, more_guards: &[] }, |_| None)
        };
        assert_eq!(attempt("shut", "kick").unwrap().ending, Some(EventKind::Failed));
        assert!(matches!(attempt("broken", "mend"), Err(Refusal::NoTransition)));
    }

    #[test]
    fn a_bad_value_is_reported_at_its_line() {
        let finding = Definition::parse(&DOOR.replace("system", "robot")).unwrap_err();
        assert_eq!(finding.line, 8);
        assert!(finding.message.contains("robot"));
        assert_eq!(Definition::parse(&DOOR.replace("to: open", "to: ajar")).unwrap_err().code, "unknown-state");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn only_an_allowed_actor_passes_and_only_a_human_waives(
            actor in prop::sample::select(Actor::value_variants()),
            verdicts: [Option<bool>; 3],
            waive in prop::option::of(Just("key")),
        ) {
            let door = Definition::parse(DOOR).unwrap();
            let mut remaining = verdicts.into_iter();
            let result = door.evaluate(&Attempt { state: "shut", signal: "unlock", actor, waive, more_guards: &[] }, |guard| {
                remaining.next().flatten().map(|passes| if passes { Ok(()) } else { Err(unevaluated(guard)) })
            });
            let [key, oiled, daytime] = verdicts.map(|verdict| verdict == Some(true));
            let may_act = actor == Actor::Human || (actor == Actor::System && waive.is_none());
            prop_assert_eq!(result.is_ok(), may_act && (key || waive.is_some()) && daytime);
            if let Ok(approved) = result {
                prop_assert_eq!(approved.warnings.is_empty(), oiled);
                prop_assert_eq!(approved.waived.is_none(), key);
            }
        }
    }
}
