//! `watch`, and `watch --run`.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc;
use std::time::Duration;

use crate::lab::{Lab, Ran, eventually, spec_text};
use crate::run_lab::NEEDS_DONE;

/// Waits for a line that holds the text.
fn listener(child: &mut Child) -> impl Fn(&str) + use<> {
    let ((sender, lines), stdout) = (mpsc::channel(), child.stdout.take().unwrap());
    std::thread::spawn(move || {
        BufReader::new(stdout).lines().map_while(Result::ok).for_each(|line| _ = sender.send(line))
    });
    move |text| while !lines.recv_timeout(Duration::from_secs(60)).expect(text).contains(text) {}
}

#[test]
fn it_outlasts_a_save_by_rename_and_a_branch_with_no_factory() {
    let lab = Lab::new();
    lab.git("switch -qc bare && git rm -qr factory && git commit -qm none && git switch -q main");
    let mut child = lab.start("watch --json");
    let hears = listener(&mut child);
    hears(r#""ok":true"#);
    lab.write("draft", spec_text("a", "risk: wild")).sh("mv draft factory/specs/inbox/a.md").ok();
    hears("inbox/a.md");
    lab.commit().git("switch -q bare");
    hears(r#""ok":true"#);
    assert!(!lab.exists("factory"));
    lab.git("switch -q main");
    hears("inbox/a.md");
    lab.spec("b", "risk: wild");
    hears("inbox/b.md");
    lab.signal(&child, "INT");
    Ran::of(child).exits(130);
}

#[test]
fn it_runs_specs_as_they_become_ready_tries_a_failure_once_and_then_never_wakes() {
    let lab = Lab::new();
    let mut child = lab.start(&format!("watch --run --accept --json {}", lab.agent("[ $S = bad ] || touch $S")));
    let hears = listener(&mut child);
    lab.spec("b", "verification: test -f b\ndepends_on: [a]")
        .spec("bad", "verification: 'false'\nbudget: {iterations: 1}");
    hears(r#""id":"bad""#);
    lab.spec("a", "verification: test -f a");
    eventually("both acceptances", || lab.state("b") == "archive");
    let switches = || lab.sh(&format!("cat /proc/{}/task/*/status | grep ctxt_switches", child.id())).stdout;
    eventually("a second without waking", || {
        let before = switches();
        std::thread::sleep(Duration::from_secs(1));
        !before.is_empty() && before == switches()
    });
    assert_eq!(lab.calls(), ["bad", "a", "b"]);
    lab.run("reject bad --reason Again").ok();
    eventually("the second try", || lab.calls().len() == 4);
    lab.signal(&child, "TERM");
    Ran::of(child).exits(143);
}

#[test]
fn it_stops_at_what_every_further_run_would_meet() {
    let lab = Lab::new();
    lab.settings("setup = 'false'").spec("a", NEEDS_DONE).spec("b", NEEDS_DONE);
    lab.run(&format!("watch --run {}", lab.agent(""))).exits(1).says("set-up failed");
}
