//! `drop`, and the way back.

use serde_json::json;

use super::{assert_clean, with_candidate};
use crate::lab::{Lab, column};

#[test]
fn a_dropped_spec_is_kept_with_its_reason_and_comes_back_to_the_state_that_it_left() {
    let lab = Lab::new();
    lab.spec("in-inbox", "").active("in-active", "").active("in-review", "").run("review in-review").ok();
    for state in ["inbox", "active", "review"] {
        let id = format!("in-{state}");
        let text = lab.read(&format!("factory/specs/{state}/{id}.md"));
        for _ in 0..2 {
            assert_eq!(lab.json(&format!("drop {id} --reason 'Not needed'"))["reason"], "Not needed");
        }
        assert_eq!(lab.read(&format!("factory/specs/dropped/{id}.md")), text);
        assert!(!column(&lab.json("scan --all"), "id").contains(&id.as_str()));
        assert_eq!(column(&lab.json("drop --list")["dropped"], "reason"), ["Not needed"]);
        let shown = lab.json(&format!("show {id}"));
        assert_eq!((&shown["ready"], column(&shown["blockers"], "guard")), (&json!(false), vec!["dropped"]));
        for verb in
            ["dispatch --stage", "archive --accepted", "verify", "grill --answer owner=Me", "run --agent-command :"]
        {
            lab.run(&format!("{verb} {id}")).exits(3).says("was dropped");
        }
        lab.run(&format!("new Again --id {id}")).exits(2).says("is taken");
        assert_clean(&lab);

        lab.run(&format!("reopen {id} --reason 'Needed after all'")).ok();
        assert_eq!(lab.state(&id), state);
        assert_clean(&lab);
    }
}

#[test]
fn dependants_of_a_dropped_spec_say_why_they_cannot_go_on_and_how_to_mend_that() {
    let lab = with_candidate();
    lab.spec("stacked", "depends_on: [a]\nverification: test -f more").spec("later", "depends_on: [a]");
    lab.run_with("stacked --stack", "touch more").ends("proven", 0);
    assert_eq!(column(&lab.json("drop a --reason R")["dependants"], "id"), ["later", "stacked"]);
    assert_clean(&lab);
    lab.run("dispatch later --stage").exits(3).says("it depends on a, which was dropped").says("`depends_on`");
    lab.run("archive stacked --accepted").exits(3).says("it depends on a, which was dropped");
    lab.run_with("stacked --stack", "touch more").exits(3).says("it depends on a, which was dropped");
    lab.run("show a").ok().says("dropped, low risk");

    lab.edit("factory/specs/inbox/later.md", "depends_on: [a]\n", "").run("dispatch later --stage").ok();
    lab.run("reopen a --reason R").ok();
    lab.run("archive stacked --accepted --through").ok();
}

#[test]
fn a_dropped_candidate_stays_on_its_branch_and_never_counts_as_accepted() {
    let lab = with_candidate();
    let dropped = lab.json("drop a --reason R");
    lab.commit().run("runs clean").ok();
    assert_eq!(lab.on_branch(&dropped, "done"), "work");
    let stats = lab.json("stats");
    assert_eq!((&stats["accepted"], &stats["spent"]["by_model"][0]["specs"]), (&json!(0), &json!(1)));
    assert_eq!(lab.json("why done")["specs"], json!([]));
    lab.run("check --strict --base HEAD~").ok();
    lab.run("verify --base HEAD~").ok();
}

#[test]
fn import_does_not_bring_a_dropped_item_in_again() {
    let lab = Lab::new();
    lab.write("prd.json", r#"{"userStories": [{"id": "one", "title": "One"}]}"#);
    let id = lab.json("import prd.json")["imported"][0]["id"].clone();
    lab.run(&format!("drop {id} --reason R")).ok();
    lab.run("import prd.json").ok().says("and was dropped");
    assert_eq!(lab.json("scan"), json!([]));
}

#[test]
fn a_drop_that_git_undid_is_reported_and_can_be_done_again() {
    let lab = Lab::new();
    lab.spec("a", "").commit().run("drop a --reason R").ok();
    lab.git("restore .");
    assert!(lab.findings("").contains(&"warning stale-copy dropped/a.md:1".to_owned()));
    lab.run("drop a --reason R").ok();
    assert_clean(&lab);
}
