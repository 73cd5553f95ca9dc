//! What a run is doing now, for a board in another process to show.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::journal::RunStore;
use crate::agent::Usage;
use crate::base::ids::RunId;
use crate::base::text;
use crate::config::project::Project;
use crate::host::fs;
use crate::spec::SpecId;

const FILE: &str = "now.json";
/// Plain output may come in floods, and is noted no more often than this.
const CHATTER: Duration = Duration::from_millis(250);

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
    /// `None` unless its runner is alive.
    pub fn of(project: &Project, id: &SpecId, run_id: &RunId) -> Option<Self> {
        let store = RunStore::of(project, &project.repository().ok()?);
        let folder = Some(store.folder(run_id)).filter(|folder| folder.exists())?;
        store.leases().ok()?.is_held(&store.lease_key(id.as_str())).ok()?.then(|| {
            fs::read_nofollow(&folder, FILE, fs::MIB)
                .and_then(|json| serde_json::from_str(&json).ok())
                .unwrap_or_default()
        })
    }

    /// Such as `iteration 2, agent, $0.42`.
    pub fn headline(&self) -> String {
        let phase = if self.phase.is_empty() { "starting" } else { &self.phase };
        let parts = [
            (self.iteration > 0).then(|| format!("iteration {}", self.iteration)),
            Some(phase.to_owned()),
            self.usage.cost(),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// One that cannot be written stops no run.
#[derive(Default)]
pub struct LiveStatus {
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
        self.written_at.get().is_some_and(|then| then.elapsed() < CHATTER) && !self.now.borrow().step.is_empty()
    }

    pub fn step(&self, masked: &str, usage: Usage) {
        let step = text::shorten(&text::one_line(masked), 200);
        self.now.replace_with(|now| Live { step, usage, ..std::mem::take(now) });
        self.write();
    }

    fn write(&self) {
        self.written_at.set(Some(Instant::now()));
        if let (Some(folder), Ok(json)) = (&self.folder, serde_json::to_vec(&*self.now.borrow())) {
            let _ = fs::write_nofollow(folder, "now.part", json)
                .and_then(|()| fs::rename(&folder.join("now.part"), &folder.join(FILE)));
        }
    }
}
