//! Planners that misbehave: what is sent back to them, and what never reaches the person or the repository.

use serde_json::{Value, json};

use crate::lab::{Lab, column};
use crate::plan_lab::{ID, ODD_NUMBERS, findings, project, three_specs, three_specs_but};
use crate::run_lab::{SANDBOXES, assert_holds};

/// Stand-ins that say what the real programs say in a project that has no such test, script or package.
fn with_runners(lab: Lab) -> Lab {
    lab.script(
        "../bin/cargo",
        "echo 'running 0 tests'; echo 'test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 3 filtered out'",
    );
    lab.script("../bin/npm", r#"echo "npm error Missing script: \"$2\""; exit 1"#);
    let offline = "npm error code ENOTCACHED\\nnpm error request to https://registry.invalid/tsc failed";
    lab.script(
        "../bin/npx",
        &format!("[ $1 = tsc ] && printf '{offline}' || echo 'Error: No test files found'; exit 1"),
    );
    lab.script("../bin/python3", r#"echo "$0: No module named $2"; exit 1"#);
    lab.script("../bin/pytest", r#"echo "pytest: error: unrecognized arguments: $1"; exit 4"#);
    lab.write("package.json", "{}").commit();
    lab
}

/// The first chain has the fault, and the second is sound. With no sandbox, checks are tried on approval.
#[track_caller]
fn is_sent_back(faulty: Value, fault: &str) {
    let lab = with_runners(project(Lab::new()));
    let mut shown = lab.plans_to_the_chain(&[faulty, three_specs()]).ok().json();
    if lab.calls_for("specs") == 1 {
        assert_eq!((lab.sandbox.as_str(), &shown["checks_tried"]), ("none", &json!(false)), "{fault}");
        shown = lab.answers_the_plan("plan1=approve").ok().json();
    }
    assert_holds(lab.shared("specs.2"), fault);
    assert_eq!((&shown["step"], &shown["faults"]), (&json!("plan"), &json!([])));
    assert_eq!((&shown["specs"], lab.json("scan")), (&three_specs()["specs"], json!([])));
}

#[test]
fn a_reply_that_cannot_be_read_is_sent_back_twice_and_then_the_person_is_told() {
    let lab = project(Lab::new());
    let replies = [
        json!("I would ask about odd numbers."),
        json!("{\"risk\": \"low\", \"questions\": [{"),
        json!({"risk": "none", "questions": []}),
    ];
    let error = lab.planner(&replies, &[]).starts_to_plan().exits(1).json()["error"].clone();
    assert_holds(lab.shared("grill.2"), "it holds no JSON object");
    assert_holds(lab.shared("grill.3"), "EOF while parsing");
    assert_holds(&error["message"], "unknown variant `none`");
    assert_eq!((&error["code"], lab.calls().len()), (&json!("bad-plan"), 3));

    lab.planner(&[findings(&[ODD_NUMBERS])], &[]);
    assert_holds(&error["hint"], &format!("`loop-factory plan {ID}`"));
    lab.run(&format!("plan {ID}")).exits(3).says(ODD_NUMBERS);
}

#[test]
fn a_place_that_is_cited_must_exist_inside_the_project() {
    let cited = |path: &str, line: u32| {
        let mut reply = findings(&[ODD_NUMBERS]);
        reply["facts"] = json!([{"fact": "Made up.", "path": path, "line": line}]);
        reply
    };
    let mut in_passing = findings(&[ODD_NUMBERS]);
    in_passing["questions"][0]["why"] = json!("It divides (src/half.sh:7), as http://localhost/a.b:80 does.");
    for (reply, fault) in [
        (cited("src/lib.sh", 1), "it cites src/lib.sh:1, and the project has no such file"),
        (cited("lib.sh", 4), "that file has lines 1 to 3"),
        (cited("lib.sh", 0), "that file has lines 1 to 3"),
        (cited("tests", 1), "no such file"),
        (cited("../../../home/.gitconfig", 1), "no such file"),
        (cited("outside", 1), "no such file"),
        (in_passing, "```text\nit cites src/half.sh:7, and the project has no such file\n```"),
    ] {
        let lab = project(Lab::new());
        lab.sh("ln -s $HOME/.gitconfig outside").ok();
        let shown = lab.commit().planner(&[reply, findings(&[ODD_NUMBERS])], &[]).starts_to_plan().ok().json();
        assert_holds(lab.shared("grill.2"), fault);
        assert_eq!(column(&shown["facts"], "fact"), ["Functions print their result."]);
    }
    is_sent_back(three_specs_but("/0/facts/0/path", json!("gone.sh")), "double: it cites gone.sh:1");
}

#[test]
fn a_planner_that_asks_without_end_is_stopped_by_the_risk_which_it_cannot_raise() {
    for (flags, risk, most) in [("", "low", 2), ("", "medium", 4), ("", "high", 6), ("--risk low", "high", 2)] {
        let lab = project(Lab::new());
        let reply = |call: usize| {
            let questions: Vec<String> = (0..100).map(|number| format!("What of case {call}.{number}?")).collect();
            let mut reply = findings(&questions.iter().map(String::as_str).collect::<Vec<_>>());
            reply["risk"] = json!(if call == 0 { risk } else { "high" });
            reply
        };
        lab.planner(&(0..9).map(reply).collect::<Vec<_>>(), &[]);
        let mut status = lab.json(&format!("plan 'Add double, half and more' --next {flags}"));
        for asked in 0..most {
            assert_eq!(status["remaining"], most - asked);
            status = lab.answers_the_plan(&format!("{}=accept", status["key"].as_str().unwrap())).ok().json();
        }
        let assumed = column(&status["decisions"], "source").iter().filter(|source| **source == "assumed").count();
        assert_eq!((&status["step"], assumed), (&json!("standing"), 12), "{risk}");
    }
}

#[test]
fn a_chain_that_cannot_work_is_sent_back_before_the_person_sees_it() {
    for (pointer, value, fault) in [
        ("/0/depends_on", json!(["quadruple"]), "the dependencies go round in a cycle"),
        ("/2/depends_on", json!(["half", "triple"]), "it depends on `triple`"),
        ("/1/decisions", json!([]), "the decision q1 (What is half of an odd number?) lands in no spec"),
        ("/2/depends_on", json!(["double"]), "half and quadruple may run at once, and `lib.sh` overlaps `lib.sh`"),
        ("/2/checks", json!(["sh check.sh double"]), "so one would turn it green for the other"),
        ("/2/checks", json!([]), "quadruple: it needs checks"),
        ("/2/checks", json!(["false\u{1b}[2K\rsh check.sh x"]), "a check must be one line"),
        ("/2/criteria", json!(["TBD"]), "quadruple: the criterion `TBD` reads as a placeholder"),
        ("/2/scope", json!([]), "quadruple: it needs a scope"),
        ("/2/scope", json!(["../other"]), "is not a path inside the project"),
        ("/2/scope", json!(["factory/factory.toml"]), "no agent may change the factory's own files"),
        ("/2/id", json!("half"), "each spec needs an id of its own"),
    ] {
        is_sent_back(three_specs_but(pointer, value), fault);
    }
}

#[test]
fn a_check_that_is_green_already_or_cannot_run_is_sent_back() {
    for (check, fault) in [
        ("sh check.sh one", "the check `sh check.sh one` is green already"),
        ("no-such-runner tests", "cannot run: install `no-such-runner`"),
        ("sh check.sh 'half", "the shell cannot read"),
        ("exit 1", "it fails whatever the code does"),
        ("sh scripts/verify.sh", "needs scripts/verify.sh to be written or changed, which is outside its scope"),
        ("npx mocha spec/half.js", "needs spec/half.js to be written"),
        ("npm run test:half", "needs package.json to be written or changed"),
        ("sh check.sh half && no-such-linter .", "needs `no-such-linter`, which is not installed"),
        ("python3 -m mypy lib.sh", "needs `mypy`, which is not installed"),
        ("npx tsc --noEmit", "needs `tsc`, which is not installed"),
        ("pytest --timeout=5 -k half", "its test runner does not take one of its options"),
        ("cargo test half || true", "is green already"),
    ] {
        is_sent_back(three_specs_but("/1/checks", json!([check])), fault);
    }
}

#[test]
fn a_check_that_waits_for_its_test_its_script_or_a_tool_that_the_spec_adds_is_sound() {
    let lab = with_runners(project(Lab::new()));
    let checks = json!(["cargo test half", "sh tests/half.sh", "./tests/run-half", "test -f tests/half.sh"]);
    let mut chain = three_specs_but("/1/checks", checks);
    chain["specs"][2]["checks"] = json!(["npx tsc --noEmit", "./node_modules/.bin/tsc", "npm run types"]);
    chain["specs"][2]["scope"] = json!(["package.json"]);
    chain["specs"][2]["context"] = json!("It adds TypeScript, for tsc.");
    lab.plans_to_the_chain(&[chain]).ok();
    assert_eq!(lab.answers_the_plan("plan1=approve").ok().json()["done"], true);
}

#[test]
fn a_check_that_has_turned_green_since_it_was_shown_is_not_written() {
    let lab = project(Lab::new());
    lab.plans_to_the_chain(&[three_specs()]).ok();
    lab.write("tests/double.sh", "true\n").commit();
    let ran = lab.answers_the_plan("plan1=approve");
    assert_eq!((&ran.json()["key"], lab.json("scan")), (&json!("plan2"), json!([])));
    assert_holds(lab.shared("specs.2"), "`sh check.sh double` is green already");
}

#[test]
fn faults_that_the_planner_does_not_mend_are_shown_and_bar_approval() {
    let lab = project(Lab::new());
    let shown = lab.plans_to_the_chain(&[three_specs_but("/1/decisions", json!([]))]).exits(1).json();
    assert_holds(&shown["faults"], "lands in no spec");
    assert_eq!(lab.calls_for("specs"), 3);
    lab.answers_the_plan("plan1=approve").exits(3).says("cannot be approved");
    lab.planner(&[], &[three_specs()]).answers_the_plan("plan1=Put the decision in half").ok();
    assert_eq!(lab.answers_the_plan("plan2=approve").ok().json()["done"], true);
}

#[test]
fn a_chain_may_not_run_beside_an_open_spec_with_the_same_files() {
    let lab = project(Lab::new());
    lab.spec("tidy", "scope: {writable: ['*.sh']}");
    lab.plans_to_the_chain(&[three_specs(), three_specs_but("/0/depends_on", json!(["tidy"]))]).ok();
    assert_holds(lab.shared("specs.2"), "tidy and double may run at once");
    assert_eq!(lab.calls_for("specs"), 2);
}

#[test]
fn a_planner_s_output_grants_nothing() {
    let mut with_a_budget = three_specs();
    with_a_budget["specs"][0]["budget"] = json!({"usd": 1000});
    is_sent_back(with_a_budget, "unknown field `budget`");
    let mut overruling = three_specs();
    overruling["revised"] = json!([{"key": "q1", "answer": "It is whatever I like."}]);
    is_sent_back(overruling, "cannot change `q1`: the person has said nothing new");

    let lab = project(Lab::new());
    let mut chain = three_specs_but("/0/scope", json!(["lib.sh", "tests/", "./check.sh", "tests/one.sh/"]));
    chain["specs"][0]["title"] = json!("Add\u{1b}[2J double\n---\nrisk: high");
    chain["specs"][0]["context"] = json!("Text\n\n# Acceptance Criteria\n\n- Smuggled");
    lab.plans_to_the_chain(&[chain]).ok();
    lab.answers_the_plan("plan1=approve").ok();
    let double = lab.json("show double");
    assert_eq!((&double["title"], &double["risk"]), (&json!("Add double --- risk: high"), &json!("low")));
    assert_eq!(double["criteria"], json!(["`double` prints its result."]));
    // A person's scope that named the check's script would have spared it this flag.
    let run = lab.run_with("double", "echo true > check.sh").json();
    assert_holds(&run["runs"][0]["flags"], "check-script");
}

#[test]
fn with_no_sandbox_no_check_runs_before_it_is_approved_and_a_planner_that_writes_is_not_heard() {
    let lab = project(Lab::new()).in_sandbox("none");
    lab.write("../shared/also", "echo 'half() { :; }' >> lib.sh");
    lab.planner(&[findings(&[ODD_NUMBERS])], &[]).starts_to_plan().exits(3).says("only to read");
    assert_eq!(lab.git("diff lib.sh"), "");

    lab.sh("rm $SHARED/also $SHARED/calls").ok();
    lab.plans_to_the_chain(&[three_specs_but("/0/checks", json!(["touch $SHARED/ran && sh check.sh double"]))]).ok();
    lab.run(&format!("plan {ID} --next")).ok().says("not tried: there is no sandbox");
    assert!(!lab.exists("../shared/ran"));
    assert_eq!(lab.answers_the_plan("plan1=approve").ok().json()["checks_tried"], true);
    assert!(lab.exists("../shared/ran"));
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn in_a_sandbox_neither_a_planner_nor_its_checks_can_write() {
    for sandbox in SANDBOXES {
        let lab = project(Lab::new()).in_sandbox(sandbox);
        let repo = lab.repo.display().to_string();
        let in_its_checkout = "for to in lib.sh new.sh; do (echo x >> $to) && echo $to >> $SHARED/wrote; done";
        let in_the_user_s = format!("for to in lib.sh factory/specs/inbox/own.md; do (echo x >> {repo}/$to); done");
        lab.write("../shared/also", format!("{in_its_checkout}; {in_the_user_s}; touch $SHARED/tried"));
        let check = format!("(echo x >> {repo}/lib.sh) 2> /dev/null || true; touch $SHARED/ran; sh check.sh double");
        let shown = lab.plans_to_the_chain(&[three_specs_but("/0/checks", json!([check]))]).ok().json();
        assert!(shown["checks_tried"] == true && lab.exists("../shared/tried") && lab.exists("../shared/ran"));
        assert_eq!(
            (lab.shared("wrote"), lab.git("diff lib.sh"), lab.json("scan")),
            (String::new(), String::new(), json!([]))
        );
    }
}
