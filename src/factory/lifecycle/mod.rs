//! The life of a spec: its definition, and the guards that the definition leaves to this program.

use std::sync::LazyLock;

use crate::base::code::Code;
use crate::base::{embedded, text};
use crate::config::settings::Acceptors;
use crate::engine::{Actor, Definition, Failure, Guard};
use crate::proof::Verdict;
use crate::spec::{Intent, Risk, Spec};
use crate::store::queue::{Entry, Queue, State};

pub const FILE: &str = "spec-lifecycle.yaml";

pub static DEFINITION: LazyLock<Definition> =
    LazyLock::new(|| Definition::parse(embedded::CATALOG.text(FILE)).expect("the built-in definition is valid"));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Act {
    Dispatch,
    Review,
    Reject,
    Archive,
    Withdraw,
    Amend,
}

impl Act {
    pub fn signal(self) -> &'static str {
        match self {
            Self::Dispatch => "dispatch",
            Self::Review => "review",
            Self::Reject => "reject",
            Self::Archive => "archive",
            Self::Withdraw => "withdraw",
            Self::Amend => "amend",
        }
    }
}

/// Who acts, and whether from inside an agent that the factory itself started.
#[derive(Debug, Clone, Copy)]
pub struct Caller {
    pub actor: Actor,
    pub inside_a_run: bool,
}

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
    /// Why only a person may accept the spec's candidate.
    pub doubt: Option<&'a str>,
}

type Judgement = Result<(), (String, String)>;

pub fn judge(guard: &Guard, entry: &Entry, queue: &Queue, facts: &Facts<'_>) -> Option<Result<(), Failure>> {
    let spec = &entry.spec;
    let judgement = match guard.id.as_str() {
        "intent-unchanged" => intent_unchanged(spec, facts.dispatched_intent),
        "reason-given" => {
            let given = facts.reason.is_some_and(|reason| !reason.trim().is_empty());
            require(given, || ("it needs a reason".into(), "add `--reason TEXT`".into()))
        }
        "may-accept" => may_accept(spec, facts),
        "checks-green" => checks_green(spec, &facts.checks),
        _ => judge_readiness(guard, spec, queue, facts.stacks)?,
    };
    Some(judgement.map_err(|fault| failure(guard, fault)))
}

fn failure(guard: &Guard, (message, hint): (String, String)) -> Failure {
    Failure { guard: Code::of_guard(&guard.id), message, hint }
}

fn require(holds: bool, fault: impl FnOnce() -> (String, String)) -> Judgement {
    if holds { Ok(()) } else { Err(fault()) }
}

fn judge_readiness(guard: &Guard, spec: &Spec, queue: &Queue, stacks: bool) -> Option<Judgement> {
    let grill = |message: &str| (message.to_owned(), format!("run `{}`", spec.id.command("grill")));
    Some(match guard.id.as_str() {
        "grilled" => require(spec.gate.is_passed(), || grill("it is not grilled")),
        "has-criteria" => require(!spec.criteria.is_empty(), || grill("it has no acceptance criteria")),
        "has-check" => require(!spec.verification.is_missing(), || grill("it has no check")),
        "dependencies-met" => dependencies_met(spec, queue, stacks),
        _ => return None,
    })
}

fn dependencies_met(spec: &Spec, queue: &Queue, stacks: bool) -> Judgement {
    let unmet = spec.depends_on.iter().find_map(|name| match queue.state_of(name) {
        Some((_, State::Archive)) => None,
        Some((_, State::Review)) if stacks => None,
        Some((id, state)) => Some((
            format!("it waits for {id}, which is in {state}"),
            format!("finish that first: `{}`", id.command("show")),
        )),
        None => Some((format!("it depends on `{name}`, which does not exist"), "correct its `depends_on`".into())),
    });
    unmet.map_or(Ok(()), Err)
}

fn intent_unchanged(spec: &Spec, dispatched: Option<&Intent>) -> Judgement {
    let now = spec.intent();
    let Some(dispatched) = dispatched.filter(|dispatched| dispatched.digest != now.digest) else { return Ok(()) };
    Err((
        format!("its intent changed since dispatch ({})", dispatched.changed_parts(&now)),
        format!("undo the edit, or have a person run `{}`", spec.id.command("amend --reason TEXT")),
    ))
}

fn may_accept(spec: &Spec, facts: &Facts<'_>) -> Judgement {
    let reason = if facts.caller.inside_a_run {
        "an agent that the factory started accepts nothing".to_owned()
    } else if facts.caller.actor == Actor::Human {
        return Ok(());
    } else if facts.acceptors == Acceptors::Human {
        "the settings let only a human accept".to_owned()
    } else if spec.risk == Risk::High {
        "only a human accepts a high-risk spec".to_owned()
    } else if spec.verification.is_manual() {
        "only a human accepts a spec that is verified by hand".to_owned()
    } else if let Some(doubt) = facts.doubt {
        format!("only a human accepts a candidate that {doubt}")
    } else {
        return Ok(());
    };
    Err((reason, format!("ask a person to run `{}`", spec.id.command("archive --accepted"))))
}

fn checks_green(spec: &Spec, checks: &Checks<'_>) -> Judgement {
    let verify = spec.id.command("verify");
    match checks {
        _ if spec.verification.is_missing() => Err((
            "it has no check".into(),
            format!("add one under `verification`, then run `{}`", spec.id.command("amend --reason TEXT")),
        )),
        Checks::Ran(Verdict::Unknown) if spec.verification.is_manual() => Ok(()),
        Checks::NothingToJudge => Err((
            "it is verified by hand, and nothing has changed since dispatch".into(),
            "do the work first, or add `--waive checks-green --reason TEXT`".into(),
        )),
        Checks::NotYetRun | Checks::Ran(Verdict::Green) => Ok(()),
        Checks::Ran(Verdict::Red { number, of, receipt }) => Err((
            format!("check {number} of {of} failed\n{}", receipt.report(12)),
            format!("fix it, then run `{verify}`"),
        )),
        Checks::Ran(Verdict::Unknown) => {
            Err(("its checks have not passed on this tree".into(), format!("run `{verify}`")))
        }
    }
}

/// Why a spec cannot be dispatched. Empty for one that is ready, or past the inbox and sound.
pub fn blockers(entry: &Entry, queue: &Queue) -> Vec<Failure> {
    blockers_if(entry, queue, false)
}

pub fn blockers_if(entry: &Entry, queue: &Queue, stacks: bool) -> Vec<Failure> {
    let twin = || queue.twin(entry).map(|twin| crate::store::queue::duplicate(entry, &twin));
    if let Some(finding) = entry.spec.first_error().cloned().or_else(twin) {
        return vec![Failure {
            guard: finding.code.clone(),
            message: text::one_line(&finding.located()),
            hint: finding.hint,
        }];
    }
    if let Some(publication) = queue.publication(&entry.spec.id) {
        return vec![publication.obstacle().into()];
    }
    let dispatch = DEFINITION.transition(entry.state.name(), Act::Dispatch.signal());
    let failed =
        |guard: &Guard| judge_readiness(guard, &entry.spec, queue, stacks)?.err().map(|fault| failure(guard, fault));
    dispatch.iter().flat_map(|transition| &transition.guards).filter_map(failed).collect()
}

/// The ids in `depends_on` that are not archived.
pub fn unmet_dependencies(entry: &Entry, queue: &Queue) -> Vec<String> {
    let unmet = |name: &String| match queue.state_of(name) {
        Some((_, State::Archive)) => None,
        Some((id, _)) => Some(id.to_string()),
        None => Some(name.clone()),
    };
    entry.spec.depends_on.iter().filter(|_| entry.state != State::Archive).filter_map(unmet).collect()
}
