//! One line of a trace.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::file::VERSION;
use super::{Approval, Signal};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BlobId, CommitId, RunId, TreeId};
use crate::base::paths::{ProjectPath, RepoPath};
use crate::engine::{Actor, EventKind};
use crate::host::git::Repository;
use crate::host::{clock, mask};
use crate::spec::Intent;
use crate::store::conversation::ConversationId;
use crate::store::state::State;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    pub version: u32,
    pub id: String,
    pub parent: Option<String>,
    /// The other ends of a fork, which this event joins.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub joins: Vec<String>,
    pub at: String,
    #[serde(rename = "type")]
    pub kind: EventKind,
    pub actor: Actor,
    pub signal: Signal,
    // A user's loop has states of its own, so `from` and `to` hold any name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guard: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
    #[serde(flatten)]
    pub intent: Option<Intent>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<Base>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manifest: Option<ProjectPath>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<RunId>,
    /// The chat whose agent dispatched it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<ConversationId>,
    /// The text of the definition that an instance is pinned to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<String>,
    /// The instance that started this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_by: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub evidence: BTreeMap<String, String>,
    /// What an agent asked a person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// The change that a rejection is of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejected: Option<RejectedChange>,
    /// The id of the latest rejection that a run's agent has worked on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved: Option<Approval>,
    /// What the spec was called before this event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<FormerName>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FormerName {
    pub id: String,
    pub file_name: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RejectedChange {
    /// The git patch id of its lines, without their context.
    pub id: String,
    /// Its files, if they were few and in the user's checkout, where other work may join them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<RepoPath>,
}

/// What the code was when work began. The tree includes uncommitted files, so only this clone
/// has it; the commit stands in elsewhere.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Base {
    pub tree: Option<TreeId>,
    pub commit: Option<CommitId>,
    /// A digest of the settings that govern acceptance, as the checkout had them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules: Option<String>,
    /// The files in which the tree differs from the commit, if git could not store the tree, as in Codex's sandbox.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub uncommitted: BTreeMap<RepoPath, Option<BlobId>>,
}

impl Base {
    /// The closest thing to it that this clone has.
    pub fn tree_in(&self, repository: &Repository) -> Option<TreeId> {
        let own = self.tree.as_ref().and_then(|tree| repository.tree_of(tree));
        own.or_else(|| repository.tree_of(self.commit.as_ref()?))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Waiver {
    pub guard: String,
    pub reason: String,
    pub at: String,
}

impl Event {
    /// Whether this act was allowed, and took place.
    pub fn is_executed(&self, signal: &Signal) -> bool {
        self.kind == EventKind::Executed && self.signal == *signal
    }

    /// Whether it is a rejection or an amendment.
    pub fn sends_back(&self) -> bool {
        self.is_executed(&Signal::Reject) || self.is_executed(&Signal::Amend)
    }

    /// Whether it undid an acceptance.
    pub fn undoes_an_acceptance(&self) -> bool {
        self.is_executed(&Signal::Reopen) && self.from.as_deref() == Some(State::Archive.name())
    }

    /// Whether it left the spec in this state.
    pub fn leads_to(&self, state: State) -> bool {
        self.to.as_deref() == Some(state.name())
    }

    /// The masked line that it is stored as, with its closing newline.
    pub(super) fn to_line(&self) -> Result<String> {
        let json = serde_json::to_string(self).map_err(|cause| Error::failed(Code::Io, cause.to_string()))?;
        Ok(mask::record(json) + "\n")
    }

    pub fn at_ms(&self) -> Option<i64> {
        clock::ms_of(&self.at)
    }

    pub fn ms_since_last_transition(events: &[Self]) -> Option<i64> {
        let transition = events.iter().rfind(|event| event.kind == EventKind::Executed)?;
        Some(clock::now_ms() - transition.at_ms()?)
    }

    /// An event that happens now. It gets its id and its parent when it is pushed onto a trace.
    pub fn new(kind: EventKind, actor: Actor, signal: impl Into<Signal>) -> Self {
        Self {
            version: VERSION,
            id: String::new(),
            parent: None,
            joins: Vec::new(),
            at: clock::now(),
            kind,
            actor,
            signal: signal.into(),
            from: None,
            to: None,
            guard: None,
            message: None,
            reason: None,
            waived: None,
            intent: None,
            base: None,
            manifest: None,
            run_id: None,
            conversation: None,
            definition: None,
            started_by: None,
            evidence: BTreeMap::new(),
            question: None,
            rejected: None,
            answers: None,
            approved: None,
            renamed_from: None,
        }
    }
}
