//! What `plan` and `grill --agent` share: their flags, and asking a planner's questions at the terminal.

use std::collections::HashSet;
use std::ffi::OsString;
use std::num::NonZeroU64;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use super::console::{DIM, GOOD};
use super::flags::Unattended;
use super::progress::ProgressDisplay;
use super::{interview_page, typing};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::features::plan::{Planning, Status, Step};
use crate::host::{env, process};
use crate::run::{Progress, RunOptions};

#[derive(clap::Args)]
pub struct Relay {
    /// Print the next open question instead of asking it
    #[arg(long)]
    pub next: bool,
    /// Save a person's answer; `--next` gives the key. Repeat for more
    #[arg(long, value_name = "KEY=TEXT")]
    answer: Vec<String>,
    /// Forget an agent's questions and their answers; what is in a spec stays
    #[arg(long, conflicts_with_all = ["next", "answer"])]
    pub discard: bool,
    #[command(flatten)]
    unattended: Unattended,
    /// For each piece of work [default: 5000000]
    #[arg(long, value_name = "N")]
    max_tokens: Option<NonZeroU64>,
}

impl Relay {
    pub fn answers(&self) -> Result<Vec<(String, String)>> {
        let split =
            |pair: &String| match pair.split_once('=') {
                Some((key, answer)) => Ok((key.to_owned(), answer.to_owned())),
                None => Err(Error::usage(Code::Usage, format!("`{pair}` is not KEY=TEXT"))
                    .hint("write it as `owner=\"The team\"`")),
            };
        self.answer.iter().map(split).collect()
    }

    pub fn options(&self) -> RunOptions {
        let mut options = self.unattended.options();
        options.limits.budget.tokens = self.max_tokens;
        options
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Discarded<'a> {
    discarded: &'a str,
}

pub fn discard(planning: &Planning<'_>, context: &Context) -> Result<Exit> {
    planning.discard()?;
    context.console.result(&Discarded { discarded: planning.id() }, |page| {
        page.labelled(GOOD, "discarded", planning.id());
    });
    Ok(Exit::Done)
}

/// Asks the person all that there is to ask, and gives the finished plan.
pub fn at_the_terminal(planning: &Planning<'_>, context: &Context) -> Result<Status> {
    let console = context.console;
    console.note(
        DIM,
        &format!("{}:", planning.id()),
        "each answer is saved at once. Ctrl-C stops; run it again to go on.",
    );
    let mut facts_shown = 0;
    let warnings = Mutex::default();
    loop {
        let display = ProgressDisplay::new(console);
        let status = planning.advance(&|id, progress| {
            if !is_said_already(&progress, &warnings) {
                display.show(id, progress);
            }
        })?;
        drop(display);
        if status.done {
            return Ok(status);
        }
        console.on_stderr(|page| {
            interview_page::facts(page, &status, facts_shown);
            interview_page::open_step(page.line(""), &status);
            page.styled_line(DIM, interview_page::keys_for(&status));
        });
        facts_shown = status.facts.len();
        take_answer(planning, &status, context).map_err(|error| match error.is_interruption() {
            true => error.hint(format!("your answers are saved; go on with `{}`", status.command)),
            false => error,
        })?;
    }
}

/// Whether it is a warning that an earlier call of the planner gave too.
fn is_said_already(progress: &Progress<'_>, warnings: &Mutex<HashSet<String>>) -> bool {
    let Progress::Warning(warning) = progress else { return false };
    !warnings.lock().unwrap_or_else(PoisonError::into_inner).insert((*warning).to_owned())
}

/// Reads lines until one has been taken.
fn take_answer(planning: &Planning<'_>, status: &Status, context: &Context) -> Result<()> {
    let key = status.key.as_deref().unwrap_or_default();
    loop {
        let typed = typing::read_line(if status.step == Step::Plan { "plan" } else { key })?;
        let taken = match (status.step, typed.to_lowercase().as_str()) {
            (Step::Plan, "edit" | "e") => edit(planning, &context.cwd),
            // The recommendation comes first, and another option may be worded "Accept".
            (Step::Question, "") => planning.answer(&[(key.to_owned(), "option a".to_owned())]),
            _ => match status.answer_for(&typed) {
                Some(answer) => planning.answer(&[answer]),
                None => continue,
            },
        };
        match taken {
            Ok(()) => return Ok(()),
            // Another command has answered meanwhile, so there is something else to show.
            Err(error) if matches!(error.code, Code::UnknownQuestion | Code::Changed) => {
                context.console.complain(&error);
                return Ok(());
            }
            Err(error) if error.is_interruption() => return Err(error),
            Err(error) => context.console.complain(&error),
        }
    }
}

fn edit(planning: &Planning<'_>, cwd: &Path) -> Result<()> {
    let file = planning.file_to_edit()?;
    let editor = env::var("VISUAL").or_else(|| env::var("EDITOR")).unwrap_or_else(|| "vi".into());
    // The variable may hold options, and stdin may be the pipe that brought the idea.
    let line = process::shell(&format!("{editor} \"$0\" < /dev/tty"));
    let command: Vec<OsString> = line.into_iter().map(OsString::from).chain([file.clone().into()]).collect();
    let code = process::attend(&command, cwd, &[], true)?;
    if code != 0 {
        return Err(Error::failed(
            Code::Failed,
            format!("`{editor}` ended with exit {code}, so the plan is as it was"),
        )
        .hint("say `edit` again, or start over with `EDITOR` set to your editor"));
    }
    planning.take_edit(&file)
}
