//! What the commands that move a spec share.

use super::Context;
use super::console::{GOOD, Page, WARN};
use super::flags::SpecName;
use crate::base::error::{Exit, Result};
use crate::factory::lifecycle::Act;
use crate::factory::{Moved, Request};
use crate::run::status::advice;

/// An act that needs only a spec and a reason.
#[derive(clap::Args)]
pub struct Reasoned {
    #[command(flatten)]
    spec: SpecName,
    /// Why; it is kept in the spec's trace
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

impl Reasoned {
    /// Carries out the act. `done` is the word that reports it, and `next` the command to suggest
    /// where no run is unfinished.
    pub fn run(self, act: Act, done: &str, next: &str, context: &Context) -> Result<Exit> {
        let request = Request { reason: self.reason, ..Request::default() };
        let factory = context.factory()?;
        let moved = factory.act(act, &self.spec.name, &request)?;
        context.console.result(&moved, |page| describe_move(page, done, &moved));
        let way_on = advice::after_decision(&factory.project, &moved.id);
        context.console.next(way_on.unwrap_or_else(|| format!("`{}`", moved.id.command(next))));
        Ok(Exit::Done)
    }
}

pub fn describe_move(page: &mut Page, done: &str, moved: &Moved) {
    page.labelled(GOOD, done, format!("{}: {}", moved.id, moved.path));
    if let Some(guard) = &moved.waived {
        page.labelled(WARN, "  waived", guard);
    }
}
