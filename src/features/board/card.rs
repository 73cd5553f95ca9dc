//! One spec on the board: where it stands, in a line, and whether that takes a person.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::setback::{SeenBranch, Setback, SetbackKind};
use crate::base::code::Code;
use crate::base::ids::RunId;
use crate::base::text;
use crate::engine::Failure;
use crate::factory::{self, DependencyCause, RunSummary, Summary};
use crate::proof::rules::{Flag, FlagKind};
use crate::run::Live;
use crate::spec::{Risk, SpecId};
use crate::store::queue::{self, Entry, Queue, State};
use crate::store::record::{Acceptance, Grade, Judged, LastRun, RunOutcome, Trace};

const LONGEST_CYCLE: usize = 200;

/// What a spec needs of a person, most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    Answer,
    Review,
    Rescue,
    Mend,
    Grill,
}

impl Need {
    pub fn phrase(self, count: usize) -> String {
        let words = match self {
            Self::Answer => "to answer",
            Self::Review => "to review",
            Self::Rescue => "stopped",
            Self::Mend => "to mend",
            Self::Grill => "to grill",
        };
        format!("{count} {words}")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Good,
    Warn,
    Bad,
    Busy,
    Quiet,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Card {
    pub id: SpecId,
    pub title: String,
    pub state: State,
    pub risk: Risk,
    pub need: Option<Need>,
    pub tone: Tone,
    /// Where it stands, in a word or two.
    pub status: String,
    /// Why, if the status does not say it.
    pub note: String,
    pub flags: Vec<FlagKind>,
    pub depends_on: Vec<SpecId>,
    /// The id of its run, while that is alive.
    #[serde(skip)]
    pub run_id: Option<RunId>,
    #[serde(skip)]
    pub accepted_at: Option<String>,
    /// Whether it is in the inbox, and nothing keeps it there.
    #[serde(skip)]
    pub may_dispatch: bool,
    #[serde(skip)]
    pub setback: Option<Setback>,
    /// Its candidate's branch, while it is in review.
    #[serde(skip)]
    pub branch: Option<SeenBranch>,
}

impl Card {
    pub fn of(entry: &Entry, queue: &Queue) -> Self {
        Self::among(&cycles(queue), entry, queue)
    }

    pub fn all(entries: &[&Entry], queue: &Queue) -> Vec<Self> {
        let cycles = cycles(queue);
        queue::map_all(entries, |entry| Self::among(&cycles, entry, queue))
    }

    fn among(cycles: &HashMap<&SpecId, String>, entry: &Entry, queue: &Queue) -> Self {
        let spec = &entry.spec;
        let summary = Summary::of(entry, queue);
        let run_id = live_run(&summary, queue);
        let acceptance = acceptance(entry, queue);
        let InReview { judged, setback, branch } = InReview::of(entry, &summary, queue).unwrap_or_default();
        let status = if let Some(acceptance) = &acceptance {
            let grade = acceptance.judged().map_or("unjudged".into(), |judged| judged.grade().to_string());
            CardStatus::new(Tone::Quiet, format!("accepted {:.10}, {grade}", acceptance.archived_at))
        } else if entry.state == State::Archive {
            CardStatus::new(Tone::Quiet, "archived")
        } else if run_id.is_some() {
            CardStatus::new(Tone::Busy, "running")
        } else if let Some(cycle) = cycles.get(&spec.id).filter(|_| entry.state == State::Inbox) {
            CardStatus::needing(Need::Mend, Tone::Bad, "in a cycle").note(cycle)
        } else if let Some(setback) = &setback {
            let tone = if setback.kind == SetbackKind::Unchecked { Tone::Warn } else { Tone::Bad };
            CardStatus::needing(Need::Review, tone, setback.kind.status()).note(&setback.note)
        } else {
            CardStatus::of_idle_spec(&summary, judged.as_ref())
        };
        Self {
            id: spec.id.clone(),
            title: text::inert(&spec.title).into_owned(),
            state: entry.state,
            risk: spec.risk,
            need: status.need,
            tone: status.tone,
            status: status.words,
            note: text::one_line(&text::inert(status.note)),
            flags: match (&summary.run, &judged) {
                (Some(run), _) => Flag::kinds(&run.candidate.flags),
                (None, Some(judged)) => judged.flags.clone(),
                (None, None) => Vec::new(),
            },
            depends_on: spec.depends_on.iter().filter_map(|name| queue.state_of(name)).map(|(id, _)| id).collect(),
            run_id,
            accepted_at: acceptance.map(|acceptance| acceptance.archived_at),
            may_dispatch: summary.ready,
            setback,
            branch,
        }
    }

    /// Whether its id or title holds `needle`, which is in lower case.
    pub fn mentions(&self, needle: &str) -> bool {
        needle.is_empty() || self.id.folded().contains(needle) || self.title.to_lowercase().contains(needle)
    }
}

fn live_run(summary: &Summary<'_>, queue: &Queue) -> Option<RunId> {
    let run = summary.run.as_ref()?;
    let is_alive = run.outcome.is_none() && Live::of(&queue.project, summary.id, &run.run_id).is_some();
    is_alive.then(|| run.run_id.clone())
}

/// What to say to each spec that waits for itself.
fn cycles(queue: &Queue) -> HashMap<&SpecId, String> {
    let mut notes = HashMap::new();
    for cycle in queue.dependency_cycles() {
        let ids: Vec<&str> = cycle.iter().chain(cycle.first()).map(|entry| entry.spec.id.as_str()).collect();
        let chain = text::shorten(&ids.join(" → "), LONGEST_CYCLE);
        let note = format!("these wait for each other: {chain}. Remove one of the links from `depends_on`");
        notes.extend(cycle.iter().map(|entry| (&entry.spec.id, note.clone())));
    }
    notes
}

/// What only the card of a spec in review looks at.
#[derive(Default)]
struct InReview {
    /// What the judge made of its work, if that is in the checkout.
    judged: Option<Judged>,
    setback: Option<Setback>,
    branch: Option<SeenBranch>,
}

impl InReview {
    /// `None` too if its records cannot be read, which its own page then says.
    fn of(entry: &Entry, summary: &Summary<'_>, queue: &Queue) -> Option<Self> {
        if entry.state != State::Review || !summary.blockers.is_empty() {
            return None;
        }
        let project = &queue.project;
        // The board's queue has too little of a spec to tell its intent.
        let whole = Entry::read(project, entry.path.clone(), entry.state)?;
        let trace = Trace::read(project, &entry.spec.id).ok()?;
        if summary.run.is_none() {
            let judged = factory::judged(project, &whole, &trace).ok().flatten();
            return Some(Self { judged, setback: Setback::of(project, &whole, &trace, None), branch: None });
        }
        let run = LastRun::of(project, &project.repository().ok()?, &trace)?;
        let setback = Setback::of(project, &whole, &trace, Some(&run));
        Some(Self {
            judged: None,
            setback,
            branch: Some(SeenBranch { name: run.record.candidate.branch, tip: run.tip }),
        })
    }
}

/// An archived spec's record. `None` too if that is missing or damaged.
fn acceptance(entry: &Entry, queue: &Queue) -> Option<Acceptance> {
    if entry.state != State::Archive {
        return None;
    }
    Acceptance::read(&queue.project, &entry.spec.id).ok()?
}

/// Where a spec stands, as its card says it.
struct CardStatus<'a> {
    need: Option<Need>,
    tone: Tone,
    words: String,
    note: &'a str,
}

impl<'a> CardStatus<'a> {
    fn new(tone: Tone, words: impl Into<String>) -> Self {
        Self { need: None, tone, words: words.into(), note: "" }
    }

    fn needing(need: Need, tone: Tone, words: impl Into<String>) -> Self {
        Self { need: Some(need), ..Self::new(tone, words) }
    }

    fn note(self, note: &'a str) -> Self {
        Self { note, ..self }
    }

    /// The status of an open spec that no run is working on.
    fn of_idle_spec(summary: &'a Summary<'_>, judged: Option<&'a Judged>) -> Self {
        if let Some(blocker) = summary.blockers.first() {
            return Self::blocked(blocker, summary);
        }
        if let Some(run) = &summary.run {
            return Self::after_run(run, summary.state);
        }
        match summary.state {
            State::Review => Self::in_checkout(judged),
            State::Active => Self::new(Tone::Quiet, "dispatched"),
            State::Inbox | State::Archive => Self::new(Tone::Good, "ready"),
        }
    }

    fn in_checkout(judged: Option<&'a Judged>) -> Self {
        let Some(judged) = judged else { return Self::needing(Need::Review, Tone::Warn, "in your checkout, unjudged") };
        let status = |tone| Self::needing(Need::Review, tone, format!("in your checkout, {}", judged.grade()));
        match (judged.grade(), judged.flag_details.first()) {
            (Grade::Proven, _) => status(Tone::Good),
            (Grade::Failed, _) => status(Tone::Bad).note(&judged.reason),
            (_, Some(flag)) => status(Tone::Warn).note(&flag.message),
            (_, None) => status(Tone::Warn).note(&judged.reason),
        }
    }

    fn blocked(blocker: &'a Failure, summary: &Summary<'_>) -> Self {
        match blocker.guard {
            Code::Grilled => Self::needing(Need::Grill, Tone::Warn, "not grilled"),
            Code::HasCriteria => Self::needing(Need::Grill, Tone::Warn, "no criteria"),
            Code::HasCheck => Self::needing(Need::Grill, Tone::Warn, "no check"),
            Code::DependenciesMet if summary.dependency_cause == Some(DependencyCause::Unfinished) => {
                Self::new(Tone::Quiet, format!("waits for {}", summary.blocked_by.join(", ")))
            }
            Code::Dropped => Self::new(Tone::Quiet, "dropped").note(&blocker.message),
            Code::Published => Self::needing(Need::Review, Tone::Good, "published").note(&blocker.message),
            _ => Self::needing(Need::Mend, Tone::Bad, "broken").note(&blocker.message),
        }
    }

    fn after_run(run: &'a RunSummary, state: State) -> Self {
        if let Some(question) = &run.question {
            return Self::needing(Need::Answer, Tone::Warn, "asks you").note(question);
        }
        if run.waits_for_approval() {
            return Self::needing(Need::Review, Tone::Warn, "tests to approve").note(&run.reason);
        }
        let outcome = run.outcome.unwrap_or(RunOutcome::Interrupted);
        if state == State::Review {
            return match run.candidate.flags.first() {
                Some(flag) => Self::needing(Need::Review, Tone::Warn, "flagged").note(&flag.message),
                None if outcome == RunOutcome::Proven => Self::needing(Need::Review, Tone::Good, "proven"),
                None => Self::needing(Need::Review, Tone::Warn, outcome.to_string()).note(&run.reason),
            };
        }
        if run.sent_back || run.was_approved || outcome.is_green() {
            return Self::new(Tone::Good, "ready to run again");
        }
        Self::needing(Need::Rescue, Tone::Bad, outcome.to_string()).note(&run.reason)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::project::Project;

    /// The card of a spec that is ready but for these dependencies, beside another named `first`.
    fn card_depending_on(names: &str) -> Card {
        let folder = tempfile::tempdir().unwrap();
        let project = Project { root: folder.path().to_owned() };
        for (id, names) in [("first", ""), ("second", names)] {
            let keys = format!("id: {id}\ngrill: completed\nverification: make test\ndepends_on: [{names}]");
            let text = format!("---\n{keys}\n---\n\n# Acceptance Criteria\n\n- It works.\n");
            crate::host::fs::write(&project.path(&State::Inbox.path_of(&format!("{id}.md"))), text).unwrap();
        }
        let queue = Queue::load(&project);
        Card::of(queue.open_entry("second").unwrap(), &queue)
    }

    #[test]
    fn a_spec_may_be_dispatched_only_when_nothing_blocks_it() {
        assert!(card_depending_on("").may_dispatch);
        assert!(!card_depending_on("first").may_dispatch);
    }

    #[test]
    fn the_first_unmet_dependency_tells_a_waiting_spec_from_a_broken_one() {
        let waiting = card_depending_on("first, nowhere");
        assert_eq!(waiting.need, None);
        assert_eq!(waiting.status, "waits for first, nowhere");
        let broken = card_depending_on("nowhere, first");
        assert_eq!(broken.need, Some(Need::Mend));
        assert_eq!(broken.note, "it depends on `nowhere`, which does not exist");
    }
}
