//! Each run's detector, last steps and loops, in SQLite. It holds fingerprints, and never an argument or an output.

use std::path::Path;

use rusqlite::OptionalExtension;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Detector, Loop, Request, Rule};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::host::database::{Database, Durability};
use crate::host::mask::Mask;
use crate::host::{clock, env, git};

pub(super) const DAY_MS: i64 = 24 * 3600 * 1000;
const RECENT_STEPS: usize = 10;
const SCHEMA: &str = "
    CREATE TABLE callers (id INTEGER PRIMARY KEY, key_digest TEXT UNIQUE, steps INTEGER DEFAULT 0, runs INTEGER DEFAULT 0, loops INTEGER DEFAULT 0);
    INSERT INTO callers (id) VALUES (0);
    CREATE TABLE runs (id INTEGER PRIMARY KEY, caller INTEGER, name TEXT, steps INTEGER, updated_ms INTEGER, is_halted INTEGER, state TEXT, detector BLOB, UNIQUE (caller, name));
    CREATE TABLE loops (id INTEGER PRIMARY KEY, caller INTEGER, run TEXT, step INTEGER, at_ms INTEGER, rule TEXT, tool TEXT, reason TEXT, wasted INTEGER);
    CREATE INDEX loops_of_run ON loops (caller, run);";

/// Whose runs these are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Caller(pub(super) i64);

impl Caller {
    /// Anyone on this machine with no key.
    pub const LOCAL: Self = Self(0);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Halt,
    /// Halts only if the same loop goes on.
    #[serde(skip)]
    WarnFirst,
    Watch,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    LoopDetected,
    Halted,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Ruling {
    pub verdict: Verdict,
    pub halt: bool,
    pub would_halt: bool,
    /// From 1.
    pub step: i64,
    pub rule: Option<Rule>,
    pub reason: Option<String>,
    /// The loop that this step completed.
    #[serde(skip)]
    pub found: Option<Loop>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct RunState {
    /// Stored apart, in a quicker form. If a later version cannot read it, suspicion only starts afresh.
    #[serde(skip)]
    detector: Detector,
    pub recent: Vec<RecentStep>,
    pub halted_by: Option<Loop>,
    pub would_halt: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RecentStep {
    pub step: i64,
    pub tool: String,
    pub failed: bool,
    pub verdict: Verdict,
}

pub struct History {
    pub(super) database: Database,
    keep_days: u32,
}

impl History {
    /// The repository's, or outside one, the user's.
    pub fn open(folder: &Path, keep_days: u32) -> Result<Self> {
        let state = git::state_dir_above(folder).or_else(env::state_dir);
        let state = state.ok_or_else(|| {
            Error::usage(Code::NoHome, "there is no repository and no home folder").hint("set XDG_STATE_HOME")
        })?;
        Ok(Self {
            database: Database::open(&state.join("breaker/history.db"), SCHEMA, Durability::PastAKill)?,
            keep_days,
        })
    }

    /// All of the work is stored, or none.
    pub fn together<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.database.transaction(work)
    }

    pub(super) fn run(&self, caller: Caller, name: &str) -> Result<Option<(i64, RunState)>> {
        let select = "SELECT steps, state, detector FROM runs WHERE caller = ? AND name = ?";
        let read = |row: &rusqlite::Row<'_>| {
            let detector = postcard::from_bytes(row.get_ref(2)?.as_blob()?).unwrap_or_default();
            Ok((
                row.get(0)?,
                RunState { detector, ..serde_json::from_str(row.get_ref(1)?.as_str()?).unwrap_or_default() },
            ))
        };
        self.database.with(|sql| sql.prepare_cached(select)?.query_row((caller.0, name), read).optional())
    }

    pub fn check(&self, caller: Caller, request: &Request, mode: Mode) -> Result<Ruling> {
        let (name, step, now) = (&request.run_id, &request.step, clock::now_ms());
        let stored = self.run(caller, name)?;
        let is_new_run = stored.is_none();
        let (steps, mut state) = stored.unwrap_or_default();
        let halted_by = state.halted_by.clone();
        let found =
            halted_by.is_none().then(|| state.detector.observe(step, request.knowledge, request.limits)).flatten();
        let halts =
            found.as_ref().is_some_and(|found| mode == Mode::Halt || (mode == Mode::WarnFirst && !found.is_new));
        if halts {
            state.halted_by.clone_from(&found);
        }
        let is_first = found.as_ref().is_some_and(|found| found.is_new || !state.would_halt);
        state.would_halt |= found.is_some();
        // Masking this process's own secrets would let a caller from afar test guesses at them.
        let mask = || if caller == Caller::LOCAL { Mask::from_environment() } else { Mask::default() };
        let (verdict, reason) = match (&halted_by, &found) {
            (Some(earlier), _) => (Verdict::Halted, Some(format!("this run was halted: {}", earlier.summary()))),
            (None, Some(found)) => (Verdict::LoopDetected, Some(found.describe(step, &mask()))),
            (None, None) => (Verdict::Ok, None),
        };
        state.recent.drain(..(state.recent.len() + 1).saturating_sub(RECENT_STEPS));
        state.recent.push(RecentStep {
            step: steps + 1,
            tool: step.tool_name(),
            failed: step.error.is_some(),
            verdict,
        });

        let detector = postcard::to_allocvec(&state.detector).unwrap_or_default();
        let saved = serde_json::to_string(&state).map_err(|cause| Error::failed(Code::Io, cause.to_string()))?;
        self.database.with(|sql| {
            let save = "INSERT INTO runs VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7)
                ON CONFLICT (caller, name) DO UPDATE SET steps = ?3, updated_ms = ?4, is_halted = ?5, state = ?6, detector = ?7";
            sql.prepare_cached(save)?.execute((caller.0, name, steps + 1, now, state.halted_by.is_some(), saved, detector))?;
            let count = "UPDATE callers SET steps = steps + 1, runs = runs + ?, loops = loops + ? WHERE id = ?";
            sql.prepare_cached(count)?.execute((is_new_run, is_first, caller.0))?;
            let more = "UPDATE loops SET wasted = wasted + ? WHERE id = (SELECT MAX(id) FROM loops WHERE caller = ? AND run = ?)";
            match &found {
                Some(found) if is_first => {
                    let row = (caller.0, name, steps + 1, now, text::name_of(&found.rule), step.tool_name(), found.summary(), found.wasted_steps());
                    sql.prepare_cached("INSERT INTO loops VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(row)
                }
                _ if verdict != Verdict::Ok => sql.prepare_cached(more)?.execute((found.as_ref().map_or(1, Loop::wasted_steps), caller.0, name)),
                _ => Ok(0),
            }
        })?;
        let (halt, rule) = (
            state.halted_by.is_some() && mode != Mode::Watch,
            found.as_ref().or(halted_by.as_ref()).map(|found| found.rule),
        );
        Ok(Ruling { verdict, halt, would_halt: state.would_halt, step: steps + 1, rule, reason, found })
    }

    /// A step of this machine's own, stored by itself. A run's first step is the time to prune.
    pub fn check_one(&self, request: &Request, mode: Mode) -> Result<Ruling> {
        self.together(|| {
            let ruling = self.check(Caller::LOCAL, request, mode)?;
            if ruling.step == 1 { self.prune(clock::now_ms()) } else { Ok(()) }.map(|()| ruling)
        })
    }

    /// The loop that a run is halted by.
    pub fn halt_of(&self, caller: Caller, name: &str) -> Result<Option<Loop>> {
        Ok(self.run(caller, name)?.and_then(|(_, state)| state.halted_by))
    }

    /// Lets every caller's run of this name go on with a clean slate. Says whether there was one.
    pub fn reset(&self, name: &str) -> Result<bool> {
        self.database.with(|sql| {
            Ok(sql.execute("UPDATE runs SET is_halted = 0, state = '{}', detector = x'' WHERE name = ?", [name])? > 0)
        })
    }

    /// Forgets what is old, but for a halt, which lasts until it is reset.
    pub fn prune(&self, now_ms: i64) -> Result<()> {
        let before = now_ms - i64::from(self.keep_days) * DAY_MS;
        let deletions =
            ["DELETE FROM runs WHERE updated_ms < ? AND NOT is_halted", "DELETE FROM loops WHERE at_ms < ?"];
        self.database.with(|sql| deletions.iter().try_for_each(|delete| sql.execute(delete, [before]).map(drop)))
    }

    /// The key itself is returned once, and only its digest is kept.
    pub fn issue_key(&self) -> Result<String> {
        let key = format!("lf_{}", clock::random_hex(24)?);
        self.database.with(|sql| sql.execute("INSERT INTO callers (key_digest) VALUES (?)", [text::sha256(&key)]))?;
        Ok(key)
    }

    /// Its row stays, so that no later key is given its id and its runs.
    pub fn revoke_key(&self, key: &str) -> Result<bool> {
        self.database.with(|sql| {
            Ok(sql.execute("UPDATE callers SET key_digest = NULL WHERE key_digest = ?", [text::sha256(key)])? > 0)
        })
    }

    pub fn caller_with(&self, key: &str) -> Result<Option<Caller>> {
        let select = "SELECT id FROM callers WHERE key_digest = ?";
        self.database.with(|sql| {
            sql.prepare_cached(select)?.query_row([text::sha256(key)], |row| row.get(0).map(Caller)).optional()
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn old_runs_are_pruned_and_a_halt_is_not() {
        let scratch = tempfile::tempdir().unwrap();
        std::fs::create_dir(scratch.path().join(".git")).unwrap();
        let history = History::open(scratch.path(), 30).unwrap();
        for run in ["fine", "stuck", "stuck", "stuck"] {
            let request =
                Request::read(&json!({"run_id": run, "tool": "t", "error": "no"}), Default::default()).unwrap();
            history.check(Caller::LOCAL, &request, Mode::Halt).unwrap();
        }
        let left_after = |days: i64| {
            history.prune(clock::now_ms() + days * DAY_MS).unwrap();
            ["fine", "stuck"]
                .map(|run| history.status(Caller::LOCAL, run).map(|status| (status.steps, status.loops.len())).unwrap())
        };
        assert_eq!((left_after(29), left_after(31)), ([(1, 0), (3, 1)], [(0, 0), (3, 0)]));
    }
}
