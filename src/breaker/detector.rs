//! Finds the loops in a run's steps. It is pure, and its memory is bounded, so every step costs the same.

use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::bounded::{remember, take};
use super::digest::digest;
use super::kind::Kind;
use super::normalise::Depth;
use super::step::Step;
use super::undo::{Edit, EditLog};
use super::{Loop, Rule, normalise};

const LONGEST_CYCLE: usize = 6;
const REMEMBERED: usize = 64;
const MAX_LANES: usize = 32;
/// Steps this far apart are polling, whatever they are called.
const POLLING_GAP_MS: i64 = 60_000;

/// How many times each thing may happen before it counts as a loop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    pub max_failures: u32,
    pub max_repeats: u32,
    /// The limit for a step that waits for something.
    pub max_polls: u32,
    /// The limit on going back to files that had failed.
    pub max_returns: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_failures: 3, max_repeats: 5, max_polls: 120, max_returns: 2 }
    }
}

/// How much the caller can tell of each step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Knowledge {
    /// Only calls and errors, so nothing can show progress.
    Calls,
    Results,
}

/// What is remembered of a run. It is stored between steps, so the names and the order of its fields, and of the
/// fields of the types in it, must stay.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Detector {
    /// One lane for each subagent, the latest last.
    lanes: Vec<Lane>,
    /// The changes and trees that have been seen. One that has not is progress.
    seen: Vec<u64>,
    #[serde(rename = "marks")]
    edits: EditLog,
    /// Each failure's tree and fingerprint, the latest last.
    failing_states: Vec<(u64, u64)>,
    /// How many times the files have gone back to a failing state since the last new tree.
    returns: u32,
}

/// What is remembered of one agent or subagent.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Lane {
    agent: u64,
    /// Its last steps, the latest first.
    recent: Vec<Recent>,
    /// For each period, how many steps running have equalled the one that far back.
    streaks: [u32; LONGEST_CYCLE],
    /// How many steps running have been the same call, whatever came of it.
    same_calls: u32,
    failures: Vec<Failure>,
    last_at_ms: Option<i64>,
    just_waited: bool,
    /// Stored apart, by `Detector::to_bytes`.
    #[serde(skip)]
    attempt: Attempt,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Recent {
    #[serde(rename = "print")]
    fingerprint: u64,
    call: u64,
    tool: String,
    failed: bool,
    /// How often it may repeat, if it is waiting for something.
    patience: u32,
}

/// One way of failing, and how often it has happened.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Failure {
    key: u64,
    /// The call that failed, or `None` for the edits of one file, whatever their text.
    call: Option<u64>,
    times: u32,
}

/// A step reduced to what the rules compare.
struct Observed {
    kind: Kind,
    agent: u64,
    /// The digest of the call alone.
    call: u64,
    /// The digest of the call, of what came back and of the tree.
    fingerprint: u64,
    /// The error, less what is volatile.
    error: Option<String>,
    edit: Option<Edit>,
    tree: Option<u64>,
}

impl Observed {
    fn of(step: &Step, knowledge: Knowledge) -> Self {
        let kind = step.kind();
        let call = step.call();
        let error = step.normalised_error();
        let edit = if kind == Kind::Edit { Some(Edit::of(step)) } else { None };
        // Where calls succeed and results are known, an id or a time in the arguments is what they are about.
        let exact_call = match &edit {
            _ if error.is_some() => call,
            Some(edit) => edit.id,
            None if knowledge == Knowledge::Results => step.call_at(Depth::Light),
            None => call,
        };
        let call_text = exact_call.to_string();
        let files = step.tree.as_deref().unwrap_or_default();
        let fingerprint = match (&error, &step.result) {
            (Some(error), _) => digest(&[&call_text, error, "error", files]),
            (None, Some(result)) => digest(&[&call_text, &normalise::reply(result), "", files]),
            (None, None) => digest(&[&call_text, "", "", files]),
        };
        let agent = step.agent.as_deref().map_or(0, |agent| digest(&[agent]));
        let tree = step.tree.as_deref().map(|tree| digest(&["tree", tree]));
        Self { kind, agent, call, fingerprint, error, edit, tree }
    }

    fn failed(&self) -> bool {
        self.error.is_some()
    }

    /// The digest of the change that it may have made. One that failed, looked or waited made none.
    fn change(&self) -> Option<u64> {
        if self.failed() || matches!(self.kind, Kind::Look | Kind::Wait) {
            return None;
        }
        Some(self.edit.as_ref().map_or(self.fingerprint, |edit| edit.id))
    }
}

/// How often a rule has been met, and at what count that is a loop.
struct Count {
    rule: Rule,
    times: u32,
    limit: u32,
}

impl Detector {
    /// Takes in the next step, and returns the loop that it completes, if any.
    pub fn observe(&mut self, step: &Step, knowledge: Knowledge, limits: Limits) -> Option<Loop> {
        let observed = Observed::of(step, knowledge);
        let knows_results = knowledge == Knowledge::Results;
        let attempt = &mut self.lane(observed.agent).attempt;
        attempt.go_on_with(step.message.as_deref().map(|message| digest(&[message])));
        if attempt.repeats(observed.fingerprint) {
            return None;
        }

        let is_new_change = observed.change().is_some_and(|change| self.note_if_new(change));
        let is_new_tree = observed.tree.is_some_and(|tree| self.note_if_new(tree));
        if is_new_change || is_new_tree {
            self.clear_suspicion(knows_results, observed.agent);
        }
        if is_new_tree {
            self.returns = 0;
        }
        let undo = self.count_undone_edit(&observed, is_new_change);
        let returns = self.count_return(&observed);

        let lane = self.lane(observed.agent);
        let patience = lane.add(step, &observed, limits);
        let leeway = if knows_results { patience } else { 0 };
        let failures = lane.count_failed_call(&observed);
        let failed_edits = lane.count_failed_edit(step, &observed);
        let repeats = if knows_results { lane.streaks[0] + 1 } else { lane.same_calls };
        let counts = [
            Count { rule: Rule::SameFailure, times: failures, limit: limits.max_failures.max(leeway) },
            Count { rule: Rule::FailedEdits, times: failed_edits, limit: limits.max_failures + 1 },
            undo,
            Count { rule: Rule::SameTree, times: returns, limit: limits.max_returns },
            Count { rule: Rule::SameCall, times: repeats, limit: limits.max_repeats.max(leeway) },
        ];
        match counts.into_iter().find(|count| count.times >= count.limit) {
            Some(count) => Some(lane.loop_of(count, 1)),
            None => lane.cycle(limits),
        }
    }

    /// The attempts follow the rest, so bytes that were stored with none are still read whole.
    pub(super) fn to_bytes(&self) -> postcard::Result<Vec<u8>> {
        let attempts: Vec<&Attempt> = self.lanes.iter().map(|lane| &lane.attempt).collect();
        postcard::to_allocvec(&(self, attempts))
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (mut detector, rest): (Self, _) = postcard::take_from_bytes(bytes).ok()?;
        let attempts: Vec<Attempt> = postcard::from_bytes(rest).unwrap_or_default();
        for (lane, attempt) in detector.lanes.iter_mut().zip(attempts) {
            lane.attempt = attempt;
        }
        Some(detector)
    }

    /// Remembers a change or a tree, and says whether it is new.
    fn note_if_new(&mut self, digest: u64) -> bool {
        let known = take(&mut self.seen, |seen| *seen == digest);
        remember(&mut self.seen, digest, REMEMBERED);
        known.is_none()
    }

    /// Forgets failures and streaks after progress, in every lane, since subagents share their files.
    ///
    /// Where only calls are known, the API's two rules hold whatever comes between.
    fn clear_suspicion(&mut self, knows_results: bool, own_agent: u64) {
        for lane in &mut self.lanes {
            lane.failures.retain(|failure| failure.call.is_some() && !knows_results);
            // In its own lane the new step breaks any streak, and may be the first of a cycle.
            if knows_results && lane.agent != own_agent {
                lane.streaks = Default::default();
                lane.recent.clear();
            }
        }
    }

    /// Counts how often the step's edit has been made, and undone between.
    fn count_undone_edit(&mut self, observed: &Observed, is_new_change: bool) -> Count {
        self.edits.note_step(observed.kind, observed.failed());
        match &observed.edit {
            Some(edit) if !observed.failed() => {
                let made = self.edits.note_edit(edit, is_new_change);
                Count { rule: Rule::Undo, times: made.times, limit: made.limit }
            }
            _ => Count { rule: Rule::Undo, times: 0, limit: 1 },
        }
    }

    /// Counts how many times running the files have gone back to an earlier failing state. It is 0 if this step is
    /// no such return.
    fn count_return(&mut self, observed: &Observed) -> u32 {
        let Some(tree) = observed.tree else { return 0 };
        if !observed.failed() {
            return 0;
        }
        let state = (tree, observed.fingerprint);
        let last_time = self.failing_states.iter().rposition(|earlier| *earlier == state);
        let is_back =
            last_time.is_some_and(|place| self.failing_states[place..].iter().any(|(between, _)| *between != tree));
        remember(&mut self.failing_states, state, REMEMBERED / 2);
        if !is_back {
            return 0;
        }
        self.returns += 1;
        self.returns
    }

    /// Finds or starts an agent's lane, and makes it the latest.
    fn lane(&mut self, agent: u64) -> &mut Lane {
        let known = take(&mut self.lanes, |lane| lane.agent == agent);
        remember(&mut self.lanes, known.unwrap_or(Lane { agent, ..Lane::default() }), MAX_LANES);
        let last = self.lanes.len() - 1;
        &mut self.lanes[last]
    }
}

impl Lane {
    /// Adds a step, and returns its patience.
    fn add(&mut self, step: &Step, observed: &Observed, limits: Limits) -> u32 {
        let Observed { kind, call, fingerprint, .. } = *observed;
        let patience = self.patience(step, kind, limits);
        self.last_at_ms = step.at_ms;
        self.just_waited = kind == Kind::Wait;

        for (back, streak) in self.streaks.iter_mut().enumerate() {
            let is_same = self.recent.get(back).is_some_and(|earlier| earlier.fingerprint == fingerprint);
            *streak = if is_same { streak.saturating_add(1) } else { 0 };
        }
        let is_same_call = self.recent.first().is_some_and(|last| last.call == call);
        self.same_calls = if is_same_call { self.same_calls.saturating_add(1) } else { 1 };
        self.recent
            .insert(0, Recent { fingerprint, call, tool: step.tool_name(), failed: observed.failed(), patience });
        self.recent.truncate(LONGEST_CYCLE);
        patience
    }

    /// How often the next step may repeat because it is waiting for something, or 0 if it is not.
    fn patience(&self, step: &Step, kind: Kind, limits: Limits) -> u32 {
        if step.says_not_yet() {
            return limits.max_polls;
        }
        let gap_ms = match (step.at_ms, self.last_at_ms) {
            (Some(now), Some(then)) => now.saturating_sub(then),
            _ => 0,
        };
        let waits = self.just_waited || kind == Kind::Wait;
        match step.error {
            None if waits || gap_ms >= POLLING_GAP_MS => limits.max_polls,
            // Such as trying a server that is starting.
            Some(_) if waits => limits.max_failures * 4,
            _ => 0,
        }
    }

    /// Counts how often the call has failed this way. Once it succeeds, its failures are forgotten.
    fn count_failed_call(&mut self, observed: &Observed) -> u32 {
        let call = Some(observed.call);
        if !observed.failed() {
            self.failures.retain(|failure| failure.call != call);
            return 0;
        }
        self.count_failure(observed.fingerprint, call)
    }

    /// Counts how often edits of the step's file have failed with its error, whatever their text.
    fn count_failed_edit(&mut self, step: &Step, observed: &Observed) -> u32 {
        let (Some(edit), Some(error)) = (&observed.edit, &observed.error) else { return 0 };
        let key = digest(&[&step.tool, &edit.file.to_string(), &without_quoted_arguments(step, error)]);
        if self.attempt.repeats(key) {
            return 0;
        }
        self.count_failure(key, None)
    }

    fn count_failure(&mut self, key: u64, call: Option<u64>) -> u32 {
        let known = take(&mut self.failures, |failure| failure.key == key);
        let times = known.map_or(1, |failure| failure.times.saturating_add(1));
        remember(&mut self.failures, Failure { key, call, times }, REMEMBERED);
        times
    }

    /// Finds the shortest cycle that has gone round too often.
    ///
    /// It does so only as a round is completed, so that a warning leaves a whole round in which to heed it.
    fn cycle(&self, limits: Limits) -> Option<Loop> {
        for period in 2..=self.recent.len() {
            let streak = self.streaks[period - 1];
            let rounds = streak / period as u32 + 1;
            let limit = limit_on_rounds(&self.recent[..period], limits);
            if rounds >= limit && streak.is_multiple_of(period as u32) {
                return Some(self.loop_of(Count { rule: Rule::Cycle, times: rounds, limit }, period));
            }
        }
        None
    }

    /// The loop that the last `period` steps make.
    fn loop_of(&self, Count { rule, times, limit }: Count, period: usize) -> Loop {
        let (tools, calls) = self.recent.iter().take(period).rev().map(|step| (step.tool.clone(), step.call)).unzip();
        Loop { rule, times, tools, calls, is_new: times == limit }
    }
}

/// How many rounds of these steps make a loop: at least three, and more if one of them is waiting.
fn limit_on_rounds(steps: &[Recent], limits: Limits) -> u32 {
    let any_failed = steps.iter().any(|step| step.failed);
    let usual = if any_failed { limits.max_failures } else { limits.max_repeats.saturating_sub(2) };
    let patience = steps.iter().map(|step| step.patience).max().unwrap_or(0);
    usual.max(3).max(patience)
}

/// The first line of an edit's error, less any of the text that the edit looked for.
fn without_quoted_arguments(step: &Step, error: &str) -> String {
    let mut line = error.lines().next().unwrap_or_default().to_owned();
    let Some(arguments) = step.args.as_object() else { return line };
    for text in arguments.values().filter_map(|value| value.as_str()) {
        if text.len() > 3 {
            line = line.replace(text, "");
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn step(tool: &str, number: usize, fails: bool) -> Step {
        Step { tool: tool.into(), args: json!({"n": number}), error: fails.then(|| "no".into()), ..Step::default() }
    }

    fn first_loop(steps: &[Step], knowledge: Knowledge, limits: Limits) -> Option<usize> {
        let mut detector = Detector::default();
        // Between steps the history keeps it as bytes. A run's journal keeps it as JSON, and its steps are from no message.
        let mut observe = |step: &Step| {
            if step.message.is_none() {
                detector = serde_json::from_value(json!(detector)).unwrap();
            }
            detector = Detector::from_bytes(&detector.to_bytes().unwrap()).unwrap();
            detector.observe(step, knowledge, limits)
        };
        steps.iter().position(|step| observe(step).is_some()).map(|place| place + 1)
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 48, ..crate::seeded() })]

        #[test]
        fn the_two_rules_fire_exactly_at_their_limits(max_failures in 2..=20_u32, max_repeats in 3..=50_u32) {
            let limits = Limits { max_failures, max_repeats, ..Limits::default() };
            let apart: Vec<Step> = (0..40).flat_map(|number| [step("get", 0, true), step("put", number, false)]).collect();
            prop_assert_eq!(first_loop(&apart, Knowledge::Calls, limits), Some(max_failures as usize * 2 - 1));
            prop_assert_eq!(first_loop(&vec![step("get", 0, false); 60], Knowledge::Calls, limits), Some(max_repeats as usize));
        }

        #[test]
        fn any_cycle_is_found_at_its_third_round_whatever_came_before(period in 2..=6_usize, lead in 0..9_usize) {
            let steps: Vec<Step> = (100..100 + lead).chain((0..period).cycle().take(40)).map(|number| step("get", number, false)).collect();
            prop_assert_eq!(first_loop(&steps, Knowledge::Results, Limits::default()), Some(lead + 3 * period));
        }

        #[test]
        fn a_new_edit_after_every_few_steps_is_never_a_loop(rounds in prop::collection::vec(prop::collection::vec((0..2_usize, any::<bool>()), 0..3), 1..20)) {
            let round = |(number, steps): (usize, &Vec<(usize, bool)>)| {
                steps.iter().map(|(call, fails)| step("test", *call, *fails)).chain([step("edit", number, false)]).collect::<Vec<_>>()
            };
            let steps: Vec<Step> = rounds.iter().enumerate().flat_map(round).collect();
            prop_assert_eq!(first_loop(&steps, Knowledge::Results, Limits::default()), None);
        }
    }

    #[test]
    fn one_message_is_one_attempt() {
        let in_message = |message: usize, step: Step| Step { message: Some(message.to_string()), ..step };
        let first = |steps: Vec<Step>| first_loop(&steps, Knowledge::Results, Limits::default());
        let failed_edits = |messages: usize| {
            (0..messages * 4).map(|number| in_message(number / 4, step("edit", number, true))).collect()
        };
        assert_eq!(first(failed_edits(3)), None);
        assert_eq!(first(failed_edits(4)), Some(13));

        let same_calls = |each: usize| (0..40).map(|number| in_message(number / each, step("get", 0, true))).collect();
        assert_eq!(first(same_calls(1)), Some(3));
        assert_eq!(first(same_calls(6)), Some(13));
        assert_eq!(first(same_calls(40)), Some(19), "one id for every message only delays it");
    }

    #[test]
    fn a_detector_that_was_stored_with_no_attempts_goes_on_counting() {
        let mut detector = Detector::default();
        let fail =
            |detector: &mut Detector| detector.observe(&step("get", 0, true), Knowledge::Results, Limits::default());
        fail(&mut detector);
        fail(&mut detector);
        let mut stored = Detector::from_bytes(&postcard::to_allocvec(&detector).unwrap()).unwrap();
        assert!(fail(&mut stored).is_some());
    }

    #[test]
    fn its_memory_is_bounded() {
        let mut detector = Detector::default();
        let mut size_after = |steps: std::ops::Range<usize>| {
            for number in steps {
                let step = Step {
                    agent: Some((number / 3).to_string()),
                    tree: Some(number.to_string()),
                    ..step("edit", number, number % 2 == 0)
                };
                detector.observe(&step, Knowledge::Calls, Limits::default());
            }
            json!(detector).to_string().len()
        };
        let early = size_after(0..300);
        assert!(size_after(300..3000) < early + early / 10);
    }
}
