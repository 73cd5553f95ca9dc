//! What `retry`, `revise` and `status` do to the spec of a pull request or an issue.

use std::sync::Arc;

use super::command::{Command, Verb};
use super::setup::Setup;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::project::Project;
use crate::factory::lifecycle::Act;
use crate::factory::{Factory, Request, Summary};
use crate::features::import;
use crate::remote::forge::Installation;
use crate::run;
use crate::run::status::history::History;
use crate::run::status::store;
use crate::run::{Delivery, RunOptions, RunReport, RunRequest, Selection};
use crate::store::queue::Queue;
use crate::store::record::{Publication, Trace};

/// Carries out a command on the pull request or the issue with this number, and gives the reply.
pub fn carry_out(
    factory: &Factory,
    setup: &Setup,
    command: &Command<'_>,
    number: u64,
    installation: Option<Arc<Installation>>,
) -> Result<String> {
    let project = &factory.project;
    let publication = publication_of(project, number);
    let name = match &publication {
        Some(publication) => publication.id.clone(),
        None => import::issue_id(number),
    };
    let queue = Queue::load(project);
    let Some(entry) = queue.find(&name) else {
        return Err(Error::refused(Code::NoSuchSpec, "this server has no spec for that")
            .hint("it knows what it published, and labelled issues"));
    };
    let earlier = match &publication {
        Some(publication) => History::load(project)?.find(Some(&publication.id))?.options.clone(),
        None => store::last_options(project, &Trace::read(project, &entry.spec.id)?, setup.options.isolation)?,
    };
    require_allowed(command.verb, &earlier)?;
    match command.verb {
        Verb::Status => return Ok(format!("{name}: {}", status_of(&Summary::of(&entry, &queue)))),
        Verb::Revise => send_back(factory, &name, command)?,
        Verb::Retry => {}
    }
    let usual = Delivery { remote: setup.remote.clone(), pull_request: true, ..Delivery::default() };
    let options = RunOptions { delivery: earlier.delivery.or(Some(usual)), ..setup.options.clone() };
    let request = RunRequest { installation, ..RunRequest::of(Selection::Named(vec![name]), options) };
    let runs = run::run(factory, &request, &|_, _| {})?.runs;
    Ok(runs.iter().map(describe).collect())
}

/// The publication that opened this pull request. A damaged record of another spec does not stop the search.
fn publication_of(project: &Project, number: u64) -> Option<Publication> {
    let readable = Publication::all(project).into_iter().flatten();
    // The numbers of a fork's upstream are those of another repository.
    readable
        .filter(|publication| publication.proposal.upstream.is_none())
        .find(|publication| publication.pull_request.as_ref().is_some_and(|pull| pull.number == number))
}

/// Refuses a verb that the taskpack of the earlier run leaves out.
fn require_allowed(verb: Verb, earlier: &RunOptions) -> Result<()> {
    if let Some(arrangement) = &earlier.arrangement
        && let Some(allowed) = &arrangement.comment_commands
        && !allowed.iter().any(|name| name == verb.name())
    {
        return Err(Error::refused(Code::Trigger, format!("its taskpack takes no `{}`", verb.name()))
            .hint("see its `commentCommands`"));
    }
    Ok(())
}

fn status_of(summary: &Summary<'_>) -> String {
    if let Some(blocker) = summary.blockers.first() {
        return blocker.message.clone();
    }
    match &summary.run {
        Some(run) => run.reason.clone(),
        None => format!("it is in {}", summary.state),
    }
}

fn send_back(factory: &Factory, name: &str, command: &Command<'_>) -> Result<()> {
    if command.words.is_empty() {
        return Err(Error::refused(Code::ReasonGiven, "it needs a reason").hint("say what to change, after `revise`"));
    }
    let reason = Some(format!("{}: {}", command.author, command.words));
    factory.act(Act::Reject, name, &Request { reason, ..Request::default() })?;
    Ok(())
}

fn describe(run: &RunReport) -> String {
    let outcome = format!("{}: {}: {}.", run.id, run.outcome, run.reason);
    match &run.pull_request {
        Some(pull) => format!("{outcome} It is in pull request {}.", pull.number),
        None => outcome,
    }
}
