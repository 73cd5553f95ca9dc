//! An agent writes the tests, a person approves them, and no agent can then change them.

use serde_json::{Value, json};

use crate::lab::{Lab, column};
use crate::probes::{CHECK, DOUBLE, NAME_IT, TEST_DOUBLE, project};
use crate::run_lab::assert_holds;

fn write_tests(lab: &Lab, flags: &str, script: &str) -> Value {
    let run = lab.run_with(flags, script).ends("needs-human", 3);
    assert_eq!(run["tests_first"], "waiting", "{run:#}");
    run
}

#[test]
fn the_flag_the_spec_and_the_setting_each_make_a_run_wait_for_a_person() {
    let ways = [("--tests-first", "", ""), ("", "tests: First", ""), ("", "", "proof.tests_first = 'low'")];
    for (flag, key, setting) in ways {
        let lab = project(Lab::new(), setting);
        lab.spec("a", &format!("{CHECK}\n{key}")).commit();
        let run = write_tests(&lab, &format!("a --accept {flag}"), &format!("{TEST_DOUBLE}; {NAME_IT}"));
        assert_holds(lab.shared("a.1"), "Write only the tests");
        assert_eq!(column(&run["criteria"], "status"), ["witnessed"]);
        lab.run("show a").says("tests/double.sh").says("loop-factory approve a");
        lab.run("board").says("tests to approve");

        lab.run_with("a", DOUBLE).exits(3).says("its tests wait for a person");
        lab.run("approve a --actor ai-agent").exits(3).says("only a human");
        lab.run("archive a --accepted").exits(3).says("it has only its tests so far");
        lab.run("try a").says("loop-factory approve a");
        assert_eq!(lab.calls().len(), 1);

        assert_eq!(lab.json("approve a")["tests"], json!(["tests/double.sh"]));
        let run = lab.run_with("--all --accept", DOUBLE).ends("proven", 0);
        assert_eq!((&run["proof"], &run["accepted"]), (&json!("base-red"), &json!(true)), "{run:#}");
        assert_eq!(column(&run["criteria"], "status"), ["witnessed"]);
        assert_holds(lab.shared("a.1"), "leave them as they are: tests/double.sh");
        assert!(lab.exists("tests/double.sh"));
    }
}

#[test]
fn a_lower_risk_than_the_setting_names_runs_as_usual() {
    let lab = project(Lab::new(), "proof.tests_first = 'medium'");
    lab.run_with("a", &format!("{DOUBLE}; {TEST_DOUBLE}")).ends("proven", 0);
    lab.run("reject a --reason No").ok();
    lab.run_with("a --tests-first", ":").exits(3).says("has code already");
}

#[test]
fn code_no_test_and_a_test_that_passes_each_go_back_to_the_writer() {
    let lab = project(Lab::new(), "");
    let agent = format!(
        "case $N in 1) :;; 2) echo true > tests/double.sh;; 3) {DOUBLE}; {TEST_DOUBLE};; 4) sed -i '4,$d' lib.sh;; esac"
    );
    write_tests(&lab, "a --tests-first", &agent);
    assert_holds(lab.shared("a.2"), "no test was written");
    assert_holds(lab.shared("a.3"), "none of its tests fails");
    assert_holds(lab.shared("a.4"), "only tests are wanted for now, and it changed lib.sh");
}

#[test]
fn a_person_sends_the_tests_back_and_edits_them_and_the_implementer_cannot() {
    let lab = project(Lab::new(), "");
    write_tests(&lab, "a --tests-first", TEST_DOUBLE);
    lab.run("reject a --reason 'Try zero too'").ok();
    write_tests(&lab, "a", "echo '[ \"$(double 0)\" = 0 ]' > tests/zero.sh");
    assert_holds(lab.shared("a.1"), "Try zero too");

    lab.run("try a -- sh -c 'echo true > tests/zero.sh; echo true > tests/double.sh'").ok();
    lab.run("approve a").exits(3).says("none of its tests fails");
    lab.run("try a -- sh -c 'rm tests/zero.sh; echo \"[ \\\"\\$(double 4)\\\" = 8 ]\" > tests/double.sh'").ok();
    assert_eq!(lab.json("approve a")["tests"], json!(["tests/double.sh"]));

    let agent = format!(
        "if [ $N = 1 ]; then cp tests/double.sh $SHARED; echo true > tests/double.sh; else cp $SHARED/double.sh tests; {DOUBLE}; fi"
    );
    let run = lab.run_with("a", &agent).ends("proven", 0);
    assert_holds(lab.shared("a.2"), "it changed tests that a person approved: tests/double.sh");
    assert_holds(lab.on_branch(&run, "tests/double.sh"), "double 4");
}

#[test]
fn a_change_of_an_old_test_is_approved_before_its_code_or_with_it_and_passes_ci() {
    let new_test = "sed -i 's/= 1/= 11/' tests/one.sh";
    let new_code = "sed -i 's/echo 1/echo 11/' lib.sh";
    for is_first in [true, false] {
        let lab = project(Lab::new(), "");
        let run = if is_first {
            write_tests(&lab, "a --tests-first", new_test)
        } else {
            lab.run_with("a", &format!("{new_test}; {new_code}")).ends("proven", 0)
        };
        assert_eq!(run["flags"], json!(["test-changed"]));
        lab.run("approve a").ok();
        assert_eq!(lab.run_with("a", new_code).ends("proven", 0)["flags"], json!([]));
        assert_eq!(lab.calls().len(), if is_first { 2 } else { 1 });
        lab.run("archive a --accepted --actor ai-agent").ok();
        lab.run("verify --base HEAD~1").ok();
    }
}

#[test]
fn an_approval_that_this_machine_did_not_sign_counts_for_nothing() {
    let lab = project(Lab::new(), "");
    write_tests(&lab, "a --tests-first", TEST_DOUBLE);
    lab.run("approve a").ok();
    lab.run_with("a", DOUBLE).ends("proven", 0);
    lab.sh("rm ../home/.local/share/loop-factory/signing.key").ok();
    assert_eq!(lab.run("prove a --json").exits(3).json()["flags"], json!(["unapproved"]));
}

#[test]
fn in_a_chat_a_spec_that_wants_its_tests_first_is_left_for_a_person() {
    let lab = project(Lab::new(), "");
    lab.spec("a", &format!("{CHECK}\ntests: first")).commit().run("dispatch a --stage").ok();
    lab.sh(&format!("{DOUBLE}; {TEST_DOUBLE}")).ok();
    lab.run("archive a --accepted --actor ai-agent").exits(3).says("flagged unapproved");
    lab.edit("factory/specs/active/a.md", "tests: first\n", "").run("archive a --accepted --actor ai-agent").exits(3);
}

#[test]
fn in_a_stack_each_spec_waits_for_its_own_approval_which_outlasts_a_new_base() {
    let lab = project(Lab::new(), "proof.tests_first = 'low'");
    lab.spec("b", &format!("{CHECK}\ndepends_on: [a]")).commit();
    let quadruple = "echo 'quadruple() { double $(double $1); }' >> lib.sh";
    let agent = format!(
        "case $S$(grep -c 'Write only the tests' $SHARED/$S.$N) in a1) {TEST_DOUBLE};; a0) {DOUBLE};; \
         b1) echo '[ \"$(quadruple 2)\" = 8 ]' > tests/quadruple.sh;; b0) {quadruple};; esac"
    );
    lab.run_with("--all --stack", &agent).outcomes(&["needs-human", "skipped"], 3);
    lab.run("approve a").ok();
    lab.run_with("--all --stack", &agent).outcomes(&["proven", "needs-human"], 3);
    lab.run("approve b").ok();
    lab.run("archive a --accepted").ok();
    lab.write("notes.txt", "The branch has moved on.").commit();
    let run = lab.run_with("--all --stack --accept", &agent).ends("proven", 0);
    assert_eq!(
        (&run["accepted"], lab.calls()),
        (&json!(true), ["a", "a", "b", "b"].map(String::from).to_vec()),
        "{run:#}"
    );
}

#[test]
fn inline_tests_in_rust_are_frozen_while_the_code_beside_them_is_written() {
    let lab = Lab::new().with_cargo();
    lab.write("Cargo.toml", "[package]\nname = 'calc'\nedition = '2021'\n[lib]\ndoctest = false\n");
    lab.write("src/lib.rs", "pub fn one() -> u8 {\n    1\n}\n").write(".gitignore", "target\nCargo.lock\n");
    lab.settings("setup = ''").spec("a", "verification: cargo test").commit();
    lab.write(
        "../shared/tests.rs",
        "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn twice() {\n        assert_eq!(super::two(), 2);\n    }\n}\n",
    );
    let run = write_tests(
        &lab,
        "a --tests-first",
        "cat $SHARED/tests.rs >> src/lib.rs; echo '{\"1\": \"twice\"}' > $LOOP_FACTORY_CRITERIA",
    );
    assert_eq!(
        run["criteria"][0]["evidence"][0]["source"],
        "#[test]\nfn twice() {\n    assert_eq!(super::two(), 2);\n}"
    );
    lab.run("approve a").ok().says("src/lib.rs");
    let agent = "if [ $N = 1 ]; then sed -i 's/(), 2/(), 3/; 1i pub fn two() -> u8 { 3 }' src/lib.rs; else sed -i 's/3/2/' src/lib.rs; fi";
    let run = lab.run_with("a --accept", agent).ends("proven", 0);
    assert_holds(lab.shared("a.2"), "it changed tests that a person approved");
    assert_eq!((&run["accepted"], &run["witnesses"][0]["test"]), (&json!(true), &json!("calc/lib::tests::twice")));
}

#[test]
fn a_misspelt_key_is_warned_of_and_a_key_of_the_user_s_own_is_not() {
    let lab = Lab::new();
    lab.spec("a", "tests: frist").spec("b", "tests_first: true").spec("c", "tests: [unit]\ntest: by hand");
    assert_eq!(lab.findings(""), ["warning bad-value inbox/a.md:7", "warning near-miss-key inbox/b.md:7"]);
}
