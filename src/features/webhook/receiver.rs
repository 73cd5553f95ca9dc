//! Takes each delivery, and starts the work that it asks for.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;

use super::command::{Command, Verb};
use super::comments;
use super::ledger::{Delivery, Ledger};
use super::setup::Setup;
use super::task::{Task, Trigger};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::{signature, text};
use crate::config::project::Project;
use crate::engine::Actor;
use crate::factory::Factory;
use crate::factory::lifecycle::Caller;
use crate::features::architecture::Map;
use crate::features::architecture::schedule::{Scheduler, Tick};
use crate::features::import;
use crate::host::mask;
use crate::remote::forge::Installation;
use crate::run::publishing;
use crate::store::queue::Queue;

const NOTHING_TO_DO: &str = "nothing to do";

pub struct Receiver {
    setup: Setup,
    root: PathBuf,
    /// The repository on the forge, as `owner/name`.
    repository: String,
    ledger: Ledger,
    installations: Mutex<HashMap<u64, Arc<Installation>>>,
    /// The lock that lets one agent work at a time, however many deliveries come.
    turn: Mutex<()>,
    /// Takes a line on what came of each delivery.
    log: Box<dyn Fn(&str) + Send + Sync>,
}

/// What became of a delivery, as its sender is told.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reception {
    Accepted,
    Duplicate,
    Ignored,
}

impl Receiver {
    /// Opens the ledger, and goes on with any delivery that was answered, and not begun, when the last server stopped.
    pub fn start(project: &Project, setup: Setup, log: impl Fn(&str) + Send + Sync + 'static) -> Result<Arc<Self>> {
        let any_installation = setup.app.clone().map(|app| Arc::new(Installation::new(app, 0)));
        let forge = setup.forge(project, any_installation)?;
        let receiver = Arc::new(Self {
            setup,
            root: project.root.clone(),
            repository: forge.repository,
            ledger: Ledger::open(&project.repository()?)?,
            installations: Mutex::default(),
            turn: Mutex::default(),
            log: Box::new(log),
        });
        for delivery in receiver.ledger.waiting()? {
            receiver.handle_in_background(delivery);
        }
        Ok(receiver)
    }

    pub fn is_signed(&self, body: &[u8], header: Option<&str>) -> bool {
        signature::verify_header(&self.setup.secret, body, header)
    }

    /// Takes a body whose signature holds. The headers are not signed, so the body is what tells a redelivery.
    pub fn receive(self: &Arc<Self>, event: &str, delivery_id: Option<&str>, body: &[u8]) -> Result<Reception> {
        let Ok(payload) = serde_json::from_slice::<Value>(body) else {
            return Err(Error::usage(Code::ApiBadRequest, "the body is not JSON")
                .hint("set the content type to application/json"));
        };
        if self.task(event, &payload).is_none() {
            return Ok(Reception::Ignored);
        }
        let delivery = Delivery { key: text::sha256(body), event: event.to_owned(), payload };
        if !self.ledger.add(&delivery, delivery_id)? {
            return Ok(Reception::Duplicate);
        }
        self.handle_in_background(delivery);
        Ok(Reception::Accepted)
    }

    fn task<'a>(&self, event: &str, payload: &'a Value) -> Option<Task<'a>> {
        let project = Project { root: self.root.clone() };
        let is_own = |branch: &str| publishing::is_factory_branch(&project, branch);
        Task::of(event, payload, &self.repository, &self.setup.label, is_own)
    }

    fn handle_in_background(self: &Arc<Self>, delivery: Delivery) {
        let receiver = Arc::clone(self);
        std::thread::spawn(move || {
            let outcome = match receiver.handle(&delivery) {
                Ok(outcome) => outcome,
                // Until a delivery is begun, sending it again after a failure is a second try.
                Err(error) => match receiver.ledger.forget(&delivery.key) {
                    Ok(()) => with_hint(&error),
                    Err(ledger_error) => with_hint(&ledger_error),
                },
            };
            (receiver.log)(&format!("{}: {outcome}", delivery.event));
        });
    }

    /// Does what a delivery asks for, and says what came of it.
    fn handle(&self, delivery: &Delivery) -> Result<String> {
        let factory = Factory::open(&self.root, Caller { actor: Actor::Webhook, inside_a_run: false })?;
        match self.task(&delivery.event, &delivery.payload) {
            Some(Task::FireLoops(trigger)) => self.fire_loops(&factory, trigger, &delivery.key),
            Some(Task::FileIssue) => {
                let outcome = file_issue(&factory, &delivery.payload["issue"])?;
                self.ledger.begin(&delivery.key)?;
                Ok(outcome)
            }
            Some(Task::Obey(command)) => self.obey(&factory, &command, delivery),
            None => {
                self.ledger.begin(&delivery.key)?;
                Ok(NOTHING_TO_DO.into())
            }
        }
    }

    fn fire_loops(&self, factory: &Factory, trigger: Trigger, key: &str) -> Result<String> {
        let map = usual_map(&factory.project)?;
        let _turn = self.wait_for_turn();
        self.ledger.begin(key)?;
        let Some(map) = &map else { return Ok("there is no map".into()) };
        let scheduler = Scheduler { factory, map, options: &self.setup.options, observe: &|_, _| {} };
        let firings = scheduler.tick(&Tick {
            now: Timestamp::now(),
            zone: &TimeZone::UTC,
            event: Some((trigger.name(), key)),
            executes: true,
        })?;
        if firings.is_empty() {
            return Ok("no loop waits for it".into());
        }
        let outcomes: Vec<String> = firings.iter().map(|firing| format!("{} {}", firing.id, firing.status)).collect();
        Ok(outcomes.join(", "))
    }

    /// Carries out the command of someone who may write to the repository, and answers it with a comment.
    fn obey(&self, factory: &Factory, command: &Command<'_>, delivery: &Delivery) -> Result<String> {
        let Some(number) = delivery.payload["issue"]["number"].as_u64() else { return Ok(NOTHING_TO_DO.into()) };
        let installation = self.installation(&delivery.payload);
        let forge = self.setup.forge(&factory.project, installation.clone())?;
        // Nobody else gets an answer either, or anyone could make the factory post.
        if !self.setup.is_operator(command.author) || !forge.as_github()?.may_write(command.author)? {
            self.ledger.begin(&delivery.key)?;
            return Ok(format!("{} may not command the factory", command.author));
        }
        let _turn = match command.verb {
            Verb::Retry | Verb::Revise => Some(self.wait_for_turn()),
            Verb::Status => None,
        };
        if !self.ledger.begin(&delivery.key)? {
            return Ok("another server has it".into());
        }
        let reply = comments::carry_out(factory, &self.setup, command, number, installation)
            .unwrap_or_else(|error| with_hint(&error));
        // Its escapes for Markdown would spoil the shape of a secret.
        let reply = mask::stored(&reply);
        forge.as_github()?.comment(number, &text::as_markdown(&reply))?;
        Ok(reply)
    }

    fn wait_for_turn(&self) -> MutexGuard<'_, ()> {
        self.turn.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The installation of the app that sent a payload. Each is kept for the deliveries that follow.
    fn installation(&self, payload: &Value) -> Option<Arc<Installation>> {
        let app = self.setup.app.clone()?;
        let id = payload["installation"]["id"].as_u64()?;
        let mut known = self.installations.lock().unwrap_or_else(PoisonError::into_inner);
        Some(Arc::clone(known.entry(id).or_insert_with(|| Arc::new(Installation::new(app, id)))))
    }
}

fn with_hint(error: &Error) -> String {
    format!("{error}; {}", error.hint)
}

fn usual_map(project: &Project) -> Result<Option<Map>> {
    let path = Map::usual_path(project);
    let file = project.path(&path);
    if file.exists() { Ok(Some(Map::load(&file, &path)?)) } else { Ok(None) }
}

fn file_issue(factory: &Factory, issue: &Value) -> Result<String> {
    let number = issue["number"].as_u64().unwrap_or_default();
    if Queue::load(&factory.project).state_of(&import::issue_id(number)).is_some() {
        return Ok(format!("issue {number} has its spec already"));
    }
    let field = |key: &str| issue[key].as_str().unwrap_or_default();
    let draft = import::from_issue(number, field("title"), field("body"), field("html_url"));
    Ok(format!("wrote {}", factory.create(&draft)?.path))
}
