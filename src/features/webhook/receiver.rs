//! Takes each delivery, and starts the work that it asks for.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;

use super::command::Command;
use super::ledger::Ledger;
use super::setup::{Setup, no_forge};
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
use crate::remote::forge::Installation;
use crate::run::publishing::RemoteHost;
use crate::store::queue::Queue;
use crate::store::record::BRANCH_PREFIX;

pub struct Receiver {
    pub(super) setup: Setup,
    root: PathBuf,
    /// `owner/name`.
    repository: String,
    pub(super) ledger: Ledger,
    installations: Mutex<HashMap<u64, Arc<Installation>>>,
    /// One agent at a time, however many deliveries come.
    pub(super) turn: Mutex<()>,
    tell: Box<dyn Fn(&str) + Send + Sync>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reception {
    Accepted,
    Duplicate,
    Ignored,
}

enum WebhookTask {
    Trigger(&'static str),
    Issue,
    Comment,
}

impl Receiver {
    /// Goes on with any delivery that was answered, and not begun, when the last server stopped.
    pub fn start(project: &Project, setup: Setup, tell: impl Fn(&str) + Send + Sync + 'static) -> Result<Arc<Self>> {
        let any = setup.app.clone().map(|app| Arc::new(Installation::new(app, 0)));
        let forge = RemoteHost::open(project, &setup.remote, any)?.forge.ok_or_else(|| no_forge(&setup.remote))?;
        let ledger = Ledger::open(&project.repository()?)?;
        let (root, repository, tell) = (project.root.clone(), forge.repository, Box::new(tell));
        let receiver = Arc::new(Self {
            setup,
            root,
            repository,
            ledger,
            installations: Mutex::default(),
            turn: Mutex::default(),
            tell,
        });
        receiver.ledger.waiting()?.into_iter().for_each(|(key, event, payload)| receiver.begin(key, event, payload));
        Ok(receiver)
    }

    pub fn is_signed(&self, body: &[u8], header: Option<&str>) -> bool {
        signature::verify_header(&self.setup.secret, body, header)
    }

    /// For a body whose signature holds. The headers are not signed, so the body is what tells a redelivery.
    pub fn receive(self: &Arc<Self>, event: &str, delivery: Option<&str>, body: &[u8]) -> Result<Reception> {
        let unreadable = |_| {
            Error::usage(Code::ApiBadRequest, "the body is not JSON").hint("set the content type to application/json")
        };
        let payload: Value = serde_json::from_slice(body).map_err(unreadable)?;
        if self.task(event, &payload).is_none() {
            return Ok(Reception::Ignored);
        }
        let key = text::sha256(body);
        if !self.ledger.add(&key, delivery, event, &payload)? {
            return Ok(Reception::Duplicate);
        }
        self.begin(key, event.to_owned(), payload);
        Ok(Reception::Accepted)
    }

    fn task(&self, event: &str, payload: &Value) -> Option<WebhookTask> {
        payload["repository"]["full_name"].as_str().filter(|name| name.eq_ignore_ascii_case(&self.repository))?;
        let is_label =
            |label: &Value| label["name"].as_str().is_some_and(|name| name.eq_ignore_ascii_case(&self.setup.label));
        let is_labelled = is_label(&payload["label"])
            || payload["issue"]["labels"].as_array().is_some_and(|all| all.iter().any(is_label));
        // The factory's own pushes would otherwise set off its loops again.
        let is_ours = |name: &Value| name.as_str().is_some_and(|name| name.contains(BRANCH_PREFIX));
        match (event, payload["action"].as_str().unwrap_or_default()) {
            ("push", _) if !is_ours(&payload["ref"]) => Some(WebhookTask::Trigger("push")),
            ("pull_request", "opened") if !is_ours(&payload["pull_request"]["head"]["ref"]) => {
                Some(WebhookTask::Trigger("pull_request.opened"))
            }
            ("pull_request", "closed") if payload["pull_request"]["merged"] == true => {
                Some(WebhookTask::Trigger("pull_request.merged"))
            }
            ("issues", "opened" | "labeled" | "label_updated") if is_labelled => Some(WebhookTask::Issue),
            ("issue_comment", "created") => Command::of(payload).map(|_| WebhookTask::Comment),
            _ => None,
        }
    }

    fn begin(self: &Arc<Self>, key: String, event: String, payload: Value) {
        let receiver = Arc::clone(self);
        std::thread::spawn(move || {
            let told = receiver.act(&key, &event, &payload).unwrap_or_else(|error| format!("{error}; {}", error.hint));
            (receiver.tell)(&format!("{event}: {told}"));
        });
    }

    fn act(&self, key: &str, event: &str, payload: &Value) -> Result<String> {
        // Until a delivery is begun, sending it again after a failure is a second try.
        let or_again = |error: Error| self.ledger.forget(key).err().unwrap_or(error);
        let factory =
            Factory::open(&self.root, Caller { actor: Actor::Webhook, inside_a_run: false }).map_err(or_again)?;
        match self.task(event, payload) {
            Some(WebhookTask::Trigger(trigger)) => self.fire(&factory, trigger, key),
            Some(WebhookTask::Issue) => {
                file_issue(&factory, &payload["issue"]).and_then(|told| self.ledger.begin(key).map(|_| told))
            }
            Some(WebhookTask::Comment) => self.obey(&factory, key, payload),
            None => self.ledger.begin(key).map(|_| "nothing to do".into()),
        }
        .map_err(or_again)
    }

    fn fire(&self, factory: &Factory, trigger: &str, key: &str) -> Result<String> {
        let path = Map::usual_path(&factory.project);
        let map =
            factory.project.path(&path).exists().then(|| Map::load(&factory.project.path(&path), &path)).transpose()?;
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        self.ledger.begin(key)?;
        let Some(map) = &map else { return Ok("there is no map".into()) };
        let scheduler = Scheduler { factory, map, options: &self.setup.options, observe: &|_, _| {} };
        let firings = scheduler.tick(&Tick {
            now: Timestamp::now(),
            zone: &TimeZone::UTC,
            event: Some((trigger, key)),
            executes: true,
        })?;
        let each: Vec<String> = firings.iter().map(|firing| format!("{} {}", firing.id, firing.status)).collect();
        Ok(if each.is_empty() { "no loop waits for it".into() } else { each.join(", ") })
    }

    pub(super) fn installation(&self, payload: &Value) -> Option<Arc<Installation>> {
        let (app, id) = (self.setup.app.clone()?, payload["installation"]["id"].as_u64()?);
        let mut known = self.installations.lock().unwrap_or_else(PoisonError::into_inner);
        Some(Arc::clone(known.entry(id).or_insert_with(|| Arc::new(Installation::new(app, id)))))
    }
}

fn file_issue(factory: &Factory, issue: &Value) -> Result<String> {
    let [title, body, url] = ["title", "body", "html_url"].map(|key| issue[key].as_str().unwrap_or_default());
    let number = issue["number"].as_u64().unwrap_or_default();
    if Queue::load(&factory.project).state_of(&import::issue_id(number)).is_some() {
        return Ok(format!("issue {number} has its spec already"));
    }
    Ok(format!("wrote {}", factory.create(&import::from_issue(number, title, body, url))?.path))
}
