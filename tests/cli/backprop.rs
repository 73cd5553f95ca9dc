//! `backprop`

use serde_json::json;

use crate::lab::{Lab, Ran, column};
use crate::run_lab::assert_holds;

#[test]
fn it_writes_a_prompt_with_what_was_built() {
    let lab = Lab::new();
    lab.active("a", "").write("built.txt", "the new line\n").run("archive a --accepted").ok();
    lab.commit().run("backprop a --agent codex").ok();
    let prompt = lab.read("factory/prompts/a.backprop.codex.md");
    assert!(prompt.contains("+the new line") && prompt.contains("It works.") && prompt.contains("as they are"));
    lab.run("backprop --agent claude").ok();
    assert!(lab.read("factory/prompts/backprop.claude.md").contains("- built.txt"));
}

/// `a` has drifted, and `b` has not.
fn drifted() -> (Lab, String) {
    let lab = Lab::new();
    lab.write("README.md", "old\n")
        .commit()
        .shipped("a", "", "a.rs")
        .shipped("b", "", "b.rs")
        .write("a.rs", "changed")
        .commit();
    let path = lab.json("show a")["path"].as_str().unwrap().to_owned();
    (lab, path)
}

fn execute(lab: &Lab, script: &str) -> Ran {
    lab.run(&format!("backprop --execute --json {}", lab.agent(script)))
}

#[test]
fn docs_and_notes_are_taken_and_the_same_drift_is_not_worked_twice() {
    let (lab, path) = drifted();
    let head = lab.head();
    let result = execute(&lab, &format!("echo new > README.md; echo A note. >> {path}")).ok().json();
    assert_eq!((&result["specs"], &result["changed"]), (&json!(["a"]), &json!(["README.md", path])));
    assert_holds(lab.shared("loop backprop.1"), "a.rs was modified");
    assert!(lab.read("README.md") == "new\n" && lab.read(&path).ends_with("A note.\n") && lab.head() == head);
    lab.run("check --strict").ok();
    assert_eq!((&execute(&lab, "").ok().json()["specs"], lab.calls().len()), (&json!([]), 1));
    lab.write("a.rs", "changed again").commit();
    assert_eq!(execute(&lab, "").ok().json()["specs"], json!(["a"]));
}

#[test]
fn a_change_of_intent_becomes_an_ungrilled_spec_with_no_check() {
    let (lab, path) = drifted();
    let before = lab.read(&path);
    let proposal = "echo '{\"title\": \"Another\"}' > $LOOP_FACTORY_SPECS";
    let result =
        execute(&lab, &format!("sed -i \"s/It works/It half works/; s/'true'/evil/\" {path}; {proposal}")).ok().json();
    assert_eq!((&result["filed"], lab.read(&path)), (&json!(["another", "revise-title-of-a"]), before));
    let filed = lab.json("show revise");
    assert_eq!(
        json!(["criteria", "verification", "grilled", "supersedes"].map(|key| &filed[key])),
        json!([["It half works."], [], false, ["a"]])
    );
}

#[test]
fn nothing_else_reaches_the_checkout() {
    let (lab, path) = drifted();
    lab.write("README.md", "my own edit\n");
    let script = format!(
        "echo x | tee a.rs CLAUDE.md README.md factory/templates/implement.md factory/specs/inbox/own.md; rm {path}; ln -s /etc/passwd link.md"
    );
    let result = execute(lab.tools("tee"), &script).exits(3).json();
    assert_eq!((&result["changed"], column(&result["refused"], "path").len()), (&json!([]), 7));
    assert_eq!(lab.git("status --porcelain -- . ':!factory/events' ':!factory/prompts'"), " M README.md");
    assert_eq!(lab.read("README.md"), "my own edit\n");
}
