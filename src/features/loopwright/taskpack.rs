//! A taskpack: a repository's own request. It can narrow what the host grants, and never widen it.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::Path;
use std::time::Duration;

use super::checks::{Compiled, Variables};
use super::document::Document;
use super::roles::{Purpose, Role, StepKind};
use super::taskpack_file::{Apply, ExternalGate, File, Memory, NetworkMode, Sandbox, Taskpack};
use super::work::{Outline, Work};
use super::{Registry, checks, roles};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::policy;
use crate::config::policy::Policy;
use crate::config::settings::MemoryRules;
use crate::factory::Factory;
use crate::host::sandbox::{Backend, Network};
use crate::host::{env, fs};
use crate::remote::outside_gate::OutsideGate;
use crate::run;
use crate::run::{Action, AgentRef, Arrangement, RunOptions, Step};
use crate::spec::{Amount, Budget, Check, InnerPath, TimeLimit};

struct Compiler<'a> {
    document: &'a Document,
    pack: &'a Taskpack,
    factory: &'a Factory,
    policy: Policy,
    registry: Option<&'a Registry>,
}

pub fn compile(file: &Path, factory: &Factory, mut options: RunOptions, registry: Option<&Registry>) -> Result<Work> {
    let document = Document::open(file, &["Taskpack"])?;
    let File { metadata, spec: mut pack } = document.read()?;
    let publication = pack.publication.take();
    let compiler = Compiler { document: &document, pack: &pack, factory, policy: Policy::load()?, registry };
    compiler.require_trigger()?;
    let (checks, steps) = (compiler.checks()?, compiler.steps(&options)?);
    compiler.narrow_sandbox(&mut options)?;
    let limits = &pack.limits;
    let workers = NonZeroU32::new(steps.iter().filter(|step| step.is_work()).count() as u32).unwrap_or(NonZeroU32::MIN);
    let budget = Budget {
        iterations: limits.max_attempts.map(|attempts| attempts.saturating_mul(workers)),
        minutes: limits.wall_time_seconds.map(|time| Amount(time.0.as_secs_f64() / 60.0)),
        tokens: limits.total_tokens,
        usd: None,
    };
    let memory = pack.memory.as_ref().map(Memory::rules);
    let mut scope = pack.scope.clone();
    let scripts = pack.verification.local_checks.iter().filter_map(|check| check.parameters.as_ref()?.script.as_ref());
    let guidance = pack.instructions.iter().chain(pack.roles.iter().flat_map(|role| &role.instructions));
    let lessons = memory.iter().flat_map(|rules| &rules.directory);
    scope.protected.extend(scripts.chain(guidance).chain(lessons).map(|path| path.as_str().to_owned()));
    let no_change =
        pack.goal.no_change.iter().map(|goal| format!("If nothing needs changing, change nothing: {goal}\n\n"));
    let context = no_change.collect::<String>() + &compiler.read_all("spec.instructions", &pack.instructions)?;
    options.thresholds = options.thresholds.or(pack
        .decisions
        .as_ref()
        .map(|given| given.thresholds(&document, "spec.decisions"))
        .transpose()?);
    options.arrangement = Some(Arrangement {
        steps,
        hidden: pack.sandbox.denied_read_paths.iter().map(|path| env::expand(path)).collect(),
        max_model_calls: Some(limits.max_model_calls.map_or(256, Into::into)),
        memory,
        comment_commands: pack.triggers.as_ref().map(|triggers| triggers.comment_commands.clone()),
    });
    let outline = Outline { name: &metadata.name, goal: &pack.goal.candidate, context, checks, scope, budget };
    let mut work = Work::of(&document, factory, outline, options)?;
    work.publish_as(&document, publication).map(|()| work)
}

impl Memory {
    fn rules(&self) -> MemoryRules {
        let usual = MemoryRules::default();
        MemoryRules {
            enabled: self.apply != Some(Apply::Disabled),
            directory: self.directory.clone(),
            days: self.ttl_days.or(NonZeroU16::new(15)).unwrap_or(usual.days),
            max_entries: self.max_entries.unwrap_or(usual.max_entries),
            max_in_prompt: self.max_prompt_entries.unwrap_or(usual.max_in_prompt),
        }
    }
}

impl Compiler<'_> {
    fn not_granted(&self, field: &str, what: String) -> Error {
        let hint = format!("only the command line and {} can grant it", Policy::path().display());
        self.document
            .refuse(field, Error::refused(Code::NotGranted, format!("this host does not grant {what}")).hint(hint))
    }

    /// Never through a link, which could lead to the user's own files.
    fn read_all(&self, field: &str, paths: &[InnerPath]) -> Result<String> {
        let read = |path: &InnerPath| {
            let missing = || self.document.invalid(field, &format!("{} is no regular file", path.as_str()));
            let text = fs::read_nofollow(&self.factory.project.root, path.as_str(), 256 * 1024).ok_or_else(missing)?;
            Ok(crate::host::mask::Mask::from_environment().apply(&text) + "\n")
        };
        paths.iter().map(read).collect()
    }

    fn require_trigger(&self) -> Result<()> {
        let Some(triggers) = &self.pack.triggers else { return Ok(()) };
        if !triggers.comment_prefixes.iter().all(|prefix| ["/loopwright", "/loop-factory"].contains(&prefix.as_str())) {
            return Err(self
                .document
                .cannot_honour("spec.triggers.commentPrefixes", "they are /loop-factory and /loopwright"));
        }
        if !triggers.comment_commands.iter().all(|command| ["retry", "revise", "status"].contains(&command.as_str())) {
            return Err(self
                .document
                .cannot_honour("spec.triggers.commentCommands", "they are retry, revise and status"));
        }
        let event = env::var("GITHUB_EVENT_NAME").unwrap_or_default();
        let (key, is_allowed) = match event.as_str() {
            "schedule" => ("schedule", triggers.schedule),
            "workflow_dispatch" => ("workflowDispatch", triggers.workflow_dispatch),
            "release" => ("releasePublished", triggers.release_published),
            _ => return Ok(()),
        };
        let refusal = || Error::refused(Code::Trigger, format!("it does not run on `{event}`")).hint("set it to true");
        if is_allowed { Ok(()) } else { Err(self.document.refuse(&format!("spec.triggers.{key}"), refusal())) }
    }

    fn checks(&self) -> Result<Vec<Check>> {
        let mut compiled = Vec::new();
        for (place, check) in self.pack.verification.local_checks.iter().enumerate() {
            let (field, mut given) =
                (format!("spec.verification.localChecks.{place}"), check.parameters.clone().unwrap_or_default());
            if let Some(ledger) = self.pack.proposal.as_ref().filter(|_| given.path.is_none()) {
                (given.path, given.required) = (Some(ledger.path.clone()), ledger.required_fields.clone());
                given
                    .equals
                    .extend(ledger.schema_version.clone().map(|version| ("schema_version".to_owned(), version)));
            }
            if let Some(Variables::FromHost(names)) = &given.env
                && let Some(name) =
                    names.iter().find(|name| !self.policy.grants(policy::Purpose::Checks).env.contains(name))
            {
                return Err(self.not_granted(&format!("{field}.parameters.env"), format!("{name} to checks")));
            }
            let usual = self.pack.limits.command_timeout_seconds.unwrap_or(TimeLimit(Duration::from_secs(30)));
            given.timeout_seconds.get_or_insert(usual);
            if let Compiled::Command(check) =
                checks::compile(self.document, &field, &check.id, &check.implementation, &given)?
            {
                compiled.push(check);
            }
        }
        Ok(compiled)
    }

    /// An agent or a model on the command line takes the place of each role's.
    fn agent_step(&self, place: usize, role: &Role, options: &RunOptions) -> Result<Action> {
        let (field, purpose, usual) =
            (format!("spec.roles.{place}"), role.purpose.unwrap_or_default(), self.pack.models.first());
        let provider = role.provider.as_ref().or(usual.map(|model| &model.provider));
        let chosen = options.reviewer.clone().filter(|_| purpose == Purpose::Review).or(options.agent.clone());
        let own_model = role
            .model
            .clone()
            .or(usual.map(|model| model.id.clone()))
            .filter(|_| !matches!(chosen, Some(AgentRef::Named(_))));
        let agent = chosen.or(provider.map(|provider| AgentRef::Named(roles::agent_name(provider))));
        let mut part = role.part(self.document, &field, agent, purpose, self.factory)?;
        part.model = options.model.clone().or(own_model);
        part.brief += &self.read_all(&format!("{field}.instructions"), &role.instructions)?;
        Ok(if purpose == Purpose::Review { Action::Review(part) } else { Action::Work(part) })
    }

    fn gate(&self, place: usize, gate: &ExternalGate) -> Result<Step> {
        let endpoints = self.registry.map_or(&self.policy.gates, |registry| &registry.endpoints);
        let field = format!("spec.verification.externalGates.{place}.endpointId");
        let endpoint = endpoints
            .get(&gate.endpoint_id)
            .ok_or_else(|| self.not_granted(&field, format!("a gate `{}`", gate.endpoint_id)))?;
        let id = gate.gate_id.clone().unwrap_or(gate.id.clone());
        Ok(Step::new(
            &gate.id,
            Action::Gate(OutsideGate { id, endpoint: endpoint.clone(), required: gate.required != Some(false) }),
        ))
    }

    fn steps(&self, options: &RunOptions) -> Result<Vec<Step>> {
        let pack = self.pack;
        if pack.models.len() > 1 {
            return Err(self.document.cannot_honour("spec.models.1", "a run does not fall back to another model"));
        }
        let lone = [Role { id: "author".into(), ..Role::default() }];
        let roles = if pack.roles.is_empty() { &lone[..] } else { &pack.roles };
        let gates = pack.verification.external_gates.iter().enumerate().map(|(place, gate)| self.gate(place, gate));
        let mut gates: Vec<Step> = gates.collect::<Result<_>>()?;
        let mut steps = Vec::new();
        for (place, given) in pack.steps.iter().enumerate() {
            let unknown =
                || self.document.invalid(&format!("spec.steps.{place}"), "it names no role or check of this taskpack");
            let named = given.uses.clone().unwrap_or_default();
            let action = match (given.kind, gates.iter().position(|gate| gate.id == named)) {
                (StepKind::Agent, _) => {
                    let role =
                        roles.iter().position(|role| Some(&role.id) == given.role_id.as_ref()).ok_or_else(unknown)?;
                    self.agent_step(role, &roles[role], options)?
                }
                (StepKind::Check, Some(gate)) => gates.remove(gate).action,
                (StepKind::Check, None) if pack.verification.local_checks.iter().any(|check| check.id == named) => {
                    Action::Check(named)
                }
                (StepKind::Check, None) => return Err(unknown()),
            };
            steps.push(Step {
                id: given.id.clone(),
                action,
                after: given.depends_on.clone(),
                rework: given.on_rework.clone(),
            });
        }
        for (place, role) in roles.iter().enumerate().filter(|_| pack.steps.is_empty()) {
            steps.push(Step {
                after: role.depends_on.clone(),
                ..Step::new(&role.id, self.agent_step(place, role, options)?)
            });
        }
        if pack.steps.is_empty() {
            steps.sort_by_key(|step| !step.is_work());
        }
        let field = if pack.steps.is_empty() { "spec.roles" } else { "spec.steps" };
        run::in_order([steps, gates].concat()).map_err(|why| self.document.invalid(field, &why))
    }

    fn narrow_sandbox(&self, options: &mut RunOptions) -> Result<()> {
        let (Sandbox { preferred_backends, network_mode, denied_read_paths }, isolation) =
            (&self.pack.sandbox, &mut options.isolation);
        if !denied_read_paths.iter().all(|path| env::expand(path).is_absolute()) {
            return Err(self
                .document
                .cannot_honour("spec.sandbox.deniedReadPaths", "a path must start with `/` or `~/`"));
        }
        let wanted = match network_mode {
            None | Some(NetworkMode::None) => Network::None,
            Some(NetworkMode::LoopbackOnly) => Network::Loopback,
            Some(NetworkMode::AllowOutbound) => Network::Outbound,
        };
        if wanted > isolation.network.unwrap_or(self.policy.network(policy::Purpose::Checks)) {
            return Err(self.not_granted("spec.sandbox.networkMode", format!("network `{wanted}` to checks")));
        }
        isolation.network = Some(wanted);
        let field = "spec.sandbox.preferredBackends";
        let backend = |name: &String| {
            let found = <Backend as clap::ValueEnum>::from_str(
                name.trim_start_matches("linux-").trim_start_matches("macos-"),
                true,
            );
            found.map_err(|_| self.document.cannot_honour(field, &format!("there is no sandbox `{name}`")))
        };
        let preferred: Vec<Backend> = preferred_backends.iter().map(backend).collect::<Result<_>>()?;
        if isolation.sandbox.is_none()
            && preferred.contains(&Backend::None)
            && !self.policy.sandbox.contains(&Backend::None)
        {
            return Err(self.not_granted(field, "running unsandboxed".into()));
        }
        isolation.preferred =
            preferred.into_iter().find(|backend| *backend != Backend::None && self.policy.sandbox.contains(backend));
        Ok(())
    }
}
