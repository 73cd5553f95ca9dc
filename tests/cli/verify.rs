//! `verify`.

use crate::lab::{Lab, Ran, column, eventually};

#[test]
fn every_check_runs_unless_one_that_it_needs_failed() {
    let lab = Lab::new();
    lab.active(
        "a",
        "verification:\n  - {id: build, run: 'echo broken; exit 4'}\n  - {run: touch ran, needs: [build]}\n  - no-such-tool\n  - {run: 'test $X = 007', env: {X: 007}}\n  - cat",
    );
    let receipts = &lab.run("verify a --json").exits(1).json()["receipts"];
    assert_eq!(column(receipts, "outcome"), ["failed", "skipped", "missing", "passed", "passed"]);
    assert_eq!((receipts[0]["exit_code"].as_i64(), receipts[0]["output"].as_str()), (Some(4), Some("broken")));
    assert!(!lab.exists("ran"));
}

#[test]
fn a_time_limit_ends_the_whole_process_group_even_if_it_ignores_term() {
    let lab = Lab::new();
    lab.active("a", "verification:\n  - run: trap '' TERM; sleep 9101 & sleep 9101\n    timeout: 0.3s");
    lab.run("verify a").exits(1).says("timed out");
    assert!(!lab.is_running("sleep 9101"));
}

#[test]
fn a_child_that_a_check_leaves_behind_is_ended() {
    let lab = Lab::new();
    lab.active("a", "verification: sleep 9102 &").run("verify a").ok();
    assert!(!lab.is_running("sleep 9102"));
}

#[test]
fn a_signal_leaves_no_child_and_no_receipt() {
    for (signal, code) in [("INT", Some(130)), ("TERM", Some(143)), ("KILL", None)] {
        let lab = Lab::new();
        let child = lab.active("a", "verification: touch ../started; sleep 9103").start("verify a");
        eventually("the check starts", || lab.exists("../started"));
        lab.sh(&format!("kill -s {signal} {}", child.id())).ok();
        assert_eq!(Ran::of(child).code, code);
        eventually("the check ends", || !lab.is_running("sleep 9103"));
        assert_eq!(column(&lab.json("log a"), "signal"), ["dispatch"]);
    }
}

#[test]
fn a_receipt_holds_bounded_output_with_no_secret_and_no_absolute_path() {
    let lab = Lab::new().with_env("DEPLOY_TOKEN", "s3cr3t-value");
    lab.active("a", "verification: yes noise | head -c 20000000; echo $DEPLOY_TOKEN $PWD/src; exit 1");
    lab.run("verify a").exits(1).says("[masked] ./src");
    let records = lab.sh("cat factory/runs/* factory/events/*").stdout;
    assert!(records.len() < 10_000 && !records.contains("s3cr3t") && !records.contains(lab.root.to_str().unwrap()));
}

#[test]
fn verify_base_runs_the_checks_of_newly_archived_specs_again() {
    let lab = Lab::new();
    lab.write("old", "").active("old", "verification: test -f old").run("archive old --accepted").ok();
    lab.commit().write("new", "").active("new", "verification: test -f new").run("archive new --accepted").ok();
    lab.sh("rm old").ok();
    assert_eq!(column(&lab.json("verify --base HEAD")["specs"], "id"), ["new"]);
    lab.sh("rm new").ok();
    lab.run("CI=true verify --base HEAD").exits(1).says("red new");
    lab.run("verify --base nowhere").exits(2).says("no revision");
}
