//! `reopen`, of an acceptance.

use serde_json::json;

use super::{assert_clean, with_candidate};
use crate::lab::{Lab, column};
use crate::run_lab::{NEEDS_DONE, assert_holds};

#[test]
fn a_pushed_acceptance_is_staged_in_reverse_and_the_spec_is_accepted_again_with_the_reason_in_its_prompt() {
    let lab = Lab::new();
    lab.write("list", "1\n2\n3\n4\n5\n6\n7\n8\n").script("tool", "true").spec("a", NEEDS_DONE).with_remote();
    lab.run_with("a", "echo work > done; sed -i s/1/one/ list; rm tool").ends("proven", 0);
    lab.run("archive a --accepted").ok();
    let record = lab.read("factory/reviews/a.accepted.json");
    lab.edit("list", "8", "eight").commit().git("mv list numbers");
    lab.shipped("built-on", "depends_on: [a]", "b.rs").active("begun", "depends_on: [a]");
    lab.spec("later", "depends_on: [a]").commit().git("push -q");
    let head = lab.write("mine", "an edit").head();

    let reopened = lab.json("reopen a --reason 'Too slow'");
    assert_eq!(column(&reopened["dependants"], "id"), ["begun", "later", "built-on"]);
    assert_eq!(reopened["files"], json!(["done", "numbers", "tool"]));
    assert_eq!(lab.read(reopened["record_path"].as_str().unwrap()), record);
    assert_eq!(
        (lab.head(), lab.git("diff --stat"), lab.git("ls-files --others --exclude-standard")),
        (head, String::new(), "mine".into())
    );
    assert_eq!(lab.read("numbers"), "1\n2\n3\n4\n5\n6\n7\neight\n");
    lab.sh("./tool && test ! -e done").ok();
    assert_clean(&lab);
    assert_eq!(lab.json("show later")["blocked_by"], json!(["a"]));
    lab.run("archive begun --accepted").exits(3).says("whose acceptance was undone");
    assert_eq!((&lab.json("why done")["specs"], &lab.json("stats")["accepted"]), (&json!([]), &json!(1)));

    lab.run_with("a", "echo better > done").exits(3).says("git commit");
    lab.git("commit -qm Revert");
    lab.run_with("a --accept", "echo better > done").ends("proven", 0);
    assert_holds(lab.shared("a.1"), "Too slow");
    assert_eq!(column(&lab.json("why done")["specs"], "id"), ["a"]);
    assert_eq!(lab.json("stats")["specs"][0]["first_pass"], false);
    assert_clean(&lab);
    // It is back in its old place, and CI checks it all the same.
    lab.sh("rm done").ok();
    lab.run("verify --base origin/main").exits(1);
}

#[test]
fn the_printed_command_commits_it_and_only_a_person_accepts_the_same_change_again() {
    let lab = with_candidate();
    lab.run("archive a --accepted").ok();
    let printed = lab.run("reopen a --reason R").ok().stderr;
    lab.sh(printed.split('`').nth(1).unwrap()).ok();
    assert_eq!(
        (lab.git("status --porcelain"), lab.git("log -1 --format=%s")),
        (String::new(), "Revert \"Title of a\"".into())
    );
    lab.run_with("a", "echo work > done").ends("proven", 0);
    lab.run("archive a --accepted --actor automation").exits(3).says("rejected");
    lab.run("archive a --accepted").ok();
}

#[test]
fn later_work_on_the_same_lines_changes_nothing_until_the_code_is_kept() {
    let lab = with_candidate();
    lab.run("archive a --accepted").ok();
    lab.write("done", "my edit\n").run("reopen a --reason R").exits(3).says("--keep-code");
    lab.commit().run("reopen a --reason R").exits(3).says("later changes to done").says("--keep-code");
    assert_eq!((lab.git("status --porcelain"), lab.state("a")), (String::new(), "archive".into()));
    assert_eq!(lab.json("reopen a --keep-code --reason R")["state"], "inbox");
    assert_eq!(lab.read("done"), "my edit\n");
    assert_clean(&lab);
}

#[test]
fn work_that_was_accepted_in_the_checkout_is_taken_out_and_kept_on_a_branch_if_no_commit_has_it() {
    for is_committed in [true, false] {
        let lab = Lab::new();
        lab.write("old", "before\n").commit().active("a", NEEDS_DONE).write("done", "work").write("old", "after\n");
        lab.run("archive a --accepted").ok();
        if is_committed {
            lab.commit();
        }
        let reopened = lab.json("reopen a --reason 'Too slow'");
        assert_eq!((lab.exists("done"), lab.read("old")), (false, "before\n".into()));
        assert_eq!(reopened["kept_on"].is_null(), is_committed);
        assert_eq!(lab.git(&format!("show {}:done", reopened["kept_on"].as_str().unwrap_or("HEAD"))), "work");
        assert_clean(&lab);

        let dispatched = lab.json("dispatch a --stage");
        assert_holds(lab.read(dispatched["dispatched"][0]["prompt_path"].as_str().unwrap()), "Too slow");
        lab.write("done", "better").run("archive a --accepted").ok();
    }
}

#[test]
fn after_git_revert_the_spec_and_its_records_come_back_in_any_clone() {
    for was_committed in [true, false] {
        let mut lab = Lab::new();
        lab.spec("a", NEEDS_DONE);
        if was_committed {
            lab.commit();
        }
        lab.run_with("a --accept", "echo work > done").ends("proven", 0);
        lab.git("revert --no-edit HEAD && git clone -q . ../clone");
        if !was_committed {
            lab.repo = lab.root.join("clone");
        }
        assert_eq!(lab.json("reopen a --reason 'Too slow'")["code"], "absent");
        lab.run("log a").ok().says("review -> archive").says("archive -> inbox");
        assert_clean(&lab);
        assert_eq!(lab.git("commit -qm Reopen && git status --porcelain"), "");
        lab.run_with("a --accept", "echo better > done").ends("proven", 0);
        assert_holds(lab.shared("a.1"), "Too slow");
        assert_eq!(lab.json("stats")["specs"][0]["iterations"], 2);
    }
}

#[test]
fn a_new_file_that_was_moved_since_is_named_and_nothing_is_taken_out() {
    let lab = with_candidate();
    lab.run("accept a").ok();
    lab.git("mv done finished && git commit -qm move");
    lab.run("reopen a --reason R").exits(3).says("later changes to").says("--keep-code");
    assert_eq!((lab.state("a"), lab.git("status --porcelain")), ("archive".into(), String::new()));
}

#[test]
fn an_acceptance_that_was_only_staged_takes_its_prepared_message_with_it() {
    let lab = with_candidate();
    lab.run("accept a --no-commit").ok();
    assert!(lab.exists(".git/SQUASH_MSG"));
    let reopened = lab.run("reopen a --reason R").ok();
    assert!(!lab.exists(".git/SQUASH_MSG") && !lab.exists("done") && !reopened.stderr.contains("Revert"));
}
