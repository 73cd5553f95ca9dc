//! What the board shows and what each key does to it. It touches nothing outside.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::base::error::Result;
use crate::base::text;
use crate::features::board::{Action, Board, BoardAction, Card, Question, SpecDetail, Tone};
use crate::spec::SpecId;
use crate::store::queue::State;

pub const COLUMNS: usize = State::ALL.len();
const PAGE: isize = 10;

/// What the screen wants done outside itself.
pub enum UiCommand {
    Do(SpecId, BoardAction),
    Quit,
    Interrupt,
}

/// What the detail pane shows of a spec.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Criteria,
    Diff,
    Receipts,
    Trace,
}

/// What the bottom line is asking. Each keeps its own spec, since the selection may move meanwhile.
#[derive(Debug, Clone)]
pub enum Asking {
    Filter,
    Answer { id: SpecId, question: Question },
    Reason(SpecId),
    Confirmation { id: SpecId, seen: String, warnings: usize },
}

/// A line above the keys, on what has just happened.
pub struct Notice {
    pub tone: Tone,
    pub words: String,
}

/// A spec to read for the detail pane.
#[derive(Clone, PartialEq, Eq)]
pub struct Subject {
    pub id: SpecId,
    /// The number of acts that the reading must come after.
    acts: u64,
}

#[derive(Default)]
pub struct Screen {
    pub board: Board,
    pub column: usize,
    /// The selected row of each column.
    pub rows: [usize; COLUMNS],
    pub filter: String,
    pub detail: Option<Result<SpecDetail>>,
    pub tab: Tab,
    pub scroll: usize,
    pub is_zoomed: bool,
    pub asking: Option<Asking>,
    pub typed: String,
    pub notice: Option<Notice>,
    pub is_busy: bool,
    /// An action whose key came before the spec was read, or the grill going on.
    pending: Option<Action>,
    last_asked: Option<Asking>,
    /// The number of acts so far. After each, the spec is read again.
    acts: u64,
    /// The number of times that the selection has moved.
    pub moves: u64,
}

impl Tab {
    pub const ALL: [Self; 4] = [Self::Criteria, Self::Diff, Self::Receipts, Self::Trace];

    pub fn name(self) -> &'static str {
        match self {
            Self::Criteria => "Criteria",
            Self::Diff => "Diff",
            Self::Receipts => "Receipts",
            Self::Trace => "Trace",
        }
    }

    fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }

    fn previous(self) -> Self {
        Self::ALL[(self as usize + Self::ALL.len() - 1) % Self::ALL.len()]
    }
}

impl Screen {
    pub fn cards(&self, column: usize) -> Vec<&Card> {
        self.board.column(State::ALL[column], &self.filter)
    }

    pub fn selected(&self) -> Option<&Card> {
        self.cards(self.column).get(self.rows[self.column]).copied()
    }

    fn selected_id(&self) -> Option<SpecId> {
        self.selected().map(|card| card.id.clone())
    }

    pub fn subject(&self) -> Option<Subject> {
        Some(Subject { id: self.selected_id()?, acts: self.acts })
    }

    /// Takes a new board. The selection follows its spec; at first it is on what needs a person most.
    pub fn update(&mut self, board: Board) {
        let before = self.selected_id();
        self.board = board;
        let wanted = before.clone().or_else(|| self.most_pressing());
        self.select(wanted.as_ref(), before.as_ref());
    }

    fn most_pressing(&self) -> Option<SpecId> {
        let cards = self.board.cards.iter();
        let card = cards.min_by_key(|card| (card.need.is_none(), card.need, card.state == State::Archive))?;
        Some(card.id.clone())
    }

    /// Selects a spec, and clears the detail pane if the selection is no longer the one from `before`.
    fn select(&mut self, wanted: Option<&SpecId>, before: Option<&SpecId>) {
        for column in 0..COLUMNS {
            let cards = self.cards(column);
            if let Some(row) = cards.iter().position(|card| Some(&card.id) == wanted) {
                self.column = column;
                self.rows[column] = row;
            } else {
                self.rows[column] = self.rows[column].min(cards.len().saturating_sub(1));
            }
        }
        if self.selected().map(|card| &card.id) != before {
            self.detail = None;
            self.scroll = 0;
            self.pending = None;
            self.moves += 1;
        }
    }

    /// Shows a spec that has been read, if it is still wanted, and takes up any action that was waiting for it.
    pub fn fill(&mut self, subject: &Subject, detail: Result<SpecDetail>) -> Option<UiCommand> {
        if self.subject().as_ref() != Some(subject) {
            return None;
        }
        self.detail = Some(detail);
        let action = self.pending.take()?;
        let earlier_notice = self.notice.take();
        let command = self.begin(action);
        if earlier_notice.is_some() {
            self.notice = earlier_notice;
        }
        command
    }

    fn notify(&mut self, tone: Tone, words: String) {
        self.notice = Some(Notice { tone, words });
    }

    pub fn progress(&mut self, words: &str) {
        self.notify(Tone::Busy, words.to_owned());
    }

    /// Shows what came of an act.
    pub fn finish(&mut self, result: Result<String>) {
        self.is_busy = false;
        self.acts += 1;
        let asked = self.last_asked.take();
        match result {
            Ok(words) => {
                self.pending = match asked {
                    Some(Asking::Answer { .. }) => Some(Action::Grill),
                    _ => None,
                };
                self.notify(Tone::Good, words);
            }
            Err(error) => {
                // What was typed is not lost to a refusal.
                self.asking = asked;
                self.notify(Tone::Bad, format!("{}: {}", error.message, error.hint));
            }
        }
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
        let before = self.selected_id();
        let command = match self.asking.take() {
            Some(asking) => self.type_in(asking, key.code),
            None => self.command(key.code),
        };
        let now = self.selected_id();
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
            KeyCode::Right | KeyCode::Char('l') => self.column = (self.column + 1).min(COLUMNS - 1),
            KeyCode::Up | KeyCode::Char('k') => self.step(-1),
            KeyCode::Down | KeyCode::Char('j') => self.step(1),
            KeyCode::PageUp => self.step(-PAGE),
            KeyCode::PageDown | KeyCode::Char(' ') => self.step(PAGE),
            KeyCode::Home => self.step(isize::MIN),
            KeyCode::End => self.step(isize::MAX),
            KeyCode::Tab => self.show_tab(self.tab.next()),
            KeyCode::BackTab => self.show_tab(self.tab.previous()),
            KeyCode::Enter => self.is_zoomed = !self.is_zoomed,
            KeyCode::Esc if self.is_zoomed => self.is_zoomed = false,
            KeyCode::Esc => self.filter.clear(),
            _ => {}
        }
        None
    }

    fn show_tab(&mut self, tab: Tab) {
        self.tab = tab;
        self.scroll = 0;
    }

    /// Scrolls the detail pane if it is zoomed, and otherwise moves the selection.
    fn step(&mut self, by: isize) {
        if self.is_zoomed {
            self.scroll = self.scroll.saturating_add_signed(by);
            return;
        }
        let last = self.cards(self.column).len().saturating_sub(1);
        self.rows[self.column] = self.rows[self.column].saturating_add_signed(by).min(last);
    }

    /// Starts an action on the selected spec, by asking for what it needs.
    fn begin(&mut self, action: Action) -> Option<UiCommand> {
        if self.is_busy {
            self.pending = None;
            return None;
        }
        let Some(detail) = &self.detail else {
            self.pending = Some(action);
            return None;
        };
        let Ok(SpecDetail { card, actions, question, seen, warnings, .. }) = detail else { return None };
        let id = card.id.clone();
        self.typed.clear();
        if !actions.contains(&action) {
            self.asking = None;
            self.notify(Tone::Warn, format!("cannot {} {id}: {}", text::name_of(&action), card.status));
            return None;
        }
        self.asking = match action {
            Action::Dispatch => return Some(self.submit(id, BoardAction::Dispatch {})),
            Action::Grill => question.clone().map(|question| Asking::Answer { id, question }),
            Action::Accept => Some(Asking::Confirmation { id, seen: seen.clone(), warnings: warnings.len() }),
            Action::Run | Action::Tell | Action::Cancel | Action::Approve => None,
            Action::Reject => Some(Asking::Reason(id)),
        };
        None
    }

    fn submit(&mut self, id: SpecId, action: BoardAction) -> UiCommand {
        self.is_busy = true;
        self.notify(Tone::Busy, "working".into());
        UiCommand::Do(id, action)
    }

    /// Takes a key while the bottom line is asking something.
    fn type_in(&mut self, asking: Asking, key: KeyCode) -> Option<UiCommand> {
        let is_filter = matches!(asking, Asking::Filter);
        let line = if is_filter { &mut self.filter } else { &mut self.typed };
        match (key, asking.clone()) {
            (KeyCode::Char('y' | 'Y'), Asking::Confirmation { id, seen, .. }) => {
                return Some(self.submit(id, BoardAction::Accept { seen, reason: None }));
            }
            (_, Asking::Confirmation { .. }) | (KeyCode::Enter, Asking::Filter) => return None,
            (KeyCode::Esc, _) => {
                line.clear();
                return None;
            }
            (KeyCode::Enter, Asking::Reason(id)) => {
                self.last_asked = Some(asking);
                return Some(self.submit(id, BoardAction::Reject { reason: Some(self.typed.clone()) }));
            }
            (KeyCode::Enter, Asking::Answer { id, question }) => {
                self.last_asked = Some(asking);
                return Some(self.submit(id, BoardAction::Answer { key: question.key, text: self.typed.clone() }));
            }
            (KeyCode::Backspace, _) => {
                line.pop();
            }
            (KeyCode::Char(letter), _) => line.push(letter),
            _ => {}
        }
        if is_filter && self.selected().is_none() {
            self.column = (0..COLUMNS).find(|&column| !self.cards(column).is_empty()).unwrap_or(self.column);
        }
        self.asking = Some(asking);
        None
    }
}
