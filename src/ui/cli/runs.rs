//! `runs`

use serde_json::json;

use super::claims::RemoteName;
use super::console::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARN};
use super::{Context, claims, outcome};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::run::status::history::{History, Listed};
use crate::run::{RunRequest, Selection};

/// Look at, stop, resume and clean up this clone's runs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory runs list")]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Args)]
struct RunName {
    /// A run's id, or a spec for its latest run [default: the latest run]
    #[arg(value_name = "RUN")]
    name: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the runs, newest first
    #[command(after_help = "Example:\n  loop-factory runs list")]
    List,
    /// Show how a run ended, what it spent, and its candidate
    #[command(after_help = "Example:\n  loop-factory runs show add-login")]
    Show(RunName),
    /// Print what a run's agents and checks said
    #[command(after_help = "Example:\n  loop-factory runs logs add-login")]
    Logs(RunName),
    /// Stop a run; its work stays on its branch
    #[command(after_help = "Example:\n  loop-factory runs cancel add-login")]
    Cancel(RunName),
    /// Go on with a run, with the options that it was started with
    #[command(after_help = "Example:\n  loop-factory runs resume add-login")]
    Resume(RunName),
    /// Ask the remote and the forge how each publication stands, and finish any whose answer was lost
    #[command(after_help = "Example:\n  loop-factory runs reconcile")]
    Reconcile {
        /// A run's id, or a spec [default: every publication]
        #[arg(value_name = "RUN")]
        name: Option<String>,
    },
    /// List who has claimed which spec on a remote
    #[command(after_help = "Example:\n  loop-factory runs claims")]
    Claims(RemoteName),
    /// Free a spec's claim, so that any runner may take it
    #[command(after_help = "Example:\n  loop-factory runs release add-login")]
    Release {
        #[command(flatten)]
        spec: super::flags::SpecName,
        #[command(flatten)]
        remote: RemoteName,
    },
    /// Remove workspaces, branches and logs, unless that would lose work
    #[command(after_help = "Example:\n  loop-factory runs clean")]
    Clean {
        /// A run's id, or a spec [default: every spec]
        #[arg(value_name = "RUN")]
        name: Option<String>,
        /// Remove unmerged work too
        #[arg(long, requires = "name")]
        force: bool,
    },
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (history, console) = (History::load(&context.project()?)?, context.console);
    history.unreadable.iter().for_each(|error| console.warn(format!("{error}; {}", error.hint)));
    let about = |run: &Listed, words: &str| format!("`loop-factory {words} {}`", text::shell_word(&run.id));
    match args.command.unwrap_or(Command::List) {
        Command::List => {
            console.result(&json!({"runs": history.runs}), |page| list(page, &history.runs));
            console.next(history.runs.first().map_or("`loop-factory run`".into(), |run| about(run, "runs show")));
        }
        Command::Show(RunName { name }) => {
            let run = history.find(name.as_deref())?;
            console.result(run, |page| show(page, run));
            console.next(about(run, "runs logs"));
        }
        Command::Logs(RunName { name }) => {
            let run = history.find(name.as_deref())?;
            let log = history.log(run);
            console.result(&json!({"id": run.id, "run_id": run.run_id, "log": log}), |page| _ = page.put(PLAIN, &log));
        }
        Command::Cancel(RunName { name }) => {
            let run = history.find(name.as_deref())?;
            history.cancel(run)?;
            console.result(&json!({"id": run.id, "run_id": run.run_id, "cancelled": true}), |page| {
                _ = page.labelled(GOOD, "cancelled", &run.id)
            });
            console.next(about(run, "runs resume"));
        }
        Command::Resume(RunName { name }) => {
            let run = history.find(name.as_deref())?;
            let order = RunRequest::of(Selection::Named(vec![run.id.clone()]), run.options.clone());
            return super::run::carry_out(&context.factory()?, &order, context);
        }
        Command::Reconcile { name } => {
            let id = name.map(|name| history.find(Some(&name)).map(|run| run.id.clone())).transpose()?;
            return reconcile(id.as_deref(), context);
        }
        Command::Claims(remote) => claims::list_claims(&remote, context)?,
        Command::Release { spec, remote } => claims::release(&spec.name, &remote, context)?,
        Command::Clean { name, force } => return clean(&history, name.as_deref(), force, context),
    }
    Ok(Exit::Done)
}

fn clean(history: &History, name: Option<&str>, force: bool, context: &Context) -> Result<Exit> {
    let only = name.map(|name| history.find(Some(name))).transpose()?;
    let result = history.clean(&context.factory()?, only, force)?;
    if let (Some(_), Some(kept)) = (only, result.kept.first()) {
        return Err(Error::refused(
            Code::UnmergedWork,
            format!("cannot clean {}: that would lose {}", kept.id, kept.would_lose),
        )
        .hint("accept the work, or add `--force` to throw it away"));
    }
    context.console.result(&result, |page| {
        page.labelled(GOOD, "cleaned", format!("the runs of {}", text::count(result.cleaned.len(), "spec")));
        result.kept.iter().for_each(|kept| {
            _ = page.labelled(WARN, "kept", format!("{}: cleaning would lose {}", kept.id, kept.would_lose))
        });
    });
    context.console.next("`loop-factory runs list`");
    Ok(Exit::Done)
}

fn list(page: &mut Page, runs: &[Listed]) {
    if runs.is_empty() {
        page.line("no runs");
    }
    for run in runs {
        let iterations = text::count(run.record.iterations as usize, "iteration");
        page.put(DIM, format!("{}  {:.16}Z  ", run.run_id, run.started_at.replace('T', " ")));
        page.put(outcome::styled(run.record.outcome).0, format!("{:11}  ", run.status)).put(PLAIN, &run.id);
        page.put(DIM, format!("  {iterations}  {}", run.record.usage.cost().unwrap_or_default())).line("");
    }
}

fn show(page: &mut Page, run: &Listed) {
    let record = &run.record;
    page.put(BOLD, format!("{}: ", run.id)).put(outcome::styled(record.outcome).0, &run.status).line("");
    for (label, value) in [
        ("why", Some(record.reason.clone()).filter(|reason| !reason.is_empty())),
        ("run", Some(run.run_id.to_string())),
        ("started", Some(run.started_at.clone())),
        (
            "iterations",
            Some(format!("{}, with {}", record.iterations, text::count(record.false_claims as usize, "false claim"))),
        ),
        ("time", std::time::Duration::try_from_secs_f64(record.seconds).ok().map(text::duration)),
        ("cost", record.usage.cost().or(Some("unknown".into()))),
        ("sandbox", record.sandbox.map(|backend| backend.to_string())),
        ("branch", Some(run.branch.to_string())),
        ("workspace", run.workspace.as_ref().map(|path| path.display().to_string())),
        (
            "review",
            record
                .review
                .as_ref()
                .map(|opinion| format!("confidence {:.2}. {}", opinion.confidence, opinion.objections())),
        ),
    ] {
        value.iter().for_each(|value| _ = page.labelled(DIM, &format!("{label:11}"), value));
    }
    page.list("Flags", record.candidate.flags.iter().map(|flag| format!("{}: {}", flag.kind, flag.message)));
    page.list("Loops", record.loops.iter().map(|found| format!("in iteration {}, {}", found.iteration, found.reason)));
    page.list("Notes", run.notes.lines());
}

fn reconcile(id: Option<&str>, context: &Context) -> Result<Exit> {
    let results = crate::run::status::history::reconcile(&context.factory()?, id)?;
    context.console.result(&json!({"publications": results}), |page| {
        if results.is_empty() {
            page.line("nothing is published from here");
        }
        for result in &results {
            let place = result.pull_request.as_ref().map_or(result.branch.as_str(), |pull| &pull.url);
            let style = if result.exit == Exit::Done { GOOD } else { BAD };
            page.labelled(
                style,
                &text::name_of(&result.status),
                format!("{}: {}", result.id, result.reason.as_deref().unwrap_or(place)),
            );
        }
    });
    context.console.next("`git pull` for what is merged, then `loop-factory scan`");
    Ok(Exit::gravest(results.iter().map(|result| result.exit)))
}
