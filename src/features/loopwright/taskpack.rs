//! A taskpack: a repository's own request. It can narrow what the host grants, and never widen it.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::Path;
use std::time::Duration;

use super::checks::{Compiled, Parameters, Variables};
use super::document::Document;
use super::registry::Registry;
use super::roles::{GivenStep, Purpose, Role, StepKind};
use super::taskpack_file::{Apply, ExternalGate, File, Limits, LocalCheck, Memory, NetworkMode, Taskpack, Triggers};
use super::work::{Outline, Work};
use super::{checks, roles};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::policy;
use crate::config::policy::Policy;
use crate::config::settings::MemoryRules;
use crate::factory::Factory;
use crate::features::webhook::{COMMENT_PREFIXES, Verb};
use crate::host::sandbox::{Backend, Network};
use crate::host::{env, fs, mask};
use crate::remote::outside_gate::OutsideGate;
use crate::run;
use crate::run::{AgentRef, Arrangement, RunOptions, Step, StepAction};
use crate::spec::{Amount, Budget, Check, InnerPath, Scope, TimeLimit};

const USUAL_CHECK_TIMEOUT: TimeLimit = TimeLimit(Duration::from_secs(30));
const USUAL_MAX_MODEL_CALLS: u32 = 256;
const MAX_INSTRUCTION_BYTES: u64 = 256 * 1024;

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
    if let Some(triggers) = &pack.triggers {
        triggers.require_known_comments(&document)?;
        triggers.require_present_event(&document)?;
    }
    let checks = compiler.checks()?;
    let steps = compiler.steps(&options)?;
    compiler.narrow_sandbox(&mut options)?;
    let outline = Outline {
        name: &metadata.name,
        goal: &pack.goal.candidate,
        context: compiler.context()?,
        checks,
        scope: pack.scope_with_own_files(),
        budget: pack.limits.budget(&steps),
    };
    if let Some(decisions) = &pack.decisions {
        let thresholds = decisions.thresholds(&document, "spec.decisions")?;
        options.thresholds.get_or_insert(thresholds);
    }
    options.arrangement = Some(pack.arrangement(steps));
    let mut work = Work::of(&document, factory, outline, options)?;
    work.publish_as(&document, publication)?;
    Ok(work)
}

impl Taskpack {
    /// The taskpack's scope, with its scripts, its instructions and its lessons protected too.
    fn scope_with_own_files(&self) -> Scope {
        let local_checks = &self.verification.local_checks;
        let scripts = local_checks.iter().filter_map(|check| check.parameters.as_ref()?.script.as_ref());
        let instructions = self.instructions.iter().chain(self.roles.iter().flat_map(|role| &role.instructions));
        let lessons = self.memory.as_ref().and_then(|memory| memory.directory.as_ref());
        let mut scope = self.scope.clone();
        for path in scripts.chain(instructions).chain(lessons) {
            scope.protected.push(path.as_str().to_owned());
        }
        scope
    }

    fn arrangement(&self, steps: Vec<Step>) -> Arrangement {
        Arrangement {
            steps,
            hidden: self.sandbox.denied_read_paths.iter().map(|path| env::expand(path)).collect(),
            max_model_calls: Some(self.limits.max_model_calls.map_or(USUAL_MAX_MODEL_CALLS, Into::into)),
            memory: self.memory.as_ref().map(Memory::rules),
            comment_commands: self.triggers.as_ref().map(|triggers| triggers.comment_commands.clone()),
        }
    }

    /// A check's parameters, with what it leaves out taken from the proposal and the limits.
    fn parameters_of(&self, check: &LocalCheck) -> Parameters {
        let mut parameters = check.parameters.clone().unwrap_or_default();
        if parameters.path.is_none()
            && let Some(proposal) = &self.proposal
        {
            parameters.path = Some(proposal.path.clone());
            parameters.required = proposal.required_fields.clone();
            if let Some(version) = &proposal.schema_version {
                parameters.equals.insert("schema_version".to_owned(), version.clone());
            }
        }
        parameters.timeout_seconds.get_or_insert(self.limits.command_timeout_seconds.unwrap_or(USUAL_CHECK_TIMEOUT));
        parameters
    }
}

impl Limits {
    /// The budget of a run, in which each attempt takes one iteration for each step that does work.
    fn budget(&self, steps: &[Step]) -> Budget {
        let work_steps = steps.iter().filter(|step| step.is_work()).count() as u32;
        let work_steps = NonZeroU32::new(work_steps).unwrap_or(NonZeroU32::MIN);
        Budget {
            iterations: self.max_attempts.map(|attempts| attempts.saturating_mul(work_steps)),
            minutes: self.wall_time_seconds.map(|time| Amount(time.0.as_secs_f64() / 60.0)),
            tokens: self.total_tokens,
            usd: None,
        }
    }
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

impl Triggers {
    fn require_known_comments(&self, document: &Document) -> Result<()> {
        if !self.comment_prefixes.iter().all(|prefix| COMMENT_PREFIXES.contains(&prefix.as_str())) {
            let why = "they are /loop-factory and /loopwright";
            return Err(document.cannot_honour("spec.triggers.commentPrefixes", why));
        }
        if self.comment_commands.iter().any(|command| Verb::parse(command).is_none()) {
            return Err(document.cannot_honour("spec.triggers.commentCommands", "they are retry, revise and status"));
        }
        Ok(())
    }

    /// Refuses to run in a GitHub workflow that was set off by an event which the taskpack does not ask for.
    fn require_present_event(&self, document: &Document) -> Result<()> {
        let Some(event) = env::var("GITHUB_EVENT_NAME") else { return Ok(()) };
        let key = match event.as_str() {
            "schedule" if !self.schedule => "schedule",
            "workflow_dispatch" if !self.workflow_dispatch => "workflowDispatch",
            "release" if !self.release_published => "releasePublished",
            _ => return Ok(()),
        };
        let refusal = Error::refused(Code::Trigger, format!("it does not run on `{event}`")).hint("set it to true");
        Err(document.refuse(&format!("spec.triggers.{key}"), refusal))
    }
}

impl Compiler<'_> {
    fn not_granted(&self, field: &str, what: &str) -> Error {
        let hint = format!("only the command line and {} can grant it", Policy::path().display());
        let refusal = Error::refused(Code::NotGranted, format!("this host does not grant {what}")).hint(hint);
        self.document.refuse(field, refusal)
    }

    /// Joins the texts of files of instructions. It never reads through a link, which could lead to the user's own files.
    fn read_instructions(&self, field: &str, paths: &[InnerPath]) -> Result<String> {
        let mut all = String::new();
        for path in paths {
            let Some(text) = fs::read_nofollow(&self.factory.project.root, path.as_str(), MAX_INSTRUCTION_BYTES) else {
                return Err(self.document.invalid(field, &format!("{} is no regular file", path.as_str())));
            };
            all += &mask::stored(&text);
            all.push('\n');
        }
        Ok(all)
    }

    /// The text of the spec's Context section.
    fn context(&self) -> Result<String> {
        let instructions = self.read_instructions("spec.instructions", &self.pack.instructions)?;
        match &self.pack.goal.no_change {
            Some(goal) => Ok(format!("If nothing needs changing, change nothing: {goal}\n\n{instructions}")),
            None => Ok(instructions),
        }
    }

    fn checks(&self) -> Result<Vec<Check>> {
        let granted = &self.policy.grants(policy::Purpose::Checks).env;
        let mut commands = Vec::new();
        for (place, check) in self.pack.verification.local_checks.iter().enumerate() {
            let field = format!("spec.verification.localChecks.{place}");
            let parameters = self.pack.parameters_of(check);
            if let Some(Variables::FromHost(names)) = &parameters.env
                && let Some(name) = names.iter().find(|name| !granted.contains(name))
            {
                return Err(self.not_granted(&format!("{field}.parameters.env"), &format!("{name} to checks")));
            }
            let compiled = checks::compile(self.document, &field, &check.id, &check.implementation, &parameters)?;
            if let Compiled::Command(command) = compiled {
                commands.push(command);
            }
        }
        Ok(commands)
    }

    /// The steps of the run, in order. A gate that no step names is a step of its own.
    fn steps(&self, options: &RunOptions) -> Result<Vec<Step>> {
        let pack = self.pack;
        if pack.models.len() > 1 {
            return Err(self.document.cannot_honour("spec.models.1", "a run does not fall back to another model"));
        }
        let lone_author = [Role { id: "author".into(), ..Role::default() }];
        let roles = if pack.roles.is_empty() { &lone_author[..] } else { &pack.roles };
        let mut gates = Vec::new();
        for (place, gate) in pack.verification.external_gates.iter().enumerate() {
            gates.push(self.gate_step(place, gate)?);
        }
        let mut steps = if pack.steps.is_empty() {
            self.step_for_each_role(roles, options)?
        } else {
            self.listed_steps(roles, &mut gates, options)?
        };
        steps.extend(gates);
        let field = if pack.steps.is_empty() { "spec.roles" } else { "spec.steps" };
        run::in_order(steps).map_err(|why| self.document.invalid(field, &why))
    }

    /// The steps of a taskpack that lists none: the roles that work, and then those that review.
    fn step_for_each_role(&self, roles: &[Role], options: &RunOptions) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for (place, role) in roles.iter().enumerate() {
            let action = self.agent_action(place, role, options)?;
            steps.push(Step { after: role.depends_on.clone(), ..Step::new(&role.id, action) });
        }
        steps.sort_by_key(|step| !step.is_work());
        Ok(steps)
    }

    /// The steps that the taskpack lists. Each gate that one of them names is taken out of `gates`.
    fn listed_steps(&self, roles: &[Role], gates: &mut Vec<Step>, options: &RunOptions) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for (place, given) in self.pack.steps.iter().enumerate() {
            let unknown =
                || self.document.invalid(&format!("spec.steps.{place}"), "it names no role or check of this taskpack");
            let action = match given.kind {
                StepKind::Agent => {
                    let role_place =
                        roles.iter().position(|role| Some(&role.id) == given.role_id.as_ref()).ok_or_else(unknown)?;
                    self.agent_action(role_place, &roles[role_place], options)?
                }
                StepKind::Check => self.check_action(given, gates).ok_or_else(unknown)?,
            };
            steps.push(Step {
                id: given.id.clone(),
                action,
                after: given.depends_on.clone(),
                rework: given.on_rework.clone(),
            });
        }
        Ok(steps)
    }

    /// The gate or else the local check that a step names.
    fn check_action(&self, step: &GivenStep, gates: &mut Vec<Step>) -> Option<StepAction> {
        let name = step.uses.as_deref().unwrap_or_default();
        if let Some(place) = gates.iter().position(|gate| gate.id == name) {
            return Some(gates.remove(place).action);
        }
        let check = self.pack.verification.local_checks.iter().find(|check| check.id == name)?;
        Some(StepAction::Check(check.id.clone()))
    }

    /// What a role's agent does. An agent or a model on the command line takes the place of each role's.
    fn agent_action(&self, place: usize, role: &Role, options: &RunOptions) -> Result<StepAction> {
        let field = format!("spec.roles.{place}");
        let purpose = role.purpose.unwrap_or_default();
        let usual = self.pack.models.first();
        let chosen = match purpose {
            Purpose::Review => options.reviewer.clone().or(options.agent.clone()),
            Purpose::Task => options.agent.clone(),
        };
        let own_model = match chosen {
            Some(AgentRef::Named(_)) => None,
            _ => role.model.clone().or(usual.map(|model| model.id.clone())),
        };
        let provider = role.provider.as_ref().or(usual.map(|model| &model.provider));
        let agent = chosen.or(provider.map(|provider| AgentRef::Named(roles::agent_name(provider))));
        let mut part = role.part(self.document, &field, agent, purpose, self.factory)?;
        part.model = options.model.clone().or(own_model);
        part.brief += &self.read_instructions(&format!("{field}.instructions"), &role.instructions)?;
        Ok(if purpose == Purpose::Review { StepAction::Review(part) } else { StepAction::Work(part) })
    }

    fn gate_step(&self, place: usize, given: &ExternalGate) -> Result<Step> {
        let endpoints = self.registry.map_or(&self.policy.gates, |registry| &registry.endpoints);
        let Some(endpoint) = endpoints.get(&given.endpoint_id) else {
            let field = format!("spec.verification.externalGates.{place}.endpointId");
            return Err(self.not_granted(&field, &format!("a gate `{}`", given.endpoint_id)));
        };
        let gate = OutsideGate {
            id: given.gate_id.clone().unwrap_or(given.id.clone()),
            endpoint: endpoint.clone(),
            required: given.required != Some(false),
        };
        Ok(Step::new(&given.id, StepAction::Gate(gate)))
    }

    fn narrow_sandbox(&self, options: &mut RunOptions) -> Result<()> {
        if !self.pack.sandbox.denied_read_paths.iter().all(|path| env::expand(path).is_absolute()) {
            let why = "a path must start with `/` or `~/`";
            return Err(self.document.cannot_honour("spec.sandbox.deniedReadPaths", why));
        }
        let isolation = &mut options.isolation;
        isolation.network = Some(self.network(isolation.network)?);
        isolation.preferred = self.preferred_backend(isolation.sandbox.is_some())?;
        Ok(())
    }

    /// The network that the taskpack wants for its checks, if the command line or else the policy grants as much.
    fn network(&self, from_command_line: Option<Network>) -> Result<Network> {
        let wanted = match self.pack.sandbox.network_mode {
            None | Some(NetworkMode::None) => Network::None,
            Some(NetworkMode::LoopbackOnly) => Network::Loopback,
            Some(NetworkMode::AllowOutbound) => Network::Outbound,
        };
        if wanted > from_command_line.unwrap_or(self.policy.network(policy::Purpose::Checks)) {
            return Err(self.not_granted("spec.sandbox.networkMode", &format!("network `{wanted}` to checks")));
        }
        Ok(wanted)
    }

    /// The first sandbox that the taskpack prefers and the policy allows.
    fn preferred_backend(&self, command_line_names_one: bool) -> Result<Option<Backend>> {
        let field = "spec.sandbox.preferredBackends";
        let mut preferred = Vec::new();
        for name in &self.pack.sandbox.preferred_backends {
            let bare_name = name.trim_start_matches("linux-").trim_start_matches("macos-");
            let Ok(backend) = <Backend as clap::ValueEnum>::from_str(bare_name, true) else {
                return Err(self.document.cannot_honour(field, &format!("there is no sandbox `{name}`")));
            };
            preferred.push(backend);
        }
        let allowed = &self.policy.sandbox;
        if !command_line_names_one && preferred.contains(&Backend::None) && !allowed.contains(&Backend::None) {
            return Err(self.not_granted(field, "running unsandboxed"));
        }
        Ok(preferred.into_iter().find(|backend| *backend != Backend::None && allowed.contains(backend)))
    }
}
