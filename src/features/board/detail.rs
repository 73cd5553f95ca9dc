//! All that a person needs to judge one spec: each criterion with its evidence, the flags, the diff and the trace.

use serde::{Serialize, Serializer};

use super::card::Card;
use super::evidence::{CheckEvidence, Evidence, Verdict};
use super::patch::{FileDiff, Patch};
use super::setback::SetbackKind;
use super::warning::{Warning, WarningKind};
use crate::agent::CriterionOpinion;
use crate::base::error::Result;
use crate::base::paths::ProjectPath;
use crate::base::text;
use crate::config::project::Project;
use crate::engine::{Actor, EventKind};
use crate::factory::prompt::CheckStatus;
use crate::factory::{Factory, Shown, Summary, grill};
use crate::proof::Witness;
use crate::proof::judge::{CriterionStatus, NamedTest, Unpinned};
use crate::run::{Remedy, Stop};
use crate::spec;
use crate::spec::{Check, Spec};
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Effort, Event, Trace, Work};

#[derive(Debug, Serialize)]
pub struct SpecDetail {
    #[serde(flatten)]
    pub card: Card,
    pub path: ProjectPath,
    pub warnings: Vec<Warning>,
    pub verdict: Option<Verdict>,
    pub witnesses: Vec<Witness>,
    /// What its agent last said.
    pub last_words: Option<String>,
    pub unpinned: Vec<Unpinned>,
    pub criteria: Vec<Criterion>,
    pub checks: Vec<CheckEvidence>,
    pub decisions: Vec<String>,
    pub files: Vec<FileDiff>,
    /// Whether the lines of some file are left out.
    pub truncated: bool,
    pub trace: Vec<Step>,
    pub effort: Effort,
    /// The next question that the grill would ask.
    pub question: Option<Question>,
    /// Why its run stopped, and what to do about that.
    pub stop: Option<Stop>,
    /// What has happened to its work since that was judged.
    pub setback: Option<SetbackKind>,
    pub actions: Vec<Action>,
    /// A digest of `shown`, so that nobody accepts what they were not shown.
    pub seen: String,
    #[serde(skip)]
    pub shown: Shown,
    #[serde(skip)]
    pub markdown: String,
    #[serde(skip)]
    patch: Option<Patch>,
}

#[derive(Debug, Serialize)]
pub struct Criterion {
    pub text: String,
    pub reviewer: Option<CriterionOpinion>,
    /// The places in `checks` of those that it names in backticks, else of all the spec's own.
    pub checks: Vec<usize>,
    /// Only those that it names.
    pub named_checks: Vec<usize>,
    pub status: CriterionStatus,
    pub tests: Vec<NamedTest>,
}

/// A question of the grill. The page reads it as a pair.
#[derive(Debug, Clone)]
pub struct Question {
    pub key: String,
    pub wording: String,
}

impl Serialize for Question {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.key, &self.wording).serialize(serializer)
    }
}

/// One event of the trace, as a person reads it.
#[derive(Debug, Serialize)]
pub struct Step {
    pub at: String,
    pub actor: Actor,
    pub signal: String,
    pub detail: String,
    pub refused: bool,
}

/// What a board can offer to do with a spec.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Grill,
    Dispatch,
    Accept,
    Reject,
    Run,
    Tell,
    Cancel,
    Approve,
}

impl SpecDetail {
    pub fn of(factory: &Factory, name: &str) -> Result<Self> {
        let project = &factory.project;
        let queue = Queue::load(project);
        let entry = queue.resolve(name, &factory.cwd)?;
        let spec = &entry.spec;
        let trace = Trace::read(project, &spec.id)?;
        let card = Card::of(&entry, &queue);
        let work = Work::of(project, &trace);
        let setback = card.setback.as_ref().map(|setback| setback.kind);
        // With its branch gone, what the checkout holds is not its work.
        let patch = if setback == Some(SetbackKind::BranchLost) {
            None
        } else {
            patch_to_show(factory, &entry, &trace, &work)?
        };
        let tree = patch.as_ref().map(|patch| &patch.sides.to);
        let files = patch.as_ref().map(Patch::files).transpose()?.unwrap_or_default();
        let shown = factory.shown(&entry, &trace, &work, tree.cloned())?;
        let evidence = Evidence::of(factory, &entry, &trace)?;
        let check_status =
            if entry.state.is_under_way() { Some(factory.check_status(spec, &evidence.receipts, tree)?) } else { None };
        let is_offered = entry.state == State::Review || (entry.state == State::Active && trace.last_run().is_none());
        let may_accept = is_offered && !matches!(setback, Some(SetbackKind::BranchLost | SetbackKind::IntentChanged));
        let verdict = match check_status {
            // The card's note then says how it stands.
            Some(status) if may_accept && setback.is_none() => Some(evidence.verdict(status)),
            _ => None,
        };
        let question = next_question(project, &entry, &trace)?;
        let summary = Summary::of(&entry, &queue);
        let stop = Stop::of(project, &summary);
        let run_actions = run_actions(&card, &summary, stop.as_ref());
        let mut warnings = Warning::all(&entry, &trace, &evidence.flags);
        // The card says this one, with the way out.
        warnings.retain(|warning| setback.is_none() || !matches!(warning.kind, WarningKind::IntentChanged));
        // A spec whose file cannot be read is still shown, and its warnings say why.
        let content = entry.text(project).map(|text| text.with_lf()).unwrap_or_default();

        Ok(Self {
            warnings,
            verdict,
            witnesses: evidence.witnesses.clone(),
            last_words: evidence.last_words.as_deref().map(|words| text::inert(words).into_owned()),
            unpinned: evidence.measures.unpinned.clone(),
            criteria: criteria(spec, &evidence),
            checks: evidence.for_checks(spec.verification.checks(), check_status == Some(CheckStatus::Stale)),
            decisions: spec.gate.settled().map(|decision| text::inert(decision).into_owned()).collect(),
            truncated: files.iter().any(|file| file.folded.is_some()),
            files,
            trace: trace.events.iter().filter(|event| event.kind != EventKind::Completed).map(Step::of).collect(),
            effort: Effort::of(project, &trace),
            actions: [run_actions, actions(&card, question.is_some(), may_accept)].concat(),
            stop,
            setback,
            question,
            seen: shown.digest(),
            shown,
            markdown: text::inert(spec::body_of(&content)).into_owned(),
            path: entry.path,
            card,
            patch,
        })
    }

    /// The same, with the colours of its code.
    pub fn highlighted(mut self) -> Result<Self> {
        if let Some(patch) = &self.patch {
            patch.colour(&mut self.files)?;
        }
        Ok(self)
    }

    /// One file of a spec's change, with its lines and their colours. `None` if the spec has no change.
    pub fn file(factory: &Factory, name: &str, path: &str) -> Result<Option<FileDiff>> {
        let project = &factory.project;
        let entry = Queue::load(project).resolve(name, &factory.cwd)?;
        let trace = Trace::read(project, &entry.spec.id)?;
        let patch = patch_to_show(factory, &entry, &trace, &Work::of(project, &trace))?;
        patch.map(|patch| patch.file(path)).transpose()
    }
}

/// The spec's change. A run that has committed nothing yet has none: what the checkout holds is not its work.
fn patch_to_show(factory: &Factory, entry: &Entry, trace: &Trace, work: &Work) -> Result<Option<Patch>> {
    if matches!(work, Work::Checkout) && entry.state == State::Active && trace.last_run().is_some() {
        return Ok(None);
    }
    let Ok(repository) = factory.project.repository() else { return Ok(None) };
    let sides = factory.sides_of(&repository, entry, trace, work)?;
    Ok(sides.map(|sides| Patch::between(&factory.project, repository, sides)))
}

fn next_question(project: &Project, entry: &Entry, trace: &Trace) -> Result<Option<Question>> {
    let Some((key, wording)) = grill::to_ask(project, entry)?.into_iter().next() else { return Ok(None) };
    let may_ask = entry.state == State::Inbox || trace.open_question().is_some();
    if !may_ask || entry.spec.first_error().is_some() {
        return Ok(None);
    }
    Ok(Some(Question { key: key.name(), wording: text::inert(&wording).into_owned() }))
}

fn criteria(spec: &Spec, evidence: &Evidence) -> Vec<Criterion> {
    let mut criteria = Vec::new();
    for (number, wording) in (1..).zip(&spec.criteria) {
        let judged = evidence.measures.criteria.iter().find(|judged| judged.text == *wording);
        let named_checks = checks_for(wording, spec.verification.checks());
        let all_checks = (0..spec.verification.checks().len()).collect();
        criteria.push(Criterion {
            text: text::inert(wording).into_owned(),
            reviewer: evidence.opinions.iter().find(|opinion| opinion.number == number).cloned(),
            checks: if named_checks.is_empty() { all_checks } else { named_checks.clone() },
            named_checks,
            status: judged.map_or(CriterionStatus::Unlinked, |judged| judged.status),
            tests: judged.map(|judged| judged.evidence.clone()).unwrap_or_default(),
        });
    }
    criteria
}

fn checks_for(criterion: &str, checks: &[Check]) -> Vec<usize> {
    let quotes = |name: &str| criterion.contains(&format!("`{name}`"));
    (0..checks.len()).filter(|&place| quotes(&checks[place].id) || quotes(&checks[place].run)).collect()
}

fn actions(card: &Card, has_question: bool, may_accept: bool) -> Vec<Action> {
    let is_decidable = card.state.is_under_way() && card.run_id.is_none();
    let offers = [
        (Action::Grill, has_question),
        (Action::Dispatch, card.may_dispatch),
        (Action::Reject, is_decidable && !has_question),
        (Action::Accept, is_decidable && may_accept),
    ];
    offers.into_iter().filter(|(_, is_offered)| *is_offered).map(|(action, _)| action).collect()
}

/// What can be done about its run.
fn run_actions(card: &Card, summary: &Summary<'_>, stop: Option<&Stop>) -> Vec<Action> {
    if card.run_id.is_some() {
        return vec![Action::Tell, Action::Cancel];
    }
    let has_run_before = card.state == State::Active && summary.run.is_some();
    if card.setback.as_ref().is_some_and(|setback| setback.kind == SetbackKind::RedOnceMerged) {
        return vec![Action::Run];
    }
    match stop.map(|stop| stop.remedy) {
        Some(Remedy::Answer) => Vec::new(),
        Some(Remedy::Approve) => vec![Action::Approve],
        Some(Remedy::Run | Remedy::Mend | Remedy::Redirect) => vec![Action::Run],
        None if card.may_dispatch || has_run_before => vec![Action::Run],
        None => Vec::new(),
    }
}

impl Step {
    fn of(event: &Event) -> Self {
        let mut parts = Vec::new();
        if let (Some(from), Some(to)) = (&event.from, &event.to)
            && from != to
        {
            parts.push(format!("{from} → {to}"));
        }
        parts.extend(event.message.clone());
        parts.extend(event.reason.clone());
        let plain = |words: &str| text::one_line(&text::inert(words));
        Self {
            at: plain(&event.at),
            actor: event.actor,
            signal: plain(event.signal.as_str()),
            detail: plain(&parts.join(": ")),
            refused: event.kind == EventKind::Blocked,
        }
    }
}
