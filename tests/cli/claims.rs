//! `run --claim`: many clones, one queue, one bare remote.

use std::process::Child;

use serde_json::json;

use crate::lab::{Lab, Ran, column, eventually};
use crate::run_lab::NEEDS_DONE;

fn clone(lab: &Lab, name: &str) {
    lab.git(&format!("clone -q ../remote.git ../{name}"));
}

fn start(lab: &Lab, name: &str, flags: &str) -> Child {
    lab.start(&format!("-C ../{name} run --json --claim origin {flags}"))
}

#[test]
fn eight_clones_publish_each_of_fifty_specs_once_though_one_is_killed_and_one_is_paused() {
    let lab = Lab::new();
    (0..50).for_each(|number| _ = lab.spec(&format!("s{number}"), &format!("verification: test -f s{number}")));
    lab.with_remote().policy("claim = '6s'", "");
    lab.script("../remote.git/hooks/post-receive", &format!("grep ' refs/heads/' >> {}/pushes", lab.env["SHARED"]));
    let names = ["killed", "paused", "c", "d", "e", "f", "g", "h"];
    names.iter().for_each(|name| clone(&lab, name));
    let agent =
        lab.agent("touch $S; if [ -n \"$1\" ]; then touch $SHARED/$1; until [ -f $SHARED/go ]; do sleep 0.1; done; fi");
    let [mut killed, paused] = ["killed", "paused"].map(|name| {
        let child = start(&lab, name, &format!("{} {name}'", agent.trim_end_matches('\'')));
        eventually("its agent is at work", || lab.exists(&format!("../shared/{name}")));
        child
    });
    killed.kill().unwrap();
    killed.wait().unwrap();
    lab.signal(&paused, "STOP");

    let published = || lab.on_remote("branch --list 'loop-factory/pr.*'").lines().count();
    for _ in 0..10 {
        if published() < 50 {
            let racing: Vec<Child> =
                names[2..].iter().map(|name| start(&lab, name, &format!("--all {agent}"))).collect();
            let ended: Vec<_> = racing.into_iter().map(|child| std::thread::spawn(|| Ran::of(child))).collect();
            // On a crowded machine a live runner can miss its renewal too, and is then refused.
            ended
                .into_iter()
                .map(|ran| ran.join().unwrap())
                .for_each(|ran| assert!(matches!(ran.code, Some(0 | 3)), "{ran:?}"));
        }
    }
    lab.write("../shared/go", "").signal(&paused, "CONT");
    Ran::of(paused).says("publishes nothing").outcomes(&["skipped", "refused"], 3);
    Ran::of(start(&lab, "killed", &format!("--all {agent}"))).outcomes(&["skipped"; 50], 0);

    assert_eq!((published(), lab.shared("pushes").lines().count()), (50, 50));
    assert_eq!(column(&lab.json("runs claims")["claims"], "state"), ["published"; 50]);
    lab.merge_on_remote("loop-factory/pr.*");
    for name in names {
        assert_eq!(lab.git(&format!("-C ../{name} pull -q && git -C ../{name} status --porcelain")), "");
        assert_eq!(column(&lab.json(&format!("-C ../{name} scan --all")), "state"), ["archive"; 50]);
        lab.run(&format!("-C ../{name} check --strict")).ok();
    }
}

#[test]
fn a_failed_spec_is_left_alone_until_its_intent_changes_or_it_is_released() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).spec("b", NEEDS_DONE).with_remote();
    clone(&lab, "other");
    lab.run_with("--all --claim origin", "true").outcomes(&["halted", "halted"], 4);
    let other = || Ran::of(start(&lab, "other", &format!("--all {}", lab.agent("touch done"))));
    other().says("needs a person").outcomes(&["skipped", "skipped"], 0);

    lab.edit("../other/factory/specs/inbox/a.md", "It works.", "It works well.");
    other().outcomes(&["proven", "skipped"], 0);
    lab.run("runs release b").ok();
    other().outcomes(&["skipped", "proven"], 0);
    let claims = &lab.json("runs claims")["claims"];
    assert_eq!((&claims[1]["fence"], &claims[1]["branch"]), (&json!(2), &json!("loop-factory/pr.b")));
}

#[test]
fn a_branch_that_the_remote_refuses_leaves_the_claim_unpublished_too() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).with_remote().script("../remote.git/hooks/update", "! git cat-file -e $3:done");
    lab.run_with("a --claim origin", "touch done").ends("proven", 1);
    assert_eq!(column(&lab.json("runs claims")["claims"], "state"), ["released"]);
}

#[test]
fn the_matrix_lists_each_ready_spec_with_its_agent() {
    let lab = Lab::new();
    assert_eq!(lab.run("scan --ready --format matrix").ok().stdout, "{\"include\":[]}\n");
    lab.spec("a", "").spec("b", "agent: codex").spec("c", "grill: required");
    let jobs = json!({"include": [{"id": "a", "agent": "claude"}, {"id": "b", "agent": "codex"}]});
    assert_eq!(lab.run("scan --ready --format matrix").ok().json(), jobs);
}
