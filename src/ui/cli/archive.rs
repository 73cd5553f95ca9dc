//! `archive` accepts a spec.

use super::console::Page;
use super::flags::{Sandboxing, SpecName, Waiver, not_blank};
use super::moves::describe_move;
use super::{Context, judgement};
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::factory::{Archived, Request};
use crate::run;
use crate::run::AcceptOptions;
use crate::store::queue::State;

/// Accept a spec; its checks run now unless they are green on exactly this code
///
/// An agent may accept only what the judge finds proven and unflagged.
/// A run's candidate is squashed onto the current branch, and committed with its spec and records.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loop-factory archive add-login --accepted\n  loop-factory archive --accepted --through add-logout"
)]
pub struct Args {
    /// Say that the work is accepted
    #[arg(long, required = true)]
    accepted: bool,
    #[command(flatten)]
    accepting: Accepting,
}

#[derive(clap::Args)]
pub struct Accepting {
    #[command(flatten)]
    spec: SpecName,
    /// The commit's message, to which the factory adds its trailers; repeat it for more paragraphs
    #[arg(short, long, value_name = "TEXT", value_parser = not_blank, allow_hyphen_values = true)]
    message: Vec<String>,
    /// First accept the specs that it depends on, in order, with a commit each
    #[arg(long)]
    through: bool,
    /// Leave a candidate staged, with its message prepared for your `git commit`
    #[arg(long, conflicts_with = "through")]
    no_commit: bool,
    #[command(flatten)]
    waiver: Waiver,
    #[command(flatten)]
    sandboxing: Sandboxing,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    accept(args.accepting, context)
}

pub fn accept(args: Accepting, context: &Context) -> Result<Exit> {
    let console = context.console;
    let message = (!args.message.is_empty()).then(|| args.message.join("\n\n"));
    let request = Request { message, leaves_commit: args.no_commit, ..args.waiver.into() };
    let options = AcceptOptions { request: &request, through: args.through, isolation: args.sandboxing.into() };
    let mut on_archived = |archived: &Archived| {
        console.stream(|page| describe(page, archived));
        if let Some(first) = archived.changed_during_checks.first() {
            let files = text::count(archived.changed_during_checks.len(), "file");
            console.warn(format!(
                "{files} changed while the checks ran, such as {first}; the record is for the tree before that"
            ));
        }
    };
    let accepted = run::accept(
        &context.factory()?,
        &args.spec.name,
        &options,
        &|_, progress| console.step(&progress),
        &mut on_archived,
    )?;
    for spared in &accepted.kept {
        console.warn(format!("{spared}; delete it once you have what you need"));
    }
    console.result(&accepted, |_| {});
    let backprop = accepted.last.moved.id.command("backprop");
    console.next(match accepted.last {
        Archived { commit: Some(_), .. } => format!("`git show`, then `{backprop}`"),
        Archived { staged: true, .. } => "`git commit`".into(),
        _ => format!("commit the change with factory/, then `{backprop}`"),
    });
    Ok(Exit::Done)
}

fn describe(page: &mut Page, archived: &Archived) {
    let done = if archived.moved.from == State::Archive { "already archived" } else { "archived" };
    describe_move(page, done, &archived.moved);
    if let Some(commit) = &archived.commit {
        page.line(format!("  committed as {commit:.10} on {}", archived.branch_name()));
    }
    judgement::in_brief(page, archived.judgement.as_ref());
}
