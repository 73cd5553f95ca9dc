//! What a run is doing now, for a board in another process to show.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::store::RunStore;
use crate::agent::Usage;
use crate::base::ids::RunId;
use crate::config::project::Project;
use crate::host::{fs, mask};
use crate::spec::SpecId;

const FILE: &str = "now.json";
const UNFINISHED_FILE: &str = "now.part";
/// Plain output may come in floods, and is noted no more often than this.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Live {
    pub iteration: u32,
    pub phase: String,
    /// The tool call, the command, or the agent's last words.
    pub step: String,
    pub usage: Usage,
}

impl Live {
    /// Reads what a run is doing. `None` unless its runner is alive.
    pub fn of(project: &Project, id: &SpecId, run_id: &RunId) -> Option<Self> {
        let store = RunStore::of(project, &project.repository().ok()?);
        let folder = store.folder(run_id);
        if !folder.exists() || !store.leases().ok()?.is_held(&store.lease_key(id.as_str())).ok()? {
            return None;
        }
        // A run that has written nothing yet is starting.
        let json = fs::read_nofollow(&folder, FILE, fs::MIB);
        Some(json.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
    }

    /// One line, such as `iteration 2, agent, $0.42`.
    pub fn headline(&self) -> String {
        let mut parts = Vec::new();
        if self.iteration > 0 {
            parts.push(format!("iteration {}", self.iteration));
        }
        parts.push(if self.phase.is_empty() { "starting".to_owned() } else { self.phase.clone() });
        if let Some(cost) = self.usage.cost() {
            parts.push(cost);
        }
        parts.join(", ")
    }
}

/// Writes [`Live`] for a run. A status that cannot be written stops no run.
#[derive(Default)]
pub struct LiveStatus {
    /// `None` for a job that no board shows.
    folder: Option<PathBuf>,
    now: RefCell<Live>,
    written_at: Cell<Option<Instant>>,
}

impl LiveStatus {
    pub fn at(folder: &Path) -> Self {
        Self { folder: Some(folder.to_owned()), ..Self::default() }
    }

    pub fn phase(&self, iteration: u32, name: &str, usage: Usage) {
        self.now.replace(Live { iteration, phase: name.to_owned(), step: String::new(), usage });
        self.write();
    }

    /// Whether it is too soon for more plain output.
    pub fn is_fresh(&self) -> bool {
        let is_recent = self.written_at.get().is_some_and(|then| then.elapsed() < SHORTEST_INTERVAL);
        is_recent && !self.now.borrow().step.is_empty()
    }

    pub fn step(&self, words: &str, usage: Usage) {
        self.now.borrow_mut().step = mask::excerpt(words, 200);
        self.now.borrow_mut().usage = usage;
        self.write();
    }

    fn write(&self) {
        self.written_at.set(Some(Instant::now()));
        let Some(folder) = &self.folder else { return };
        let Ok(json) = serde_json::to_vec(&*self.now.borrow()) else { return };
        if fs::write_nofollow(folder, UNFINISHED_FILE, json).is_ok() {
            let _ = fs::rename(&folder.join(UNFINISHED_FILE), &folder.join(FILE));
        }
    }
}
