//! A check's shell hides no failure, and the lines that were valid checks still are.

use crate::lab::{Lab, column};
use crate::run_lab::{SANDBOXES, assert_holds};

/// Each fails in a part that a plain `sh -c` passes over.
const HIDDEN: &[&str] = &[
    "sh bad\ntrue",
    "sh bad; true",
    "sh bad; exit 0",
    "sh bad; echo \"exit $?\"",
    "sh bad > log; cat log",
    "sh bad > log; test -f log",
    "sh bad\ntrap 'echo $?' EXIT",
    "out=$(sh bad); echo \"$out\"",
    "sh bad | tee log",
    "sh bad 2>&1 | tail -3 | sed s/a/b/",
    "sh bad | head -1",
    "sh late | head -1",
    "sh bad | grep -v noise",
    "sh bad | tee log && echo passed",
    "sh bad | tee log || exit 1",
    "sh bad | tee log; test $? = 0",
    "sh bad | while read -r line; do echo \"$line\"; done",
    "echo a | grep b | cat",
    "set -e; sh bad | tee log",
    "set +e; true; set -e; ! true; true",
    "! grep -q one a\ntrue",
    "sh bad && true\ntrue",
    "test -f none && test -f a\ntrue",
    "test -f a && sh bad\ntrue",
    "for name in none a; do test -f $name; done",
    "if true; then sh bad; test -f none && true; fi; true",
    "(sh bad; true) && true",
    "{ sh bad; true; } | tee log",
    "check() { sh bad; true; }; check",
    "sh bad & true & wait",
    "cat <<END | sh | tee log\nexit 3\nEND",
    "exec 9>log; sh bad | tee log",
    "for name do :; done; sh bad; true",
];
const VALID: &[&str] = &[
    "yes | head -1",
    "git log | head -1",
    "while echo a; do sleep 0.1; done | head -1",
    "sh long | head -1",
    "sh long | sed 1q",
    "sh long | grep -q line",
    "sh bad 2>&1 | grep -q usage",
    "sh bad 2>&1 | grep usage | tee log",
    "sh bad > out 2>&1; grep -q usage out",
    "out=$(sh bad); echo \"$out\" | grep -q usage",
    "sh bad; test $? -eq 2",
    "sh bad\nif [ $? -ne 2 ]; then exit 1; fi",
    "sh bad; case $? in 2) ;; *) exit 1;; esac",
    "out=$(sh bad); code=$?; test $code = 2",
    "grep -c x a | grep -qx 0",
    "n=$(grep x a | wc -l); test $n = 0",
    "! grep -q x a",
    "sh bad || true\ntrue",
    "{ sh bad; false; } || true",
    "test -f none && rm none\ntrue",
    "for name in a none; do [ -f $name ] && cat $name; done; true",
    "sh bad && exit 1\ntrue",
    "for try in 1 2; do sh bad && break; done; true",
    "set +e\nsh bad\ntrue",
    "rm none; true",
    "sleep 60 & pid=$!; kill $pid; wait $pid; true",
    "tidy() { false; true; }; trap tidy EXIT; true",
    "fails() { false; true; }; if fails; then true; else false; fi",
    "test $(echo 'a\\nb' | wc -l) = $(sh -c \"echo 'a\\nb'\" | wc -l); true",
    "sh -c 'false; true'",
    "{ sleep 60 >/dev/null 2>&1 & } | cat",
];

/// A lab with a dispatched spec, `a`, that has these checks.
fn lab_with(lab: Lab, lines: &[&str]) -> Lab {
    lab.tools("tee");
    lab.write("a", "one\n").write("bad", "echo usage; echo more; exit 2\n");
    lab.write("late", "echo one; sleep 0.2; echo two; exit 1\n").write("long", "yes line | head -n 200000\n");
    lab.spec("a", &format!("verification: {}", serde_json::json!(lines))).commit();
    lab
}

/// The receipts of `verify`, which hold each line as it was written.
fn verify(lines: &[&str]) -> Vec<serde_json::Value> {
    let lab = lab_with(Lab::new(), lines);
    lab.run("dispatch a --stage").ok();
    let receipts = lab.run("verify a --json").json()["receipts"].clone();
    assert_eq!(column(&receipts, "run"), lines);
    receipts.as_array().unwrap().clone()
}

#[track_caller]
fn assert_all_end(lines: &[&str], outcome: &str) {
    let others: Vec<_> = verify(lines).into_iter().filter(|receipt| receipt["outcome"] != outcome).collect();
    assert!(others.is_empty(), "{others:#?}");
}

#[test]
fn a_failure_in_an_early_line_a_pipe_a_loop_or_a_job_fails_the_check() {
    assert_all_end(HIDDEN, "failed");
}

#[test]
fn a_failure_that_the_line_expects_or_tests_for_fails_nothing() {
    assert_all_end(VALID, "passed");
}

#[test]
fn a_program_that_is_missing_is_told_from_one_that_fails_wherever_it_stands() {
    assert_all_end(&["no-such-tool", "no-such-tool; true", "no-such-tool | tee log", "./a\ntrue"], "missing");
}

#[test]
fn the_receipt_says_where_the_check_stopped_and_with_what_status() {
    let receipt = &verify(&["true\nsh bad | tee log\ntrue"])[0];
    assert_eq!(receipt["exit_code"], 2);
    assert_holds(&receipt["output"], "the check stops at `sh bad | tee log`, which exited 2");
}

#[test]
#[ignore = "needs bash"]
fn the_syntax_of_bash_is_run_by_bash() {
    assert_all_end(&["sh bad &>/dev/null", "! [[ -f a ]]", "[[ -f none ]]\ntrue", "sh bad |& tee log"], "failed");
    let valid = ["true &>/dev/null", "[[ -f a ]]", "n=0; ((n++)); grep -q one <(cat a)", "set -o pipefail; true | cat"];
    assert_all_end(&valid, "passed");
}

#[test]
#[ignore = "needs bash, bubblewrap and Landlock"]
fn a_hidden_failure_is_a_red_in_each_sandbox() {
    for sandbox in SANDBOXES {
        for line in ["cat done | tee log", "cat done\ntrue", "cat done &>/dev/null"] {
            let lab = lab_with(Lab::new().in_sandbox(sandbox), &[line]);
            assert_eq!(lab.run_with("a", "touch done").ends("proven", 0)["proof"], "base-red", "{line}");
        }
    }
}
