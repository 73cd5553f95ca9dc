//! Stash, reset, clean, switch, pull and revert never wedge the queue, and never bring back work that was refused.

use serde_json::json;

use crate::lab::{Lab, Ran, column, spec_text};
use crate::run_lab::{NEEDS_DONE, assert_holds};

const INBOX: &str = "factory/specs/inbox/a.md";
const ACTIVE: &str = "factory/specs/active/a.md";
const REVIEW: &str = "factory/specs/review/a.md";
/// Each puts back what is committed, and leaves what is untracked.
const RESETS: [&str; 4] = ["stash -q", "reset -q --hard", "restore .", "checkout -q ."];
const WIPE: &str = "reset -q --hard && git clean -qfdx";

/// A spec that is committed in the inbox, and whose green run has taken it to review.
fn committed_then_run() -> Lab {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).commit();
    lab.run_with("a", "echo first > done").ends("proven", 0);
    lab
}

/// The same, for a spec that no commit has.
fn run_uncommitted() -> Lab {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).run_with("a", "echo first > done").ends("proven", 0);
    lab
}

/// Runs the one command that a hint names, from another folder than the project's root.
#[track_caller]
fn follow(lab: &Lab, hint: &str) {
    let parts: Vec<&str> = hint.split('`').collect();
    assert_eq!(parts.len(), 3, "not one command: {hint}");
    lab.sh(&format!("cd factory && {}", parts[1])).ok();
}

#[track_caller]
fn hint_of(lab: &Lab, line: &str, exit: i32) -> String {
    lab.run(&format!("{line} --json")).exits(exit).json()["error"]["hint"].as_str().unwrap().to_owned()
}

fn status(lab: &Lab) -> String {
    lab.git("status --porcelain")
}

fn signals(lab: &Lab) -> String {
    column(&lab.json("log a"), "signal").join(" ")
}

#[test]
fn a_committed_copy_that_git_puts_back_is_passed_over_and_then_removed() {
    for reset in RESETS {
        let lab = committed_then_run();
        lab.git(reset);
        let before = status(&lab);
        assert_eq!(column(&lab.json("scan"), "state"), ["review"], "{reset}");
        assert_eq!(lab.state(INBOX), "review");
        assert_eq!(lab.findings(""), ["warning stale-copy inbox/a.md:1"]);
        lab.run("dispatch a --stage").exits(3);
        assert_eq!(status(&lab), before);

        lab.run("archive a --accepted").ok();
        assert!(!lab.exists(INBOX));
        assert_eq!(status(&lab), "");
        lab.run("check --strict").ok();
    }
}

#[test]
fn the_true_state_shows_with_no_git_program_and_with_no_repository() {
    let lab = committed_then_run();
    lab.git("stash -q");
    for removal in ["rm ../bin/git", "mv .git ../elsewhere"] {
        lab.sh(removal).ok();
        assert_eq!(column(&lab.json("scan"), "state"), ["review"], "{removal}");
        assert_eq!(lab.state("a"), "review");
        assert!(lab.exists(INBOX));
    }
}

#[test]
fn a_stash_pops_whether_or_not_a_command_removed_the_stale_copy() {
    for between in ["scan", "new Other"] {
        let lab = committed_then_run();
        lab.git("stash -q");
        lab.run(between).ok();
        assert_eq!(lab.exists(INBOX), between == "scan");
        lab.git("stash pop -q");
        lab.run("check --strict").ok();
        lab.run("archive a --accepted").ok();
    }
}

#[test]
fn a_spec_can_be_withdrawn_to_where_its_stale_copy_lies() {
    let lab = committed_then_run();
    lab.write(REVIEW, lab.read(REVIEW) + "A note.\n").git("reset -q --hard");
    lab.run("withdraw a --reason Later").ok();
    assert_holds(lab.read(INBOX), "A note.");
}

#[test]
fn a_copy_that_was_only_staged_is_stale_too() {
    let lab = Lab::new();
    lab.spec("a", "").git("add -A");
    lab.run("dispatch a --stage").ok();
    lab.git("restore .");
    lab.run("review a").ok();
    assert!(!lab.exists(INBOX));
}

#[test]
fn a_spec_that_was_accepted_in_the_checkout_is_not_offered_again_after_a_stash() {
    let lab = Lab::new();
    lab.spec("a", "").commit().run("dispatch a --stage").ok();
    lab.run("archive a --accepted").ok();
    lab.git("stash -q");
    assert_eq!(lab.json("scan"), json!([]));
    assert_eq!(lab.state("a"), "archive");
}

#[test]
fn a_copy_with_an_edit_of_its_own_is_kept_and_one_command_sets_it_aside() {
    for is_committed in [false, true] {
        let lab = committed_then_run();
        lab.git("stash -q");
        lab.edit(INBOX, "It works", "It shines");
        if is_committed {
            lab.git("commit -qam 'An edit, as a pull would bring it'");
        }
        lab.run("new Other").ok();
        follow(&lab, &hint_of(&lab, "archive a --accepted", 2));
        assert_holds(lab.read(&format!("{INBOX}.other")), "It shines");
        lab.run("archive a --accepted").ok();
    }
}

#[test]
fn a_tracked_trace_that_was_reset_gets_its_events_back_if_the_spec_stayed() {
    for reset in RESETS {
        let lab = Lab::new();
        lab.active("a", NEEDS_DONE).commit();
        lab.run_with("a", "touch done").ends("proven", 0);
        let before = signals(&lab);
        lab.git(reset);
        assert_eq!(lab.state("a"), "review", "{reset}");
        assert_eq!(signals(&lab), before);
        lab.run("archive a --accepted").ok();
        assert!(lab.exists("done") && !lab.exists(ACTIVE));
        assert_eq!(status(&lab), "");
        lab.run("check --strict").ok();
    }
}

#[test]
fn an_amendment_is_stashed_and_popped_with_its_edit() {
    let lab = Lab::new();
    lab.active("a", "").commit().edit(ACTIVE, "It works", "It shines");
    lab.run("amend a --reason Better").ok();
    for (line, expected) in [("stash -q", "dispatch"), ("stash pop -q", "dispatch amend")] {
        lab.git(line);
        assert_eq!(signals(&lab), expected);
        lab.run("check --strict").ok();
    }
}

#[test]
fn a_stash_of_untracked_files_is_named_and_pops_after_refused_commands() {
    let lab = run_uncommitted();
    lab.git("stash -qu");
    let hint = hint_of(&lab, "show a", 2);
    assert_holds(&hint, "git stash pop");
    follow(&lab, &hint);
    lab.run("archive a --accepted").ok();

    let lab = committed_then_run();
    lab.git("stash -qu");
    lab.run("archive a --accepted").exits(3);
    lab.run("check --strict").ok();
    lab.git("stash pop -q");
    lab.run("archive a --accepted").ok();
    assert!(lab.exists("done"));
}

#[test]
fn a_green_candidate_is_found_after_a_clean_and_no_agent_is_paid_again() {
    for (lab, restore) in [(committed_then_run(), Some("restore .")), (run_uncommitted(), None)] {
        // Twice, since the run that finds it can be lost as well.
        for _ in 0..2 {
            lab.git("clean -qfdx");
            match restore {
                Some(line) => _ = lab.git(line),
                None => follow(&lab, &hint_of(&lab, "run a", 2)),
            }
            let run = lab.run_with("a", "echo second > done").ends("proven", 0);
            assert_eq!(run["branch"], "loop-factory/a");
        }
        lab.run("archive a --accepted --actor automation").ok();
        assert_eq!(lab.calls(), ["a"]);
        assert_eq!(lab.read("done"), "first\n");
        lab.run("check --strict").ok();
    }
}

#[test]
fn a_candidate_that_is_found_again_is_judged_again() {
    let lab = Lab::new();
    lab.spec("a", "verification: test -f done && cmp -s done \"$SHARED/wanted\"").tools("cmp").commit();
    let agent = "cp \"$SHARED/wanted\" done";
    lab.write("../shared/wanted", "one").run_with("a", agent).ends("proven", 0);
    lab.write("../shared/wanted", "two").git(WIPE);
    let run = lab.run_with("a", agent).ends("proven", 0);
    assert_eq!(lab.on_branch(&run, "done"), "two");
}

#[test]
fn a_candidate_for_another_intent_or_an_older_spec_is_left_alone() {
    for (from, to) in [("It works", "It shines"), ("Title of a", "Another thing")] {
        let lab = run_uncommitted();
        lab.git(WIPE);
        lab.write(INBOX, spec_text("a", NEEDS_DONE).replace(from, to));
        let run = lab.run_with("a", "echo second > done").ends("proven", 0);
        assert_eq!(lab.on_branch(&run, "done"), "second");
        assert_eq!(lab.git("show loop-factory/a:done"), "first");
    }
}

#[test]
fn work_that_was_rejected_or_withdrawn_before_a_clean_does_not_come_back() {
    for act in ["reject", "withdraw"] {
        let lab = committed_then_run();
        lab.run(&format!("{act} a --reason 'Not like that'")).ok();
        lab.git(WIPE);
        lab.run_with("a --accept --max-iterations 1", "true").ends("budget", 5);
        assert!(!lab.exists("done"));
        assert_eq!(lab.shared("a.1").contains("Not like that"), act == "reject");
    }
}

#[test]
fn work_that_answered_a_rejection_is_found_after_a_clean() {
    let lab = committed_then_run();
    lab.run("reject a --reason 'Not like that'").ok();
    lab.run_with("a", "echo second > done").ends("proven", 0);
    lab.git(WIPE);
    lab.run_with("a --accept", "echo third > done").ends("proven", 0);
    assert_eq!(lab.read("done"), "second\n");
}

#[test]
fn a_rejection_outlasts_a_reset_to_the_commit_in_which_the_work_was_green() {
    for reset in [WIPE, "stash -qu"] {
        let lab = committed_then_run();
        lab.commit().run("reject a --reason 'Not like that'").ok();
        lab.git(reset);
        assert_eq!(lab.json("show a")["rejections"], json!(["Not like that"]));
        lab.run("archive a --accepted").exits(3).says("Not like that").says("loop-factory run a");
        assert_eq!(status(&lab), "");

        lab.run_with("a --accept", "echo second > done").ends("proven", 0);
        assert_holds(lab.shared("a.1"), "Not like that");
        assert_eq!(lab.read("done"), "second\n");
    }
}

#[test]
fn a_rejection_of_work_in_the_checkout_outlasts_a_reset_too() {
    let lab = Lab::new();
    lab.active("a", "").run("review a").ok();
    lab.commit().run("reject a --reason \"It's slow\"").ok();
    lab.git(WIPE);
    follow(&lab, &hint_of(&lab, "archive a --accepted", 3));
    assert_eq!(lab.state("a"), "active");
    assert_eq!(lab.json("show a")["rejections"], json!(["It's slow"]));
}

#[test]
fn work_that_is_committed_on_another_branch_is_named_and_not_taken() {
    let lab = run_uncommitted();
    lab.git("switch -qc side");
    lab.commit().git("switch -q main");
    assert_holds(hint_of(&lab, "show a", 2), "`git switch side`");
    let run = lab.spec("a", NEEDS_DONE).run_with("a", "echo second > done").ends("proven", 0);
    assert_eq!(lab.on_branch(&run, "done"), "second");
    assert_eq!(lab.git("show loop-factory/a:done"), "first");
}

#[test]
fn the_id_of_a_spec_that_is_gone_is_not_taken_for_the_start_of_another() {
    let lab = run_uncommitted();
    lab.git(WIPE);
    lab.spec("ab", "").run("dispatch a --stage").exits(2).says("the factory has a copy");
}

#[test]
fn a_reverted_spec_can_be_run_and_accepted_again_wherever_it_was_committed() {
    let committed_in_review = committed_then_run();
    committed_in_review.commit();
    for (lab, is_gone) in [(run_uncommitted(), true), (committed_then_run(), false), (committed_in_review, false)] {
        lab.run("archive a --accepted").ok();
        lab.run("reject a --reason 'Too late'").exits(3);
        lab.git("revert --no-edit HEAD");
        if is_gone {
            let hint = hint_of(&lab, "show a", 2);
            assert_eq!(hint_of(&lab, "run a", 2), hint);
            follow(&lab, &hint);
            assert_eq!(lab.read(INBOX), spec_text("a", NEEDS_DONE));
        }
        lab.run_with("a --accept", "echo second > done").ends("proven", 0);
        assert_eq!(lab.read("done"), "second\n");
        assert_eq!(status(&lab), "");
        lab.run("check --strict").ok();
    }
}

#[test]
fn another_clone_finds_a_reverted_spec_in_the_history_whatever_its_file_was_called() {
    let mut lab = Lab::new();
    lab.write("factory/specs/inbox/01 it's a.md", spec_text("a", NEEDS_DONE));
    lab.run_with("a --accept", "touch done").ends("proven", 0);
    lab.git("revert --no-edit HEAD");
    lab.commit().git("clone -q . ../clone");
    lab.repo = lab.root.join("clone");
    follow(&lab, &hint_of(&lab, "show a", 2));
    assert_eq!(lab.json("show a")["path"], "factory/specs/inbox/01 it's a.md");
}

#[test]
fn a_spec_survives_a_reset_that_drops_its_acceptance() {
    let lab = run_uncommitted();
    lab.run("archive a --accepted").ok();
    lab.git("reset -q --hard HEAD~");
    follow(&lab, &hint_of(&lab, "show a", 2));
    lab.run_with("a --accept", "touch done").ends("proven", 0);
}

#[test]
fn a_revert_to_a_draft_names_the_command_that_brings_back_the_finished_text() {
    let lab = Lab::new();
    lab.spec("a", "verification: []").commit();
    lab.spec("a", NEEDS_DONE).run_with("a --accept", "touch done").ends("proven", 0);
    lab.git("revert --no-edit HEAD");
    lab.run("show a").ok().says("last worked on");
    let refused = lab.run_with("a", "touch done").ends("refused", 3);
    follow(&lab, refused["hint"].as_str().unwrap());
    lab.run_with("a --accept", "touch done").ends("proven", 0);
}

#[test]
fn a_refusal_is_in_the_log_at_once_and_in_the_trace_with_the_next_act() {
    let lab = Lab::new();
    lab.active("a", NEEDS_DONE).commit();
    lab.run("reject a").exits(3);
    lab.run("archive a --accepted").exits(3);
    assert_eq!(signals(&lab), "dispatch reject verify archive");
    assert_eq!(lab.git("status --porcelain --untracked-files=no"), "");

    lab.run("review a").ok();
    assert_eq!(signals(&lab), "dispatch reject verify archive prove review");
    assert_eq!(lab.read("factory/events/a.jsonl").lines().count(), 6);
    lab.run("check --strict").ok();
}

#[test]
fn a_refusal_blocks_no_pull_of_the_same_trace_and_forks_nothing() {
    let lab = Lab::new();
    lab.spec("a", "").with_remote().git("clone -q ../remote.git ../other");
    lab.run("-C ../other dispatch a --stage").ok();
    lab.sh("cd ../other && git add -A && git commit -qm Dispatch && git push -q").ok();
    lab.run("review a").exits(3);
    lab.git("pull -q --rebase");
    lab.run("review a").ok();
    assert_eq!(signals(&lab), "dispatch review prove review");
    lab.run("check --strict").ok();
}

#[test]
fn a_stash_during_a_run_does_not_cost_its_result() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).commit();
    let child = lab.start_run("a --accept", "until test -f \"$SHARED/go\"; do sleep 0.05; done; touch done");
    crate::lab::eventually("the agent starts", || !lab.calls().is_empty());
    lab.git("stash -q");
    lab.write("../shared/go", "");
    Ran::of(child).ends("proven", 0);
    assert!(lab.exists("done") && !lab.exists(INBOX));
}

#[test]
fn a_run_whose_records_are_taken_away_is_interrupted_and_goes_on_once_they_are_back() {
    for (away, back, says) in
        [("git stash -qu", "git stash pop -q", "git took"), ("mv ../repo ../moved", "mv ../moved ../repo", "was moved")]
    {
        let lab = Lab::new();
        lab.spec("a", NEEDS_DONE).commit();
        let child = lab.start_run("a --accept", "touch done; until test -f \"$SHARED/go\"; do sleep 0.05; done");
        crate::lab::eventually("the agent starts", || !lab.calls().is_empty());
        let pid = child.id();
        let until_it_ends = format!("while ps -o stat= -p {pid} | grep -qv Z; do sleep 0.05; done");
        lab.sh(&format!("{away}; touch $SHARED/go; {until_it_ends}; {back}")).ok();
        assert_holds(&Ran::of(child).ends("interrupted", 1)["reason"], says);
        lab.run("runs list").ok().says("interrupted");
        assert_eq!(lab.run_with("a --accept", "true").ends("proven", 0)["accepted"], true);
    }
}

#[test]
fn a_candidate_is_found_after_its_staged_acceptance_was_reset() {
    let lab = committed_then_run();
    lab.run("archive a --accepted --no-commit").ok();
    lab.git("reset -q --hard");
    follow(&lab, &hint_of(&lab, "archive a --accepted", 3));
    assert_eq!((lab.state("a"), lab.calls().len()), ("review".into(), 1));
}
