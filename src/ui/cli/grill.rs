//! `grill` asks a spec's open questions, or saves the answers.

use std::io::{IsTerminal, stderr, stdin};

use dialoguer::Input;

use super::Context;
use super::console::{BOLD, GOOD};
use super::flags::SpecName;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::factory::grill::Key;
use crate::factory::{Factory, Summary, grill};
use crate::host::signals;
use crate::store::queue::{Entry, Queue};

/// Settle a spec's open decisions, one question at a time; each answer is saved at once
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loop-factory grill add-login\n  loop-factory grill add-login --answer owner=\"The accounts team\""
)]
pub struct Args {
    #[command(flatten)]
    spec: SpecName,
    /// Print the next open question instead of asking it
    #[arg(long)]
    next: bool,
    /// Save a person's answer; `--next` gives the key. Repeat for more
    #[arg(long, value_name = "KEY=TEXT")]
    answer: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut entry = Queue::load(&context.project()?).resolve(&args.spec.name, &context.cwd)?;
    entry.require_valid()?;
    if !args.answer.is_empty() {
        let answers: Vec<_> = args.answer.iter().map(|pair| parse_answer(pair)).collect::<Result<_>>()?;
        entry = grill::answer(&context.factory()?, &args.spec.name, &answers)?;
    } else if !args.next {
        entry = interview(&context.factory()?, entry, context)?;
    }
    report(&entry, context)
}

fn parse_answer(pair: &str) -> Result<(Key, String)> {
    let Some((key, answer)) = pair.split_once('=') else {
        return Err(
            Error::usage(Code::Usage, format!("`{pair}` is not KEY=TEXT")).hint("write it as `owner=\"The team\"`")
        );
    };
    Ok((Key::parse(key)?, answer.to_owned()))
}

fn report(entry: &Entry, context: &Context) -> Result<Exit> {
    let id = &entry.spec.id;
    let status = grill::Status::of(&context.project()?, entry)?;
    context.console.result(&status, |page| {
        match (&status.key, &status.question) {
            (Some(key), Some(question)) => page.labelled(BOLD, &format!("{key}:"), question),
            _ => page.labelled(GOOD, "grilled", format!("{id}: nothing is left to settle")),
        };
    });
    context.console.next(match &status.key {
        Some(key) => format!("`{}`", id.command(&format!("grill --answer {key}=TEXT"))),
        None => Summary::of(entry, &Queue::load(&context.project()?)).next_step(),
    });
    Ok(Exit::Done)
}

/// Asks each open question at the terminal, and gives back the spec with the answers in it.
fn interview(factory: &Factory, mut entry: Entry, context: &Context) -> Result<Entry> {
    let id = entry.spec.id.clone();
    let open = grill::to_ask(&factory.project, &entry)?;
    let Some((first_key, _)) = open.first() else {
        // The six questions may have been answered by hand, beside a leftover placeholder.
        return if entry.spec.gate.is_passed() { Ok(entry) } else { grill::answer(factory, id.as_str(), &[]) };
    };
    if *first_key != Key::Question {
        grill::require_open(factory, &entry)?;
    }
    if !stdin().is_terminal() || !stderr().is_terminal() {
        return Err(Error::usage(Code::NoTerminal, "the grill asks a person, and there is no terminal")
            .hint(format!("relay it with `{}` and `--answer KEY=TEXT`", id.command("grill --next"))));
    }
    signals::catch();
    context.console.on_stderr(|page| {
        page.labelled(BOLD, &format!("{id}:"), &entry.spec.title)
            .line("Each answer is saved at once. Ctrl-C stops; run it again to go on.");
    });
    for (number, (key, wording)) in (1..).zip(&open) {
        let key = *key;
        let heading = format!("[{number}/{}]", open.len());
        context.console.on_stderr(|page| {
            page.line("").labelled(BOLD, &heading, wording);
        });
        let mut label = key.name().replace('_', " ");
        let mut optional = false;
        while let Some(answer) = ask(key, &label, optional)? {
            entry = grill::answer(factory, id.as_str(), &[(key, answer)])?;
            if key != Key::Criterion {
                break;
            }
            label = "another (Enter to go on)".into();
            optional = true;
        }
    }
    Ok(entry)
}

/// Reads a line until it settles the question. An optional one may be left blank, which gives `None`.
fn ask(key: Key, label: &str, optional: bool) -> Result<Option<String>> {
    let settles = |answer: &String| match key.accepts(answer) {
        Err(error) if !(optional && answer.trim().is_empty()) => Err(error.hint),
        _ => Ok(()),
    };
    let typed = Input::new().with_prompt(label).allow_empty(optional).validate_with(settles).interact_text();
    if typed.is_err() {
        let terminal = dialoguer::console::Term::stderr();
        let _ = terminal.show_cursor().and_then(|()| terminal.write_line(""));
    }
    signals::check()?;
    let answer: String = typed.map_err(|_| Error::interrupted(2))?;
    Ok(if answer.trim().is_empty() { None } else { Some(answer) })
}
