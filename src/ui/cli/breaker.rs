//! `breaker` judges steps, and shows, resets and replays watched runs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::Context;
use super::console::{BAD, BOLD, DIM, GOOD, Page, WARN};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::breaker::{Caller, History, Limits, Request, Status, Tuning};
use crate::factory::caller;
use crate::features::replay::{Replayed, Rules};
use crate::features::{replay, watched_runs};

/// Tell a stuck agent from a working one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory breaker report")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Args)]
struct Thresholds {
    /// How often a call may fail the same way, from 2 to 20 [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=20))]
    max_failures: Option<u32>,
    /// How often a call may come in a row, from 3 to 50 [default: 5]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(3..=50))]
    max_repeats: Option<u32>,
}

impl Thresholds {
    /// The limits, with those that were typed in their place.
    fn over(&self, limits: Limits) -> Limits {
        Limits {
            max_failures: self.max_failures.unwrap_or(limits.max_failures),
            max_repeats: self.max_repeats.unwrap_or(limits.max_repeats),
            ..limits
        }
    }
}

#[derive(clap::Args)]
struct StepFlags {
    /// Any name for the run
    #[arg(long, value_name = "RUN", visible_alias = "run")]
    run_id: String,
    /// The tool that was called
    #[arg(long)]
    tool: String,
    /// Its arguments: a JSON object, or any text
    #[arg(long, allow_hyphen_values = true)]
    args: Option<String>,
    /// How it failed, if it did
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    error: Option<String>,
    /// What came back; with this, progress clears suspicion
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    result: Option<String>,
    #[command(flatten)]
    thresholds: Thresholds,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Judge one step of a run; exits 4 if the run must stop
    #[command(
        after_help = "Example:\n  loop-factory breaker check --run-id nightly --tool make --args test --error \"exit 2\""
    )]
    Check(StepFlags),
    /// Show a run's loops and last steps
    #[command(after_help = "Example:\n  loop-factory breaker status nightly")]
    Status {
        /// [default: list the halted and the latest runs]
        run: Option<String>,
    },
    /// Sum up the last seven days
    #[command(after_help = "Example:\n  loop-factory breaker report")]
    Report,
    /// Let a halted run go on (not for agents)
    #[command(after_help = "Example:\n  loop-factory breaker reset nightly")]
    Reset {
        /// The run
        run: String,
    },
    /// Show where a recorded run would have been stopped, and what that saves
    #[command(after_help = "Example:\n  loop-factory breaker replay session.jsonl")]
    Replay {
        /// A Claude Code or Codex transcript, or JSON Lines of {tool, args, error, result}
        file: PathBuf,
        /// `api` is only the API's two rules
        #[arg(long, default_value = "all")]
        rules: Rules,
        #[command(flatten)]
        thresholds: Thresholds,
    },
    /// Issue a key for `serve`; it is shown once, and sees only its own runs
    #[command(after_help = "Example:\n  loop-factory breaker key")]
    Key {
        /// Revoke this key instead
        #[arg(long, value_name = "KEY")]
        revoke: Option<String>,
    },
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct ListOutput<'a> {
    runs: &'a [Status],
}

#[derive(Serialize, JsonSchema)]
pub struct ResetOutput<'a> {
    run_id: &'a str,
    halted: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct KeyOutput<'a> {
    api_key: &'a str,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct RevokeOutput {
    revoked: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let settings = context.breaker_settings()?;
    let history = || History::open(&context.cwd, settings.keep_days);
    match args.command {
        Command::Check(step) => check(&step, &history()?, &settings, context),
        Command::Status { run: Some(run) } => status(&run, &history()?, context),
        Command::Status { run: None } => list(&history()?, context),
        Command::Report => report(&history()?, context),
        Command::Reset { run } => reset(&run, &settings, context),
        Command::Replay { file, rules, thresholds } => {
            replay(&file, rules, thresholds.over(settings.limits()), context)
        }
        Command::Key { revoke: Some(key) } => revoke_key(&key, &history()?, context),
        Command::Key { revoke: None } => issue_key(&history()?, context),
    }
}

fn check(step: &StepFlags, history: &History, settings: &Tuning, context: &Context) -> Result<Exit> {
    let StepFlags { run_id, tool, args, error, result, thresholds } = step;
    // The flags are read as the body of an API call, so that both are held to the same rules.
    let body = json!({"run_id": run_id, "tool": tool, "args": args, "error": error, "result": result});
    let request = Request::read(&body, thresholds.over(settings.limits()))?;
    let decision = history.check_one(&request, settings.mode)?;
    let style = if decision.halt {
        BAD
    } else if decision.reason.is_some() {
        WARN
    } else {
        GOOD
    };
    context.console.result(&decision, |page| {
        page.labelled(style, &text::name_of(&decision.verdict), decision.reason.as_deref().unwrap_or_default());
    });
    if !decision.halt {
        return Ok(Exit::Done);
    }
    let run = text::shell_word(run_id);
    context.console.next(format!("stop the agent; `loop-factory breaker reset {run}` lets it go on"));
    Ok(Exit::Halted)
}

fn status(run: &str, history: &History, context: &Context) -> Result<Exit> {
    let status = watched_runs::status(history, run)?;
    context.console.result(&status, |page| {
        describe(page, &status);
        let steps = status.last_steps.iter().map(|step| {
            let outcome = if step.failed { "failed" } else { "ok" };
            format!("{}. {} {outcome}", step.step, step.tool)
        });
        page.list("Last steps", steps);
    });
    Ok(Exit::Done)
}

fn list(history: &History, context: &Context) -> Result<Exit> {
    let runs = watched_runs::latest(history)?;
    context.console.result(&ListOutput { runs: &runs }, |page| {
        if runs.is_empty() {
            page.line("no run has been watched");
        }
        for status in &runs {
            describe(page, status);
        }
    });
    context.console.next("`loop-factory breaker report`");
    Ok(Exit::Done)
}

fn report(history: &History, context: &Context) -> Result<Exit> {
    let week = history.week(Caller::LOCAL)?;
    context.console.result(&week, |page| {
        page.line(&week.report);
    });
    context.console.next("`loop-factory breaker status`");
    Ok(Exit::Done)
}

fn reset(run: &str, settings: &Tuning, context: &Context) -> Result<Exit> {
    let actor = caller::identify(context.actor)?.actor;
    watched_runs::lift_halt(actor, &context.cwd, settings.keep_days, run)?;
    context.console.result(&ResetOutput { run_id: run, halted: false }, |page| {
        page.labelled(GOOD, "reset", run);
    });
    Ok(Exit::Done)
}

fn replay(file: &Path, rules: Rules, limits: Limits, context: &Context) -> Result<Exit> {
    let replayed = replay::replay(&context.cwd.join(file), &file.to_string_lossy(), rules, limits)?;
    context.console.findings(&replayed.findings);
    context.console.result(&replayed, |page| describe_replay(page, &replayed));
    Ok(Exit::Done)
}

fn revoke_key(key: &str, history: &History, context: &Context) -> Result<Exit> {
    if !history.revoke_key(key)? {
        return Err(Error::usage(Code::ApiBadAgentKey, "there is no such key").hint("give the whole key"));
    }
    context.console.result(&RevokeOutput { revoked: true }, |page| {
        page.line("revoked");
    });
    Ok(Exit::Done)
}

fn issue_key(history: &History, context: &Context) -> Result<Exit> {
    let key = history.issue_key()?;
    context.console.result(&KeyOutput { api_key: &key }, |page| {
        page.line(&key);
    });
    context.console.next("send it as `Authorization: Bearer KEY` to `loop-factory serve`, started in this folder");
    Ok(Exit::Done)
}

fn describe(page: &mut Page, status: &Status) {
    let (style, label) = match (status.halted, status.would_halt) {
        (true, _) => (BAD, "halted"),
        (false, true) => (WARN, "looped"),
        (false, false) => (GOOD, "ok    "),
    };
    page.put(style, label).put(BOLD, format!(" {}", status.run_id));
    page.styled_line(DIM, format!("  {}", text::count(status.steps as usize, "step")));
    for found in &status.loops {
        page.line(format!("       at step {}, {}", found.step, found.reason));
    }
}

fn describe_replay(page: &mut Page, replayed: &Replayed) {
    let (Some(step), Some(reason)) = (replayed.halted_at, &replayed.reason) else {
        page.labelled(GOOD, "no loop", format!("in {}", text::count(replayed.steps as usize, "step")));
        return;
    };
    page.labelled(BAD, "would halt", format!("at step {step} of {}: {reason}", replayed.steps));
    let mut saved = vec![text::count(replayed.steps_saved as usize, "step")];
    if let Some(seconds) = replayed.seconds_saved
        && let Ok(time) = Duration::try_from_secs_f64(seconds)
    {
        saved.push(text::duration(time));
    }
    if let Some(tokens) = replayed.tokens_saved {
        saved.push(format!("{tokens} tokens"));
    }
    page.line(format!("that saves {}", saved.join(", ")));
}
