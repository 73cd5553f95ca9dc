//! Fires the map's loops when they are due: each firing at most once, and no loop beside itself.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use rusqlite::OptionalExtension;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{Loop, Map, Trigger, trigger};
use crate::base::code::Code;
use crate::base::embedded::ADAPTERS;
use crate::base::error::{Error, Exit, Result};
use crate::factory::Factory;
use crate::host::database::{Database, Durability};
use crate::run;
use crate::run::{AgentJob, AgentJobReport, Observer, RunOptions};

/// A cron time that was missed longer ago than this is let go.
const CATCH_UP: SignedDuration = SignedDuration::from_hours(24);
const SCHEMA: &str = "CREATE TABLE firings (loop TEXT, occasion TEXT, PRIMARY KEY (loop, occasion));
    CREATE TABLE seen (loop TEXT PRIMARY KEY, until INTEGER)";

pub struct Tick<'a> {
    pub now: Timestamp,
    pub zone: &'a TimeZone,
    /// A GitHub event and the id of its delivery, in place of the time.
    pub event: Option<(&'a str, &'a str)>,
    pub executes: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Firing {
    #[serde(rename = "loop")]
    pub id: String,
    pub occasion: String,
    /// `due`, `busy`, `fired`, or how it failed.
    pub status: String,
    pub reason: Option<String>,
    #[serde(flatten)]
    pub report: Option<AgentJobReport>,
    #[serde(skip)]
    pub exit: Exit,
}

pub struct Scheduler<'a> {
    pub factory: &'a Factory,
    pub map: &'a Map,
    pub options: &'a RunOptions,
    pub observe: Observer<'a>,
}

impl Scheduler<'_> {
    pub fn tick(&self, tick: &Tick<'_>) -> Result<Vec<Firing>> {
        let repository = self.factory.project.repository()?;
        let ledger =
            Database::open(&repository.state_dir().join("schedule/firings.db"), SCHEMA, Durability::PastAPowerCut)?;
        let mut firings = Vec::new();
        for each in &self.map.loops {
            let key =
                format!("{}{}/{}", repository.prefix_of(&self.factory.project.root).as_str(), self.map.id, each.id);
            let seen = ledger.with(|sql| {
                sql.query_row("SELECT until FROM seen WHERE loop = ?", [&key], |row| row.get(0)).optional()
            })?;
            let mut due = occasions(each, tick, seen.and_then(|second| Timestamp::from_second(second).ok()));
            let has_fired = |occasion: &String| {
                ledger.with(|sql| {
                    sql.prepare_cached("SELECT 1 FROM firings WHERE loop = ? AND occasion = ?")?
                        .exists((&key, occasion))
                })
            };
            due.retain(|occasion| !has_fired(occasion).unwrap_or(true));
            // The claim is stored before the agent starts, so a firing that is killed is never repeated.
            let claim = || {
                ledger.transaction(|| {
                    let see = "INSERT INTO seen VALUES (?1, ?2) ON CONFLICT DO UPDATE SET until = MAX(until, ?2)";
                    let insert = |occasion| {
                        ledger.with(|sql| sql.execute("INSERT OR IGNORE INTO firings VALUES (?, ?)", (&key, occasion)))
                    };
                    if tick.event.is_none() {
                        ledger.with(|sql| sql.execute(see, (&key, tick.now.as_second())))?;
                    }
                    Ok(due.iter().map(insert).sum::<Result<usize>>()? > 0)
                })
            };
            match (due.last(), tick.executes) {
                (Some(occasion), true) => firings.extend(self.fire(each, occasion, &claim)?),
                (Some(occasion), false) => firings.push(Firing::of(each, occasion, "due")),
                (None, true) => _ = claim()?,
                (None, false) => {}
            }
        }
        Ok(firings)
    }

    /// `None` if another scheduler claimed it first.
    pub fn fire(&self, each: &Loop, occasion: &str, claim: &dyn Fn() -> Result<bool>) -> Result<Option<Firing>> {
        let systems: Vec<_> = self.map.systems_of(each).collect();
        let prompt = crate::factory::prompt::render(
            "arch/firing.md",
            ADAPTERS.text("arch/firing.md"),
            &json!({"this": each, "systems": systems}),
        )?;
        let asked_for = self.options.agent.as_ref().map(|agent| agent.resolve(&self.factory.settings)).transpose()?;
        // The format comes from Claude's routines, so its models are often of no use to Codex.
        let is_codex = self.factory.agent_for(None, asked_for.as_ref())?.name == "codex";
        let model = each.model.clone().filter(|model| !(is_codex && model.starts_with("claude")));
        let options = RunOptions { model: self.options.model.clone().or(model), ..self.options.clone() };
        let agent_job = AgentJob { name: &each.id, prompt: &prompt, options: &options, claim };
        let failed = |error: Error, status: &str| Firing {
            reason: Some(error.message),
            exit: error.exit,
            ..Firing::of(each, occasion, status)
        };
        Ok(match run::run_agent_job(self.factory, &agent_job, self.observe) {
            Ok(report) => report.map(|report| Firing { report: Some(report), ..Firing::of(each, occasion, "fired") }),
            Err(error) if error.is_interruption() => return Err(error),
            Err(error) if error.code == Code::Running => Some(Firing::of(each, occasion, "busy")),
            Err(error) => Some(failed(error.clone(), &crate::store::record::RunOutcome::of(&error).to_string())),
        })
    }
}

impl Firing {
    fn of(each: &Loop, occasion: &str, status: &str) -> Self {
        Self {
            id: each.id.clone(),
            occasion: occasion.to_owned(),
            status: status.to_owned(),
            reason: None,
            report: None,
            exit: Exit::Done,
        }
    }
}

/// All that are due make one firing. A loop that has never been seen has missed no cron time.
fn occasions(each: &Loop, tick: &Tick<'_>, seen: Option<Timestamp>) -> Vec<String> {
    let ago = |length| tick.now.checked_sub(length).unwrap_or(tick.now);
    let since = seen.map_or(ago(SignedDuration::from_mins(1)), |seen| seen.max(ago(CATCH_UP)));
    let due = |trigger: &Trigger| match (trigger, tick.event) {
        (Trigger::Cron(_, cron), None) => {
            trigger::latest_due(cron, since, tick.now, tick.zone).map(|time| time.to_string())
        }
        (Trigger::Once(time), None) => (*time <= tick.now).then(|| time.to_string()),
        (Trigger::Event(wanted), Some((event, delivery))) => (*wanted == event).then(|| format!("{event} {delivery}")),
        _ => None,
    };
    each.triggers().iter().filter_map(due).collect()
}
