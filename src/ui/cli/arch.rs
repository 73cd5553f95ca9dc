//! `arch`

use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;

use super::console::{BAD, GOOD, PLAIN, Page};
use super::flags::Unattended;
use super::progress::Ticker;
use super::{Context, adapters, check};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::features::adapters::{Action, Aim, Planned};
use crate::features::architecture::schedule::{Firing, Scheduler, Tick};
use crate::features::architecture::{Depth, Map, Trigger, diagram, sync};
use crate::host::process::Abort;
use crate::host::{clock, fs, signals};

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

impl File {
    /// Its path, and its name as the user knows it.
    fn locate(&self, context: &Context) -> Result<(PathBuf, String)> {
        let usual =
            || context.project().map(|project| (project.path(&Map::usual_path(&project)), Map::usual_path(&project)));
        self.path.as_ref().map_or_else(usual, |path| Ok((context.cwd.join(path), path.display().to_string())))
    }

    fn load(&self, context: &Context) -> Result<Map> {
        self.locate(context).and_then(|(path, name)| Map::load(&path, &name))
    }

    fn examine(&self, depth: Depth, context: &Context) -> Result<Exit> {
        let (path, name) = self.locate(context)?;
        Ok(check::report_findings(&Map::examine(&path, &name, depth)?.1, context))
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = context.console;
    match args.command {
        Command::Validate(file) => return file.examine(Depth::Schema, context),
        Command::Lint(file) => return file.examine(Depth::Lint, context),
        Command::Schedule(flags) => return schedule(&flags, context),
        Command::Init => {
            let project = context.project()?;
            let (created, path) = (Map::init(&project)?, Map::usual_path(&project));
            console.result(&json!({"path": path, "created": created}), |page| {
                _ = page.labelled(GOOD, if created { "created" } else { "kept" }, &path)
            });
            console.next("edit it, then `loop-factory arch lint`");
        }
        Command::Diagram { file, format, output, favicons } => {
            let is_html = format.map_or(
                output.as_ref().is_some_and(|path| path.extension().is_some_and(|ending| ending == "html")),
                |format| format == Format::Html,
            );
            let map = file.load(context)?;
            let (kind, drawn) =
                if is_html { ("html", diagram::page(&map, favicons)?) } else { ("mermaid", diagram::mermaid(&map)) };
            output.iter().try_for_each(|path| fs::write(&context.cwd.join(path), &drawn))?;
            console.result(&json!({kind: drawn}), |page| match &output {
                Some(path) => _ = page.labelled(GOOD, "wrote", path.to_string_lossy()),
                None => _ = page.put(PLAIN, &drawn),
            });
        }
        Command::Sync { file, check, force } => {
            let project = context.project()?;
            let aim = if force { Aim::Overwrite } else { Aim::Install };
            let files = sync::plan(&file.load(context)?, &project.relative(&file.locate(context)?.0), &project, aim)?;
            files.iter().filter(|_| !check).try_for_each(Planned::carry_out)?;
            let in_step = files.iter().all(|file| file.action == Action::None);
            console.result(&json!({"ok": in_step || !check, "files": files}), |page| match in_step {
                true => _ = page.line("all is in step with the map"),
                false => adapters::describe_files(page, &files, check),
            });
            console.next(if check && !in_step { "`loop-factory arch sync`" } else { "commit the files with the map" });
            return Ok(Exit::failed_unless(in_step || !check));
        }
        Command::Fire { id, map, unattended } => {
            let (map, ticker) = (File { path: map }.load(context)?, Ticker::new(console));
            let unknown = || {
                Error::usage(Code::NoSuchLoop, format!("the map has no loop `{id}`"))
                    .hint("see `loop-factory arch diagram`")
            };
            let scheduler = Scheduler {
                factory: &context.factory()?,
                map: &map,
                options: &unattended.options(),
                observe: &|id, progress| ticker.show(id, progress),
            };
            let firings = Vec::from_iter(scheduler.fire(
                map.loops.iter().find(|each| each.id == id).ok_or_else(unknown)?,
                "by hand",
                &|| Ok(true),
            )?);
            drop(ticker);
            let exit = report(&firings, context);
            return Ok(if firings.iter().any(|firing| firing.status == "busy") { Exit::Refused } else { exit });
        }
    }
    Ok(Exit::Done)
}

fn schedule(flags: &Schedule, context: &Context) -> Result<Exit> {
    let zone = TimeZone::get(&flags.tz)
        .map_err(|cause| Error::usage(Code::Usage, cause.to_string()).hint("name a zone such as Europe/Berlin"))?;
    let event = flags.event.as_deref().zip(flags.delivery.as_deref());
    let look = || {
        let (factory, map, ticker) = (context.factory()?, flags.file.load(context)?, Ticker::new(context.console));
        let scheduler = Scheduler {
            factory: &factory,
            map: &map,
            options: &flags.unattended.options(),
            observe: &|id, progress| ticker.show(id, progress),
        };
        scheduler.tick(&Tick {
            now: flags.now.unwrap_or_else(Timestamp::now),
            zone: &zone,
            event,
            executes: flags.exec,
        })
    };
    let mut firings = look()?;
    if flags.once || !flags.exec || flags.now.is_some() || event.is_some() {
        return Ok(report(&firings, context));
    }
    signals::catch();
    loop {
        if !firings.is_empty() {
            report(&firings, context);
        }
        let minute = clock::now_ms() / 60_000;
        Abort::default().wait_for(|| clock::now_ms() / 60_000 != minute)?;
        // A map that is being edited must not end the scheduler.
        firings = look().inspect_err(|error| context.console.complain(error)).unwrap_or_default();
        signals::check()?;
    }
}

fn report(firings: &[Firing], context: &Context) -> Exit {
    context.console.result(&json!({"firings": firings}), |page| match firings {
        [] => _ = page.line("nothing is due"),
        _ => firings.iter().for_each(|firing| describe(page, firing)),
    });
    Exit::gravest(firings.iter().map(|firing| firing.exit))
}

fn describe(page: &mut Page, firing: &Firing) {
    let why = firing.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    page.labelled(
        if firing.exit == Exit::Done { GOOD } else { BAD },
        &firing.status,
        format!("{} ({}){why}", firing.id, firing.occasion),
    );
    if let Some(report) = &firing.report {
        report.branch.iter().for_each(|branch| _ = page.line(format!("  its change is on {branch}, unchecked")));
        report.specs.iter().for_each(|spec| _ = page.line(format!("  it filed {spec}, which waits for the grill")));
    }
}
