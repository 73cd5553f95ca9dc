//! `diff` prints a spec's change.

use anstyle::{AnsiColor, Style};

use super::Context;
use super::console::{BOLD, DIM, PLAIN};
use super::flags::SpecName;
use crate::base::error::{Exit, Result};
use crate::features::diff;

/// Show a spec's change: its running agent's work so far, its candidate, or else your checkout since dispatch
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory diff add-login")]
pub struct Args {
    #[command(flatten)]
    spec: SpecName,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = context.console;
    let diff = diff::of(&context.factory()?, &args.spec.name)?;
    console.result(&diff, |page| {
        page.as_code();
        for line in diff.patch.lines() {
            page.styled_line(style_of(line), line);
        }
    });
    if diff.in_progress {
        let extent = if diff.truncated { "the start of its agent's work" } else { "its agent's work" };
        console.note(DIM, "in progress:", format!("its run has not ended; this is {extent} so far"));
    } else if diff.truncated {
        console.warn(format!("the diff is cut short; read the rest with `git diff {} {}`", diff.from, diff.to));
    }
    for flag in &diff.flags {
        console.warn(format!("{}: {}", flag.kind, flag.message));
    }
    console.next(&diff.next_step);
    Ok(Exit::Done)
}

fn style_of(line: &str) -> Style {
    match line.as_bytes() {
        [b'd', ..] | [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => BOLD,
        [b'+', ..] => AnsiColor::Green.on_default(),
        [b'-', ..] => AnsiColor::Red.on_default(),
        [b'@', ..] => AnsiColor::Cyan.on_default(),
        _ => PLAIN,
    }
}
