//! Gives a pipeline that ends in a log or a filter the status of the command that wrote to it.
//!
//! `set -o pipefail` will not do: dash lacks it, and it also counts a writer that is meant to fail. So each stage
//! reports its status on a spare descriptor, and a function reads the reports.

use super::roles;
use super::syntax::{Pipeline, Stage};
use crate::base::text::is_among;

/// Text to put into a script, and where.
pub type Insertion = (usize, String);

/// Reads lines of a stage's place and its status, and returns the first stage's that failed. 141 is a death by
/// SIGPIPE, which is how a reader stops a writer. After `cut`, only the stages from that place on count.
pub const STATUS_FUNCTION: &str = "_lf_status() { _lf_from=0; _lf_first=99999; _lf_code=0; \
    while IFS=' ' read -r _lf_place _lf_told; do case $_lf_told in 0|141) ;; cut) _lf_from=$_lf_place;; \
    *) if [ \"$_lf_place\" -lt $_lf_first ]; then _lf_first=$_lf_place; _lf_code=$_lf_told; fi;; esac; done; \
    [ $_lf_first -lt \"$_lf_from\" ] || return \"$_lf_code\"; }; ";
/// How much is read on after `head` has had enough, so that the writer can come to its verdict.
const DRAINED_BYTES: usize = 16 << 20;

/// Two descriptors that a script does not use.
#[derive(Clone, Copy)]
pub struct Spares {
    reports: u8,
    output: u8,
}

impl Spares {
    pub fn of(script: &str) -> Self {
        let is_used = |number: &u8| {
            [format!("&{number}"), format!("{number}>"), format!("{number}<")].iter().any(|text| script.contains(text))
        };
        let mut free = (3..=9).rev().filter(|number| !is_used(number));
        Self { reports: free.next().unwrap_or(9), output: free.next().unwrap_or(8) }
    }
}

/// Whether a pipeline's last stage may succeed though one that matters has failed.
pub fn hides_a_failure(pipeline: &Pipeline) -> bool {
    let writers = &pipeline.stages[roles::last_judge(&pipeline.stages)..pipeline.stages.len() - 1];
    writers.iter().any(|stage| !is_among("echo printf yes", stage.command.program()))
}

/// What goes before and after the pipeline.
pub fn around_pipeline(Spares { reports, output }: Spares) -> (String, String) {
    ("{ { ".into(), format!("; }} {reports}>&1 >&{output} | _lf_status; }} {output}>&1"))
}

/// What goes before and after the stage at this place. The stage itself sees neither descriptor, so a server that it
/// leaves behind holds nothing open.
pub fn around_stage(stages: &[Stage], place: usize, counts: bool, spares: Spares) -> (String, String) {
    let Spares { reports, output } = spares;
    let closed = format!("{reports}>&- {output}>&-");
    let command = &stages[place].command;
    let is_last = place + 1 == stages.len();
    if !is_last && (!counts || roles::drops_lines(command)) {
        return ("( ".into(), format!(" ) {closed}"));
    }
    let mut last_words = format!("echo {place} $? >&{reports}");
    if command.program() == "head" && place > 0 {
        let cut = format!("echo {place} cut >&{reports}");
        if stages[..place].iter().any(roles::may_never_end) {
            last_words += &format!("; {cut}");
        } else {
            last_words += &format!("; head -c {DRAINED_BYTES} >/dev/null; [ $(head -c 1 | wc -c) = 0 ] || {cut}");
        }
    }
    // A trap reports also when `set -e` ends the stage.
    (format!("( trap '{last_words}' EXIT; ( "), format!(" ) {closed}; exit $? )"))
}
