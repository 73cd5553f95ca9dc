//! `archive --accepted`: who may, and on what evidence.

use serde_json::Value;

use crate::lab::Lab;

/// Passes while `code` says good, and counts its runs outside the tree.
const COUNTED: &str = "verification: echo >> ../runs; grep good code";

fn runs(lab: &Lab) -> usize {
    lab.read("../runs").len()
}

fn verified() -> Lab {
    let lab = Lab::new();
    lab.write("code", "bad").commit().active("a", COUNTED).write("code", "good").run("verify a").ok();
    lab
}

#[test]
fn green_receipts_for_this_tree_are_used_and_the_record_lists_the_changes() {
    let lab = verified();
    lab.commit().run("review a").ok();
    lab.run("archive a --accepted").ok();
    assert_eq!(runs(&lab), 1);
    let record: Value = serde_json::from_str(&lab.read("factory/reviews/a.accepted.json")).unwrap();
    assert!(lab.exists(record["archived_path"].as_str().unwrap()));
    assert_eq!([&record["changes"][0]["path"], &record["changes"][0]["blob"]], ["code", &lab.git("hash-object code")]);
    assert_eq!(record["receipts"][0]["signature"]["algorithm"], "hmac-sha256");
    lab.run("archive a --accepted").ok().says("already archived");
    lab.run("check --strict --base HEAD").ok();
}

#[test]
fn a_refusal_shows_the_check_its_output_and_the_way_on() {
    let lab = Lab::new();
    lab.active("a", "verification:\n  - 'true'\n  - echo no user; exit 101");
    let stderr = lab.run("archive a --accepted").exits(3).stderr;
    insta::assert_snapshot!(regex::Regex::new(r"\d+\.\d s").unwrap().replace(&stderr, "N s"), @r"
    running true
    running echo no user; exit 101
    error: cannot archive a: check 2 of 2 failed [checks-green]
      echo no user; exit 101   exit 101 after N s
      | no user
    hint: fix it, then run `loop-factory verify a`
    ");
}

#[test]
fn any_change_to_the_tree_voids_the_receipts() {
    for change in [
        "echo bad > code",
        "git update-index --assume-unchanged code; echo bad > code",
        "git update-index --skip-worktree code; echo bad > code",
    ] {
        let lab = verified();
        lab.commit().sh(change).ok();
        lab.run("archive a --accepted").exits(3).says("checks-green");
    }
    let lab = verified();
    lab.write("untracked", "").run("archive a --accepted").ok();
    assert_eq!(runs(&lab), 2);
}

#[test]
fn a_forged_receipt_or_another_machine_s_is_no_proof() {
    let lab = verified();
    lab.write("code", "bad").run("verify a").exits(1);
    lab.sh(r#"for file in factory/runs/*; do sed 's/"failed"/"passed"/' $file > ../x; mv ../x $file; done"#).ok();
    lab.run("archive a --accepted").exits(3);

    let lab = verified();
    lab.run(&format!("XDG_DATA_HOME={}/elsewhere archive a --accepted", lab.root.display())).ok();
    assert_eq!(runs(&lab), 2);
}

#[test]
fn a_spec_edited_while_its_checks_run_is_refused() {
    let lab = Lab::new();
    lab.active("a", "verification: printf '# Constraints\\n- none\\n' >> factory/specs/active/a.md");
    lab.run("archive a --accepted").exits(3).says("intent-unchanged");
}

#[test]
fn who_accepts_depends_on_the_risk_and_the_settings() {
    for (caller, keys, settings, code) in [
        ("", "risk: high", "", 0),
        ("CLAUDECODE=1", "risk: medium\nverification: test -f work", "", 0),
        ("CLAUDECODE=1", "risk: medium", "", 3),
        ("CI=true", "risk: low", "", 0),
        ("CI=false", "risk: high", "", 0),
        ("CLAUDECODE=1", "risk: high", "", 3),
        ("CODEX_THREAD_ID=1", "risk: high", "", 3),
        ("CLAUDECODE=1 --actor human", "risk: high", "", 3),
        ("CLAUDECODE=1 LOOP_FACTORY_ACTOR=human", "risk: high", "", 3),
        ("CI=true", "risk: high", "", 3),
        ("CI=true", "verification: manual", "", 3),
        ("", "verification: manual", "", 0),
        ("CI=true", "risk: low", "accept = 'human'", 3),
        ("--actor webhook", "risk: low", "", 3),
    ] {
        let lab = Lab::new();
        lab.write("factory/factory.toml", settings)
            .active("a", keys)
            .write("work", "")
            .run(&format!("{caller} archive a --accepted"))
            .exits(code);
        assert_eq!(lab.state("a") == "archive", code == 0, "{caller} {keys}");
    }
}

#[test]
fn a_spec_with_no_check_or_still_in_the_inbox_is_not_accepted() {
    let lab = Lab::new();
    lab.spec("a", "verification: []").run("archive a --accepted").exits(3).says("it is in inbox");
    lab.sh("mv factory/specs/inbox/a.md factory/specs/review").ok();
    lab.run("archive a --accepted").exits(3).says("it has no check");
    lab.run("archive a").exits(2);
    lab.run("archive a --accepted --waive checks-green --reason 'Checked by hand'").ok().says("waived");
}

#[test]
fn an_archive_cut_off_before_its_move_finishes_when_run_again() {
    let lab = verified();
    lab.run("archive a --accepted").ok();
    lab.sh("mv factory/specs/archive/*/a.md factory/specs/active").ok();
    lab.run("archive a --accepted").ok();
    lab.run("check --strict").ok();
    assert_eq!(lab.state("a"), "archive");
}
