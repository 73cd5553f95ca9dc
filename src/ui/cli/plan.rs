//! `plan` turns an idea into a chain of ready specs.

use std::io::{IsTerminal, Read, stdin};
use std::path::Path;

use super::Context;
use super::console::DIM;
use super::interview::{self, Relay};
use super::progress::ProgressDisplay;
use super::{interview_page, typing};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text::{Text, count};
use crate::factory::{Factory, caller};
use crate::features::plan::{MAX_IDEA_BYTES, Planning, Start};
use crate::host::fs;
use crate::run;
use crate::spec::Risk;

/// Turn an idea into ready specs: an agent reads the code and asks what matters, and you approve the plan
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loop-factory plan \"Let people tag notes, and search by tag\"\n  loop-factory plan idea.md --agent codex\n  loop-factory plan let-people-tag-notes --answer q1=accept --json"
)]
pub struct Args {
    /// A few sentences, a file that holds them, `-` for stdin, or a plan's id [default: the unfinished plan, unless an idea is piped in]
    idea: Option<String>,
    /// Bounds the questions at 2, 4 or 6, and no spec gets less [default: the planner's judgement]
    #[arg(long, ignore_case = true)]
    risk: Option<Risk>,
    #[command(flatten)]
    relay: Relay,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let answers = args.relay.answers()?;
    let is_relayed = args.relay.next || !answers.is_empty();
    let factory = run::open_or_begin_factory(&context.cwd, caller::identify(context.actor)?)?;
    // A program that relays may leave stdin open and write nothing, so it is not waited for.
    let goes_on = args.relay.discard || (is_relayed && !Planning::unfinished(&factory)?.is_empty());
    let may_be_piped = !goes_on && answers.is_empty() && !stdin().is_terminal();
    let (idea, is_piped) = match args.idea.as_deref() {
        Some("-") => (read_stdin()?, true),
        Some(typed) if typed.trim().is_empty() => {
            return Err(
                Error::usage(Code::Usage, "the idea is empty").hint("say in a few sentences what should change")
            );
        }
        Some(typed) => (read_if_a_file(typed, &context.cwd)?, false),
        None if may_be_piped => (read_stdin()?, true),
        None => (String::new(), false),
    };
    let planning = Planning::of_idea(&factory, &idea, Start { options: args.relay.options(), risk: args.risk })?;
    if args.idea.is_none() && args.relay.next && goes_on {
        context.console.note(DIM, "going on with", format!("{}; to plan what stdin holds, give `-`", planning.id()));
    }
    if args.relay.discard {
        return interview::discard(&planning, context);
    }
    if planning.is_new() {
        warn_of_uncommitted_code(&factory, context)?;
    }

    let has_a_person = typing::is_possible() || (is_piped && typing::is_possible_after_a_pipe());
    let status = if has_a_person && !is_relayed {
        interview::at_the_terminal(&planning, context)?
    } else {
        let display = ProgressDisplay::new(context.console);
        planning.relay(&answers, &|id, progress| display.show(id, progress))?
    };
    context.console.result(&status, |page| interview_page::describe(page, &status));
    context.console.next(format!("`{}`", status.next));
    Ok(if !status.faults.is_empty() {
        Exit::Failed
    } else if status.done || is_relayed {
        Exit::Done
    } else {
        Exit::Refused
    })
}

fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    // More than the limit, even in UTF-16, so that an idea which is too long is refused and never cut.
    let mut input = stdin().take(4 * MAX_IDEA_BYTES);
    input.read_to_end(&mut bytes).map_err(|cause| fs::failure("read", Path::new("stdin"), &cause))?;
    Ok(Text::decode(bytes).map_err(|finding| finding.at("stdin"))?.content)
}

fn read_if_a_file(typed: &str, cwd: &Path) -> Result<String> {
    let path = cwd.join(typed);
    let is_like_a_path = !typed.contains(char::is_whitespace) && typed.is_ascii() && typed.contains(['/', '.']);
    if !is_like_a_path && !path.is_file() {
        return Ok(typed.to_owned());
    }
    match fs::read_text(&path, 2 * MAX_IDEA_BYTES).map_err(|finding| finding.at(typed))? {
        Some(text) if !text.content.trim().is_empty() => Ok(text.content),
        Some(_) => Err(Error::usage(Code::Usage, format!("{typed} is empty")).hint("say in it what should change")),
        None => Err(Error::usage(Code::NoSuchPath, format!("there is no file {typed}"))
            .hint("check its path, or give the idea itself in quotes")),
    }
}

fn warn_of_uncommitted_code(factory: &Factory, context: &Context) -> Result<()> {
    if let paths @ [first, ..] = &factory.project.uncommitted_code()?[..] {
        let files = count(paths.len(), "file");
        context
            .console
            .warn(format!("the planner reads the last commit, and so not your edits to {files}, such as {first}"));
    }
    Ok(())
}
