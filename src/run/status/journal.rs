//! `journal.json`: the stored form of a run's untracked state, enough to go on from its last finished step.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::cause::Diagnosis;
use crate::base::error::Result;
use crate::base::ids::{BranchName, CommitId, RunId};
use crate::base::paths::{ProjectPath, RepoPath};
use crate::breaker::Detector;
use crate::host::clock;
use crate::proof::judge::{Feedback, Links};
use crate::run::planning::options::RunOptions;
use crate::spec::SpecId;
use crate::store::record::RunRecord;

const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Journal {
    version: u32,
    pub run_id: RunId,
    /// The spec's id.
    pub id: String,
    pub started_at: String,
    /// The run's tracked manifest. `None` until admission has made it.
    pub manifest: Option<ProjectPath>,
    /// The folder of the run's checkouts. `None` until admission has chosen it.
    pub workspace: Option<PathBuf>,
    #[serde(rename = "choices")]
    pub options: RunOptions,
    pub next: Next,
    /// The place of the agent's step that is next, or has just been done. `None` is the first, or the last.
    pub worker: Option<usize>,
    /// The lessons that the agent proposes, a line each.
    pub lessons: Vec<String>,
    pub record: RunRecord,
    /// What the agent wrote for its next iteration.
    pub notes: String,
    /// Why the work was last sent back.
    #[serde(rename = "setback")]
    pub feedback: Option<Feedback>,
    /// A loop detector that sees each failed iteration as one step.
    pub rounds: Detector,
    /// The loops that its agents were stopped in, for the next not to repeat.
    pub loops: Vec<String>,
    /// How the last agent failed, if it did.
    pub agent_fault: Option<String>,
    /// The last agent changed nothing.
    pub agent_idle: bool,
    /// What the agent changed under `factory/`, which its branch leaves out.
    pub records_touched: Vec<RepoPath>,
    /// Files that a new base left conflict markers in.
    pub conflicts: Vec<RepoPath>,
    /// How often each step has sent the work back.
    pub reworks: BTreeMap<String, u32>,
    pub cancelled: bool,
    /// The whole run's budget ended it, and not its own.
    #[serde(rename = "outspent")]
    pub total_budget_spent: bool,
    /// The id of the latest rejection that an agent has worked on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<String>,
    /// The user's branch when the run began, which is the only one that it accepts onto.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub began_on: Option<BranchName>,
    /// The tests that the agent names for each criterion.
    #[serde(rename = "criteria", skip_serializing_if = "Links::is_absent")]
    pub links: Links,
    /// What to go back to, while an agent works on the gaps of green work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_green: Option<LastGreen>,
    /// The id of the latest message from a person that an agent was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heard: Option<String>,
    #[serde(skip_serializing_if = "Escalation::has_not_begun")]
    pub escalation: Escalation,
    /// Why it stopped, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
}

/// How far a run has gone down its list of agents.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Escalation {
    /// The place in that list of the agent at work. The first is 0.
    pub builder: usize,
    /// The iterations that were added for agents that took over with none left.
    pub extra_iterations: u32,
    /// How many of the run's loops were those of earlier agents.
    pub earlier_loops: usize,
}

impl Escalation {
    fn has_not_begun(&self) -> bool {
        *self == Self::default()
    }
}

/// Green work whose gaps went back to its agent.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LastGreen {
    pub commit: CommitId,
    pub links: Links,
    pub last_words: Option<String>,
}

/// Where a resumed run goes on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Next {
    #[default]
    Implement,
    /// From the first check, always: a green from before a kill says nothing of the files now.
    Judge,
}

impl Journal {
    /// Starts a new run, which inherits the work and the knowledge of the one before, and none of its spending.
    pub fn following(earlier: Option<Self>, id: &SpecId) -> Result<Self> {
        let mut journal = Self {
            version: VERSION,
            run_id: clock::new_run_id()?,
            id: id.to_string(),
            started_at: clock::now(),
            ..Self::default()
        };
        if let Some(earlier) = earlier {
            journal.workspace = earlier.workspace;
            journal.notes = earlier.notes;
            journal.links = earlier.links;
            journal.answers = earlier.answers;
            journal.heard = earlier.heard;
            journal.feedback = earlier.feedback;
            journal.conflicts = earlier.conflicts;
            journal.record.candidate = earlier.record.candidate;
        }
        Ok(journal)
    }

    /// Goes back to the first agent, and forgets the failures that were counted against the earlier orders.
    pub fn turn_to_new_orders(&mut self) {
        self.next = Next::Implement;
        self.worker = None;
        self.rounds = Detector::default();
        self.reworks.clear();
        self.last_green = None;
    }

    /// Whether it was stopped by something other than its own work.
    pub fn is_resumable(&self) -> bool {
        let outcome = self.record.outcome;
        self.total_budget_spent || outcome.is_none_or(|outcome| outcome.says_nothing_of_the_work())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_journal_that_a_release_stored_is_written_again_byte_for_byte() {
        let frozen = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen/0.1.0/state/runs");
        let files = walkdir::WalkDir::new(frozen).into_iter().map(Result::unwrap);
        let journals: Vec<_> = files.filter(|file| file.file_name() == "journal.json").collect();
        assert_eq!(journals.len(), 3);
        for file in journals {
            let stored = std::fs::read_to_string(file.path()).unwrap();
            let journal: Journal = serde_json::from_str(&stored).unwrap();
            assert_eq!(crate::store::record::to_json(&journal).unwrap(), stored);
        }
    }

    /// The frozen journals hold no delivery, gate, arrangement, registry or feedback, so this one holds them all.
    #[test]
    fn every_option_and_all_feedback_keep_their_stored_keys_in_order() {
        let budget = json!({"iterations": 2, "minutes": null, "tokens": 9, "usd": null});
        let gate = json!({
            "id": "audit",
            "endpoint": {"url": "https://gate.example.invalid", "secret_env": "S", "token_env": null, "wait": null},
            "required": true,
        });
        let part = json!({"agent": {"named": "codex"}, "model": "m", "tools": ["Read"], "brief": "Plan."});
        let step =
            |action| json!({"id": "s", "action": action, "after": ["t"], "rework": {"rejectTo": "t", "maxReworks": 1}});
        let actions = [
            json!({"work": part}),
            json!({"check": "c"}),
            json!("judge"),
            json!({"review": part}),
            json!({"gate": gate}),
        ];
        let options = json!({
            "agent": {"line": "true"},
            "model": "m",
            "reviewer": {"named": "claude"},
            "holdout": "/held-out",
            "limits": {"budget": budget, "silence": null, "wait": null},
            "isolation": {"sandbox": "landlock", "network": "loopback", "preferred": "bubblewrap"},
            "accept": true,
            "stack": true,
            "delivery": {"remote": "origin", "pull_request": true, "claim": true, "target": "main", "branch_prefix": "p/", "title": "T"},
            "gates": [gate],
            "thresholds": {"act": 0.9, "confirm": 0.5},
            "arrangement": {
                "steps": actions.map(step),
                "hidden": ["/secret"],
                "max_model_calls": 3,
                "memory": {"enabled": true, "directory": null, "days": 9, "max_entries": 8, "max_in_prompt": 7},
                "comment_commands": ["retry"],
            },
            "permit": {"agents": [{"named": "claude"}], "models": ["m"], "checks": [], "ceiling": budget, "for_agents": ["K"], "for_publishing": ["T"]},
        });
        let feedback = json!({"cause": "held-out", "summary": "1 failed", "details": ["d"], "agent_fault": "exit 1"});
        let stored = json!({"choices": options, "setback": feedback, "conflicts": ["a.rs"], "outspent": true});

        let written = serde_json::to_value(serde_json::from_value::<Journal>(stored.clone()).unwrap()).unwrap();
        for (key, value) in stored.as_object().unwrap() {
            assert_eq!(written[key].to_string(), value.to_string());
        }
    }
}
