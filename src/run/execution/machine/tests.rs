//! The machine's decisions, with scripted results in place of agents, checks and git.

use proptest::prelude::*;

use super::*;
use crate::agent::{CriterionOpinion, Opinion, Thresholds};
use crate::base::code::Code;
use crate::base::error::{Error, Exit};
use crate::base::ids::{CommitId, RunId, TreeId};
use crate::base::paths::RepoPath;
use crate::breaker::{Mode, Rule};
use crate::proof::judge::Proof;
use crate::proof::judge::{Cause, Feedback, Links};
use crate::proof::judge::{Green, Judgement, Verdict};
use crate::proof::rules::{Flag, FlagKind};
use crate::remote::outside_gate::{Binding, GateOutcome, GateVerdict};
use crate::run::planning::budget::Refusal;
use crate::run::planning::steps::{Part, Rework, Step, StepAction};
use crate::run::status::journal::{Journal, Next};
use crate::run::steps::catch_up::Restacked;
use crate::run::steps::implement::{AgentFault, AgentTurn, FaultKind};
use crate::run::steps::review::{ReviewAnswer, ReviewTurn};
use crate::spec::{Risk, SpecId};
use crate::store::record::RunOutcome;

fn work(id: &str) -> Step {
    Step::new(id, StepAction::Work(Part::default()))
}

fn judge() -> Step {
    Step::new("the checks", StepAction::Judge)
}

fn review() -> Step {
    Step::new("review", StepAction::Review(Part::default()))
}

fn gate(required: bool) -> Step {
    let gate = serde_json::json!({
        "id": "audit",
        "endpoint": {"url": "https://gate.example.invalid", "secret_env": "SECRET"},
        "required": required,
    });
    Step::new("audit", StepAction::Gate(serde_json::from_value(gate).unwrap()))
}

/// That of `run --accept` on a low-risk spec.
fn facts(steps: Vec<Step>) -> RunFacts {
    RunFacts {
        id: SpecId::parse("a").unwrap(),
        risk: Risk::Low,
        is_manual: false,
        steps,
        base: CommitId::new("base"),
        stacked_on: Vec::new(),
        may_call_agent: true,
        builders: vec!["first".parse().unwrap()],
        iterations: 5,
        most_iterations: u32::MAX,
        writes_tests: false,
        gap_rounds: 0,
        breaker_mode: Mode::Halt,
        thresholds: Thresholds::default(),
        after_green: AfterGreen::Accept,
    }
}

fn new_journal() -> Journal {
    let mut journal = Journal::default();
    journal.record.candidate.base = CommitId::new("base");
    journal
}

fn tip(name: &str) -> Tip {
    Tip { commit: CommitId::new(name), tree: TreeId::new(name) }
}

fn turn() -> AgentTurn {
    AgentTurn {
        is_out_of_service: false,
        notes: String::new(),
        lessons: Vec::new(),
        links: Links::Absent,
        last_words: None,
        question: None,
        loops: Vec::new(),
        ending: Ok(None),
    }
}

fn faulty(kind: FaultKind, message: &str) -> AgentTurn {
    AgentTurn { ending: Ok(Some(AgentFault { kind, message: message.into() })), ..turn() }
}

/// `commit` is where the agent's work took the branch, if anywhere.
fn implemented(turn: AgentTurn, commit: Option<&str>) -> StepResult {
    let work = Ok(WorkTaken { moved_to: commit.map(tip), records_touched: Vec::new() });
    StepResult::Implemented { turn, work, out_of_funds: None }
}

fn hand_edited(commit: &str) -> HandEdited {
    HandEdited { moved_to: tip(commit), edits: CommitId::new(commit), editor: "human".into() }
}

fn judged(verdict: Verdict) -> StepResult {
    StepResult::Judged(Judgement { receipts: Vec::new(), verdict })
}

fn green(proof: Option<Proof>, flags: Vec<Flag>) -> StepResult {
    judged(Verdict::Green(Green { proof, flags, checked_afresh: true, ..Green::default() }))
}

fn proven() -> StepResult {
    green(Some(Proof::BaseRed), Vec::new())
}

fn red() -> StepResult {
    judged(Verdict::Red(Feedback::new(Cause::Checks, "`test` failed", Vec::new())))
}

fn a_flag() -> Flag {
    Flag::new(FlagKind::TestChanged, "a test was changed")
}

fn reviewed(met: bool, confidence: f64) -> StepResult {
    let criteria = vec![CriterionOpinion { number: 1, met, evidence: "seen".into() }];
    let answer = Ok(ReviewAnswer::Opinion(Opinion { criteria, confidence, summary: String::new() }));
    StepResult::Reviewed(ReviewTurn { loops: Vec::new(), answer })
}

fn ruled(verdict: GateOutcome) -> StepResult {
    let binding =
        Binding { gate: "audit".into(), run_id: RunId::new("r"), fence: 1, tree: TreeId::new("t"), nonce: "n".into() };
    StepResult::GateAnswered(Ok(GateVerdict { binding, verdict, message: "no".into(), issued_at: String::new() }))
}

fn unverified() -> StepResult {
    StepResult::GateAnswered(Err(Error::refused(Code::GateUnverified, "no answer")))
}

/// The uneventful answer to an action that is only bookkeeping.
fn routine(action: &Action) -> Option<StepResult> {
    match action {
        Action::ReadBranch => Some(StepResult::BranchAt(tip("base"))),
        Action::TakeLeftWork => Some(StepResult::LeftWork(None)),
        Action::TakeHandEdits => Some(StepResult::HandEdits(None)),
        Action::Restack => Some(StepResult::Restacked(None)),
        Action::MoveBranch(commit) => Some(StepResult::BranchAt(tip(commit.as_str()))),
        Action::GoBackTo(commit) => Some(StepResult::BranchAt(tip(&format!("back to {commit}")))),
        Action::AskBudget => Some(StepResult::Budget(None)),
        Action::NoteHandEdits { .. }
        | Action::Save
        | Action::SendBack { .. }
        | Action::Preflight
        | Action::HandOver(_)
        | Action::Settle(_) => Some(StepResult::Done),
        _ => None,
    }
}

/// Whether a result is of the kind that answers an action.
fn answers(result: &StepResult, action: &Action) -> bool {
    routine(action).is_none_or(|usual| std::mem::discriminant(&usual) == std::mem::discriminant(result))
}

struct Played {
    state: RunState,
    ending: Ending,
    /// The steps that were taken, such as `work@0 judge`.
    steps: String,
    /// What was recorded, if it was green.
    outcome: Option<RunOutcome>,
}

/// Gives each scripted result to the first action that it can answer, and a routine one to every other.
fn play_from(facts: &RunFacts, journal: &Journal, script: impl IntoIterator<Item = StepResult>) -> Played {
    let mut script = script.into_iter().peekable();
    let mut state = RunState::from_journal(journal);
    let mut action = FIRST_ACTION;
    let mut steps = Vec::new();
    let mut outcome = None;
    loop {
        match action {
            Action::Finish(ending) => {
                assert!(script.next().is_none(), "the run ended early: {ending:?}");
                return Played { state, ending, steps: steps.join(" "), outcome };
            }
            Action::Settle(Ok(green)) => outcome = Some(green.outcome),
            Action::Implement { place } => steps.push(format!("work@{place}")),
            Action::Judge => steps.push("judge".into()),
            Action::Review { .. } => steps.push("review".into()),
            Action::AskGate(_) => steps.push("gate".into()),
            _ => {}
        }
        let result = script.next_if(|result| answers(result, &action)).or_else(|| routine(&action));
        (state, action) = next(facts, state, result.unwrap_or_else(|| panic!("nothing answers {action:?}")));
    }
}

fn play(facts: &RunFacts, script: impl IntoIterator<Item = StepResult>) -> Played {
    play_from(facts, &new_journal(), script)
}

impl Played {
    #[track_caller]
    fn stopped(&self, code: Code, message: &str) {
        let Ending::Stopped(error) = &self.ending else { panic!("it ended as {:?}", self.ending) };
        assert_eq!((&error.code, error.message.as_str()), (&code, message));
    }

    #[track_caller]
    fn left_for_a_person(&self, because: &str) {
        assert!(matches!(&self.ending, Ending::LeftForPerson(why) if why == because), "{:?}", self.ending);
    }
}

#[test]
fn a_red_goes_back_to_the_agent_as_a_false_claim_and_proven_work_is_accepted() {
    let script = [implemented(turn(), Some("1")), red(), implemented(turn(), Some("2")), proven()];
    let played = play(&facts(vec![work("w"), judge()]), script);
    assert_eq!(played.steps, "work@0 judge work@0 judge");
    assert!(matches!(played.ending, Ending::Accept));
    assert_eq!(played.outcome, Some(RunOutcome::Proven));
    let record = played.state.record;
    assert_eq!((record.iterations, record.false_claims, record.candidate.commit.as_str()), (2, 1, "2"));
}

#[test]
fn work_that_is_flagged_unproven_or_risky_is_left_for_a_person() {
    let mut facts = facts(vec![work("w"), judge()]);
    let done = || implemented(turn(), Some("1"));
    play(&facts, [done(), green(Some(Proof::BaseRed), vec![a_flag()])]).left_for_a_person("it is flagged");
    play(&facts, [done(), green(None, Vec::new())]).left_for_a_person("it is unproven");
    facts.risk = Risk::Medium;
    play(&facts, [done(), proven()]).left_for_a_person("its risk is medium");
}

#[test]
fn green_work_is_published_only_if_it_changed_something() {
    let facts = RunFacts { after_green: AfterGreen::Publish, ..facts(vec![work("w"), judge()]) };
    let ending_after = |commit| play(&facts, [implemented(turn(), commit), green(None, Vec::new())]).ending;
    assert!(matches!(ending_after(Some("1")), Ending::Publish));
    assert!(matches!(ending_after(None), Ending::NothingToPublish));
}

#[test]
fn the_same_failure_on_an_unchanged_tree_halts_the_run() {
    let script = [implemented(turn(), Some("1")), red(), implemented(turn(), None), red()];
    let played = play(&facts(vec![work("w"), judge()]), script);
    played.stopped(Code::Halted, "the same failure twice on an unchanged tree: `test` failed");
}

#[test]
fn an_agent_that_fails_twice_has_failed_and_has_claimed_nothing() {
    let crash = || implemented(faulty(FaultKind::Other, "exit 1"), None);
    let played = play(&facts(vec![work("w"), judge()]), [crash(), red(), crash(), red()]);
    played.stopped(Code::AgentFailed, "the agent failed twice and changed nothing: exit 1");
    assert_eq!(played.state.record.false_claims, 0);
}

#[test]
fn going_back_to_files_that_failed_halts_the_run_unless_the_breaker_only_watches() {
    let there_and_back = || ["1", "2", "1"].into_iter().flat_map(|commit| [implemented(turn(), Some(commit)), red()]);
    let mut facts = facts(vec![work("w"), judge()]);
    play(&facts, there_and_back()).stopped(Code::Halted, "it went back to files that had failed before: `test` failed");

    facts.breaker_mode = Mode::Watch;
    let played = play(&facts, there_and_back().chain([implemented(turn(), Some("3")), proven()]));
    assert!(matches!(played.ending, Ending::Accept));
    let found = &played.state.record.loops[0];
    assert_eq!((found.rule, found.iteration, found.halt), (Rule::SameTree, 3, false));
}

#[test]
fn an_agent_may_be_stopped_in_one_loop_but_not_in_two() {
    let looped = |reason, commit| implemented(faulty(FaultKind::Looped, reason), Some(commit));
    let played = play(&facts(vec![work("w"), judge()]), [looped("first", "1"), red(), looped("second", "2"), red()]);
    played.stopped(Code::Halted, "a second loop: second");
}

#[test]
fn a_spent_budget_starts_no_agent_and_names_the_last_failure() {
    let spent = StepResult::Budget(Some(Refusal::Final(Error::new(Exit::Budget, Code::Budget, "it is spent"))));
    let played = play(&facts(vec![work("w"), judge()]), [implemented(turn(), Some("1")), red(), spent]);
    played.stopped(Code::Budget, "it is spent; `test` failed");
    assert_eq!(played.steps, "work@0 judge");
}

#[test]
fn an_interrupted_agent_keeps_its_work_and_notes_and_costs_no_iteration() {
    let cut_short = AgentTurn { notes: "half done".into(), ending: Err(Error::interrupted(2)), ..turn() };
    let played = play(&facts(vec![work("w"), judge()]), [implemented(cut_short, Some("1"))]);
    played.stopped(Code::Interrupted, "interrupted");
    let state = played.state;
    assert_eq!((state.notes.as_str(), state.record.candidate.commit.as_str()), ("half done", "1"));
    assert_eq!((state.record.iterations, state.next), (0, Next::Implement));
}

#[test]
fn a_question_and_an_agent_that_never_started_each_stop_the_run_before_any_check() {
    let facts = facts(vec![work("w"), judge()]);
    let asked = play(&facts, [implemented(AgentTurn { question: Some("Which?".into()), ..turn() }, None)]);
    asked.stopped(Code::NeedsHuman, "the agent asks: Which?");
    assert_eq!(asked.state.question.as_deref(), Some("Which?"));
    let missing = play(&facts, [implemented(faulty(FaultKind::DidNotStart, "exit 127"), None)]);
    missing.stopped(Code::NoAgent, "the agent did not start: exit 127");
}

#[test]
fn a_reviewer_sends_work_back_twice_and_no_more() {
    let rounds = ["1", "2", "3"]
        .into_iter()
        .flat_map(|commit| [implemented(turn(), Some(commit)), proven(), reviewed(false, 0.9)]);
    let played = play(&facts(vec![work("w"), judge(), review()]), rounds);
    let Ending::Stopped(error) = played.ending else { panic!("it ended as {:?}", played.ending) };
    assert!(error.message.starts_with("after 2 reworks, the reviewer sent it back. "), "{error}");
}

#[test]
fn an_unsure_reviewer_flags_the_work_and_one_that_cannot_judge_asks_for_a_person() {
    let facts = facts(vec![work("w"), judge(), review()]);
    let with_confidence =
        |confidence| play(&facts, [implemented(turn(), Some("1")), proven(), reviewed(true, confidence)]);
    assert!(matches!(with_confidence(0.9).ending, Ending::Accept));
    with_confidence(0.7).left_for_a_person("it is flagged");
    with_confidence(0.1).stopped(Code::NeedsHuman, "its checks are green, but the reviewer could not judge it");
}

#[test]
fn a_required_gate_must_pass_and_any_other_only_flags() {
    let up_to_the_gate = |commit| [implemented(turn(), Some(commit)), proven()].into_iter();
    let required = facts(vec![work("w"), judge(), gate(true)]);
    let mended = up_to_the_gate("1")
        .chain([ruled(GateOutcome::Fail)])
        .chain(up_to_the_gate("2"))
        .chain([ruled(GateOutcome::Pass)]);
    let played = play(&required, mended);
    assert!(matches!(played.ending, Ending::Accept));
    assert_eq!(played.state.record.gates.len(), 1);
    play(&required, up_to_the_gate("1").chain([unverified()])).stopped(Code::GateUnverified, "no answer");

    let optional = facts(vec![work("w"), judge(), gate(false)]);
    for answer in [ruled(GateOutcome::Fail), unverified()] {
        play(&optional, up_to_the_gate("1").chain([answer])).left_for_a_person("it is flagged");
    }
}

#[test]
fn work_goes_back_to_the_step_that_is_named_else_to_the_nearest_agent() {
    let steps_taken = |judge, commits_after_the_red: &[&str]| {
        let before = [implemented(turn(), Some("1")), implemented(turn(), Some("2")), red()];
        let after = commits_after_the_red.iter().map(|commit| implemented(turn(), Some(commit)));
        play(&facts(vec![work("plan"), work("build"), judge]), before.into_iter().chain(after).chain([proven()])).steps
    };
    assert_eq!(steps_taken(judge(), &["3"]), "work@0 work@1 judge work@1 judge");
    let to_plan = Step { rework: Some(Rework { reject_to: "plan".into(), max_reworks: 1 }), ..judge() };
    assert_eq!(steps_taken(to_plan, &["3", "4"]), "work@0 work@1 judge work@0 work@1 judge");
}

#[test]
fn a_resumed_run_is_judged_again_whatever_its_journal_says() {
    let mut journal = new_journal();
    let facts = facts(vec![work("w"), judge()]);
    play(&facts, [implemented(turn(), Some("1")), proven()]).state.store_in(&mut journal);
    assert_eq!(journal.record.candidate.proof, Some(Proof::BaseRed));
    let played = play_from(&facts, &journal, [StepResult::BranchAt(tip("1")), green(None, Vec::new())]);
    assert_eq!((played.steps.as_str(), played.outcome), ("judge", Some(RunOutcome::Unproven)));
}

#[test]
fn a_conflict_with_the_new_base_goes_to_the_agent_or_ends_a_run_that_has_none() {
    let conflict = || {
        StepResult::Restacked(Some(Restacked { commit: CommitId::new("m"), conflicts: vec![RepoPath::new("a.rs")] }))
    };
    let mut journal = new_journal();
    journal.next = Next::Judge;
    let mut facts = RunFacts { base: CommitId::new("new"), ..facts(vec![work("w"), judge()]) };
    let played = play_from(&facts, &journal, [conflict(), implemented(turn(), Some("1")), proven()]);
    assert_eq!((played.steps.as_str(), played.state.record.candidate.base.as_str()), ("work@0 judge", "new"));

    facts.may_call_agent = false;
    let played = play_from(&facts, &journal, [conflict()]);
    played.stopped(Code::NeedsAgent, "it conflicts with its new base in a.rs");
    assert_eq!(played.state.record.candidate.commit.as_str(), "base");
    play_from(&facts, &journal, [red()]).stopped(Code::NeedsAgent, "`test` failed");
}

#[test]
fn who_edited_the_candidate_stays_on_record_when_the_trace_cannot_be_written() {
    let facts = facts(vec![work("w"), judge()]);
    let mut state = RunState::from_journal(&new_journal());
    let mut action = FIRST_ACTION;
    let disk_full = StepResult::Failed(Error::failed(Code::Io, "the disk is full"));
    for result in [
        StepResult::BranchAt(tip("1")),
        StepResult::LeftWork(None),
        StepResult::HandEdits(Some(hand_edited("2"))),
        disk_full,
    ] {
        (state, action) = next(&facts, state, result);
    }
    assert!(matches!(action, Action::Settle(Err(_))));
    assert_eq!(state.record.candidate.commit.as_str(), "2");
    assert_eq!(state.record.candidate.edited_by, ["human"]);
}

#[test]
fn steps_that_do_not_judge_the_last_work_never_end_green() {
    let played = play(&facts(vec![judge(), work("w")]), [proven(), implemented(turn(), Some("1"))]);
    played.stopped(Code::BadRecord, "the stored plan of this run does not judge its last work");
}

/// How many kinds of result [`any_result`] gives.
const KINDS: usize = 22;

/// A result of each kind, whatever was asked. `commit` is a name that a moved branch takes.
fn any_result(kind: usize, commit: &str) -> StepResult {
    match kind % KINDS {
        0 => StepResult::Done,
        1 => StepResult::Failed(Error::failed(Code::Io, "the disk is full")),
        2 => StepResult::BranchAt(tip(commit)),
        3 => StepResult::LeftWork(Some(WorkTaken { moved_to: Some(tip(commit)), records_touched: Vec::new() })),
        4 => StepResult::HandEdits(Some(hand_edited(commit))),
        5 => StepResult::Restacked(Some(Restacked { commit: CommitId::new(commit), conflicts: Vec::new() })),
        6 => StepResult::Budget(Some(Refusal::Final(Error::new(Exit::Budget, Code::Budget, "it is spent")))),
        7 => implemented(turn(), Some(commit)),
        8 => implemented(turn(), None),
        9 => implemented(faulty(FaultKind::Looped, "a loop"), Some(commit)),
        10 => StepResult::Checked(Vec::new()),
        11 => proven(),
        12 => green(None, Vec::new()),
        13 => green(Some(Proof::OverlayRed), vec![a_flag()]),
        14 => red(),
        15 => judged(Verdict::Unfinished(Error::interrupted(2))),
        16 => reviewed(true, 0.9),
        17 => reviewed(false, 0.9),
        18 => reviewed(true, 0.1),
        19 => ruled(GateOutcome::Pass),
        20 => ruled(GateOutcome::Fail),
        _ => unverified(),
    }
}

/// Mostly a result that answers the action, so that runs get far; now and then, any at all.
fn drawn_result(action: &Action, draw: usize, commit: &str) -> StepResult {
    let one_of = |kinds: &[usize]| any_result(kinds[draw % kinds.len()], commit);
    match action {
        _ if draw.is_multiple_of(40) => any_result(draw / 40, commit),
        Action::Implement { .. } => one_of(&[7, 7, 7, 8, 9]),
        Action::RunCheck(_) => one_of(&[10]),
        Action::Judge => one_of(&[11, 11, 11, 12, 13, 14, 14, 15]),
        Action::Review { .. } => one_of(&[16, 16, 17, 18]),
        Action::AskGate(_) => one_of(&[19, 19, 20, 21]),
        Action::TakeLeftWork if draw.is_multiple_of(3) => one_of(&[3]),
        Action::TakeHandEdits if draw.is_multiple_of(3) => one_of(&[4]),
        Action::Restack if draw.is_multiple_of(3) => one_of(&[5]),
        _ => routine(action).unwrap_or(StepResult::Done),
    }
}

/// What someone who only watches the actions and their results knows.
#[derive(Default)]
struct Witness {
    /// The judge's last word was green, and no agent has worked since.
    is_green: bool,
    is_proven_and_unflagged: bool,
    /// The commit that the judge was last asked about.
    judged_commit: Option<CommitId>,
    is_recorded_green: bool,
}

impl Witness {
    fn see(&mut self, action: &Action, result: &StepResult, state: &RunState) {
        match (action, result) {
            (Action::Judge, StepResult::Judged(Judgement { verdict: Verdict::Green(green), .. })) => {
                self.is_green = true;
                self.is_proven_and_unflagged = green.proof.is_some() && green.flags.is_empty();
                self.judged_commit = Some(state.record.candidate.commit.clone());
            }
            (Action::Judge | Action::Implement { .. } | Action::SendBack { .. }, _) => self.is_green = false,
            (Action::Settle(Ok(_)), StepResult::Done) => self.is_recorded_green = true,
            _ => {}
        }
    }
}

fn any_steps() -> impl Strategy<Value = Vec<Step>> {
    let check = Step::new("check", StepAction::Check("check".into()));
    let kinds = vec![work("w"), work("w"), judge(), judge(), judge(), review(), gate(true), gate(false), check];
    prop::collection::vec(prop::sample::select(kinds), 0..5)
}

/// A journal as any earlier run, or a hand, may have left it: even one that says that the work is proven.
fn any_journal() -> impl Strategy<Value = Journal> {
    (any::<bool>(), prop::option::of(0..6_usize), any::<bool>()).prop_map(|(next_is_judge, worker, says_proven)| {
        let mut journal = new_journal();
        journal.next = if next_is_judge { Next::Judge } else { Next::Implement };
        journal.worker = worker;
        journal.record.candidate.proof = says_proven.then_some(Proof::BaseRed);
        journal
    })
}

#[test]
fn from_any_sequence_of_results_nothing_is_accepted_that_was_not_judged_green() {
    let after_green = prop::sample::select(vec![AfterGreen::Accept, AfterGreen::Publish, AfterGreen::LeaveInReview]);
    let risk = prop::sample::select(vec![Risk::Low, Risk::Low, Risk::High]);
    let draws = prop::collection::vec(0..40 * KINDS, 60);
    let cases = (any_steps(), any_journal(), after_green, risk, prop::bool::weighted(0.8), draws);
    let accepted = std::cell::Cell::new(0);
    let config = proptest::test_runner::Config { cases: 3000, ..crate::seeded() };
    proptest!(config, |((steps, journal, after_green, risk, may_call_agent, draws) in cases)| {
        let facts = RunFacts { after_green, risk, may_call_agent, ..facts(steps) };
        let mut state = RunState::from_journal(&journal);
        let mut action = FIRST_ACTION;
        let mut witness = Witness::default();
        for (number, draw) in draws.into_iter().enumerate() {
            let result = drawn_result(&action, draw, &(number % 7).to_string());
            witness.see(&action, &result, &state);
            (state, action) = next(&facts, state, result);

            let is_judged_green = witness.is_green && witness.judged_commit.as_ref() == Some(&state.record.candidate.commit);
            match &action {
                Action::Implement { .. } | Action::Review { .. } => prop_assert!(may_call_agent),
                Action::Settle(Ok(_)) => prop_assert!(is_judged_green),
                Action::Finish(Ending::Stopped(_)) => {}
                Action::Finish(_) => prop_assert!(is_judged_green && witness.is_recorded_green),
                _ => {}
            }
            if matches!(action, Action::Finish(Ending::Accept)) {
                prop_assert!(witness.is_proven_and_unflagged && state.record.candidate.flags.is_empty());
                prop_assert_eq!((after_green, risk), (AfterGreen::Accept, Risk::Low));
                accepted.set(accepted.get() + 1);
            }
        }
    });
    assert!(accepted.get() >= 50, "only {} cases were accepted, so the property says little", accepted.get());
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn whatever_an_agent_does_in_a_round_of_gaps_the_run_ends_green_on_files_that_were_judged_so(
        rounds in 1..4_u32,
        draws in prop::collection::vec(0..12_usize, 20),
    ) {
        let facts = RunFacts { gap_rounds: rounds, ..facts(vec![work("w"), judge()]) };
        let mut state = RunState::from_journal(&new_journal());
        let mut action = FIRST_ACTION;
        let mut draws = draws.into_iter().enumerate();
        // The commit that was last green, and whether it was flagged.
        let mut last_green: Option<(CommitId, bool)> = None;
        while !matches!(action, Action::Finish(_)) {
            let in_a_round = last_green.is_some();
            let result = match &action {
                Action::AskBudget | Action::Implement { .. } | Action::Judge => {
                    let (number, draw) = draws.next().unwrap();
                    let commit = number.to_string();
                    match &action {
                        Action::AskBudget if in_a_round && draw == 0 => any_result(6, &commit),
                        Action::AskBudget => StepResult::Budget(None),
                        Action::Judge if in_a_round && draw % 3 == 0 => red(),
                        Action::Judge => {
                            let flags = Vec::from_iter((draw % 2 == 0).then(a_flag));
                            last_green = Some((state.record.candidate.commit.clone(), !flags.is_empty()));
                            let gaps = Some(Feedback::new(Cause::Gaps, "no test holds 1 line", Vec::new()));
                            judged(Verdict::Green(Green { proof: Some(Proof::OverlayRed), flags, gaps, ..Green::default() }))
                        }
                        _ if in_a_round && draw == 1 => implemented(faulty(FaultKind::SpentItsBudget, "spent"), Some(&commit)),
                        _ => any_result(if in_a_round { 7 + draw % 3 } else { 7 }, &commit),
                    }
                }
                other => routine(other).unwrap(),
            };
            (state, action) = next(&facts, state, result);
        }
        let (green, is_flagged) = last_green.unwrap();
        let tip = state.record.candidate.commit.as_str();
        prop_assert_eq!(tip.trim_start_matches("back to "), green.as_str().trim_start_matches("back to "));
        prop_assert_eq!(matches!(action, Action::Finish(Ending::Accept)), !is_flagged);
        prop_assert!(!matches!(action, Action::Finish(Ending::Stopped(_))));
        prop_assert!(state.record.iterations <= rounds + 1 && state.record.false_claims == 0);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn however_its_agents_fail_a_run_tries_each_in_turn_and_stays_under_the_ceiling(
        agents in 1..5_usize,
        iterations in 1..4_u32,
        most_iterations in 4..14_u32,
        draws in prop::collection::vec(0..4_usize, 20),
    ) {
        let builders: Vec<_> = (0..agents).map(|number| format!("agent-{number}").parse().unwrap()).collect();
        let facts = RunFacts { builders, iterations, most_iterations, ..facts(vec![work("w"), judge()]) };
        let mut state = RunState::from_journal(&new_journal());
        let mut action = FIRST_ACTION;
        let mut draws = draws.into_iter().enumerate();
        let mut called = Vec::new();
        while !matches!(action, Action::Finish(_)) {
            let result = match &action {
                Action::AskBudget => {
                    let is_spent = state.record.iterations >= iterations + state.escalation.extra_iterations;
                    let spent = Error::new(Exit::Budget, Code::Budget, "it is spent");
                    StepResult::Budget(is_spent.then_some(Refusal::OnlyIterations(spent)))
                }
                Action::Implement { .. } => {
                    called.push(state.escalation.builder);
                    let limited = Err(Error::new(Exit::Budget, Code::Limited, "it is at its limit"));
                    match draws.next().unwrap() {
                        (_, 0) => implemented(AgentTurn { is_out_of_service: true, ending: limited, ..turn() }, None),
                        (_, 1) => implemented(turn(), None),
                        (_, 2) => implemented(faulty(FaultKind::Looped, "a loop"), None),
                        (number, _) => implemented(turn(), Some(&number.to_string())),
                    }
                }
                Action::Judge => red(),
                other => routine(other).unwrap(),
            };
            (state, action) = next(&facts, state, result);
        }
        called.dedup();
        prop_assert_eq!(&called, &Vec::from_iter(0..=state.record.handovers.len()));
        prop_assert!(called.len() == agents || state.record.iterations == most_iterations);
        prop_assert!(state.record.iterations <= most_iterations.min(iterations * agents as u32));
    }
}
