//! What a planner is told: the idea, what the queue already holds, and all that has been said.

use serde::Serialize;

use super::facts::Fact;
use super::faults::MOST_SPECS;
use super::state::{Decision, Plan, Subject};
use super::writing;
use crate::base::error::Result;
use crate::base::text;
use crate::factory::{Factory, prompt};
use crate::proof::toolchain::Toolchain;
use crate::spec::{Risk, Topic};
use crate::store::attachments;
use crate::store::memory::Memory;
use crate::store::queue::{Entry, Queue};
use crate::store::record;

/// Of the open specs, and of the accepted ones. The planner can look for the rest in its checkout.
const MOST_LISTED: usize = 100;
const MAX_REPLY_CHARS: usize = 20_000;

/// What the factory knows before the planner has read anything.
#[derive(Serialize)]
pub struct Background {
    /// The idea, or the text of the spec that is grilled.
    idea: String,
    /// The path of that spec.
    spec_path: Option<String>,
    open: Vec<Listed>,
    accepted: Vec<Listed>,
    lessons: Vec<String>,
    test_command: Option<String>,
    /// Whether the whole suite is run on each spec's work.
    has_regression: bool,
    person: Option<String>,
    /// The standing questions that the spec has not answered.
    #[serde(skip)]
    pub open_topics: Vec<Topic>,
    /// The paths of the files that go with that spec.
    attachments: Vec<String>,
}

#[derive(Serialize)]
struct Listed {
    id: String,
    title: String,
    path: String,
    scope: Vec<String>,
}

/// Why the last reply was sent back.
#[derive(Default, Serialize)]
pub struct SentBack {
    pub faults: Vec<String>,
    /// The reply itself, if the plan could not take it in.
    reply: Option<String>,
}

impl SentBack {
    pub fn new(faults: Vec<String>, reply: Option<&str>) -> Self {
        Self { faults, reply: reply.map(|reply| text::shorten(reply, MAX_REPLY_CHARS)) }
    }
}

#[derive(Serialize)]
struct Values<'a> {
    #[serde(flatten)]
    background: &'a Background,
    facts: &'a [Fact],
    decisions: &'a [Decision],
    standing: &'a [Decision],
    requests: &'a [String],
    may_revise: bool,
    stated_risk: Option<Risk>,
    /// `None` until the risk is known.
    questions_left: Option<usize>,
    most_specs: usize,
    /// The last chain, as JSON.
    chain: Option<String>,
    sent_back: &'a SentBack,
}

impl Background {
    pub fn of(plan: &Plan, factory: &Factory, queue: &Queue) -> Result<Self> {
        let project = &factory.project;
        let mut background = Self {
            idea: String::new(),
            spec_path: None,
            open: listed(queue.open()),
            accepted: listed(queue.archived()),
            lessons: Vec::new(),
            test_command: Toolchain::detect(&project.root).test,
            has_regression: !writing::regression_checks(plan, factory).is_empty(),
            person: project.repository()?.user()?.map(|(name, _)| name),
            open_topics: Topic::ALL.into(),
            attachments: Vec::new(),
        };
        match &plan.subject {
            Subject::Idea(idea) => background.idea.clone_from(idea),
            Subject::Spec => {
                let entry = queue.resolve(&plan.id, &factory.cwd)?;
                let gate = &entry.spec.gate;
                background.idea = entry.text(project)?.with_lf();
                background.open_topics.retain(|topic| !gate.is_passed() && gate.answer(*topic).is_none());
                background.open.retain(|other| other.id != plan.id);
                background.attachments =
                    attachments::sound_paths(&entry.spec).iter().map(ToString::to_string).collect();
                background.spec_path = Some(entry.path.to_string());
            }
        }
        background.lessons = Memory { project, rules: &factory.settings.memory }.recall_for(&[], &background.idea);
        Ok(background)
    }

    /// The files that the prompt names, which may not be committed.
    pub fn files(&self) -> Vec<&str> {
        let listed = self.open.iter().chain(&self.accepted).map(|spec| &spec.path);
        listed.chain(&self.spec_path).chain(&self.attachments).map(String::as_str).collect()
    }

    /// Renders the template of this name.
    pub fn prompt(&self, name: &str, plan: &Plan, sent_back: &SentBack, factory: &Factory) -> Result<String> {
        let chain = if plan.specs.is_empty() { None } else { Some(record::to_json(&plan.specs)?) };
        let values = Values {
            background: self,
            facts: &plan.facts,
            decisions: &plan.decisions,
            standing: &plan.standing,
            requests: &plan.requests,
            may_revise: plan.may_revise,
            stated_risk: plan.stated_risk,
            questions_left: plan.risk.map(|risk| plan.questions_left(risk)),
            most_specs: MOST_SPECS,
            chain,
            sent_back,
        };
        prompt::planning(&factory.project, name, &values)
    }
}

/// The last of the entries that can be read.
fn listed(entries: &[Entry]) -> Vec<Listed> {
    let sound = entries.iter().rev().filter(|entry| entry.spec.first_error().is_none());
    let list = |entry: &Entry| Listed {
        id: entry.spec.id.to_string(),
        title: text::shorten(&entry.spec.title, 200),
        path: entry.path.to_string(),
        scope: entry.spec.scope.writable.clone(),
    };
    sound.take(MOST_LISTED).map(list).collect()
}
