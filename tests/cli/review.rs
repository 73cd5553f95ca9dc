//! `review`, `reject`, `withdraw` and `amend`.

use crate::lab::{Lab, column};

#[test]
fn the_review_prompt_has_the_criteria_the_diff_since_dispatch_and_the_receipts() {
    let lab = Lab::new();
    lab.write("earlier.txt", "uncommitted before dispatch\n").active("a", "verification: test -f new.txt");
    lab.write("committed.txt", "one\n").commit().write("new.txt", "untracked line\n").run("verify a").ok();
    let staged = lab.git("diff --cached");
    lab.run("review a --agent codex").ok().says("2 files changed; the checks are green");
    let prompt = lab.read("factory/prompts/a.review.codex.md");
    for words in ["1. It works.", "+untracked line", "+one", "check-1: passed", "exactly the code below"] {
        assert!(prompt.contains(words), "{words}\n{prompt}");
    }
    assert!(!prompt.contains("earlier.txt"));
    assert_eq!((lab.state("a").as_str(), lab.git("diff --cached")), ("review", staged));

    lab.sh("rm new.txt").ok();
    lab.run("review a").ok().says("the checks are red");
    lab.settings("network = { checks = 'outbound' }").run("withdraw a --reason Again").ok();
    lab.run("dispatch a --stage").ok();
    lab.write("new.txt", "").run("verify a").ok();
    lab.write("new.txt", "changed\n").run("review a").ok().says("have not run on this code");
}

#[test]
fn a_rejection_needs_a_reason_which_the_next_prompt_carries() {
    let lab = Lab::new();
    lab.active("a", "").run("review a").ok();
    lab.run("reject a").exits(3).says("--reason");
    lab.run("CLAUDECODE=1 reject a --reason 'The error page is blank'").ok();
    assert_eq!(lab.state("a"), "active");
    lab.run("dispatch a").ok();
    assert!(lab.read("factory/prompts/a.implement.claude.md").contains("The error page is blank"));
    lab.sh("cat factory/reviews/a.rejected.*.json").says("ai-agent");
}

#[test]
fn changed_intent_blocks_the_line_until_a_human_amends_it() {
    let lab = Lab::new();
    lab.active("a", "").edit("factory/specs/active/a.md", "- It works.", "- [x] It\n  works.").run("check").ok();
    lab.edit("factory/specs/active/a.md", "works.", "mostly works.");
    for act in ["review a", "dispatch a --stage", "archive a --accepted"] {
        lab.run(act).exits(3).says("intent changed since dispatch (criteria)");
    }
    assert_eq!(lab.findings(""), ["error intent-changed active/a.md:1"]);
    lab.run("CODEX_THREAD_ID=1 amend a --reason easier").exits(3).says("only human");
    lab.run("amend a --reason 'Scope cut'").ok();
    lab.run("review a").ok();
}

#[test]
fn a_withdrawn_spec_starts_afresh() {
    let lab = Lab::new();
    lab.active("a", "").run("reject a --reason Stale").ok();
    lab.run("--actor automation withdraw a --reason Later").exits(3);
    lab.run("withdraw a --reason Later").ok();
    lab.edit("factory/specs/inbox/a.md", "works", "flies").run("dispatch a --stage").ok();
    assert!(!lab.read("factory/prompts/a.implement.claude.md").contains("Stale"));
    lab.run("review a").ok();
}

#[test]
fn the_folder_wins_and_the_next_command_records_a_move_by_hand() {
    let lab = Lab::new();
    lab.spec("a", "").sh("mv factory/specs/inbox/a.md factory/specs/active").ok();
    assert_eq!(lab.findings(""), ["warning unrecorded-move active/a.md:1"]);
    lab.run("review a").ok();
    assert_eq!(column(&lab.json("log a"), "signal"), ["moved", "prove", "review"]);
    lab.run("check --strict").ok();
    lab.edit("factory/specs/review/a.md", "works", "flies")
        .sh("mv factory/specs/review/a.md factory/specs/active")
        .ok();
    lab.run("review a").exits(3).says("intent-unchanged");
}
