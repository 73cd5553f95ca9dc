//! The breaker's week as the page shows it: its figures, and the loops that they count, each with its spec.

use std::collections::HashMap;

use serde::Serialize;

use crate::base::error::Result;
use crate::breaker::{Caller, History, Week, WeeksLoop};
use crate::config::project::Project;
use crate::store::queue::{self, Entry, Queue};
use crate::store::record::Trace;

const MOST_LOOPS: u32 = 200;

#[derive(Serialize)]
pub struct BreakerPage {
    week: Week,
    /// Newest first.
    loops: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    caught: WeeksLoop,
    /// None for a run that worked on no spec of this factory.
    spec: Option<String>,
}

impl BreakerPage {
    pub fn of(history: &History) -> Result<Self> {
        let loops = history.loops_of_the_week(Caller::LOCAL, MOST_LOOPS)?;
        let loops = loops.into_iter().map(|caught| Row { caught, spec: None }).collect();
        Ok(Self { week: history.week(Caller::LOCAL)?, loops })
    }

    /// Finds each loop's spec in the traces, which name the runs and the chats that worked on it.
    pub fn with_specs(mut self, project: &Project) -> Self {
        if self.loops.is_empty() {
            return self;
        }
        let queue = Queue::load_for(crate::spec::Need::Heading, project);
        let entries: Vec<&Entry> = queue.all().collect();
        let mut starts = queue::map_all(&entries, |entry| starts_of(project, entry)).concat();
        starts.sort_by_key(|start| start.at);
        let mut by_worker: HashMap<&str, Vec<&Start>> = HashMap::new();
        for start in &starts {
            by_worker.entry(&start.worker).or_default().push(start);
        }
        for Row { caught, spec } in &mut self.loops {
            // Each session of a run has the run's id, and a suffix of its own.
            let run_id = caught.run_id.rsplit_once('-').map_or("", |(run_id, _)| run_id);
            let Some(starts) = by_worker.get(caught.run_id.as_str()).or(by_worker.get(run_id)) else { continue };
            // A chat may take one spec after another.
            *spec = starts.iter().rfind(|start| start.at <= Some(caught.at_ms)).map(|start| start.spec.clone());
        }
        self
    }
}

/// A time at which a run or a chat is known to have had a spec.
#[derive(Clone)]
struct Start {
    /// The run's id, or the breaker's name for the chat.
    worker: String,
    at: Option<i64>,
    spec: String,
}

fn starts_of(project: &Project, entry: &Entry) -> Vec<Start> {
    let events = Trace::read(project, &entry.spec.id).map(|trace| trace.events).unwrap_or_default();
    let mut starts = Vec::new();
    for event in events {
        let run = event.run_id.as_ref().map(ToString::to_string);
        if let Some(worker) = run.or(event.conversation.as_ref().map(|chat| chat.run_name())) {
            starts.push(Start { worker, at: event.at_ms(), spec: entry.spec.id.to_string() });
        }
    }
    starts
}
