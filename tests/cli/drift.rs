//! `drift` and `why`.

use serde_json::{Value, json};

use crate::lab::{Lab, column};

const LINES: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\n";

impl Lab {
    /// A spec that wrote a file, accepted and committed.
    pub fn shipped(&self, id: &str, keys: &str, path: &str) -> &Self {
        self.active(id, keys).write(path, format!("{id}\n{LINES}")).run(&format!("archive {id} --accepted")).ok();
        self.commit()
    }

    fn commit_as(&self, subject: &str) -> &Self {
        self.git(&format!("add -A && git commit -qm '{subject}'"));
        self
    }
}

fn summary(spec: &Value) -> Value {
    json!([
        spec["id"],
        column(&spec["files"], "path"),
        column(&spec["files"], "change"),
        column(&spec["commits"], "subject"),
        spec["uncommitted"]
    ])
}

fn drifted(lab: &Lab, flags: &str) -> Value {
    lab.json(&format!("drift {flags}"))["specs"].as_array().unwrap().iter().map(summary).collect()
}

#[test]
fn it_names_the_commits_across_renames_and_forgets_what_was_put_back() {
    let lab = Lab::new();
    lab.shipped("a", "", "src/é a.rs").shipped("b", "", "b.rs").shipped("c", "", "c.rs");
    lab.write("other", "").commit_as("unrelated");
    assert_eq!(drifted(&lab, ""), json!([]));
    lab.git("mv 'src/é a.rs' moved.rs");
    assert_eq!(drifted(&lab, ""), json!([["a", ["moved.rs"], ["renamed"], [], true]]));
    lab.commit_as("move").edit("moved.rs", "two", "2").edit("b.rs", "two", "2").commit_as("edit");
    lab.edit("b.rs", "2", "two").write("src/é a.rs", "a stranger").commit_as("undo").git("rm -q c.rs");
    let expected =
        json!([["c", ["c.rs"], ["deleted"], [], true], ["a", ["moved.rs"], ["modified"], ["move", "edit"], false]]);
    assert_eq!(drifted(&lab, ""), expected);
    lab.run("drift").ok().says("moved.rs (was src/é a.rs)").says("3 standing promises: 2 drifted");
    lab.commit().git("clone -q --depth 1 file://$PWD ../shallow");
    assert_eq!(column(&lab.json("-C ../shallow drift")["specs"], "id"), ["c", "a"]);
}

#[test]
fn a_squash_is_no_drift_and_a_merge_is_blamed_only_for_its_own_change() {
    let lab = Lab::new();
    lab.git("switch -qc work");
    lab.shipped("a", "", "a.rs")
        .git("switch -q main && git merge -q --squash work && git commit -qm squashed && git branch -qD work");
    assert_eq!(drifted(&lab, ""), json!([]));
    lab.git("switch -qc side");
    lab.edit("a.rs", "one", "1").commit_as("on the side").git("switch -q main");
    lab.write("other", "").commit().git("merge -q --no-edit side");
    assert_eq!(drifted(&lab, ""), json!([["a", ["a.rs"], ["modified"], ["on the side"], false]]));
}

#[test]
fn a_spec_s_own_rename_or_deletion_is_part_of_its_promise() {
    let lab = Lab::new();
    lab.write("old.rs", LINES)
        .write("gone.rs", "x")
        .commit()
        .active("a", "")
        .git("mv old.rs new.rs && git rm -q gone.rs");
    lab.run("archive a --accepted").ok();
    assert_eq!([drifted(&lab, ""), drifted(lab.commit(), "")], [json!([]), json!([])]);
    lab.write("gone.rs", "back").commit_as("back");
    assert_eq!(drifted(&lab, ""), json!([["a", ["gone.rs"], ["restored"], ["back"], false]]));
}

#[test]
fn verify_runs_each_command_once_and_names_the_broken_promise_until_it_is_superseded() {
    let lab = Lab::new();
    let counted = "'echo ran >> $SHARED/count'";
    lab.shipped("a", &format!("verification: [{counted}, grep -q two a.rs]"), "a.rs").shipped(
        "b",
        &format!("verification: {counted}"),
        "b.rs",
    );
    lab.edit("a.rs", "two", "2").commit_as("early").git("switch -qc pull");
    lab.edit("b.rs", "two", "2").commit_as("late").write("../shared/count", "");
    let report = lab.run("drift --verify --json").exits(1).json();
    assert_eq!((column(&report["specs"], "promise"), lab.shared("count")), (vec!["kept", "broken"], "ran\n".into()));
    assert_eq!(lab.git("status --porcelain"), "");
    assert_eq!(drifted(&lab, "--verify --base main"), json!([["b", ["b.rs"], ["modified"], ["late"], false]]));
    lab.run("drift --base nowhere").exits(2);

    lab.active("c", "supersedes: a").run("drift --verify").exits(1).says("broken a:").says("--supersedes a");
    lab.run("archive c --accepted").ok();
    lab.run("drift --verify").ok().says("1 superseded");
    lab.run("why a.rs").ok().says("superseded by c");
}

#[test]
fn a_promise_cannot_be_retired_by_editing_an_accepted_spec() {
    let lab = Lab::new();
    lab.shipped("a", "", "a.rs").shipped("b", "", "b.rs");
    let path = lab.json("show b")["path"].as_str().unwrap().to_owned();
    lab.edit(&path, "risk:", "supersedes: [a, nothing]\nrisk:")
        .run("check")
        .exits(1)
        .says("(supersedes)")
        .says("unknown-supersedes");
    assert_eq!(lab.json("new Next --supersedes a")["id"], "next");
    assert_eq!(lab.json("show next")["supersedes"], json!(["a"]));
}

#[test]
fn all_finds_a_promise_that_was_broken_from_another_file() {
    let lab = Lab::new();
    lab.shipped("a", "verification: test ! -f spoiler", "a.rs").write("spoiler", "");
    lab.run("drift --verify").ok();
    lab.run("drift --verify --all").exits(1);
}

#[test]
fn why_gives_the_decisions_behind_a_file_under_any_of_its_names() {
    let lab = Lab::new();
    lab.spec("a", "").edit(
        "factory/specs/inbox/a.md",
        "# Review",
        "# Grill Gate\n\n- Out of scope: refunds\n\n# Review",
    );
    lab.run("dispatch a --stage").ok();
    lab.write("src/pay.rs", LINES).run("archive a --accepted").ok();
    lab.commit().git("mv src/pay.rs src/payment.rs");
    lab.commit().shipped("b", "", "src/payment.rs").shipped("c", "", "srcs");
    for (line, ids) in [
        ("why src/payment.rs", "b a"),
        ("-C src why ../src/./payment.rs", "b a"),
        ("why src/pay.rs", "a"),
        ("why src", "b a"),
        ("why none", ""),
    ] {
        assert_eq!(column(&lab.json(line)["specs"], "id").join(" "), ids, "{line}");
    }
    lab.run("why src/payment.rs").ok().says("Out of scope: refunds");
    lab.run("why ..").exits(2);
}

/// `a` wrote `a.rs` and `lock`. Then `lock` changed in `count` commits, and `a.rs` in one, after the third.
fn with_a_busy_lockfile(count: usize) -> Lab {
    let lab = Lab::new();
    lab.active("a", "").write("a.rs", LINES).write("lock", "0").run("archive a --accepted").ok();
    lab.commit();
    for number in 1..=count {
        lab.write("lock", number.to_string()).commit_as(&number.to_string());
        if number == 3 {
            lab.edit("a.rs", "two", "2").commit_as("code");
        }
    }
    lab
}

#[test]
fn a_busy_file_gives_ten_commits_and_hides_none_that_began_a_drift() {
    let lab = with_a_busy_lockfile(14);
    let spec = &lab.json("drift")["specs"][0];
    assert_eq!(column(&spec["commits"], "subject").join(" "), "1 code 7 8 9 10 11 12 13 14");
    let counts = [&spec["files"][0]["commit_count"], &spec["files"][1]["commit_count"], &spec["commits_truncated"]];
    assert_eq!(json!(counts), json!([1, 14, true]));
    lab.run("drift").ok().says("--all-commits");

    let spec = &lab.json("drift --all-commits")["specs"][0];
    assert_eq!((column(&spec["commits"], "subject").len(), &spec["commits_truncated"]), (15, &json!(false)));
    assert_eq!(drifted(&lab, "--base HEAD~2"), json!([["a", ["lock"], ["modified"], ["13", "14"], false]]));
}

#[test]
fn ten_commits_are_all_listed() {
    let spec = &with_a_busy_lockfile(9).json("drift")["specs"][0];
    assert_eq!(column(&spec["commits"], "subject").join(" "), "1 2 3 code 4 5 6 7 8 9");
    assert_eq!(spec["commits_truncated"], false);
}

#[test]
fn what_is_printed_for_the_oldest_of_many_specs_that_share_a_file_does_not_grow() {
    let lab = Lab::new();
    let mut sizes = Vec::new();
    for number in 10..34 {
        lab.shipped(&format!("s{number}"), "", "lock");
        if [21, 33].contains(&number) {
            let report = lab.json("drift");
            sizes.push(report["specs"].as_array().unwrap().last().unwrap().to_string().len());
        }
    }
    assert_eq!(sizes[0], sizes[1]);
}

#[test]
fn a_promised_file_under_factory_is_followed_like_any_other() {
    let lab = Lab::new();
    lab.shipped("a", "", "factory/templates/old.md").git("mv factory/templates/old.md factory/templates/new.md");
    lab.commit_as("move");
    assert_eq!(drifted(&lab, ""), json!([["a", ["factory/templates/new.md"], ["renamed"], ["move"], false]]));
}

#[test]
fn what_cannot_be_read_in_the_archive_is_named() {
    let lab = Lab::new();
    lab.shipped("a", "", "a.rs").sh("ln -s ../../../elsewhere factory/specs/archive/2020").ok();
    let drift = lab.json("drift");
    assert_eq!(column(&drift["findings"], "path"), ["factory/specs/archive/2020"]);
    assert_eq!(drift["standing"], 1);
}
