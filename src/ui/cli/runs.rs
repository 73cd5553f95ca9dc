//! `runs` shows, stops, resumes and cleans up this clone's runs.

use std::ops::ControlFlow;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::claims::RemoteName;
use super::console::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARN};
use super::flags::SpecName;
use super::judgement;
use super::{Context, claims, console, outcome};
use crate::base::error::{Exit, Result};
use crate::base::ids::RunId;
use crate::base::text;
use crate::factory::Summary;
use crate::run::publishing::Reconciled;
use crate::run::status::history::{History, Listed};
use crate::run::status::{clean, history};
use crate::run::{RunRequest, Selection, Stop};
use crate::store::queue::Queue;
use crate::store::record::Handover;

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
    Logs {
        #[command(flatten)]
        run: RunName,
        /// Keep printing until the run ends
        #[arg(long, short)]
        follow: bool,
    },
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
        spec: SpecName,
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

#[derive(Serialize, JsonSchema)]
pub struct ListOutput<'a> {
    runs: &'a [Listed],
}

#[derive(Serialize, JsonSchema)]
pub struct ShowOutput<'a> {
    #[serde(flatten)]
    run: &'a Listed,
    /// Why it stopped and what to do, while its spec still waits on that.
    stop: Option<&'a Stop>,
}

#[derive(Serialize, JsonSchema)]
pub struct LogsOutput<'a> {
    id: &'a str,
    run_id: &'a RunId,
    log: &'a str,
}

#[derive(Serialize, JsonSchema)]
pub struct CancelOutput<'a> {
    id: &'a str,
    run_id: &'a RunId,
    cancelled: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct ReconcileOutput<'a> {
    publications: &'a [Reconciled],
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let history = History::load(&context.project()?)?;
    for error in &history.unreadable {
        context.console.warn(format!("{error}; {}", error.hint));
    }
    match args.command.unwrap_or(Command::List) {
        Command::List => list(&history.runs, context),
        Command::Show(RunName { name }) => show(history.find(name.as_deref())?, context),
        Command::Logs { run, follow: false } => logs(&history, history.find(run.name.as_deref())?, context),
        Command::Logs { run, follow: true } => follow(&history, history.find(run.name.as_deref())?, context),
        Command::Cancel(RunName { name }) => cancel(&history, history.find(name.as_deref())?, context),
        Command::Resume(RunName { name }) => resume(history.find(name.as_deref())?, context),
        Command::Reconcile { name } => reconcile(find_if_named(&history, name.as_deref())?, context),
        Command::Claims(remote) => claims::list(&remote, context),
        Command::Release { spec, remote } => claims::release(&spec.name, &remote, context),
        Command::Clean { name, force } => clean(&history, find_if_named(&history, name.as_deref())?, force, context),
    }
}

/// Finds the run for a command that, with no name, acts on all of them.
fn find_if_named<'h>(history: &'h History, name: Option<&str>) -> Result<Option<&'h Listed>> {
    if name.is_none() {
        return Ok(None);
    }
    Ok(Some(history.find(name)?))
}

/// The `runs` command with this verb for a run's spec, in backticks.
fn command_for(run: &Listed, verb: &str) -> String {
    format!("`loop-factory runs {verb} {}`", text::shell_word(&run.id))
}

fn list(runs: &[Listed], context: &Context) -> Result<Exit> {
    context.console.result(&ListOutput { runs }, |page| describe_all(page, runs));
    context.console.next(match runs.first() {
        Some(latest) => command_for(latest, "show"),
        None => "`loop-factory run`".into(),
    });
    Ok(Exit::Done)
}

fn show(run: &Listed, context: &Context) -> Result<Exit> {
    let stop = stop_of(run, context)?;
    context.console.result(&ShowOutput { run, stop: stop.as_ref() }, |page| describe(page, run));
    context.console.next(stop.map_or_else(|| command_for(run, "logs"), |stop| stop.advice));
    Ok(Exit::Done)
}

/// `None` unless this is the latest run of an open spec, and has stopped.
fn stop_of(run: &Listed, context: &Context) -> Result<Option<Stop>> {
    let queue = Queue::load(&context.project()?);
    let Some(entry) = queue.open_entry(&run.id) else { return Ok(None) };
    let summary = Summary::of(entry, &queue);
    let is_latest = summary.run.as_ref().is_some_and(|latest| latest.run_id == run.run_id);
    Ok(Stop::of(&queue.project, &summary).filter(|_| is_latest))
}

fn logs(history: &History, run: &Listed, context: &Context) -> Result<Exit> {
    let log = history.log(run);
    context.console.result(&LogsOutput { id: &run.id, run_id: &run.run_id, log: &log }, |page| {
        page.put(PLAIN, &log);
    });
    Ok(Exit::Done)
}

/// With `--json` there is one document, so it comes when the run has ended.
fn follow(history: &History, run: &Listed, context: &Context) -> Result<Exit> {
    let console = context.console;
    history.follow(run, |lines| {
        if !console.json {
            console.stream(|page| _ = page.put(PLAIN, lines));
        }
        if console::has_no_reader() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    if console.json { logs(history, run, context) } else { Ok(Exit::Done) }
}

fn cancel(history: &History, run: &Listed, context: &Context) -> Result<Exit> {
    history.cancel(run)?;
    context.console.result(&CancelOutput { id: &run.id, run_id: &run.run_id, cancelled: true }, |page| {
        page.labelled(GOOD, "cancelled", &run.id);
    });
    context.console.next(stop_of(run, context)?.map_or_else(|| command_for(run, "resume"), |stop| stop.advice));
    Ok(Exit::Done)
}

fn resume(run: &Listed, context: &Context) -> Result<Exit> {
    let request = RunRequest::of(Selection::Named(vec![run.id.clone()]), run.options.clone());
    Ok(super::run::run_and_report(&context.factory()?, &request, context)?.exit())
}

fn reconcile(only: Option<&Listed>, context: &Context) -> Result<Exit> {
    let publications = history::reconcile(&context.factory()?, only.map(|run| run.id.as_str()))?;
    context.console.result(&ReconcileOutput { publications: &publications }, |page| {
        if publications.is_empty() {
            page.line("nothing is published from here");
        }
        for publication in &publications {
            describe_publication(page, publication);
        }
    });
    context.console.next("`git pull` for what is merged, then `loop-factory scan`");
    Ok(Exit::gravest(publications.iter().map(|publication| publication.exit)))
}

fn clean(history: &History, only: Option<&Listed>, force: bool, context: &Context) -> Result<Exit> {
    let result = clean::clean(&context.factory()?, history, only, force)?;
    context.console.result(&result, |page| {
        page.labelled(GOOD, "cleaned", format!("the runs of {}", text::count(result.cleaned.len(), "spec")));
        for kept in &result.kept {
            page.labelled(WARN, "kept", format!("{}: cleaning would lose {}", kept.id, kept.would_lose));
        }
    });
    context.console.next("`loop-factory runs list`");
    Ok(if result.is_incomplete { Exit::Failed } else { Exit::Done })
}

fn describe_all(page: &mut Page, runs: &[Listed]) {
    if runs.is_empty() {
        page.line("no runs");
    }
    for run in runs {
        let (style, _) = outcome::styled(run.record.outcome);
        let iterations = text::count(run.record.iterations as usize, "iteration");
        page.put(DIM, format!("{}  {:.16}Z  ", run.run_id, run.started_at.replace('T', " ")));
        page.put(style, format!("{:11}  ", run.status)).put(PLAIN, &run.id);
        page.styled_line(DIM, format!("  {iterations}  {}", run.record.cost().unwrap_or_default()));
    }
}

fn describe(page: &mut Page, run: &Listed) {
    let record = &run.record;
    let (style, _) = outcome::styled(record.outcome);
    page.put(BOLD, format!("{}: ", run.id)).styled_line(style, run.status.to_string());
    if !record.reason.is_empty() {
        fact(page, "why", &record.reason);
    }
    fact(page, "run", run.run_id.as_str());
    fact(page, "started", &run.started_at);
    let false_claims = text::count(record.false_claims as usize, "false claim");
    fact(page, "iterations", format!("{}, with {false_claims}", record.iterations));
    if let Ok(time) = Duration::try_from_secs_f64(record.seconds) {
        fact(page, "time", text::duration(time));
    }
    fact(page, "cost", record.cost().unwrap_or("unknown".into()));
    if let Some(backend) = record.sandbox {
        fact(page, "sandbox", backend.to_string());
    }
    fact(page, "branch", run.branch.as_str());
    if let Some(workspace) = &run.workspace {
        fact(page, "workspace", workspace.to_string_lossy());
    }
    if let Some(opinion) = &record.review {
        fact(page, "review", format!("confidence {:.2}. {}", opinion.confidence, opinion.objections()));
    }
    judgement::reading_list(page, &record.candidate.judged(&record.reason));
    judgement::criteria(page, &record.candidate.measures.criteria, false);
    judgement::witnesses(page, &record.candidate.witnesses);
    page.list("Taken over", record.handovers.iter().map(Handover::describe));
    page.list("Loops", record.loops.iter().map(|found| format!("in iteration {}, {}", found.iteration, found.reason)));
    page.list("Notes", run.notes.lines());
}

fn fact(page: &mut Page, label: &str, value: impl AsRef<str>) {
    page.labelled(DIM, &format!("{label:11}"), value);
}

fn describe_publication(page: &mut Page, publication: &Reconciled) {
    let style = if publication.exit == Exit::Done { GOOD } else { BAD };
    let place = publication.pull_request.as_ref().map_or(publication.branch.as_str(), |pull| &pull.url);
    let detail = publication.reason.as_deref().unwrap_or(place);
    page.labelled(style, &text::name_of(&publication.status), format!("{}: {detail}", publication.id));
}
