//! A trusted registry: the only agents, checks, gates and credentials that a run may use, and its ceilings.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use super::checks;
use super::checks::{Compiled, Variables};
use super::document::Document;
use super::registry_file::{Binding, Consumer, File, GivenHandler, Profile};
use super::roles::{Purpose, StepKind};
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

pub(super) enum Handler {
    Agent {
        agent: AgentRef,
        purpose: Option<Purpose>,
        prompt: String,
    },
    /// With the name that a contract's acceptance knows it by, and its script.
    Check {
        id: String,
        compiled: Compiled,
        script: Option<String>,
    },
    Gate {
        id: String,
        gate: OutsideGate,
    },
}

pub(super) fn wrong_digest(what: &str, found: &str) -> Error {
    Error::refused(Code::WrongDigest, format!("{what} is not the one that was approved: its SHA-256 is {found}"))
        .hint("restore it, or have the new one approved")
}

impl Registry {
    pub fn load(file: &Path, sha256: &str, project: &Project) -> Result<Self> {
        // Before it is parsed: a file that was tampered with is refused as such, whatever it holds.
        let found = text::sha256(
            fs::read(&fs::canonical(file)?, fs::MIB)
                .map_err(|fault| fault.at(&file.to_string_lossy()))?
                .unwrap_or_default(),
        );
        let require_approved = |found: &str| {
            if found.eq_ignore_ascii_case(sha256.trim()) {
                Ok(())
            } else {
                Err(wrong_digest(&file.to_string_lossy(), found))
            }
        };
        require_approved(&found)?;
        let document = Document::open_trusted(file, "TrustedRegistry", project)?;
        require_approved(&document.sha256)?;
        let File { metadata, spec } = document.read()?;
        if spec.version > Some(1) {
            return Err(document.cannot_honour("spec.version", "only version 1 is read"));
        }
        let bindings = spec.credential_bindings;
        if let Some(place) =
            bindings.iter().position(|each| !each.template.iter().all(|template| each.is_read_by(template)))
        {
            return Err(document
                .cannot_honour(&format!("spec.credentialBindings.{place}.template"), "it can only be `${NAME}`"));
        }
        let of = |consumer| bindings.iter().filter(move |each| each.consumer == consumer);
        let mut endpoints = BTreeMap::new();
        for (place, given) in spec.gate_endpoints.into_iter().enumerate() {
            let variable = |id: &String| {
                let found = of(Consumer::Gate)
                    .find(|each| each.id == *id)
                    .and_then(|each| each.environment_names.first().cloned());
                found.ok_or_else(|| {
                    document
                        .invalid(&format!("spec.gateEndpoints.{place}"), &format!("no gate credential is named `{id}`"))
                })
            };
            let (secret_env, token_env) = (
                variable(&given.signing_credential_ref)?,
                given.auth_credential_ref.as_ref().map(variable).transpose()?,
            );
            let wait = given.max_poll_ms.map(|ms| TimeLimit(Duration::from_millis(ms.max(1).into())));
            endpoints.insert(given.id, Endpoint { url: given.url, secret_env, token_env, wait });
        }
        let [for_agents, for_publishing] = [Consumer::Provider, Consumer::Publisher]
            .map(|consumer| of(consumer).flat_map(|each| each.environment_names.clone()).collect());
        let models = Some(spec.role_profiles.iter().map(|profile| profile.selection.model.clone()).collect())
            .filter(|_| !spec.role_profiles.is_empty());
        let mut allowlist =
            Allowlist { ceiling: spec.ceilings, models, for_agents, for_publishing, ..Allowlist::default() };
        let mut handlers = BTreeMap::new();
        for (place, given) in spec.handlers.iter().enumerate() {
            let field = format!("spec.handlers.{place}");
            let handler = given.compile(&document, &field, &endpoints, project)?;
            match &handler {
                Handler::Agent { agent, .. } => allowlist.agents.push(agent.clone()),
                Handler::Check { compiled: Compiled::Command(check), .. } => allowlist.checks.push(check.clone()),
                Handler::Check { .. } | Handler::Gate { .. } => {}
            }
            if handlers.insert(given.id.clone(), handler).is_some() {
                return Err(document.invalid(&field, "its id is used twice"));
            }
        }
        Ok(Self {
            name: metadata.name,
            sha256: found,
            handlers,
            profiles: spec.role_profiles,
            bindings,
            endpoints,
            allowlist,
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
        let (id, script) = (
            given.check_id.clone().unwrap_or(self.id.clone()),
            given.script.as_ref().map(|path| path.as_str().to_owned()),
        );
        if let Some(digest) = &self.digest {
            let script = script
                .as_ref()
                .ok_or_else(|| document.cannot_honour(&format!("{field}.digest"), "only a `script` has a digest"))?;
            let repository = project.repository()?;
            let path = repository.prefix_of(&project.root).join(script);
            let committed = match repository.head() {
                Some(head) => repository.text_at(&head, &path)?,
                None => None,
            };
            let found = text::sha256(committed.unwrap_or_default());
            if !found.eq_ignore_ascii_case(&digest.hex) {
                return Err(wrong_digest(script, &found));
            }
        }
        if matches!(given.env, Some(Variables::FromHost(_))) {
            return Err(document.cannot_honour(&format!("{field}.parameters.env"), "give each variable's value"));
        }
        let agent = match (self.kind, self.implementation.as_str(), &given.run) {
            (StepKind::Check, "gate.v1", _) => {
                let endpoint = given.endpoint_ref.and_then(|name| endpoints.get(&name).cloned());
                let endpoint = endpoint.ok_or_else(|| {
                    document.invalid(&format!("{field}.parameters.endpointRef"), "it names no gate endpoint")
                })?;
                return Ok(Handler::Gate {
                    gate: OutsideGate { id: given.gate_id.unwrap_or(id.clone()), endpoint, required: true },
                    id,
                });
            }
            (StepKind::Check, kind, _) => {
                return Ok(Handler::Check {
                    compiled: checks::compile(document, field, &id, kind, &given)?,
                    id,
                    script,
                });
            }
            (StepKind::Agent, name @ ("claude.v1" | "codex.v1"), None) => {
                AgentRef::Named(name.trim_end_matches(".v1").into())
            }
            (StepKind::Agent, "command.v1", Some(line)) => AgentRef::Line(line.clone()),
            (StepKind::Agent, ..) => {
                let why = "an agent is claude.v1, codex.v1, or command.v1 with `run`";
                return Err(document.cannot_honour(&format!("{field}.implementation"), why));
            }
        };
        Ok(Handler::Agent { agent, purpose: given.purpose, prompt: given.prompt.unwrap_or_default() })
    }
}
