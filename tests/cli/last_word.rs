//! A rejection, withdrawal, amendment or edit wins over a run or an acceptance under way.

use std::process::Child;

use serde_json::{Value, json};

use crate::lab::{Lab, Ran, eventually};
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// A shell line that stops while `$SHARED/hold` exists.
const PAUSE: &str = "while [ -f $SHARED/hold ]; do touch $SHARED/there; sleep 0.05; done";
/// An agent that writes down which of the words that these tests use were in its prompt.
const HEEDS: &str = "touch done; grep -om1 'TOO-SLOW\\|It is fast' $SHARED/$S.$N > heeded; true";

impl Lab {
    /// Starts something, and waits until it has stopped at a `PAUSE`.
    fn held(&self, start: impl FnOnce() -> Child) -> Child {
        self.sh("rm -f $SHARED/there; touch $SHARED/hold").ok();
        let child = start();
        eventually("it reached its pause", || self.exists("../shared/there"));
        child
    }

    fn release(&self, child: Child) -> Ran {
        self.sh("rm $SHARED/hold").ok();
        Ran::of(child)
    }

    /// The outcome of the only run, in its manifest, its trace and `runs list`.
    fn recorded_outcomes(&self) -> [String; 3] {
        let manifest: Value =
            serde_json::from_str(&self.sh("cat $(grep -l '\"run\": {' factory/runs/*.json)").stdout).unwrap();
        let trace = self.read("factory/events/a.jsonl");
        let mut events = trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let end = events.rfind(|event| event["signal"] == "run").unwrap();
        let listed = self.json("runs list");
        let listed = listed.get("runs").unwrap_or(&listed);
        [&manifest["run"]["outcome"], &end["message"], &listed[0]["status"]]
            .map(|text| text.as_str().unwrap().split(':').next().unwrap().to_owned())
    }
}

fn with_pausing_check() -> Lab {
    let lab = Lab::new();
    lab.spec("a", &format!("verification: test -f done && {PAUSE}"));
    lab
}

/// A green candidate whose merge must be checked, since the branch has moved on.
fn in_review_behind_head() -> Lab {
    let lab = with_pausing_check();
    lab.run_with("a", HEEDS).ends("proven", 0);
    lab.write("other", "").git("add other && git commit -qm other");
    lab
}

#[test]
fn a_run_takes_a_rejection_while_its_agent_or_its_checks_work_and_commits_only_the_answer() {
    for agent in [format!("{HEEDS}; [ -s heeded ] || {PAUSE}"), HEEDS.to_owned()] {
        let lab = with_pausing_check();
        let child = lab.held(|| lab.start_run("a --accept", &agent));
        lab.run("reject a --reason TOO-SLOW").ok();
        // The pause is never lifted for the work that was rejected.
        eventually("the agent was called again", || lab.calls().len() == 2);
        assert_eq!(lab.release(child).ends("proven", 0)["accepted"], true);
        assert_eq!(lab.git("show HEAD:heeded"), "TOO-SLOW");
        assert_eq!(lab.recorded_outcomes(), ["proven"; 3]);
        assert_eq!(lab.run("runs logs a").ok().stdout.matches(": agent").count(), 2);
    }
}

#[test]
fn a_run_takes_an_amendment_at_once() {
    let lab = with_pausing_check();
    let child = lab.held(|| lab.start_run("a --accept", &format!("{HEEDS}; {PAUSE}")));
    lab.edit("factory/specs/active/a.md", "It works", "It is fast").run("amend a --reason faster").ok();
    eventually("the agent was called again", || lab.calls().len() == 2);
    assert_eq!(lab.release(child).ends("proven", 0)["accepted"], true);
    assert_eq!(lab.git("show HEAD:heeded"), "It is fast");
    lab.run("check --strict").ok();
}

#[test]
fn a_rejection_gives_a_run_no_new_budget_and_waits_for_the_next() {
    let lab = with_pausing_check();
    let child = lab.held(|| lab.start_run("a --accept --max-iterations 1", HEEDS));
    lab.run("reject a --reason TOO-SLOW").ok();
    lab.release(child).ends("budget", 5);
    lab.run("CI=true archive a --accepted").exits(3).says("was rejected");
    assert_eq!(lab.run_with("a --accept --rebase", HEEDS).ends("proven", 0)["accepted"], true);
    assert_eq!(lab.git("show HEAD:heeded"), "TOO-SLOW");
}

#[test]
fn a_withdrawal_ends_the_run_and_keeps_its_work() {
    for then in ["scan", "dispatch a --stage"] {
        let lab = with_pausing_check();
        let head = lab.head();
        let child = lab.held(|| lab.start_run("a --accept", &format!("touch done; {PAUSE}")));
        lab.run("withdraw a --reason no").ok();
        lab.run(then);
        let run = Ran::of(child).ends("refused", 3);
        assert_holds(&run["reason"], "withdrawn");
        assert_eq!(lab.head(), head);
        lab.on_branch(&run, "done");
        assert!(lab.json("show a")["run"].is_null());
    }
}

#[test]
fn whatever_is_decided_while_archive_checks_the_merge_stops_it() {
    let edit = "sed 's/It works/It is fast/' factory/specs/review/a.md > ../new; mv ../new factory/specs/review/a.md";
    let add_commit = "git branch -f loop-factory/a $(git commit-tree -p loop-factory/a -m more loop-factory/a^{tree})";
    for (meanwhile, says) in [
        ("loop-factory reject a --reason TOO-SLOW", "rejected meanwhile: TOO-SLOW"),
        ("loop-factory withdraw a --reason no", "withdrawn"),
        (&format!("{edit}; loop-factory amend a --reason faster"), "amended meanwhile"),
        (edit, "intent-unchanged"),
        ("mv factory/specs/review/a.md factory/specs/active", "moved back"),
        ("git switch -qc side", "meant for the branch main"),
        (add_commit, "its work has changed"),
    ] {
        let lab = in_review_behind_head();
        let head = lab.head();
        let child = lab.held(|| lab.start("archive a --accepted"));
        lab.sh(meanwhile).ok();
        lab.release(child).exits(3).says(says);
        assert_eq!(lab.head(), head, "{meanwhile}");
        assert!(!lab.exists("done") && lab.state("a") != "archive", "{meanwhile}");
    }
}

#[test]
fn a_rejection_stops_the_acceptance_of_work_in_the_checkout() {
    let lab = with_pausing_check();
    lab.run("dispatch a --stage").ok();
    lab.write("done", "");
    let child = lab.held(|| lab.start("archive a --accepted"));
    lab.run("reject a --reason TOO-SLOW").ok();
    lab.release(child).exits(3).says("rejected meanwhile");
    lab.run("CLAUDECODE=1 archive a --accepted").exits(3).says("was rejected");
    lab.write("done", "better").run("CLAUDECODE=1 archive a --accepted").ok();
}

#[test]
fn rejected_code_is_accepted_only_by_a_person_however_often_it_is_checked_again() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).run_with("a", "echo one > done").ends("proven", 0);
    lab.run("reject a --reason TOO-SLOW").ok();
    lab.run("CI=true archive a --accepted").exits(3).says("was rejected");
    lab.run("verify a").ok();
    lab.run("CI=true archive a --accepted").exits(3).says("was rejected");
    // This agent changes it, fails, and puts it back.
    let run = lab.run_with("a --accept --rebase", "[ $N = 1 ] && rm done || echo one > done").ends("proven", 0);
    assert_eq!((&run["accepted"], &run["iterations"]), (&json!(false), &json!(2)));
    assert_holds(&run["reason"], "was rejected");
    lab.run("archive a --accepted").ok().says("on main");
}

#[test]
fn a_run_accepts_only_onto_the_branch_that_it_began_on() {
    for switch in ["switch -qc side", "switch -q --detach"] {
        let lab = with_pausing_check();
        lab.spec("b", "verification: test -f b");
        let head = lab.head();
        let child = lab.held(|| lab.start_run("--all --accept", "touch done $S"));
        lab.git(switch);
        let runs = lab.release(child).outcomes(&["proven", "proven"], 0);
        assert_holds(&runs[1]["reason"], "meant for the branch main");
        assert_eq!([lab.head(), lab.git("rev-parse main")], [head.clone(), head]);
        assert_eq!([lab.state("a"), lab.state("b")], ["review"; 2]);
        lab.git("switch -q main");
        assert_eq!(lab.json("archive a --accepted")["branch"], "main");
    }
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).run(&format!("run a --accept {}", lab.agent("touch done"))).ok().says("on main");
}

#[test]
fn a_resumed_run_remembers_its_branch() {
    let lab = with_pausing_check();
    let child = lab.held(|| lab.start_run("a --accept", "touch done"));
    lab.signal(&child, "TERM");
    Ran::of(child).ends("interrupted", 143);
    lab.git("switch -qc side && rm $SHARED/hold");
    assert_eq!(lab.run("runs resume a --json").ends("proven", 0)["accepted"], false);
}

#[test]
fn scope_guards_the_acceptance_of_a_failed_run_and_can_be_waived() {
    let lab = Lab::new();
    lab.write("keys", "old").commit().spec("a", &format!("{NEEDS_DONE}\nscope: {{protected: [keys]}}"));
    lab.run_with("a --max-iterations 1", "touch done; echo new > keys").ends("budget", 5);
    lab.run("archive a --accepted").exits(3).says("keys is protected").says("--waive scope");
    lab.run("archive a --accepted --waive scope --reason 'It had to'").ok().says("waived");
    assert_holds(lab.read("factory/reviews/a.accepted.json"), "It had to");
}

#[test]
fn scope_guards_work_in_the_checkout_and_overlooks_what_is_not_that_spec_s() {
    let lab = Lab::new();
    lab.active("a", "scope: {writable: [a], protected: [keys]}").active("b", "scope: {writable: [b, keys]}");
    lab.spec("c", NEEDS_DONE).run_with("c --accept", "touch done").ends("proven", 0);
    lab.write("a/1", "").write("b/1", "").write("factory/templates/note.md", "");
    lab.write("stray", "").run("archive a --accepted").exits(3).says("stray is outside the writable scope");
    lab.sh("mv stray keys").ok();
    lab.run("archive a --accepted").exits(3).says("keys is protected");
    lab.sh("rm keys").ok();
    lab.run("archive a --accepted").ok();
    lab.run("archive b --accepted").ok();
}

#[test]
fn a_team_s_guard_on_review_leaves_one_outcome_and_the_work_for_a_person() {
    let lab = Lab::new();
    let guard = "transitions:\n  - id: review\n    guards: [{id: human-only, severity: hard}]\n";
    lab.write("factory/loops/spec-lifecycle.yaml", guard).commit().spec("a", NEEDS_DONE);
    let run = lab.run_with("a --accept", "touch done").ends("proven", 3);
    assert_holds(&run["reason"], "human-only");
    assert_eq!(lab.recorded_outcomes(), ["proven"; 3]);
    assert_eq!(lab.state("a"), "active");
    lab.run("review a").ok();
    lab.run("archive a --accepted").ok();
    assert_eq!(lab.calls().len(), 1);
}

#[test]
fn a_reviewer_at_a_loss_and_a_spec_that_breaks_each_leave_one_outcome() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).run_with("a --reviewer-command 'echo pass'", "touch done").ends("needs-human", 3);
    assert_eq!(lab.recorded_outcomes(), ["needs-human"; 3]);
    lab.run("archive a --accepted").ok();

    let lab = with_pausing_check();
    let child = lab.held(|| lab.start_run("a", "touch done"));
    lab.edit("factory/specs/active/a.md", "risk: low", "risk: [");
    lab.release(child).ends("error", 2);
    lab.run("runs list").ok().says("error");
    assert_holds(lab.sh("cat factory/runs/*.json").stdout, "\"outcome\": \"error\"");
}

#[test]
fn a_resumed_run_asks_again_for_a_command_that_held_a_secret() {
    let verdict = r#"{"criteria": [{"number": 1, "met": true, "evidence": "done"}], "confidence": 1}"#;
    let lab = with_pausing_check().with_env("REVIEW_TOKEN", "t0k3n-of-the-reviewer");
    lab.write("../shared/verdict", verdict);
    let reviewer = "--reviewer-command ': t0k3n-of-the-reviewer; touch $SHARED/reviewed; cat $SHARED/verdict'";
    let child = lab.held(|| lab.start_run(&format!("a --accept {reviewer}"), "touch done"));
    lab.signal(&child, "TERM");
    lab.release(child).ends("interrupted", 143);
    assert_eq!(lab.sh("grep -r t0k3n .git/loop-factory factory").stdout, "");
    for again in ["runs resume a --json", "run a --accept --json"] {
        assert_holds(&lab.run(again).ends("refused", 3)["hint"], "run a --reviewer-command 'LINE' --accept");
    }
    assert_eq!(lab.run(&format!("run a --json --accept {reviewer}")).ends("proven", 0)["accepted"], true);
    assert!(lab.exists("../shared/reviewed"));
}

#[test]
fn a_rebase_gives_new_criteria_to_the_agent_and_only_checks_a_new_check() {
    for (from, to, calls) in [("It works", "It is fast", 2), ("test -f done", "test -e done", 1)] {
        let lab = Lab::new();
        lab.spec("a", NEEDS_DONE).run_with("a", HEEDS).ends("proven", 0);
        lab.edit("factory/specs/review/a.md", from, to).run("amend a --reason better").ok();
        assert_eq!(lab.run_with("a --rebase --accept", HEEDS).ends("proven", 0)["accepted"], true);
        assert_eq!(lab.calls().len(), calls, "{to}");
    }
}

#[test]
fn a_rejection_either_stops_a_publication_or_is_itself_refused() {
    let lab = with_pausing_check();
    lab.with_remote();
    let child = lab.held(|| lab.start_run("a --publish --max-iterations 1", "touch done"));
    lab.run("reject a --reason TOO-SLOW").ok();
    lab.release(child).ends("budget", 5);
    assert_eq!(lab.on_remote("branch --list 'loop*'"), "");

    let pauses_on_the_work = format!("read old new name; git cat-file -e $new:done || exit 0; {PAUSE}");
    lab.script("../remote.git/hooks/pre-receive", &pauses_on_the_work);
    lab.edit("factory/specs/active/a.md", &format!(" && {PAUSE}"), "").run("amend a --reason quicker").ok();
    let child = lab.held(|| lab.start_run("a --publish", HEEDS));
    assert_ne!(lab.run("reject a --reason 'Too late'").code, Some(0));
    assert_eq!(lab.release(child).ends("proven", 0)["published"], true);
    assert_eq!(lab.on_remote("show loop-factory/pr.a:heeded"), "TOO-SLOW");
}

#[test]
fn rejected_code_stays_rejected_on_a_new_base_and_after_a_withdrawal() {
    let work = "touch done; sed 's/^one/BAD/' code > new; mv new code";
    let move_on = "sed 's/^last/other/' code > new; mv new code; git commit -qm other code";
    for (meanwhile, again) in [(move_on, "true"), ("loop-factory withdraw a --reason no", work)] {
        let lab = Lab::new();
        lab.write("code", "one\n2\n3\nlast\n").commit().spec("a", NEEDS_DONE).run_with("a", work).ends("proven", 0);
        lab.run("reject a --reason TOO-SLOW").ok();
        lab.sh(meanwhile).ok();
        assert_holds(&lab.run_with("a --accept", again).ends("proven", 0)["reason"], "was rejected");
        assert_eq!(lab.state("a"), "review");
    }
}

#[test]
fn work_that_is_rejected_as_it_is_written_is_not_accepted_if_the_agent_then_changes_nothing() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE);
    let agent = format!("grep -q TOO-SLOW $SHARED/$S.$N && exit; touch done; {PAUSE}");
    let child = lab.held(|| lab.start_run("a --accept", &agent));
    lab.run("reject a --reason TOO-SLOW").ok();
    assert_holds(&Ran::of(child).ends("proven", 0)["reason"], "was rejected");
    assert_eq!((lab.state("a"), lab.calls().len()), ("review".into(), 2));
}

#[test]
fn a_rejection_holds_in_every_work_tree_of_the_clone() {
    for (rejects, accepts) in [(".", "../other"), ("../other", ".")] {
        let lab = Lab::new();
        lab.spec("a", NEEDS_DONE).run_with("a", "touch done").ends("proven", 0);
        lab.commit().git("worktree add -q ../other");
        lab.run(&format!("-C {rejects} reject a --reason TOO-SLOW")).ok();
        lab.run(&format!("-C {accepts} archive a --accepted")).exits(3).says("TOO-SLOW");
    }
}

#[test]
fn only_a_person_accepts_work_whose_amendment_git_has_undone() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).run_with("a", "touch done").ends("proven", 0);
    lab.commit().edit("factory/specs/review/a.md", "It works", "It is fast").run("amend a --reason faster").ok();
    lab.git("stash -q");
    lab.run("CI=true archive a --accepted").exits(3).says("was amended");
    lab.run("archive a --accepted").ok();
}

#[test]
fn in_the_checkout_another_file_is_rework_only_once_the_spec_is_taken_up_again() {
    let lab = Lab::new();
    lab.active("a", NEEDS_DONE).write("done", "").run("reject a --reason 'No docs'").ok();
    lab.write("docs", "").run("CLAUDECODE=1 archive a --accepted").exits(3).says("was rejected");
    lab.run("CLAUDECODE=1 review a").ok();
    lab.run("CLAUDECODE=1 archive a --accepted").ok();
}

#[test]
fn rejected_work_is_not_accepted_through_a_spec_above_it_nor_published() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).spec("b", "verification: test -f b\ndepends_on: [a]").with_remote();
    lab.run_with("--all --stack", "touch done $S").outcomes(&["proven", "proven"], 0);
    lab.run("reject a --reason TOO-SLOW").ok();
    lab.run("archive b --accepted --through").exits(3).says("TOO-SLOW");
    assert_holds(&lab.run_with("a --publish", "true").ends("proven", 3)["reason"], "TOO-SLOW");
    assert_eq!((lab.exists("done"), lab.on_remote("branch --list 'loop*'")), (false, String::new()));
}

#[test]
fn scope_overlooks_what_was_pulled_from_others_and_not_what_was_committed_here() {
    for (own, pull) in [("", "--ff-only"), ("a", "--no-rebase"), ("a", "--rebase"), ("stray", "--rebase")] {
        let lab = Lab::new();
        lab.git("clone -q . ../other && cd ../other && touch theirs && git add theirs && git commit -qm theirs");
        lab.active("a", "scope: {writable: [a]}");
        if !own.is_empty() {
            lab.write(own, "").git(&format!("add {own} && git commit -qm Fast-forward"));
        }
        lab.git(&format!("pull -q {pull} ../other main"));
        lab.run("archive a --accepted").exits(if own == "stray" { 3 } else { 0 });
    }
}

#[test]
fn paths_with_commas_and_no_brackets_start_no_run() {
    let lab = Lab::new();
    lab.spec("a", &format!("{NEEDS_DONE}\nscope:\n  protected: b, c"));
    lab.run("check").exits(1).says("protected: [b, c]");
    assert_ne!(lab.run_with("a", "touch done b").code, Some(0));
    assert!(lab.calls().is_empty());
}
