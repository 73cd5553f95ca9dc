//! `dispatch` writes prompts for ready specs.

use std::num::NonZeroUsize;

use super::Context;
use super::console::{BAD, BOLD, DIM, GOOD, Page, WARN};
use super::flags::{AgentChoice, Waiver};
use crate::base::code::Code;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::factory::{DispatchOrder, DispatchProgress, Dispatched, Dispatches, Mode, caller};

/// Write the prompt for ready specs; only --stage or --execute moves them to active
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory dispatch --agent claude --limit 2 --stage")]
pub struct Args {
    /// The specs [default: the ready ones, by dependencies, priority and file name]
    #[arg(value_name = "ID")]
    names: Vec<String>,
    #[command(flatten)]
    agent: AgentChoice,
    /// Take at most this many [default: 1, or all that are named]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Move each spec to active, and record its intent
    #[arg(long)]
    stage: bool,
    /// Stage each spec, then run the agent once, in this checkout and with no sandbox
    #[arg(long)]
    execute: bool,
    #[command(flatten)]
    waiver: Waiver,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let factory = context.factory()?;
    let console = context.console;
    let order = DispatchOrder {
        limit: args.limit.map_or(args.names.len().max(1), NonZeroUsize::get),
        names: args.names,
        agent: args.agent.resolve(&factory.settings)?,
        mode: match (args.execute, args.stage) {
            (true, _) => Mode::Execute,
            (false, true) => Mode::Stage,
            (false, false) => Mode::PromptOnly,
        },
        request: args.waiver.into(),
        conversation: caller::conversation(),
    };
    let mut result = factory.dispatch(&order, &mut |progress| match progress {
        DispatchProgress::Starting(Dispatched { id, agent, .. }) => {
            console.note(BOLD, "starting", format!("{agent} on {id}"));
        }
        DispatchProgress::Agent(activity) => console.stream(|page| {
            page.line(activity.describe());
        }),
    })?;
    if result.dispatched.is_empty()
        && let Some(last) = result.refusals.pop()
    {
        for refusal in &result.refusals {
            console.complain(refusal);
        }
        return Err(last);
    }
    console.result(&result, |page| describe(page, &result, order.mode));
    console.next(next_step(&result, order.mode));
    Ok(result.exit())
}

fn next_step(result: &Dispatches, mode: Mode) -> String {
    let Some(Dispatched { id, waived, .. }) = result.dispatched.first() else {
        return match result.skipped.first() {
            Some(skipped) => skipped.why.hint.clone(),
            None => "`loop-factory new \"What should change\"`".into(),
        };
    };
    match (mode, waived) {
        (Mode::PromptOnly, Some(guard)) => {
            let command = id.command(&format!("dispatch --stage --waive {guard} --reason TEXT"));
            format!("`{command}` to start the work and record the waiver")
        }
        (Mode::PromptOnly, None) => format!("`{}` to start the work", id.command("dispatch --stage")),
        (Mode::Stage, _) => format!("give the prompt to your agent, then `{}`", id.command("prove")),
        (Mode::Execute, _) => format!("`{}`", id.command("verify")),
    }
}

fn describe(page: &mut Page, result: &Dispatches, mode: Mode) {
    let done = match mode {
        Mode::PromptOnly => "prompt for",
        Mode::Stage => "staged",
        Mode::Execute => "executed",
    };
    for Dispatched { id, agent, prompt_path, waived, error, .. } in &result.dispatched {
        match error {
            Some(error) => page.labelled(BAD, "failed", format!("{id}: {agent}: {error}")),
            None => page.labelled(GOOD, done, format!("{id}: {prompt_path}")),
        };
        if let Some(guard) = waived {
            page.labelled(WARN, "  waived", guard);
        }
    }
    let (waiting, skipped): (Vec<_>, Vec<_>) =
        result.skipped.iter().partition(|skipped| skipped.why.guard == Code::Limit);
    for skipped in skipped {
        page.labelled(WARN, "skipped", format!("{}: {}", skipped.id, skipped.why.message));
    }
    if let Some(first) = waiting.first() {
        let specs = text::count(waiting.len(), "more spec");
        page.labelled(DIM, "left", format!("{specs} for later: {}", first.why.message));
    }
    if result.dispatched.is_empty() {
        page.line("no spec is ready");
    }
}
