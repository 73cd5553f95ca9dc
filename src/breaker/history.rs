//! Each run's detector, last steps and loops, in SQLite. It holds fingerprints, and never an argument or an output.

use std::path::Path;

use rusqlite::OptionalExtension;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::verdict::Verdict;
use super::{Detector, Loop};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::host::database::{Database, Durability};
use crate::host::{env, git};

pub(super) const DAY_MS: i64 = 24 * 3600 * 1000;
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
    /// The caller that stands for anyone on this machine with no key.
    pub const LOCAL: Self = Self(0);
}

/// A run as the history holds it. The default is a run that has not been seen.
#[derive(Debug, Default)]
pub(super) struct StoredRun {
    pub steps: i64,
    pub state: RunState,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct RunState {
    /// The detector is stored apart, in a quicker form. If a later version cannot read it, suspicion only starts afresh.
    #[serde(skip)]
    pub detector: Detector,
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
    /// Opens the history of the repository that holds the folder, or outside one, the user's.
    pub fn open(folder: &Path, keep_days: u32) -> Result<Self> {
        let Some(state_dir) = git::state_dir_above(folder).or_else(env::state_dir) else {
            return Err(
                Error::usage(Code::NoHome, "there is no repository and no home folder").hint("set XDG_STATE_HOME")
            );
        };
        let database = Database::open(&state_dir.join("breaker/history.db"), SCHEMA, Durability::PastAKill)?;
        Ok(Self { database, keep_days })
    }

    /// Runs work in one transaction, so that all of it is stored, or none.
    pub fn together<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.database.transaction(work)
    }

    pub(super) fn load_run(&self, caller: Caller, name: &str) -> Result<Option<StoredRun>> {
        let select = "SELECT steps, state, detector FROM runs WHERE caller = ? AND name = ?";
        let found =
            self.database.with(|sql| sql.prepare_cached(select)?.query_row((caller.0, name), read_run).optional())?;
        found.map(|run| run.map_err(|cause| self.damaged(name, &cause))).transpose()
    }

    fn damaged(&self, name: &str, cause: &serde_json::Error) -> Error {
        let file = self.database.path().display();
        let run = text::shell_word(name);
        Error::failed(Code::Io, format!("the run {run} is damaged in {file}: {cause}"))
            .hint(format!("`loop-factory breaker reset -- {run}` starts it afresh"))
    }

    pub(super) fn save_run(&self, caller: Caller, name: &str, run: &StoredRun, now_ms: i64) -> Result<()> {
        let detector = run.state.detector.to_bytes().map_err(cannot_encode)?;
        let state = serde_json::to_string(&run.state).map_err(cannot_encode)?;
        let save = "INSERT INTO runs VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7)
            ON CONFLICT (caller, name) DO UPDATE SET steps = ?3, updated_ms = ?4, is_halted = ?5, state = ?6, detector = ?7";
        let row = (caller.0, name, run.steps, now_ms, run.state.halted_by.is_some(), state, detector);
        self.database.with(|sql| sql.prepare_cached(save)?.execute(row))?;
        Ok(())
    }

    /// The loop that a run is halted by.
    pub fn halt_of(&self, caller: Caller, name: &str) -> Result<Option<Loop>> {
        Ok(self.load_run(caller, name)?.and_then(|run| run.state.halted_by))
    }

    /// Lets every caller's run of this name go on with a clean slate. Says whether there was one.
    pub fn reset(&self, name: &str) -> Result<bool> {
        let update = "UPDATE runs SET is_halted = 0, state = '{}', detector = x'' WHERE name = ?";
        let changed = self.database.with(|sql| sql.execute(update, [name]))?;
        Ok(changed > 0)
    }

    /// Forgets what is old, but for a halt, which lasts until it is reset.
    pub fn prune(&self, now_ms: i64) -> Result<()> {
        let before = now_ms - i64::from(self.keep_days) * DAY_MS;
        self.database.with(|sql| {
            sql.execute("DELETE FROM runs WHERE updated_ms < ? AND NOT is_halted", [before])?;
            sql.execute("DELETE FROM loops WHERE at_ms < ?", [before])?;
            Ok(())
        })
    }
}

fn read_run(row: &rusqlite::Row<'_>) -> rusqlite::Result<serde_json::Result<StoredRun>> {
    let detector = Detector::from_bytes(row.get_ref(2)?.as_blob()?).unwrap_or_default();
    let steps = row.get(0)?;
    // The state holds the halt, which would be lifted if a damaged one read as fresh.
    let state = serde_json::from_str(row.get_ref(1)?.as_str()?);
    Ok(state.map(|state| StoredRun { steps, state: RunState { detector, ..state } }))
}

fn cannot_encode(cause: impl std::fmt::Display) -> Error {
    Error::failed(Code::Io, cause.to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::breaker::{Mode, Request};
    use crate::host::clock;

    /// A history in which the run `fine` took one step, and `stuck` was halted at its third.
    fn history_with_a_halt(folder: &Path) -> History {
        std::fs::create_dir(folder.join(".git")).unwrap();
        let history = History::open(folder, 30).unwrap();
        for run in ["fine", "stuck", "stuck", "stuck"] {
            let request =
                Request::read(&json!({"run_id": run, "tool": "t", "error": "no"}), Default::default()).unwrap();
            history.check(Caller::LOCAL, &request, Mode::Halt).unwrap();
        }
        history
    }

    #[test]
    fn old_runs_are_pruned_and_a_halt_is_not() {
        let scratch = tempfile::tempdir().unwrap();
        let history = history_with_a_halt(scratch.path());
        let left_after = |days: i64| {
            history.prune(clock::now_ms() + days * DAY_MS).unwrap();
            ["fine", "stuck"]
                .map(|run| history.status(Caller::LOCAL, run).map(|status| (status.steps, status.loops.len())).unwrap())
        };
        assert_eq!((left_after(29), left_after(31)), ([(1, 0), (3, 1)], [(0, 0), (3, 0)]));
    }

    #[test]
    fn a_damaged_run_is_an_error_until_a_person_resets_it() {
        let scratch = tempfile::tempdir().unwrap();
        let history = history_with_a_halt(scratch.path());
        assert!(history.halt_of(Caller::LOCAL, "stuck").unwrap().is_some());

        let cut_short = "UPDATE runs SET state = substr(state, 1, 20) WHERE name = 'stuck'";
        history.database.with(|sql| sql.execute(cut_short, [])).unwrap();
        let error = history.halt_of(Caller::LOCAL, "stuck").unwrap_err();
        assert!(error.message.contains("history.db"), "{}", error.message);
        assert_eq!(error.hint, "`loop-factory breaker reset -- stuck` starts it afresh");
        assert_eq!(history.status(Caller::LOCAL, "fine").unwrap().steps, 1);

        assert!(history.reset("stuck").unwrap());
        assert!(history.halt_of(Caller::LOCAL, "stuck").unwrap().is_none());
    }
}
