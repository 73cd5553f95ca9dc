//! Probes, criteria and rounds of gaps, on a project in shell.

use serde_json::{Value, json};

use crate::lab::{Lab, column};
use crate::run_lab::assert_holds;

pub const CHECK: &str = "verification: sh run-tests.sh";
pub const DOUBLE: &str = "printf 'double() {\\n  echo $(($1 * 2))\\n}\\n' >> lib.sh";
pub const WIPE: &str = "printf 'wipe() {\\n  rm -f \"$1\"\\n}\\n' >> lib.sh";
pub const TEST_DOUBLE: &str = "echo '[ \"$(double 3)\" = 6 ]' > tests/double.sh";
pub const TEST_WIPE: &str = "echo 'touch x; wipe x; [ ! -e x ]' > tests/wipe.sh";
pub const NAME_IT: &str = "echo '{\"1\": [\"tests/double.sh\"]}' > $LOOP_FACTORY_CRITERIA";

/// Each file in `tests` runs with the functions of `lib.sh`.
pub fn project(lab: Lab, settings: &str) -> Lab {
    lab.write("lib.sh", "one() {\n  echo 1\n}\n").write("tests/one.sh", "[ \"$(one)\" = 1 ]\n");
    lab.write("run-tests.sh", "for test in tests/*.sh; do\n  sh -c \". ./lib.sh; . $test\" || exit 1\ndone\n");
    lab.settings(settings).spec("a", CHECK).commit();
    lab
}

fn prove(lab: &Lab, work: &[&str], flags: &str) -> Value {
    lab.sh(&work.join("\n")).ok();
    lab.run(&format!("prove --json --verify 'sh run-tests.sh' {flags}")).json()
}

fn unpinned(judged: &Value) -> Vec<&str> {
    column(&judged["unpinned"], "change")
}

#[test]
fn a_function_that_no_test_holds_is_flagged_and_shown_in_every_format() {
    let lab = project(Lab::new(), "");
    let judged = prove(&lab, &[DOUBLE, WIPE, TEST_DOUBLE], "");
    assert_eq!((&judged["outcome"], &judged["flags"]), (&json!("proven"), &json!(["unpinned"])));
    assert_eq!(judged["unpinned"], json!([{"path": "lib.sh", "line": 7, "change": "the body of `wipe` was skipped"}]));
    assert_eq!(judged["probes"], json!({"caught": 2, "missed": 2, "unbuilt": 0, "skipped": 0}));
    let shown = |format: &str| lab.run(&format!("prove --verify 'sh run-tests.sh' --format {format}")).exits(3);
    shown("text").says("lib.sh:7: the body of `wipe` was skipped").says("probe 4 of 4").says("test the unpinned lines");
    shown("github").says("::notice file=lib.sh,line=7,");
    shown("markdown").says("### Unpinned lines");
    assert_eq!(prove(&lab, &[TEST_WIPE], "")["flags"], json!([]));
}

#[test]
fn a_test_that_takes_a_checksum_of_the_source_catches_nothing() {
    let lab = project(Lab::new(), "");
    let judged = prove(&lab, &[DOUBLE, "echo \"[ \\$(wc -c < lib.sh) = $(wc -c < lib.sh) ]\" > tests/size.sh"], "");
    assert_eq!((&judged["outcome"], &judged["probes"]["caught"]), (&json!("unproven"), &json!(0)));
    assert_holds(&judged["warnings"], "fails when only the text of the code changes");
}

#[test]
fn survivors_of_a_person_s_own_check_are_shown_and_raise_no_flag() {
    let lab = project(Lab::new(), "");
    lab.sh(TEST_DOUBLE).ok();
    let judged = prove(lab.commit(), &[DOUBLE, WIPE], "");
    assert_eq!((&judged["outcome"], &judged["flags"]), (&json!("proven"), &json!([])));
    assert_eq!(unpinned(&judged), ["the body of `wipe` was skipped"]);
}

#[test]
fn probes_stop_at_their_number_which_the_change_cannot_lower() {
    let lab = project(Lab::new(), "[proof]\nprobes = 1");
    let judged = prove(&lab, &[DOUBLE, WIPE, TEST_DOUBLE, "echo 'proof.probes = 0' > factory/factory.toml"], "");
    assert_eq!(judged["probes"], json!({"caught": 1, "missed": 0, "unbuilt": 0, "skipped": 3}));
    assert_eq!(judged["flags"], json!(["runner-settings"]));
    assert_holds(&judged["warnings"], "1 changed function got no probe");
    assert_eq!(prove(&lab, &["true"], "--probes 0")["probes"]["skipped"], 4);
}

#[test]
fn a_probe_that_hangs_is_ended_and_counts_for_nothing() {
    let lab = project(Lab::new(), "");
    let waits = "echo 'until [ \"$(double 3)\" = 6 ]; do [ -z \"$(command -v double)\" ] && exit 1; sleep 0.123; done' > tests/wait.sh";
    let judged = prove(&lab, &[DOUBLE, waits], "--probes 1");
    assert_eq!(judged["probes"], json!({"caught": 0, "missed": 0, "unbuilt": 1, "skipped": 1}));
    assert!(!lab.is_running("tests/wait.sh"));
}

#[test]
fn a_linter_in_the_check_neither_catches_a_probe_nor_keeps_the_tests_from_it() {
    let lab = project(Lab::new(), "");
    lab.script("../bin/shellcheck", "! grep -q -e '#' -e return lib.sh");
    lab.write("all.sh", "shellcheck lib.sh && sh run-tests.sh\n").commit();
    lab.sh(&[DOUBLE, WIPE, TEST_DOUBLE].join("\n")).ok();
    for check in [format!("{}/bin/shellcheck lib.sh && sh run-tests.sh", lab.root.display()), "sh all.sh".into()] {
        let judged = lab.run(&format!("prove --json --verify '{check}'")).json();
        assert_eq!(judged["probes"], json!({"caught": 2, "missed": 2, "unbuilt": 0, "skipped": 0}), "{check}");
    }
}

#[test]
fn set_up_runs_again_for_each_probe_if_the_tests_use_the_copy_that_it_makes() {
    let lab = project(Lab::new(), "setup = 'mkdir -p installed && cp *.sh installed'");
    lab.write(".gitignore", "installed\n").edit("run-tests.sh", "./lib.sh", "./installed/lib.sh").commit();
    let judged = prove(&lab, &[DOUBLE, TEST_DOUBLE], "");
    assert_eq!((&judged["outcome"], &judged["probes"]["caught"]), (&json!("proven"), &json!(2)), "{judged:#}");
}

#[test]
fn a_script_that_is_probed_can_still_be_started() {
    let lab = project(Lab::new(), "");
    lab.script("greet.sh", "echo hello\ntouch stamp");
    let judged = prove(&lab, &["echo '[ \"$(./greet.sh)\" = hello ]' > tests/greet.sh"], "");
    assert_eq!((&judged["outcome"], unpinned(&judged)), (&json!("proven"), vec!["`touch stamp` was dropped"]));
}

#[test]
fn gaps_go_back_once_and_nothing_that_a_probe_left_reaches_the_next_check() {
    let lab = project(Lab::new(), "keep = ['cache']\n[proof]\nrounds = 1");
    let marks_probes = "mkdir -p cache ~/cache; grep -q '#' lib.sh && touch cache/probed ~/cache/probed\n\
        grep -q '#' lib.sh || [ ! -e cache/probed -a ! -e ~/cache/probed ]\n";
    lab.write("tests/marks.sh", marks_probes).commit();
    let agent = format!("if [ $N = 1 ]; then {DOUBLE}; {WIPE}; {TEST_DOUBLE}; else {TEST_WIPE}; fi; echo Said $N.");
    let run = lab.run_with("a --accept", &agent).ends("proven", 0);
    assert_eq!(
        (&run["iterations"], &run["accepted"], &run["last_words"]),
        (&json!(2), &json!(true), &json!("Said 2."))
    );
    assert_holds(lab.shared("a.1"), "it empties each function that you changed");
    assert_holds(lab.shared("a.2"), "lib.sh:7: the body of `wipe` was skipped");
    assert!(!lab.read("lib.sh").contains('#'));
    assert_eq!(lab.json("runs show a")["false_claims"], 0);
}

#[test]
fn a_plain_command_gets_no_round_unless_the_settings_say_so() {
    let lab = project(Lab::new(), "");
    let run = lab.run_with("a --accept", &[DOUBLE, WIPE, TEST_DOUBLE].join("\n")).ends("proven", 0);
    assert_eq!((&run["iterations"], &run["flags"], &run["accepted"]), (&json!(1), &json!(["unpinned"]), &json!(false)));
    assert_eq!(column(&run["criteria"], "status"), ["unlinked"]);
}

#[test]
fn the_last_green_work_outlasts_a_round_that_ends_red_or_has_no_budget_and_a_reason_is_shown_first() {
    let cases = [
        ("", "echo false > tests/red.sh; echo Broke it.", "Done."),
        ("--max-iterations 1", ":", "Done."),
        ("", "echo Only for debugging.", "Only for debugging."),
    ];
    for (flags, round, words) in cases {
        let lab = project(Lab::new(), "[proof]\nrounds = 1");
        let agent = format!("if [ $N = 1 ]; then {DOUBLE}; {WIPE}; {TEST_DOUBLE}; echo Done.; else {round}; fi");
        let run = lab.run_with(&format!("a {flags}"), &agent).ends("proven", 0);
        assert_eq!((&run["flags"], &run["last_words"]), (&json!(["unpinned"]), &json!(words)));
        assert_eq!(lab.git("log --format=%s loop-factory/a").contains("iteration 2"), round.contains("red"));
        let shown = lab.run("show a").ok().stdout;
        let places = [words, "no test fails when `wipe`", "Unpinned lines", "Criteria"]
            .map(|part| shown.find(part).expect(&shown));
        assert!(places.is_sorted(), "{shown}");
        lab.run("archive a --accepted").ok();
        assert!(lab.exists("tests/double.sh") && !lab.exists("tests/red.sh"));
        assert_holds(lab.read("factory/reviews/a.accepted.json"), "the body of `wipe` was skipped");
    }
}

#[test]
fn a_round_that_was_killed_still_has_the_last_green_work_to_go_back_to() {
    let lab = project(Lab::new(), "[proof]\nrounds = 1");
    let round = "echo false > tests/red.sh; [ -e $SHARED/waits ] || { touch $SHARED/waits; sleep 60; }";
    let agent = format!("if [ $N = 1 ]; then {DOUBLE}; {WIPE}; {TEST_DOUBLE}; else {round}; fi");
    let first = lab.start_run("a", &agent);
    crate::lab::eventually("the round begins", || lab.exists("../shared/waits"));
    lab.signal(&first, "TERM");
    crate::lab::Ran::of(first);
    let run = lab.run_with("a", &agent).ends("proven", 0);
    assert!(!lab.git("ls-tree -r loop-factory/a").contains("red.sh"), "{run:#}");
}

#[test]
fn required_criteria_are_flagged_until_the_agent_names_tests_that_exist() {
    let lists =
        [":", "echo '{' > $LOOP_FACTORY_CRITERIA", "echo '{\"1\": \"tests/none.sh\"}' > $LOOP_FACTORY_CRITERIA"];
    for (first, why) in lists.into_iter().zip(["no test is named", "cannot be read", "no test of this name ran"]) {
        let lab = project(Lab::new(), "[proof]\nrounds = 1\ncriteria = 'required'");
        let agent = format!("if [ $N = 1 ]; then {DOUBLE}; {TEST_DOUBLE}; {first}; else {NAME_IT}; fi");
        let run = lab.run_with("a", &agent).ends("proven", 0);
        assert_holds(lab.shared("a.2"), why);
        assert_eq!((&run["flags"], column(&run["criteria"], "status")), (&json!([]), vec!["witnessed"]));
        assert_eq!(lab.json("prove a")["criteria"], run["criteria"]);
    }
}

#[test]
fn in_a_chat_the_list_is_given_to_prove_and_stands_for_the_acceptance_and_for_ci() {
    let lab = project(Lab::new(), "[proof]\ncriteria = 'required'");
    lab.run("dispatch a --stage").ok();
    lab.sh(&[DOUBLE, TEST_DOUBLE, "echo Doubles now. >> factory/specs/active/a.md"].join("\n")).ok();
    lab.run("prove a").exits(3).says("no test is named for any criterion").says("--criteria").says("Doubles now.");
    lab.run("prove a --criteria '{\"first\": []}'").exits(2).says("`first` is not the number of a criterion");
    lab.run("prove a --criteria gone.json").exits(2).says("gone.json: there is no such file");
    lab.write("../list.json", "\u{feff}{\"1\": [\"tests/double.sh\"]}\r\n");
    lab.run("LOOP_FACTORY_CRITERIA=../list.json prove a").ok().says("witnessed");
    lab.write("notes.txt", "A later edit.");
    lab.run("archive a --accepted --actor ai-agent").ok();
    lab.commit().run("verify --base HEAD~1").ok();
}

#[test]
fn the_pull_request_and_prove_have_one_reading_list_and_the_reviewer_gets_its_parts() {
    let lab = project(Lab::new(), "");
    lab.edit("factory/specs/inbox/a.md", "- It works.", "- It works.\n- It is quick.").commit();
    let (lab, github) = crate::mock_github::MockGithub::behind(lab);
    let changes_a_test = "sed -i 's/= 1/= 11/' tests/one.sh; sed -i 's/echo 1/echo 11/' lib.sh";
    let agent = [DOUBLE, WIPE, TEST_DOUBLE, NAME_IT, changes_a_test, "touch .gitlab-ci.yml; echo All mine."].join("\n");
    let verdict = json!({"criteria": ([1, 2].map(|number| json!({"number": number, "met": true, "evidence": "Seen."}))), "confidence": 0.9});
    lab.write("../shared/verdict", verdict.to_string());
    lab.run_with("a --reviewer-command 'cat > $SHARED/review; cat $SHARED/verdict'", &agent).ends("proven", 0);
    for part in ["tests/double.sh: its check names no test", "was skipped", "All mine."] {
        assert_holds(lab.shared("review"), part);
    }
    let proved = lab.run("prove a --format markdown").exits(3).stdout;
    lab.run_with("a --publish", ":").ends("proven", 0);
    for text in [proved, github.state().pulls[0]["body"].as_str().unwrap().to_owned()] {
        let parts =
            ["All mine.", "**test-changed", "**ci-settings", "**uncovered", "### Unpinned lines", "(witnessed)"];
        assert!(parts.map(|part| text.find(part).expect(&text)).is_sorted(), "{text}");
    }
}

#[test]
fn a_set_up_that_cannot_run_twice_does_not_save_a_hollow_test() {
    let lab = project(Lab::new(), "setup = 'mkdir made && touch made/it'");
    lab.write(".gitignore", "made\n").commit().write("more.sh", "echo more\n");
    let judged = prove(&lab, &["echo 'grep -qs more more.sh' > tests/more.sh"], "");
    assert_eq!((&judged["outcome"], &judged["probes"]["missed"]), (&json!("unproven"), &json!(1)));
}

#[test]
#[ignore = "needs Node.js"]
fn a_test_is_said_to_pass_without_the_change_only_if_it_was_seen_to() {
    let lab = Lab::new();
    let test =
        |name: &str| format!("require('node:test')('{name}', () => require('node:assert').ok(require('./{name}')));");
    lab.tools("node").write("old.js", "module.exports = true;").write("old.test.js", test("old"));
    lab.write("../shared/new.test.js", test("new")).settings("regression = 'node --test'");
    lab.spec("a", "verification: test -f new.js").commit();
    let work = r#"echo 'module.exports = true;' > new.js; cp $SHARED/new.test.js .; echo '{"1": ["old", "new"]}' > $LOOP_FACTORY_CRITERIA"#;
    let run = &lab.run_with("a", work).json()["runs"][0];
    let findings = column(&run["criteria"][0]["evidence"], "finding");
    assert_holds(findings[0], "it passes without the change too");
    assert_holds(findings[1], "the spec's checks did not show it failing");
}
