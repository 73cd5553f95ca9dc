//! `loops`

use serde_json::json;

use super::console::{BOLD, DIM, PLAIN, Page};
use super::flags::{AgentName, Unattended};
use super::{Context, instances};
use crate::agent::Agent;
use crate::base::error::{Exit, Result};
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

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (project, console) = (context.project().ok(), context.console);
    let catalog = Catalog::load(project.as_ref());
    match args.command {
        Command::Governed(command) => return instances::run(command, context),
        Command::Run { id, unattended } => {
            let (factory, options) = (context.factory()?, unattended.options());
            let spec = run::write_loop_spec(&factory, &id, options.agent.as_ref())?;
            return super::run::carry_out(
                &factory,
                &RunRequest::of(Selection::Named(vec![spec.to_string()]), options),
                context,
            );
        }
        Command::List => {
            let loops: Vec<&Loop> = catalog.loops.values().collect();
            console.result(&loops, |page| list(page, &loops));
            console.aside(|page| catalog.findings.iter().for_each(|finding| _ = page.finding(finding)));
            console.next("`loop-factory loops show ID`");
        }
        Command::Show { id } => {
            let chosen = catalog.get(&id)?;
            console.result(chosen, |page| show(page, chosen));
            console.next(format!("`loop-factory loops prompt {}`", crate::base::text::shell_word(&id)));
        }
        Command::Prompt { id, agent } => {
            let settings = project.as_ref().map(Settings::load).transpose()?.unwrap_or_default();
            let agent = agent.resolve(&settings)?.map_or_else(|| Agent::named(&settings.agent, &settings), Ok)?;
            let prompt = catalog.prompt(catalog.get(&id)?, &agent)?;
            console
                .result(&json!({"id": id, "agent": agent.name, "prompt": prompt}), |page| _ = page.put(PLAIN, &prompt));
        }
    }
    Ok(Exit::Done)
}

fn list(page: &mut Page, loops: &[&Loop]) {
    let width = loops.iter().map(|each| each.id.len()).max().unwrap_or(0);
    for each in loops {
        page.put(BOLD, format!("{:width$}  ", each.id))
            .put(DIM, format!("{:9} ", each.trigger.name()))
            .line(&each.title);
    }
}

fn show(page: &mut Page, chosen: &Loop) {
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
