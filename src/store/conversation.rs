//! Which specs a chat with an agent has taken. It is kept under the git directory, a file to a conversation.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::config::project::Project;
use crate::host::{fs, git};
use crate::spec::SpecId;

/// A digest of the agent's own id, so that it is safe as a file's name and in a tracked trace.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ConversationId(String);

impl ConversationId {
    /// The id for an agent's session. An empty one is nobody's.
    pub fn of(session: &str) -> Option<Self> {
        if session.trim().is_empty() {
            return None;
        }
        Some(Self(text::sha256(session)[..12].to_owned()))
    }

    /// What the breaker calls it.
    pub fn run_name(&self) -> String {
        format!("chat-{}", self.0)
    }
}

/// A spec that a conversation has taken, and the root of its project.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Taken {
    pub root: String,
    pub id: String,
    /// How often the conversation has been sent back to it since its checks were last green.
    pub reminders: u32,
}

#[derive(Default, Serialize, Deserialize)]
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
    /// Reads a conversation, which is empty if its file is missing or damaged. `None` outside a git repository.
    pub fn load(folder: &Path, id: ConversationId) -> Option<Self> {
        let file = git::state_dir_above(folder)?.join(format!("conversations/{}.json", id.0));
        let Stored { taken, is_halted } = match fs::read(&file, fs::MIB) {
            Ok(Some(json)) => serde_json::from_slice(&json).unwrap_or_default(),
            Ok(None) | Err(_) => Stored::default(),
        };
        Some(Self { id, taken, is_halted, file })
    }

    pub fn take(&mut self, project: &Project, spec: &SpecId) {
        self.taken.retain(|taken| taken.id != spec.as_str() || Path::new(&taken.root) != project.root);
        self.taken.push(Taken { root: project.root.display().to_string(), id: spec.to_string(), reminders: 0 });
    }

    pub fn save(&self) -> Result<()> {
        if self.taken.is_empty() && !self.is_halted {
            return fs::remove(&self.file);
        }
        let stored = Stored { taken: self.taken.clone(), is_halted: self.is_halted };
        let json = serde_json::to_string(&stored).map_err(|cause| Error::failed(Code::Io, cause.to_string()))?;
        fs::write(&self.file, json)
    }
}
