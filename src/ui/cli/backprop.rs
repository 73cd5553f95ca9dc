//! `backprop` brings docs and notes in line with what was built.

use super::Context;
use super::console::{BAD, GOOD, Page, WARN};
use super::flags::Unattended;
use crate::base::error::{Exit, Result};
use crate::base::text::count;
use crate::features::backprop;
use crate::features::backprop::{Backprop, Job};

/// Bring docs and the notes of specs in line with what was built, without changing intent
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory backprop add-login --agent claude\n  loop-factory backprop --execute")]
pub struct Args {
    /// The spec [default: ten that have drifted; for a prompt, if none has, those under way and the latest accepted]
    #[arg(value_name = "ID")]
    name: Option<String>,
    /// Run the agent in the sandbox, and take only docs and notes from it; a change of intent becomes a new spec
    #[arg(long)]
    execute: bool,
    #[command(flatten)]
    unattended: Unattended,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = context.console;
    let job = Job { name: args.name.as_deref(), options: &args.unattended.options(), execute: args.execute };
    let result = backprop::backprop(&context.factory()?, &job, &|_, progress| console.step(&progress))?;
    console.result(&result, |page| describe(page, &result, args.execute));
    console.next(match &result.executed {
        Some(_) => "`git diff`, then commit what you agree with",
        None if args.execute => "`loop-factory scan`",
        None => "give the prompt to your agent, then `loop-factory check`",
    });
    Ok(if result.executed.is_some_and(|sifted| !sifted.refused.is_empty()) { Exit::Refused } else { Exit::Done })
}

fn describe(page: &mut Page, result: &Backprop, execute: bool) {
    let specs = count(result.specs.len(), "spec");
    if let Some(sifted) = &result.executed {
        page.labelled(GOOD, "went over", specs);
        for path in &sifted.changed {
            page.labelled(GOOD, "  changed", path.as_str());
        }
        for id in &sifted.filed {
            page.labelled(WARN, "  filed  ", format!("{id}, for you to decide"));
        }
        for refused in &sifted.refused {
            page.labelled(BAD, "  refused", format!("{}: {}", refused.path, refused.reason));
        }
    } else if execute {
        page.line("nothing has drifted since the last backprop");
    } else {
        page.labelled(GOOD, "prompt for", format!("{specs}: {}", result.prompt_path));
    }
    if result.remaining > 0 {
        page.line(format!("{} left for the next time", count(result.remaining, "drifted spec")));
    }
}
