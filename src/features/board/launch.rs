//! Starts a run from a board. It is the command itself, in a process that outlives the board.

use serde::Deserialize;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::RunId;
use crate::base::text;
use crate::factory::{Factory, Summary};
use crate::host::detached::Detached;
use crate::host::process::Abort;
use crate::run::status::advice;
use crate::spec::SpecId;
use crate::store::queue::Queue;
use crate::store::record::Trace;

/// How a run is to begin. This is all that a board can say of it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Beginning {
    /// From the start, or from where the last run stopped.
    #[default]
    Onward,
    Fresh,
    TestsFirst,
    Rebase,
}

/// What `run --json` prints, as far as it says why a run did not start.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Printed {
    error: Option<Ending>,
    runs: Vec<Ending>,
}

#[derive(Deserialize)]
struct Ending {
    run_id: Option<RunId>,
    #[serde(alias = "message")]
    reason: String,
    hint: String,
}

/// Returns once the run is admitted, or with the reason why it was not.
pub fn start_run(factory: &Factory, name: &str, beginning: Beginning) -> Result<String> {
    let project = &factory.project;
    let queue = Queue::load(project);
    let entry = queue.resolve(name, &factory.cwd)?;
    let id = &entry.spec.id;
    let needs_resume = advice::needs_resume(project, &Summary::of(&entry, &queue));
    let command: &[&str] = match beginning {
        Beginning::Onward if needs_resume => &["runs", "resume"],
        Beginning::Onward => &["run"],
        Beginning::Fresh => &["run", "--fresh"],
        Beginning::TestsFirst => &["run", "--tests-first"],
        Beginning::Rebase => &["run", "--rebase"],
    };
    let actor = factory.caller.actor.to_string();
    let words = [command, &["--json", "--actor", &actor, "--", id.as_str()]].concat();
    let arguments: Vec<String> = words.into_iter().map(str::to_owned).collect();
    let unseen = project.uncommitted_code()?;

    let last_run_event = || Trace::read(project, id).map(|trace| trace.last_run().map(|event| event.id.clone()));
    let before = last_run_event()?;
    let is_admitted = || last_run_event().is_ok_and(|now| now.is_some() && now != before);
    let mut runner = Detached::start(&arguments, &project.root)?;
    Abort::default().wait_for(|| runner.has_ended() || is_admitted())?;
    if runner.has_ended() {
        require_admitted(id, &runner.printed().unwrap_or_default())?;
    }
    Ok(match unseen.first() {
        Some(first) => {
            let paths = text::count(unseen.len(), "uncommitted path");
            format!("started {id} from HEAD, so it will not see {paths}, such as {first}")
        }
        None => format!("started {id}"),
    })
}

/// Fails with the refusal of a runner that has ended, if it began no run.
fn require_admitted(id: &SpecId, printed: &str) -> Result<()> {
    let Printed { error, runs } = serde_json::from_str(printed).unwrap_or_default();
    match error.or(runs.into_iter().next()) {
        Some(Ending { run_id: Some(_), .. }) => Ok(()),
        Some(Ending { reason, hint, .. }) => {
            Err(Error::refused(Code::NotStarted, format!("cannot run {id}: {reason}")).hint(hint))
        }
        None => Err(Error::failed(Code::NotStarted, format!("the runner of {id} ended without a word"))
            .hint(format!("run `{}` in a terminal, to see why", id.command("run")))),
    }
}
