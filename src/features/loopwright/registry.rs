//! A trusted registry: the only agents, checks, gates and credentials that a run may use, and its ceilings.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use super::checks;
use super::checks::{Compiled, Parameters, Variables};
use super::document::Document;
use super::registry_file::{Binding, Consumer, Digest, File, GivenEndpoint, GivenHandler, Profile};
use super::roles::{Purpose, StepKind};
use crate::agent::BuiltIn;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::config::project::Project;
use crate::host::fs;
use crate::remote::outside_gate::{Endpoint, OutsideGate};
use crate::run::{AgentRef, Allowlist};
use crate::spec::TimeLimit;

pub struct Registry {
    pub(super) name: String,
    pub(super) sha256: String,
    pub(super) handlers: BTreeMap<String, Handler>,
    pub(super) profiles: Vec<Profile>,
    pub(super) bindings: Vec<Binding>,
    pub endpoints: BTreeMap<String, Endpoint>,
    pub allowlist: Allowlist,
}

/// What a contract's step can use. The `id` of a check or a gate is the name that a contract's acceptance knows it by.
pub(super) enum Handler {
    Agent(AgentHandler),
    Check { id: String, compiled: Compiled, script: Option<String> },
    Gate { id: String, gate: OutsideGate },
}

pub(super) struct AgentHandler {
    pub agent: AgentRef,
    pub purpose: Option<Purpose>,
    pub prompt: String,
}

pub(super) fn wrong_digest(what: &str, found: &str) -> Error {
    Error::refused(Code::WrongDigest, format!("{what} is not the one that was approved: its SHA-256 is {found}"))
        .hint("restore it, or have the new one approved")
}

impl Registry {
    /// Reads the registry whose approved digest is `sha256`.
    pub fn load(file: &Path, sha256: &str, project: &Project) -> Result<Self> {
        let document = open_approved(file, sha256, project)?;
        let File { metadata, spec } = document.read()?;
        if spec.version > Some(1) {
            return Err(document.cannot_honour("spec.version", "only version 1 is read"));
        }
        let bindings = spec.credential_bindings;
        require_plain_templates(&document, &bindings)?;
        let mut endpoints = BTreeMap::new();
        for (place, given) in spec.gate_endpoints.iter().enumerate() {
            let endpoint = given.compile(&document, &format!("spec.gateEndpoints.{place}"), &bindings)?;
            endpoints.insert(given.id.clone(), endpoint);
        }
        let mut allowlist = Allowlist {
            ceiling: spec.ceilings,
            models: models_of(&spec.role_profiles),
            for_agents: variables_for(Consumer::Provider, &bindings),
            for_publishing: variables_for(Consumer::Publisher, &bindings),
            ..Allowlist::default()
        };
        let mut handlers = BTreeMap::new();
        for (place, given) in spec.handlers.iter().enumerate() {
            let field = format!("spec.handlers.{place}");
            let handler = given.compile(&document, &field, &endpoints, project)?;
            match &handler {
                Handler::Agent(AgentHandler { agent, .. }) => allowlist.agents.push(agent.clone()),
                Handler::Check { compiled: Compiled::Command(check), .. } => allowlist.checks.push(check.clone()),
                Handler::Check { .. } | Handler::Gate { .. } => {}
            }
            if handlers.insert(given.id.clone(), handler).is_some() {
                return Err(document.invalid(&field, "its id is used twice"));
            }
        }
        Ok(Self {
            name: metadata.name,
            sha256: document.sha256,
            handlers,
            profiles: spec.role_profiles,
            bindings,
            endpoints,
            allowlist,
        })
    }
}

fn open_approved(file: &Path, approved: &str, project: &Project) -> Result<Document> {
    let shown = file.to_string_lossy();
    let require_approved = |found: &str| {
        if found.eq_ignore_ascii_case(approved.trim()) { Ok(()) } else { Err(wrong_digest(&shown, found)) }
    };
    // Before it is parsed: a file that was tampered with is refused as such, whatever it holds.
    let bytes = fs::read(&fs::canonical(file)?, fs::MIB).map_err(|finding| finding.at(&shown))?;
    require_approved(&text::sha256(bytes.unwrap_or_default()))?;
    let document = Document::open_trusted(file, "TrustedRegistry", project)?;
    require_approved(&document.sha256)?;
    Ok(document)
}

fn require_plain_templates(document: &Document, bindings: &[Binding]) -> Result<()> {
    for (place, binding) in bindings.iter().enumerate() {
        if binding.template.as_ref().is_some_and(|template| !binding.is_read_by(template)) {
            let field = format!("spec.credentialBindings.{place}.template");
            return Err(document.cannot_honour(&field, "it can only be `${NAME}`"));
        }
    }
    Ok(())
}

fn variables_for(consumer: Consumer, bindings: &[Binding]) -> Vec<String> {
    let own = bindings.iter().filter(|binding| binding.consumer == consumer);
    own.flat_map(|binding| binding.environment_names.clone()).collect()
}

/// The models that the profiles allow. With no profile, there is no list, and any is allowed.
fn models_of(profiles: &[Profile]) -> Option<Vec<String>> {
    if profiles.is_empty() {
        return None;
    }
    Some(profiles.iter().map(|profile| profile.selection.model.clone()).collect())
}

impl GivenEndpoint {
    fn compile(&self, document: &Document, field: &str, bindings: &[Binding]) -> Result<Endpoint> {
        let variable_of = |id: &str| {
            let binding = bindings.iter().find(|binding| binding.consumer == Consumer::Gate && binding.id == id);
            let variable = binding.and_then(|binding| binding.environment_names.first().cloned());
            variable.ok_or_else(|| document.invalid(field, &format!("no gate credential is named `{id}`")))
        };
        Ok(Endpoint {
            url: self.url.clone(),
            secret_env: variable_of(&self.signing_credential_ref)?,
            token_env: self.auth_credential_ref.as_deref().map(variable_of).transpose()?,
            wait: self.max_poll_ms.map(|ms| TimeLimit(Duration::from_millis(ms.max(1).into()))),
        })
    }
}

impl GivenHandler {
    fn compile(
        &self,
        document: &Document,
        field: &str,
        endpoints: &BTreeMap<String, Endpoint>,
        project: &Project,
    ) -> Result<Handler> {
        let given = self.parameters.clone().unwrap_or_default();
        let id = given.check_id.clone().unwrap_or(self.id.clone());
        let script = given.script.as_ref().map(|path| path.as_str().to_owned());
        if let Some(digest) = &self.digest {
            let Some(script) = &script else {
                return Err(document.cannot_honour(&format!("{field}.digest"), "only a `script` has a digest"));
            };
            require_committed_digest(project, script, digest)?;
        }
        if matches!(given.env, Some(Variables::FromHost(_))) {
            return Err(document.cannot_honour(&format!("{field}.parameters.env"), "give each variable's value"));
        }
        match self.kind {
            StepKind::Check if self.implementation == "gate.v1" => {
                let Some(endpoint) = given.endpoint_ref.and_then(|name| endpoints.get(&name).cloned()) else {
                    let field = format!("{field}.parameters.endpointRef");
                    return Err(document.invalid(&field, "it names no gate endpoint"));
                };
                let gate = OutsideGate { id: given.gate_id.unwrap_or(id.clone()), endpoint, required: true };
                Ok(Handler::Gate { id, gate })
            }
            StepKind::Check => {
                let compiled = checks::compile(document, field, &id, &self.implementation, &given)?;
                Ok(Handler::Check { id, compiled, script })
            }
            StepKind::Agent => {
                let Some(agent) = agent_of(&self.implementation, &given) else {
                    let why = &format!("an agent is {}.v1, or command.v1 with `run`", BuiltIn::names().join(".v1, "));
                    return Err(document.cannot_honour(&format!("{field}.implementation"), why));
                };
                let prompt = given.prompt.unwrap_or_default();
                Ok(Handler::Agent(AgentHandler { agent, purpose: given.purpose, prompt }))
            }
        }
    }
}

fn agent_of(implementation: &str, given: &Parameters) -> Option<AgentRef> {
    match (implementation.strip_suffix(".v1")?, &given.run) {
        (name, None) if BuiltIn::named(name).is_some() => Some(AgentRef::Named(name.into())),
        ("command", Some(line)) => Some(AgentRef::Line(line.clone())),
        _ => None,
    }
}

/// Refuses a script whose bytes at HEAD are not the approved ones. One that is not committed counts as empty.
fn require_committed_digest(project: &Project, script: &str, approved: &Digest) -> Result<()> {
    let repository = project.repository()?;
    let path = repository.prefix_of(&project.root).join(script);
    let committed = match repository.head() {
        Some(head) => repository.bytes_at(&head, &path)?,
        None => None,
    };
    let found = text::sha256(committed.unwrap_or_default());
    if found.eq_ignore_ascii_case(&approved.hex) { Ok(()) } else { Err(wrong_digest(script, &found)) }
}
