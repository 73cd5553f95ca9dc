//! Dropping, renaming and reopening a spec, and removing the factory from a machine.

mod drop;
mod rename;
mod reopen;
mod uninstall;

use crate::lab::{Lab, Ran, column, eventually};
use crate::mock_github::MockGithub;
use crate::run_lab::NEEDS_DONE;

/// A lab whose spec `a` has a green candidate in review.
fn with_candidate() -> Lab {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).commit().run_with("a", "echo work > done").ends("proven", 0);
    lab
}

#[track_caller]
fn assert_clean(lab: &Lab) {
    lab.run("check --strict").ok();
}

#[test]
fn only_a_person_keeps_house_and_a_refusal_changes_no_file() {
    let lab = Lab::new();
    lab.shipped("old", "", "old.rs").spec("a", "").commit();
    for line in ["drop a --reason R", "rename a b", "reopen old --reason R", "uninstall --yes"] {
        for actor in ["CI=1", "CLAUDECODE=1"] {
            lab.run(&format!("{actor} {line}")).exits(3).says("ask a person");
        }
    }
    lab.run("drop a").exits(3).says("--reason TEXT");
    lab.run("reopen old --reason ' '").exits(3).says("--reason TEXT");
    lab.run("drop old --reason R").exits(3).says("loop-factory reopen old");
    lab.run("reopen a --reason R").exits(3).says("neither accepted nor dropped");
    assert_eq!(lab.git("status --porcelain"), "");
    lab.run("log old").ok().says("refused [actor]");
}

#[test]
fn a_live_run_stops_housekeeping_until_it_is_cancelled_and_its_work_goes_on_under_the_new_id() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).commit();
    let runner = lab.start_run("a", "touch half $SHARED/there; sleep 693");
    eventually("the agent began", || lab.exists("../shared/there"));
    for line in ["drop a --reason R", "rename a b"] {
        lab.run(line).exits(3).says("loop-factory runs cancel a");
    }
    lab.run("uninstall --yes --discard-work").exits(3).says("a live run");
    lab.run("runs cancel a").ok();
    Ran::of(runner);

    lab.run("rename a b").ok();
    lab.run_with("b", "test -f half && touch done").ends("proven", 0);
    assert_clean(&lab);
}

#[test]
fn an_open_pull_request_stops_a_drop_and_a_rename_until_it_is_closed() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE);
    let (lab, github) = MockGithub::behind(lab);
    lab.run_with("a --publish", "touch done").ends("proven", 0);
    for line in ["drop a --reason R", "rename a b"] {
        lab.run(line).exits(3).says("runs reconcile");
    }
    github.arrange().pulls[0]["state"] = "closed".into();
    lab.run("runs reconcile").ok();
    lab.run("rename a b").ok();
    lab.run("drop b --reason R").ok();
    assert_clean(&lab);
}

#[test]
fn the_clone_that_published_a_spec_follows_a_teammate_who_reopens_or_renames_it_after_the_merge() {
    for (line, id, state) in [("reopen a --reason R", "a", "inbox"), ("rename a b", "b", "archive")] {
        let lab = Lab::new();
        lab.spec("a", NEEDS_DONE);
        let (lab, _github) = MockGithub::behind(lab);
        lab.run_with("a --publish", "touch done").ends("proven", 0);
        lab.merge_on_remote("loop-factory/*");
        lab.sh(&format!("cd ../forge && loop-factory {line} && git add -A && git commit -qm Tidy && git push -q")).ok();
        lab.git("pull -q");
        let all = lab.json("scan --all");
        assert_eq!((column(&all, "id"), column(&all, "state")), (vec![id], vec![state]));
        assert_eq!(all[0]["blockers"], serde_json::json!([]));
        assert_clean(&lab);
    }
}

#[test]
fn the_commands_on_the_page_about_housekeeping_work_in_their_order() {
    let lab = Lab::new();
    lab.settings("agent = 'own'\n[agents.own]\ncommand = ['touch', 'done']");
    lab.spec("add-login", "").spec("list-orders", NEEDS_DONE).commit().run("run list-orders --accept").ok();
    let page = include_str!("../../../docs/housekeeping.md");
    for line in page.split("```sh\n").skip(1).flat_map(|block| block.lines().take_while(|line| *line != "```")) {
        // The page ends by removing the factory, which it refuses while work waits.
        if line.ends_with("uninstall --yes") {
            lab.run("archive list-orders --accepted").ok();
        }
        lab.sh(line).ok();
    }
    assert_eq!(["password-login", "list-orders"].map(|id| lab.state(id)), ["inbox", "archive"]);
    assert!(!lab.exists(".git/loop-factory"));
}
