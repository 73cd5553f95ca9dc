//! A task contract, alone or in a controller's config: it arranges what a registry lists, and can add nothing.

use std::num::NonZeroU32;
use std::path::Path;

use super::checks::Compiled;
use super::contract_file::{Budgets, Contract, Controller, Credential, File, Pin, Profiles};
use super::document::Document;
use super::registry::{AgentHandler, Handler, Registry};
use super::registry_file::Profile;
use super::roles::{GivenStep, Purpose, Role, StepKind};
use super::work::{Outline, Work};
use super::{registry, roles};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::factory::Factory;
use crate::run;
use crate::run::{AgentRef, Arrangement, RunOptions, Step, StepAction, unlisted};
use crate::spec::{Amount, Budget, Check, Scope, SpecId};

struct Compiler<'a> {
    document: &'a Document,
    /// The field that holds the contract.
    top: &'static str,
    profiles: Profiles,
    max_attempts: Option<NonZeroU32>,
    registry: &'a Registry,
    factory: &'a Factory,
}

/// What a contract's steps come to.
#[derive(Default)]
struct Plan {
    steps: Vec<Step>,
    checks: Vec<Check>,
    scope: Scope,
    /// The names that the contract's acceptance may require: each check and gate, and the step that uses it.
    requirable: Vec<String>,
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
    require_pinned(document, &pin, registry)?;
    require_listed(document, &credentials, registry)?;
    let max_attempts = controls.and_then(|controls| controls.max_attempts);
    let compiler = Compiler { top: "spec.task.spec", profiles, max_attempts, ..compiler };
    let mut work = compiler.compile(task, options)?;
    work.publish_as(document, publication)?;
    Ok(work)
}

fn require_pinned(document: &Document, pin: &Pin, registry: &Registry) -> Result<()> {
    if pin.name == registry.name && pin.digest.hex.eq_ignore_ascii_case(&registry.sha256) {
        return Ok(());
    }
    let refusal = registry::wrong_digest(&format!("the registry {}", registry.name), &registry.sha256);
    Err(document.refuse("spec.registry", refusal))
}

fn require_listed(document: &Document, credentials: &[Credential], registry: &Registry) -> Result<()> {
    for (place, Credential { binding, template }) in credentials.iter().enumerate() {
        let mut namesakes = registry.bindings.iter().filter(|listed| listed.id == *binding);
        if !namesakes.any(|listed| template.as_ref().is_none_or(|template| listed.is_read_by(template))) {
            let refusal = unlisted(format!("the credential `{binding}` so"));
            return Err(document.refuse(&format!("spec.credentials.{place}"), refusal));
        }
    }
    Ok(())
}

impl Compiler<'_> {
    /// The full name of a field of the contract.
    fn field(&self, name: &str) -> String {
        format!("{}.{name}", self.top)
    }

    fn refuse(&self, field: &str, refusal: Error) -> Error {
        self.document.refuse(&self.field(field), refusal)
    }

    fn compile(&self, File { metadata, spec: contract }: File<Contract>, mut options: RunOptions) -> Result<Work> {
        self.require_base(&contract)?;
        let Plan { steps, checks, scope, requirable } = self.plan(&contract)?;
        if let Some(acceptance) = &contract.acceptance
            && let Some(absent) = acceptance.required.iter().find(|id| !requirable.contains(id))
        {
            return Err(self.refuse("acceptance.required", unlisted(format!("`{absent}` as the check of any step"))));
        }
        let steps = run::in_order(steps).map_err(|why| self.document.invalid(&self.field("steps"), &why))?;
        let budget = self.budget(&contract.budgets, &steps);
        options.arrangement = Some(Arrangement {
            steps,
            max_model_calls: contract.budgets.max_model_calls.map(Into::into),
            ..Arrangement::default()
        });
        let name = contract.taskpack.or(metadata.map(|metadata| metadata.name));
        let name = name.unwrap_or_else(|| SpecId::from_title(&contract.goal).to_string());
        let outline = Outline { name: &name, goal: &contract.goal, context: String::new(), checks, scope, budget };
        Work::of(self.document, self.factory, outline, options)
    }

    /// Refuses a contract that names a base revision other than HEAD.
    fn require_base(&self, contract: &Contract) -> Result<()> {
        let Some(base) = contract.target.as_ref().and_then(|target| target.base_revision.as_ref()) else {
            return Ok(());
        };
        let repository = self.factory.project.repository()?;
        if repository.commit_named(base) == repository.head() {
            return Ok(());
        }
        let refusal = Error::refused(Code::WrongBase, "HEAD is elsewhere").hint("check that out");
        Err(self.refuse("target.baseRevision", refusal))
    }

    fn plan(&self, contract: &Contract) -> Result<Plan> {
        let mut plan = Plan { scope: contract.scope.clone(), ..Plan::default() };
        for (place, given) in contract.steps.iter().enumerate() {
            let name = self.handler_name(given);
            let action = match (given.kind, self.registry.handlers.get(name)) {
                (StepKind::Agent, Some(Handler::Agent(handler))) => self.agent_action(contract, given, handler)?,
                (StepKind::Check, Some(Handler::Gate { id, gate })) => {
                    plan.requirable.extend([id.clone(), given.id.clone()]);
                    StepAction::Gate(gate.clone())
                }
                (StepKind::Check, Some(Handler::Check { id, compiled, script })) => {
                    plan.add_check(compiled, script.as_deref());
                    plan.requirable.extend([id.clone(), given.id.clone()]);
                    StepAction::Check(id.clone())
                }
                (kind, _) => {
                    let kind = if kind == StepKind::Agent { "an agent" } else { "a check" };
                    return Err(self.refuse(&format!("steps.{place}.uses"), unlisted(format!("{kind} `{name}`"))));
                }
            };
            plan.steps.push(Step {
                id: given.id.clone(),
                action,
                after: given.depends_on.clone(),
                rework: given.on_rework.clone(),
            });
        }
        Ok(plan)
    }

    /// The handler that the controller binds a step to, else the one that the step names.
    fn handler_name<'s>(&'s self, step: &'s GivenStep) -> &'s str {
        match self.profiles.steps.iter().find(|profile| profile.step_id == step.id) {
            Some(profile) => &profile.handler_ref,
            None => step.uses.as_deref().unwrap_or_default(),
        }
    }

    /// The budget of the run. Its iterations are the fewer of what the repairs and the attempts allow.
    fn budget(&self, budgets: &Budgets, steps: &[Step]) -> Budget {
        let work_steps = steps.iter().filter(|step| step.is_work()).count() as u32;
        let by_repairs = budgets.max_implementation_repairs.map(|repairs| repairs.saturating_add(work_steps));
        let by_attempts = self.max_attempts.map(|attempts| attempts.get().saturating_mul(work_steps));
        Budget {
            iterations: [by_repairs, by_attempts].into_iter().flatten().min().and_then(NonZeroU32::new),
            minutes: budgets.wall_time_ms.map(|ms| Amount(ms.get() as f64 / 60_000.0)),
            tokens: budgets.total_tokens,
            usd: None,
        }
    }

    fn agent_action(&self, contract: &Contract, step: &GivenStep, handler: &AgentHandler) -> Result<StepAction> {
        let place = contract.roles.iter().position(|role| Some(&role.id) == step.role_id.as_ref());
        if place.is_none() && step.role_id.is_some() && !contract.roles.is_empty() {
            let why = format!("the role of `{}` does not exist", step.id);
            return Err(self.document.invalid(&self.field("steps"), &why));
        }
        let field = format!("roles.{}", place.unwrap_or(0));
        let mut role = place.map(|place| contract.roles[place].clone()).unwrap_or_default();
        if !role.instructions.is_empty() || !role.depends_on.is_empty() {
            let why = "a contract's role has no `instructions` or `dependsOn`";
            return Err(self.document.cannot_honour(&self.field(&field), why));
        }
        if let (AgentRef::Named(name), Some(provider)) = (&handler.agent, &role.provider)
            && roles::agent_name(provider) != *name
        {
            let refusal = unlisted(format!("`{provider}` for the step `{}`", step.id));
            return Err(self.refuse(&format!("{field}.provider"), refusal));
        }
        if !self.registry.profiles.is_empty() || !self.profiles.roles.is_empty() {
            let Some(profile) = self.profile_for(&role) else {
                return Err(self.refuse(&field, unlisted("a role profile with that provider, model and tools")));
            };
            role.model = Some(profile.selection.model.clone());
            role.tools = role.tools.or(profile.tools.clone());
        }
        let purpose = handler.purpose.or(role.purpose).unwrap_or_default();
        if purpose == Purpose::Review {
            role.tools = None;
        }
        let agent = Some(handler.agent.clone());
        let mut part = role.part(self.document, &self.field(&field), agent, purpose, self.factory)?;
        part.brief = format!("{}\n{}", handler.prompt, part.brief).trim().to_owned();
        Ok(if purpose == Purpose::Review { StepAction::Review(part) } else { StepAction::Work(part) })
    }

    /// The first profile that allows a role. If the controller binds the role to a profile, only that one counts.
    fn profile_for(&self, role: &Role) -> Option<&Profile> {
        let bound = self.profiles.roles.iter().find(|binding| binding.role_id == role.id);
        let is_eligible = |profile: &Profile| bound.is_none_or(|bound| bound.profile_ref == profile.id);
        self.registry.profiles.iter().find(|profile| is_eligible(profile) && profile.allows(role))
    }
}

impl Plan {
    fn add_check(&mut self, compiled: &Compiled, script: Option<&str>) {
        match compiled {
            Compiled::Command(check) if !self.checks.contains(check) => self.checks.push(check.clone()),
            Compiled::NoChange => self.scope.protected.push("**".into()),
            Compiled::Command(_) | Compiled::Scope => {}
        }
        if let Some(script) = script {
            self.scope.protected.push(script.to_owned());
        }
    }
}

impl Profile {
    /// Whether a role's model, provider and tools are within this profile. What either leaves out fits anything.
    fn allows(&self, role: &Role) -> bool {
        let model_fits = role.model.as_ref().is_none_or(|model| *model == self.selection.model);
        let provider_fits = match (&role.provider, &self.selection.provider) {
            (Some(asked), Some(listed)) => asked == listed,
            _ => true,
        };
        let tools_fit = match (&role.tools, &self.tools) {
            (Some(asked), Some(listed)) => asked.iter().all(|tool| listed.contains(tool)),
            _ => true,
        };
        model_fits && provider_fits && tools_fit
    }
}
