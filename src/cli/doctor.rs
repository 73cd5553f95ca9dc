//! `doctor`

use super::Context;
use super::console::{ACCENT, BAD, GOOD, WARN};
use crate::doctor::{self, Health};
use crate::error::{Exit, Result};

/// See whether this machine and this repository are fit for the factory
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory doctor")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let diagnosis = doctor::examine(&context.cwd);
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
