//! The guards that the definition leaves to this program.

use super::dependencies::dropped_dependency;
use super::{Caller, UnmetDependency};
use crate::base::code::Code;
use crate::config::settings::Acceptors;
use crate::engine::{Actor, Failure, Guard};
use crate::proof::Verdict;
use crate::spec::{Intent, Risk, Spec};
use crate::store::queue::Queue;

/// What is known of a spec's checks.
pub enum Checks<'a> {
    /// They will run if every other guard passes.
    NotYetRun,
    Ran(Verdict<'a>),
    /// The spec is manual, and there is no change for a person to judge.
    NothingToJudge,
}

/// What guards on a spec that is under way are judged by.
pub struct Facts<'a> {
    pub caller: Caller,
    pub acceptors: Acceptors,
    pub reason: Option<&'a str>,
    pub dispatched_intent: Option<&'a Intent>,
    pub checks: Checks<'a>,
    /// A dependency in review is enough, since the work will start from its candidate.
    pub stacks: bool,
    /// The work that only a person may accept, if the spec's is such: "a candidate that is flagged".
    pub doubt: Option<&'a str>,
    /// A sentence for each change that the spec's scope forbids.
    pub scope_violations: &'a [String],
}

/// Why a guard does not pass, and the way out.
struct Objection {
    message: String,
    hint: String,
}

impl Objection {
    fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: hint.into() }
    }

    fn by(self, guard: Code) -> Failure {
        Failure { guard, message: self.message, hint: self.hint }
    }
}

/// Judges any built-in guard. `None` for one that is not this program's to judge.
pub fn judge(guard: &Guard, spec: &Spec, queue: &Queue, facts: &Facts<'_>) -> Option<Result<(), Failure>> {
    let code = Code::of_guard(&guard.id);
    let judgement = match code {
        Code::IntentUnchanged => intent_unchanged(spec, facts.dispatched_intent),
        Code::ReasonGiven => reason_given(facts.reason),
        Code::MayAccept => may_accept(spec, facts),
        Code::Scope => in_scope(spec, facts.scope_violations),
        Code::ChecksGreen => checks_green(spec, &facts.checks),
        _ => return judge_readiness(guard, spec, queue, facts.stacks),
    };
    Some(judgement.map_err(|objection| objection.by(code)))
}

/// Judges a guard that needs only the queue. `None` for any other.
pub fn judge_readiness(guard: &Guard, spec: &Spec, queue: &Queue, stacks: bool) -> Option<Result<(), Failure>> {
    let code = Code::of_guard(&guard.id);
    let judgement = match code {
        Code::Grilled => grilled(spec),
        Code::HasCriteria => has_criteria(spec),
        Code::HasCheck => has_check(spec),
        Code::DependenciesMet => dependencies_met(spec, queue, stacks),
        _ => return None,
    };
    Some(judgement.map_err(|objection| objection.by(code)))
}

fn grilled(spec: &Spec) -> Result<(), Objection> {
    if spec.gate.is_passed() { Ok(()) } else { Err(needs_grill(spec, "it is not grilled")) }
}

fn has_criteria(spec: &Spec) -> Result<(), Objection> {
    if spec.criteria.is_empty() { Err(needs_grill(spec, "it has no acceptance criteria")) } else { Ok(()) }
}

fn has_check(spec: &Spec) -> Result<(), Objection> {
    if spec.verification.is_missing() { Err(needs_grill(spec, "it has no check")) } else { Ok(()) }
}

fn needs_grill(spec: &Spec, message: &str) -> Objection {
    Objection::new(message, format!("run `{}`", spec.id.command("grill")))
}

fn dependencies_met(spec: &Spec, queue: &Queue, stacks: bool) -> Result<(), Objection> {
    match UnmetDependency::all(spec, queue).find(|unmet| !(stacks && unmet.is_in_review())) {
        None => Ok(()),
        Some(UnmetDependency::Open { id, state }) => Err(Objection::new(
            format!("it waits for {id}, which is in {state}"),
            format!("finish that first: `{}`", id.command("show")),
        )),
        Some(UnmetDependency::Missing(name)) if queue.dropped_entry(&name).is_some() => {
            let Failure { message, hint, .. } = dropped_dependency(spec, &name);
            Err(Objection::new(message, hint))
        }
        Some(UnmetDependency::Missing(name)) => {
            Err(Objection::new(format!("it depends on `{name}`, which does not exist"), "correct its `depends_on`"))
        }
    }
}

fn intent_unchanged(spec: &Spec, dispatched: Option<&Intent>) -> Result<(), Objection> {
    let Some(dispatched) = dispatched else { return Ok(()) };
    let Some(parts) = dispatched.changed_parts(&spec.intent()) else { return Ok(()) };
    Err(Objection::new(
        format!("its intent changed since dispatch ({parts})"),
        format!("undo the edit, or have a person run `{}`", spec.id.command("amend --reason TEXT")),
    ))
}

fn reason_given(reason: Option<&str>) -> Result<(), Objection> {
    match reason {
        Some(reason) if !reason.trim().is_empty() => Ok(()),
        _ => Err(Objection::new("it needs a reason", "add `--reason TEXT`")),
    }
}

/// Whether an actor may accept work in the checkout only once the judge has found it proven and unflagged.
pub fn needs_judgement(actor: Actor, acceptors: Acceptors) -> bool {
    actor == Actor::AiAgent || (actor != Actor::Human && acceptors == Acceptors::Proven)
}

/// Why no work on this spec, however good, may be accepted by anyone but a human.
pub fn why_only_a_human(spec: &Spec, acceptors: Acceptors) -> Option<&'static str> {
    if acceptors == Acceptors::Human {
        Some("the settings let only a human accept")
    } else if spec.risk == Risk::High {
        Some("only a human accepts a high-risk spec")
    } else if spec.verification.is_manual() {
        Some("only a human accepts a spec that is verified by hand")
    } else {
        None
    }
}

fn may_accept(spec: &Spec, facts: &Facts<'_>) -> Result<(), Objection> {
    let accept = spec.id.command("archive --accepted");
    let reason = if facts.caller.inside_a_run {
        "an agent that the factory started accepts nothing".to_owned()
    } else if facts.caller.actor == Actor::Human {
        return Ok(());
    } else if let Some(reason) = why_only_a_human(spec, facts.acceptors) {
        reason.to_owned()
    } else if matches!(facts.checks, Checks::Ran(Verdict::Red { .. })) {
        // The guard for the checks shows what failed, which says more than that the work is not proven.
        return Ok(());
    } else if let Some(doubt) = facts.doubt {
        format!("only a human accepts {doubt}")
    } else {
        return Ok(());
    };
    Err(Objection::new(reason, format!("ask a person to run `{accept}`")))
}

fn in_scope(spec: &Spec, violations: &[String]) -> Result<(), Objection> {
    let Some(first) = violations.first() else { return Ok(()) };
    let message = match violations.len() - 1 {
        0 => first.clone(),
        more => format!("{first}, and its scope forbids {more} more of its changes"),
    };
    let waive = spec.id.command("archive --accepted --waive scope --reason TEXT");
    Err(Objection::new(message, format!("undo that, or have a person run `{waive}`")))
}

fn checks_green(spec: &Spec, checks: &Checks<'_>) -> Result<(), Objection> {
    if spec.verification.is_missing() {
        let hint = format!("add one under `verification`, then run `{}`", spec.id.command("amend --reason TEXT"));
        return Err(Objection::new("it has no check", hint));
    }
    let verify = spec.id.command("verify");
    match checks {
        Checks::NotYetRun | Checks::Ran(Verdict::Green) => Ok(()),
        Checks::Ran(Verdict::Unknown) if spec.verification.is_manual() => Ok(()),
        Checks::Ran(Verdict::Unknown) => {
            Err(Objection::new("its checks have not passed on this tree", format!("run `{verify}`")))
        }
        Checks::Ran(Verdict::Red { number, of, receipt }) => Err(Objection::new(
            format!("check {number} of {of} failed\n{}", receipt.report(12)),
            format!("fix it, then run `{verify}`"),
        )),
        Checks::NothingToJudge => Err(Objection::new(
            "it is verified by hand, and nothing has changed since dispatch",
            "do the work first, or add `--waive checks-green --reason TEXT`",
        )),
    }
}
