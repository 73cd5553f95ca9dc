//! `breaker`

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::Context;
use super::console::{BAD, BOLD, DIM, GOOD, Page, WARN};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::breaker::{Caller, History, Limits, Request, Status};
use crate::engine::Actor;
use crate::factory::caller;
use crate::features::replay;
use crate::features::replay::{Replayed, Rules};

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

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (settings, console) = (context.breaker_settings()?, context.console);
    let history = || History::open(&context.cwd, settings.keep_days);
    let unknown = |what: String| {
        Error::usage(Code::NoSuchRun, format!("there is no {what}")).hint("see `loop-factory breaker status`")
    };
    match args.command {
        Command::Check(StepFlags { run_id, tool, args, error, result, thresholds }) => {
            let body = json!({"run_id": run_id, "tool": tool, "args": args.map(Value::from), "error": error, "result": result});
            let ruling =
                history()?.check_one(&Request::read(&body, thresholds.over(settings.limits()))?, settings.mode)?;
            let style = if ruling.halt {
                BAD
            } else if ruling.reason.is_some() {
                WARN
            } else {
                GOOD
            };
            console.result(&ruling, |page| {
                _ = page.labelled(style, &text::name_of(&ruling.verdict), ruling.reason.as_deref().unwrap_or_default())
            });
            if ruling.halt {
                console.next(format!(
                    "stop the agent; `loop-factory breaker reset {}` lets it go on",
                    text::shell_word(&run_id)
                ));
                return Ok(Exit::Halted);
            }
        }
        Command::Status { run: Some(run) } => {
            let status = Some(history()?.status(Caller::LOCAL, &run)?)
                .filter(|status| status.steps > 0)
                .ok_or_else(|| unknown(format!("run `{run}`")))?;
            console.result(&status, |page| {
                describe(page, &status);
                let outcome = |failed| if failed { "failed" } else { "ok" };
                page.list(
                    "Last steps",
                    status
                        .last_steps
                        .iter()
                        .map(|step| format!("{}. {} {}", step.step, step.tool, outcome(step.failed))),
                );
            });
        }
        Command::Status { run: None } => {
            let history = history()?;
            let runs = history
                .run_names(Caller::LOCAL, 20)?
                .iter()
                .map(|name| history.status(Caller::LOCAL, name))
                .collect::<Result<Vec<_>>>()?;
            console.result(&json!({"runs": runs}), |page| match runs.is_empty() {
                true => _ = page.line("no run has been watched"),
                false => runs.iter().for_each(|status| describe(page, status)),
            });
            console.next("`loop-factory breaker report`");
        }
        Command::Report => {
            let week = history()?.week(Caller::LOCAL)?;
            console.result(&week, |page| _ = page.line(&week.report));
            console.next("`loop-factory breaker status`");
        }
        Command::Reset { run } => {
            if caller::identify(context.actor)?.actor == Actor::AiAgent {
                return Err(Error::refused(Code::Actor, "an agent cannot lift a halt")
                    .hint("ask a person to run it in their own terminal"));
            }
            history()?.reset(&run)?.then_some(()).ok_or_else(|| unknown(format!("run `{run}`")))?;
            console.result(&json!({"run_id": run, "halted": false}), |page| _ = page.labelled(GOOD, "reset", &run));
        }
        Command::Replay { file, rules, thresholds } => {
            let replayed = replay::replay(
                &context.cwd.join(&file),
                &file.to_string_lossy(),
                rules,
                thresholds.over(settings.limits()),
            )?;
            console.aside(|page| replayed.findings.iter().for_each(|finding| _ = page.finding(finding)));
            console.result(&replayed, |page| describe_replay(page, &replayed));
        }
        Command::Key { revoke: Some(key) } => {
            history()?
                .revoke_key(&key)?
                .then_some(())
                .ok_or_else(|| Error::usage(Code::ApiBadAgentKey, "there is no such key").hint("give the whole key"))?;
            console.result(&json!({"revoked": true}), |page| _ = page.line("revoked"));
        }
        Command::Key { revoke: None } => {
            let key = history()?.issue_key()?;
            console.result(&json!({"api_key": key}), |page| _ = page.line(&key));
            console.next("send it as `Authorization: Bearer KEY` to `loop-factory serve`, started in this folder");
        }
    }
    Ok(Exit::Done)
}

fn describe(page: &mut Page, status: &Status) {
    let (style, standing) = match (status.halted, status.would_halt) {
        (true, _) => (BAD, "halted"),
        (false, true) => (WARN, "looped"),
        (false, false) => (GOOD, "ok    "),
    };
    page.put(style, standing)
        .put(BOLD, format!(" {}", status.run_id))
        .put(DIM, format!("  {}", text::count(status.steps as usize, "step")))
        .line("");
    status.loops.iter().for_each(|found| _ = page.line(format!("       at step {}, {}", found.step, found.reason)));
}

fn describe_replay(page: &mut Page, replayed: &Replayed) {
    let steps = |number: u64| text::count(number as usize, "step");
    let Some((step, reason)) = replayed.halted_at.zip(replayed.reason.as_ref()) else {
        page.labelled(GOOD, "no loop", format!("in {}", steps(replayed.steps)));
        return;
    };
    page.labelled(BAD, "would halt", format!("at step {step} of {}: {reason}", replayed.steps));
    let time = replayed.seconds_saved.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).map(text::duration);
    let saved =
        [Some(steps(replayed.steps_saved)), time, replayed.tokens_saved.map(|tokens| format!("{tokens} tokens"))];
    page.line(format!("that saves {}", saved.into_iter().flatten().collect::<Vec<_>>().join(", ")));
}
