//! Starting an instance, and each act on one. Every attempt is recorded, allowed or refused.

use std::collections::BTreeMap;

use super::instance::{Instance, START_PENDING, Status, parse_id, path_of};
use crate::base::code::Code;
use crate::base::embedded::ADAPTERS;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::config::project;
use crate::config::project::Project;
use crate::engine::{
    Actor, ApprovedTransition, Attempt, Circumstances, Definition, EventKind, Failure, Guard, Refusal,
};
use crate::factory::Factory;
use crate::host::{clock, fs, mask};
use crate::proof::{CheckRunner, Place, SigningKey, Subject, Suite};
use crate::spec::{Check, SpecId};
use crate::store::record::{Event, Trace};

/// A request to take a transition.
pub struct Firing<'a> {
    /// A transition's id or signal.
    pub name: &'a str,
    /// Whether it is only a signal, which is recorded as received, and is no error if nothing waits for it.
    pub is_signal: bool,
    pub evidence: BTreeMap<String, String>,
}

/// An act that changes an instance's status, and leaves its state alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Control {
    Suspend,
    Resume,
    Cancel,
}

/// What the definition says to a firing.
type Decision<'d> = Result<ApprovedTransition<'d>, Refusal<'d>>;

impl Firing<'_> {
    /// The event that records the request, with any secret in its evidence masked.
    fn event(&self, actor: Actor) -> Event {
        let mut evidence = BTreeMap::new();
        for (key, value) in &self.evidence {
            let shown = if mask::is_secret_name(key) { mask::MASKED.into() } else { mask::stored(value) };
            evidence.insert(key.clone(), shown);
        }
        let kind = if self.is_signal { EventKind::Signal } else { EventKind::Requested };
        Event { evidence, ..Event::new(kind, actor, self.name) }
    }
}

impl Control {
    fn event_kind(self) -> EventKind {
        match self {
            Self::Suspend => EventKind::Suspended,
            Self::Resume => EventKind::Resumed,
            Self::Cancel => EventKind::Cancelled,
        }
    }

    fn signal(self) -> &'static str {
        match self {
            Self::Suspend => "suspend",
            Self::Resume => "resume",
            Self::Cancel => "cancel",
        }
    }

    fn applies_to(self, status: Status) -> bool {
        match self {
            Self::Suspend => status == Status::Active,
            Self::Resume => matches!(status, Status::Suspended | Status::Pending),
            Self::Cancel => matches!(status, Status::Active | Status::Suspended | Status::Pending),
        }
    }
}

impl Instance {
    /// Starts an instance. The definition's text goes into the first event, so later edits of its file leave it alone.
    pub fn start(
        factory: &Factory,
        source: &str,
        id: Option<&str>,
        parent: Option<&str>,
        pending: bool,
    ) -> Result<Self> {
        let project = &factory.project;
        let definition = Definition::parse(source)?;
        let _lock = lock(factory)?;
        if let Some(parent) = parent {
            Self::load(project, parent)?.require_may_start(factory, &definition)?;
        }
        let id = new_id(project, id, &definition)?;
        fs::create(
            &project.path(&format!("{}/.gitattributes", project::INSTANCES)),
            ADAPTERS.text("templates/gitattributes").replace("events/", ""),
        )?;
        let mut trace = Trace::at(project, path_of(&id))?;
        trace.push(Event {
            to: Some(definition.initial_state.clone()),
            definition: Some(source.to_owned()),
            started_by: parent.map(str::to_owned),
            ..Event::new(EventKind::Started, factory.caller.actor, if pending { START_PENDING } else { "start" })
        })?;
        if let Some(kind) = definition.ending_at(&definition.initial_state) {
            trace.push(Event::new(kind, factory.caller.actor, "start"))?;
        }
        trace.save(project)?;
        Self::replay(id, trace)
    }

    /// Takes a transition, and gives the soft guards that failed too.
    ///
    /// Guards are judged with no lock held, since one may run a command.
    pub fn fire(factory: &Factory, name: &str, firing: &Firing<'_>) -> Result<(Self, Vec<Failure>)> {
        let actor = factory.caller.actor;
        let before = Self::load(&factory.project, name)?;
        before.require_unforked()?;
        let decision = before.decide(factory, firing)?;

        let _lock = lock(factory)?;
        let mut now = Self::load(&factory.project, name)?;
        now.require_unforked()?;
        now.trace.push(firing.event(actor))?;
        if now.transitions_taken() != before.transitions_taken() {
            let moved = Error::refused(Code::Moved, format!("it has just moved to {}", now.state))
                .hint("look again, then decide");
            return now.refuse(factory, firing.name, moved);
        }
        let is_active = now.status == Status::Active;
        match decision {
            Some(Err(Refusal::NoTransition)) if firing.is_signal => Ok((now.save(factory)?, Vec::new())),
            Some(Err(refusal)) if is_active => now.refuse(factory, firing.name, before.explain(refusal, actor)),
            Some(Ok(approved)) if is_active => {
                now.record_transition(&approved, actor, firing)?;
                Ok((now.save(factory)?, approved.warnings))
            }
            _ => now.refuse(factory, firing.name, now.wrong_status()),
        }
    }

    pub fn control(factory: &Factory, name: &str, control: Control, reason: Option<String>) -> Result<Self> {
        let _lock = lock(factory)?;
        let mut instance = Self::load(&factory.project, name)?;
        instance.require_unforked()?;
        if !control.applies_to(instance.status) {
            return instance.refuse(factory, control.signal(), instance.wrong_status());
        }
        let event = Event::new(control.event_kind(), factory.caller.actor, control.signal());
        instance.trace.push(Event { reason, ..event })?;
        instance.save(factory)
    }

    /// Goes on from one side of a fork. The other's events stay in the file, and no longer count.
    pub fn keep_side(factory: &Factory, name: &str, tip: &str) -> Result<Self> {
        if factory.caller.actor != Actor::Human {
            return Err(Error::refused(Code::Actor, "only a human may pick a side").hint("ask a person"));
        }
        let _lock = lock(factory)?;
        let mut instance = Self::load(&factory.project, name)?;
        if !instance.forks.iter().any(|fork| fork == tip) {
            return Err(Error::usage(Code::NoSuchSide, format!("`{tip}` does not end a side of a fork"))
                .hint(format!("see `loop-factory loops status {}`", text::shell_word(name))));
        }
        instance.trace.push_after(Some(tip), Event::new(EventKind::Signal, Actor::Human, "keep"))?;
        instance.save(factory)
    }

    /// Judges a firing by the definition's actors and guards. An instance that is not active gives no decision.
    fn decide(&self, factory: &Factory, firing: &Firing<'_>) -> Result<Option<Decision<'_>>> {
        if self.status != Status::Active {
            return Ok(None);
        }
        let actor = factory.caller.actor;
        let circumstances = Circumstances {
            actor,
            evidence: &firing.evidence,
            ms_since_last_transition: Event::ms_since_last_transition(&self.events),
        };
        let attempt = Attempt { state: &self.state, signal: firing.name, actor, waive: None, more_guards: &[] };
        let mut fault = None;
        let decision = self.definition.evaluate(&attempt, |guard| {
            let Some(line) = &guard.parameters.run else { return guard.judge(&circumstances) };
            match run_guard(factory, guard, line) {
                Ok(verdict) => Some(verdict),
                Err(error) => {
                    fault = Some(error);
                    None
                }
            }
        });
        match fault {
            Some(error) => Err(error),
            None => Ok(Some(decision)),
        }
    }

    fn record_transition(
        &mut self,
        approved: &ApprovedTransition<'_>,
        actor: Actor,
        firing: &Firing<'_>,
    ) -> Result<()> {
        let event = |kind| Event::new(kind, actor, firing.name);
        for warning in &approved.warnings {
            self.trace.push(Event {
                guard: Some(warning.guard.to_string()),
                message: Some(warning.message.clone()),
                ..event(EventKind::GuardFailed)
            })?;
        }
        self.trace.push(Event {
            from: Some(approved.transition.from.clone()),
            to: Some(approved.transition.to.clone()),
            signal: approved.transition.id.as_str().into(),
            ..event(EventKind::Executed)
        })?;
        if let Some(kind) = approved.ending {
            self.trace.push(event(kind))?;
        }
        Ok(())
    }

    fn transitions_taken(&self) -> usize {
        self.events.iter().filter(|event| event.kind == EventKind::Executed).count()
    }

    /// Writes the new events, and gives the instance as they leave it.
    fn save(self, factory: &Factory) -> Result<Self> {
        self.trace.save(&factory.project)?;
        Self::replay(self.id, self.trace)
    }

    fn require_may_start(&mut self, factory: &Factory, child: &Definition) -> Result<()> {
        if self.definition.spawnable_loops.contains(&child.id) {
            return Ok(());
        }
        let cause =
            Error::refused(Code::SpawnableLoops, format!("{} may not start `{}`", self.definition_id, child.id))
                .hint("list it under the parent's `spawnableLoops`");
        self.refuse(factory, "start", cause)
    }

    fn require_unforked(&self) -> Result<()> {
        if self.forks.is_empty() {
            return Ok(());
        }
        let message = format!("a merge forked {}; its sides end at {}", self.id, self.forks.join(" and "));
        let hint = format!(
            "compare them with `loop-factory loops trace {0}`, then run `loop-factory loops keep {0} EVENT`",
            text::shell_word(self.id.as_str())
        );
        Err(Error::refused(Code::Forked, message).hint(hint))
    }

    fn wrong_status(&self) -> Error {
        let hint = if Control::Resume.applies_to(self.status) {
            format!("run `loop-factory loops resume {}`", text::shell_word(self.id.as_str()))
        } else {
            "see `loop-factory loops status`".into()
        };
        Error::refused(Code::Status, format!("it is {}", text::name_of(&self.status))).hint(hint)
    }

    fn explain(&self, refusal: Refusal<'_>, actor: Actor) -> Error {
        match refusal {
            Refusal::Guard(failure) => failure.into(),
            Refusal::Actor(transition) => {
                Error::refused(Code::Actor, transition.only_allowed(actor)).hint("have one of those fire it")
            }
            _ => Error::refused(Code::WrongState, format!("no such transition leaves {}", self.state))
                .hint(format!("these do: {}", self.next.join(", "))),
        }
    }

    /// Records a refused attempt, and then fails with its cause.
    fn refuse<T>(&mut self, factory: &Factory, signal: &str, cause: Error) -> Result<T> {
        self.require_unforked()?;
        self.trace.push(Event {
            from: Some(self.state.clone()),
            guard: Some(cause.code.to_string()),
            message: cause.message.lines().next().map(str::to_owned),
            ..Event::new(EventKind::Blocked, factory.caller.actor, signal)
        })?;
        self.trace.save(&factory.project)?;
        Err(Error { message: format!("cannot {signal} {}: {} [{}]", self.id, cause.message, cause.code), ..cause })
    }
}

fn lock(factory: &Factory) -> Result<fs::Lock> {
    fs::lock(&factory.project.path(project::FACTORY))
}

/// The id that was typed, or one made from the definition's. No instance may have it yet.
fn new_id(project: &Project, typed: Option<&str>, definition: &Definition) -> Result<SpecId> {
    let id = match typed {
        Some(typed) => parse_id(typed)?,
        None => parse_id(&format!("{}-{}", SpecId::from_title(&definition.id), clock::random_hex(3)?))?,
    };
    let file_name = format!("{id}.jsonl");
    if fs::names_in(&project.path(project::INSTANCES)).iter().any(|name| name.eq_ignore_ascii_case(&file_name)) {
        return Err(
            Error::usage(Code::DuplicateId, format!("the instance `{id}` exists")).hint("choose another with `--id`")
        );
    }
    Ok(id)
}

/// Runs a guard's command. The outer error is a command that could not be run, and the inner one a command that failed.
fn run_guard(factory: &Factory, guard: &Guard, line: &str) -> Result<Result<(), Failure>> {
    let runner = CheckRunner {
        directory: &factory.project.root,
        subject: Subject::without_spec(None),
        key: &SigningKey::load_or_create()?,
        default_timeout: factory.settings.check_timeout.0,
        place: Place::InPlace,
        launch: &Ok,
        variable: &crate::host::env::var,
    };
    let receipts = runner.run_all(&Suite::default(), &[Check::shell(&guard.id, line)], &mut |_| {})?;
    let Some(red) = receipts.iter().find(|receipt| !receipt.passed()) else { return Ok(Ok(())) };
    Ok(Err(guard.failure(format!("its command failed\n{}", red.report(12)), "mend that, then try again".into())))
}
