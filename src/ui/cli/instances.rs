//! `loops`: the commands for definitions and their instances.

use std::path::PathBuf;

use serde_json::json;

use super::console::{BOLD, DIM, GOOD, PLAIN, Page, WARN};
use super::{Context, check, log};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::finding::Finding;
use crate::base::text;
use crate::engine::{Definition, EventKind};
use crate::factory::catalog;
use crate::features::loops::{Control, Firing, Instance};
use crate::features::{loops, mermaid};

#[derive(clap::Args)]
pub struct Fired {
    /// The instance
    instance: String,
    /// The transition's id, or its signal
    transition: String,
    /// What guards judge by; repeat for more
    #[arg(long, value_name = "KEY=VALUE", num_args = 1..)]
    evidence: Vec<String>,
}

#[derive(clap::Args)]
pub struct Controlled {
    /// The instance
    instance: String,
    /// Why; it is kept in the trace
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check loop definitions
    #[command(after_help = "Example:\n  loop-factory loops validate factory/loops/release.yaml")]
    Validate {
        /// One or more
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
    },
    /// Print a definition as a Mermaid diagram
    #[command(after_help = "Example:\n  loop-factory loops diagram spec-lifecycle")]
    Diagram {
        /// A file, or the id of a definition in factory/loops
        definition: String,
    },
    /// Start an instance of a definition, which it stays pinned to
    #[command(after_help = "Example:\n  loop-factory loops start release --id v2")]
    Start {
        /// A file, or the id of a definition in factory/loops
        definition: String,
        /// The instance's id [default: made from the definition's]
        #[arg(long, value_name = "INSTANCE")]
        id: Option<String>,
        /// The instance that starts it, whose `spawnableLoops` must list it
        #[arg(long, value_name = "INSTANCE")]
        parent: Option<String>,
        /// Leave it pending until `loops resume`
        #[arg(long)]
        pending: bool,
    },
    /// Take a transition, if its actor and guards allow
    #[command(after_help = "Example:\n  loop-factory loops fire v2 approve --evidence tests_pass=true")]
    Fire(Fired),
    /// Record a signal, and take the transition that waits for it, if any
    #[command(after_help = "Example:\n  loop-factory loops signal v2 deployed --actor webhook")]
    Signal(Fired),
    /// Pause an instance
    #[command(after_help = "Example:\n  loop-factory loops suspend v2")]
    Suspend(Controlled),
    /// Let a suspended or pending instance go on
    #[command(after_help = "Example:\n  loop-factory loops resume v2")]
    Resume(Controlled),
    /// End an instance where it is
    #[command(after_help = "Example:\n  loop-factory loops cancel v2")]
    Cancel(Controlled),
    /// Pick the side of a forked instance that counts (humans only)
    #[command(after_help = "Example:\n  loop-factory loops keep v2 3f2a9c1d7b1e0a44")]
    Keep {
        /// The instance
        instance: String,
        /// The last event of that side
        event: String,
    },
    /// Show an instance's state and status
    #[command(after_help = "Example:\n  loop-factory loops status v2")]
    Status {
        /// [default: all]
        instance: Option<String>,
    },
    /// Show an instance's events
    #[command(after_help = "Example:\n  loop-factory loops trace v2")]
    Trace {
        /// The instance
        instance: String,
    },
    /// Outcomes, cycle time and refusals by guard, for each definition
    #[command(after_help = "Example:\n  loop-factory loops report")]
    Report,
}

pub fn run(command: Command, context: &Context) -> Result<Exit> {
    let console = context.console;
    let source = |name: &str| catalog::definition_source(context.project().ok().as_ref(), &context.cwd, name);
    let control =
        |Controlled { instance, reason }, control| Instance::control(&context.factory()?, &instance, control, reason);
    let instance = match command {
        Command::Start { definition, id, parent, pending } => {
            Instance::start(&context.factory()?, &source(&definition)?, id.as_deref(), parent.as_deref(), pending)?
        }
        Command::Fire(fired) => fire(&fired, false, context)?,
        Command::Signal(fired) => fire(&fired, true, context)?,
        Command::Suspend(flags) => control(flags, Control::Suspend)?,
        Command::Resume(flags) => control(flags, Control::Resume)?,
        Command::Cancel(flags) => control(flags, Control::Cancel)?,
        Command::Keep { instance, event } => Instance::keep_side(&context.factory()?, &instance, &event)?,
        Command::Status { instance: Some(name) } => Instance::load(&context.project()?, &name)?,
        Command::Validate { files } => {
            return Ok(check::report_findings(
                &files.iter().flat_map(|file| validate(file, context)).collect::<Vec<_>>(),
                context,
            ));
        }
        Command::Diagram { definition } => {
            let diagram = mermaid::of_definition(&Definition::parse(&source(&definition)?)?);
            console.result(&json!({"mermaid": diagram}), |page| _ = page.put(PLAIN, &diagram));
            return Ok(Exit::Done);
        }
        Command::Trace { instance } => return trace(&Instance::load(&context.project()?, &instance)?, context),
        Command::Status { instance: None } => return all(context, false),
        Command::Report => return all(context, true),
    };
    console.result(&instance, |page| describe(page, &instance));
    let id = text::shell_word(instance.id.as_str());
    console.next(match instance.next.first().filter(|_| instance.forks.is_empty()) {
        Some(first) => format!("`loop-factory loops fire {id} {}`", text::shell_word(first)),
        None => format!("`loop-factory loops trace {id}`"),
    });
    Ok(Exit::Done)
}

fn validate(file: &std::path::Path, context: &Context) -> Vec<Finding> {
    let missing = || Finding::error(Code::NoSuchPath, 1, "there is no such file").hint("check the path");
    let text = crate::host::fs::read_text(&context.cwd.join(file), crate::host::fs::MIB)
        .and_then(|text| text.ok_or_else(missing));
    let findings = text.map_or_else(|finding| vec![finding], |text| Definition::examine(&text.content));
    findings.into_iter().map(|finding| finding.at(&file.to_string_lossy())).collect()
}

fn fire(fired: &Fired, is_signal: bool, context: &Context) -> Result<Instance> {
    let pair = |typed: &String| {
        let parts = typed.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned()));
        parts.ok_or_else(|| {
            Error::usage(Code::Usage, format!("`{typed}` is not KEY=VALUE")).hint("write it as `approved=true`")
        })
    };
    let firing = Firing {
        name: &fired.transition,
        is_signal,
        evidence: fired.evidence.iter().map(pair).collect::<Result<_>>()?,
    };
    let (instance, warnings) = Instance::fire(&context.factory()?, &fired.instance, &firing)?;
    warnings.iter().for_each(|warning| context.console.warn(format!("{} [{}]", warning.message, warning.guard)));
    Ok(instance)
}

fn describe(page: &mut Page, instance: &Instance) {
    page.put(BOLD, format!("{}: ", instance.id))
        .put(GOOD, &instance.state)
        .put(PLAIN, format!(", {}", text::name_of(&instance.status)));
    page.put(DIM, format!("  {}", instance.definition_id)).line("");
    if !instance.forks.is_empty() {
        page.labelled(WARN, "  forked:", format!("its sides end at {}", instance.forks.join(" and ")));
    }
}

fn trace(instance: &Instance, context: &Context) -> Result<Exit> {
    context.console.result(&instance.trace.events, |page| {
        for event in instance.trace.events.iter().filter(|event| {
            ![EventKind::Requested, EventKind::Completed].contains(&event.kind) || !instance.forks.is_empty()
        }) {
            log::describe(page.put(DIM, format!("{}  ", event.id)), event);
        }
    });
    Ok(Exit::Done)
}

fn all(context: &Context, as_report: bool) -> Result<Exit> {
    let ((instances, unreadable), console) = (loops::all(&context.project()?), context.console);
    unreadable.iter().for_each(|error| console.complain(error));
    if !as_report {
        console.result(&json!({"instances": instances}), |page| {
            instances.iter().for_each(|instance| describe(page, instance))
        });
    } else {
        let reports = loops::report(&instances);
        console.result(&json!({"definitions": reports}), |page| {
            for report in &reports {
                let cycle = report.median_cycle_seconds.map(|seconds| {
                    format!(", median cycle {}", text::duration(std::time::Duration::from_secs_f64(seconds.max(0.0))))
                });
                page.labelled(
                    BOLD,
                    &format!("{}:", report.definition),
                    text::count(report.instances, "instance") + &cycle.unwrap_or_default(),
                );
                for (label, counts) in [("  ended at", &report.outcomes), ("  refused by", &report.refusals)] {
                    counts.iter().for_each(|(name, count)| _ = page.labelled(DIM, label, format!("{name}: {count}")));
                }
            }
        });
    }
    console.next(if instances.is_empty() {
        "`loop-factory loops start FILE`"
    } else {
        "`loop-factory loops trace INSTANCE`"
    });
    Ok(Exit::failed_unless(unreadable.is_empty()))
}
