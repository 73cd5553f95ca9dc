//! Runs that are signalled, killed, paused, raced, cancelled and cleaned.

use std::collections::BTreeSet;
use std::process::Child;

use crate::lab::{Lab, Ran, column, eventually};
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// Starts a run, and waits until something in it has touched `$SHARED/there`.
fn started(lab: &Lab, flags: &str, script: &str) -> Child {
    lab.sh("rm -f $SHARED/there").ok();
    let child = lab.start_run(flags, script);
    eventually("the run got there", || lab.exists("../shared/there"));
    child
}

#[test]
fn a_signal_leaves_no_child_and_a_free_lease_and_the_next_run_goes_on() {
    for (signal, code) in [("INT", Some(130)), ("TERM", Some(143)), ("HUP", Some(129)), ("KILL", None)] {
        let lab = Lab::new();
        lab.spec("a", NEEDS_DONE).tools("setsid");
        let script =
            "[ $N = 1 ] && touch first && exit; trap '' TERM; setsid sleep 611 & touch second $SHARED/there; sleep 611";
        let child = started(&lab, "a", script);
        lab.signal(&child, signal);
        assert_eq!(Ran::of(child).code, code);
        eventually("its children ended", || !lab.is_running("sleep 611"));
        assert_eq!(lab.json("runs show")["status"], "interrupted");

        let run = lab.run_with("", "test -f first -a -f second && touch done").ends("proven", 0);
        assert_eq!((run["iterations"].as_u64(), lab.json("runs list")["runs"].as_array().unwrap().len()), (Some(2), 1));
    }
}

#[test]
fn a_run_killed_in_its_checks_does_not_call_the_agent_again() {
    let lab = Lab::new();
    lab.spec("a", "verification: test -f done && { test -f $SHARED/there || { touch $SHARED/there; sleep 612; }; }");
    lab.signal(&started(&lab, "a", "touch done"), "KILL");
    eventually("the check ended", || !lab.is_running("sleep 612"));
    lab.run("runs resume a --json").ends("proven", 0);
    assert_eq!(lab.calls().len(), 1);
}

#[test]
fn a_green_from_before_a_kill_does_not_count_for_broken_code() {
    let lab = Lab::new();
    // Green on the candidate; the kill comes while its new test runs on the base.
    lab.spec(
        "a",
        "verification: test -f done || { test ! -d tests || test -f $SHARED/there || { touch $SHARED/there; sleep 613; }; false; }",
    );
    lab.signal(&started(&lab, "a", "touch done; mkdir tests; echo true > tests/new.sh"), "KILL");
    eventually("the check ended", || !lab.is_running("sleep 613"));
    lab.sh("git worktree add -q ../edit loop-factory/a && cd ../edit && git rm -q done && git commit -qm break && git worktree remove .").ok();
    let head = lab.head();
    lab.run_with("a --accept", "").ends("halted", 4);
    assert_eq!(lab.head(), head);
}

#[test]
fn a_paused_runner_that_lost_its_lease_writes_nothing_more() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).policy("lease = '1s'", "");
    let late = "touch $SHARED/there; until [ -f $SHARED/go ]; do sleep 0.05; done; echo late > done";
    let paused = started(&lab, "a --accept", late);
    let second = "run a --json --agent-command 'echo second > done'";
    assert_holds(&lab.run(second).ends("refused", 3)["reason"], "another runner");
    lab.signal(&paused, "STOP");
    eventually("the lease ran out", || lab.run(second).code == Some(0));

    let everything = || {
        lab.sh("git for-each-ref; cat factory/*/a.* factory/runs/* .git/loop-factory/runs/*/*/journal.json; ls factory/specs/*").stdout
    };
    let before = everything();
    lab.write("../shared/go", "").signal(&paused, "CONT");
    let run = Ran::of(paused).ends("refused", 3);
    assert_holds(&run["reason"], "took over");
    assert_eq!((everything(), lab.on_branch(&run, "done")), (before, "second".into()));
}

#[test]
fn two_runners_on_forty_specs_run_each_exactly_once() {
    let lab = Lab::new();
    for number in 0..40 {
        lab.spec(&format!("s{number}"), &format!("verification: test -f s{number}"));
    }
    let line = format!("run --all --jobs 4 --json {}", lab.agent("touch $S"));
    let runners = [lab.start(&line), lab.start(&line)].map(|child| std::thread::spawn(|| Ran::of(child)));
    let proven = runners.map(|runner| {
        column(&runner.join().unwrap().ok().json()["runs"], "outcome")
            .iter()
            .filter(|outcome| **outcome == "proven")
            .count()
    });
    assert_eq!((proven[0] + proven[1], lab.calls().len(), BTreeSet::from_iter(lab.calls()).len()), (40, 40, 40));
    assert_eq!(column(&lab.json("scan"), "state"), ["review"; 40]);
}

#[test]
fn jobs_run_side_by_side_each_with_its_own_port() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).spec("b", NEEDS_DONE);
    let script = "echo $PORT > $SHARED/port-$S; until [ -f $SHARED/port-a -a -f $SHARED/port-b ]; do sleep 0.05; done; touch done";
    lab.run_with("--all -j 2 --max-minutes 1", script).outcomes(&["proven"; 2], 0);
    let ports = ["port-a", "port-b"].map(|name| lab.shared(name).trim().parse::<u16>().unwrap());
    assert_ne!(ports[0], ports[1]);
}

#[test]
fn a_live_run_is_not_cleaned_or_accepted_and_can_be_cancelled() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE);
    let child = started(&lab, "a", "touch work $SHARED/there; sleep 614");
    assert_eq!(lab.json("runs list")["runs"][0]["status"], "running");
    lab.run("runs clean a --force").exits(3).says("a live run");
    lab.run("archive a --accepted").exits(3).says("another runner");
    lab.run("runs cancel a").ok();
    Ran::of(child).ends("interrupted", 143);
    assert!(!lab.is_running("sleep 614"));
    lab.run_with("--all", "touch done").ends("skipped", 0);
    lab.run("runs resume --json").ends("proven", 0);
}

#[test]
fn cleaning_says_what_would_be_lost() {
    let lab = Lab::new();
    lab.spec("idle", NEEDS_DONE).spec("work", NEEDS_DONE);
    lab.run_with("--all", "[ $S = idle ] || touch half").outcomes(&["halted"; 2], 4);
    lab.run("runs clean work").exits(3).says("unmerged commits on loop-factory/work");
    let stray = format!("{}/agent/files/stray", lab.json("runs show idle")["workspace"].as_str().unwrap());
    lab.write(&stray, "").run("runs clean idle").exits(3).says("1 uncommitted file").says("stray");

    std::fs::remove_file(stray).unwrap();
    assert_eq!(lab.json("runs clean")["cleaned"], serde_json::json!(["idle"]));
    assert_eq!(lab.git("branch --list 'loop*'").trim(), "loop-factory/work");
    lab.run("runs clean work --force").ok();
    assert_eq!((lab.git("branch --list 'loop*'"), lab.workspaces()), (String::new(), String::new()));
    lab.run_with("work", "touch done").ends("proven", 0);
}

#[test]
fn a_spec_that_is_edited_while_it_runs_is_not_settled() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE);
    let child = started(&lab, "a --accept", "touch done $SHARED/there; until [ -f $SHARED/go ]; do sleep 0.05; done");
    lab.edit("factory/specs/active/a.md", "It works", "It is fast");
    lab.write("../shared/go", "");
    Ran::of(child).ends("refused", 3);
    assert_eq!(lab.state("a"), "active");
}

#[test]
fn a_person_is_notified_and_the_machine_is_kept_awake() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).spec("b", NEEDS_DONE);
    lab.policy(r#"notify = 'echo "$LOOP_FACTORY_EVENT $LOOP_FACTORY_MESSAGE" >> $SHARED/told'"#, "");
    lab.script("../bin/caffeinate", "echo \"$*\" > $SHARED/awake; shift; exec \"$@\"");
    let script = "until [ -f $SHARED/awake ]; do sleep 0.05; done; [ $S = a ] && touch done || echo '$(touch x)?' > $LOOP_FACTORY_QUESTION";
    lab.run_with("--all --max-minutes 1", script).outcomes(&["proven", "needs-human"], 3);
    assert_eq!(
        lab.shared("told"),
        "needs-human b: needs-human: the agent asks: $(touch x)?\ndone 1 proven, 1 needs-human\n"
    );
    assert_eq!(lab.shared("awake"), "-i cat\n");
}
