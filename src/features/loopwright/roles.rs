//! Roles and steps, which taskpacks and contracts spell nearly alike.

use serde::Deserialize;

use super::document::Document;
use crate::base::error::Result;
use crate::factory::Factory;
use crate::run::{AgentRef, Part, Rework};
use crate::spec::InnerPath;

/// Loopwright's names, and Claude Code's.
const TOOLS: [(&str, &str); 4] = [("read", "Read,Grep,Glob"), ("write", "Write"), ("edit", "Edit"), ("bash", "Bash")];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    #[default]
    Task,
    Review,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Role {
    pub id: String,
    pub purpose: Option<Purpose>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub tools: Option<Vec<String>>,
    pub prompt: Option<String>,
    #[serde(default)]
    pub instructions: Vec<InnerPath>,
    #[serde(default)]
    pub depends_on: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StepKind {
    Agent,
    Check,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GivenStep {
    pub id: String,
    pub kind: StepKind,
    #[serde(alias = "check")]
    pub uses: Option<String>,
    #[serde(alias = "role")]
    pub role_id: Option<String>,
    #[serde(default)]
    pub depends_on: Vec<String>,
    pub on_rework: Option<Rework>,
}

/// The agent that speaks to a provider.
pub fn agent_name(provider: &str) -> String {
    match provider.to_lowercase().as_str() {
        "anthropic" => "claude".into(),
        "openai" => "codex".into(),
        name => name.into(),
    }
}

impl Role {
    pub fn part(
        &self,
        document: &Document,
        field: &str,
        agent: Option<AgentRef>,
        purpose: Purpose,
        factory: &Factory,
    ) -> Result<Part> {
        let resolved = agent.as_ref().map(|agent| agent.resolve(&factory.settings)).transpose().map_err(|_| {
            document
                .cannot_honour(&format!("{field}.provider"), "it is not anthropic, openai or an agent in the settings")
        })?;
        let mut part =
            Part { agent, model: self.model.clone(), tools: None, brief: self.prompt.clone().unwrap_or_default() };
        let Some(tools) = &self.tools else { return Ok(part) };
        let refuse = |why: &str| document.cannot_honour(&format!("{field}.tools"), why);
        if let Some(unknown) = tools.iter().find(|tool| TOOLS.iter().all(|(name, _)| name != tool)) {
            return Err(refuse(&format!("there is no tool `{unknown}`")));
        }
        let allowed: Vec<String> = TOOLS
            .iter()
            .filter(|(name, _)| tools.iter().any(|tool| tool == name))
            .map(|(_, theirs)| (*theirs).into())
            .collect();
        match purpose {
            Purpose::Review if tools.iter().any(|tool| tool != "read") => return Err(refuse("a reviewer only reads")),
            Purpose::Task if allowed.len() < TOOLS.len() => {
                if !factory.agent_for(None, resolved.as_ref())?.can_limit_tools() {
                    return Err(refuse("only claude can be kept from some of read, write, edit and bash"));
                }
                part.tools = Some(allowed);
            }
            Purpose::Review | Purpose::Task => {}
        }
        Ok(part)
    }
}
