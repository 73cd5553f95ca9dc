//! Each question that a trace answers.

use crate::base::code::Code;
use crate::base::ids::{CommitId, RunId};
use crate::base::paths::ProjectPath;
use crate::base::text::Text;
use crate::engine::{Actor, EventKind};
use crate::store::record::{Base, Event, Signal, Trace};
use crate::store::state::State;

fn parse(content: &str) -> Trace {
    Trace::parse(ProjectPath::new("factory/events/a.jsonl"), Text::new(content))
}

fn reread(trace: &Trace) -> Trace {
    parse(&String::from_utf8(trace.encode()).unwrap())
}

/// A trace of these events, as it is read back from its file.
fn trace(events: impl IntoIterator<Item = Event>) -> Trace {
    let mut trace = parse("");
    for event in events {
        trace.push(event).unwrap();
    }
    reread(&trace)
}

fn act(signal: Signal, to: State) -> Event {
    Event { to: Some(to.to_string()), ..Event::new(EventKind::Executed, Actor::Human, signal) }
}

fn dispatch() -> Event {
    act(Signal::Dispatch, State::Active)
}

fn withdraw() -> Event {
    act(Signal::Withdraw, State::Inbox)
}

fn reject(reason: &str) -> Event {
    Event { reason: Some(reason.into()), ..act(Signal::Reject, State::Active) }
}

fn refused(event: Event) -> Event {
    Event { kind: EventKind::Blocked, to: None, ..event }
}

fn run_ended(run_id: &str) -> Event {
    Event { run_id: Some(RunId::new(run_id)), ..Event::new(EventKind::Signal, Actor::Automation, Signal::Run) }
}

fn with_intent(digest: &str, event: Event) -> Event {
    Event { intent: serde_json::from_value(serde_json::json!({"intent": digest})).unwrap(), ..event }
}

/// One line of a file, with its place in the chain and its second of the minute.
fn line(id: &str, parent: Option<&str>, second: u8, event: Event) -> String {
    let at = format!("2026-01-01T00:00:{second:02}.000Z");
    serde_json::to_string(&Event { id: id.into(), parent: parent.map(str::to_owned), at, ..event }).unwrap() + "\n"
}

fn ids<'a>(events: impl IntoIterator<Item = &'a Event>) -> Vec<&'a str> {
    events.into_iter().map(|event| event.id.as_str()).collect()
}

#[test]
fn the_state_is_where_the_last_move_led_and_the_inbox_before_any() {
    assert_eq!(parse("").state(), Some(State::Inbox));
    let events = [dispatch(), act(Signal::Review, State::Review), refused(act(Signal::Archive, State::Archive))];
    assert_eq!(trace(events).state(), Some(State::Review));
}

#[test]
fn a_state_of_a_later_version_is_none_of_the_four_and_keeps_its_name() {
    let trace = trace([Event { to: Some("parked".into()), ..dispatch() }]);
    assert_eq!(trace.state(), None);
    assert_eq!(trace.state_name(), "parked");
}

#[test]
fn the_intent_is_the_latest_since_the_spec_left_the_inbox() {
    let digest = |events: &[Event]| trace(events.to_vec()).intent().map(|intent| intent.digest.clone());
    let events = [
        with_intent("first", dispatch()),
        reject("no"),
        with_intent("second", act(Signal::Amend, State::Active)),
        withdraw(),
    ];
    assert_eq!(digest(&events[..2]).as_deref(), Some("first"));
    assert_eq!(digest(&events[..3]).as_deref(), Some("second"));
    assert_eq!(digest(&events), None);
}

#[test]
fn the_base_outlasts_a_second_dispatch_but_not_a_withdrawal() {
    let commit = Some(CommitId::new("c0"));
    let first = Event { base: Some(Base { tree: None, commit: commit.clone(), ..Base::default() }), ..dispatch() };
    assert_eq!(trace([first.clone(), dispatch()]).base().unwrap().commit, commit);
    assert!(trace([first, withdraw(), dispatch()]).base().is_none());
}

#[test]
fn rejections_are_those_that_took_place_since_dispatch_oldest_first() {
    let amend = Event { reason: Some("wider".into()), ..act(Signal::Amend, State::Active) };
    let events =
        [dispatch(), reject("old"), withdraw(), dispatch(), reject("one"), refused(reject("no")), amend, reject("two")];
    assert_eq!(trace(events).rejections(), ["one", "two"]);
}

#[test]
fn waivers_are_those_with_a_reason_since_dispatch_oldest_first() {
    let waive = |guard: &str, reason: Option<&str>| Event {
        waived: Some(guard.into()),
        reason: reason.map(str::to_owned),
        ..dispatch()
    };
    let events = [
        waive("old", Some("gone")),
        withdraw(),
        waive("grilled", Some("a spike")),
        waive("has-check", None),
        waive("checks-green", Some("flaky")),
    ];
    let waivers: Vec<String> =
        trace(events).waivers().iter().map(|waiver| format!("{}: {}", waiver.guard, waiver.reason)).collect();
    assert_eq!(waivers, ["grilled: a spike", "checks-green: flaky"]);
}

#[test]
fn the_last_dispatch_is_the_latest_that_was_allowed() {
    let by = |actor| Event { actor, ..dispatch() };
    let trace = trace([by(Actor::Human), by(Actor::AiAgent), refused(by(Actor::Webhook))]);
    assert_eq!(trace.last_dispatch().unwrap().actor, Actor::AiAgent);
}

#[test]
fn the_last_run_is_the_latest_event_with_a_run_id() {
    assert!(trace([dispatch()]).last_run().is_none());
    let ended = trace([run_ended("one"), run_ended("two"), reject("no"), refused(dispatch())]);
    assert_eq!(ended.last_run().unwrap().run_id, Some(RunId::new("two")));
    let begun = trace([run_ended("one"), Event { run_id: Some(RunId::new("two")), ..dispatch() }]);
    assert_eq!(begun.last_run().unwrap().run_id, Some(RunId::new("two")));
}

#[test]
fn a_dispatch_to_the_checkout_or_a_withdrawal_leaves_no_last_run() {
    assert!(trace([run_ended("one"), dispatch()]).last_run().is_none());
    assert!(trace([run_ended("one"), withdraw()]).last_run().is_none());
}

#[test]
fn a_rejection_or_an_amendment_after_the_last_run_sends_a_spec_back() {
    assert!(trace([run_ended("one"), reject("no")]).was_sent_back());
    assert!(trace([run_ended("one"), act(Signal::Amend, State::Active)]).was_sent_back());
}

#[test]
fn a_spec_is_not_sent_back_without_a_run_by_a_refusal_or_once_it_ran_again() {
    assert!(!trace([dispatch(), reject("no")]).was_sent_back());
    assert!(!trace([run_ended("one"), refused(reject("no"))]).was_sent_back());
    assert!(!trace([run_ended("one"), reject("no"), run_ended("two")]).was_sent_back());
}

fn asked() -> Event {
    Event { question: Some("Which port?".into()), ..run_ended("one") }
}

#[test]
fn a_question_stays_open_through_the_run_s_own_move_back() {
    assert_eq!(trace([asked()]).open_question(), Some("Which port?"));
    let moved_back = Event { actor: Actor::Automation, ..reject("it asks") };
    assert_eq!(trace([asked(), moved_back]).open_question(), Some("Which port?"));
}

#[test]
fn a_question_is_closed_by_an_answer_a_rejection_or_a_later_run() {
    for next in [act(Signal::Amend, State::Active), reject("no"), run_ended("two")] {
        assert_eq!(trace([asked(), next]).open_question(), None);
    }
}

/// What a union merge leaves: one branch's later event before the other's earlier one.
fn forked() -> Trace {
    let lines = [
        line("root", None, 0, dispatch()),
        line("late", Some("root"), 9, act(Signal::Review, State::Review)),
        line("early", Some("root"), 5, reject("no")),
    ];
    parse(&lines.concat())
}

#[test]
fn a_chain_has_one_tip_and_keeps_its_order_whatever_the_clock_said() {
    let trace = parse(&[line("first", None, 9, dispatch()), line("second", Some("first"), 1, reject("no"))].concat());
    assert_eq!(ids(&trace.events), ["first", "second"]);
    assert_eq!(ids(trace.tips()), ["second"]);
}

#[test]
fn after_a_union_merge_events_are_in_order_of_time_and_both_branches_are_tips() {
    let trace = forked();
    assert_eq!(ids(&trace.events), ["root", "early", "late"]);
    assert_eq!(ids(trace.tips()), ["early", "late"]);
    assert_eq!(trace.state(), Some(State::Review));
}

#[test]
fn the_next_event_follows_the_latest_tip_and_joins_the_other() {
    let mut trace = forked();
    trace.push(reject("again")).unwrap();
    let trace = reread(&trace);
    let [tip] = trace.tips()[..] else { panic!("the fork is not joined") };
    assert_eq!(tip.parent.as_deref(), Some("late"));
    assert_eq!(tip.joins, ["early"]);
}

#[test]
fn an_event_can_follow_the_tip_that_is_named() {
    let mut trace = forked();
    trace.push_after(Some("early"), reject("again")).unwrap();
    let event = trace.events.last().unwrap();
    assert_eq!(event.parent.as_deref(), Some("early"));
    assert_eq!(event.joins, ["late"]);
}

#[test]
fn a_line_that_a_merge_doubled_counts_once() {
    let trace = parse(&line("only", None, 0, reject("no")).repeat(2));
    assert_eq!(trace.rejections(), ["no"]);
    assert!(trace.findings.is_empty());
}

#[test]
fn a_damaged_line_is_reported_and_skipped_and_stays_in_the_file() {
    let content = line("root", None, 0, dispatch()) + "\n{\"version\":1,\"id\":\"cut";
    let mut trace = parse(&content);
    let [finding] = &trace.findings[..] else { panic!("{:?}", trace.findings) };
    assert_eq!(finding.code, Code::BadRecord);
    assert_eq!(finding.line, 3);
    assert!(!finding.is_error());

    trace.push(reject("no")).unwrap();
    assert!(trace.encode().starts_with(format!("{content}\n").as_bytes()));
    assert_eq!(reread(&trace).rejections(), ["no"]);
}

#[test]
fn an_unresolved_conflict_is_an_error_and_the_events_of_both_sides_are_read() {
    let ours = line("ours", None, 0, dispatch());
    let theirs = line("theirs", None, 1, dispatch());
    let trace = parse(&format!("<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> other\n"));
    assert_eq!(trace.findings[0].code, Code::ConflictMarker);
    assert!(trace.findings[0].is_error());
    assert_eq!(ids(&trace.events), ["ours", "theirs"]);
}
