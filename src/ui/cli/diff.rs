//! `diff`

use anstyle::AnsiColor;
use serde_json::json;

use super::Context;
use super::console::{BOLD, PLAIN};
use super::flags::SpecName;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::paths::RepoPath;
use crate::factory::Summary;
use crate::host::fs::MIB;
use crate::store::queue::Queue;
use crate::store::record::Trace;

const MAX_BYTES: u64 = 16 * MIB;

/// Show a spec's change: its candidate, or else your checkout since dispatch
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory diff add-login")]
pub struct Args {
    #[command(flatten)]
    spec: SpecName,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (factory, console) = (context.factory()?, context.console);
    let (queue, repository) = (Queue::load(&factory.project), factory.project.repository()?);
    let entry = queue.resolve(&args.spec.name, &context.cwd)?;
    let summary = Summary::of(&entry, &queue);
    if !entry.state.is_under_way() {
        return Err(Error::refused(
            Code::WrongState,
            format!("{} has no work under way: it is in {}", summary.id, entry.state),
        )
        .hint(summary.next_step()));
    }
    let (from, to) = factory.work_of(&repository, &Trace::read(&factory.project, summary.id)?)?;
    let left_out = factory.project.bookkeeping(&repository);
    let files: Vec<RepoPath> =
        repository.changes(&from, &to, &left_out)?.into_iter().map(|change| change.path).collect();
    let patch = repository.patch(&from, &to, &left_out, MAX_BYTES)?;
    let (truncated, patch) = (patch.len() as u64 == MAX_BYTES, String::from_utf8_lossy(&patch));
    console.result(
        &json!({"id": summary.id, "from": from, "to": to, "files": files, "patch": patch, "truncated": truncated}),
        |page| {
            for line in patch.lines() {
                let style = match line.as_bytes() {
                    [b'd', ..] | [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => BOLD,
                    [b'+', ..] => AnsiColor::Green.on_default(),
                    [b'-', ..] => AnsiColor::Red.on_default(),
                    [b'@', ..] => AnsiColor::Cyan.on_default(),
                    _ => PLAIN,
                };
                page.put(style, line).line("");
            }
        },
    );
    if truncated {
        console.warn(format!("the diff is cut short; read the rest with `git diff {from} {to}`"));
    }
    summary
        .run
        .iter()
        .flat_map(|run| &run.candidate.flags)
        .for_each(|flag| console.warn(format!("{}: {}", flag.kind, flag.message)));
    console.next(summary.next_step());
    Ok(Exit::Done)
}
