//! All that a person needs to judge one spec: each criterion with its evidence, the flags, the diff and the trace.

use serde::Serialize;

use super::evidence::{Evidence, Proved};
use super::patch::FileDiff;
use super::{Card, Tone, patch};
use crate::agent::CriterionOpinion;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::paths::ProjectPath;
use crate::base::text;
use crate::engine::EventKind;
use crate::factory::prompt::{CheckStatus, Diff};
use crate::factory::{Factory, grill};
use crate::proof::rules::Flag;
use crate::spec;
use crate::spec::Check;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Effort, Event, Trace, Work};

#[derive(Debug, Serialize)]
pub struct SpecDetail {
    #[serde(flatten)]
    pub card: Card,
    pub path: ProjectPath,
    /// What a person should know before anything else.
    pub warnings: Vec<Warning>,
    /// What the evidence comes to.
    pub verdict: Option<(Tone, &'static str)>,
    pub criteria: Vec<Criterion>,
    pub checks: Vec<Proved>,
    pub decisions: Vec<String>,
    pub files: Vec<FileDiff>,
    pub truncated: bool,
    pub trace: Vec<Step>,
    pub effort: Effort,
    /// The next that the grill would ask, with its key.
    pub question: Option<(String, String)>,
    pub actions: Vec<Action>,
    /// Names this intent and this change, so that nobody accepts what they were not shown.
    pub seen: String,
    #[serde(skip)]
    pub markdown: String,
}

#[derive(Debug, Serialize)]
pub struct Warning {
    pub kind: String,
    pub message: String,
}

#[derive(Debug, Serialize)]
pub struct Criterion {
    pub text: String,
    pub reviewer: Option<CriterionOpinion>,
    /// Places in `checks`: those that it names in backticks, else all of the spec's own.
    pub checks: Vec<usize>,
}

#[derive(Debug, Serialize)]
pub struct Step {
    pub at: String,
    pub actor: String,
    pub signal: String,
    pub detail: String,
    pub refused: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Grill,
    Dispatch,
    Accept,
    Reject,
}

impl SpecDetail {
    pub fn of(factory: &Factory, name: &str) -> Result<Self> {
        let (project, queue) = (&factory.project, Queue::load(&factory.project));
        let entry = queue.resolve(name, &factory.cwd)?;
        let (spec, trace) = (&entry.spec, Trace::read(project, &entry.spec.id)?);
        let card = Card::of(&entry, &queue);
        // A run that has committed nothing yet has no change; what the checkout holds is not its work.
        let is_empty_run = entry.state == State::Active
            && trace.last_run().is_some()
            && matches!(Work::of(project, &trace), Work::Checkout);
        let diff = if is_empty_run { None } else { factory.diff_of(&entry, &trace)? };
        let evidence = Evidence::of(factory, &entry, &trace)?;
        let standing = (entry.state.is_under_way())
            .then(|| factory.standing(spec, &evidence.receipts, diff.as_ref().map(Diff::tree).as_ref()))
            .transpose()?;
        let own = spec.verification.checks();
        let others = evidence
            .receipts
            .iter()
            .map(|receipt| &receipt.run)
            .filter(|run| !own.iter().any(|check| check.run == **run));
        let runs = own.iter().map(|check| &check.run).chain(others);
        let criterion = |(number, text): (usize, &String)| Criterion {
            text: text::inert(text).into_owned(),
            reviewer: evidence.opinions.iter().find(|opinion| opinion.number == number).cloned(),
            checks: checks_for(text, own),
        };
        let may_accept = entry.state == State::Review || (entry.state == State::Active && trace.last_run().is_none());
        let may_ask = entry.state == State::Inbox || trace.open_question().is_some();
        let question =
            grill::to_ask(project, &entry)?.into_iter().next().filter(|_| may_ask && spec.first_error().is_none());
        let content = entry.text(project).map(|text| text.with_lf()).unwrap_or_default();

        Ok(Self {
            warnings: warnings(&entry, &trace, &evidence.flags),
            verdict: standing.filter(|_| may_accept).map(|standing| evidence.verdict(standing)),
            criteria: (1..).zip(&spec.criteria).map(criterion).collect(),
            checks: runs.map(|run| evidence.for_check(run, standing == Some(CheckStatus::Stale))).collect(),
            decisions: spec.gate.settled().map(|decision| text::inert(decision).into_owned()).collect(),
            files: diff.as_ref().map(|diff| patch::files(&diff.patch)).unwrap_or_default(),
            truncated: diff.as_ref().is_some_and(|diff| diff.truncated),
            trace: trace.events.iter().filter(|event| event.kind != EventKind::Completed).map(Step::of).collect(),
            effort: Effort::of(project, &trace),
            actions: actions(&card, question.is_some(), may_accept),
            question: question.map(|(key, wording)| (key.name(), text::inert(&wording).into_owned())),
            seen: seen(&entry, diff.as_ref()),
            markdown: text::inert(spec::body_of(&content)).into_owned(),
            path: entry.path,
            card,
        })
    }
}

fn seen(entry: &Entry, diff: Option<&Diff>) -> String {
    text::sha256(format!("{} {}", entry.spec.intent().digest, diff.map_or("", |diff| diff.to.as_str())))[..16]
        .to_owned()
}

fn checks_for(criterion: &str, checks: &[Check]) -> Vec<usize> {
    let is_named = |place: &usize| {
        [&checks[*place].id, &checks[*place].run].iter().any(|name| criterion.contains(&format!("`{name}`")))
    };
    let named: Vec<usize> = (0..checks.len()).filter(is_named).collect();
    if named.is_empty() { (0..checks.len()).collect() } else { named }
}

fn warnings(entry: &Entry, trace: &Trace, flags: &[Flag]) -> Vec<Warning> {
    let warning =
        |kind: &str, message: &str| Warning { kind: kind.to_owned(), message: text::inert(message).into_owned() };
    let (now, faults) = (entry.spec.intent(), entry.spec.findings.iter().filter(|finding| finding.is_error()));
    let changed = trace.intent().filter(|then| entry.state != State::Inbox && then.digest != now.digest);
    (flags.iter().map(|flag| warning(&flag.kind.to_string(), &flag.message)))
        .chain(
            changed.map(|then| {
                warning("intent-changed", &format!("changed since dispatch: {}", then.changed_parts(&now)))
            }),
        )
        .chain(trace.waivers().iter().map(|waiver| warning("waived", &format!("{}: {}", waiver.guard, waiver.reason))))
        .chain(
            faults.map(|fault @ Finding { code, hint, .. }| {
                warning(code.as_str(), &format!("{}; {hint}", fault.located()))
            }),
        )
        .collect()
}

fn actions(card: &Card, has_question: bool, may_accept: bool) -> Vec<Action> {
    let is_decidable = card.state.is_under_way() && card.run_id.is_none();
    let offers = [
        (Action::Grill, has_question),
        (Action::Dispatch, card.state == State::Inbox && card.need.is_none() && card.tone == Tone::Good),
        (Action::Reject, is_decidable && !has_question),
        (Action::Accept, is_decidable && may_accept),
    ];
    offers.into_iter().filter(|(_, is_offered)| *is_offered).map(|(action, _)| action).collect()
}

impl Step {
    fn of(event: &Event) -> Self {
        let moved = event
            .from
            .as_ref()
            .zip(event.to.as_ref())
            .filter(|(from, to)| from != to)
            .map(|(from, to)| format!("{from} → {to}"));
        let words: Vec<&str> =
            [&moved, &event.message, &event.reason].into_iter().flatten().map(String::as_str).collect();
        let plain = |words: &str| text::one_line(&text::inert(words));
        Self {
            at: plain(&event.at),
            actor: event.actor.to_string(),
            signal: plain(&event.signal),
            detail: plain(&words.join(": ")),
            refused: event.kind == EventKind::Blocked,
        }
    }
}
