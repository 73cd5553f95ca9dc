//! The grill: the next open question on a spec, and saving a person's answers into it.

use std::collections::HashMap;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::{embedded, text, yaml};
use crate::config::project::Project;
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::{Factory, Request};
use crate::host::fs;
use crate::proof::toolchain::Toolchain;
use crate::proof::unrunnable;
use crate::spec::{Check, Spec, SpecId, Topic, edit, settles_nothing};
use crate::store::queue::{Entry, State};
use crate::store::record::Trace;

const ASKED: &str = "Asked: ";

static WORDING: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    yaml::parse(embedded::ADAPTERS.text("prompts/grill.yaml"), 1).and_then(|node| node.read()).unwrap_or_default()
});

/// A question's key, however it was typed: `Out of scope` is `out_of_scope`.
pub fn as_key(typed: &str) -> String {
    typed.trim().to_lowercase().replace(['-', ' '], "_")
}

/// The words of a question that the factory itself asks.
pub fn wording_of(name: &str) -> &'static str {
    WORDING.get(name).map_or("", String::as_str)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Topic(Topic),
    Criterion,
    Check,
    /// What an agent asked during a run.
    Question,
}

impl Key {
    fn all() -> impl Iterator<Item = Self> {
        Topic::ALL.into_iter().map(Self::Topic).chain([Self::Criterion, Self::Check, Self::Question])
    }

    pub fn name(self) -> String {
        match self {
            Self::Topic(topic) => topic.key(),
            Self::Criterion => "criterion".into(),
            Self::Check => "check".into(),
            Self::Question => "question".into(),
        }
    }

    pub fn parse(typed: &str) -> Result<Self> {
        let name = as_key(typed);
        Self::all().find(|key| key.name() == name).ok_or_else(|| {
            let names: Vec<String> = Self::all().map(Self::name).collect();
            Error::usage(Code::UnknownQuestion, format!("the grill has no question `{typed}`"))
                .hint(format!("use one of: {}", names.join(", ")))
        })
    }

    pub fn wording(self) -> &'static str {
        wording_of(&self.name())
    }

    /// Fails for an answer that settles nothing.
    pub fn accepts(self, answer: &str) -> Result<()> {
        let answer = answer.trim();
        let refusal = Error::usage(Code::NotAnAnswer, format!("`{answer}` does not settle `{}`", self.name()));
        if self == Self::Check && (Check::is_no_command(answer) || unrunnable::has_bad_syntax(answer)) {
            return Err(refusal.hint("give a line that the shell can read, not a placeholder; or say `manual`"));
        }
        if (self != Self::Check && settles_nothing(answer)) || Self::all().any(|key| key.wording() == answer) {
            let or_nothing = if self == Self::Topic(Topic::OutOfScope) { ", or say `nothing`" } else { "" };
            return Err(refusal.hint(format!(
                "state a decision, not a placeholder or a question{or_nothing}; the spec can wait until there is one"
            )));
        }
        Ok(())
    }
}

fn open_questions(spec: &Spec) -> Vec<Key> {
    let is_open = |key: &Key| match key {
        Key::Topic(topic) => !spec.gate.is_passed() && spec.gate.answer(*topic).is_none(),
        Key::Criterion => spec.criteria.is_empty(),
        Key::Check => spec.verification.is_missing(),
        Key::Question => false,
    };
    Key::all().filter(is_open).collect()
}

/// Saves all of the answers or none, and marks the grill completed once the six are in.
pub fn answer(factory: &Factory, name: &str, answers: &[(Key, String)]) -> Result<Entry> {
    for (key, answer) in answers {
        key.accepts(answer)?;
    }
    if let [(Key::Question, answer)] = answers {
        return answer_the_agent(factory, name, answer);
    }
    write_down(factory, name, answers)
}

/// Writes answers into a spec as they are. The checks among them take the place of those that it had.
pub fn write_down(factory: &Factory, name: &str, answers: &[(Key, String)]) -> Result<Entry> {
    let locked_queue = factory.locked_queue()?;
    let mut entry = locked_queue.queue.resolve(name, &factory.cwd)?;
    require_open(factory, &entry)?;
    if let Some(publication) = locked_queue.queue.publication(&entry.spec.id) {
        return Err(publication.obstacle());
    }
    let mut text = entry.text(&factory.project)?;
    let mut checks = Vec::new();
    for (key, answer) in answers {
        match key {
            Key::Topic(topic) => {
                if !entry.spec.gate.is_passed() {
                    edit::open_topics(&mut text);
                }
                edit::set_answer(&mut text, *topic, &text::inert(answer.trim()));
            }
            Key::Question => edit::add_decision(&mut text, &text::inert(answer.trim())),
            Key::Criterion => edit::add_criterion(&mut text, &text::inert(answer.trim())),
            Key::Check => {
                checks.push(answer.trim().to_owned());
                edit::set_list(&mut text, "verification", &checks);
            }
        }
        entry.spec = Spec::parse(&text.content, entry.stem());
    }
    if entry.spec.gate.all_answered() {
        edit::set_text(&mut text, "grill", "completed");
        entry.spec = Spec::parse(&text.content, entry.stem());
    }
    let lost = open_questions(&entry.spec).into_iter().any(|open| answers.iter().any(|(key, _)| *key == open));
    if lost || entry.spec.first_error().is_some() {
        return Err(Error::usage(
            Code::CannotEdit,
            format!("{} is laid out in a way that would lose the answer", entry.path),
        )
        .hint("mend what `loop-factory check` reports, or write the answer into the file"));
    }
    locked_queue.remove_stale_copies()?;
    fs::write(&factory.project.path(&entry.path), text.encode())?;
    Ok(entry)
}

/// Where a spec's grill stands.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Status {
    pub id: SpecId,
    pub done: bool,
    pub grilled: bool,
    pub key: Option<String>,
    pub question: Option<String>,
    pub remaining: usize,
    /// An answer to offer: for the check, the project's own test command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recommendation: Option<String>,
    /// What the person should know of the answers that were just saved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Status {
    pub fn of(project: &Project, entry: &Entry) -> Result<Self> {
        let open = to_ask(project, entry)?;
        let next = open.first();
        Ok(Self {
            id: entry.spec.id.clone(),
            done: open.is_empty(),
            grilled: entry.spec.gate.is_passed(),
            key: next.map(|(key, _)| key.name()),
            question: next.map(|(_, wording)| wording.clone()),
            remaining: open.len(),
            recommendation: next.and_then(|(key, _)| offer_for(*key, project)),
            warnings: Vec::new(),
        })
    }
}

/// The answer that can be offered without an agent.
pub fn offer_for(key: Key, project: &Project) -> Option<String> {
    if key == Key::Check { Toolchain::detect(&project.root).test } else { None }
}

/// Names each check that answers have replaced, and each new one whose program is not installed.
pub fn warnings_on(before: &Spec, after: &Spec) -> Vec<String> {
    let (old, new) = (before.verification.checks(), after.verification.checks());
    let is_among = |check: &Check, others: &[Check]| others.iter().any(|other| other.run == check.run);
    let mut warnings = Vec::new();
    for check in old.iter().filter(|check| !is_among(check, new)) {
        warnings.push(format!("this replaces the check `{}`; to keep several, give them in one command", check.run));
    }
    for check in new.iter().filter(|check| !is_among(check, old)) {
        for program in
            unrunnable::programs_on_the_path(&check.run).iter().filter(|name| !unrunnable::is_installed(name))
        {
            warnings.push(format!("the check `{}` cannot run here: `{program}` is not installed", check.run));
        }
    }
    warnings
}

/// Each open question with its wording: an agent's, if one waits for an answer, else the grill's own.
pub fn to_ask(project: &Project, entry: &Entry) -> Result<Vec<(Key, String)>> {
    Ok(match Trace::read(project, &entry.spec.id)?.open_question() {
        Some(question) => vec![(Key::Question, question.to_owned())],
        None => open_questions(&entry.spec).into_iter().map(|key| (key, key.wording().to_owned())).collect(),
    })
}

/// An agent's question and its answer, as a spec's grill holds them.
pub fn as_decision(question: &str, answer: &str) -> String {
    format!("{ASKED}{question} Answered: {answer}")
}

pub(super) fn was_asked_by_an_agent(decision: &str) -> bool {
    decision.starts_with(ASKED)
}

/// Answers an agent's question. That changes the spec's intent, so it is recorded as an amendment.
fn answer_the_agent(factory: &Factory, name: &str, answer: &str) -> Result<Entry> {
    let locked_queue = factory.locked_queue()?;
    let mut locked_spec = locked_queue.locked_spec(name)?;
    let id = locked_spec.entry.spec.id.clone();
    let Some(question) = locked_spec.trace.open_question() else {
        return Err(Error::refused(Code::NoQuestion, format!("no agent has an open question about {id}"))
            .hint(format!("run `{}`", id.command("show"))));
    };
    let decision = as_decision(question, &text::one_line(&text::inert(answer)));
    let request = Request { reason: Some(decision.clone()), ..Request::default() };
    let approved = locked_spec.decide(Act::Amend, &request, Checks::NotYetRun)?;
    let mut text = locked_spec.entry.text(&factory.project)?;
    edit::add_decision(&mut text, &decision);
    locked_spec.entry.spec = Spec::parse(&text.content, locked_spec.entry.stem());
    fs::write(&factory.project.path(&locked_spec.entry.path), text.encode())?;
    locked_spec.pass(&approved, &request, |_| {})?;
    Ok(locked_spec.entry)
}

/// Fails unless this caller may grill this spec.
pub fn require_open(factory: &Factory, entry: &Entry) -> Result<()> {
    let id = &entry.require_not_dropped()?.require_valid()?.spec.id;
    if factory.caller.inside_a_run {
        return Err(Error::refused(Code::Actor, "an agent that the factory started cannot answer the grill")
            .hint("record the open question for a person"));
    }
    if entry.state != State::Inbox {
        return Err(Error::refused(Code::WrongState, format!("cannot grill {id}: it is in {}", entry.state))
            .hint(format!("edit the spec, then run `{}`", id.command("amend --reason TEXT"))));
    }
    Ok(())
}
