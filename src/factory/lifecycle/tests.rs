//! Each way that a built-in guard passes and fails.

use tempfile::TempDir;

use super::*;
use crate::base::code::Code;
use crate::config::project;
use crate::config::project::Project;
use crate::config::settings::Acceptors;
use crate::engine::{Actor, Failure, Guard};
use crate::proof::{Receipt, Verdict};
use crate::spec::Spec;
use crate::store::queue::{Queue, State};

const READY: &str = "grill: completed\nrisk: low\nverification: make test";

fn source(id: &str, keys: &str) -> String {
    format!("---\nid: {id}\n{keys}\n---\n\n# Acceptance Criteria\n\n- It works.\n")
}

fn spec(keys: &str) -> Spec {
    Spec::parse(&source("a", keys), "a")
}

/// A project on disk, with a spec in each state that is named for that state.
struct Scratch {
    folder: TempDir,
}

impl Scratch {
    fn new() -> Self {
        let scratch = Self { folder: TempDir::new().unwrap() };
        for state in State::ALL {
            scratch.add(state, &format!("in-{state}"), READY);
        }
        scratch
    }

    fn add(&self, state: State, id: &str, keys: &str) {
        let folder = self.folder.path().join(state.folder());
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(format!("{id}.md")), source(id, keys)).unwrap();
    }

    fn queue(&self) -> Queue {
        Queue::load(&Project { root: self.folder.path().to_owned() })
    }
}

fn facts<'a>() -> Facts<'a> {
    Facts {
        caller: Caller { actor: Actor::AiAgent, inside_a_run: false },
        acceptors: Acceptors::ByRisk,
        reason: None,
        dispatched_intent: None,
        checks: Checks::NotYetRun,
        stacks: false,
        doubt: None,
        scope_violations: &[],
    }
}

fn guard(code: &Code) -> &'static Guard {
    let mut guards = DEFINITION.transitions.iter().flat_map(|transition| &transition.guards);
    guards.find(|guard| guard.id == code.as_str()).unwrap()
}

/// What the guard objects, or `None` if it passes.
fn failure(code: Code, spec: &Spec, facts: &Facts<'_>) -> Option<Failure> {
    let scratch = Scratch::new();
    let failure = judge(guard(&code), spec, &scratch.queue(), facts).unwrap().err()?;
    assert_eq!(failure.guard, code);
    Some(failure)
}

#[track_caller]
fn assert_passes(code: Code, spec: &Spec, facts: &Facts<'_>) {
    assert_eq!(failure(code, spec, facts), None);
}

#[track_caller]
fn assert_fails(code: Code, spec: &Spec, facts: &Facts<'_>, message: &str, hint: &str) {
    let failure = failure(code, spec, facts).expect("the guard passed");
    assert_eq!(failure.message, message);
    assert_eq!(failure.hint, hint);
}

#[test]
fn every_guard_of_the_definition_is_judged_and_no_other_is() {
    let scratch = Scratch::new();
    let queue = scratch.queue();
    for guard in DEFINITION.transitions.iter().flat_map(|transition| &transition.guards) {
        assert!(judge(guard, &spec(READY), &queue, &facts()).is_some(), "{}", guard.id);
    }
    let mut other = guard(&Code::Grilled).clone();
    for id in ["signed-off", "human-only"] {
        other.id = id.to_owned();
        assert_eq!(judge(&other, &spec(READY), &queue, &facts()), None);
    }
}

#[test]
fn a_new_spec_starts_in_the_inbox_and_each_state_is_a_folder() {
    assert_eq!(State::named(&DEFINITION.initial_state), Some(State::Inbox));
    let mut folders = State::ALL.map(State::folder).to_vec();
    folders.push(project::DROPPED.to_owned());
    for transition in &DEFINITION.transitions {
        assert!(folders.contains(&format!("{}/{}", project::SPECS, transition.to)), "{}", transition.id);
    }
}

const GRILL_IT: &str = "run `loop-factory grill a`";

#[test]
fn only_a_spec_whose_grill_is_passed_is_grilled() {
    assert_passes(Code::Grilled, &spec(READY), &facts());
    assert_fails(Code::Grilled, &spec("grill: required"), &facts(), "it is not grilled", GRILL_IT);
}

#[test]
fn a_spec_needs_one_criterion() {
    assert_passes(Code::HasCriteria, &spec(READY), &facts());
    let bare = Spec::parse("---\nid: a\n---\n", "a");
    assert_fails(Code::HasCriteria, &bare, &facts(), "it has no acceptance criteria", GRILL_IT);
}

#[test]
fn a_spec_needs_a_check_unless_it_is_verified_by_hand() {
    assert_passes(Code::HasCheck, &spec(READY), &facts());
    assert_passes(Code::HasCheck, &spec("verification: manual"), &facts());
    assert_fails(Code::HasCheck, &spec("risk: low"), &facts(), "it has no check", GRILL_IT);
}

#[test]
fn dependencies_are_met_when_there_are_none_or_all_are_archived() {
    assert_passes(Code::DependenciesMet, &spec(READY), &facts());
    assert_passes(Code::DependenciesMet, &spec("depends_on: [in-archive]"), &facts());
}

#[test]
fn a_spec_waits_for_its_first_open_dependency() {
    for state in State::OPEN {
        assert_fails(
            Code::DependenciesMet,
            &spec(&format!("depends_on: [in-archive, in-{state}, nowhere]")),
            &facts(),
            &format!("it waits for in-{state}, which is in {state}"),
            &format!("finish that first: `loop-factory show in-{state}`"),
        );
    }
}

#[test]
fn a_stack_may_start_from_a_dependency_in_review_but_from_none_earlier() {
    let stacking = Facts { stacks: true, ..facts() };
    assert_passes(Code::DependenciesMet, &spec("depends_on: [in-review, in-archive]"), &stacking);
    for state in [State::Inbox, State::Active] {
        let waiting = spec(&format!("depends_on: [in-review, in-{state}]"));
        let failure = failure(Code::DependenciesMet, &waiting, &stacking).unwrap();
        assert_eq!(failure.message, format!("it waits for in-{state}, which is in {state}"));
    }
}

#[test]
fn a_dependency_that_does_not_exist_is_never_met() {
    for stacks in [false, true] {
        assert_fails(
            Code::DependenciesMet,
            &spec("depends_on: [nowhere]"),
            &Facts { stacks, ..facts() },
            "it depends on `nowhere`, which does not exist",
            "correct its `depends_on`",
        );
    }
}

#[test]
fn an_intent_is_unchanged_if_none_was_recorded_or_only_other_text_differs() {
    assert_passes(Code::IntentUnchanged, &spec(READY), &facts());
    let dispatched = spec(READY).intent();
    let retitled = spec(&format!("{READY}\ntitle: Another"));
    assert_passes(Code::IntentUnchanged, &retitled, &Facts { dispatched_intent: Some(&dispatched), ..facts() });
}

#[test]
fn a_changed_intent_is_refused_with_the_parts_that_changed() {
    let dispatched = spec(READY).intent();
    assert_fails(
        Code::IntentUnchanged,
        &spec("grill: completed\nrisk: high\nverification: make lint"),
        &Facts { dispatched_intent: Some(&dispatched), ..facts() },
        "its intent changed since dispatch (checks, risk)",
        "undo the edit, or have a person run `loop-factory amend a --reason TEXT`",
    );
}

#[test]
fn a_reason_must_be_more_than_white_space() {
    assert_passes(Code::ReasonGiven, &spec(READY), &Facts { reason: Some("too slow"), ..facts() });
    for reason in [None, Some(""), Some(" \n")] {
        let facts = Facts { reason, ..facts() };
        assert_fails(Code::ReasonGiven, &spec(READY), &facts, "it needs a reason", "add `--reason TEXT`");
    }
}

#[track_caller]
fn assert_needs_a_person(spec: &Spec, facts: &Facts<'_>, message: &str) {
    assert_fails(Code::MayAccept, spec, facts, message, "ask a person to run `loop-factory archive a --accepted`");
}

#[test]
fn an_agent_may_accept_checked_work_below_high_risk() {
    assert_passes(Code::MayAccept, &spec(READY), &facts());
    assert_passes(Code::MayAccept, &spec("risk: medium\nverification: make test"), &facts());
}

#[test]
fn a_person_may_accept_anything() {
    let caller = Caller { actor: Actor::Human, inside_a_run: false };
    let facts = Facts { caller, acceptors: Acceptors::Human, doubt: Some("a candidate that is flagged"), ..facts() };
    assert_passes(Code::MayAccept, &spec("risk: high\nverification: manual"), &facts);
}

#[test]
fn nobody_accepts_from_inside_a_run() {
    for actor in [Actor::AiAgent, Actor::Human] {
        let facts = Facts { caller: Caller { actor, inside_a_run: true }, ..facts() };
        assert_needs_a_person(&spec(READY), &facts, "an agent that the factory started accepts nothing");
    }
}

#[test]
fn the_settings_can_leave_all_acceptance_to_people() {
    let facts = Facts { acceptors: Acceptors::Human, ..facts() };
    assert_needs_a_person(&spec(READY), &facts, "the settings let only a human accept");
}

#[test]
fn only_a_person_accepts_high_risk_or_manual_work() {
    let risky = spec("risk: high\nverification: make test");
    assert_needs_a_person(&risky, &facts(), "only a human accepts a high-risk spec");
    let manual = spec("risk: low\nverification: manual");
    assert_needs_a_person(&manual, &facts(), "only a human accepts a spec that is verified by hand");
}

#[test]
fn only_a_person_accepts_a_candidate_in_doubt() {
    let facts = Facts { doubt: Some("a candidate that is flagged"), ..facts() };
    assert_needs_a_person(&spec(READY), &facts, "only a human accepts a candidate that is flagged");
}

fn with_checks(checks: Checks<'_>) -> Facts<'_> {
    Facts { checks, ..facts() }
}

#[test]
fn checks_pass_when_they_are_green_or_still_to_run() {
    assert_passes(Code::ChecksGreen, &spec(READY), &with_checks(Checks::Ran(Verdict::Green)));
    assert_passes(Code::ChecksGreen, &spec(READY), &with_checks(Checks::NotYetRun));
}

#[test]
fn a_spec_with_no_check_is_never_green() {
    let hint = "add one under `verification`, then run `loop-factory amend a --reason TEXT`";
    for checks in [Checks::NotYetRun, Checks::Ran(Verdict::Green)] {
        assert_fails(Code::ChecksGreen, &spec("risk: low"), &with_checks(checks), "it has no check", hint);
    }
}

#[test]
fn a_red_check_is_refused_with_its_output_even_for_a_manual_spec() {
    let receipt: Receipt = serde_json::from_str(
        r#"{"version": 1, "spec": "a", "intent": "v1:0", "tree": "0", "check": "1", "run": "make test",
            "place": "in-place", "outcome": "failed", "exit_code": 2, "started_at": "", "duration_ms": 1500,
            "output": "no", "signature": {"algorithm": "", "key_id": "", "value": ""}}"#,
    )
    .unwrap();
    for keys in [READY, "verification: manual"] {
        assert_fails(
            Code::ChecksGreen,
            &spec(keys),
            &with_checks(Checks::Ran(Verdict::Red { number: 2, of: 3, receipt: &receipt })),
            "check 2 of 3 failed\n  make test   exit 2 after 1.5 s\n  | no",
            "fix it, then run `loop-factory verify a`",
        );
    }
}

#[test]
fn only_a_manual_spec_passes_without_receipts() {
    let facts = with_checks(Checks::Ran(Verdict::Unknown));
    assert_passes(Code::ChecksGreen, &spec("verification: manual"), &facts);
    let message = "its checks have not passed on this tree";
    assert_fails(Code::ChecksGreen, &spec(READY), &facts, message, "run `loop-factory verify a`");
}

#[test]
fn a_manual_spec_with_no_change_is_refused() {
    assert_fails(
        Code::ChecksGreen,
        &spec("verification: manual"),
        &with_checks(Checks::NothingToJudge),
        "it is verified by hand, and nothing has changed since dispatch",
        "do the work first, or add `--waive checks-green --reason TEXT`",
    );
}

#[test]
fn a_listing_gives_every_blocker_in_the_inbox_and_none_past_it() {
    let scratch = Scratch::new();
    scratch.add(State::Inbox, "raw", "depends_on: [in-review]");
    scratch.add(State::Active, "begun", "depends_on: [in-review]");
    let queue = scratch.queue();
    let codes = |id: &str, stacks: bool| -> Vec<Code> {
        blockers_if(queue.open_entry(id).unwrap(), &queue, stacks).into_iter().map(|failure| failure.guard).collect()
    };
    assert_eq!(codes("raw", false), [Code::Grilled, Code::HasCheck, Code::DependenciesMet]);
    assert_eq!(codes("raw", true), [Code::Grilled, Code::HasCheck]);
    assert!(codes("in-inbox", false).is_empty());
    assert!(codes("begun", false).is_empty());
}

#[test]
fn scope_names_the_first_change_that_it_forbids_and_counts_the_rest() {
    assert_passes(Code::Scope, &spec(READY), &facts());
    let violations = ["keys is protected".to_owned(), "b is outside the writable scope".to_owned()];
    let hint = "undo that, or have a person run `loop-factory archive a --accepted --waive scope --reason TEXT`";
    for (count, message) in
        [(1, "keys is protected"), (2, "keys is protected, and its scope forbids 1 more of its changes")]
    {
        let facts = Facts { scope_violations: &violations[..count], ..facts() };
        assert_fails(Code::Scope, &spec(READY), &facts, message, hint);
    }
}
