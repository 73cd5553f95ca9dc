//! What a published branch is called, and what is found out about a push before an agent is paid.

use serde_json::json;

use crate::lab::{Lab, column};
use crate::mock_github::MockGithub;
use crate::run_lab::{NEEDS_DONE, assert_holds};

const FEAT: &str = "publish.branch = 'feat/{id}'";
const ONLY_FEAT: &str = "if grep -qv ' refs/heads/feat/'; then echo 'Only feat/* here'; exit 1; fi";

fn one_spec() -> Lab {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).with_remote();
    lab
}

/// Tries to publish `a`, which must stop with these words, with no agent called and the remote as it was.
#[track_caller]
fn assert_stops(lab: &Lab, exit: i32, said: &str) {
    let before = (lab.on_remote("for-each-ref"), lab.on_remote("count-objects"), lab.calls());
    lab.run_with("a --publish", "echo again >> done").exits(exit).says(said);
    assert_eq!((lab.on_remote("for-each-ref"), lab.on_remote("count-objects"), lab.calls()), before);
}

#[test]
fn a_remote_that_allows_only_feat_is_found_first_and_the_hinted_pattern_gets_work_and_lessons_through() {
    let lab = one_spec();
    lab.script("../remote.git/hooks/update", &format!("echo \" $1\" | {{ {ONLY_FEAT}; }}"));
    assert_stops(&lab, 1, "Only feat/* here");
    lab.sh("rm ../remote.git/hooks/update").ok();
    lab.script("../remote.git/hooks/pre-receive", ONLY_FEAT);
    assert_stops(&lab, 1, "publish.branch = \\\"feat/{id}\\\"");
    lab.run_with("a --claim origin", "touch done").exits(1).says("leave out `--claim`");
    assert_eq!((lab.state("a"), lab.calls().len()), ("inbox".into(), 0));

    lab.script("../remote.git/hooks/post-receive", "cut -d' ' -f3 >> $SHARED/pushed");
    let run = lab.settings(FEAT).run_with("a --publish", crate::memory::TEACHES).ends("proven", 0);
    assert_eq!(run["branch"], "feat/a");
    let pushed = lab.shared("pushed");
    assert!(
        pushed.starts_with("refs/heads/feat/a\nrefs/heads/feat/lessons-a-") && pushed.lines().count() == 2,
        "{pushed}"
    );
}

#[test]
fn a_rule_that_only_the_trial_breaks_stops_nothing_even_where_no_branch_may_be_deleted() {
    for denies_deletes in [false, true] {
        let lab = one_spec();
        lab.settings(FEAT).script("../remote.git/hooks/pre-receive", "! grep -qv ' refs/heads/feat/[a-z]*$'");
        lab.on_remote(&format!("config receive.denyDeletes {denies_deletes}"));
        lab.run_with("a --publish --max-iterations 1", "true").exits(5);
        assert_eq!(lab.on_remote("branch").contains("feat/a"), denies_deletes);
        lab.run_with("a --publish", "touch done").ends("proven", 0);
        assert_eq!(lab.on_remote("branch"), "  feat/a\n* main");
    }
}

#[test]
fn a_branch_in_the_way_no_write_access_and_a_ban_on_forced_pushes_are_found_first() {
    let lab = one_spec();
    for other in ["loop-factory", "loop-factory/pr.a/old"] {
        lab.on_remote(&format!("branch {other}"));
        assert_stops(&lab, 1, &format!("beside refs/heads/{other}"));
        lab.on_remote(&format!("branch -D {other}"));
    }
    lab.git("config remote.origin.receivepack 'echo Permission to app denied to you >&2; false'");
    assert_stops(&lab, 1, "a token or a key that may push");
    lab.git("config --unset remote.origin.receivepack");

    lab.run_with("a --publish", "touch done").ends("proven", 0);
    lab.run("reject a --reason More").ok();
    lab.on_remote("config receive.denyNonFastForwards true");
    assert_stops(&lab, 1, "allow forced pushes");
}

#[test]
fn a_key_that_needs_a_passphrase_fails_at_once_and_says_how_to_load_it() {
    let lab = one_spec();
    let refuses = "echo 'Permission denied (publickey).' >&2; exit 255";
    lab.script(
        "../bin/ssh",
        &format!("case \"$*\" in -G*) exit;; *BatchMode=yes*) {refuses}; esac; echo It asked >&2"),
    );
    lab.git("remote set-url origin git@127.0.0.1:acme/app.git");
    lab.run(&format!("run a --claim origin {}", lab.agent("touch done"))).exits(1).says("ssh-add");
    assert_eq!(lab.calls().len(), 0);
}

#[test]
fn a_pattern_never_takes_the_base_or_anybody_s_branch() {
    let lab = one_spec();
    lab.settings("version = 1\n[publish]\nbranch = '{id}'");
    lab.run("run a --publish").exits(2).says("factory.toml:3").says("could name the branch `main`");
    lab.settings(FEAT).git("branch feat/a");
    assert_stops(&lab, 3, "of your own");
    lab.git("push -q origin feat/a && git checkout -q feat/a");
    assert_stops(&lab, 2, "the branch to merge into");
    lab.git("checkout -q main && git branch -D feat/a");
    assert_stops(&lab, 3, "this clone did not push");
    lab.on_remote("symbolic-ref HEAD refs/heads/feat/a");
    assert_stops(&lab, 2, "the default branch");
}

#[test]
fn work_that_was_published_under_an_older_name_stays_on_that_branch_and_is_not_published_twice() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).spec("b", NEEDS_DONE);
    let (lab, github) = MockGithub::behind(lab);
    lab.run_with("a --publish", "touch done").ends("proven", 0);
    lab.settings(FEAT).commit().git("push -q && git clone -q ../remote.git ../other");
    lab.run(&format!("-C ../other run a --publish {}", lab.agent("touch done"))).exits(3).says("loop-factory/pr.a");

    lab.run("reject a --reason More").ok();
    let runs = lab.run_with("a b --publish --claim origin", "echo more > done").outcomes(&["proven"; 2], 0);
    let branches = ["loop-factory/pr.a", "feat/b"];
    assert_eq!((column(&runs, "branch"), github.state().pulls.len()), (branches.to_vec(), 2));
    assert_eq!(column(&lab.json("runs claims")["claims"], "branch"), branches);
    github.arrange().pulls[0]["state"] = json!("closed");
    lab.run("runs reconcile").ok();
    assert_eq!(lab.state("a"), "review");
}

#[test]
fn a_change_to_a_workflow_that_the_token_may_not_push_waits_in_review_for_one_that_may() {
    let lab = one_spec();
    lab.script("../remote.git/hooks/update", crate::workflows::REFUSES_WORKFLOWS);
    let work = "mkdir -p .github/workflows; touch done .github/workflows/new.yml";
    let run = lab.run_with("a --publish --claim origin", work).ends("proven", 1);
    assert_holds(&run["hint"], "LOOP_FACTORY_TOKEN");
    assert_eq!(lab.state("a"), "review");
    assert_eq!(column(&lab.json("runs claims")["claims"], "state"), ["failed"]);

    lab.sh("rm ../remote.git/hooks/update").ok();
    lab.run_with("a --publish --claim origin", work).ends("proven", 0);
    assert_holds(lab.on_remote("ls-tree -r --name-only loop-factory/pr.a"), "workflows/new.yml");
    assert_eq!(lab.calls().len(), 1);
}

#[test]
fn without_the_preflight_the_remote_sees_only_the_finished_work() {
    let lab = one_spec();
    lab.script("../remote.git/hooks/pre-receive", "read old new name; git cat-file -e $new:done");
    assert_stops(&lab, 1, "publish.preflight = false");
    lab.settings("publish.preflight = false").run_with("a --publish", "touch done").ends("proven", 0);
}
