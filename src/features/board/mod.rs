//! The board that the terminal and the page both show: every spec as a card, kept up to date.

mod action;
mod card;
mod detail;
mod evidence;
mod highlight;
mod launch;
mod patch;
mod planning;
mod run_log;
mod setback;
mod warning;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub use action::{BoardAction, perform};
pub use card::{Card, Need, Tone};
pub use detail::{Action, Question, SpecDetail};
pub use evidence::CheckEvidence;
pub use launch::Beginning;
pub use patch::FileDiff;
pub use planning::{PlanAction, PlanCard, discard_plan, perform_on_plan, plan_status, plans};
pub use run_log::{LogPart, LogPlace, log};
use schemars::JsonSchema;
use serde::Serialize;
pub use setback::SetbackKind;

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

/// How often a live run is looked at, and else the branches of the candidates in review. With neither, nothing is polled.
const LIVE_POLL: Duration = Duration::from_millis(500);
const BRANCH_POLL: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Default)]
pub struct Board {
    pub name: String,
    /// A number that rises each time that the specs are read again.
    pub edition: u64,
    /// A card for each spec. What needs a person comes first, and the archive is newest first.
    pub cards: Arc<Vec<Card>>,
    pub running: Vec<Running>,
    /// The findings on files that are on no card.
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Running {
    pub id: SpecId,
    pub headline: String,
    #[serde(flatten)]
    pub live: Live,
}

/// The board, as a program reads it.
#[derive(Serialize, JsonSchema)]
pub struct View<'b> {
    name: &'b str,
    needs: Vec<NeedCount>,
    running: &'b [Running],
    columns: [Column<'b>; 4],
    findings: &'b [Finding],
}

/// How many specs need one thing of a person.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Tally")]
pub struct NeedCount {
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

/// A card's place in its column, topmost first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    NeedsPerson(Need),
    Moving,
    NeedsGrill,
    Quiet,
}

impl Rank {
    fn of(card: &Card) -> Self {
        match card.need {
            Some(Need::Grill) => Self::NeedsGrill,
            Some(need) => Self::NeedsPerson(need),
            None if card.tone == Tone::Quiet => Self::Quiet,
            None => Self::Moving,
        }
    }
}

impl Board {
    pub fn load(project: &Project) -> Self {
        let queue = Queue::load_for(spec::Need::Readiness, project);
        let archived = queue.archived();
        let entries: Vec<&Entry> = queue.in_dispatch_order().chain(archived).collect();
        let mut cards = Card::all(&entries, &queue);
        cards.sort_by(|left, right| {
            Rank::of(left).cmp(&Rank::of(right)).then_with(|| right.accepted_at.cmp(&left.accepted_at))
        });
        Self {
            name: project.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            edition: 0,
            running: running(project, &cards),
            findings: queue.unreadable().cloned().chain(queue::strays(project)).collect(),
            cards: Arc::new(cards),
        }
    }

    /// The cards in one state whose id or title holds the filter.
    pub fn column(&self, state: State, filter: &str) -> Vec<&Card> {
        let needle = filter.trim().to_lowercase();
        self.cards.iter().filter(|card| card.state == state && card.mentions(&needle)).collect()
    }

    /// The cards that need a person and hold the filter, most pressing first.
    pub fn needing(&self, filter: &str) -> Vec<&Card> {
        let needle = filter.trim().to_lowercase();
        self.cards.iter().filter(|card| card.need.is_some() && card.mentions(&needle)).collect()
    }

    /// Counts the specs by what they need of a person, most pressing first.
    pub fn needs(&self) -> Vec<NeedCount> {
        let mut by_need: BTreeMap<Need, Vec<&Card>> = BTreeMap::new();
        for card in self.cards.iter() {
            if let Some(need) = card.need {
                by_need.entry(need).or_default().push(card);
            }
        }
        let mut counts = Vec::new();
        for (need, cards) in by_need {
            let count = cards.len();
            counts.push(NeedCount { need, count, phrase: need.phrase(count), first: cards[0].id.clone() });
        }
        counts
    }

    /// The board for a program to read, with at most `most` cards in a column.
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
            let has_branches = board.cards.iter().any(|card| card.branch.is_some());
            let poll = if started > 0 { Some(LIVE_POLL) } else { has_branches.then_some(BRANCH_POLL) };
            // A runner that is killed changes no file.
            while board.running.len() == started && !changes.wait(poll)? && !has_a_branch_moved(project, &board.cards) {
                let now = running(project, &board.cards);
                if now != board.running {
                    board.running = now;
                    show(board.clone());
                }
            }
        }
        Ok(())
    }
}

fn has_a_branch_moved(project: &Project, cards: &[Card]) -> bool {
    let Ok(repository) = project.repository() else { return false };
    cards.iter().filter_map(|card| card.branch.as_ref()).any(|seen| repository.branch_tip(&seen.name) != seen.tip)
}

fn running(project: &Project, cards: &[Card]) -> Vec<Running> {
    let mut running = Vec::new();
    for card in cards {
        if let Some(run_id) = &card.run_id
            && let Some(live) = Live::of(project, &card.id, run_id)
        {
            running.push(Running { id: card.id.clone(), headline: live.headline(), live });
        }
    }
    running
}
