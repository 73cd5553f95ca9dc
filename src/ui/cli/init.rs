//! `init`: makes a factory, and installs the adapters that are asked for.

use std::sync::LazyLock;

use clap::builder::PossibleValue;

use super::Context;
use super::adapters_output::InitOutput;
use super::console::{DIM, GOOD};
use crate::agent::BuiltIn;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::config::project::Project;
use crate::factory::{self, Existing};
use crate::features::adapters::{FileGoal, Plan, Target};

/// Make factory/ in this folder; it never overwrites, and is safe to repeat
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loop-factory init\n  loop-factory init --agent claude --github\n  loop-factory init --upgrade"
)]
pub struct Args {
    /// Also install the skills, subagents and hooks for this agent
    #[arg(long, ignore_case = true)]
    agent: Option<Agents>,
    /// Also install the GitHub workflows
    #[arg(long)]
    github: bool,
    /// Bring an older factory and its adapters up to date; your edits stay
    #[arg(long)]
    upgrade: bool,
}

/// What `--agent` takes: a built-in agent's name, or `all`.
#[derive(Clone, Copy)]
enum Agents {
    One(BuiltIn),
    All,
}

impl clap::ValueEnum for Agents {
    fn value_variants<'a>() -> &'a [Self] {
        static CHOICES: LazyLock<Vec<Agents>> =
            LazyLock::new(|| BuiltIn::all().iter().copied().map(Agents::One).chain([Agents::All]).collect());
        &CHOICES
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Self::One(agent) => agent.name,
            Self::All => "all",
        }))
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut targets = match args.agent {
        Some(Agents::One(agent)) => vec![Target::Agent(agent)],
        Some(Agents::All) => Target::agents().collect(),
        None => Vec::new(),
    };
    if args.github {
        targets.push(Target::Github);
    }
    // An upgrade is of the factory that is here, also from one of its subfolders.
    let project = if args.upgrade { context.project()? } else { Project { root: context.cwd.clone() } };
    if args.upgrade {
        targets.extend(Plan::installed_targets(&project)?);
    }
    // A file that cannot be read stops it all, with nothing written.
    Plan::for_targets(&targets, &project, FileGoal::Install)?;
    let result = factory::init(&project.root, if args.upgrade { Existing::Upgrade } else { Existing::Keep })?;
    // The workflows install what the settings call for, and those may have just been written.
    let plans = Plan::for_targets(&targets, &project, FileGoal::Install)?;
    Plan::carry_out(&plans)?;
    let document = InitOutput { initialised: &result, adapters: &plans };
    context.console.result(&document, |page| {
        for path in &result.created {
            page.labelled(GOOD, "created", path);
        }
        for path in &result.updated {
            page.labelled(GOOD, "updated", path);
        }
        if !result.untracked.is_empty() {
            let prompts = text::count(result.untracked.len(), "prompt");
            page.labelled(GOOD, "untracked", format!("{prompts}; the files stay in factory/prompts"));
        }
        for path in &result.kept {
            page.labelled(DIM, "kept   ", path);
        }
        page.line(match &result.test_command {
            Some(command) => format!("test command: {command} (a regression check for every spec)"),
            None => "no test command was found; add yours as `regression` in factory/factory.toml".into(),
        });
        if let Some(command) = &result.setup_command {
            page.line(format!("set-up command: {command}"));
        }
        for setting in result.conventions.settings() {
            page.line(format!("found: {setting}"));
        }
        super::adapters::describe(page, &plans, FileGoal::Install, false);
    });
    context.console.next(next_step(&result, args.upgrade));
    Ok(Exit::Done)
}

fn next_step(result: &factory::Initialised, is_upgrade: bool) -> String {
    if !result.outdated.is_empty() {
        format!("`loop-factory init --upgrade` brings {} up to date", result.outdated.join(" and "))
    } else if is_upgrade {
        "`git status` shows what there is to commit".into()
    } else {
        "`loop-factory plan \"What should change\"`, or `loop-factory new TITLE` to write a spec yourself".into()
    }
}
