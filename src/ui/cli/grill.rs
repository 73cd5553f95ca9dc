//! `grill` asks a spec's open questions, or saves the answers.

use super::Context;
use super::console::{BOLD, DIM, GOOD};
use super::flags::SpecName;
use super::interview::{self, Relay};
use super::progress::ProgressDisplay;
use super::{interview_page, typing};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::factory::grill::Key;
use crate::factory::{Factory, Summary, grill};
use crate::features::plan::{self, Grilled, Planning, Start};
use crate::run::{self, CheckTrial, RunOptions};
use crate::store::queue::{Entry, Queue};

/// Settle a spec's open decisions, one question at a time; each answer is saved at once
///
/// With `--agent`, an agent reads the code and asks about this spec. Without it, six standing questions are asked.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loop-factory grill add-login --agent claude\n  loop-factory grill add-login --answer owner=\"The accounts team\""
)]
pub struct Args {
    #[command(flatten)]
    spec: SpecName,
    #[command(flatten)]
    relay: Relay,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let factory = &context.factory()?;
    let find = || Queue::load(&factory.project).resolve(&args.spec.name, &context.cwd);
    let start = || Start { options: args.relay.options(), risk: None };
    let answers = args.relay.answers()?;
    let entry = find()?;
    entry.require_valid()?;
    if args.relay.discard {
        let planning = Planning::of_spec(factory, &entry, start())?.ok_or_else(|| {
            Error::usage(Code::NoSuchPlan, format!("no agent is grilling {}", entry.spec.id))
                .hint(format!("run `{}`", entry.spec.id.command("grill")))
        })?;
        return interview::discard(&planning, context);
    }
    let grilled = if args.relay.next || !answers.is_empty() {
        let display = ProgressDisplay::new(context.console);
        plan::grill(factory, &args.spec.name, start(), &answers, &|id, progress| display.show(id, progress))?
    } else {
        let mut by_agent = None;
        if let Some(planning) = Planning::of_spec(factory, &entry, start())? {
            require_terminal(&entry, if planning.is_new() { "grill --agent AGENT --next" } else { "grill --next" })?;
            by_agent = Some(interview::at_the_terminal(&planning, context)?);
        }
        let entry = ask_the_standing_questions(factory, find()?, &args.relay.options(), context)?;
        match by_agent {
            Some(status) => Grilled::ByAgent(Box::new(status)),
            None => Grilled::Standing(grill::Status::of(&factory.project, &entry)?),
        }
    };
    report(&grilled, &find()?, factory, context);
    Ok(Exit::Done)
}

fn report(grilled: &Grilled, entry: &Entry, factory: &Factory, context: &Context) {
    let id = &entry.spec.id;
    let console = context.console;
    let next = match grilled {
        Grilled::ByAgent(status) => {
            console.result(status, |page| interview_page::describe(page, status));
            (!status.done).then(|| status.next.clone())
        }
        Grilled::Standing(status) => {
            for warning in &status.warnings {
                console.warn(warning);
            }
            console.result(status, |page| {
                match (&status.key, &status.question) {
                    (Some(key), Some(question)) => page.labelled(BOLD, &format!("{key}:"), question),
                    _ => page.labelled(GOOD, "grilled", format!("{id}: nothing is left to settle")),
                };
                if let Some(offer) = &status.recommendation {
                    page.line(about_the_offer(offer));
                }
            });
            status.key.as_ref().map(|key| id.command(&format!("grill --answer {key}=TEXT")))
        }
    };
    console.next(match next {
        Some(command) => format!("`{command}`"),
        None => run::next_step(&factory.project, &Summary::of(entry, &Queue::load(&factory.project))),
    });
}

fn about_the_offer(command: &str) -> String {
    format!("The project's tests run with `{command}`, which will do if the work brings a test of its own.")
}

/// `relay` is the command that does without one.
fn require_terminal(entry: &Entry, relay: &str) -> Result<()> {
    if !typing::is_possible() {
        return Err(Error::usage(Code::NoTerminal, "the grill asks a person, and there is no terminal")
            .hint(format!("relay it with `{}` and `--answer KEY=TEXT`", entry.spec.id.command(relay))));
    }
    Ok(())
}

/// Asks each open question at the terminal, and gives back the spec with the answers in it.
fn ask_the_standing_questions(
    factory: &Factory,
    mut entry: Entry,
    options: &RunOptions,
    context: &Context,
) -> Result<Entry> {
    let id = entry.spec.id.clone();
    let open = grill::to_ask(&factory.project, &entry)?;
    let Some((first_key, _)) = open.first() else {
        // The six questions may have been answered by hand, beside a leftover placeholder.
        return if entry.spec.gate.is_passed() { Ok(entry) } else { grill::answer(factory, id.as_str(), &[]) };
    };
    if *first_key != Key::Question {
        grill::require_open(factory, &entry)?;
    }
    require_terminal(&entry, "grill --next")?;
    context.console.on_stderr(|page| {
        page.labelled(BOLD, &format!("{id}:"), &entry.spec.title)
            .line("Each answer is saved at once. Ctrl-C stops; run it again to go on.");
        if matches!(first_key, Key::Topic(_)) {
            page.styled_line(
                DIM,
                format!("For questions drawn from the code, add `--agent {}`.", factory.settings.agent),
            );
        }
    });
    for (number, (key, wording)) in (1..).zip(&open) {
        let key = *key;
        let heading = format!("[{number}/{}]", open.len());
        context.console.on_stderr(|page| {
            page.line("").labelled(BOLD, &heading, wording);
        });
        if key == Key::Check {
            entry = ask_for_the_check(factory, entry, options, context)?;
            continue;
        }
        let mut label = key.name().replace('_', " ");
        let mut optional = false;
        while let Some(answer) = ask(key, &label, optional, context)? {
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

/// Offers the project's own test command. Any other check is saved, and then tried.
fn ask_for_the_check(factory: &Factory, mut entry: Entry, options: &RunOptions, context: &Context) -> Result<Entry> {
    let id = entry.spec.id.clone();
    let save = |check: &str| grill::answer(factory, id.as_str(), &[(Key::Check, check.to_owned())]);
    let offer = grill::offer_for(Key::Check, &factory.project);
    if let Some(offer) = &offer {
        context.console.note(DIM, &about_the_offer(offer), "Enter takes it.");
    }
    let mut typed = ask(Key::Check, "check", offer.is_some(), context)?;
    if let (None, Some(offer)) = (&typed, &offer) {
        return save(offer);
    }
    while let Some(check) = typed {
        entry = save(&check)?;
        if entry.spec.verification.is_manual() {
            break;
        }
        match run::try_check(factory, &check, options, &|_, progress| context.console.step(&progress)) {
            Ok(CheckTrial::CannotRun(why)) => context.console.warn(format!("it cannot run: {why}")),
            Ok(CheckTrial::Green) => {
                context
                    .console
                    .warn("it is green already, so it proves the work only if that brings a test which it runs");
                break;
            }
            Ok(CheckTrial::Red { lacks }) => {
                let needs: String = lacks.iter().map(|lack| format!("; the work must supply {lack}")).collect();
                context.console.note(GOOD, "tried:", format!("it runs, and is not green yet{needs}"));
                break;
            }
            Err(error) if error.is_interruption() => return Err(error),
            Err(error) => {
                context.console.warn(format!("it could not be tried: {error}"));
                break;
            }
        }
        typed = ask(Key::Check, "another check (Enter keeps that one)", true, context)?;
    }
    Ok(entry)
}

/// Reads lines until one settles the question. An optional one may be left blank, which gives `None`.
fn ask(key: Key, label: &str, optional: bool, context: &Context) -> Result<Option<String>> {
    loop {
        let answer = typing::read_line(label)?;
        match key.accepts(&answer) {
            _ if answer.is_empty() && optional => return Ok(None),
            _ if answer.is_empty() => {}
            Ok(()) => return Ok(Some(answer)),
            Err(error) => context.console.warn(error.hint),
        }
    }
}
