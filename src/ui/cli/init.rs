//! `init`

use super::Context;
use super::console::{DIM, GOOD};
use crate::base::error::{Exit, Result};
use crate::config::project::Project;
use crate::features::adapters::{Aim, Plan, Target};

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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Agents {
    Claude,
    Codex,
    All,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut targets = match args.agent {
        Some(Agents::Claude) => vec![Target::Claude],
        Some(Agents::Codex) => vec![Target::Codex],
        Some(Agents::All) => vec![Target::Claude, Target::Codex],
        None => Vec::new(),
    };
    targets.extend(args.github.then_some(Target::Github));
    let plans = Plan::for_each(&targets, &Project { root: context.cwd.clone() }, Aim::Install)?;
    let result = crate::factory::init(&context.cwd)?;
    Plan::carry_out(&plans)?;
    let mut document = serde_json::json!(result);
    document["adapters"] = serde_json::json!(plans);
    context.console.result(&document, |page| {
        for (style, label, paths) in [(GOOD, "created", &result.created), (DIM, "kept   ", &result.kept)] {
            for path in paths {
                page.labelled(style, label, path);
            }
        }
        page.line(match &result.test_command {
            Some(command) => format!("test command: {command} (a regression check for every spec)"),
            None => "no test command was found; add yours as `regression` in factory/factory.toml".into(),
        });
        result.setup_command.iter().for_each(|command| _ = page.line(format!("set-up command: {command}")));
        super::adapters::describe(page, &plans, Aim::Install, false);
    });
    context.console.next("`loop-factory new \"What should change\"`");
    Ok(Exit::Done)
}
