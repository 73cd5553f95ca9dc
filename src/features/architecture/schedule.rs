//! Fires the map's loops when they are due: each firing at most once, and no loop beside itself.

use std::fmt;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::firing_log::FiringLog;
use super::{Loop, Map, Trigger, trigger};
use crate::base::code::Code;
use crate::base::embedded::ADAPTERS;
use crate::base::error::{Error, Exit, Result};
use crate::factory::{Factory, prompt};
use crate::host::process::Abort;
use crate::host::{clock, signals};
use crate::run;
use crate::run::{AgentJob, AgentJobReport, Observer, RunOptions};
use crate::store::record::RunOutcome;

/// A cron time that was missed longer ago than this is let go.
const CATCH_UP: SignedDuration = SignedDuration::from_hours(24);

/// One look at what is due.
pub struct Tick<'a> {
    pub now: Timestamp,
    pub zone: &'a TimeZone,
    /// A GitHub event and the id of its delivery, in place of the time.
    pub event: Option<(&'a str, &'a str)>,
    pub executes: bool,
}

/// What became of a loop that was due.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Firing {
    #[serde(rename = "loop")]
    pub id: String,
    pub occasion: String,
    /// `due`, `busy`, `fired`, or how it failed.
    #[schemars(with = "String")]
    pub status: FiringStatus,
    pub reason: Option<String>,
    #[serde(flatten)]
    pub report: Option<AgentJobReport>,
    #[serde(skip)]
    pub exit: Exit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FiringStatus {
    /// It would have fired, but this was a dry run.
    Due,
    /// An earlier firing of the loop is still running.
    Busy,
    Fired,
    Failed(RunOutcome),
}

impl fmt::Display for FiringStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Due => formatter.pad("due"),
            Self::Busy => formatter.pad("busy"),
            Self::Fired => formatter.pad("fired"),
            Self::Failed(outcome) => outcome.fmt(formatter),
        }
    }
}

impl Serialize for FiringStatus {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Firing {
    fn of(each: &Loop, occasion: &str, status: FiringStatus) -> Self {
        Self {
            id: each.id.clone(),
            occasion: occasion.to_owned(),
            status,
            reason: None,
            report: None,
            exit: Exit::Done,
        }
    }
}

pub struct Scheduler<'a> {
    pub factory: &'a Factory,
    pub map: &'a Map,
    pub options: &'a RunOptions,
    pub observe: Observer<'a>,
}

impl Scheduler<'_> {
    /// Fires each loop that is due, or on a dry run only lists it.
    pub fn tick(&self, tick: &Tick<'_>) -> Result<Vec<Firing>> {
        let repository = self.factory.project.repository()?;
        let log = FiringLog::open(&repository)?;
        let prefix = repository.prefix_of(&self.factory.project.root);
        let mut firings = Vec::new();
        for each in &self.map.loops {
            let key = format!("{}{}/{}", prefix.as_str(), self.map.id, each.id);
            if let Some(firing) = self.tick_loop(each, tick, &log, &key)? {
                firings.push(firing);
            }
        }
        Ok(firings)
    }

    /// Looks at one loop. All its occasions that are due make one firing.
    fn tick_loop(&self, each: &Loop, tick: &Tick<'_>, log: &FiringLog, key: &str) -> Result<Option<Firing>> {
        let mut due = Vec::new();
        for occasion in occasions(each, tick, log.seen_until(key)?) {
            if !log.has_fired(key, &occasion)? {
                due.push(occasion);
            }
        }
        if !tick.executes {
            return Ok(due.last().map(|occasion| Firing::of(each, occasion, FiringStatus::Due)));
        }
        let seen_until = if tick.event.is_none() { Some(tick.now) } else { None };
        // The claim is stored before the agent starts, so a firing that is killed is never repeated.
        let claim = || log.claim(key, &due, seen_until);
        let Some(occasion) = due.last() else {
            claim()?;
            return Ok(None);
        };
        self.fire(each, occasion, &claim)
    }

    /// Fires the loop with this id, whatever its triggers.
    pub fn fire_by_hand(&self, id: &str) -> Result<Option<Firing>> {
        let Some(each) = self.map.loops.iter().find(|each| each.id == id) else {
            return Err(Error::usage(Code::NoSuchLoop, format!("the map has no loop `{id}`"))
                .hint("see `loop-factory arch diagram`"));
        };
        self.fire(each, "by hand", &|| Ok(true))
    }

    /// Gives a loop's prompt to an agent. There is no firing if another scheduler claimed it first.
    fn fire(&self, each: &Loop, occasion: &str, claim: &dyn Fn() -> Result<bool>) -> Result<Option<Firing>> {
        let systems: Vec<_> = self.map.systems_of(each).collect();
        let values = json!({"this": each, "systems": systems});
        let prompt = prompt::render("arch/firing.md", ADAPTERS.text("arch/firing.md"), &values)?;
        let options = self.options_for(each)?;
        let job = AgentJob { name: &each.id, prompt: &prompt, options: &options, may_start: claim };
        let firing = match run::run_agent_job(self.factory, &job, self.observe) {
            Ok(None) => return Ok(None),
            Ok(report) => Firing { report, ..Firing::of(each, occasion, FiringStatus::Fired) },
            Err(error) if error.is_interruption() => return Err(error),
            Err(error) if error.code == Code::Running => Firing::of(each, occasion, FiringStatus::Busy),
            Err(error) => {
                let status = FiringStatus::Failed(RunOutcome::of(&error));
                Firing { reason: Some(error.message), exit: error.exit, ..Firing::of(each, occasion, status) }
            }
        };
        Ok(Some(firing))
    }

    /// The scheduler's options, with the loop's own model unless another was asked for.
    fn options_for(&self, each: &Loop) -> Result<RunOptions> {
        let asked_for = match &self.options.agent {
            Some(agent) => Some(agent.resolve(&self.factory.settings)?),
            None => None,
        };
        let agent = self.factory.agent_for(None, asked_for.as_ref())?;
        let model = each.model.clone().filter(|model| agent.can_use_model(model));
        Ok(RunOptions { model: self.options.model.clone().or(model), ..self.options.clone() })
    }
}

pub enum SchedulerProgress<'a> {
    /// Some loops were due.
    Fired(&'a [Firing]),
    /// A tick failed, and the scheduler goes on.
    Failed(&'a Error),
}

/// Calls `tick` at once and then as each minute starts, until a signal. Only a first tick that fails ends it sooner.
pub fn every_minute(tick: &dyn Fn() -> Result<Vec<Firing>>, observe: &dyn Fn(SchedulerProgress<'_>)) -> Result<Exit> {
    let mut firings = tick()?;
    signals::catch();
    loop {
        if !firings.is_empty() {
            observe(SchedulerProgress::Fired(&firings));
        }
        let minute = clock::now_ms() / 60_000;
        Abort::default().wait_for(|| clock::now_ms() / 60_000 != minute)?;
        firings = match tick() {
            Ok(firings) => firings,
            // A map that is being edited must not end the scheduler.
            Err(error) => {
                observe(SchedulerProgress::Failed(&error));
                Vec::new()
            }
        };
        signals::check()?;
    }
}

/// Names each occasion that is due. A loop that has never been seen has missed no cron time.
fn occasions(each: &Loop, tick: &Tick<'_>, seen: Option<Timestamp>) -> Vec<String> {
    let ago = |length| tick.now.checked_sub(length).unwrap_or(tick.now);
    let since = match seen {
        Some(seen) => seen.max(ago(CATCH_UP)),
        None => ago(SignedDuration::from_mins(1)),
    };
    let due = |trigger: &Trigger| match (trigger, tick.event) {
        (Trigger::Cron(_, cron), None) => {
            trigger::latest_due(cron, since, tick.now, tick.zone).map(|time| time.to_string())
        }
        (Trigger::Once(time), None) if *time <= tick.now => Some(time.to_string()),
        (Trigger::Event(wanted), Some((event, delivery))) if *wanted == event => Some(format!("{event} {delivery}")),
        _ => None,
    };
    each.triggers().iter().filter_map(due).collect()
}
