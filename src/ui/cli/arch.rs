//! `arch` checks, draws, syncs and schedules the map of loops.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;

use super::console::{BAD, GOOD, PLAIN, Page};
use super::flags::Unattended;
use super::instances::MermaidOutput;
use super::progress::ProgressDisplay;
use super::{Context, adapters, check};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::features::adapters::FileGoal;
use crate::features::architecture::schedule::{Firing, FiringStatus, Scheduler, SchedulerProgress, Tick};
use crate::features::architecture::{Depth, Map, Trigger, diagram, schedule, sync};
use crate::host::fs;

/// The map of which loops exist, what they touch and when they run
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory arch lint")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Args)]
struct File {
    /// The map [default: factory/architecture.yaml]
    #[arg(value_name = "FILE")]
    path: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Mermaid,
    Html,
}

#[derive(clap::Args)]
struct Schedule {
    #[command(flatten)]
    file: File,
    /// Fire what is due; without this, only say what is
    #[arg(long)]
    exec: bool,
    /// Look once and stop, as from system cron
    #[arg(long)]
    once: bool,
    /// The time zone of cron lines, such as Europe/Berlin
    #[arg(long, value_name = "ZONE", default_value = "UTC")]
    tz: String,
    /// Look once, as if it were this time
    #[arg(long, value_name = "TIME")]
    now: Option<Timestamp>,
    /// Look once, for the loops that wait for this GitHub event
    #[arg(long, value_parser = Trigger::EVENTS, requires = "delivery", conflicts_with = "now")]
    event: Option<String>,
    /// The event's own id, such as its commit; a second delivery of it fires nothing
    #[arg(long, value_name = "ID", requires = "event")]
    delivery: Option<String>,
    #[command(flatten)]
    unattended: Unattended,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write a first map, of this project's own loops; it never overwrites
    #[command(after_help = "Example:\n  loop-factory arch init")]
    Init,
    /// Check a map against the format's schema
    #[command(after_help = "Example:\n  loop-factory arch validate")]
    Validate(File),
    /// Also check its systems, triggers and owners, and how its loops affect each other
    #[command(after_help = "Example:\n  loop-factory arch lint")]
    Lint(File),
    /// Draw the map, as Mermaid or as a page that needs no network
    #[command(after_help = "Example:\n  loop-factory arch diagram --output map.html")]
    Diagram {
        #[command(flatten)]
        file: File,
        /// [default: html if the output's name ends so, else mermaid]
        #[arg(long)]
        format: Option<Format>,
        /// Write to this file
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Let the page fetch each system's icon from its own site
        #[arg(long)]
        favicons: bool,
    },
    /// Write each loop as a Claude command and routine, a Codex skill and a GitHub workflow
    #[command(after_help = "Example:\n  loop-factory arch sync --check")]
    Sync {
        #[command(flatten)]
        file: File,
        /// Write nothing, and fail if anything differs
        #[arg(long)]
        check: bool,
        /// Replace the files that you edited too
        #[arg(long)]
        force: bool,
    },
    /// Fire loops when they are due, in the sandbox; a dry run unless --exec
    #[command(after_help = "Example:\n  loop-factory arch schedule --exec --tz Europe/Berlin")]
    Schedule(Schedule),
    /// Fire one loop now
    #[command(after_help = "Example:\n  loop-factory arch fire find-work")]
    Fire {
        /// The loop
        #[arg(value_name = "LOOP")]
        id: String,
        /// The map [default: factory/architecture.yaml]
        #[arg(long, value_name = "FILE")]
        map: Option<PathBuf>,
        #[command(flatten)]
        unattended: Unattended,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct InitOutput<'a> {
    path: &'a str,
    created: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct HtmlOutput<'a> {
    html: &'a str,
}

#[derive(Serialize, JsonSchema)]
pub struct FiringsOutput<'a> {
    firings: &'a [Firing],
}

impl File {
    /// Finds the map's path, and its name as the user knows it.
    fn locate(&self, context: &Context) -> Result<(PathBuf, String)> {
        if let Some(path) = &self.path {
            return Ok((context.cwd.join(path), path.display().to_string()));
        }
        let project = context.project()?;
        let name = Map::usual_path(&project);
        Ok((project.path(&name), name))
    }

    fn load(&self, context: &Context) -> Result<Map> {
        let (path, name) = self.locate(context)?;
        Map::load(&path, &name)
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    match args.command {
        Command::Init => init(context),
        Command::Validate(file) => examine(&file, Depth::Schema, context),
        Command::Lint(file) => examine(&file, Depth::Lint, context),
        Command::Diagram { file, format, output, favicons } => {
            draw(&file, format, output.as_deref(), favicons, context)
        }
        Command::Sync { file, check, force } => {
            let goal = if force { FileGoal::Overwrite } else { FileGoal::Install };
            sync(&file, goal, check, context)
        }
        Command::Schedule(flags) => schedule(&flags, context),
        Command::Fire { id, map, unattended } => fire(&id, &File { path: map }, &unattended, context),
    }
}

fn init(context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let created = Map::init(&project)?;
    let path = Map::usual_path(&project);
    context.console.result(&InitOutput { path: &path, created }, |page| {
        page.labelled(GOOD, if created { "created" } else { "kept" }, &path);
    });
    context.console.next("edit it, then `loop-factory arch lint`");
    Ok(Exit::Done)
}

fn examine(file: &File, depth: Depth, context: &Context) -> Result<Exit> {
    let (path, name) = file.locate(context)?;
    Ok(check::report_findings(Map::examine(&path, &name, depth)?, context))
}

fn draw(file: &File, format: Option<Format>, output: Option<&Path>, favicons: bool, context: &Context) -> Result<Exit> {
    let is_named_html = output.and_then(Path::extension).is_some_and(|ending| ending == "html");
    let format = format.unwrap_or(if is_named_html { Format::Html } else { Format::Mermaid });
    let map = file.load(context)?;
    let drawn = match format {
        Format::Html => diagram::page(&map, favicons)?,
        Format::Mermaid => diagram::mermaid(&map),
    };
    if let Some(path) = output {
        fs::write(&context.cwd.join(path), &drawn)?;
    }
    let describe = |page: &mut Page| {
        match output {
            Some(path) => page.labelled(GOOD, "wrote", path.to_string_lossy()),
            None => page.put(PLAIN, &drawn),
        };
    };
    match format {
        Format::Html => context.console.result(&HtmlOutput { html: &drawn }, describe),
        Format::Mermaid => context.console.result(&MermaidOutput { mermaid: &drawn }, describe),
    }
    Ok(Exit::Done)
}

fn sync(file: &File, goal: FileGoal, only_check: bool, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let (path, name) = file.locate(context)?;
    let map = Map::load(&path, &name)?;
    let synced = sync::sync(&map, &project.relative(&path), &project, goal, only_check)?;
    context.console.result(&synced, |page| {
        if synced.was_in_step() {
            page.line("all is in step with the map");
        } else {
            adapters::describe_files(page, &synced.files, only_check);
        }
    });
    context.console.next(if synced.ok { "commit the files with the map" } else { "`loop-factory arch sync`" });
    Ok(Exit::failed_unless(synced.ok))
}

fn fire(id: &str, file: &File, unattended: &Unattended, context: &Context) -> Result<Exit> {
    let map = file.load(context)?;
    let display = ProgressDisplay::new(context.console);
    let scheduler = Scheduler {
        factory: &context.factory()?,
        map: &map,
        options: &unattended.options(),
        observe: &|id, progress| display.show(id, progress),
    };
    let firing = scheduler.fire_by_hand(id)?;
    drop(display);
    let exit = report(firing.as_slice(), context);
    let was_busy = firing.is_some_and(|firing| firing.status == FiringStatus::Busy);
    Ok(if was_busy { Exit::Refused } else { exit })
}

fn schedule(flags: &Schedule, context: &Context) -> Result<Exit> {
    let zone = TimeZone::get(&flags.tz)
        .map_err(|cause| Error::usage(Code::Usage, cause.to_string()).hint("name a zone such as Europe/Berlin"))?;
    let looks_once = flags.once || !flags.exec || flags.now.is_some() || flags.event.is_some();
    if looks_once {
        return Ok(report(&tick(flags, &zone, context)?, context));
    }
    schedule::every_minute(&|| tick(flags, &zone, context), &|progress| match progress {
        SchedulerProgress::Fired(firings) => {
            report(firings, context);
        }
        SchedulerProgress::Failed(error) => context.console.complain(error),
    })
}

/// Looks at what is due, with the settings and the map as they are at this moment.
fn tick(flags: &Schedule, zone: &TimeZone, context: &Context) -> Result<Vec<Firing>> {
    let factory = context.factory()?;
    let map = flags.file.load(context)?;
    let display = ProgressDisplay::new(context.console);
    let scheduler = Scheduler {
        factory: &factory,
        map: &map,
        options: &flags.unattended.options(),
        observe: &|id, progress| display.show(id, progress),
    };
    scheduler.tick(&Tick {
        now: flags.now.unwrap_or_else(Timestamp::now),
        zone,
        event: flags.event.as_deref().zip(flags.delivery.as_deref()),
        executes: flags.exec,
    })
}

fn report(firings: &[Firing], context: &Context) -> Exit {
    context.console.result(&FiringsOutput { firings }, |page| {
        if firings.is_empty() {
            page.line("nothing is due");
        }
        for firing in firings {
            describe(page, firing);
        }
    });
    Exit::gravest(firings.iter().map(|firing| firing.exit))
}

fn describe(page: &mut Page, firing: &Firing) {
    let style = if firing.exit == Exit::Done { GOOD } else { BAD };
    let why = firing.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    page.labelled(style, &firing.status.to_string(), format!("{} ({}){why}", firing.id, firing.occasion));
    let Some(report) = &firing.report else { return };
    if let Some(branch) = &report.branch {
        page.line(format!("  its change is on {branch}, unchecked"));
    }
    for spec in &report.specs {
        page.line(format!("  it filed {spec}, which waits for the grill"));
    }
}
