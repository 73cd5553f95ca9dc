//! Checks one step against its run's stored state, and stores the step.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bounded::remember;
use super::history::{RecentStep, StoredRun};
use super::verdict::Verdict;
use super::{Caller, History, Loop, Request, Rule, Step};
use crate::base::error::Result;
use crate::base::text;
use crate::host::{clock, mask};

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
    /// The step's number in its run, from 1.
    pub step: i64,
    pub rule: Option<Rule>,
    pub reason: Option<String>,
    /// The loop that this step completed.
    #[serde(skip)]
    pub found: Option<Loop>,
}

impl Mode {
    fn halts_at(self, found: &Loop) -> bool {
        match self {
            Self::Halt => true,
            Self::WarnFirst => !found.is_new,
            Self::Watch => false,
        }
    }
}

impl History {
    /// Judges a step and stores it. The caller holds the transaction.
    pub fn check(&self, caller: Caller, request: &Request, mode: Mode) -> Result<Ruling> {
        let name = &request.run_id;
        let now_ms = clock::now_ms();
        let stored = self.load_run(caller, name)?;
        let is_new_run = stored.is_none();
        let mut run = stored.unwrap_or_default();
        let had_loop = run.state.would_halt;
        let ruling = judge(&mut run, caller, request, mode);
        let new_loop = ruling.found.as_ref().filter(|found| found.is_new || !had_loop);

        self.save_run(caller, name, &run, now_ms)?;
        self.count_step(caller, is_new_run, new_loop.is_some())?;
        if let Some(found) = new_loop {
            self.insert_loop(caller, request, found, run.steps, now_ms)?;
        } else if ruling.verdict != Verdict::Ok {
            self.add_wasted_steps(caller, name, ruling.found.as_ref().map_or(1, Loop::wasted_steps))?;
        }
        Ok(ruling)
    }

    /// Checks a step of this machine's own, in a transaction by itself. A run's first step is the time to prune.
    pub fn check_one(&self, request: &Request, mode: Mode) -> Result<Ruling> {
        self.together(|| {
            let ruling = self.check(Caller::LOCAL, request, mode)?;
            if ruling.step == 1 {
                self.prune(clock::now_ms())?;
            }
            Ok(ruling)
        })
    }

    /// Adds a step to the caller's totals.
    fn count_step(&self, caller: Caller, is_new_run: bool, is_new_loop: bool) -> Result<()> {
        let update = "UPDATE callers SET steps = steps + 1, runs = runs + ?, loops = loops + ? WHERE id = ?";
        self.database.with(|sql| sql.prepare_cached(update)?.execute((is_new_run, is_new_loop, caller.0)))?;
        Ok(())
    }

    fn insert_loop(&self, caller: Caller, request: &Request, found: &Loop, step: i64, now_ms: i64) -> Result<()> {
        let insert = "INSERT INTO loops VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)";
        let rule = text::name_of(&found.rule);
        let tool = request.step.tool_name();
        let row = (caller.0, &request.run_id, step, now_ms, rule, tool, found.summary(), found.wasted_steps());
        self.database.with(|sql| sql.prepare_cached(insert)?.execute(row))?;
        Ok(())
    }

    /// Charges more steps to the run's latest loop.
    fn add_wasted_steps(&self, caller: Caller, name: &str, steps: u32) -> Result<()> {
        let update =
            "UPDATE loops SET wasted = wasted + ? WHERE id = (SELECT MAX(id) FROM loops WHERE caller = ? AND run = ?)";
        self.database.with(|sql| sql.prepare_cached(update)?.execute((steps, caller.0, name)))?;
        Ok(())
    }
}

/// Adds a step to a run, and says what it comes to. The detector of a halted run sees no more steps.
fn judge(run: &mut StoredRun, caller: Caller, request: &Request, mode: Mode) -> Ruling {
    let step = &request.step;
    let state = &mut run.state;
    run.steps += 1;
    let mut ruling = Ruling {
        verdict: Verdict::Ok,
        halt: false,
        would_halt: false,
        step: run.steps,
        rule: None,
        reason: None,
        found: None,
    };
    if let Some(earlier) = &state.halted_by {
        ruling.verdict = Verdict::Halted;
        ruling.rule = Some(earlier.rule);
        ruling.reason = Some(format!("this run was halted: {}", earlier.summary()));
    } else if let Some(found) = state.detector.observe(step, request.knowledge, request.limits) {
        state.would_halt = true;
        if mode.halts_at(&found) {
            state.halted_by = Some(found.clone());
        }
        ruling.verdict = Verdict::LoopDetected;
        ruling.rule = Some(found.rule);
        ruling.reason = Some(describe_to(caller, &found, step));
        ruling.found = Some(found);
    }
    ruling.halt = state.halted_by.is_some() && mode != Mode::Watch;
    ruling.would_halt = state.would_halt;

    let recent =
        RecentStep { step: run.steps, tool: step.tool_name(), failed: step.error.is_some(), verdict: ruling.verdict };
    remember(&mut state.recent, recent, RECENT_STEPS);
    ruling
}

fn describe_to(caller: Caller, found: &Loop, step: &Step) -> String {
    // Masking this process's own secrets would let a caller from afar test guesses at them.
    found.describe(step, if caller == Caller::LOCAL { mask::words } else { mask::shaped })
}
