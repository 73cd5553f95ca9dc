//! `run --stack`: specs that start from each other's candidates.

use crate::lab::{Lab, column};
use crate::run_lab::assert_holds;

/// Each spec needs a file of its own name, and those of the specs below it.
fn diamond() -> Lab {
    let lab = Lab::new();
    for (id, after, needs) in [("a", "", "a"), ("b", "a", "a b"), ("c", "a", "a c"), ("d", "b, c", "a b c d")] {
        lab.spec(id, &format!("depends_on: [{after}]\nverification: cat {needs} && ! grep bad {needs}"));
    }
    lab
}

#[test]
fn a_diamond_is_stacked_and_accepted_through_its_top_with_a_commit_each() {
    let lab = diamond();
    lab.run_with("--all --stack -j 2", "echo $S > $S").outcomes(&["proven"; 4], 0);
    lab.run_with("--all --stack", "").outcomes(&[], 0);
    assert_eq!(lab.json("diff d")["files"], serde_json::json!(["d"]));
    lab.run("archive d --accepted").exits(3).says("--through");
    lab.run("archive --accepted --through d").ok();
    assert_eq!(lab.git("log -4 --reverse --format=%s"), "Title of a\nTitle of b\nTitle of c\nTitle of d");
    assert_eq!((lab.git("status --porcelain"), lab.git("branch --list 'loop*'")), (String::new(), String::new()));
}

#[test]
fn a_change_below_or_on_the_branch_restacks_and_only_a_red_calls_the_agent() {
    let lab = diamond();
    lab.run_with("--all --stack", "echo $S > $S").outcomes(&["proven"; 4], 0);
    lab.run("try b -- sh -c 'echo edited >> b'").ok();
    let runs = lab.run("verify b --json").outcomes(&["proven"; 2], 0);
    assert_eq!((column(&runs, "id"), lab.on_branch(&runs[1], "b")), (vec!["b", "d"], "b\nedited".into()));

    lab.write("news", "").commit();
    let runs = lab.run_with("a --rebase", "").outcomes(&["proven"; 4], 0);
    assert_eq!((lab.on_branch(&runs[3], "news"), lab.calls().len()), (String::new(), 4));

    lab.write("c", "already here\n").commit();
    let runs =
        lab.run_with("--all --stack", "echo resolved > c").outcomes(&["proven", "proven", "unproven", "proven"], 0);
    assert_eq!((lab.on_branch(&runs[3], "c"), &lab.calls()[4..]), ("resolved".into(), &["c".to_owned()][..]));
}

#[test]
fn nothing_is_stacked_on_a_failure_or_on_siblings_that_conflict() {
    let lab = diamond();
    let runs = lab
        .run_with("--all --stack", "[ $S = b ] || echo $S > $S")
        .outcomes(&["proven", "halted", "proven", "skipped"], 4);
    assert_holds(&runs[3]["reason"], "waits for b");
    let runs = lab.run_with("b d --stack", "echo b > b; echo b > c").outcomes(&["proven", "needs-human"], 3);
    assert_holds(&runs[1]["reason"], "c conflicts with a or b in c");
    assert_eq!(lab.state("d"), "inbox");
}

#[test]
fn the_limit_on_review_counts_a_stack_as_one() {
    let lab = diamond();
    lab.settings("review_limit = 2").spec("e", "verification: cat e").spec("f", "verification: cat f");
    let runs = lab
        .run_with("--all --stack", "echo $S > $S")
        .outcomes(&["proven", "proven", "proven", "proven", "proven", "skipped"], 0);
    assert_holds(&runs[5]["reason"], "limit");
}

#[test]
fn a_sibling_s_answers_are_reused_but_for_those_about_its_own_work() {
    let lab = Lab::new();
    lab.run("new First").ok();
    lab.run("new Second --grill-from first").exits(3).says("not grilled");
    lab.run(&format!("grill first {}", crate::grill::SIX_ANSWERS)).ok();
    let more = "- Money is in cents.\n- Asked: Which table? Answered: Orders\n- Owner:";
    lab.edit("factory/specs/inbox/first.md", "- Owner:", more);
    assert_eq!(lab.json("new Second --grill-from first --criterion Works --verify true")["ready"], true);
    let copied = [
        "Money is in cents.",
        "Owner: Us",
        "Problem: Slow",
        "Out of scope: None",
        "Review failure: Errors",
        "Riskiest assumption: Load",
    ];
    assert_eq!(lab.json("show second")["decisions"], serde_json::json!(copied));
}
