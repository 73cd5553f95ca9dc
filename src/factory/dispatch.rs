//! Dispatch: picks specs, writes their prompts and manifests, and may run the agent once, in place.

use std::collections::BTreeMap;
use std::collections::HashSet;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::transition::waived_guard;
use super::{AcceptanceRules, Factory, LockedQueue, LockedSpec, Request};
use crate::agent::{Activity, Agent, Report, Session, Usage};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::paths::ProjectPath;
use crate::base::text::Text;
use crate::config::project;
use crate::engine::{ApprovedTransition, Failure};
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::{lifecycle, prompt};
use crate::host::process::Job;
use crate::spec::{Spec, SpecId};
use crate::store::conversation::{Conversation, ConversationId};
use crate::store::memory::Memory;
use crate::store::queue::{Entry, State};
use crate::store::record::{Base, Manifest, Status, Trace};

/// The most uncommitted files that a dispatch lists. Any further one counts as the spec's own change.
const MAX_UNCOMMITTED: usize = 1000;
const DEFAULT_AGENT_MINUTES: f64 = 60.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    PromptOnly,
    Stage,
    Execute,
}

pub struct DispatchOrder {
    /// The specs to take. With none, the ready specs are taken in order.
    pub names: Vec<String>,
    pub agent: Option<Agent>,
    pub limit: usize,
    pub mode: Mode,
    pub request: Request,
    /// The chat whose agent is taking the specs.
    pub conversation: Option<ConversationId>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Dispatched {
    pub id: SpecId,
    pub agent: String,
    pub state: State,
    pub path: ProjectPath,
    pub prompt_path: ProjectPath,
    pub manifest_path: ProjectPath,
    pub status: Status,
    pub waived: Option<String>,
    pub error: Option<String>,
    pub usage: Usage,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Skipped {
    pub id: SpecId,
    #[serde(flatten)]
    pub why: Failure,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Dispatches {
    pub dispatched: Vec<Dispatched>,
    pub skipped: Vec<Skipped>,
    /// The refusals of the specs that were asked for by name.
    #[serde(skip)]
    pub refusals: Vec<Error>,
}

impl Dispatches {
    pub fn exit(&self) -> Exit {
        let agents = self.dispatched.iter().map(|dispatched| Exit::failed_unless(dispatched.error.is_none()));
        Exit::gravest(agents.chain(self.refusals.iter().map(|refusal| refusal.exit)))
    }
}

pub enum DispatchProgress<'a> {
    Starting(&'a Dispatched),
    Agent(&'a Activity),
}

/// A spec that is dispatched, and whose agent has not started.
struct Prepared {
    dispatched: Dispatched,
    agent: Agent,
    manifest: Manifest,
    job: Job,
}

impl Factory {
    /// Dispatches one spec to the user's checkout, as `dispatch NAME --stage` does, and fails if it is refused.
    pub fn dispatch_one(&self, name: &str) -> Result<Dispatched> {
        let order = DispatchOrder {
            names: vec![name.to_owned()],
            agent: None,
            limit: 1,
            mode: Mode::Stage,
            request: Request::default(),
            conversation: None,
        };
        let mut result = self.dispatch(&order, &mut |_| {})?;
        if let Some(dispatched) = result.dispatched.pop() {
            return Ok(dispatched);
        }
        Err(result.refusals.pop().unwrap_or_else(|| Error::failed(Code::NotDispatched, "nothing was dispatched")))
    }

    pub fn dispatch(&self, order: &DispatchOrder, observe: &mut dyn FnMut(DispatchProgress<'_>)) -> Result<Dispatches> {
        if order.request.waive.is_some() && order.names.is_empty() {
            return Err(Error::usage(Code::Usage, "a waiver is for one spec").hint("name the spec"));
        }
        let mut result = Dispatches::default();
        let mut seen = HashSet::new();
        // Each agent changes the tree, so the next spec is staged only when it is done.
        while let Some(prepared) = self.prepare_some(order, &mut seen, &mut result)? {
            observe(DispatchProgress::Starting(&prepared.dispatched));
            result.dispatched.push(self.execute(prepared, observe)?);
        }
        Ok(result)
    }

    /// Goes on through the queue until a spec is ready for its agent, or there are no more.
    fn prepare_some(
        &self,
        order: &DispatchOrder,
        seen: &mut HashSet<String>,
        result: &mut Dispatches,
    ) -> Result<Option<Prepared>> {
        let locked_queue = self.locked_queue()?;
        let is_named = !order.names.is_empty();
        let mut base = None;
        for entry in self.specs_to_try(&locked_queue, order)? {
            let id = entry.spec.id.clone();
            if !seen.insert(entry.file_name().to_owned() + id.as_str()) {
                continue;
            }
            let mut obstacle = if is_named { None } else { self.obstacle(&locked_queue, &entry, order) };
            if obstacle.is_none() && result.dispatched.len() >= order.limit {
                let message = format!("--limit is {}", order.limit);
                obstacle = Some(Failure { guard: Code::Limit, message, hint: "raise `--limit`".into() });
            }
            if let Some(why) = obstacle {
                result.skipped.push(Skipped { id, why });
                continue;
            }
            match self.prepare(&locked_queue, entry, order, &mut base) {
                Ok(prepared) if order.mode == Mode::Execute => return Ok(Some(prepared)),
                Ok(prepared) => result.dispatched.push(prepared.dispatched),
                Err(error) if error.exit == Exit::Refused || (is_named && error.exit == Exit::Usage) => {
                    result.skipped.push(Skipped { id, why: error.clone().into() });
                    if is_named {
                        result.refusals.push(error);
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    /// The specs that were named, else the whole inbox, each after those it depends on.
    fn specs_to_try(&self, locked_queue: &LockedQueue<'_>, order: &DispatchOrder) -> Result<Vec<Entry>> {
        let in_order = locked_queue.queue.in_dispatch_order();
        if order.names.is_empty() {
            return Ok(in_order.filter(|entry| entry.state == State::Inbox).cloned().collect());
        }
        let mut named = Vec::new();
        for name in &order.names {
            named.push(locked_queue.queue.resolve(name, &self.cwd)?);
        }
        let paths: Vec<&ProjectPath> = in_order.map(|entry| &entry.path).collect();
        named.sort_by_cached_key(|entry| paths.iter().position(|path| **path == entry.path));
        Ok(named)
    }

    /// Why a spec that nobody named is passed over.
    fn obstacle(&self, locked_queue: &LockedQueue<'_>, entry: &Entry, order: &DispatchOrder) -> Option<Failure> {
        if let Some(blocker) = lifecycle::blockers(entry, &locked_queue.queue).into_iter().next() {
            return Some(blocker);
        }
        if let Some(failure) = self.wrong_agent(entry, order.agent.as_ref()) {
            return Some(failure);
        }
        locked_queue.queue.require_unique(entry).err().map(Failure::from)
    }

    /// Why the agent that a spec asks for keeps it from being taken.
    pub fn wrong_agent(&self, entry: &Entry, asked_for: Option<&Agent>) -> Option<Failure> {
        let wanted = entry.spec.agent.as_deref()?;
        let message = match (Agent::named(wanted, &self.settings).and_then(Agent::require_known), asked_for) {
            (Err(_), _) => format!("it asks for the agent `{wanted}`, which is not configured"),
            (Ok(_), Some(agent)) if agent.name != wanted => format!("it asks for {wanted}, not {}", agent.name),
            (Ok(_), _) => return None,
        };
        Some(Failure { guard: Code::Agent, message, hint: "name the spec to give it to another agent".into() })
    }

    /// Writes a spec's prompt and manifest, and stages it. `base` is shared by the specs staged under one lock.
    fn prepare(
        &self,
        locked_queue: &LockedQueue<'_>,
        entry: Entry,
        order: &DispatchOrder,
        base: &mut Option<Base>,
    ) -> Result<Prepared> {
        let mut locked_spec = locked_queue.spec_of(entry)?;
        locked_spec.entry.require_fit_to_start()?;
        let approved = locked_spec.decide(Act::Dispatch, &order.request, Checks::NotYetRun)?;
        let agent = self.agent_for(Some(&locked_spec.entry.spec), order.agent.as_ref())?;
        if order.mode == Mode::Execute {
            agent.require_installed()?;
        }
        let text = locked_spec.entry.text(&self.project)?;
        let entry = match order.mode {
            Mode::PromptOnly => locked_spec.entry.clone(),
            Mode::Stage | Mode::Execute => locked_spec.entry_after(&approved)?,
        };
        let spec = &entry.spec;
        let prompt = self.implement_prompt(&entry, &text, &agent, &locked_spec.trace)?;
        let prompt_path = project::prompt_path(&spec.id, "implement", &agent.name);
        self.project.write_prompt(&prompt_path, &prompt)?;

        let mut manifest = Manifest::new(spec, &entry.path, &text.encode(), Status::Dispatched)?;
        manifest.name_agent(&agent);
        manifest.prompt_path = Some(prompt_path.clone());
        let manifest_path = manifest.create(&self.project)?;

        if order.mode != Mode::PromptOnly {
            self.stage(&mut locked_spec, &approved, order, &manifest_path, base)?;
        }
        let job = self.job_for(&agent, spec, &manifest, prompt);
        let dispatched = Dispatched {
            id: spec.id.clone(),
            agent: agent.name.clone(),
            state: entry.state,
            path: entry.path.clone(),
            prompt_path,
            manifest_path,
            status: Status::Dispatched,
            waived: waived_guard(&approved),
            error: None,
            usage: Usage::default(),
        };
        Ok(Prepared { dispatched, agent, manifest, job })
    }

    fn implement_prompt(&self, entry: &Entry, text: &Text, agent: &Agent, trace: &Trace) -> Result<String> {
        let memory = Memory { project: &self.project, rules: &self.settings.memory };
        let lessons = memory.recall(&entry.spec, &text.content);
        prompt::implement(&self.project, entry, text, agent, &trace.rejections(), &lessons, None)
    }

    /// Records the dispatch, and moves the spec to active.
    fn stage(
        &self,
        locked_spec: &mut LockedSpec<'_>,
        approved: &ApprovedTransition<'_>,
        order: &DispatchOrder,
        manifest_path: &ProjectPath,
        base: &mut Option<Base>,
    ) -> Result<()> {
        let conversation = if order.mode == Mode::Stage { order.conversation.clone() } else { None };
        let is_first_time = locked_spec.entry.state == State::Inbox;
        if is_first_time && base.is_none() {
            *base = self.base_now()?;
        }
        let intent = locked_spec.entry.spec.intent();
        locked_spec.pass(approved, &order.request, |event| {
            event.manifest = Some(manifest_path.clone());
            event.conversation.clone_from(&conversation);
            if is_first_time {
                event.intent = Some(intent);
                event.base.clone_from(base);
            }
        })?;
        if let Some(mut conversation) = conversation.and_then(|id| Conversation::load(&self.project.root, id)) {
            conversation.take(&self.project, &locked_spec.entry.spec.id);
            // Where this cannot be written, the agent's hook notes it instead.
            let _ = conversation.save();
        }
        Ok(())
    }

    /// What the checkout holds now. `None` outside git.
    fn base_now(&self) -> Result<Option<Base>> {
        let Ok(repository) = self.project.repository() else { return Ok(None) };
        let tree = self.project.snapshot(&repository)?;
        let commit = repository.head();
        let mut uncommitted = BTreeMap::new();
        if !repository.keeps_new_objects()
            && let Some(commit) = &commit
        {
            let changes = repository.changes(commit, &tree, &self.project.bookkeeping(&repository))?;
            uncommitted.extend(changes.into_iter().take(MAX_UNCOMMITTED).map(|change| (change.path, change.blob)));
        }
        let rules = Some(AcceptanceRules::in_checkout(&self.project)?.digest());
        Ok(Some(Base { tree: Some(tree), commit, rules, uncommitted }))
    }

    fn job_for(&self, agent: &Agent, spec: &Spec, manifest: &Manifest, prompt: String) -> Job {
        let minutes = spec.budget.minutes.map_or(DEFAULT_AGENT_MINUTES, |minutes| minutes.0);
        let mut job = Job::new(agent.command(), &self.project.root, Duration::from_secs_f64(minutes * 60.0));
        job.env = Session::variables(&spec.id, &manifest.run_id, 1);
        job.stdin = prompt.into_bytes();
        job
    }

    fn execute(&self, prepared: Prepared, observe: &mut dyn FnMut(DispatchProgress<'_>)) -> Result<Dispatched> {
        let Prepared { mut dispatched, agent, mut manifest, job } = prepared;
        let mut report = Report::default();
        let ended =
            Session::new(&agent, job).run(&mut report, &mut |activity, _| observe(DispatchProgress::Agent(activity)));
        dispatched.status = match &ended {
            Ok(()) if report.fault.is_none() => Status::Executed,
            Err(Error { exit: Exit::Signal(_), .. }) => Status::Interrupted,
            Ok(_) | Err(_) => Status::Failed,
        };
        manifest.update(&self.project, &dispatched.manifest_path, dispatched.status)?;
        ended?;
        Ok(Dispatched {
            error: report.fault.map(|fault| fault.message().to_owned()),
            usage: report.usage,
            ..dispatched
        })
    }
}
