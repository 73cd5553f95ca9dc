//! A task contract, alone or in a controller's config: it arranges what a registry lists, and can add nothing.

use std::num::NonZeroU32;
use std::path::Path;

use super::checks::Compiled;
use super::contract_file::{Contract, Controller, Credential, File, Profiles};
use super::document::Document;
use super::registry::{Handler, Registry};
use super::registry_file::Profile;
use super::roles::{GivenStep, Purpose, StepKind};
use super::work::{Outline, Work};
use super::{registry, roles};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::factory::Factory;
use crate::run;
use crate::run::{Action, AgentRef, Arrangement, RunOptions, Step, unlisted};
use crate::spec::{Amount, Budget};

struct Compiler<'a> {
    document: &'a Document,
    /// The field that holds the contract.
    top: &'static str,
    profiles: Profiles,
    max_attempts: Option<NonZeroU32>,
    registry: &'a Registry,
    factory: &'a Factory,
}

pub fn compile(file: &Path, factory: &Factory, options: RunOptions, registry: &Registry) -> Result<Work> {
    let document = &Document::open(file, &["TaskContract", "ControllerConfig"])?;
    let compiler =
        Compiler { document, top: "spec", profiles: Profiles::default(), max_attempts: None, registry, factory };
    if document.text_at("kind") == Some("TaskContract") {
        return compiler.compile(document.read()?, options);
    }
    let Controller { registry: pin, task, profiles, credentials, controls, publication } =
        document.read::<File<Controller>>()?.spec;
    if pin.name != registry.name || !pin.digest.hex.eq_ignore_ascii_case(&registry.sha256) {
        return Err(document.refuse(
            "spec.registry",
            registry::wrong_digest(&format!("the registry {}", registry.name), &registry.sha256),
        ));
    }
    for (place, Credential { binding, template }) in credentials.iter().enumerate() {
        if !registry
            .bindings
            .iter()
            .any(|listed| listed.id == *binding && template.iter().all(|template| listed.is_read_by(template)))
        {
            return Err(document
                .refuse(&format!("spec.credentials.{place}"), unlisted(format!("the credential `{binding}` so"))));
        }
    }
    let max_attempts = controls.and_then(|controls| controls.max_attempts);
    let mut work = Compiler { top: "spec.task.spec", profiles, max_attempts, ..compiler }.compile(task, options)?;
    work.publish_as(document, publication).map(|()| work)
}

impl Compiler<'_> {
    fn refuse(&self, field: &str, refusal: Error) -> Error {
        self.document.refuse(&format!("{}.{field}", self.top), refusal)
    }

    fn compile(&self, File { metadata, spec: contract }: File<Contract>, mut options: RunOptions) -> Result<Work> {
        if let Some(base) = contract.target.as_ref().and_then(|target| target.base_revision.as_ref()) {
            let repository = self.factory.project.repository()?;
            if repository.commit_named(base) != repository.head() {
                return Err(self.refuse(
                    "target.baseRevision",
                    Error::refused(Code::WrongBase, "HEAD is elsewhere").hint("check that out"),
                ));
            }
        }
        let (mut steps, mut checks, mut scope, mut judged) =
            (Vec::new(), Vec::new(), contract.scope.clone(), Vec::new());
        for (place, given) in contract.steps.iter().enumerate() {
            let bound = self
                .profiles
                .steps
                .iter()
                .find(|profile| profile.step_id == given.id)
                .map(|profile| &profile.handler_ref);
            let name = bound.or(given.uses.as_ref()).cloned().unwrap_or_default();
            let action = match (given.kind, self.registry.handlers.get(&name)) {
                (StepKind::Agent, Some(Handler::Agent { agent, purpose, prompt })) => {
                    self.agent_step(&contract, given, agent, *purpose, prompt)?
                }
                (StepKind::Check, Some(Handler::Gate { id, gate })) => {
                    judged.extend([id, &given.id]);
                    Action::Gate(gate.clone())
                }
                (StepKind::Check, Some(Handler::Check { id, compiled, script })) => {
                    match compiled {
                        Compiled::Command(check) if !checks.contains(check) => checks.push(check.clone()),
                        Compiled::NoChange => scope.protected.push("**".into()),
                        Compiled::Command(_) | Compiled::Scope => {}
                    }
                    scope.protected.extend(script.clone());
                    judged.extend([id, &given.id]);
                    Action::Check(id.clone())
                }
                (kind, _) => {
                    let kind = if kind == StepKind::Agent { "an agent" } else { "a check" };
                    return Err(self.refuse(&format!("steps.{place}.uses"), unlisted(format!("{kind} `{name}`"))));
                }
            };
            steps.push(Step {
                id: given.id.clone(),
                action,
                after: given.depends_on.clone(),
                rework: given.on_rework.clone(),
            });
        }
        if let Some(absent) =
            contract.acceptance.iter().flat_map(|acceptance| &acceptance.required).find(|id| !judged.contains(id))
        {
            return Err(self.refuse("acceptance.required", unlisted(format!("`{absent}` as the check of any step"))));
        }
        let steps = run::in_order(steps).map_err(|why| self.document.invalid(&format!("{}.steps", self.top), &why))?;
        let (budgets, workers) = (&contract.budgets, steps.iter().filter(|step| step.is_work()).count() as u32);
        let repairs = budgets.max_implementation_repairs.map(|repairs| repairs.saturating_add(workers));
        let attempts = self.max_attempts.map(|attempts| attempts.get().saturating_mul(workers));
        let budget = Budget {
            iterations: repairs.into_iter().chain(attempts).min().and_then(NonZeroU32::new),
            minutes: budgets.wall_time_ms.map(|ms| Amount(ms.get() as f64 / 60_000.0)),
            tokens: budgets.total_tokens,
            usd: None,
        };
        options.arrangement = Some(Arrangement {
            steps,
            max_model_calls: budgets.max_model_calls.map(Into::into),
            ..Arrangement::default()
        });
        let name = contract.taskpack.or(metadata.map(|metadata| metadata.name));
        let name = name.unwrap_or_else(|| crate::spec::SpecId::from_title(&contract.goal).to_string());
        let outline = Outline { name: &name, goal: &contract.goal, context: String::new(), checks, scope, budget };
        Work::of(self.document, self.factory, outline, options)
    }

    fn agent_step(
        &self,
        contract: &Contract,
        step: &GivenStep,
        agent: &AgentRef,
        purpose: Option<Purpose>,
        prompt: &str,
    ) -> Result<Action> {
        let place = contract.roles.iter().position(|role| Some(&role.id) == step.role_id.as_ref());
        if place.is_none() && step.role_id.is_some() && !contract.roles.is_empty() {
            return Err(self
                .document
                .invalid(&format!("{}.steps", self.top), &format!("the role of `{}` does not exist", step.id)));
        }
        let (field, mut role) = (
            format!("roles.{}", place.unwrap_or(0)),
            place.map(|place| contract.roles[place].clone()).unwrap_or_default(),
        );
        if !role.instructions.is_empty() || !role.depends_on.is_empty() {
            return Err(self.document.cannot_honour(
                &format!("{}.{field}", self.top),
                "a contract's role has no `instructions` or `dependsOn`",
            ));
        }
        if let (AgentRef::Named(name), Some(provider)) = (agent, &role.provider)
            && roles::agent_name(provider) != *name
        {
            return Err(
                self.refuse(&format!("{field}.provider"), unlisted(format!("`{provider}` for the step `{}`", step.id)))
            );
        }
        if !self.registry.profiles.is_empty() || !self.profiles.roles.is_empty() {
            let bound = self.profiles.roles.iter().find(|profile| profile.role_id == role.id);
            let fits = |profile: &&Profile| {
                bound.is_none_or(|bound| bound.profile_ref == profile.id)
                    && role.model.iter().all(|model| *model == profile.selection.model)
                    && role
                        .provider
                        .as_ref()
                        .zip(profile.selection.provider.as_ref())
                        .is_none_or(|(asked, listed)| asked == listed)
                    && profile.tools.iter().all(|listed| role.tools.iter().flatten().all(|tool| listed.contains(tool)))
            };
            let profile = self.registry.profiles.iter().find(fits);
            let profile = profile
                .ok_or_else(|| self.refuse(&field, unlisted("a role profile with that provider, model and tools")))?;
            (role.model, role.tools) = (Some(profile.selection.model.clone()), role.tools.or(profile.tools.clone()));
        }
        let purpose = purpose.or(role.purpose).unwrap_or_default();
        role.tools = role.tools.filter(|_| purpose == Purpose::Task);
        let mut part =
            role.part(self.document, &format!("{}.{field}", self.top), Some(agent.clone()), purpose, self.factory)?;
        part.brief = format!("{prompt}\n{}", part.brief).trim().to_owned();
        Ok(if purpose == Purpose::Review { Action::Review(part) } else { Action::Work(part) })
    }
}
