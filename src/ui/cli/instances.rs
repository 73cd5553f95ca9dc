//! `loops`: the commands for definitions and their instances.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::console::{BOLD, DIM, GOOD, PLAIN, Page, WARN};
use super::{Context, check, log};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::engine::{Definition, EventKind};
use crate::factory::catalog;
use crate::features::loops::{Control, Firing, Instance, Report};
use crate::features::{definition_file, loops, mermaid};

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

/// The output of `loops diagram`, and of `arch diagram` as Mermaid.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct MermaidOutput<'a> {
    pub mermaid: &'a str,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct StatusOutput<'a> {
    instances: &'a [Instance],
}

#[derive(Serialize, JsonSchema)]
pub struct ReportOutput<'a> {
    definitions: &'a [Report],
}

pub fn run(command: Command, context: &Context) -> Result<Exit> {
    let instance = match command {
        Command::Validate { files } => return Ok(validate(&files, context)),
        Command::Diagram { definition } => return draw(&definition, context),
        Command::Trace { instance } => return trace(&instance, context),
        Command::Status { instance: None } => return over_all_instances(context, list),
        Command::Report => return over_all_instances(context, report),
        Command::Start { definition, id, parent, pending } => {
            let factory = context.factory()?;
            Instance::start(&factory, &source_of(&definition, context)?, id.as_deref(), parent.as_deref(), pending)?
        }
        Command::Fire(fired) => fire(&fired, false, context)?,
        Command::Signal(fired) => fire(&fired, true, context)?,
        Command::Suspend(flags) => control(flags, Control::Suspend, context)?,
        Command::Resume(flags) => control(flags, Control::Resume, context)?,
        Command::Cancel(flags) => control(flags, Control::Cancel, context)?,
        Command::Keep { instance, event } => Instance::keep_side(&context.factory()?, &instance, &event)?,
        Command::Status { instance: Some(name) } => Instance::load(&context.project()?, &name)?,
    };
    context.console.result(&instance, |page| describe(page, &instance));
    let id = text::shell_word(instance.id.as_str());
    context.console.next(match instance.next.first() {
        Some(first) if instance.forks.is_empty() => {
            format!("`loop-factory loops fire {id} {}`", text::shell_word(first))
        }
        _ => format!("`loop-factory loops trace {id}`"),
    });
    Ok(Exit::Done)
}

/// Reads the text of a definition. One that is named by its file needs no factory.
fn source_of(definition: &str, context: &Context) -> Result<String> {
    catalog::definition_source(context.project().ok().as_ref(), &context.cwd, definition)
}

fn validate(files: &[PathBuf], context: &Context) -> Exit {
    let mut findings = Vec::new();
    for file in files {
        findings.extend(definition_file::validate(&context.cwd.join(file), &file.to_string_lossy()));
    }
    check::report_findings(findings, context)
}

fn draw(definition: &str, context: &Context) -> Result<Exit> {
    let diagram = mermaid::of_definition(&Definition::parse(&source_of(definition, context)?)?);
    context.console.result(&MermaidOutput { mermaid: &diagram }, |page| {
        page.put(PLAIN, &diagram);
    });
    Ok(Exit::Done)
}

fn control(flags: Controlled, control: Control, context: &Context) -> Result<Instance> {
    Instance::control(&context.factory()?, &flags.instance, control, flags.reason)
}

fn fire(fired: &Fired, is_signal: bool, context: &Context) -> Result<Instance> {
    let evidence = fired.evidence.iter().map(|typed| parse_evidence(typed)).collect::<Result<_>>()?;
    let firing = Firing { name: &fired.transition, is_signal, evidence };
    let (instance, warnings) = Instance::fire(&context.factory()?, &fired.instance, &firing)?;
    for warning in &warnings {
        context.console.warn(format!("{} [{}]", warning.message, warning.guard));
    }
    Ok(instance)
}

/// Splits `KEY=VALUE` into its key and its value.
fn parse_evidence(typed: &str) -> Result<(String, String)> {
    match typed.split_once('=') {
        Some((key, value)) => Ok((key.to_owned(), value.to_owned())),
        None => {
            Err(Error::usage(Code::Usage, format!("`{typed}` is not KEY=VALUE")).hint("write it as `approved=true`"))
        }
    }
}

fn describe(page: &mut Page, instance: &Instance) {
    page.put(BOLD, format!("{}: ", instance.id))
        .put(GOOD, &instance.state)
        .put(PLAIN, format!(", {}", text::name_of(&instance.status)));
    page.styled_line(DIM, format!("  {}", instance.definition_id));
    if !instance.forks.is_empty() {
        page.labelled(WARN, "  forked:", format!("its sides end at {}", instance.forks.join(" and ")));
    }
}

fn trace(name: &str, context: &Context) -> Result<Exit> {
    let instance = Instance::load(&context.project()?, name)?;
    let is_forked = !instance.forks.is_empty();
    context.console.result(&instance.trace.events, |page| {
        for event in &instance.trace.events {
            if is_forked || !matches!(event.kind, EventKind::Requested | EventKind::Completed) {
                page.put(DIM, format!("{}  ", event.id));
                log::describe(page, event);
            }
        }
    });
    Ok(Exit::Done)
}

/// Prints the instances that can be read, and fails if any cannot.
fn over_all_instances(context: &Context, print: fn(&[Instance], &Context)) -> Result<Exit> {
    let (instances, unreadable) = loops::all(&context.project()?);
    for error in &unreadable {
        context.console.complain(error);
    }
    print(&instances, context);
    context.console.next(if instances.is_empty() {
        "`loop-factory loops start FILE`"
    } else {
        "`loop-factory loops trace INSTANCE`"
    });
    Ok(Exit::failed_unless(unreadable.is_empty()))
}

fn list(instances: &[Instance], context: &Context) {
    context.console.result(&StatusOutput { instances }, |page| {
        for instance in instances {
            describe(page, instance);
        }
    });
}

fn report(instances: &[Instance], context: &Context) {
    let reports = loops::report(instances);
    context.console.result(&ReportOutput { definitions: &reports }, |page| {
        for report in &reports {
            describe_report(page, report);
        }
    });
}

fn describe_report(page: &mut Page, report: &Report) {
    let mut headline = text::count(report.instances, "instance");
    if let Some(seconds) = report.median_cycle_seconds {
        headline += &format!(", median cycle {}", text::duration(Duration::from_secs_f64(seconds.max(0.0))));
    }
    page.labelled(BOLD, &format!("{}:", report.definition), headline);
    for (state, count) in &report.outcomes {
        page.labelled(DIM, "  ended at", format!("{state}: {count}"));
    }
    for (guard, count) in &report.refusals {
        page.labelled(DIM, "  refused by", format!("{guard}: {count}"));
    }
}
