//! An instance, as the replay of its event file gives it.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::paths::ProjectPath;
use crate::config::project;
use crate::config::project::Project;
use crate::engine::{Definition, EventKind};
use crate::host::fs;
use crate::spec::SpecId;
use crate::store::record::{Event, Trace};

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
    /// From its start to its latest event, without any side of a fork that was dropped.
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
    let (mut instances, mut unreadable) = (Vec::new(), Vec::new());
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
        let by_id: HashMap<&str, &Event> = trace.events.iter().map(|event| (event.id.as_str(), event)).collect();
        let chain = std::iter::successors(tips.last().copied(), |event| by_id.get(event.parent.as_deref()?).copied());
        let mut events: Vec<Event> = chain.take(by_id.len()).cloned().collect();
        events.reverse();
        let broken = || {
            Error::usage(Code::BadRecord, format!("{}:1: its events do not lead back to its start", trace.path))
                .hint("restore it from git")
        };
        let source = events.first().and_then(|first| first.definition.as_deref()).ok_or_else(broken)?;
        let definition = Definition::parse(source)
            .map_err(|finding| crate::base::finding::Finding { line: 1, ..finding.at(&trace.path) })?;

        let (mut state, mut status) = (definition.initial_state.clone(), Status::Active);
        for event in &events {
            state = event.to.clone().filter(|_| event.kind == EventKind::Executed).unwrap_or(state);
            status = match event.kind {
                EventKind::Started if event.signal == START_PENDING => Status::Pending,
                EventKind::Resumed => Status::Active,
                EventKind::Suspended => Status::Suspended,
                EventKind::Cancelled => Status::Cancelled,
                EventKind::Completed => Status::Completed,
                EventKind::Failed => Status::Failed,
                _ => status,
            };
        }
        let leaving =
            definition.transitions.iter().filter(|transition| transition.from == state && status == Status::Active);
        let next = leaving.map(|transition| transition.id.clone()).collect();
        let forks = tips.iter().filter(|_| tips.len() > 1).map(|tip| tip.id.clone()).collect();
        Ok(Self { id, definition_id: definition.id.clone(), state, status, next, forks, definition, events, trace })
    }
}
