//! What the history says: of one run, and of a caller's week.

use schemars::JsonSchema;
use serde::Serialize;

use super::history::{DAY_MS, RecentStep, StoredRun};
use super::{Caller, History};
use crate::base::error::Result;
use crate::base::text::count;
use crate::host::clock;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Status {
    pub run_id: String,
    pub steps: i64,
    pub halted: bool,
    pub would_halt: bool,
    /// The latest hundred loops, oldest first.
    pub loops: Vec<Caught>,
    pub last_steps: Vec<RecentStep>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Caught {
    pub step: i64,
    pub rule: String,
    pub tool: String,
    pub reason: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Week {
    pub report: String,
    pub runs: i64,
    pub loops_caught: i64,
    pub wasted_steps: i64,
    pub worst_offenders: Vec<Offender>,
}

/// One of the loops that a week's figures count.
#[derive(Debug, Serialize)]
pub struct WeeksLoop {
    pub run_id: String,
    pub step: i64,
    pub at_ms: i64,
    pub reason: String,
    /// Whether its run is halted now.
    pub halted: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Offender {
    pub tool: String,
    pub loops: i64,
    pub wasted_steps: i64,
}

#[derive(Debug, Serialize)]
pub struct Usage {
    pub steps: i64,
    pub runs: i64,
    pub loops: i64,
}

impl History {
    /// Reports on one run. One that has not been seen has no steps.
    pub fn status(&self, caller: Caller, name: &str) -> Result<Status> {
        let StoredRun { steps, state } = self.load_run(caller, name)?.unwrap_or_default();
        let select =
            "SELECT step, rule, tool, reason FROM loops WHERE caller = ? AND run = ? ORDER BY id DESC LIMIT 100";
        let read = |row: &rusqlite::Row<'_>| {
            Ok(Caught { step: row.get(0)?, rule: row.get(1)?, tool: row.get(2)?, reason: row.get(3)? })
        };
        let mut loops: Vec<Caught> =
            self.database.with(|sql| sql.prepare_cached(select)?.query_map((caller.0, name), read)?.collect())?;
        loops.reverse();
        Ok(Status {
            run_id: name.to_owned(),
            steps,
            halted: state.halted_by.is_some(),
            would_halt: state.would_halt,
            loops,
            last_steps: state.recent,
        })
    }

    /// Names the caller's runs: the halted ones first, then the latest.
    pub fn run_names(&self, caller: Caller, most: u32) -> Result<Vec<String>> {
        let select = "SELECT name FROM runs WHERE caller = ? ORDER BY is_halted DESC, updated_ms DESC LIMIT ?";
        self.database.with(|sql| sql.prepare(select)?.query_map((caller.0, most), |row| row.get(0))?.collect())
    }

    /// Reports on the last seven days.
    pub fn week(&self, caller: Caller) -> Result<Week> {
        let since = (caller.0, start_of_the_week());
        let runs: i64 = self.database.with(|sql| {
            sql.query_row("SELECT COUNT(*) FROM runs WHERE caller = ? AND updated_ms >= ?", since, |row| row.get(0))
        })?;
        let select = "SELECT tool, COUNT(*), SUM(wasted) FROM loops WHERE caller = ? AND at_ms >= ? GROUP BY tool ORDER BY 3 DESC, 1";
        let read =
            |row: &rusqlite::Row<'_>| Ok(Offender { tool: row.get(0)?, loops: row.get(1)?, wasted_steps: row.get(2)? });
        let mut worst_offenders: Vec<Offender> =
            self.database.with(|sql| sql.prepare(select)?.query_map(since, read)?.collect())?;
        let loops_caught = worst_offenders.iter().map(|tool| tool.loops).sum();
        let wasted_steps = worst_offenders.iter().map(|tool| tool.wasted_steps).sum();
        worst_offenders.truncate(5);

        let mut report = format!(
            "In the last 7 days: {}, {} caught, {}.",
            counted(runs, "run"),
            counted(loops_caught, "loop"),
            counted(wasted_steps, "wasted step")
        );
        if !worst_offenders.is_empty() {
            let named: Vec<String> = worst_offenders.iter().map(Offender::describe).collect();
            report += &format!(" Worst offenders: {}.", named.join(", "));
        }
        Ok(Week { report, runs, loops_caught, wasted_steps, worst_offenders })
    }

    /// The latest loops of the last seven days, newest first.
    pub fn loops_of_the_week(&self, caller: Caller, most: u32) -> Result<Vec<WeeksLoop>> {
        let select = "SELECT run, step, at_ms, reason, COALESCE(is_halted, 0)
            FROM loops LEFT JOIN runs ON runs.caller = loops.caller AND runs.name = loops.run
            WHERE loops.caller = ? AND at_ms >= ? ORDER BY loops.id DESC LIMIT ?";
        let read = |row: &rusqlite::Row<'_>| {
            Ok(WeeksLoop {
                run_id: row.get(0)?,
                step: row.get(1)?,
                at_ms: row.get(2)?,
                reason: row.get(3)?,
                halted: row.get(4)?,
            })
        };
        self.database.with(|sql| sql.prepare(select)?.query_map((caller.0, start_of_the_week(), most), read)?.collect())
    }

    /// The caller's totals for all time.
    pub fn usage(&self, caller: Caller) -> Result<Usage> {
        let read = |row: &rusqlite::Row<'_>| Ok(Usage { steps: row.get(0)?, runs: row.get(1)?, loops: row.get(2)? });
        self.database.with(|sql| {
            sql.prepare_cached("SELECT steps, runs, loops FROM callers WHERE id = ?")?.query_row([caller.0], read)
        })
    }
}

impl Offender {
    fn describe(&self) -> String {
        format!("{} ({})", self.tool, counted(self.wasted_steps, "wasted step"))
    }
}

fn start_of_the_week() -> i64 {
    clock::now_ms() - 7 * DAY_MS
}

fn counted(number: i64, noun: &str) -> String {
    count(number as usize, noun)
}
