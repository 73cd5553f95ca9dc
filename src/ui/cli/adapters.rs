//! `adapters`

use serde_json::json;

use super::Context;
use super::console::{ACCENT, BOLD, DIM, GOOD, Page, WARN};
use crate::base::error::{Exit, Result};
use crate::base::finding::Finding;
use crate::base::text;
use crate::features::adapters::{Action, Aim, Plan, Planned, Target};

/// Set up Claude Code, Codex or GitHub to drive the factory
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
    let (Change { targets, dry_run }, aim) = match args.command {
        Command::Status { targets } => {
            return status(if targets.is_empty() { &Target::ALL } else { &targets }, context);
        }
        Command::Install { change, force } => (change, if force { Aim::Overwrite } else { Aim::Install }),
        Command::Uninstall(change) => (change, Aim::Uninstall),
    };
    let plans = Plan::for_each(&targets, &context.project()?, aim)?;
    if !dry_run {
        Plan::carry_out(&plans)?;
    }
    context
        .console
        .result(&json!({"dry_run": dry_run, "adapters": plans}), |page| describe(page, &plans, aim, dry_run));
    context.console.next(if dry_run {
        "the same command without `--dry-run`"
    } else {
        "commit the change, so that your team has it too"
    });
    Ok(Exit::Done)
}

pub fn describe(page: &mut Page, plans: &[Plan], aim: Aim, dry_run: bool) {
    for plan in plans {
        describe_files(page, &plan.files, dry_run);
        let name = text::name_of(&plan.target);
        if plan.files.iter().all(|file| file.action == Action::None) {
            page.line(format!("{name}: nothing to change"));
        }
        if aim != Aim::Uninstall {
            page.labelled(ACCENT, &format!("for {name}:"), &plan.yours_to_do);
        }
    }
}

fn status(targets: &[Target], context: &Context) -> Result<Exit> {
    let plans = Plan::for_each(targets, &context.project()?, Aim::Install)?;
    let findings: Vec<Finding> = plans.iter().flat_map(Plan::findings).collect();
    context.console.result(&json!({"ok": findings.is_empty(), "findings": findings, "adapters": plans}), |page| {
        for plan in &plans {
            let findings = plan.findings();
            let standing = match (plan.installed, findings.len()) {
                (false, _) => "not installed".to_owned(),
                (true, 0) => "installed, and current".to_owned(),
                (true, drifted) => format!("installed, with drift in {}", text::count(drifted, "file")),
            };
            page.labelled(BOLD, &format!("{}:", text::name_of(&plan.target)), standing);
            findings.iter().for_each(|finding| _ = page.finding(finding));
        }
    });
    context.console.next(if findings.is_empty() { "`loop-factory scan`" } else { "follow the hints" });
    Ok(Exit::Done)
}

pub fn describe_files(page: &mut Page, files: &[Planned], dry_run: bool) {
    for file in files {
        let (style, done, planned) = match file.action {
            Action::None => continue,
            Action::Create => (GOOD, "created", "would create"),
            Action::Update => (GOOD, "updated", "would update"),
            Action::Remove => (GOOD, "removed", "would remove"),
            Action::Keep => (WARN, "kept   ", "would keep  "),
        };
        let why = if file.action == Action::Keep { ", which is yours" } else { "" };
        page.labelled(style, if dry_run { planned } else { done }, format!("{}{why}", file.path));
        file.difference
            .iter()
            .flat_map(|difference| difference.lines())
            .for_each(|line| _ = page.put(DIM, format!("  {line}")).line(""));
    }
}
