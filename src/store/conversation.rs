//! Which specs a chat with an agent has taken. It is kept under the git directory, a file to a conversation.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::text;
use crate::config::project::Project;
use crate::host::{fs, git};
use crate::spec::SpecId;

/// A digest of the agent's own id, so that it is safe as a file's name and in a tracked trace.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ConversationId(String);

impl ConversationId {
    /// An empty id is nobody's.
    pub fn of(session: &str) -> Option<Self> {
        (!session.trim().is_empty()).then(|| Self(text::sha256(session)[..12].to_owned()))
    }

    /// What the breaker calls it.
    pub fn run_name(&self) -> String {
        format!("chat-{}", self.0)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Taken {
    pub root: String,
    pub id: String,
    /// How often the conversation has been sent back to it since its checks were last green.
    pub reminders: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored {
    taken: Vec<Taken>,
    is_halted: bool,
}

pub struct Conversation {
    pub id: ConversationId,
    pub taken: Vec<Taken>,
    /// A hint that saves opening the breaker's history before every tool.
    pub is_halted: bool,
    file: PathBuf,
}

impl Conversation {
    /// `None` outside a git repository.
    pub fn load(folder: &Path, id: ConversationId) -> Option<Self> {
        let file = git::state_dir_above(folder)?.join(format!("conversations/{}.json", id.0));
        let stored = fs::read(&file, fs::MIB).ok().flatten().and_then(|json| serde_json::from_slice(&json).ok());
        let Stored { taken, is_halted } = stored.unwrap_or_default();
        Some(Self { id, taken, is_halted, file })
    }

    pub fn take(&mut self, project: &Project, spec: &SpecId) {
        self.taken.retain(|taken| taken.id != spec.as_str() || Path::new(&taken.root) != project.root);
        self.taken.push(Taken { root: project.root.display().to_string(), id: spec.to_string(), reminders: 0 });
    }

    pub fn save(&self) -> Result<()> {
        if self.taken.is_empty() && !self.is_halted {
            fs::remove(&self.file)
        } else {
            fs::write(&self.file, serde_json::json!({"taken": self.taken, "is_halted": self.is_halted}).to_string())
        }
    }
}
