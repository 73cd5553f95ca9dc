//! The breaker, watching the tool calls of one session.

use std::cell::{OnceCell, RefCell};

use super::context::RunContext;
use crate::base::error::Result;
use crate::breaker::{History, Knowledge, Loop, Mode, Request, Step};
use crate::host::{clock, mask};

pub struct Brake<'a> {
    context: &'a RunContext<'a>,
    session_id: String,
    /// Opened at the first tool call. A history that cannot be written stops no run; the budgets still hold.
    history: OnceCell<Option<History>>,
    loops: &'a RefCell<Vec<Loop>>,
}

impl<'a> Brake<'a> {
    pub fn new(context: &'a RunContext<'a>, loops: &'a RefCell<Vec<Loop>>) -> Result<Self> {
        let session_id = format!("{}-{}", context.run_id, clock::random_hex(2)?);
        Ok(Self { context, session_id, history: OnceCell::new(), loops })
    }

    pub fn reason_to_stop(&self, step: Step) -> Option<String> {
        let environment = self.context.environment;
        let tuning = environment.settings.breaker;
        let open = || History::open(&environment.project.root, tuning.keep_days).ok();
        let history = self.history.get_or_init(open).as_ref()?;
        let request = Request {
            run_id: self.session_id.clone(),
            step: Step { at_ms: Some(clock::now_ms()), ..step },
            knowledge: Knowledge::Results,
            limits: tuning.limits(),
        };
        // The run ends the agent itself, and leaves no halt behind for a person to reset.
        let found = history.check_one(&request, Mode::Watch).ok()?.found.filter(|found| found.is_new)?;
        let reason = found.describe(&request.step, mask::words);
        self.context.progress.found_loop(&reason, tuning.mode);
        self.loops.borrow_mut().push(found);
        (tuning.mode == Mode::Halt).then_some(reason)
    }
}
