//! The board in a terminal. One thread draws; keys, changes and finished work all reach it as messages.

mod asking;
mod detail;
mod draw;
mod item;
mod keys;
mod log;
mod screen;
mod style;
mod workers;

use std::sync::mpsc;
use std::sync::mpsc::Sender;

use ratatui::crossterm::event::{Event, KeyEventKind};
use ratatui::crossterm::{ExecutableCommand, cursor, event};
use screen::{Screen, Subject, UiCommand};
use workers::{Message, PlanPage};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::factory::Factory;
use crate::features::board::{self, Board, Tone};
use crate::host::signals;
use crate::spec::SpecId;

/// What the detail pane was last asked to show. A change in any part has the item read again.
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
    log_reader: Sender<Option<SpecId>>,
    /// The spec whose log was last asked for, and the board's edition then. A new run changes that.
    last_followed: (Option<SpecId>, u64),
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

pub fn show(factory: Factory, plan_page: PlanPage) -> Result<()> {
    signals::catch();
    let _restore = Restore;
    // Dropped after its terminal has hung up, it would try to print an error there.
    let mut terminal = std::mem::ManuallyDrop::new(ratatui::try_init().map_err(unusable_terminal)?);
    // Otherwise pasted text would be taken for keys, and might accept a spec.
    let _ = std::io::stdout().execute(event::EnableBracketedPaste);
    let (sender, messages) = mpsc::channel();
    let mut session = Session::start(factory, plan_page, sender);
    loop {
        terminal.draw(|frame| draw::draw(frame, &mut session.screen)).map_err(unusable_terminal)?;
        for message in workers::next_burst(&messages) {
            session.receive(message);
        }
        // An act that is under way finishes, or stops at the signal, before the board goes.
        if !session.screen.is_busy
            && let Some(result) = session.ending.take()
        {
            return result;
        }
        session.request_detail();
        session.request_log();
    }
}

fn unusable_terminal(cause: std::io::Error) -> Error {
    Error::failed(Code::Io, format!("cannot use the terminal: {cause}")).hint("pipe the output, to print it once")
}

impl Session {
    fn start(factory: Factory, plan_page: PlanPage, messages: Sender<Message>) -> Self {
        workers::forward_input(messages.clone());
        workers::forward_boards(factory.project.clone(), messages.clone());
        Self {
            detail_reader: workers::start_detail_reader(factory.clone(), plan_page, messages.clone()),
            last_request: None,
            log_reader: workers::start_log_reader(factory.project.clone(), messages.clone()),
            last_followed: (None, 0),
            factory,
            screen: Screen::default(),
            messages,
            ending: None,
        }
    }

    fn receive(&mut self, message: Message) {
        let mut command = None;
        match message {
            Message::Input(Event::Key(key)) if key.kind == KeyEventKind::Press => command = self.screen.press(key),
            Message::Input(Event::Paste(text)) => self.screen.paste(&text),
            Message::Input(_) => {}
            Message::Board(board) => self.update(board),
            Message::Reading(subject, reading) => {
                if self.screen.fill(&subject, reading) {
                    command = self.screen.take_up_pending();
                }
            }
            Message::Log(id, part) => self.screen.add_to_log(id, part),
            Message::Progress(words) => self.screen.notify(Tone::Busy, words),
            Message::Done(result) => {
                self.update(self.screen.board.clone());
                self.screen.finish(result);
            }
            Message::End(result) => self.ending = Some(result),
        }
        match command {
            Some(UiCommand::Do(act)) => workers::start_act(self.factory.clone(), act, self.messages.clone()),
            Some(UiCommand::Quit) => self.ending = Some(Ok(())),
            Some(UiCommand::Interrupt) => signals::interrupt(),
            None => {}
        }
    }

    /// Shows a board with the plans as they are now. They are kept where nothing watches for changes.
    fn update(&mut self, board: Board) {
        self.screen.update(board, board::plans(&self.factory.project));
    }

    fn request_log(&mut self) {
        let followed = (self.screen.followed(), self.screen.board.edition);
        if followed != self.last_followed {
            let _ = self.log_reader.send(followed.0.clone());
        }
        self.last_followed = followed;
    }

    /// Has the selected item read, unless nothing has changed since that was last asked for.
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
