//! `doctor` examines this machine and this repository.

use super::Context;
use super::console::{ACCENT, BAD, GOOD, Page, WARN};
use super::flags::Sandboxing;
use crate::base::error::{Exit, Result};
use crate::features::doctor;
use crate::features::doctor::{Diagnosis, Health};
use crate::run;

/// See whether this machine and this repository are fit for the factory
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory doctor\n  loop-factory doctor --rehearse")]
pub struct Args {
    /// Also run set-up and every open check in the sandbox, with no agent. A check that fails is tried outside it too, to name the grant that is missing
    #[arg(long)]
    rehearse: bool,
    #[command(flatten)]
    sandboxing: Sandboxing,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = context.console;
    let isolation = args.sandboxing.into();
    let rehearsed = if args.rehearse {
        run::rehearse(&context.factory()?, isolation, &|_, progress| console.step(&progress))?
    } else {
        Vec::new()
    };
    let diagnosis = doctor::examine(&context.cwd, isolation.sandbox, rehearsed.into_iter().map(Into::into).collect());
    console.result(&diagnosis, |page| describe(page, &diagnosis));
    console.next(if diagnosis.ok { "`loop-factory scan`" } else { "follow the hints, then `loop-factory doctor`" });
    Ok(Exit::failed_unless(diagnosis.ok))
}

fn describe(page: &mut Page, diagnosis: &Diagnosis) {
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
}
