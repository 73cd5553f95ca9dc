//! Roles and steps, which taskpacks and contracts spell nearly alike.

use serde::Deserialize;

use super::document::Document;
use crate::agent::{BuiltIn, TOOL_KINDS};
use crate::base::error::{Error, Result};
use crate::factory::Factory;
use crate::run::{AgentRef, Part, Rework};
use crate::spec::InnerPath;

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

/// The name of the built-in agent that speaks to a provider. Any other provider is taken for an agent's name.
pub fn agent_name(provider: &str) -> String {
    let provider = provider.to_lowercase();
    match BuiltIn::all().iter().find(|agent| agent.facts().provider.as_ref() == Some(&provider)) {
        Some(agent) => agent.name.into(),
        None => provider,
    }
}

impl Role {
    /// The part that the role plays in a run. `field` is its place in the document, for errors.
    pub fn part(
        &self,
        document: &Document,
        field: &str,
        agent: Option<AgentRef>,
        purpose: Purpose,
        factory: &Factory,
    ) -> Result<Part> {
        let resolved = match &agent {
            Some(agent) => Some(agent.resolve(&factory.settings).map_err(|_| unknown_provider(document, field))?),
            None => None,
        };
        let mut part =
            Part { agent, model: self.model.clone(), tools: None, brief: self.prompt.clone().unwrap_or_default() };
        let Some(tools) = &self.tools else { return Ok(part) };
        let refuse = |why: &str| document.cannot_honour(&format!("{field}.tools"), why);
        if let Some(unknown) = tools.iter().find(|tool| !TOOL_KINDS.contains(&tool.as_str())) {
            return Err(refuse(&format!("there is no tool `{unknown}`")));
        }
        let allowed: Vec<&str> = TOOL_KINDS.into_iter().filter(|kind| tools.iter().any(|tool| tool == kind)).collect();
        match purpose {
            Purpose::Review if tools.iter().any(|tool| tool != "read") => return Err(refuse("a reviewer only reads")),
            Purpose::Task if allowed.len() < TOOL_KINDS.len() => {
                let Some(names) = factory.agent_for(None, resolved.as_ref())?.tool_names() else {
                    return Err(refuse(&who_can_limit_tools()));
                };
                part.tools = Some(allowed.into_iter().filter_map(|kind| names.get(kind)).cloned().collect());
            }
            Purpose::Review | Purpose::Task => {}
        }
        Ok(part)
    }
}

fn unknown_provider(document: &Document, field: &str) -> Error {
    let providers: Vec<&str> = BuiltIn::all().iter().filter_map(|agent| agent.facts().provider.as_deref()).collect();
    let why = format!("it is not {} or an agent in the settings", providers.join(", "));
    document.cannot_honour(&format!("{field}.provider"), &why)
}

fn who_can_limit_tools() -> String {
    let able = BuiltIn::all().iter().filter(|agent| agent.facts().tool_names.is_some());
    let names: Vec<&str> = able.map(|agent| agent.name).collect();
    format!("only {} can be kept from some of read, write, edit and bash", names.join(" and "))
}
