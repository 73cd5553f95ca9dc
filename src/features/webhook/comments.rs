//! `retry`, `revise` and `status`, as comments by people who may write to the repository.

use std::sync::PoisonError;

use serde_json::Value;

use super::command::Command;
use super::receiver::Receiver;
use super::setup::no_forge;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::factory::lifecycle::Act;
use crate::factory::{Factory, Request, Summary};
use crate::features::import;
use crate::host::mask::Mask;
use crate::run;
use crate::run::publishing::RemoteHost;
use crate::run::{Delivery, RunOptions, RunRequest, Selection};
use crate::store::queue::Queue;
use crate::store::record::{Publication, Trace};

impl Receiver {
    pub(super) fn obey(&self, factory: &Factory, key: &str, payload: &Value) -> Result<String> {
        let (login, number) =
            (payload["comment"]["user"]["login"].as_str().unwrap_or_default(), payload["issue"]["number"].as_u64());
        let (Some(command), Some(number)) = (Command::of(payload), number) else { return Ok("nothing to do".into()) };
        let host = RemoteHost::open(&factory.project, &self.setup.remote, self.installation(payload))?;
        let forge = host.forge.ok_or_else(|| no_forge(&self.setup.remote))?;
        let operators = &self.setup.operators;
        let is_operator = operators.is_empty() || operators.iter().any(|name| name.eq_ignore_ascii_case(login));
        // Nobody else gets an answer either, or anyone could make the factory post.
        if !is_operator || !forge.may_write(login)? {
            return self.ledger.begin(key).map(|_| format!("{login} may not command the factory"));
        }
        let _turn = (command.verb != "status").then(|| self.turn.lock().unwrap_or_else(PoisonError::into_inner));
        if !self.ledger.begin(key)? {
            return Ok("another server has it".into());
        }
        let told = self
            .carry_out(factory, &command, login, number, payload)
            .unwrap_or_else(|error| format!("{error}; {}", error.hint));
        let told = Mask::from_environment().apply(&told);
        forge.comment(number, &text::as_markdown(&told)).map(|()| told)
    }

    fn carry_out(
        &self,
        factory: &Factory,
        command: &Command<'_>,
        login: &str,
        number: u64,
        payload: &Value,
    ) -> Result<String> {
        let project = &factory.project;
        let is_its =
            |publication: &Publication| publication.pull_request.as_ref().is_some_and(|pull| pull.number == number);
        let publication = Publication::all(project).into_iter().flatten().find(is_its);
        let (queue, name) =
            (Queue::load(project), publication.as_ref().map_or(import::issue_id(number), |found| found.id.clone()));
        let entry = queue.find(&name).ok_or_else(|| {
            Error::refused(Code::NoSuchSpec, "this server has no spec for that")
                .hint("it knows what it published, and labelled issues")
        })?;
        let earlier = match &publication {
            Some(publication) => {
                run::status::history::History::load(project)?.find(Some(&publication.id))?.options.clone()
            }
            None => run::status::history::remembered(
                project,
                &Trace::read(project, &entry.spec.id)?,
                self.setup.options.isolation,
            )?,
        };
        let allowed = earlier.arrangement.as_ref().and_then(|arrangement| arrangement.comment_commands.as_ref());
        if allowed.is_some_and(|verbs| verbs.iter().all(|verb| verb != command.verb)) {
            return Err(Error::refused(Code::Trigger, format!("its taskpack takes no `{}`", command.verb))
                .hint("see its `commentCommands`"));
        }
        if command.verb == "status" {
            let summary = Summary::of(&entry, &queue);
            let ran = summary.run.as_ref().map(|run| run.reason.clone());
            let why = summary.blockers.first().map(|blocker| blocker.message.clone()).or(ran);
            return Ok(format!("{name}: {}", why.unwrap_or(format!("it is in {}", summary.state))));
        }
        if command.verb == "revise" {
            if command.words.is_empty() {
                return Err(
                    Error::refused(Code::ReasonGiven, "it needs a reason").hint("say what to change, after `revise`")
                );
            }
            let reason = Some(format!("{login}: {}", command.words));
            factory.act(Act::Reject, &name, &Request { reason, ..Request::default() })?;
        }
        let usual = Delivery { remote: self.setup.remote.clone(), pull_request: true, ..Delivery::default() };
        let options = RunOptions { delivery: earlier.delivery.or(Some(usual)), ..self.setup.options.clone() };
        let order = RunRequest {
            installation: self.installation(payload),
            ..RunRequest::of(Selection::Named(vec![name]), options)
        };
        let runs = run::run(factory, &order, &|_, _| {})?.runs;
        let describe = |run: &run::RunReport| {
            let place = run
                .pull_request
                .as_ref()
                .map(|pull| format!(" It is in pull request {}.", pull.number))
                .unwrap_or_default();
            format!("{}: {}: {}.{place}", run.id, run.outcome, run.reason)
        };
        Ok(runs.iter().map(describe).collect())
    }
}
