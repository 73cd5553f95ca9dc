//! `uninstall`, always in a lab's own home.

use super::{assert_clean, with_candidate};
use crate::lab::Lab;
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// Every path in the home, the checkout and the git directory but for git's own objects and logs, and every ref.
fn inventory(lab: &Lab) -> String {
    let paths = "find ../home . ! -path './factory/*' ! -path './.git/objects/*' ! -path './.git/logs/*' | sort";
    lab.tools("find sort")
        .sh(&format!("{paths}; git for-each-ref --format='%(refname)'; cat .claude/settings.json"))
        .stdout
}

#[test]
fn the_home_and_the_repository_are_as_they_were_before_the_factory_was_used() {
    let lab = Lab::new();
    let policy = lab.read("../home/.config/loop-factory/policy.toml");
    lab.write(".claude/settings.json", "{\n  \"own\": true\n}\n").write("done", "").commit();
    lab.sh("rm -r ../home/.config; git pack-refs; git worktree add -q --detach ../linked").ok();
    let before = inventory(&lab);

    lab.write("../home/.config/loop-factory/policy.toml", policy);
    for line in ["adapters install claude codex github", "arch init", "arch sync"] {
        lab.run(line).ok();
    }
    lab.spec("a", "verification: test -s done").spec("b", "verification: test -f more");
    lab.run_with("a --accept", "echo work > done").ends("proven", 0);
    lab.run_with("b", "touch more").ends("proven", 0);
    lab.run("try b").ok();
    lab.run("-C ../linked drop --list").ok();
    let cache = "../home/.local/state/loop-factory/cache/seat/go/pkg/mod";
    lab.write(&format!("{cache}/module/go.mod"), "").sh(&format!("chmod -R a-w {cache}")).ok();
    lab.write(".git/worktrees/linked/loop-factory/plans/p/plan.json", "{}");

    let used = inventory(&lab);
    lab.run("uninstall").ok().says("would remove").says("unmerged commits on loop-factory/b").says("on remotes");
    lab.run("uninstall --yes").exits(3).says("unmerged commits on loop-factory/b").says("--discard-work");
    assert_eq!(inventory(&lab), used);
    assert_eq!(lab.json("uninstall --yes --discard-work")["removed"], true);
    assert_eq!(inventory(&lab), before);
    lab.run("uninstall --yes").ok().says("there is nothing to remove");
    assert_eq!(inventory(&lab), before);
    assert_clean(&lab);
}

#[test]
fn edits_in_try_and_another_clone_s_workspaces_are_named_and_kept() {
    let lab = with_candidate();
    lab.run("try a -- sh -c 'echo mine > edit'").ok();
    assert_holds(&lab.json("uninstall")["unaccepted"], "1 uncommitted file in the folder that `try` opened (edit)");

    lab.git("init -q ../other");
    let elsewhere = lab.run("-C ../other uninstall").ok().says("only its own project can read");
    elsewhere.says(&format!("the clone at {}", lab.repo.display()));
    lab.run("-C .. uninstall --yes").exits(3);
    lab.run("try a -- cat edit").ok();
}

#[test]
fn accepted_work_needs_no_leave_and_an_edited_adapter_and_a_branch_of_the_user_s_stay() {
    let lab = Lab::new();
    lab.run("adapters install codex").ok();
    let skill = ".agents/skills/loop-factory/SKILL.md";
    lab.write(skill, lab.read(skill) + "My own rule.\n").spec("a", NEEDS_DONE).commit();
    lab.run_with("a --accept", "touch done").ends("proven", 0);
    lab.git("branch loop-factory-notes && git switch -qc loop-factory/here");
    lab.run("uninstall --yes --discard-work").exits(3).says("which is checked out");
    lab.git("switch -q main");
    lab.run("uninstall --yes").ok().says("which is yours");
    assert_holds(lab.read(skill), "My own rule.");
    assert_eq!(lab.git("branch --format='%(refname:short)'"), "loop-factory-notes\nmain");
}
