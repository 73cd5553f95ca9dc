//! One spec on the board: where it stands, in a line, and whether that takes a person.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::ids::RunId;
use crate::base::text;
use crate::factory::Summary;
use crate::proof::rules::{Flag, FlagKind};
use crate::run::Live;
use crate::spec::{Risk, SpecId};
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Acceptance, RunOutcome};

/// Most pressing first.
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
    /// A word or two.
    pub status: String,
    /// Why, if the status does not say it.
    pub note: String,
    pub flags: Vec<FlagKind>,
    pub depends_on: Vec<SpecId>,
    /// Of a run that is alive.
    #[serde(skip)]
    pub run_id: Option<RunId>,
    #[serde(skip)]
    pub accepted_at: Option<String>,
}

type CardStatus = (Option<Need>, Tone, String, String);

impl Card {
    pub fn of(entry: &Entry, queue: &Queue) -> Self {
        let (spec, summary) = (&entry.spec, Summary::of(entry, queue));
        let unfinished = summary.run.as_ref().filter(|run| run.outcome.is_none());
        let run_id = unfinished
            .map(|run| run.run_id.clone())
            .filter(|run_id| Live::of(&queue.project, &spec.id, run_id).is_some());
        let record = (entry.state == State::Archive).then(|| Acceptance::read(&queue.project, &spec.id).ok()).flatten();
        let accepted_at = record.flatten().map(|record| record.archived_at);
        let (need, tone, status, note) = match (&accepted_at, entry.state) {
            (Some(time), _) => (None, Tone::Quiet, format!("accepted {time:.10}"), String::new()),
            (None, State::Archive) => (None, Tone::Quiet, "archived".into(), String::new()),
            _ if run_id.is_some() => (None, Tone::Busy, "running".into(), String::new()),
            _ => standing(&summary),
        };
        Self {
            id: spec.id.clone(),
            title: text::inert(&spec.title).into_owned(),
            state: entry.state,
            risk: spec.risk,
            flags: summary.run.map(|run| Flag::kinds(&run.candidate.flags)).unwrap_or_default(),
            depends_on: spec.depends_on.iter().filter_map(|name| Some(queue.state_of(name)?.0)).collect(),
            note: text::one_line(&text::inert(&note)),
            need,
            tone,
            status,
            run_id,
            accepted_at,
        }
    }

    /// `needle` is in lower case.
    pub fn mentions(&self, needle: &str) -> bool {
        needle.is_empty() || self.id.folded().contains(needle) || self.title.to_lowercase().contains(needle)
    }
}

fn standing(summary: &Summary<'_>) -> CardStatus {
    let is = |need, tone, status: &str, note: &str| (need, tone, status.to_owned(), note.to_owned());
    if let Some(blocker) = summary.blockers.first() {
        return match blocker.guard {
            Code::Grilled => is(Some(Need::Grill), Tone::Warn, "not grilled", ""),
            Code::HasCriteria => is(Some(Need::Grill), Tone::Warn, "no criteria", ""),
            Code::HasCheck => is(Some(Need::Grill), Tone::Warn, "no check", ""),
            Code::DependenciesMet if blocker.message.starts_with("it waits") => {
                is(None, Tone::Quiet, &format!("waits for {}", summary.blocked_by.join(", ")), "")
            }
            Code::Published => is(Some(Need::Review), Tone::Good, "published", &blocker.message),
            _ => is(Some(Need::Mend), Tone::Bad, "broken", &blocker.message),
        };
    }
    let Some(run) = &summary.run else {
        return match summary.state {
            State::Review => is(Some(Need::Review), Tone::Warn, "in your checkout", ""),
            State::Active => is(None, Tone::Quiet, "dispatched", ""),
            State::Inbox | State::Archive => is(None, Tone::Good, "ready", ""),
        };
    };
    let outcome = run.outcome.unwrap_or(RunOutcome::Interrupted);
    let is_clean = outcome == RunOutcome::Proven && run.candidate.flags.is_empty();
    match (&run.question, summary.state) {
        (Some(question), _) => is(Some(Need::Answer), Tone::Warn, "asks you", question),
        (None, State::Review) if is_clean => is(Some(Need::Review), Tone::Good, "proven", ""),
        (None, State::Review) => match run.candidate.flags.first() {
            Some(flag) => is(Some(Need::Review), Tone::Warn, "flagged", &flag.message),
            None => is(Some(Need::Review), Tone::Warn, &outcome.to_string(), &run.reason),
        },
        _ if run.sent_back || outcome.is_green() => is(None, Tone::Good, "ready to run again", ""),
        _ => is(Some(Need::Rescue), Tone::Bad, &outcome.to_string(), &run.reason),
    }
}
