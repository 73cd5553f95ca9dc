//! The one detector. It is pure, and its memory is bounded, so every step costs the same.

use serde::{Deserialize, Serialize};

use super::digest::digest;
use super::kind::Kind;
use super::normalise::Depth;
use super::step::Step;
use super::undo::{Edit, Marks};
use super::{Loop, Rule, normalise};

const LONGEST_CYCLE: usize = 6;
const REMEMBERED: usize = 64;
const MAX_LANES: usize = 32;
/// Steps this far apart are polling, whatever they are called.
const POLLING_GAP_MS: i64 = 60_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    pub max_failures: u32,
    pub max_repeats: u32,
    /// For a step that waits for something.
    pub max_polls: u32,
    pub max_returns: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_failures: 3, max_repeats: 5, max_polls: 120, max_returns: 2 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Knowledge {
    /// Only calls and errors, so nothing can show progress.
    Calls,
    Results,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Detector {
    /// One for each subagent, the latest last.
    lanes: Vec<Lane>,
    /// The changes and trees that have been seen. One that has not is progress.
    seen: Vec<u64>,
    marks: Marks,
    /// Each failure with its tree, the latest last.
    failing_states: Vec<(u64, u64)>,
    returns: u32,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Lane {
    agent: u64,
    /// The latest first.
    recent: Vec<Recent>,
    /// For each period, how many steps running have equalled the one that far back.
    streaks: [u32; LONGEST_CYCLE],
    same_calls: u32,
    failures: Vec<Failure>,
    last_at_ms: Option<i64>,
    just_waited: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Recent {
    print: u64,
    call: u64,
    tool: String,
    failed: bool,
    /// How often it may repeat, if it is waiting for something.
    patience: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Failure {
    key: u64,
    /// `None` for the edits of one file, whatever their text.
    call: Option<u64>,
    times: u32,
}

fn lane_of(step: &Step) -> u64 {
    step.agent.as_deref().map_or(0, |agent| digest(&[agent]))
}

fn remember<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.drain(..(list.len() + 1).saturating_sub(most));
    list.push(item);
}

impl Detector {
    pub fn observe(&mut self, step: &Step, knowledge: Knowledge, limits: Limits) -> Option<Loop> {
        let (kind, call, error) = (step.kind(), step.call(), step.normalised_error());
        let knows_results = knowledge == Knowledge::Results;
        let edit = (kind == Kind::Edit).then(|| Edit::of(step));
        // Where calls succeed and results are known, an id or a time in the arguments is what they are about.
        let exact_call = match &edit {
            Some(edit) if error.is_none() => edit.id,
            _ if error.is_none() && knows_results => step.call_at(Depth::Light),
            _ => call,
        };
        let outcome = error.clone().or_else(|| step.result.as_deref().map(normalise::reply)).unwrap_or_default();
        let files = step.tree.as_deref().unwrap_or_default();
        let print = digest(&[&exact_call.to_string(), &outcome, if error.is_some() { "error" } else { "" }, files]);

        let is_change = error.is_none() && !matches!(kind, Kind::Look | Kind::Wait);
        let is_novel = is_change && self.is_novel(edit.as_ref().map_or(print, |edit| edit.id));
        let tree = step.tree.as_deref().map(|tree| digest(&["tree", tree]));
        let tree_is_novel = tree.is_some_and(|tree| self.is_novel(tree));
        if is_novel || tree_is_novel {
            self.clear_suspicion(knows_results, lane_of(step));
        }
        if tree_is_novel {
            self.returns = 0;
        }
        self.marks.saw(kind, error.is_some());
        let undo = edit.as_ref().filter(|_| error.is_none()).map(|edit| self.marks.edited(edit, is_novel));
        let returns = tree.filter(|_| error.is_some()).map(|tree| self.returns_to(tree, print));

        let lane = self.lane(step);
        let patience = lane.patience(step, kind, limits);
        lane.push(Recent { print, call, tool: step.tool_name(), failed: error.is_some(), patience });
        let leeway = if knows_results { patience } else { 0 };
        let failures = lane.count_failure(error.is_some().then_some(print), Some(call));
        let failed_edits = edit.zip(error).map(|(edit, error)| {
            let key = digest(&[&step.tool, &edit.file.to_string(), &without_quoted_arguments(step, &error)]);
            lane.count_failure(Some(key), None)
        });
        let repeats = if knows_results { lane.streaks[0] + 1 } else { lane.same_calls };
        let counts = [
            (Rule::SameFailure, failures, limits.max_failures.max(leeway)),
            (Rule::FailedEdits, failed_edits.unwrap_or(0), limits.max_failures + 1),
            (Rule::Undo, undo.map_or(0, |(made, _)| made), undo.map_or(1, |(_, limit)| limit)),
            (Rule::SameTree, returns.unwrap_or(0), limits.max_returns),
            (Rule::SameCall, repeats, limits.max_repeats.max(leeway)),
        ];
        let single = counts.into_iter().find(|(_, times, limit)| times >= limit);
        single.map(|(rule, times, limit)| lane.found(rule, 1, times, limit)).or_else(|| lane.cycle(limits))
    }

    fn is_novel(&mut self, print: u64) -> bool {
        let known = self.seen.iter().position(|seen| *seen == print).map(|place| self.seen.remove(place));
        remember(&mut self.seen, print, REMEMBERED);
        known.is_none()
    }

    /// In every lane, since subagents share their files. The API's two rules hold whatever comes between.
    fn clear_suspicion(&mut self, knows_results: bool, own_lane: u64) {
        for lane in &mut self.lanes {
            lane.failures.retain(|failure| failure.call.is_some() && !knows_results);
            // In its own lane the new step breaks any streak, and may be the first of a cycle.
            if knows_results && lane.agent != own_lane {
                lane.streaks = Default::default();
                lane.recent.clear();
            }
        }
    }

    /// How many times running the files have gone back to an earlier failing state.
    fn returns_to(&mut self, tree: u64, failure: u64) -> u32 {
        let last_time = self.failing_states.iter().rposition(|state| *state == (tree, failure));
        let is_back =
            last_time.is_some_and(|place| self.failing_states[place..].iter().any(|(between, _)| *between != tree));
        remember(&mut self.failing_states, (tree, failure), REMEMBERED / 2);
        self.returns += u32::from(is_back);
        if is_back { self.returns } else { 0 }
    }

    fn lane(&mut self, step: &Step) -> &mut Lane {
        let agent = lane_of(step);
        let known = self.lanes.iter().position(|lane| lane.agent == agent).map(|place| self.lanes.remove(place));
        remember(&mut self.lanes, known.unwrap_or(Lane { agent, ..Lane::default() }), MAX_LANES);
        let last = self.lanes.len() - 1;
        &mut self.lanes[last]
    }
}

impl Lane {
    fn patience(&mut self, step: &Step, kind: Kind, limits: Limits) -> u32 {
        let gap = step
            .at_ms
            .zip(std::mem::replace(&mut self.last_at_ms, step.at_ms))
            .map_or(0, |(now, then)| now.saturating_sub(then));
        let waits = std::mem::replace(&mut self.just_waited, kind == Kind::Wait) || kind == Kind::Wait;
        match step.error {
            _ if step.says_not_yet() => limits.max_polls,
            None if waits || gap >= POLLING_GAP_MS => limits.max_polls,
            // Such as trying a server that is starting.
            Some(_) if waits => limits.max_failures * 4,
            _ => 0,
        }
    }

    fn push(&mut self, step: Recent) {
        for (back, streak) in self.streaks.iter_mut().enumerate() {
            *streak = if self.recent.get(back).is_some_and(|earlier| earlier.print == step.print) {
                streak.saturating_add(1)
            } else {
                0
            };
        }
        self.same_calls = if self.recent.first().is_some_and(|last| last.call == step.call) {
            self.same_calls.saturating_add(1)
        } else {
            1
        };
        self.recent.insert(0, step);
        self.recent.truncate(LONGEST_CYCLE);
    }

    /// With no key the call has succeeded, and its failures are forgotten.
    fn count_failure(&mut self, key: Option<u64>, call: Option<u64>) -> u32 {
        let Some(key) = key else {
            self.failures.retain(|failure| failure.call != call);
            return 0;
        };
        let known =
            self.failures.iter().position(|failure| failure.key == key).map(|place| self.failures.remove(place));
        let times = known.map_or(1, |failure| failure.times.saturating_add(1));
        remember(&mut self.failures, Failure { key, call, times }, REMEMBERED);
        times
    }

    /// Only as a round is completed, so that a warning leaves a whole round in which to heed it.
    fn cycle(&self, limits: Limits) -> Option<Loop> {
        (2..=self.recent.len()).find_map(|period| {
            let (steps, streak) = (&self.recent[..period], self.streaks[period - 1]);
            let usual = if steps.iter().any(|step| step.failed) {
                limits.max_failures
            } else {
                limits.max_repeats.saturating_sub(2)
            };
            let limit = steps.iter().map(|step| step.patience).fold(usual.max(3), u32::max);
            let rounds = streak / period as u32 + 1;
            (rounds >= limit && streak.is_multiple_of(period as u32))
                .then(|| self.found(Rule::Cycle, period, rounds, limit))
        })
    }

    fn found(&self, rule: Rule, period: usize, times: u32, limit: u32) -> Loop {
        let (tools, calls) = self.recent.iter().take(period).rev().map(|step| (step.tool.clone(), step.call)).unzip();
        Loop { rule, times, tools, calls, is_new: times == limit }
    }
}

/// The first line of an edit's error, less any of the text that the edit looked for.
fn without_quoted_arguments(step: &Step, error: &str) -> String {
    let arguments =
        step.args.as_object().into_iter().flat_map(|fields| fields.values()).filter_map(|value| value.as_str());
    let first_line = error.lines().next().unwrap_or_default().to_owned();
    arguments.filter(|text| text.len() > 3).fold(first_line, |line, text| line.replace(text, ""))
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
        // As every caller does between steps.
        let mut observe = |step| {
            detector = serde_json::from_value(json!(detector)).unwrap();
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
