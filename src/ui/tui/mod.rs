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
use screen::{Screen, UiCommand};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::factory::Factory;
use crate::features::board;
use crate::features::board::{Board, BoardAction, SpecDetail};
use crate::host::signals;
use crate::run::Progress;
use crate::spec::SpecId;

enum Message {
    Input(Event),
    Board(Board),
    SpecDetail((SpecId, u64), Box<Result<SpecDetail>>),
    Progress(String),
    Done(Result<String>),
    End(Result<()>),
}

/// Gives the terminal back however the board ends. After a panic, ratatui's own hook does.
struct Restore;

impl Drop for Restore {
    fn drop(&mut self) {
        let mut out = std::io::stdout();
        let pasting = out.execute(event::DisableBracketedPaste).map(drop);
        let _ = (pasting, ratatui::try_restore(), out.execute(cursor::Show));
    }
}

pub fn show(factory: Factory) -> Result<()> {
    let broken = |cause| {
        Error::failed(Code::Io, format!("cannot use the terminal: {cause}")).hint("pipe the output, to print it once")
    };
    signals::catch();
    let _restore = Restore;
    // Dropped after its terminal has hung up, it would try to print an error there.
    let mut terminal = std::mem::ManuallyDrop::new(ratatui::try_init().map_err(broken)?);
    // Otherwise pasted text would be taken for keys, and might accept a spec.
    let _ = std::io::stdout().execute(event::EnableBracketedPaste);
    let (sender, messages) = mpsc::channel();
    listen(&factory, &sender);
    let wanted = read_dossiers(&factory, &sender);
    let (mut screen, mut asked, mut ending) = (Screen::default(), None, None);
    loop {
        terminal.draw(|frame| draw::draw(frame, &mut screen)).map_err(broken)?;
        for message in next_burst(&messages) {
            let mut command = None;
            match message {
                Message::Input(Event::Key(key)) if key.kind == KeyEventKind::Press => command = screen.press(key),
                Message::Input(Event::Paste(text)) => screen.paste(&text),
                Message::Input(_) => {}
                Message::Board(board) => screen.update(board),
                Message::SpecDetail(subject, detail) => command = screen.fill(&subject, *detail),
                Message::Progress(words) => screen.progress(&words),
                Message::Done(result) => screen.finish(result),
                Message::End(result) => ending = Some(result),
            }
            match command {
                Some(UiCommand::Do(id, action)) => start(&factory, id, action, &sender),
                Some(UiCommand::Quit) => ending = Some(Ok(())),
                Some(UiCommand::Interrupt) => signals::interrupt(),
                None => {}
            }
        }
        // An act that is under way finishes, or stops at the signal, before the board goes.
        if let Some(result) = ending.take_if(|_| !screen.is_busy) {
            return result;
        }
        let shown = screen.subject().map(|subject| (subject, screen.board.edition, screen.moves));
        if std::mem::replace(&mut asked, shown.clone()) != shown {
            shown.into_iter().for_each(|(subject, ..)| _ = wanted.send(subject));
        }
    }
}

fn next_burst(messages: &Receiver<Message>) -> Vec<Message> {
    messages.recv().into_iter().chain(messages.try_iter()).collect()
}

fn listen(factory: &Factory, sender: &Sender<Message>) {
    let (keys, changes, project) = (sender.clone(), sender.clone(), factory.project.clone());
    spawn(move || {
        while event::read().is_ok_and(|event| keys.send(Message::Input(event)).is_ok()) {}
        keys.send(Message::End(Ok(()))).is_ok()
    });
    spawn(move || {
        changes.send(Message::End(Board::follow(&project, |board| _ = changes.send(Message::Board(board))))).is_ok()
    });
}

/// Only the last spec that was asked for is read, so that holding a key down stays quick.
fn read_dossiers(factory: &Factory, sender: &Sender<Message>) -> Sender<(SpecId, u64)> {
    let ((wanted, asked), factory, sender) = (mpsc::channel::<(SpecId, u64)>(), factory.clone(), sender.clone());
    spawn(move || {
        while let Some(subject) = asked.recv().into_iter().chain(asked.try_iter()).last() {
            let detail = factory.reopened().and_then(|factory| SpecDetail::of(&factory, subject.0.as_str()));
            let _ = sender.send(Message::SpecDetail(subject, Box::new(detail)));
        }
    });
    wanted
}

fn start(factory: &Factory, id: SpecId, action: BoardAction, sender: &Sender<Message>) {
    let (factory, sender) = (factory.clone(), sender.clone());
    spawn(move || {
        let observe = |_: &SpecId, progress: Progress<'_>| {
            if let Progress::Running(words) | Progress::Phase { name: words, .. } = progress {
                let _ = sender.send(Message::Progress(words.to_owned()));
            }
        };
        let result = factory.reopened().and_then(|factory| board::perform(&factory, id.as_str(), action, &observe));
        sender.send(Message::Done(result)).is_ok()
    });
}
