//! `loops` lists, shows and runs the catalog's loops.

use schemars::JsonSchema;
use serde::Serialize;

use super::console::{BOLD, DIM, PLAIN, Page};
use super::flags::{AgentName, Unattended};
use super::{Context, instances};
use crate::agent::Agent;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::factory::catalog::{Catalog, Loop};
use crate::run;
use crate::run::{RunRequest, Selection};

/// The catalog of agent loops, and governed loops of your own; both live in factory/loops
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory loops list")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the loops
    #[command(after_help = "Example:\n  loop-factory loops list")]
    List,
    /// Show a loop's trigger, cap, check, exit condition and first step
    #[command(after_help = "Example:\n  loop-factory loops show failing-ci")]
    Show {
        /// The loop
        id: String,
    },
    /// Print the prompt that starts a loop
    #[command(after_help = "Example:\n  loop-factory loops prompt failing-ci --agent claude")]
    Prompt {
        /// The loop
        id: String,
        #[command(flatten)]
        agent: AgentName,
    },
    /// Run a catalog loop in the sandbox, until its check passes or its cap is reached
    #[command(after_help = "Example:\n  loop-factory loops run failing-ci")]
    Run {
        /// The loop
        id: String,
        #[command(flatten)]
        unattended: Unattended,
    },
    #[command(flatten)]
    Governed(instances::Command),
}

#[derive(Serialize, JsonSchema)]
pub struct PromptOutput<'a> {
    id: &'a str,
    agent: &'a str,
    prompt: &'a str,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    // The built-in loops need no factory.
    let project = context.project().ok();
    let catalog = Catalog::load(project.as_ref());
    match args.command {
        Command::List => list(&catalog, context),
        Command::Show { id } => show(&id, &catalog, context),
        Command::Prompt { id, agent } => prompt(&id, &agent, &catalog, project.as_ref(), context),
        Command::Run { id, unattended } => run_loop(&id, &unattended, context),
        Command::Governed(command) => instances::run(command, context),
    }
}

fn list(catalog: &Catalog, context: &Context) -> Result<Exit> {
    let loops: Vec<&Loop> = catalog.loops.values().collect();
    context.console.result(&loops, |page| describe_all(page, &loops));
    context.console.findings(&catalog.findings);
    context.console.next("`loop-factory loops show ID`");
    Ok(Exit::Done)
}

fn show(id: &str, catalog: &Catalog, context: &Context) -> Result<Exit> {
    let chosen = catalog.get(id)?;
    context.console.result(chosen, |page| describe(page, chosen));
    context.console.next(format!("`loop-factory loops prompt {}`", text::shell_word(id)));
    Ok(Exit::Done)
}

fn prompt(
    id: &str,
    agent: &AgentName,
    catalog: &Catalog,
    project: Option<&Project>,
    context: &Context,
) -> Result<Exit> {
    let settings = match project {
        Some(project) => Settings::load(project)?,
        None => Settings::default(),
    };
    let agent = match agent.resolve(&settings)? {
        Some(agent) => agent,
        None => Agent::named(&settings.agent, &settings)?,
    };
    let prompt = catalog.prompt(catalog.get(id)?, &agent)?;
    context.console.result(&PromptOutput { id, agent: &agent.name, prompt: &prompt }, |page| {
        page.put(PLAIN, &prompt);
    });
    Ok(Exit::Done)
}

fn run_loop(id: &str, unattended: &Unattended, context: &Context) -> Result<Exit> {
    let factory = context.factory()?;
    let options = unattended.options();
    let spec = run::write_loop_spec(&factory, id, options.agent.as_ref())?;
    let request = RunRequest::of(Selection::Named(vec![spec.to_string()]), options);
    Ok(super::run::run_and_report(&factory, &request, context)?.exit())
}

fn describe_all(page: &mut Page, loops: &[&Loop]) {
    let width = loops.iter().map(|each| each.id.len()).max().unwrap_or(0);
    for each in loops {
        page.put(BOLD, format!("{:width$}  ", each.id))
            .put(DIM, format!("{:9} ", each.trigger.name()))
            .line(&each.title);
    }
}

fn describe(page: &mut Page, chosen: &Loop) {
    page.labelled(BOLD, &format!("{}:", chosen.id), &chosen.title).line(chosen.description.trim()).line("");
    for (label, value) in [
        ("trigger", chosen.trigger.name()),
        ("max iterations", &chosen.max_iterations.to_string()),
        ("check", &chosen.check),
        ("exit condition", &chosen.exit_condition),
        ("first step", &chosen.first_step),
        ("source", &chosen.source),
    ] {
        page.labelled(DIM, &format!("{label:15}"), value.trim());
    }
}
