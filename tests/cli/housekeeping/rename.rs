//! `rename`.

use serde_json::json;

use super::{assert_clean, with_candidate};
use crate::lab::{Lab, column, spec_text};
use crate::probes::{DOUBLE, TEST_DOUBLE, project};
use crate::run_lab::{NEEDS_DONE, assert_holds};

#[test]
fn all_that_is_named_for_a_spec_follows_it_and_its_candidate_is_still_trusted() {
    let lab = Lab::new();
    lab.write("factory/attachments/first/notes.txt", "notes");
    lab.spec("first", &format!("{NEEDS_DONE}\nattachments: [notes.txt]")).commit();
    lab.run_with("first", "echo poor > done").ends("proven", 0);
    lab.run("reject first --reason Poor").ok();
    lab.run_with("first", "echo work > done").ends("proven", 0);
    lab.run("try first").ok();
    let signatures = || lab.sh("cat factory/runs/* | grep '\"value\"'").ok().stdout;
    let (signed, events) = (signatures(), lab.json("log first"));

    lab.run("rename first second").ok().says("its checks run again");
    let left = lab.tools("find").sh("find factory ../home .git/refs -name '*first*' -not -path '*/files/*'");
    assert_eq!(left.ok().stdout, "");
    assert_eq!(signatures(), signed);
    assert_eq!(column(&lab.json("log second"), "id")[..events.as_array().unwrap().len()], column(&events, "id"));
    assert_eq!(column(&lab.json("runs list")["runs"], "id"), ["second"; 2]);
    assert_eq!(lab.json("show second")["rejections"], json!(["Poor"]));
    lab.run("show first").exits(2).says("`second`");
    assert_clean(&lab);

    lab.run("archive second --accepted --actor automation").ok();
    assert_eq!((lab.read("done"), lab.git("branch --list 'loop-factory/*'")), ("work\n".into(), String::new()));
}

#[test]
fn dependants_keep_their_layout_their_intent_and_their_place_in_a_stack() {
    let lab = with_candidate();
    lab.spec("a-2", "").spec("stacked", "depends_on: [a]\nverification: test -f more");
    lab.run_with("stacked --stack", "touch more").ends("proven", 0);
    lab.active("heir", "supersedes: [a]");
    let text = spec_text("later", "depends_on: [ a-2, 'a' ] # both\nsupersedes:\n- a").replace('\n', "\r\n");
    lab.write("factory/specs/inbox/later.md", &text);

    assert_eq!(lab.json("rename a base")["edited"], json!(["later", "stacked"]));
    assert_eq!(lab.read("factory/specs/inbox/later.md"), text.replace("'a'", "'base'").replace("- a\r", "- base\r"));
    assert_clean(&lab);
    lab.run("archive stacked --accepted").exits(3).says("it is stacked on base");
    lab.run("archive stacked --accepted --through").ok();
}

#[test]
fn approved_tests_stay_approved() {
    let lab = project(Lab::new(), "");
    lab.run_with("a --tests-first", TEST_DOUBLE).ends("needs-human", 3);
    lab.run("approve a").ok();
    lab.run("rename a b").ok();
    lab.run_with("b", DOUBLE).ends("proven", 0);
    assert!(lab.shared("b.1").contains("leave them as they are: tests/double.sh"));
}

#[test]
fn held_out_checks_are_found_under_the_old_id() {
    let lab = Lab::new();
    lab.script("../held/a/never", "false").spec("a", NEEDS_DONE).commit().run("rename a b").ok();
    let flags = format!("b --max-iterations 1 --holdout {}/held", lab.root.display());
    assert_holds(lab.run_with(&flags, "touch done").stdout, "held-out");
    assert_eq!(lab.state("b"), "active");
}

#[test]
fn an_accepted_spec_stays_accepted_and_is_not_new_to_ci() {
    let lab = with_candidate();
    lab.run("archive a --accepted --actor automation").ok();
    lab.run("rename a b").ok();
    lab.commit().run("check --strict --base HEAD~").ok();
    lab.run("verify --base HEAD~").ok();
    assert_eq!(column(&lab.json("why done")["specs"], "id"), ["b"]);
    assert_eq!(column(&lab.json("stats")["specs"], "id"), ["b"]);
    lab.run("reopen a --reason R").exits(2).says("it was renamed");
    assert_eq!(lab.json("reopen b --reason R")["code"], "taken-out");
}

#[test]
fn a_number_in_the_file_s_name_stays_and_an_id_that_is_unfit_or_taken_changes_nothing() {
    let lab = Lab::new();
    lab.write("factory/specs/inbox/010-a.md", spec_text("a", "")).spec("b", "depends_on: [010-a]").commit();
    for new in ["B", "A", "a", "../c", "''"] {
        lab.run(&format!("rename a {new}")).exits(2);
    }
    assert_eq!(lab.git("status --porcelain"), "");
    for (old, new) in [("a", "true"), ("a", "true"), ("true", "a")] {
        assert_eq!(lab.json(&format!("rename {old} {new}"))["path"], format!("factory/specs/inbox/010-{new}.md"));
        assert_eq!(lab.json("show b")["blocked_by"], json!([new]));
        assert_clean(&lab);
    }
}
