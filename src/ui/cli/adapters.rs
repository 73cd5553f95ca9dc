//! `adapters`: installs, compares and removes the files for an agent or for GitHub.

use std::collections::BTreeSet;

use super::Context;
use super::adapters_output::{InstallOutput, StatusOutput};
use super::console::{ACCENT, BOLD, DIM, GOOD, Page, WARN};
use crate::base::error::{Exit, Result};
use crate::base::finding::Finding;
use crate::base::text;
use crate::features::adapters::{Action, FileGoal, Plan, Planned, Target};

/// Set up a coding agent or GitHub to drive the factory
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory adapters install claude")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Args)]
struct Change {
    /// One or more
    #[arg(value_name = "TARGET", required = true, ignore_case = true)]
    targets: Vec<Target>,
    /// Show the plan, and write nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write or upgrade skills, subagents, hooks or workflows; files that you edited are kept
    #[command(after_help = "Example:\n  loop-factory adapters install claude github")]
    Install {
        #[command(flatten)]
        change: Change,
        /// Replace the files that you edited too
        #[arg(long)]
        force: bool,
    },
    /// Say what is installed, and what differs from this version
    #[command(after_help = "Example:\n  loop-factory adapters status")]
    Status {
        /// [default: all]
        #[arg(value_name = "TARGET", ignore_case = true)]
        targets: Vec<Target>,
    },
    /// Remove what was installed, but for files that you edited
    #[command(after_help = "Example:\n  loop-factory adapters uninstall codex")]
    Uninstall(Change),
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    match args.command {
        Command::Status { targets } if targets.is_empty() => status(Target::all(), context),
        Command::Status { targets } => status(&targets, context),
        Command::Install { change, force: false } => apply(change, FileGoal::Install, context),
        Command::Install { change, force: true } => apply(change, FileGoal::Overwrite, context),
        Command::Uninstall(change) => apply(change, FileGoal::Uninstall, context),
    }
}

fn apply(Change { targets, dry_run }: Change, goal: FileGoal, context: &Context) -> Result<Exit> {
    let plans = Plan::for_targets(&targets, &context.project()?, goal)?;
    if !dry_run {
        Plan::carry_out(&plans)?;
    }
    context.console.result(&InstallOutput { dry_run, adapters: &plans }, |page| describe(page, &plans, goal, dry_run));
    context.console.next(if dry_run {
        "the same command without `--dry-run`"
    } else {
        "run your formatter on them if you have one, and commit the change, so that your team has it too"
    });
    Ok(Exit::Done)
}

pub fn describe(page: &mut Page, plans: &[Plan], goal: FileGoal, dry_run: bool) {
    for plan in plans {
        describe_files(page, &plan.files, dry_run);
        let name = plan.target.name();
        if plan.files.iter().all(|file| file.action == Action::None) {
            page.line(format!("{name}: nothing to change"));
        }
        if goal != FileGoal::Uninstall {
            page.labelled(ACCENT, &format!("for {name}:"), &plan.yours_to_do);
        }
    }
}

fn status(targets: &[Target], context: &Context) -> Result<Exit> {
    let project = context.project()?;
    // Each agent that reads the shared skills is shown with them.
    let asked = Target::all().iter().filter(|target| targets.contains(target));
    let plans: Vec<Plan> = asked.map(|target| Plan::of(*target, &project, FileGoal::Install)).collect::<Result<_>>()?;
    let mut findings: Vec<Finding> = plans.iter().flat_map(Plan::findings).collect();
    let mut named = BTreeSet::new();
    findings.retain(|finding| named.insert(finding.path.clone()));
    context.console.result(&StatusOutput { ok: findings.is_empty(), findings: &findings, adapters: &plans }, |page| {
        for plan in &plans {
            let findings = plan.findings();
            let summary = match (plan.installed, findings.len()) {
                (false, _) => "not installed".to_owned(),
                (true, 0) => "installed, and current".to_owned(),
                (true, drifted) => format!("installed, with drift in {}", text::count(drifted, "file")),
            };
            page.labelled(BOLD, &format!("{}:", plan.target.name()), summary);
            for finding in &findings {
                page.finding(finding);
            }
        }
    });
    context.console.next(if findings.is_empty() { "`loop-factory scan`" } else { "follow the hints" });
    Ok(Exit::Done)
}

pub fn describe_files(page: &mut Page, files: &[Planned], dry_run: bool) {
    for file in files {
        let label = match (file.action, dry_run) {
            (Action::None, _) => continue,
            (Action::Create, false) => "created",
            (Action::Create, true) => "would create",
            (Action::Update, false) => "updated",
            (Action::Update, true) => "would update",
            (Action::Remove, false) => "removed",
            (Action::Remove, true) => "would remove",
            (Action::Keep, false) => "kept   ",
            (Action::Keep, true) => "would keep  ",
        };
        if file.action == Action::Keep {
            page.labelled(WARN, label, format!("{}, which is yours", file.path));
        } else {
            page.labelled(GOOD, label, &file.path);
        }
        if let Some(difference) = &file.difference {
            for line in difference.lines() {
                page.put(DIM, format!("  {line}")).line("");
            }
        }
    }
}
