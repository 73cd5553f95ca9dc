//! The threads that read and act for the screen. Each reports with a message.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::spawn;
use std::time::Duration;

use ratatui::crossterm::event::{self, Event};

use super::asking::Act;
use super::item::ItemId;
use super::screen::{Outcome, Reading, Subject};
use crate::base::error::Result;
use crate::config::project::Project;
use crate::factory::Factory;
use crate::features::board::{self, Board, LogPart, LogPlace, SpecDetail};
use crate::features::plan::Status;
use crate::run::{Observer, Progress};
use crate::spec::SpecId;

const MOST_UNFOLDED: usize = 20;
const LOG_POLL: Duration = Duration::from_millis(250);

/// Writes a plan as the `plan` command prints it.
pub type PlanPage = fn(&Status) -> String;

pub enum Message {
    Input(Event),
    Board(Board),
    Reading(Subject, Result<Reading>),
    Log(SpecId, Result<LogPart>),
    Progress(String),
    Done(Result<Outcome>),
    End(Result<()>),
}

/// Waits for a message, and gives it with all that have come since. It gives none once every sender is gone.
pub fn next_burst<T>(receiver: &Receiver<T>) -> Vec<T> {
    let Ok(first) = receiver.recv() else { return Vec::new() };
    std::iter::once(first).chain(receiver.try_iter()).collect()
}

pub fn forward_input(messages: Sender<Message>) {
    spawn(move || {
        while let Ok(event) = event::read() {
            if messages.send(Message::Input(event)).is_err() {
                return;
            }
        }
        let _ = messages.send(Message::End(Ok(())));
    });
}

pub fn forward_boards(project: Project, messages: Sender<Message>) {
    spawn(move || {
        let result = Board::follow(&project, |board| {
            let _ = messages.send(Message::Board(board));
        });
        let _ = messages.send(Message::End(result));
    });
}

/// Starts the thread that reads items. It reads only the last that was asked for, so that holding a key down stays quick.
pub fn start_detail_reader(factory: Factory, plan_page: PlanPage, messages: Sender<Message>) -> Sender<Subject> {
    let (sender, subjects) = mpsc::channel::<Subject>();
    spawn(move || {
        while let Some(subject) = next_burst(&subjects).pop() {
            let reading = factory.reopened().and_then(|factory| read(&factory, &subject, plan_page));
            let _ = messages.send(Message::Reading(subject, reading));
        }
    });
    sender
}

fn read(factory: &Factory, subject: &Subject, plan_page: PlanPage) -> Result<Reading> {
    match &subject.id {
        ItemId::Spec(id) => {
            let mut detail = SpecDetail::of(factory, id.as_str())?;
            if subject.is_unfolded {
                unfold(factory, &mut detail)?;
            }
            Ok(Reading::Spec(Box::new(detail)))
        }
        ItemId::Plan(id) => {
            let status = board::plan_status(factory, id)?;
            let page = plan_page(&status);
            Ok(Reading::Plan(Arc::new(status), page))
        }
    }
}

fn unfold(factory: &Factory, detail: &mut SpecDetail) -> Result<()> {
    for file in detail.files.iter_mut().filter(|file| file.folded.is_some()).take(MOST_UNFOLDED) {
        if let Some(whole) = SpecDetail::file(factory, detail.card.id.as_str(), &file.path)? {
            *file = whole;
        }
    }
    Ok(())
}

/// Starts the thread that follows the log of the spec that it was last sent. It polls only while that one runs.
pub fn start_log_reader(project: Project, messages: Sender<Message>) -> Sender<Option<SpecId>> {
    let (sender, requests) = mpsc::channel::<Option<SpecId>>();
    spawn(move || {
        let mut followed = None;
        let mut place: Option<LogPlace> = None;
        let mut may_grow = false;
        loop {
            match requests.recv_timeout(if may_grow { LOG_POLL } else { Duration::MAX }) {
                Ok(id) if id != followed => {
                    followed = id;
                    place = None;
                }
                Ok(_) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            may_grow = false;
            let Some(id) = &followed else { continue };
            let part = board::log(&project, id.as_str(), place.as_ref());
            place = part.as_ref().ok().and_then(|part| part.next.clone());
            may_grow = part.as_ref().is_ok_and(|part| part.running || !part.text.is_empty());
            let _ = messages.send(Message::Log(id.clone(), part));
        }
    });
    sender
}

pub fn start_act(factory: Factory, act: Act, messages: Sender<Message>) {
    spawn(move || {
        let observe = |_: &SpecId, progress: Progress<'_>| {
            if let Progress::Running(words) | Progress::Phase { name: words, .. } = progress {
                let _ = messages.send(Message::Progress(words.to_owned()));
            }
        };
        let result = factory.reopened().and_then(|factory| perform(&factory, act, &observe));
        let _ = messages.send(Message::Done(result));
    });
}

fn perform(factory: &Factory, act: Act, observe: Observer<'_>) -> Result<Outcome> {
    let words = match act {
        Act::OnSpec(id, action) => board::perform(factory, id.as_str(), action, observe)?,
        Act::DiscardPlan(id) => board::discard_plan(factory, &id)?,
        Act::OnPlan(action) => {
            let status = board::perform_on_plan(factory, action, observe)?;
            if !status.done {
                return Ok(Outcome { words: "saved".into(), open_plan: Some(status.id) });
            }
            let ids: Vec<&str> = status.specs.iter().map(|spec| spec.id.as_str()).collect();
            format!("planned {}", ids.join(", "))
        }
    };
    Ok(Outcome { words, open_plan: None })
}
