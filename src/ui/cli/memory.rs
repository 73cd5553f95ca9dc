//! `memory`

use serde_json::json;

use super::Context;
use super::console::{BOLD, DIM, GOOD, Page, WARN};
use crate::base::error::{Exit, Result};
use crate::base::text;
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

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (mut factory, console) = (context.factory()?, context.console);
    factory.settings.memory.directory = args.directory_of_lessons.or(factory.settings.memory.directory);
    let (memory, actor) = (Memory { project: &factory.project, rules: &factory.settings.memory }, factory.caller.actor);
    let mut next = "`loop-factory memory list`".to_owned();
    match args.command.unwrap_or(Command::List) {
        Command::List => {
            let (lessons, findings) = memory.all();
            console.result(&json!({"lessons": lessons}), |page| list(page, &lessons));
            console.aside(|page| findings.iter().for_each(|finding| _ = page.finding(finding)));
            let proposal = lessons.iter().find(|lesson| lesson.status == LessonStatus::Proposed);
            next = proposal.map_or("`loop-factory run`".into(), |lesson| {
                format!("`loop-factory memory accept {}`, or `reject`", text::shell_word(&lesson.id))
            });
        }
        Command::Accept(Name { name }) => {
            let lesson = memory.accept(&name, actor)?;
            console.result(&lesson, |page| {
                _ = page.labelled(GOOD, "accepted", format!("until {}: {}", lesson.expires, lesson.path))
            });
            next = "commit that file, to share it".into();
        }
        Command::Reject(Name { name }) => {
            let lesson = memory.reject(&name, actor)?;
            console.result(&json!({"id": lesson.id, "rejected": true}), |page| {
                _ = page.labelled(GOOD, "rejected", &lesson.id)
            });
        }
        Command::Prune => {
            let pruned: Vec<String> = memory.prune()?.into_iter().map(|lesson| lesson.id).collect();
            console.result(&json!({"pruned": pruned}), |page| {
                _ = page.labelled(GOOD, "pruned", text::count(pruned.len(), "lesson"))
            });
        }
    }
    console.next(next);
    Ok(Exit::Done)
}

fn list(page: &mut Page, lessons: &[Lesson]) {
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
        page.put(DIM, format!("  until {}  {}", lesson.expires, lesson.paths.join(", "))).line("");
        page.line(format!("{:9}{}", "", lesson.text));
    }
}
