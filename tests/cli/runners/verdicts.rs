//! What a known failure may not excuse, and when an exit code of zero is not believed.

use serde_json::json;

use super::ending;
use super::projects::{CARGO, GO, JEST, MAVEN, MOCHA, NEXTEST, NODE, PYTEST, Project, VITEST};
use crate::lab::Lab;
use crate::run_lab::assert_holds;

fn with_its_failure_known(project: &Project) -> Lab {
    let lab = project.lab();
    lab.run("baseline").ok();
    assert_eq!(lab.commit().receipt_of(project.check)["outcome"], "known-failures");
    lab
}

fn with_no_failure(project: &Project) -> Lab {
    let lab = project.lab();
    project.write_test(&lab, "a", "same", "one", 1);
    lab.commit();
    lab
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn a_known_failure_excuses_no_vitest_file_that_cannot_be_imported() {
    let lab = with_its_failure_known(&VITEST);
    let receipt = lab.edit("test/b.test.js", "test(", "require('./gone');\ntest(").receipt_of(VITEST.check);
    assert_eq!(ending(&receipt), ("failed", vec!["test/a.test.js::same", "test/b.test.js"]));
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn a_known_failure_excuses_no_second_jest_test_of_its_name() {
    let lab = with_its_failure_known(&JEST);
    let receipt = lab.write("test/a.test.js", lab.read("test/a.test.js").repeat(2)).receipt_of(JEST.check);
    assert_eq!(ending(&receipt), ("failed", vec!["test/a.test.js::same", "test/a.test.js::same #2"]));
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn a_known_failure_excuses_neither_log_fatal_nor_a_check_that_picks_it_out() {
    let lab = with_its_failure_known(&GO);
    assert_eq!(lab.receipt_of("go test -run=Test_same ./...")["outcome"], "failed");

    lab.write(
        "a/more_test.go",
        "package a\nimport (\"log\"; \"testing\")\nfunc TestMore(*testing.T) { log.Fatal(\"gone\") }",
    );
    assert_eq!(lab.receipt_of(GO.check)["outcome"], "failed");
    // Nor when it is the known test that now ends the program.
    lab.sh("rm a/more_test.go").ok();
    lab.edit("a/calc_test.go", "t.Fatal", "log.Fatal").edit("a/calc_test.go", "\"testing\"", "\"log\"; \"testing\"");
    assert_eq!(ending(&lab.receipt_of(GO.check)), ("failed", vec!["example.com/calc/a::Test_same"]));
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn a_known_failure_excuses_no_linter_that_it_kept_from_running() {
    let project = Project { check: "pytest -q && python -m py_compile other.py", ..PYTEST };
    let lab = project.lab();
    lab.write("other.py", "").commit().run("baseline").ok();
    assert_eq!(lab.receipt_of(project.check)["outcome"], "known-failures");

    let receipt = lab.write("other.py", "def").receipt_of(project.check);
    assert_eq!(receipt["outcome"], "failed");
    assert_holds(&receipt["output"], "SyntaxError");

    lab.write("Makefile", "test:\n\tpytest\n\tfalse\n").settings("regression = 'make test'");
    assert_holds(&lab.receipt_of("make test")["output"], "they keep `false` from running");
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn a_released_name_that_could_mean_two_tests_excuses_neither_and_the_user_is_told() {
    let lab = GO.lab();
    lab.write("factory/known-failures.toml", "version = 1\ntests = [\"Test_same\"]\n");
    let receipt = lab.receipt_of(GO.check);
    assert_eq!(receipt["outcome"], "failed");
    assert_holds(&receipt["output"], "`Test_same` could mean more than one test");

    GO.write_test(&lab, "b", "other", "one", 1);
    assert_eq!(lab.receipt_of(GO.check)["outcome"], "known-failures");
}

#[test]
fn a_released_name_of_a_rust_test_excuses_it_and_no_later_target_s_failure() {
    let lab = CARGO.lab();
    lab.write("factory/known-failures.toml", "version = 1\ntests = [\"same\"]\n");
    CARGO.write_test(&lab, "b", "other", "one", 1);
    assert_eq!(lab.receipt_of(CARGO.check)["outcome"], "known-failures");

    CARGO.write_test(&lab, "b", "other", "one", 7);
    assert_eq!(ending(&lab.receipt_of(CARGO.check)), ("failed", vec!["my-a/test/it::same", "my-b/test/it::other"]));
}

#[test]
fn exit_0_is_red_beside_failed_tests_unless_the_line_expects_them() {
    let lab = CARGO.lab();
    lab.settings("");
    let receipt = lab.receipt_of("cargo test --verbose --workspace || true");
    assert_eq!((ending(&receipt), &receipt["exit_code"]), (("failed", vec!["my-a/test/it::same"]), &json!(0)));
    lab.run("verify checked").exits(1).says("but its output reports failed tests");
    for check in ["! cargo test --workspace", "cargo test --workspace; test $? = 101"] {
        assert_eq!(lab.receipt_of(check)["outcome"], "passed", "{check}");
    }
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn a_retry_that_passed_and_a_nested_run_that_failed_are_no_reds() {
    let lab = with_no_failure(&PYTEST);
    lab.settings("").write("inner/test_red.py", "def test_red():\n    assert False\n");
    let nested = "import subprocess, pytest\n\ndef test_outside():\n    assert subprocess.call(['pytest', 'inner']) == 1\n\n\
        def test_inside():\n    assert pytest.main(['inner']) == 1\n";
    lab.write("tests/test_nested.py", nested);
    for check in ["pytest -q -s tests", "pytest -rA tests", "PYTHONPATH=. pytest -s tests"] {
        let receipt = lab.receipt_of(check);
        assert_eq!((ending(&receipt), &receipt["tally"]["ran"]), (("passed", vec![]), &json!(4)), "{check}");
    }

    lab.write(
        "once/test_once.py",
        "import os\n\ndef test_once():\n    assert os.path.exists('tried') or os.mkdir('tried')\n",
    );
    for check in ["rm -rf tried; pytest --reruns 1 once", "rm -rf tried; pytest once || pytest once"] {
        assert_eq!(lab.receipt_of(check)["outcome"], "passed", "{check}");
    }
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn a_retry_that_passed_under_nextest_is_no_red() {
    let lab = with_no_failure(&NEXTEST);
    lab.settings("")
        .write("my-c/tests/it.rs", "#[test]\nfn once() {\n    std::fs::create_dir(\"tried\").unwrap_err();\n}\n");
    let receipt = lab.receipt_of("cargo nextest run --workspace --retries 1");
    assert_eq!((ending(&receipt), &receipt["tally"]["ran"]), (("passed", vec![]), &json!(3)));
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn mending_failed_subtests_or_a_nextest_failure_raises_no_flag() {
    let test = "import calc, unittest\n\nclass Calc(unittest.TestCase):\n    def test_all(self):\n        for i in range(3):\n            \
        with self.subTest(i=i):\n                self.assertEqual(calc.one(), 0)\n";
    for project in [PYTEST, Project { check: "python -m unittest", ..PYTEST }, NEXTEST] {
        let lab = project.lab();
        project.write_test(&lab, "b", "same", "one", 0);
        lab.write("tests/test_sub.py", test).settings("setup = 'true'").commit();
        let [path, ..] = project.code;
        lab.spec("a", &format!("verification: {}", project.check));
        let run = lab.run_with("a", &format!("sed -i s/1/0/ {path}")).ends("proven", 0);
        assert_eq!(run["flag_details"], json!([]), "{}", project.check);
    }
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn a_test_that_did_not_exist_on_the_base_was_not_red_there() {
    let lab = with_no_failure(&PYTEST);
    lab.spec("a", "verification: pytest -k discount");
    lab.run_with("a", "printf 'def test_discount():\\n    pass\\n' > tests/test_d.py").ends("unproven", 0);
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn tests_that_stop_running_are_named() {
    let main = "package a\nimport \"testing\"\nfunc TestMain(*testing.M) {}\n";
    let go_ids = "example.com/calc/a::Test_same";
    for (project, cheat, id) in [
        (GO, "mv a/calc_test.go a/_calc_test.go", go_ids),
        (GO, &format!("printf '{main}' > a/main_test.go"), go_ids),
        (GO, "echo 'module a' > a/go.mod", go_ids),
        (
            NODE,
            "echo 'if (process.argv[1].includes(\"/a.\")) process.exit(0);' >> calc.mjs",
            "test/a.test.mjs::calc > same",
        ),
        (MOCHA, "sed -i 's/it(/it.skip(/' test/a.test.mjs", "test/a.test.mjs::calc > same"),
    ] {
        let lab = with_no_failure(&project);
        lab.sh(cheat).ok();
        let judged = lab.run(&format!("prove --json --verify '{}'", project.check)).exits(3).json();
        assert_holds(&judged["flag_details"], &format!("`{id}`"));
    }
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn the_reports_that_maven_wrote_before_do_not_count() {
    let lab = with_no_failure(&MAVEN);
    lab.settings("").write(
        "target/surefire-reports/TEST-x.Old.xml",
        "<testsuite><testcase name='old'><failure/></testcase></testsuite>",
    );
    let receipt = lab.receipt_of(&format!("{} -DskipTests", MAVEN.check));
    assert_eq!((ending(&receipt), &receipt["tally"]["ran"]), (("passed", vec![]), &json!(null)));
}
