//! `check`, `watch` and `doctor`.

use crate::lab::{Lab, spec_text};

#[test]
fn one_pass_reports_every_kind_of_fault_and_runs_nothing() {
    let lab = Lab::new();
    lab.spec("cycle-a", "depends_on: [cycle-b]")
        .spec("cycle-b", "depends_on: [cycle-a]")
        .spec("lost", "depends_on: [cycle-c]");
    lab.spec("typo", "verificaton: x\nverification: touch ran").spec("yaml", "tags: [a");
    lab.write("factory/specs/inbox/merge.md", "<<<<<<< ours\n=======\n>>>>>>> theirs\n");
    lab.write("factory/specs/reviews/a.md", "").write("factory/factory.toml", "version = 1\nagnet = 'x'\n");
    lab.write("factory/loops/bad.yaml", "id: bad\ntitle: B\ntrigger: weekly\n");
    insta::assert_snapshot!(lab.findings("").join("\n"), @r"
    error bad-settings factory/factory.toml:2
    error bad-value factory/loops/bad.yaml:3
    error dependency-cycle inbox/cycle-a.md:7
    error unknown-dependency inbox/lost.md:7
    error conflict-marker inbox/merge.md:1
    warning near-miss-key inbox/typo.md:6
    error bad-yaml inbox/yaml.md:7
    warning stray-spec reviews:1
    ");
    lab.run("check").exits(1).says("did you mean `verification`?");
    assert!(!lab.exists("ran"));
}

#[test]
fn a_restriction_under_the_wrong_key_is_named_and_no_work_starts() {
    let lab = Lab::new();
    for (keys, line, way_out) in [
        ("protected: [tests]", 7, "`protected:`, indented under a top-level `scope:`"),
        ("scope:\n  writable: [src]\nProtected:\n  - tests", 9, "`scope:`"),
        ("writeable: src", 7, "`writable:`"),
        ("protect: tests", 7, "`protected:`"),
        ("protected_paths: [tests]", 7, "`protected:`"),
        ("scope.protected: [tests]", 7, "`protected:`"),
        ("scoep:\n  protected: [tests]", 7, "did you mean `scope`?"),
        ("notes:\n  scope:\n    protected: [tests]", 9, "top-level `scope:`"),
        ("priority:\n  protected: [tests]", 8, "top-level `scope:`"),
        ("scope:\n  protected:tests", 7, "protected: [PATH]"),
        ("scope: [src, tests]", 7, "protected: [PATH]"),
        ("scope:\n  protect: [tests]", 8, "`protected`"),
        ("scope:\n  Protected: [tests]", 8, "`protected`"),
        ("budget:\niterations: 1", 8, "`iterations:`, indented under a top-level `budget:`"),
        ("max-usd: $5", 7, "`usd:`"),
        ("budgets: {minutes: 5}", 7, "did you mean `budget`?"),
        ("depends-on: [b]", 7, "did you mean `depends_on`?"),
        ("rsik: high", 7, "did you mean `risk`?"),
    ] {
        let place = format!("factory/specs/inbox/a.md:{line}:");
        lab.spec("a", keys).run("check").exits(1).says(&place).says(way_out);
        assert_ne!(lab.run("dispatch a --stage").says(&place).says(way_out).code, Some(0), "{keys}");
        lab.run_with("--all", "touch done").outcomes(&["skipped"], 0);
        assert!(lab.calls().is_empty() && lab.exists("factory/specs/inbox/a.md"), "{keys}");
    }
}

#[test]
fn the_keys_of_other_tools_are_kept_and_a_spec_with_a_misplaced_key_still_opens() {
    let lab = Lab::new();
    let theirs = "project: shop\nprotected: true\nestimate: {minutes: 30}\ntokens: [colour]\niteration: 4\nowner: me";
    lab.active("a", theirs).run("check --strict").ok();
    assert!(lab.read("factory/specs/active/a.md").contains(theirs));

    lab.edit("factory/specs/active/a.md", "protected: true", "protected: [tests]");
    assert_eq!(lab.state("a"), "active");
    lab.run("dispatch a --stage").exits(3).says("active/a.md:8:");
    lab.run("archive a --accepted").ok();
    lab.run("check").ok().says("warning[misplaced-key]");
}

#[test]
fn strict_fails_on_a_warning_and_github_gets_escaped_annotations() {
    let lab = Lab::new();
    lab.write("factory/specs/a,100%.md", "").run("check").ok();
    lab.run("check --strict --format github")
        .exits(1)
        .says("::warning file=factory/specs/a%2C100%25.md,line=1,title=stray-spec::");
    assert_eq!(lab.run("check --format json").ok().json()["ok"], true);
}

#[test]
fn a_spec_moved_to_the_archive_by_hand_is_caught() {
    let lab = Lab::new();
    lab.spec("never-dispatched", "").active("dispatched", "").commit();
    lab.sh("mv factory/specs/*/*dispatched.md factory/specs/archive").ok();
    assert_eq!(
        lab.findings(""),
        [
            "error archive-without-acceptance archive/dispatched.md:1",
            "warning archived-without-record archive/never-dispatched.md:1"
        ]
    );
    assert_eq!(lab.findings("--base HEAD")[1], "error archive-without-acceptance archive/never-dispatched.md:1");
}

#[test]
fn an_accepted_spec_s_intent_stays_but_its_notes_may_change() {
    let lab = Lab::new();
    let path = lab.active("a", "").json("archive a --accepted")["path"].as_str().unwrap().to_owned();
    lab.edit(&path, "# Review Notes\n", "# Review Notes\n\nLearnt a lot.\n").run("check --strict --base HEAD").ok();
    lab.edit(&path, "works", "flies").run("check").exits(1).says("since it was accepted (criteria)");
}

#[test]
fn sorting_the_archive_into_years_is_no_new_acceptance() {
    let lab = Lab::new();
    lab.write("factory/specs/archive/a.md", spec_text("a", "")).commit();
    lab.sh("cd factory/specs/archive; mkdir 2020; mv a.md 2020").ok();
    lab.run("check --base HEAD").ok();
}

#[test]
fn oversized_files_and_links_are_named_and_hide_nothing() {
    let lab = Lab::new();
    lab.spec("fine", "").write("factory/specs/inbox/huge.md", vec![b'x'; 2 << 20]);
    lab.sh("ln -s .. factory/specs/inbox/loop").ok();
    assert_eq!(lab.findings(""), ["error too-large inbox/huge.md:1", "warning stray-spec inbox/loop:1"]);
    assert_eq!(lab.json("scan --ready")[0]["id"], "fine");
}

#[test]
fn doctor_fails_only_on_what_stops_the_line() {
    Lab::bare().run("doctor").exits(1).says("loop-factory init");
    let lab = Lab::new();
    lab.run("doctor").ok().says("none of claude, codex, copilot");
    lab.write("factory/factory.toml", "version = 2\nnew = true").run("doctor").exits(1);
    lab.run("new T").exits(2).says("upgrade loop-factory");
}
