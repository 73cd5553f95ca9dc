//! `verify`

use serde_json::json;

use super::console::{BAD, GOOD, Page, WARN};
use super::flags::Sandboxing;
use super::{Context, outcome};
use crate::base::error::{Exit, Result};
use crate::factory::{Verified, archived_since};
use crate::run;
use crate::store::queue::{Queue, State};

/// Run a spec's checks, and write a signed receipt for each
///
/// For a candidate, this takes in edits made in `try`, then restacks and checks the specs above it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory verify add-login\n  loop-factory verify --base origin/main")]
pub struct Args {
    /// The spec: its id, file name, path or a unique prefix
    #[arg(value_name = "ID", required_unless_present = "base", conflicts_with = "base")]
    name: Option<String>,
    /// Run the checks of every spec archived since this git revision
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    #[command(flatten)]
    sandboxing: Sandboxing,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (factory, console) = (context.factory()?, context.console);
    let queue = Queue::load(&factory.project);
    let verify = |entry| factory.verify(entry, &mut |check| console.running(&check.run));
    let Some(base) = args.base else {
        let entry = queue.resolve(&args.name.unwrap_or_default(), &context.cwd)?;
        let checked = run::verify(&factory, &entry, args.sandboxing.into(), &|_, progress| console.step(&progress))?;
        let verified = &checked.verified;
        console.result(&checked, |page| {
            describe(page, verified);
            checked.runs.iter().for_each(|runs| outcome::describe(page, runs));
        });
        if let Some(runs) = &checked.runs {
            console.next(outcome::next_step(runs));
            return Ok(runs.exit());
        }
        let command = |words| format!("`{}`", verified.id.command(words));
        console.next(match entry.state {
            State::Inbox => command("dispatch --stage"),
            _ if !verified.ok => format!("fix it, then {}", command("verify")),
            State::Active => command("review"),
            State::Review => command("archive --accepted"),
            State::Archive => "`loop-factory scan`".into(),
        });
        return Ok(Exit::failed_unless(verified.ok));
    };

    let (mut specs, mut unverifiable) = (Vec::new(), Vec::new());
    for entry in archived_since(&queue, &base)? {
        match verify(entry) {
            Ok(verified) => specs.push(verified),
            Err(error) if matches!(error.exit, Exit::Signal(_)) => return Err(error),
            Err(error) => {
                console.complain(&error);
                unverifiable.push(&entry.spec.id);
            }
        }
    }
    let ok = unverifiable.is_empty() && specs.iter().all(|verified| verified.ok);
    console.result(&json!({"ok": ok, "specs": specs, "unverifiable": unverifiable}), |page| {
        specs.iter().for_each(|verified| describe(page, verified));
        if specs.is_empty() && ok {
            page.line(format!("no spec was archived since {base}"));
        }
    });
    Ok(Exit::failed_unless(ok))
}

fn describe(page: &mut Page, verified: &Verified) {
    let Verified { id, receipts, .. } = verified;
    if verified.manual {
        page.labelled(WARN, "manual", format!("{id}: a person judges it against these"));
        verified.criteria.iter().for_each(|criterion| _ = page.line(format!("  [ ] {criterion}")));
    }
    if receipts.is_empty() {
        return;
    }
    let passed = receipts.iter().filter(|receipt| receipt.passed()).count();
    let (style, label) = if passed == receipts.len() { (GOOD, "green") } else { (BAD, "red") };
    page.labelled(style, label, format!("{id}: {passed} of {} checks passed", receipts.len()));
    receipts.iter().for_each(|receipt| _ = page.line(receipt.report(40)));
}
