//! What each key does to the screen, and which act it asks for.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::asking::{Act, Asking, Choice, Words};
use super::item::ItemId;
use super::screen::{COLUMNS, Reading, Screen, Tab, UiCommand};
use crate::base::text;
use crate::features::board::{Action, BoardAction, PlanAction, SetbackKind, SpecDetail, Tone};
use crate::features::plan::Step;
use crate::store::queue::State;

const PAGE: isize = 10;

/// The key of each action.
pub const ACTION_KEYS: [(char, Action); 8] = [
    ('s', Action::Run),
    ('t', Action::Tell),
    ('c', Action::Cancel),
    ('v', Action::Approve),
    ('g', Action::Grill),
    ('d', Action::Dispatch),
    ('a', Action::Accept),
    ('r', Action::Reject),
];

impl Screen {
    pub fn paste(&mut self, pasted: &str) {
        if matches!(self.asking, Some(Asking::Words(_))) {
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
        // What a question is about can be read to its end before it is answered.
        if self.is_zoomed
            && let Some(by) = distance_of(key.code)
        {
            self.step(by);
            return None;
        }
        let before = self.selected_id();
        let command = match (self.asking.take(), key.code) {
            (None, key) => self.command(key),
            (Some(Asking::Choice(choice)), KeyCode::Char(letter)) => choice.act(letter).map(|act| self.submit(act)),
            (Some(Asking::Choice(_)), _) => None,
            (Some(Asking::Words(words)), key) => self.type_words(words, key),
            (Some(Asking::Filter), key) => {
                self.type_filter(key);
                None
            }
        };
        let now = self.selected_id();
        self.select(now.as_ref(), before.as_ref());
        command
    }

    fn command(&mut self, key: KeyCode) -> Option<UiCommand> {
        if let Some((_, action)) = ACTION_KEYS.iter().find(|(letter, _)| key == KeyCode::Char(*letter)) {
            return self.begin(*action);
        }
        match key {
            KeyCode::Char('q') => {
                self.notify(Tone::Busy, "quitting once this act has ended; Ctrl-C stops it");
                return Some(UiCommand::Quit);
            }
            KeyCode::Char('n') => self.select_next_pressing(),
            KeyCode::Char('p') if !self.is_busy => self.ask_for(Words::Idea),
            KeyCode::Char('x') if !self.is_busy => self.offer_to_discard(),
            KeyCode::Char('f') => self.open(Tab::Log),
            KeyCode::Char('u') => self.is_unfolded = !self.is_unfolded,
            KeyCode::Char('/') => self.asking = Some(Asking::Filter),
            KeyCode::Left | KeyCode::Char('h') => self.column = self.column.saturating_sub(1),
            KeyCode::Right | KeyCode::Char('l') => self.column = (self.column + 1).min(COLUMNS - 1),
            KeyCode::Char('k') => self.step(-1),
            KeyCode::Char('j') => self.step(1),
            KeyCode::Char(' ') => self.step(PAGE),
            KeyCode::Tab => self.show_tab(self.tab.next()),
            KeyCode::BackTab => self.show_tab(self.tab.previous()),
            KeyCode::Enter => self.is_zoomed = !self.is_zoomed,
            KeyCode::Esc if self.is_zoomed => self.is_zoomed = false,
            KeyCode::Esc => self.filter.clear(),
            key => self.step(distance_of(key)?),
        }
        None
    }

    /// Goes to the item after this one among those that need a person, and from the last to the first.
    fn select_next_pressing(&mut self) {
        let before = self.selected_id();
        let pressing = self.pressing();
        let place = before.as_ref().and_then(|before| pressing.iter().position(|item| item.is(before)));
        let Some(next) = place.and_then(|place| pressing.get(place + 1)).or(pressing.first()) else {
            return self.notify(Tone::Quiet, "nothing here needs you");
        };
        let next = next.id();
        self.select(Some(&next), before.as_ref());
        self.show_tab(Tab::Criteria);
    }

    fn show_tab(&mut self, tab: Tab) {
        self.tab = tab;
        self.scroll = 0;
    }

    fn open(&mut self, tab: Tab) {
        self.show_tab(tab);
        self.is_zoomed = true;
    }

    /// Scrolls the detail pane if it is zoomed, and otherwise moves the selection.
    fn step(&mut self, by: isize) {
        if self.is_zoomed {
            let by = if self.followed().is_some() { by.saturating_neg() } else { by };
            self.scroll = self.scroll.saturating_add_signed(by);
            return;
        }
        let last = self.items(self.column).len().saturating_sub(1);
        self.rows[self.column] = self.rows[self.column].saturating_add_signed(by).min(last);
    }

    /// Takes up an action that was waiting for its item to be read.
    pub fn take_up_pending(&mut self) -> Option<UiCommand> {
        let action = self.pending.take().filter(|_| self.asking.is_none())?;
        let earlier_notice = self.notice.take();
        let command = self.begin(action);
        if earlier_notice.is_some() {
            self.notice = earlier_notice;
        }
        command
    }

    /// Starts an action on the selected item, by asking for what it needs.
    fn begin(&mut self, action: Action) -> Option<UiCommand> {
        if self.is_busy {
            self.pending = None;
            return None;
        }
        let Some(reading) = self.detail.as_ref().filter(|_| !self.is_detail_stale) else {
            self.pending = Some(action);
            return None;
        };
        let verb = text::name_of(&action);
        match reading.as_ref().ok()? {
            Reading::Plan(..) if action != Action::Grill => {
                self.notify(Tone::Warn, format!("cannot {verb} a plan: g answers it, and x discards it"));
            }
            Reading::Plan(status, _) if status.step == Step::Working => {
                return Some(self.submit(Act::OnPlan(PlanAction::Resume { id: status.id.clone() })));
            }
            Reading::Plan(status, _) => {
                self.ask_for(Words::PlanAnswer(status.clone()));
                self.is_zoomed = true;
            }
            Reading::Spec(detail) if !detail.actions.contains(&action) => {
                self.notify(Tone::Warn, format!("cannot {verb} {}: {}", detail.card.id, detail.card.status));
            }
            Reading::Spec(detail) if action == Action::Dispatch => {
                return Some(self.submit(Act::OnSpec(detail.card.id.clone(), BoardAction::Dispatch {})));
            }
            Reading::Spec(detail) => {
                self.asking = question_for(action, detail);
                self.typed.clear();
                if action == Action::Approve {
                    self.open(Tab::Diff);
                }
            }
        }
        None
    }

    fn ask_for(&mut self, words: Words) {
        self.typed.clear();
        self.asking = Some(Asking::Words(words));
    }

    fn offer_to_discard(&mut self) {
        if let Some(ItemId::Plan(id)) = self.selected_id() {
            self.asking = Some(Asking::Choice(Choice::DiscardPlan(id)));
        }
    }

    fn submit(&mut self, act: Act) -> UiCommand {
        self.is_busy = true;
        self.notify(Tone::Busy, "working");
        UiCommand::Do(act)
    }

    fn type_words(&mut self, words: Words, key: KeyCode) -> Option<UiCommand> {
        if key == KeyCode::Esc {
            return None;
        }
        if key == KeyCode::Enter
            && let Some(act) = words.act(&self.typed)
        {
            self.last_asked = Some(words);
            return Some(self.submit(act));
        }
        edit(&mut self.typed, key);
        self.asking = Some(Asking::Words(words));
        None
    }

    fn type_filter(&mut self, key: KeyCode) {
        match key {
            KeyCode::Enter => return,
            KeyCode::Esc => return self.filter.clear(),
            key => edit(&mut self.filter, key),
        }
        if self.selected().is_none() {
            self.column = (0..COLUMNS).find(|&column| !self.items(column).is_empty()).unwrap_or(self.column);
        }
        self.asking = Some(Asking::Filter);
    }
}

/// What to ask before an action on a spec. `None` for one that needs nothing.
fn question_for(action: Action, detail: &SpecDetail) -> Option<Asking> {
    let id = detail.card.id.clone();
    let seen = detail.seen.clone();
    Some(match action {
        Action::Dispatch => return None,
        Action::Grill => Asking::Words(Words::Answer { id, question: detail.question.clone()? }),
        Action::Reject => Asking::Words(Words::Reason(id)),
        Action::Tell => Asking::Words(Words::Message(id)),
        Action::Accept => Asking::Choice(Choice::Accept { id, seen, warnings: detail.warnings.len() }),
        Action::Approve => Asking::Choice(Choice::Approve { id, seen }),
        Action::Run if detail.setback == Some(SetbackKind::RedOnceMerged) => Asking::Choice(Choice::Rebase(id)),
        Action::Run if detail.card.state == State::Inbox => Asking::Choice(Choice::FirstRun(id)),
        Action::Run => Asking::Choice(Choice::AnotherRun(id)),
        Action::Cancel => Asking::Choice(Choice::Cancel(id)),
    })
}

/// How many lines down a key goes, for those that no text has.
fn distance_of(key: KeyCode) -> Option<isize> {
    match key {
        KeyCode::Up => Some(-1),
        KeyCode::Down => Some(1),
        KeyCode::PageUp => Some(-PAGE),
        KeyCode::PageDown => Some(PAGE),
        KeyCode::Home => Some(isize::MIN),
        KeyCode::End => Some(isize::MAX),
        _ => None,
    }
}

fn edit(line: &mut String, key: KeyCode) {
    match key {
        KeyCode::Backspace => _ = line.pop(),
        KeyCode::Char(letter) => line.push(letter),
        _ => {}
    }
}
