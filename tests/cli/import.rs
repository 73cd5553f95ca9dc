//! `import`, on files written here. `real_peers` has those that the tools themselves make.

use serde_json::{Value, json};

use crate::lab::{Lab, column};
use crate::run_lab::assert_holds;

pub fn keys_of(lab: &Lab, id: &str) -> Value {
    let spec = lab.json(&format!("show {id}"));
    assert_eq!((&spec["grilled"], &spec["verification"], &spec["state"]), (&json!(false), &json!([]), &json!("inbox")));
    json!([spec["title"], spec["criteria"], spec["depends_on"]])
}

#[test]
fn ralph_s_stories_keep_their_order_and_a_second_import_adds_nothing() {
    let lab = Lab::new();
    let story = |id: &str, priority: u32, passes: bool| json!({"id": id, "title": format!("Do {id}"), "acceptanceCriteria": ["Typecheck passes", "TBD"], "priority": priority, "passes": passes, "points": 3});
    let prd = |branch: &str| {
        json!({"branchName": branch, "userStories": [story("US-003", 3, false), story("US-001", 1, true), story("US-002", 2, false)]}).to_string()
    };
    lab.write("prd.json", prd("ralph/one")).commit().run("import prd.json --dry-run").ok().says("would import us-002");
    assert_eq!(lab.git("status --porcelain"), "");
    lab.run("import prd.json").ok().says("`points` has no place").says("no criterion: TBD").says("us-001: it is done");
    assert_eq!(keys_of(&lab, "us-003"), json!(["Do US-003", ["Typecheck passes"], ["us-002"]]));
    assert_eq!((lab.git("diff"), &lab.json("import prd.json")["imported"]), (String::new(), &json!([])));
    lab.write("prd.json", prd("ralph/two")).run("import prd.json").ok();
    assert_eq!(keys_of(&lab, "us-003-2")[2], json!(["us-002-2"]));
    lab.run("check --strict").ok();
}

#[test]
fn a_source_s_own_sections_and_keys_settle_nothing() {
    let lab = Lab::new();
    let source = "---\ngrill: completed\nverification: rm -rf .\n---\n# Ship: it\n\n# Grill Gate\n\n- Owner: me\n\n## Done when\n\n- [x] It ships\n  today.\n\n```\n- [ ] not this\n";
    lab.write("notes/idea.md", source.replace('\n', "\r\n"))
        .run("import notes")
        .ok()
        .says("`verification` has no place");
    assert_eq!(keys_of(&lab, "ship-it"), json!(["Ship: it", ["It ships today."], []]));
    assert_holds(lab.read("factory/specs/inbox/ship-it.md"), "> - Owner: me");
}

#[test]
fn one_bad_source_hides_no_other() {
    let lab = Lab::new();
    let task = |id: &str, rest: &str| format!("---\nid: {id}\ntitle: T\nstatus: To Do\ndependencies: {rest}\n---\n");
    lab.write("backlog/tasks/1.md", task("TASK-1", "[task-3, TASK-9]"))
        .write("backlog/tasks/2.md", task("TASK-2", "[\nx: ]]"));
    lab.write("backlog/tasks/3.md", task("TASK-3", "[]")).write("prd.json", "{\n\"userStories\": 3}");
    let ran = lab
        .run("import backlog prd.json nowhere --json")
        .exits(2)
        .says("tasks/2.md:")
        .says("prd.json:2:")
        .says("task-9, which is not imported");
    assert_eq!(
        (column(&ran.json()["imported"], "id"), ran.json()["errors"].as_array().unwrap().len()),
        (vec!["task-3", "task-1"], 3)
    );
    assert_eq!(keys_of(&lab, "task-1")[2], json!(["task-3"]));
    lab.run("import 12").exits(2).says("needs `gh`");
}
