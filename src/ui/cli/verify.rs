//! `verify` runs a spec's checks.

use super::console::{ACCENT, BAD, GOOD, Page, WARN};
use super::flags::Sandboxing;
use super::{Context, judgement, outcome};
use crate::base::error::{Exit, Result};
use crate::factory::{Factory, Verified};
use crate::features::verify_since::verify_since;
use crate::run::{self, Hearing, Unearned};
use crate::store::queue::{Entry, Queue, State};

/// Run a spec's checks, and write a signed receipt for each
///
/// For a candidate, this takes in edits made in `try`, then restacks and checks the specs above it. Work in your checkout
/// is checked in place, or in a copy if you ask for a sandbox or a network.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory verify add-login\n  loop-factory verify --base origin/main")]
pub struct Args {
    /// The spec: its id, file name, path or a unique prefix
    #[arg(value_name = "ID", required_unless_present = "base", conflicts_with = "base")]
    name: Option<String>,
    /// Run the checks of every spec archived since this git revision, and judge again what an agent accepted
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    #[command(flatten)]
    sandboxing: Sandboxing,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let factory = context.factory()?;
    let queue = Queue::load(&factory.project);
    let console = context.console;
    let hearing = Hearing { isolation: args.sandboxing.into(), observe: &move |_, progress| console.step(&progress) };
    if let Some(base) = &args.base {
        return verify_archived(&factory, &queue, base, hearing, context);
    }
    // The parser demands a name where there is no base.
    let entry = queue.resolve(&args.name.unwrap_or_default(), &context.cwd)?;
    verify_one(&factory, &entry, hearing, context)
}

fn verify_one(factory: &Factory, entry: &Entry, hearing: Hearing<'_>, context: &Context) -> Result<Exit> {
    let console = context.console;
    let checked = run::verify(factory, entry, hearing)?;
    console.result(&checked, |page| {
        describe(page, &checked.verified);
        if let Some(runs) = &checked.runs {
            outcome::describe(page, runs);
        }
    });
    if let Some(runs) = &checked.runs {
        console.next(outcome::next_step(runs));
        return Ok(runs.exit());
    }
    console.next(next_step(entry.state, &checked.verified));
    Ok(Exit::failed_unless(checked.verified.ok))
}

fn next_step(state: State, verified: &Verified) -> String {
    let command = |words| format!("`{}`", verified.id.command(words));
    match state {
        State::Inbox => command("dispatch --stage"),
        _ if !verified.ok => format!("fix it, then {}", command("verify")),
        State::Active => command("review"),
        State::Review => command("archive --accepted"),
        State::Archive => "`loop-factory scan`".into(),
    }
}

fn verify_archived(
    factory: &Factory,
    queue: &Queue,
    base: &str,
    hearing: Hearing<'_>,
    context: &Context,
) -> Result<Exit> {
    let console = context.console;
    let result = verify_since(factory, queue, base, hearing, &|error| console.complain(error))?;
    console.result(&result, |page| {
        for verified in &result.specs {
            describe(page, verified);
        }
        for unearned in &result.unearned {
            let Unearned { id, accepted_by, reason, hint, .. } = unearned;
            page.labelled(BAD, "unearned", format!("{id}: accepted by {accepted_by}, but {reason}"));
            if let Some(judged) = &unearned.judgement {
                judgement::flags(page, &judged.flag_details);
            }
            page.labelled(ACCENT, "hint:", hint);
        }
        if result.specs.is_empty() && result.ok {
            page.line(format!("no spec was archived since {base}"));
        }
    });
    Ok(Exit::failed_unless(result.ok))
}

fn describe(page: &mut Page, verified: &Verified) {
    let Verified { id, receipts, .. } = verified;
    if verified.manual {
        page.labelled(WARN, "manual", format!("{id}: a person judges it against these"));
        for criterion in &verified.criteria {
            page.line(format!("  [ ] {criterion}"));
        }
    }
    if receipts.is_empty() {
        return;
    }
    let passed = receipts.iter().filter(|receipt| receipt.passed()).count();
    let (style, label) = if passed == receipts.len() { (GOOD, "green") } else { (BAD, "red") };
    page.labelled(style, label, format!("{id}: {passed} of {} checks passed", receipts.len()));
    for receipt in receipts {
        page.line(receipt.report(40));
    }
}
