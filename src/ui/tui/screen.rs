//! What the board shows, and how news changes that. It touches nothing outside.

use std::sync::Arc;

use super::asking::{Act, Asking, Words};
use super::item::{Item, ItemId};
use super::log::LogView;
use crate::base::error::Result;
use crate::features::board::{Action, Board, LogPart, PlanCard, SpecDetail, Tone};
use crate::features::plan::Status;
use crate::spec::SpecId;
use crate::store::queue::State;

pub const COLUMNS: usize = State::ALL.len();

/// What the screen wants done outside itself.
pub enum UiCommand {
    Do(Act),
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
    Log,
}

/// A line above the keys, on what has just happened.
pub struct Notice {
    pub tone: Tone,
    pub words: String,
}

/// An item to read for the detail pane.
#[derive(Clone, PartialEq, Eq)]
pub struct Subject {
    pub id: ItemId,
    pub is_unfolded: bool,
    /// The number of acts that the reading must come after.
    acts: u64,
}

/// An item, as it was read.
pub enum Reading {
    Spec(Box<SpecDetail>),
    /// A plan, and the page that `plan` would print of it.
    Plan(Arc<Status>, String),
}

/// What came of an act that succeeded.
pub struct Outcome {
    pub words: String,
    /// The plan that it took on, if that has more to ask.
    pub open_plan: Option<String>,
}

#[derive(Default)]
pub struct Screen {
    pub board: Board,
    pub plans: Vec<PlanCard>,
    pub column: usize,
    /// The selected row of each column.
    pub rows: [usize; COLUMNS],
    pub filter: String,
    pub detail: Option<Result<Reading>>,
    /// Whether an act has ended since the detail was read.
    pub is_detail_stale: bool,
    pub log: LogView,
    pub tab: Tab,
    /// The lines above the pane; for the log, those below it.
    pub scroll: usize,
    pub is_zoomed: bool,
    /// Whether the diff shows the lines of lockfiles and long files too.
    pub is_unfolded: bool,
    pub asking: Option<Asking>,
    pub typed: String,
    pub notice: Option<Notice>,
    pub is_busy: bool,
    /// An action whose key came before the item was read, or the questions going on.
    pub pending: Option<Action>,
    /// The question whose answer is being acted on.
    pub last_asked: Option<Words>,
    /// The number of acts so far. After each, the item is read again.
    acts: u64,
    /// The number of times that the selection has moved.
    pub moves: u64,
}

impl Tab {
    pub const ALL: [Self; 5] = [Self::Criteria, Self::Diff, Self::Receipts, Self::Trace, Self::Log];

    pub fn name(self) -> &'static str {
        match self {
            Self::Criteria => "Criteria",
            Self::Diff => "Diff",
            Self::Receipts => "Receipts",
            Self::Trace => "Trace",
            Self::Log => "Log",
        }
    }

    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }

    pub fn previous(self) -> Self {
        Self::ALL[(self as usize + Self::ALL.len() - 1) % Self::ALL.len()]
    }
}

impl Screen {
    /// The rows of a column that hold the filter. Plans stand at the top of the inbox.
    pub fn items(&self, column: usize) -> Vec<Item<'_>> {
        let state = State::ALL[column];
        let needle = self.filter.trim().to_lowercase();
        let holds_filter = |plan: &&PlanCard| plan.id.contains(&needle) || plan.idea.to_lowercase().contains(&needle);
        let plans = if state == State::Inbox { &self.plans[..] } else { &[] };
        let specs = self.board.column(state, &self.filter).into_iter().map(Item::Spec);
        plans.iter().filter(holds_filter).map(Item::Plan).chain(specs).collect()
    }

    pub fn selected(&self) -> Option<Item<'_>> {
        self.items(self.column).get(self.rows[self.column]).copied()
    }

    pub fn selected_id(&self) -> Option<ItemId> {
        self.selected().map(Item::id)
    }

    pub fn subject(&self) -> Option<Subject> {
        Some(Subject { id: self.selected_id()?, is_unfolded: self.is_unfolded, acts: self.acts })
    }

    /// The spec whose log the pane shows, if it shows one.
    pub fn followed(&self) -> Option<SpecId> {
        if self.tab != Tab::Log {
            return None;
        }
        match self.selected()? {
            Item::Spec(card) => Some(card.id.clone()),
            Item::Plan(_) => None,
        }
    }

    /// The items that need a person, most pressing first.
    pub fn pressing(&self) -> Vec<Item<'_>> {
        let mut items: Vec<Item<'_>> = (0..COLUMNS).flat_map(|column| self.items(column)).collect();
        items.retain(|item| item.need().is_some());
        items.sort_by_key(|item| item.need());
        items
    }

    /// Takes a new board. The selection follows its item; at first it is on what needs a person most.
    pub fn update(&mut self, board: Board, plans: Vec<PlanCard>) {
        let before = self.selected_id();
        self.board = board;
        self.plans = plans;
        let wanted = before.clone().or_else(|| self.first_to_look_at());
        self.select(wanted.as_ref(), before.as_ref());
    }

    fn first_to_look_at(&self) -> Option<ItemId> {
        let first_of_all = || (0..COLUMNS).find_map(|column| self.items(column).first().copied());
        self.pressing().first().copied().or_else(first_of_all).map(Item::id)
    }

    /// Selects an item, and clears the detail pane if the selection is no longer the one from `before`.
    pub fn select(&mut self, wanted: Option<&ItemId>, before: Option<&ItemId>) {
        for column in 0..COLUMNS {
            let items = self.items(column);
            if let Some(row) = wanted.and_then(|wanted| items.iter().position(|item| item.is(wanted))) {
                self.column = column;
                self.rows[column] = row;
            } else {
                self.rows[column] = self.rows[column].min(items.len().saturating_sub(1));
            }
        }
        if self.selected_id().as_ref() != before {
            self.detail = None;
            self.is_unfolded = false;
            self.scroll = 0;
            self.pending = None;
            self.moves += 1;
        }
    }

    /// Shows an item that has been read, if it is still wanted, and says whether it was.
    pub fn fill(&mut self, subject: &Subject, reading: Result<Reading>) -> bool {
        let is_wanted = self.subject().as_ref() == Some(subject);
        if is_wanted {
            self.detail = Some(reading);
            self.is_detail_stale = false;
        }
        is_wanted
    }

    pub fn add_to_log(&mut self, id: SpecId, part: Result<LogPart>) {
        let added = self.log.take(id, part);
        // Someone who has scrolled back keeps their place.
        if self.scroll > 0 && self.followed().is_some() {
            self.scroll = self.scroll.saturating_add(added);
        }
    }

    pub fn notify(&mut self, tone: Tone, words: impl Into<String>) {
        self.notice = Some(Notice { tone, words: words.into() });
    }

    /// Shows what came of an act.
    pub fn finish(&mut self, result: Result<Outcome>) {
        self.is_busy = false;
        self.acts += 1;
        self.is_detail_stale = true;
        let asked = self.last_asked.take();
        match result {
            Ok(Outcome { words, open_plan }) => {
                self.notify(Tone::Good, words);
                match (open_plan, asked) {
                    (Some(id), _) => self.go_on_with_plan(id),
                    (None, Some(Words::Answer { .. })) => self.pending = Some(Action::Grill),
                    (None, Some(Words::PlanAnswer(_))) => self.is_zoomed = false,
                    (None, _) => {}
                }
            }
            Err(error) => {
                // What was typed is not lost to a refusal.
                self.asking = asked.map(Asking::Words);
                self.notify(Tone::Bad, format!("{}: {}", error.message, error.hint));
            }
        }
    }

    fn go_on_with_plan(&mut self, id: String) {
        let before = self.selected_id();
        self.filter.clear();
        self.select(Some(&ItemId::Plan(id)), before.as_ref());
        self.scroll = 0;
        self.pending = Some(Action::Grill);
    }
}
