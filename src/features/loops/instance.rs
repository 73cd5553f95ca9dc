//! An instance, as the replay of its event file gives it.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::paths::ProjectPath;
use crate::config::project;
use crate::config::project::Project;
use crate::engine::{Definition, EventKind};
use crate::host::fs;
use crate::spec::SpecId;
use crate::store::record::{Event, Trace};

/// The signal of a first event that leaves the instance pending.
pub(super) const START_PENDING: &str = "start-pending";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pending,
    Active,
    Completed,
    Failed,
    Cancelled,
    Suspended,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Instance {
    pub id: SpecId,
    #[serde(rename = "definition")]
    pub definition_id: String,
    pub state: String,
    pub status: Status,
    /// The transitions that leave its state.
    pub next: Vec<String>,
    /// The last event of each side, if a merge has forked it.
    pub forks: Vec<String>,
    #[serde(skip)]
    pub definition: Definition,
    /// The events from its start to its latest, without any side of a fork that was dropped.
    #[serde(skip)]
    pub events: Vec<Event>,
    #[serde(skip)]
    pub trace: Trace,
}

pub(super) fn path_of(id: &SpecId) -> ProjectPath {
    ProjectPath::new(format!("{}/{id}.jsonl", project::INSTANCES))
}

pub(super) fn parse_id(typed: &str) -> Result<SpecId> {
    SpecId::parse(typed).map_err(|reason| Error::usage(Code::BadId, reason).hint("use letters, digits, `-` and `_`"))
}

/// Every instance, and an error for each that cannot be read.
pub fn all(project: &Project) -> (Vec<Instance>, Vec<Error>) {
    let mut instances = Vec::new();
    let mut unreadable = Vec::new();
    for name in fs::names_in(&project.path(project::INSTANCES)).iter().filter_map(|name| name.strip_suffix(".jsonl")) {
        match Instance::load(project, name) {
            Ok(instance) => instances.push(instance),
            Err(error) => unreadable.push(error),
        }
    }
    (instances, unreadable)
}

impl Instance {
    pub fn load(project: &Project, name: &str) -> Result<Self> {
        let id = parse_id(name)?;
        let trace = Trace::at(project, path_of(&id))?;
        if let Some(finding) = trace.findings.first() {
            return Err(Error::usage(finding.code.clone(), finding.located().replace(", and is skipped", ""))
                .hint("restore it from git"));
        }
        if trace.events.is_empty() {
            return Err(Error::usage(Code::NoSuchInstance, format!("no instance is named `{name}`"))
                .hint("list them with `loop-factory loops status`"));
        }
        Self::replay(id, trace)
    }

    pub(super) fn replay(id: SpecId, trace: Trace) -> Result<Self> {
        let tips = trace.tips();
        let events = events_up_to(tips.last().copied(), &trace);
        let definition = pinned_definition(&events, &trace.path)?;
        let mut state = definition.initial_state.clone();
        let mut status = Status::Active;
        for event in &events {
            if event.kind == EventKind::Executed
                && let Some(to) = &event.to
            {
                state.clone_from(to);
            }
            status = status.after(event);
        }
        let mut next = Vec::new();
        if status == Status::Active {
            let leaving = definition.transitions.iter().filter(|transition| transition.from == state);
            next.extend(leaving.map(|transition| transition.id.clone()));
        }
        let forks = if tips.len() > 1 { tips.iter().map(|tip| tip.id.clone()).collect() } else { Vec::new() };
        Ok(Self { id, definition_id: definition.id.clone(), state, status, next, forks, definition, events, trace })
    }
}

impl Status {
    fn after(self, event: &Event) -> Self {
        match event.kind {
            EventKind::Started if event.signal.as_str() == START_PENDING => Self::Pending,
            EventKind::Resumed => Self::Active,
            EventKind::Suspended => Self::Suspended,
            EventKind::Cancelled => Self::Cancelled,
            EventKind::Completed => Self::Completed,
            EventKind::Failed => Self::Failed,
            _ => self,
        }
    }
}

/// The chain of events that ends at a tip, oldest first.
fn events_up_to(tip: Option<&Event>, trace: &Trace) -> Vec<Event> {
    let by_id: HashMap<&str, &Event> = trace.events.iter().map(|event| (event.id.as_str(), event)).collect();
    let chain = std::iter::successors(tip, |event| by_id.get(event.parent.as_deref()?).copied());
    // In a damaged file, the parents may lead round in a circle.
    let mut events: Vec<Event> = chain.take(by_id.len()).cloned().collect();
    events.reverse();
    events
}

/// The definition whose text the first event holds.
fn pinned_definition(events: &[Event], path: &ProjectPath) -> Result<Definition> {
    let Some(source) = events.first().and_then(|first| first.definition.as_deref()) else {
        return Err(Error::usage(Code::BadRecord, format!("{path}:1: its events do not lead back to its start"))
            .hint("restore it from git"));
    };
    Ok(Definition::parse(source).map_err(|finding| Finding { line: 1, ..finding.at(path) })?)
}
