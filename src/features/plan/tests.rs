//! The rules of a plan, for any replies and any answers.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::findings::Findings;
use super::planner::ProposalReply;
use super::proposal::ProposedSpec;
use super::question::Question;
use super::state::{Plan, Stage, Subject};
use super::{edited, overlap, writing};
use crate::base::embedded::ADAPTERS;
use crate::proof::rules::Globs;
use crate::spec::{Risk, Topic};

fn reply(risk: &str, questions: &[u8]) -> Findings {
    let ask = |number| json!({"question": format!("Case {number}?"), "options": ["Skip", "3"], "recommendation": "Keep it", "why": "So."});
    let standing: serde_json::Map<_, _> = Topic::ALL.iter().map(|topic| (topic.key(), json!("Drafted"))).collect();
    let questions: Vec<Value> = questions.iter().map(ask).collect();
    serde_json::from_value(json!({"risk": risk, "questions": questions, "standing": standing})).unwrap()
}

fn hear(plan: &mut Plan, mut findings: Findings) {
    findings.tidy(plan);
    assert_eq!(findings.faults(plan, &Topic::ALL, &|_| None), Vec::<String>::new());
    findings.enter(plan, &Topic::ALL);
}

fn new_plan() -> Plan {
    Plan::new("idea".into(), Subject::Idea("An idea".into()))
}

fn asking(options: &[&str]) -> Plan {
    let options: Vec<String> = options.iter().map(ToString::to_string).collect();
    let recommendation = options[0].clone();
    let asked = Question { question: "What of a bad row?".into(), options, recommendation, why: "So".into() };
    Plan { stage: Stage::Asking(vec![asked]), ..new_plan() }
}

#[test]
fn an_answer_that_is_sent_again_changes_nothing_however_late() {
    for typed in ["ok", "Sure.", "accept", "option b", "B", "you decide", "enough"] {
        let answer = [("q1".to_owned(), typed.to_owned())];
        let mut plan = asking(&["Refuse", "Keep it"]);
        plan.answer(&answer).unwrap();
        let decided = plan.decisions.clone();
        plan.answer(&answer).unwrap();
        plan.answer(&[("owner".into(), "The data team".into())]).unwrap();
        assert!(plan.answer(&answer).is_err(), "{typed}");
        assert_eq!(plan.decisions, decided, "{typed}");
    }
}

#[test]
fn accept_is_refused_where_it_is_also_another_option() {
    let answered = |options: &[&str], typed: &str| {
        let mut plan = asking(options);
        plan.answer(&[("q1".into(), typed.into())]).ok().map(|()| plan.decisions[0].answer.clone())
    };
    assert_eq!(answered(&["Refuse", "Accept"], "accept"), None);
    assert_eq!(answered(&["Refuse", "Accept"], "option a").unwrap(), "Refuse");
    assert_eq!(answered(&["Refuse", "Accept"], "b").unwrap(), "Accept");
    assert_eq!(answered(&["Accept", "Refuse"], "accept").unwrap(), "Accept");
}

#[test]
fn an_answer_is_recorded_so_that_it_makes_sense_without_the_options() {
    let recorded = |question: &str, typed: &str| {
        let options = vec!["Keep it".to_owned(), "Skip".into(), "3".into(), "No, refuse it".into()];
        let asked = Question { question: question.into(), options, recommendation: "Keep it".into(), why: "So".into() };
        let mut plan = Plan { stage: Stage::Asking(vec![asked]), ..new_plan() };
        plan.answer(&[("q1".into(), typed.into())]).ok()?;
        Some(format!("{} ({})", plan.decisions[0].answer, plan.decisions[0].source))
    };
    for (typed, expected) in [
        ("skip", "Skip (accepted)"),
        ("3", "3 (accepted)"),
        ("10", "10 (typed)"),
        ("C)", "3 (accepted)"),
        ("Option b.", "Skip (accepted)"),
        ("OK!", "Keep it (accepted)"),
        ("You decide.", "Keep it (assumed)"),
        ("enough", "Keep it (assumed)"),
        ("no", "No, refuse it (accepted)"),
        ("b, but log a line", "b, but log a line (option b was: Skip) (typed)"),
        ("a or c", "a or c (option a was: Keep it) (option c was: 3) (typed)"),
    ] {
        assert_eq!(recorded("What of a bad row?", typed).as_deref(), Some(expected));
    }
    for typed in ["2", "yes", "e"] {
        assert_eq!(recorded("What of a bad row?", typed), None, "{typed}");
    }
    assert_eq!(recorded("Is a bad row kept?", "Y").as_deref(), Some("yes (typed)"));
    assert_eq!(recorded("Is it kept or dropped?", "yes"), None);
}

/// A value that has every key of the schema.
fn sample_of(schema: &Value) -> Value {
    match schema["type"].as_str().unwrap() {
        "object" => {
            let properties = schema["properties"].as_object().unwrap();
            assert_eq!(schema["required"], json!(properties.keys().collect::<Vec<_>>()));
            properties.iter().map(|(key, inner)| (key.clone(), sample_of(inner))).collect()
        }
        "array" => json!([sample_of(&schema["items"])]),
        "integer" => json!(1),
        _ => schema["enum"].get(0).cloned().unwrap_or(json!("text")),
    }
}

#[test]
fn what_the_schemas_and_the_prompts_ask_for_can_be_read() {
    let sample = |name| sample_of(&serde_json::from_str(ADAPTERS.text(name)).unwrap());
    serde_json::from_value::<Findings>(sample("prompts/plan-grill.schema.json")).unwrap();
    let chain = sample("prompts/plan-specs.schema.json");
    let ProposalReply { specs, .. } = serde_json::from_value(chain.clone()).unwrap();
    assert_eq!(json!(specs), chain["specs"]);
    crate::agent::last_object::<Findings>(ADAPTERS.text("prompts/plan-grill.md")).unwrap();
    crate::agent::last_object::<ProposalReply>(ADAPTERS.text("prompts/plan-specs.md")).unwrap();
}

#[test]
fn scopes_that_cannot_share_a_file_do_not_overlap() {
    for (one, other) in [
        ("src/a.py", "src/b.py"),
        ("src/", "srcs/"),
        ("*.md", "src/a.py"),
        ("src/**/*.rs", "docs/"),
        ("tests/test_a*.py", "tests/test_b*.py"),
        ("{src/a.py}", "src/b.py"),
    ] {
        assert_eq!(overlap::between(&[one.into()], &[other.into()]), None);
    }
}

fn pattern() -> impl Strategy<Value = String> {
    let folders =
        prop::collection::vec(prop::sample::select(vec!["a/", "b/", "*/", "**/", "{a,b}/", "{a/b,b}/"]), 0..3);
    let name = prop::sample::select(vec!["", "a", "a.x", "ab.y", "*", "*.x", "a*", "*b.y", "?.x", "[ab].x", "**"]);
    (folders, name).prop_map(|(folders, name)| folders.concat() + name)
}

fn all_paths() -> Vec<String> {
    let folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"];
    folders.iter().flat_map(|folder| ["a.x", "b.x", "ab.y", "b.y"].map(|name| format!("{folder}{name}"))).collect()
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn whatever_is_said_the_questions_end_and_none_that_was_open_at_the_end_is_lost(
        turns in prop::collection::vec(
            (
                prop::sample::select(vec!["low", "medium", "high"]),
                prop::collection::vec(any::<u8>(), 0..20),
                prop::sample::select(vec!["accept", "b", "enough", "My own words", "asdf", "", "approve"]),
            ),
            1..30,
        )
    ) {
        let mut plan = new_plan();
        for (risk, questions, words) in turns {
            if plan.stage == Stage::Reading {
                hear(&mut plan, reply(risk, &questions));
                if plan.stage == Stage::Confirming {
                    let is_kept = |number: &u8| plan.decisions.iter().any(|it| it.question == format!("Case {number}?"));
                    prop_assert!(questions.iter().take(12).all(is_kept));
                }
            }
            let Some(key) = plan.open_key() else { break };
            let before = json!(plan);
            if plan.answer(&[(key, words.into())]).is_err() {
                prop_assert_eq!(json!(plan), before);
            }
            // Each step goes through the file.
            plan = serde_json::from_value(json!(plan)).unwrap();
            let most = match plan.risk.unwrap() { Risk::Low => 2, Risk::Medium => 4, Risk::High => 6 };
            prop_assert!(plan.asked <= most);
            prop_assert!(!matches!(plan.stage, Stage::Approved | Stage::Writing | Stage::Done));
        }
    }

    #[test]
    fn scopes_that_cover_one_file_overlap(one in pattern(), other in pattern()) {
        let (one, other) = ([one], [other]);
        let (left, right) = (Globs::new(&one), Globs::new(&other));
        if all_paths().iter().any(|path| left.covers(path) && right.covers(path)) {
            prop_assert!(overlap::between(&one, &other).is_some());
        }
    }

    #[test]
    fn a_written_scope_covers_its_path_and_never_names_it(path in "[ab][ab,\\[\\]?! .]{0,3}[ab](/[ab\\[\\],]{1,3})?") {
        let written = writing::as_mere_bound(&path);
        prop_assert_ne!(&written, &path);
        let globs = Globs::new(&[written]);
        let below = format!("{path}/below");
        prop_assert!(globs.covers(&path) && globs.covers(&below) && !globs.covers("other"));
    }

    #[test]
    fn a_chain_comes_back_from_the_editor_as_it_went(words in "\\PC{0,20}", check in "[ -~]{0,20}") {
        let proposed = json!({
            "id": words, "title": words, "risk": "low", "context": words, "criteria": [words], "checks": [check],
            "scope": [], "facts": [{"fact": words, "path": words, "line": 1}],
        });
        let mut spec: ProposedSpec = serde_json::from_value(proposed).unwrap();
        spec.tidy();
        let plan = Plan { specs: vec![spec], faults: vec![format!("{words}\n{check}")], ..new_plan() };
        prop_assert_eq!(edited::parse(&edited::to_yaml(&plan).unwrap()).unwrap(), plan.specs);
    }
}
