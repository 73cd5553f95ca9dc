//! Starting an instance, and each act on one. Every attempt is recorded, allowed or refused.

use std::collections::BTreeMap;

use super::instance::{Instance, START_PENDING, Status, parse_id, path_of};
use crate::base::code::Code;
use crate::base::embedded::ADAPTERS;
use crate::base::error::{Error, Result};
use crate::base::ids::TreeId;
use crate::base::text;
use crate::config::project;
use crate::engine::{Actor, Attempt, Circumstances, Definition, EventKind, Failure, Guard, Refusal};
use crate::factory::Factory;
use crate::host::mask::Mask;
use crate::host::{clock, fs};
use crate::proof::{CheckRunner, Place, SigningKey, Subject, Suite};
use crate::spec::{Check, SpecId};
use crate::store::record::{Event, Trace};

pub struct Firing<'a> {
    /// A transition's id or signal.
    pub name: &'a str,
    /// It is recorded as received, and is no error if nothing waits for it.
    pub is_signal: bool,
    pub evidence: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Control {
    Suspend,
    Resume,
    Cancel,
}

fn lock(factory: &Factory) -> Result<fs::Lock> {
    fs::lock(&factory.project.path(project::FACTORY))
}

impl Instance {
    /// The definition's text goes into the first event, so later edits of its file leave this instance alone.
    pub fn start(
        factory: &Factory,
        source: &str,
        id: Option<&str>,
        parent: Option<&str>,
        pending: bool,
    ) -> Result<Self> {
        let (project, definition) = (&factory.project, Definition::parse(source)?);
        let _lock = lock(factory)?;
        if let Some(mut parent) = parent.map(|parent| Self::load(project, parent)).transpose()? {
            let why = format!("{} may not start `{}`", parent.definition_id, definition.id);
            if !parent.definition.spawnable_loops.contains(&definition.id) {
                return parent.refuse(
                    factory,
                    "start",
                    Error::refused(Code::SpawnableLoops, why).hint("list it under the parent's `spawnableLoops`"),
                );
            }
        }
        let id = match id {
            Some(typed) => parse_id(typed)?,
            None => parse_id(&format!("{}-{}", SpecId::from_title(&definition.id), clock::random_hex(3)?))?,
        };
        if fs::names_in(&project.path(project::INSTANCES))
            .iter()
            .any(|name| name.eq_ignore_ascii_case(&format!("{id}.jsonl")))
        {
            return Err(Error::usage(Code::DuplicateId, format!("the instance `{id}` exists"))
                .hint("choose another with `--id`"));
        }
        fs::create(
            &project.path(&format!("{}/.gitattributes", project::INSTANCES)),
            ADAPTERS.text("templates/gitattributes").replace("events/", ""),
        )?;
        let mut trace = Trace::at(project, path_of(&id))?;
        let mut event =
            Event::new(EventKind::Started, factory.caller.actor, if pending { START_PENDING } else { "start" });
        (event.to, event.definition, event.started_by) =
            (Some(definition.initial_state.clone()), Some(source.to_owned()), parent.map(str::to_owned));
        trace.push(event)?;
        if let Some(kind) = definition.ending_at(&definition.initial_state) {
            trace.push(Event::new(kind, factory.caller.actor, "start"))?;
        }
        trace.save(project)?;
        Self::replay(id, trace)
    }

    /// Gives the soft guards that failed too. Guards are judged with no lock held, since one may run a command.
    pub fn fire(factory: &Factory, name: &str, firing: &Firing<'_>) -> Result<(Self, Vec<Failure>)> {
        let (before, actor) = (Self::load(&factory.project, name)?, factory.caller.actor);
        before.require_unforked()?;
        let given = Circumstances {
            actor,
            evidence: &firing.evidence,
            ms_since_last_transition: Event::ms_since_last_transition(&before.events),
        };
        let mut fault = Ok(());
        let judge = |guard: &Guard| match &guard.parameters.run {
            Some(line) => run_guard(factory, guard, line).map_err(|error| fault = Err(error)).ok(),
            None => guard.judge(&given),
        };
        let attempt = Attempt { state: &before.state, signal: firing.name, actor, waive: None, more_guards: &[] };
        let judged = (before.status == Status::Active).then(|| before.definition.evaluate(&attempt, judge));
        fault?;

        let _lock = lock(factory)?;
        let mut now = Self::load(&factory.project, name)?;
        now.require_unforked()?;
        let event = |kind| Event::new(kind, actor, firing.name);
        let mask = Mask::from_environment();
        let shown = |(key, value): (&String, &String)| {
            (key.clone(), if Mask::is_secret_name(key) { "[masked]".into() } else { mask.apply(value) })
        };
        let asked = event(if firing.is_signal { EventKind::Signal } else { EventKind::Requested });
        now.trace.push(Event { evidence: firing.evidence.iter().map(shown).collect(), ..asked })?;
        let moves = |instance: &Self| instance.events.iter().filter(|event| event.kind == EventKind::Executed).count();
        let approved = match judged {
            _ if moves(&now) != moves(&before) => {
                Err(Error::refused(Code::Moved, format!("it has just moved to {}", now.state))
                    .hint("look again, then decide"))
            }
            Some(Err(Refusal::NoTransition)) if firing.is_signal => {
                return now.saved(factory).map(|now| (now, Vec::new()));
            }
            Some(judged) if now.status == Status::Active => judged.map_err(|refusal| before.explain(refusal, actor)),
            _ => Err(now.wrong_status()),
        };
        let approved = approved.or_else(|cause| now.refuse(factory, firing.name, cause))?;
        for Failure { guard, message, .. } in approved.warnings.clone() {
            now.trace.push(Event {
                guard: Some(guard.to_string()),
                message: Some(message),
                ..event(EventKind::GuardFailed)
            })?;
        }
        let (from, to) = (Some(approved.transition.from.clone()), Some(approved.transition.to.clone()));
        now.trace.push(Event { from, to, signal: approved.transition.id.clone(), ..event(EventKind::Executed) })?;
        approved.ending.map_or(Ok(()), |kind| now.trace.push(event(kind)))?;
        Ok((now.saved(factory)?, approved.warnings))
    }

    pub fn control(factory: &Factory, name: &str, control: Control, reason: Option<String>) -> Result<Self> {
        let _lock = lock(factory)?;
        let mut instance = Self::load(&factory.project, name)?;
        instance.require_unforked()?;
        let (kind, signal, from): (_, _, &[Status]) = match control {
            Control::Suspend => (EventKind::Suspended, "suspend", &[Status::Active]),
            Control::Resume => (EventKind::Resumed, "resume", &[Status::Suspended, Status::Pending]),
            Control::Cancel => (EventKind::Cancelled, "cancel", &[Status::Active, Status::Suspended, Status::Pending]),
        };
        if !from.contains(&instance.status) {
            return instance.refuse(factory, signal, instance.wrong_status());
        }
        instance.trace.push(Event { reason, ..Event::new(kind, factory.caller.actor, signal) })?;
        instance.saved(factory)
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
        instance.saved(factory)
    }

    fn saved(self, factory: &Factory) -> Result<Self> {
        self.trace.save(&factory.project)?;
        Self::replay(self.id, self.trace)
    }

    fn require_unforked(&self) -> Result<()> {
        let hint = format!(
            "compare them with `loop-factory loops trace {0}`, then run `loop-factory loops keep {0} EVENT`",
            text::shell_word(self.id.as_str())
        );
        let forked = || {
            Error::refused(
                Code::Forked,
                format!("a merge forked {}; its sides end at {}", self.id, self.forks.join(" and ")),
            )
            .hint(hint)
        };
        if self.forks.is_empty() { Ok(()) } else { Err(forked()) }
    }

    fn wrong_status(&self) -> Error {
        let is_paused = matches!(self.status, Status::Suspended | Status::Pending);
        let hint = if is_paused {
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

    fn refuse<T>(&mut self, factory: &Factory, signal: &str, cause: Error) -> Result<T> {
        self.require_unforked()?;
        let (from, guard, message) =
            (Some(self.state.clone()), Some(cause.code.to_string()), cause.message.lines().next().map(str::to_owned));
        self.trace.push(Event {
            from,
            guard,
            message,
            ..Event::new(EventKind::Blocked, factory.caller.actor, signal)
        })?;
        self.trace.save(&factory.project)?;
        Err(Error { message: format!("cannot {signal} {}: {} [{}]", self.id, cause.message, cause.code), ..cause })
    }
}

fn run_guard(factory: &Factory, guard: &Guard, line: &str) -> Result<Result<(), Failure>> {
    let runner = CheckRunner {
        directory: &factory.project.root,
        subject: Subject { spec: String::new(), intent: String::new(), tree: TreeId::new("") },
        key: &SigningKey::load_or_create()?,
        default_timeout: factory.settings.check_timeout.0,
        mask: &Mask::from_environment(),
        place: Place::InPlace,
        launch: &Ok,
    };
    let receipts = runner.run_all(&Suite::default(), &[Check::shell(&guard.id, line)], &mut |_| {})?;
    let red = receipts.iter().find(|receipt| !receipt.passed());
    Ok(red.map_or(Ok(()), |red| {
        Err(guard.failure(format!("its command failed\n{}", red.report(12)), "mend that, then try again".into()))
    }))
}
