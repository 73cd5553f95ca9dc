//! The queue across git branches.

use crate::lab::Lab;

fn on_two_branches(lab: &Lab, first: &[&str], second: &[&str]) {
    lab.commit().git("branch other");
    for (branch, lines) in [("other", second), ("main", first)] {
        lab.git(&format!("checkout -q {branch}"));
        lines.iter().for_each(|line| _ = lab.run(line).ok());
        lab.commit();
    }
}

#[test]
fn branches_that_add_and_finish_different_specs_merge_cleanly() {
    let lab = Lab::new();
    lab.spec("a", "").spec("b", "");
    on_two_branches(
        &lab,
        &["dispatch a --stage", "archive a --accepted", "new C"],
        &["dispatch b --stage", "archive b --accepted", "new D"],
    );
    lab.git("merge -q --no-edit other");
    lab.run("check --strict").ok().says("4 specs");
}

#[test]
fn the_last_spec_leaving_the_inbox_drags_no_new_one_along() {
    let lab = Lab::bare();
    lab.git("init -q");
    on_two_branches(lab.spec("a", ""), &["dispatch a --stage"], &["new B"]);
    lab.git("merge -q --no-edit other");
    assert_eq!(lab.state("b"), "inbox");
}

#[test]
fn one_spec_moved_to_two_folders_is_named_twice_and_refused() {
    for other in ["review a", "archive a --accepted"] {
        let lab = Lab::new();
        on_two_branches(lab.spec("a", ""), &["dispatch a --stage"], &["dispatch a --stage", other]);
        lab.sh("git merge --no-edit other").exits(1);
        let findings = lab.findings("");
        assert_eq!(
            findings.iter().filter(|finding| finding.starts_with("error duplicate-id")).count(),
            2,
            "{findings:?}"
        );
        for line in ["review a", "archive a --accepted", "verify a"] {
            lab.run(line).exits(2).says("active/a.md").says("also used by");
        }
    }
}

#[test]
fn a_trace_that_forks_in_a_merge_is_reported_until_the_next_act_joins_it() {
    let lab = Lab::new();
    on_two_branches(lab.active("a", ""), &["amend a --reason One"], &["amend a --reason Two"]);
    lab.git("merge -q --no-edit other");
    assert_eq!(lab.findings(""), ["warning forked-trace factory/events/a.jsonl:1"]);
    lab.run("review a").ok();
    lab.run("check --strict").ok();
}
