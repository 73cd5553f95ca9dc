//! One spec under the factory's lock: asks the lifecycle, writes the trace, and moves the file.

use schemars::JsonSchema;
use serde::Serialize;

use super::Factory;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::paths::ProjectPath;
use crate::config::project;
use crate::engine::{Actor, ApprovedTransition, Attempt, Circumstances, EventKind, Guard, Refusal};
use crate::factory::lifecycle;
use crate::factory::lifecycle::{Act, Caller, Checks, DEFINITION, Facts};
use crate::host::{clock, fs};
use crate::spec::SpecId;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Base, Event, Rejection, Trace, Waiver, Work};

/// What came with an act.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub reason: Option<String>,
    pub waive: Option<String>,
    /// The work will start from the candidates of its dependencies.
    pub stacks: bool,
    /// It takes effect only once a person merges it, so it is that person's act.
    pub on_merge: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Moved {
    pub id: SpecId,
    pub from: State,
    pub state: State,
    pub path: ProjectPath,
    pub waived: Option<String>,
}

/// The queue, as it stays for as long as this is held. Never hold it while a check or an agent runs.
pub struct LockedQueue<'f> {
    pub factory: &'f Factory,
    pub queue: Queue,
    _lock: fs::Lock,
}

pub struct LockedSpec<'d> {
    locked_queue: &'d LockedQueue<'d>,
    pub entry: Entry,
    pub trace: Trace,
}

impl Factory {
    pub fn locked_queue(&self) -> Result<LockedQueue<'_>> {
        let lock = fs::lock(&self.project.path(project::FACTORY))?;
        Ok(LockedQueue { factory: self, queue: Queue::load(&self.project), _lock: lock })
    }

    /// Reject, withdraw or amend: the acts that need only a reason.
    pub fn act(&self, act: Act, name: &str, request: &Request) -> Result<Moved> {
        if request.reason.as_ref().is_some_and(|reason| !reason.trim().is_empty()) {
            self.take_back(name)?;
        }
        let locked_queue = self.locked_queue()?;
        let needs_reason = |error: Error| {
            if error.code == Code::Published { error.hint("to take it back, add `--reason TEXT`") } else { error }
        };
        let mut locked_spec = locked_queue.locked_spec(name).map_err(needs_reason)?;
        let approved = locked_spec.decide(act, request, Checks::NotYetRun)?;
        if act == Act::Reject {
            let reason = request.reason.as_deref().unwrap_or_default();
            Rejection::write(&self.project, &locked_spec.entry.spec.id, self.caller.actor, reason)?;
        }
        let intent = (act == Act::Amend).then(|| locked_spec.entry.spec.intent());
        locked_spec.pass(&approved, request, |event| event.intent = intent)
    }

    pub(super) fn base_now(&self) -> Result<Option<Base>> {
        let Ok(repository) = self.project.repository() else { return Ok(None) };
        Ok(Some(Base { tree: Some(self.project.snapshot(&repository)?), commit: repository.head() }))
    }
}

impl LockedQueue<'_> {
    pub fn locked_spec(&self, name: &str) -> Result<LockedSpec<'_>> {
        self.spec_of(self.queue.resolve(name, &self.factory.cwd)?)
    }

    pub fn spec_of(&self, entry: Entry) -> Result<LockedSpec<'_>> {
        entry.require_valid()?;
        if let Some(publication) = self.queue.publication(&entry.spec.id) {
            return Err(publication.obstacle());
        }
        let trace = Trace::read(&self.factory.project, &entry.spec.id)?;
        if let Some(finding) = trace.damaged_run(&self.factory.project).filter(|_| entry.state.is_under_way()) {
            return Err(finding.into());
        }
        let mut locked_spec = LockedSpec { locked_queue: self, entry, trace };
        locked_spec.record_where_it_is()?;
        Ok(locked_spec)
    }
}

impl<'d> LockedSpec<'d> {
    pub(super) fn factory(&self) -> &'d Factory {
        self.locked_queue.factory
    }

    pub(super) fn actor(&self, request: &Request) -> Actor {
        if request.on_merge { Actor::Human } else { self.locked_queue.factory.caller.actor }
    }

    pub fn event(&self, kind: EventKind, signal: &str) -> Event {
        Event::new(kind, self.locked_queue.factory.caller.actor, signal)
    }

    pub fn record(&mut self, event: Event) -> Result<()> {
        self.trace.push(event)?;
        self.trace.save(&self.locked_queue.factory.project)
    }

    /// The folder wins over the trace: people move files by hand, and commands get killed.
    fn record_where_it_is(&mut self) -> Result<()> {
        let last_seen = self.trace.state().unwrap_or(&DEFINITION.initial_state).to_owned();
        let needs_intent = self.entry.state.is_under_way() && self.trace.intent().is_none();
        if last_seen == self.entry.state.name() && !needs_intent {
            return Ok(());
        }
        let mut event = self.event(EventKind::Signal, "moved");
        (event.from, event.to) = (Some(last_seen), Some(self.entry.state.to_string()));
        if needs_intent {
            let commit = self.locked_queue.factory.project.repository().ok().and_then(|repository| repository.head());
            (event.intent, event.base) = (Some(self.entry.spec.intent()), Some(Base { tree: None, commit }));
        }
        self.record(event)
    }

    /// Asks the lifecycle. A refusal goes into the trace, and comes back as the error.
    pub fn decide(&mut self, act: Act, request: &Request, checks: Checks<'_>) -> Result<ApprovedTransition<'static>> {
        let factory = self.locked_queue.factory;
        let attempt = Attempt {
            state: self.entry.state.name(),
            signal: act.signal(),
            actor: self.actor(request),
            waive: request.waive.as_deref(),
            more_guards: &factory.team_guards.for_act(self.entry.state.name(), act.signal()),
        };
        let mut doubt = None;
        if act == Act::Archive
            && let Work::Candidate(work) = Work::of(&factory.project, &self.trace)
        {
            doubt = work.run.doubt(&self.entry.spec.intent().digest);
        }
        let facts = Facts {
            stacks: request.stacks,
            doubt,
            caller: Caller { actor: attempt.actor, ..factory.caller },
            acceptors: factory.settings.accept,
            reason: request.reason.as_deref(),
            dispatched_intent: self.trace.intent(),
            checks,
        };
        let evidence = request.reason.iter().map(|reason| ("reason".to_owned(), reason.clone())).collect();
        let given = Circumstances {
            actor: attempt.actor,
            evidence: &evidence,
            ms_since_last_transition: Event::ms_since_last_transition(&self.trace.events),
        };
        let judge = |guard: &Guard| {
            lifecycle::judge(guard, &self.entry, &self.locked_queue.queue, &facts).or_else(|| guard.judge(&given))
        };
        DEFINITION
            .evaluate(&attempt, judge)
            .map_err(|refusal| self.explain(act, refusal))
            .or_else(|cause| self.refuse(act, cause))
    }

    /// Records that an act was refused for this cause.
    pub fn refuse<T>(&mut self, act: Act, cause: Error) -> Result<T> {
        let mut event = self.event(EventKind::Blocked, act.signal());
        event.from = Some(self.entry.state.to_string());
        (event.guard, event.message) = (Some(cause.code.to_string()), cause.message.lines().next().map(str::to_owned));
        self.record(event)?;
        let (first, rest) = cause.message.split_at(cause.message.find('\n').unwrap_or(cause.message.len()));
        let message = format!("cannot {} {}: {first} [{}]{rest}", act.signal(), self.entry.spec.id, cause.code);
        Err(Error { message, ..cause })
    }

    fn explain(&self, act: Act, refusal: Refusal<'_>) -> Error {
        let Entry { spec, state, .. } = &self.entry;
        match refusal {
            Refusal::Guard(failure) => failure.into(),
            Refusal::NoTransition => Error::refused(Code::WrongState, format!("it is in {state}")).hint(match state {
                State::Inbox => format!("run `{}` first", spec.id.command("dispatch --stage")),
                State::Archive => "write a new spec, or move the file back to factory/specs/review".into(),
                State::Active | State::Review => {
                    format!("send it back with `{}`", spec.id.command("reject --reason TEXT"))
                }
            }),
            Refusal::Actor(transition) => {
                let message = transition.only_allowed(self.locked_queue.factory.caller.actor);
                Error::refused(Code::Actor, message)
                    .hint(format!("ask a person to run `{}`", spec.id.command(act.signal())))
            }
            Refusal::WaiverNeedsHuman => {
                Error::refused(Code::Actor, "only a human may waive a guard").hint("satisfy the guard, or ask a person")
            }
            Refusal::WaiverOfUnknownGuard(transition) => {
                let guards: Vec<&str> = transition.guards.iter().map(|guard| guard.id.as_str()).collect();
                Error::usage(Code::UnknownGuard, "it has no such guard")
                    .hint(format!("waive one of: {}", guards.join(", ")))
            }
        }
    }

    /// Where the file is after this transition. Fails before anything is written if that place is taken.
    pub fn destination(&self, approved: &ApprovedTransition<'_>) -> Result<(State, ProjectPath)> {
        let state = State::named(&approved.transition.to).unwrap_or(self.entry.state);
        let path = match state {
            _ if state == self.entry.state => return Ok((state, self.entry.path.clone())),
            State::Archive => state.path_of(&format!("{}/{}", clock::now_as("%Y"), self.entry.file_name())),
            _ => state.path_of(self.entry.file_name()),
        };
        if self.locked_queue.factory.project.path(&path).symlink_metadata().is_ok() {
            return Err(Error::refused(Code::NameTaken, format!("cannot move {}: {path} exists", self.entry.path))
                .hint("rename one of the two files"));
        }
        Ok((state, path))
    }

    /// Those in the trace, and this transition's.
    pub fn waivers_after(&self, approved: &ApprovedTransition<'_>, request: &Request) -> Vec<Waiver> {
        let reason = request.reason.clone().unwrap_or_default();
        let latest = approved.waived.as_ref().map(|failure| Waiver {
            guard: failure.guard.to_string(),
            reason,
            at: clock::now(),
        });
        self.trace.waivers().into_iter().chain(latest).collect()
    }

    /// Adds the transition's events to the trace, in memory.
    pub fn push_transition(
        &mut self,
        approved: &ApprovedTransition<'_>,
        request: &Request,
        detail: impl FnOnce(&mut Event),
    ) -> Result<()> {
        let signal = approved.transition.signal();
        for warning in &approved.warnings {
            let mut event = self.event(EventKind::GuardFailed, signal);
            (event.guard, event.message) = (Some(warning.guard.to_string()), Some(warning.message.clone()));
            self.trace.push(event)?;
        }
        let actor = self.actor(request);
        let mut event = Event::new(EventKind::Executed, actor, signal);
        (event.from, event.to) = (Some(approved.transition.from.clone()), Some(approved.transition.to.clone()));
        event.reason.clone_from(&request.reason);
        event.waived = approved.waived.as_ref().map(|failure| failure.guard.to_string());
        detail(&mut event);
        self.trace.push(event)?;
        approved.ending.map_or(Ok(()), |kind| self.trace.push(Event::new(kind, actor, signal)))
    }

    /// The move comes last, so a command that is killed has not happened, and can be run again.
    pub fn pass(
        &mut self,
        approved: &ApprovedTransition<'_>,
        request: &Request,
        detail: impl FnOnce(&mut Event),
    ) -> Result<Moved> {
        let project = &self.locked_queue.factory.project;
        let (state, path) = self.destination(approved)?;
        self.push_transition(approved, request, detail)?;
        self.trace.save(project)?;
        let from = self.entry.state;
        self.move_to(state, &path)?;
        let waived = approved.waived.as_ref().map(|failure| failure.guard.to_string());
        Ok(Moved { id: self.entry.spec.id.clone(), from, state, path, waived })
    }

    pub(super) fn move_to(&mut self, state: State, path: &ProjectPath) -> Result<()> {
        let project = &self.locked_queue.factory.project;
        if self.entry.state != state {
            // Git would take a folder's last spec leaving for a rename of the folder.
            for folder in [self.entry.state, state] {
                fs::create(&project.path(&format!("{}/.gitkeep", folder.folder())), "")?;
            }
            fs::rename(&project.path(&self.entry.path), &project.path(path))?;
            (self.entry.state, self.entry.path) = (state, path.to_owned());
        }
        Ok(())
    }
}
