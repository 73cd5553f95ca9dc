//! `doctor`

use super::Context;
use super::console::{ACCENT, BAD, GOOD, WARN};
use super::flags::Sandboxing;
use crate::base::error::{Exit, Result};
use crate::features::doctor;
use crate::features::doctor::Health;

/// See whether this machine and this repository are fit for the factory
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory doctor\n  loop-factory doctor --rehearse")]
pub struct Args {
    /// Also run set-up and every open check in the sandbox, with no agent, and name each grant that is missing
    #[arg(long)]
    rehearse: bool,
    #[command(flatten)]
    sandboxing: Sandboxing,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let isolation = args.sandboxing.into();
    let rehearse =
        || crate::run::rehearse(&context.factory()?, isolation, &|_, progress| context.console.step(&progress));
    let rehearsed = args.rehearse.then(rehearse).transpose()?.unwrap_or_default();
    let diagnosis = doctor::examine(&context.cwd, isolation.sandbox, rehearsed.into_iter().map(Into::into).collect());
    context.console.result(&diagnosis, |page| {
        for probe in &diagnosis.probes {
            let (style, label) = match probe.status {
                Health::Ok => (GOOD, "ok     "),
                Health::Warning => (WARN, "warning"),
                Health::Error => (BAD, "error  "),
            };
            page.labelled(style, label, format!("{:12} {}", probe.name, probe.detail));
            if !probe.hint.is_empty() {
                page.labelled(ACCENT, &format!("{:21}hint:", ""), &probe.hint);
            }
        }
    });
    context.console.next(if diagnosis.ok {
        "`loop-factory scan`"
    } else {
        "follow the hints, then `loop-factory doctor`"
    });
    Ok(Exit::failed_unless(diagnosis.ok))
}
