//! `init`: makes a factory, and installs the adapters that are asked for.

use std::sync::LazyLock;

use clap::builder::PossibleValue;

use super::Context;
use super::adapters_output::InitOutput;
use super::console::{DIM, GOOD};
use crate::agent::BuiltIn;
use crate::base::error::{Exit, Result};
use crate::config::project::Project;
use crate::features::adapters::{FileGoal, Plan, Target};

/// Make factory/ in this folder; it never overwrites, and is safe to repeat
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory init\n  loop-factory init --agent claude --github")]
pub struct Args {
    /// Also install the skills, subagents and hooks for this agent
    #[arg(long, ignore_case = true)]
    agent: Option<Agents>,
    /// Also install the GitHub workflows
    #[arg(long)]
    github: bool,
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
    let plans = Plan::for_targets(&targets, &Project { root: context.cwd.clone() }, FileGoal::Install)?;
    let result = crate::factory::init(&context.cwd)?;
    Plan::carry_out(&plans)?;
    let document = InitOutput { initialised: &result, adapters: &plans };
    context.console.result(&document, |page| {
        for path in &result.created {
            page.labelled(GOOD, "created", path);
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
        super::adapters::describe(page, &plans, FileGoal::Install, false);
    });
    context
        .console
        .next("`loop-factory plan \"What should change\"`, or `loop-factory new TITLE` to write a spec yourself");
    Ok(Exit::Done)
}
