//! `review`

use super::Context;
use super::flags::{AgentName, SpecName, Waiver, describe_move};
use crate::error::{Exit, Result};
use crate::prompt::Standing;
use crate::text;

/// Move a spec to review, and write a prompt with its criteria, diff and receipts
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory review add-login --agent codex")]
pub struct Args {
    #[command(flatten)]
    spec: SpecName,
    #[command(flatten)]
    agent: AgentName,
    #[command(flatten)]
    waiver: Waiver,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let factory = context.factory()?;
    let agent = args.agent.resolve(&factory.settings)?;
    let review = factory.review(&args.spec.name, agent.as_ref(), &args.waiver.into())?;
    context.console.result(&review, |page| {
        describe_move(page, "in review", &review.moved);
        let checks = match review.checks {
            Standing::Green => "the checks are green",
            Standing::Red => "the checks are red",
            Standing::Stale => "the checks have not run on this code",
            Standing::NotRun => "the checks have not run",
            Standing::Manual => "a person judges it",
        };
        page.line(format!("  {} changed; {checks}", text::count(review.changed_files.len(), "file")));
        page.line(format!("  prompt: {}", review.prompt_path));
    });
    let id = &review.moved.id;
    context.console.next(format!("`{}` or `{}`", id.command("archive --accepted"), id.command("reject --reason TEXT")));
    Ok(Exit::Done)
}
