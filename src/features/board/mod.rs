//! The board that the terminal and the page both show: every spec as a card, kept up to date.

mod action;
mod card;
mod detail;
mod evidence;
mod patch;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub use action::{BoardAction, perform};
pub use card::{Card, Need, Tone};
pub use detail::{Action, SpecDetail};
pub use evidence::Proved;
use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::config::project;
use crate::config::project::Project;
use crate::host::watch::Changes;
use crate::run::Live;
use crate::spec;
use crate::spec::SpecId;
use crate::store::queue;
use crate::store::queue::{Entry, Queue, State};

/// How often a live run is looked at. With none, nothing is polled.
const LIVE_POLL: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Default)]
pub struct Board {
    pub name: String,
    /// Rises each time that the specs are read again.
    pub edition: u64,
    /// What needs a person comes first, and the archive is newest first.
    pub cards: Arc<Vec<Card>>,
    pub running: Vec<Running>,
    /// Files that are on no card.
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Running {
    pub id: SpecId,
    pub headline: String,
    #[serde(flatten)]
    pub live: Live,
}

/// As a program reads it.
#[derive(Serialize, JsonSchema)]
pub struct View<'b> {
    name: &'b str,
    needs: Vec<BoardCounts>,
    running: &'b [Running],
    columns: [Column<'b>; 4],
    findings: &'b [Finding],
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Tally")]
pub struct BoardCounts {
    pub need: Need,
    pub count: usize,
    pub phrase: String,
    /// The spec to start with.
    first: SpecId,
}

#[derive(Serialize, JsonSchema)]
struct Column<'b> {
    state: State,
    total: usize,
    cards: Vec<&'b Card>,
}

impl Board {
    pub fn load(project: &Project) -> Self {
        let queue = Queue::load_for(spec::Need::Readiness, project);
        let archived = queue.archived();
        let entries: Vec<&Entry> = queue.in_dispatch_order().chain(archived).collect();
        let mut cards: Vec<Card> = queue::map_all(&entries, |entry| Card::of(entry, &queue));
        let rank = |card: &Card| match card.need {
            Some(Need::Grill) => (2, None),
            Some(need) => (0, Some(need)),
            None => (if card.tone == Tone::Quiet { 3 } else { 1 }, None),
        };
        cards
            .sort_by(|left, right| rank(left).cmp(&rank(right)).then_with(|| right.accepted_at.cmp(&left.accepted_at)));
        Self {
            name: project.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            edition: 0,
            running: running(project, &cards),
            findings: queue.unreadable().cloned().chain(queue::strays(project)).collect(),
            cards: Arc::new(cards),
        }
    }

    pub fn column(&self, state: State, filter: &str) -> Vec<&Card> {
        let needle = filter.trim().to_lowercase();
        self.cards.iter().filter(|card| card.state == state && card.mentions(&needle)).collect()
    }

    pub fn needs(&self) -> Vec<BoardCounts> {
        let mut all: BTreeMap<Need, (usize, &SpecId)> = BTreeMap::new();
        for (need, card) in self.cards.iter().filter_map(|card| Some((card.need?, card))) {
            all.entry(need).or_insert((0, &card.id)).0 += 1;
        }
        all.into_iter()
            .map(|(need, (count, first))| BoardCounts { need, count, phrase: need.phrase(count), first: first.clone() })
            .collect()
    }

    /// With at most `most` cards in a column.
    pub fn view(&self, filter: &str, most: usize) -> View<'_> {
        let column = |state| {
            let cards = self.column(state, filter);
            Column { state, total: cards.len(), cards: cards.into_iter().take(most).collect() }
        };
        View {
            name: &self.name,
            needs: self.needs(),
            running: &self.running,
            columns: State::ALL.map(column),
            findings: &self.findings,
        }
    }

    /// Shows the board now and after every change, until a signal comes.
    pub fn follow(project: &Project, mut show: impl FnMut(Self)) -> Result<()> {
        let mut changes = Changes::below(&project.path(project::FACTORY))?;
        for edition in 1.. {
            let mut board = Self { edition, ..Self::load(project) };
            show(board.clone());
            let started = board.cards.iter().filter(|card| card.run_id.is_some()).count();
            // A runner that is killed changes no file.
            while board.running.len() == started && !changes.wait((started > 0).then_some(LIVE_POLL))? {
                let now = running(project, &board.cards);
                if std::mem::replace(&mut board.running, now) != board.running {
                    show(board.clone());
                }
            }
        }
        Ok(())
    }
}

fn running(project: &Project, cards: &[Card]) -> Vec<Running> {
    let of = |card: &Card| {
        let live = Live::of(project, &card.id, card.run_id.as_ref()?)?;
        Some(Running { id: card.id.clone(), headline: live.headline(), live })
    };
    cards.iter().filter_map(of).collect()
}
