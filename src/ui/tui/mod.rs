//! The board in a terminal. One thread draws; keys, changes and finished work all reach it as messages.

mod detail;
mod draw;
mod screen;
mod style;

use std::sync::mpsc;
use std::sync::mpsc::{Receiver, Sender};
use std::thread::spawn;

use ratatui::crossterm::event::{Event, KeyEventKind};
use ratatui::crossterm::{ExecutableCommand, cursor, event};
use screen::{Screen, Subject, UiCommand};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::project::Project;
use crate::factory::Factory;
use crate::features::board;
use crate::features::board::{Board, BoardAction, SpecDetail};
use crate::host::signals;
use crate::run::Progress;
use crate::spec::SpecId;

enum Message {
    Input(Event),
    Board(Board),
    SpecDetail(Subject, Box<Result<SpecDetail>>),
    Progress(String),
    Done(Result<String>),
    End(Result<()>),
}

/// What the detail pane was last asked to show. A change in any part has the spec read again.
#[derive(PartialEq, Eq)]
struct DetailRequest {
    subject: Subject,
    edition: u64,
    moves: u64,
}

/// The screen, and the ways to the threads that work for it.
struct Session {
    factory: Factory,
    screen: Screen,
    messages: Sender<Message>,
    detail_reader: Sender<Subject>,
    last_request: Option<DetailRequest>,
    /// How the board ends, once that is known.
    ending: Option<Result<()>>,
}

/// Gives the terminal back however the board ends. After a panic, ratatui's own hook does.
struct Restore;

impl Drop for Restore {
    fn drop(&mut self) {
        let mut out = std::io::stdout();
        let _ = out.execute(event::DisableBracketedPaste);
        let _ = ratatui::try_restore();
        let _ = out.execute(cursor::Show);
    }
}

pub fn show(factory: Factory) -> Result<()> {
    signals::catch();
    let _restore = Restore;
    // Dropped after its terminal has hung up, it would try to print an error there.
    let mut terminal = std::mem::ManuallyDrop::new(ratatui::try_init().map_err(unusable_terminal)?);
    // Otherwise pasted text would be taken for keys, and might accept a spec.
    let _ = std::io::stdout().execute(event::EnableBracketedPaste);
    let (sender, messages) = mpsc::channel();
    let mut session = Session::start(factory, sender);
    loop {
        terminal.draw(|frame| draw::draw(frame, &mut session.screen)).map_err(unusable_terminal)?;
        for message in next_burst(&messages) {
            session.receive(message);
        }
        // An act that is under way finishes, or stops at the signal, before the board goes.
        if !session.screen.is_busy
            && let Some(result) = session.ending.take()
        {
            return result;
        }
        session.request_detail();
    }
}

fn unusable_terminal(cause: std::io::Error) -> Error {
    Error::failed(Code::Io, format!("cannot use the terminal: {cause}")).hint("pipe the output, to print it once")
}

impl Session {
    fn start(factory: Factory, messages: Sender<Message>) -> Self {
        forward_input(messages.clone());
        forward_boards(factory.project.clone(), messages.clone());
        let detail_reader = start_detail_reader(factory.clone(), messages.clone());
        Self { factory, screen: Screen::default(), messages, detail_reader, last_request: None, ending: None }
    }

    fn receive(&mut self, message: Message) {
        let mut command = None;
        match message {
            Message::Input(Event::Key(key)) if key.kind == KeyEventKind::Press => command = self.screen.press(key),
            Message::Input(Event::Paste(text)) => self.screen.paste(&text),
            Message::Input(_) => {}
            Message::Board(board) => self.screen.update(board),
            Message::SpecDetail(subject, detail) => command = self.screen.fill(&subject, *detail),
            Message::Progress(words) => self.screen.progress(&words),
            Message::Done(result) => self.screen.finish(result),
            Message::End(result) => self.ending = Some(result),
        }
        match command {
            Some(UiCommand::Do(id, action)) => start_action(self.factory.clone(), id, action, self.messages.clone()),
            Some(UiCommand::Quit) => self.ending = Some(Ok(())),
            Some(UiCommand::Interrupt) => signals::interrupt(),
            None => {}
        }
    }

    /// Has the selected spec read, unless nothing has changed since that was last asked for.
    fn request_detail(&mut self) {
        let screen = &self.screen;
        let request = screen.subject().map(|subject| DetailRequest {
            subject,
            edition: screen.board.edition,
            moves: screen.moves,
        });
        if request != self.last_request
            && let Some(request) = &request
        {
            let _ = self.detail_reader.send(request.subject.clone());
        }
        self.last_request = request;
    }
}

/// Waits for a message, and gives it with all that have come since. It gives none once every sender is gone.
fn next_burst<T>(receiver: &Receiver<T>) -> Vec<T> {
    let Ok(first) = receiver.recv() else { return Vec::new() };
    std::iter::once(first).chain(receiver.try_iter()).collect()
}

fn forward_input(messages: Sender<Message>) {
    spawn(move || {
        while let Ok(event) = event::read() {
            if messages.send(Message::Input(event)).is_err() {
                return;
            }
        }
        let _ = messages.send(Message::End(Ok(())));
    });
}

fn forward_boards(project: Project, messages: Sender<Message>) {
    spawn(move || {
        let result = Board::follow(&project, |board| {
            let _ = messages.send(Message::Board(board));
        });
        let _ = messages.send(Message::End(result));
    });
}

/// Starts the thread that reads specs. It reads only the last that was asked for, so that holding a key down stays quick.
fn start_detail_reader(factory: Factory, messages: Sender<Message>) -> Sender<Subject> {
    let (sender, subjects) = mpsc::channel::<Subject>();
    spawn(move || {
        while let Some(subject) = next_burst(&subjects).pop() {
            let detail = factory.reopened().and_then(|factory| SpecDetail::of(&factory, subject.id.as_str()));
            let _ = messages.send(Message::SpecDetail(subject, Box::new(detail)));
        }
    });
    sender
}

fn start_action(factory: Factory, id: SpecId, action: BoardAction, messages: Sender<Message>) {
    spawn(move || {
        let observe = |_: &SpecId, progress: Progress<'_>| {
            if let Progress::Running(words) | Progress::Phase { name: words, .. } = progress {
                let _ = messages.send(Message::Progress(words.to_owned()));
            }
        };
        let result = factory.reopened().and_then(|factory| board::perform(&factory, id.as_str(), action, &observe));
        let _ = messages.send(Message::Done(result));
    });
}
