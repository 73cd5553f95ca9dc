//! What the board shows and what each key does to it. It touches nothing outside.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::base::error::Result;
use crate::base::text;
use crate::features::board::{Action, Board, BoardAction, Card, SpecDetail, Tone};
use crate::spec::SpecId;
use crate::store::queue::State;

pub const TABS: [&str; 4] = ["Criteria", "Diff", "Receipts", "Trace"];
const PAGE: isize = 10;

pub enum UiCommand {
    Do(SpecId, BoardAction),
    Quit,
    Interrupt,
}

/// What the bottom line is asking. Each keeps its own spec, since the selection may move meanwhile.
#[derive(Debug, Clone)]
pub enum Asking {
    Filter,
    Answer { id: SpecId, key: String, question: String },
    Reason(SpecId),
    Confirmation { id: SpecId, seen: String, warnings: usize },
}

#[derive(Default)]
pub struct Screen {
    pub board: Board,
    pub column: usize,
    pub rows: [usize; 4],
    pub filter: String,
    pub detail: Option<Result<SpecDetail>>,
    pub tab: usize,
    pub scroll: usize,
    pub is_zoomed: bool,
    pub asking: Option<Asking>,
    pub typed: String,
    pub notice: Option<(Tone, String)>,
    pub is_busy: bool,
    /// An action whose key came before the spec was read, or the grill going on.
    pending: Option<Action>,
    last_asked: Option<Asking>,
    /// Rises with each act, after which the spec is read again.
    acts: u64,
    /// Rises each time that the selection moves.
    pub moves: u64,
}

impl Screen {
    pub fn cards(&self, column: usize) -> Vec<&Card> {
        self.board.column(State::ALL[column], &self.filter)
    }

    pub fn selected(&self) -> Option<&Card> {
        self.cards(self.column).get(self.rows[self.column]).copied()
    }

    /// The spec to read, and the number of acts that the reading must come after.
    pub fn subject(&self) -> Option<(SpecId, u64)> {
        self.selected().map(|card| (card.id.clone(), self.acts))
    }

    /// The selection follows its spec. At first it is on what needs a person most.
    pub fn update(&mut self, board: Board) {
        let before = self.selected().map(|card| card.id.clone());
        self.board = board;
        let pressing = || {
            self.board.cards.iter().min_by_key(|card| (card.need.is_none(), card.need, card.state == State::Archive))
        };
        let wanted = before.clone().or_else(|| pressing().map(|card| card.id.clone()));
        self.select(wanted.as_ref(), before.as_ref());
    }

    fn select(&mut self, wanted: Option<&SpecId>, before: Option<&SpecId>) {
        for column in 0..4 {
            let cards = self.cards(column);
            match cards.iter().position(|card| Some(&card.id) == wanted) {
                Some(row) => (self.column, self.rows[column]) = (column, row),
                None => self.rows[column] = self.rows[column].min(cards.len().saturating_sub(1)),
            }
        }
        if self.selected().map(|card| &card.id) != before {
            (self.detail, self.scroll, self.pending, self.moves) = (None, 0, None, self.moves + 1);
        }
    }

    /// Takes up any action that was waiting for the spec to be read.
    pub fn fill(&mut self, (id, acts): &(SpecId, u64), detail: Result<SpecDetail>) -> Option<UiCommand> {
        self.selected().filter(|card| card.id == *id && *acts == self.acts)?;
        self.detail = Some(detail);
        let (action, notice) = (self.pending.take()?, self.notice.clone());
        let command = self.begin(action);
        self.notice = notice.or(self.notice.take());
        command
    }

    pub fn progress(&mut self, words: &str) {
        self.notice = Some((Tone::Busy, words.to_owned()));
    }

    pub fn finish(&mut self, result: Result<String>) {
        (self.is_busy, self.acts) = (false, self.acts + 1);
        let asked = self.last_asked.take();
        self.notice = Some(match result {
            Ok(words) => {
                self.pending = matches!(asked, Some(Asking::Answer { .. })).then_some(Action::Grill);
                (Tone::Good, words)
            }
            Err(error) => {
                // What was typed is not lost to a refusal.
                self.asking = asked;
                (Tone::Bad, format!("{}: {}", error.message, error.hint))
            }
        });
    }

    pub fn paste(&mut self, pasted: &str) {
        if matches!(self.asking, Some(Asking::Answer { .. } | Asking::Reason(_))) {
            self.typed += &text::one_line(&text::inert(pasted));
        }
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<UiCommand> {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return (key.code == KeyCode::Char('c')).then_some(UiCommand::Interrupt);
        }
        if !self.is_busy {
            self.notice = None;
        }
        let before = self.selected().map(|card| card.id.clone());
        let command = match self.asking.take() {
            Some(asking) => self.type_in(asking, key.code),
            None => self.command(key.code),
        };
        let now = self.selected().map(|card| card.id.clone());
        self.select(now.as_ref(), before.as_ref());
        command
    }

    fn command(&mut self, key: KeyCode) -> Option<UiCommand> {
        match key {
            KeyCode::Char('q') => return Some(UiCommand::Quit),
            KeyCode::Char('g') => return self.begin(Action::Grill),
            KeyCode::Char('d') => return self.begin(Action::Dispatch),
            KeyCode::Char('a') => return self.begin(Action::Accept),
            KeyCode::Char('r') => return self.begin(Action::Reject),
            KeyCode::Char('/') => self.asking = Some(Asking::Filter),
            KeyCode::Left | KeyCode::Char('h') => self.column = self.column.saturating_sub(1),
            KeyCode::Right | KeyCode::Char('l') => self.column = (self.column + 1).min(3),
            KeyCode::Up | KeyCode::Char('k') => self.step(-1),
            KeyCode::Down | KeyCode::Char('j') => self.step(1),
            KeyCode::PageUp => self.step(-PAGE),
            KeyCode::PageDown | KeyCode::Char(' ') => self.step(PAGE),
            KeyCode::Home => self.step(isize::MIN),
            KeyCode::End => self.step(isize::MAX),
            KeyCode::Tab => (self.tab, self.scroll) = ((self.tab + 1) % TABS.len(), 0),
            KeyCode::BackTab => (self.tab, self.scroll) = ((self.tab + TABS.len() - 1) % TABS.len(), 0),
            KeyCode::Enter => self.is_zoomed = !self.is_zoomed,
            KeyCode::Esc if self.is_zoomed => self.is_zoomed = false,
            KeyCode::Esc => self.filter.clear(),
            _ => {}
        }
        None
    }

    fn step(&mut self, by: isize) {
        let last = self.cards(self.column).len().saturating_sub(1);
        match self.is_zoomed {
            true => self.scroll = self.scroll.saturating_add_signed(by),
            false => self.rows[self.column] = self.rows[self.column].saturating_add_signed(by).min(last),
        }
    }

    fn begin(&mut self, action: Action) -> Option<UiCommand> {
        let Some(detail) = self.detail.as_ref().filter(|_| !self.is_busy) else {
            self.pending = Some(action).filter(|_| !self.is_busy);
            return None;
        };
        let SpecDetail { card, actions, question, seen, warnings, .. } = detail.as_ref().ok()?;
        let id = card.id.clone();
        self.typed.clear();
        self.asking = match action {
            _ if !actions.contains(&action) => {
                self.notice = Some((Tone::Warn, format!("cannot {} {id}: {}", text::name_of(&action), card.status)));
                None
            }
            Action::Dispatch => return self.ask_for(id, BoardAction::Dispatch {}),
            Action::Grill => question.clone().map(|(key, question)| Asking::Answer { id, key, question }),
            Action::Accept => Some(Asking::Confirmation { id, seen: seen.clone(), warnings: warnings.len() }),
            Action::Reject => Some(Asking::Reason(id)),
        };
        None
    }

    fn ask_for(&mut self, id: SpecId, action: BoardAction) -> Option<UiCommand> {
        (self.is_busy, self.notice) = (true, Some((Tone::Busy, "working".into())));
        Some(UiCommand::Do(id, action))
    }

    fn type_in(&mut self, asking: Asking, key: KeyCode) -> Option<UiCommand> {
        let line = if matches!(asking, Asking::Filter) { &mut self.filter } else { &mut self.typed };
        match (key, asking.clone()) {
            (KeyCode::Char('y' | 'Y'), Asking::Confirmation { id, seen, .. }) => {
                return self.ask_for(id, BoardAction::Accept { seen, reason: None });
            }
            (_, Asking::Confirmation { .. }) | (KeyCode::Enter, Asking::Filter) => return None,
            (KeyCode::Esc, _) => {
                line.clear();
                return None;
            }
            (KeyCode::Enter, Asking::Reason(id)) => {
                self.last_asked = Some(asking);
                return self.ask_for(id, BoardAction::Reject { reason: Some(self.typed.clone()) });
            }
            (KeyCode::Enter, Asking::Answer { id, key, .. }) => {
                self.last_asked = Some(asking);
                return self.ask_for(id, BoardAction::Answer { key, text: self.typed.clone() });
            }
            (KeyCode::Backspace, _) => _ = line.pop(),
            (KeyCode::Char(letter), _) => line.push(letter),
            _ => {}
        }
        if matches!(asking, Asking::Filter) && self.selected().is_none() {
            self.column = (0..4).find(|&column| !self.cards(column).is_empty()).unwrap_or(self.column);
        }
        self.asking = Some(asking);
        None
    }
}
