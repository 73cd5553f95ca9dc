//! `review` moves a spec to review, and may have an agent review it.

use super::console::{BAD, GOOD, WARN};
use super::flags::{AgentChoice, Sandboxing, SpecName, Waiver};
use super::moves::describe_move;
use super::{Context, judgement};
use crate::agent::Route;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::factory::Factory;
use crate::factory::lifecycle::needs_judgement;
use crate::factory::prompt::CheckStatus;
use crate::run;
use crate::run::{Hearing, RunOptions};
use crate::store::record::Grade;

/// Judge a spec's work, move it to review, and write a prompt with its criteria, diff and evidence
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory review add-login --agent codex")]
pub struct Args {
    #[command(flatten)]
    spec: SpecName,
    #[command(flatten)]
    agent: AgentChoice,
    /// Have the agent review it now, read-only; a confident objection sends the spec back
    #[arg(long)]
    execute: bool,
    /// The reviewer's model
    #[arg(long, requires = "execute")]
    model: Option<String>,
    #[command(flatten)]
    sandboxing: Sandboxing,
    #[command(flatten)]
    waiver: Waiver,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let factory = context.factory()?;
    if args.execute {
        return execute(args, &factory, context);
    }
    let agent = args.agent.resolve(&factory.settings)?;
    let console = context.console;
    let hearing = Hearing { isolation: args.sandboxing.into(), observe: &move |_, progress| console.step(&progress) };
    let review =
        run::put_up_for_review(&factory, &args.spec.name, agent.as_ref(), &args.waiver.into(), false, hearing)?;
    context.console.result(&review, |page| {
        describe_move(page, "in review", &review.moved);
        let checks = match review.checks {
            CheckStatus::Green => "the checks are green",
            CheckStatus::Red => "the checks are red",
            CheckStatus::Stale => "the checks have not run on this code",
            CheckStatus::NotRun => "the checks have not run",
            CheckStatus::Manual => "a person judges it",
        };
        page.line(format!("  {} changed; {checks}", text::count(review.changed_files.len(), "file")));
        page.line(format!("  prompt: {}", review.prompt_path));
        judgement::describe(page, review.judgement.as_ref());
    });
    let id = &review.moved.id;
    let decide = format!("`{}` or `{}`", id.command("archive --accepted"), id.command("reject --reason TEXT"));
    let is_earned = review.judgement.as_ref().is_some_and(|judged| judged.grade() == Grade::Proven);
    let needs_a_person = !is_earned && needs_judgement(factory.caller.actor, factory.settings.accept);
    context.console.next(if needs_a_person { format!("mend that, or ask a person to run {decide}") } else { decide });
    Ok(Exit::Done)
}

fn execute(args: Args, factory: &Factory, context: &Context) -> Result<Exit> {
    let console = context.console;
    let options = RunOptions {
        agent: args.agent.reference(),
        model: args.model,
        isolation: args.sandboxing.into(),
        ..RunOptions::default()
    };
    let reviewed =
        run::review(factory, &args.spec.name, &options, &args.waiver.into(), &|_, progress| console.step(&progress))?;
    let id = &reviewed.review.moved.id;
    let (style, label) = match reviewed.route {
        Route::Approve => (GOOD, "approved"),
        Route::Reject => (BAD, "sent back"),
        Route::Confirm => (WARN, "to confirm"),
        Route::Escalate => (WARN, "escalated"),
    };
    console.result(&reviewed, |page| {
        page.labelled(style, label, format!("{id}: {}", reviewed.message));
        let Some(verdict) = &reviewed.verdict else { return };
        for criterion in &verdict.criteria {
            let tick = if criterion.met { "x" } else { " " };
            page.line(format!("  [{tick}] {}. {}", criterion.number, criterion.evidence));
        }
    });
    let next = match reviewed.route {
        Route::Approve => "archive --accepted",
        Route::Reject => "run",
        Route::Confirm | Route::Escalate => "diff",
    };
    console.next(format!("`{}`", id.command(next)));
    Ok(reviewed.exit())
}
