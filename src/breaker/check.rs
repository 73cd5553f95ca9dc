//! Checks one step against its run's stored state, and stores the step.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::history::RecentStep;
use super::verdict::Verdict;
use super::{Caller, History, Loop, Request, Rule};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::host::clock;
use crate::host::mask::Mask;

const RECENT_STEPS: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Halt,
    /// Halts only if the same loop goes on.
    #[serde(skip)]
    WarnFirst,
    Watch,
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

impl History {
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
}
