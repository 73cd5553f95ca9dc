//! `memory` lists, accepts, rejects and prunes lessons.

use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use super::console::{BOLD, Console, DIM, GOOD, Page, WARN};
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::engine::Actor;
use crate::spec::InnerPath;
use crate::store::memory::{Lesson, LessonStatus, Memory};

/// Decide which of the lessons that runs propose are told to later agents
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory memory list")]
pub struct Args {
    /// Where lessons are kept, for a taskpack that has its own [default: factory/memory]
    #[arg(long = "directory", value_name = "DIR", global = true, value_parser = |typed: &str| InnerPath::try_from(typed.to_owned()))]
    directory_of_lessons: Option<InnerPath>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Args)]
struct Name {
    /// The lesson's id, or the start of it
    #[arg(value_name = "LESSON")]
    name: String,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List proposed, accepted and expired lessons
    #[command(after_help = "Example:\n  loop-factory memory list")]
    List,
    /// Keep a lesson, or renew one (humans only)
    #[command(after_help = "Example:\n  loop-factory memory accept run-the-migrations")]
    Accept(Name),
    /// Drop a proposal, or a lesson that was kept (humans only)
    #[command(after_help = "Example:\n  loop-factory memory reject run-the-migrations")]
    Reject(Name),
    /// Remove expired lessons and proposals, and the oldest beyond the cap
    #[command(after_help = "Example:\n  loop-factory memory prune")]
    Prune,
}

#[derive(Serialize, JsonSchema)]
pub struct ListOutput<'a> {
    lessons: &'a [Lesson],
}

#[derive(Serialize, JsonSchema)]
pub struct RejectOutput<'a> {
    id: &'a str,
    rejected: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct PruneOutput<'a> {
    pruned: &'a [String],
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut factory = context.factory()?;
    if let Some(directory) = args.directory_of_lessons {
        factory.settings.memory.directory = Some(directory);
    }
    let memory = Memory { project: &factory.project, rules: &factory.settings.memory };
    let actor = factory.caller.actor;
    match args.command.unwrap_or(Command::List) {
        Command::List => list(&memory, context.console),
        Command::Accept(Name { name }) => accept(&memory, &name, actor, context.console)?,
        Command::Reject(Name { name }) => reject(&memory, &name, actor, context.console)?,
        Command::Prune => prune(&memory, context.console)?,
    }
    Ok(Exit::Done)
}

fn list(memory: &Memory<'_>, console: Console) {
    let (lessons, findings) = memory.all();
    console.result(&ListOutput { lessons: &lessons }, |page| describe(page, &lessons));
    console.findings(&findings);
    console.next(match lessons.iter().find(|lesson| lesson.status == LessonStatus::Proposed) {
        Some(proposal) => format!("`loop-factory memory accept {}`, or `reject`", text::shell_word(&proposal.id)),
        None => "`loop-factory run`".into(),
    });
}

fn accept(memory: &Memory<'_>, name: &str, actor: Actor, console: Console) -> Result<()> {
    let lesson = memory.accept(name, actor)?;
    console.result(&lesson, |page| {
        page.labelled(GOOD, "accepted", format!("until {}: {}", lesson.expires, lesson.path));
    });
    console.next("commit that file, to share it");
    Ok(())
}

fn reject(memory: &Memory<'_>, name: &str, actor: Actor, console: Console) -> Result<()> {
    let lesson = memory.reject(name, actor)?;
    console.result(&RejectOutput { id: &lesson.id, rejected: true }, |page| {
        page.labelled(GOOD, "rejected", &lesson.id);
    });
    console.next("`loop-factory memory list`");
    Ok(())
}

fn prune(memory: &Memory<'_>, console: Console) -> Result<()> {
    let pruned: Vec<String> = memory.prune()?.into_iter().map(|lesson| lesson.id).collect();
    console.result(&PruneOutput { pruned: &pruned }, |page| {
        page.labelled(GOOD, "pruned", text::count(pruned.len(), "lesson"));
    });
    console.next("`loop-factory memory list`");
    Ok(())
}

fn describe(page: &mut Page, lessons: &[Lesson]) {
    if lessons.is_empty() {
        page.line("no lessons");
    }
    for lesson in lessons {
        let style = match lesson.status {
            LessonStatus::Proposed => WARN,
            LessonStatus::Accepted => GOOD,
            LessonStatus::Expired => DIM,
        };
        page.put(style, format!("{:9}", text::name_of(&lesson.status))).put(BOLD, &lesson.id);
        page.styled_line(DIM, format!("  until {}  {}", lesson.expires, lesson.paths.join(", ")));
        page.line(format!("{:9}{}", "", lesson.text));
    }
}
