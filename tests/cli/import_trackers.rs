//! `import`, on the files of Task Master and Beads.

use serde_json::{Value, json};

use crate::import::{keys_of, skipped};
use crate::lab::{Lab, column};
use crate::run_lab::assert_holds;

const TASKS: &str = ".taskmaster/tasks/tasks.json";
const ISSUES: &str = ".beads/issues.jsonl";

fn tasks() -> Value {
    let subtasks = json!([
        {"id": 1, "title": "Draw", "status": "done", "testStrategy": "It is drawn", "dependencies": ["5.1"]},
        {"id": 2, "title": "Paint", "status": "pending", "details": "In red", "testStrategy": "It is red", "dependencies": [1, "2.1"]},
    ]);
    json!([
        {"id": 1, "title": "Dig", "status": "done"},
        {"id": 2, "title": "Build", "status": "in-progress", "priority": "high", "details": null, "dependencies": [1],
            "testStrategy": "Check these:\n\n1. It stands\n   - in wind\n2. Run `touch ran`"},
        {"id": "3", "title": "Sign", "status": "pending", "dependencies": ["4"], "subtasks": subtasks, "assignee": "Ann"},
        {"id": 4, "title": "Moat", "status": "cancelled"},
        {"id": 5.0, "title": "Roof", "status": "deferred", "dependencies": [2, "2.1", 3.2], "testStrategy": "1. Dry\\n2. Warm"},
    ])
}

#[test]
fn a_task_is_a_spec_and_its_open_subtasks_add_criteria_and_dependencies() {
    let lab = Lab::new();
    lab.write(TASKS, json!({"master": {"tasks": tasks(), "metadata": {}}}).to_string());
    lab.write(".taskmaster/tasks/task_001.md", "# Task ID: 1\n")
        .run("import .taskmaster")
        .ok()
        .says("taskmaster:master/1: it is done")
        .says("master/4: it was given up: its status is `cancelled`")
        .says("it waits for taskmaster:master/4, which is not imported")
        .says("its status was `deferred`")
        .says("`assignee` has no place")
        .says("1 of 2 open");
    assert_eq!(keys_of(&lab, "task-2"), json!(["Build", ["It stands - in wind", "Run `touch ran`"], []]));
    assert_eq!(keys_of(&lab, "task-3"), json!(["Sign", ["It is red"], ["task-2"]]));
    assert_eq!(keys_of(&lab, "task-5"), json!(["Roof", ["Dry", "Warm"], ["task-2", "task-3"]]));
    assert_holds(lab.read("factory/specs/inbox/task-2.md"), "priority: high");
    assert_holds(lab.read("factory/specs/inbox/task-3.md"), "> ## Subtask 2: Paint\n>\n> In red");
    lab.run("check --strict").ok();
}

#[test]
fn a_flat_file_that_gains_tags_files_nothing_twice_and_each_tag_has_its_own_numbers() {
    let lab = Lab::new();
    lab.write("tasks/tasks.json", json!({"meta": {"projectName": "Fort"}, "tasks": tasks()}).to_string());
    assert_eq!(column(&lab.json("import tasks")["imported"], "id"), ["task-2", "task-3", "task-5"]);
    lab.write(TASKS, json!({"master": {"tasks": tasks()}, "annex": {"tasks": tasks()}}).to_string());
    assert_eq!(column(&lab.json(&format!("import {TASKS}"))["imported"], "id"), ["annex-2", "annex-3", "annex-5"]);
    assert_eq!(keys_of(&lab, "annex-5")[2], json!(["annex-2", "annex-3"]));
}

#[test]
fn a_bad_task_or_tag_is_named_by_its_line_and_hides_no_other() {
    let lab = Lab::new();
    let file = "{\"a\": {\"tasks\": 7},\n\"b\": {\"tasks\": [\n{\"title\": \"No id\"},\n3,\n\
        {\"id\": 1,\n\"dependencies\": [{}]},\n{\"id\": 2, \"title\": \"Good\"}]}}";
    let ran = lab
        .write(TASKS, file)
        .run("import .taskmaster --json")
        .exits(2)
        .says("tasks.json:1: `tasks` must be a list")
        .says("tasks.json:3: this item has no `id`")
        .says("tasks.json:4: this must be a JSON object")
        .says("tasks.json:6: `dependencies` must hold text")
        .says("correct it and import again");
    assert_eq!(column(&ran.json()["imported"], "id"), ["b-2"]);
    lab.write(TASKS, "{\n\"tasks\": [\n}").run("import .taskmaster").exits(2).says("tasks.json:3: this is not JSON");
    lab.write("other.json", "{}").run("import other.json --from taskmaster").exits(2).says("a list of `tasks`");
}

/// An open task with these links, each a type and the other issue's id, and with other keys laid over it.
fn issue(id: &str, links: &[(&str, &str)], keys: Value) -> String {
    let links: Vec<Value> =
        links.iter().map(|(kind, to)| json!({"issue_id": id, "depends_on_id": to, "type": kind})).collect();
    let mut issue =
        json!({"id": id, "title": id, "status": "open", "priority": 2, "issue_type": "task", "dependencies": links});
    issue.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    format!("{issue}\n")
}

#[test]
fn an_open_issue_is_a_spec_and_only_a_link_that_blocks_is_a_dependency() {
    let lab = Lab::new();
    let links =
        [("blocks", "b-1"), ("blocks", "b-3"), ("related", "b-4"), ("discovered-from", "b-4"), ("waits-for", "b-5")];
    let lines = [
        issue("b-1", &[], json!({"status": "closed"})),
        issue(
            "b-2",
            &links,
            json!({"priority": 0, "acceptance_criteria": "- [ ] It opens\n- It shuts", "design": "A hinge"}),
        ),
        issue("b-3", &[], json!({"acceptance_criteria": "It is\nsquare.\nIt is flat.", "notes": null})),
        issue("b-4", &[], json!({"description": "Scope:\n- Doors\nAcceptance criteria:\n- It locks\nLater:\n- Keys"})),
        issue(
            "b-5",
            &[],
            json!({"description": "## Acceptance Criteria\n- It rings", "comments": [{"text": "Loudly"}]}),
        ),
        issue("b-6", &[], json!({"status": "tombstone"})),
        issue("b-7", &[], json!({"issue_type": "message"})),
        issue("b-8", &[], json!({"ephemeral": true})),
        json!({"_type": "memory", "key": "k", "value": "v"}).to_string(),
    ];
    let ran =
        lab.write(ISSUES, lines.concat()).run("import .beads --json").ok().says("`related` link to b-4 does not block");
    let expected = [
        "beads:b-1: it is done",
        "beads:b-6: it was given up: its status is `tombstone`",
        "beads:b-7: its type is `message`, so it is no work to build",
        "beads:b-8: it is ephemeral, so it is no work to build",
        "beads:.beads/issues.jsonl:9: it is a `memory` record, and no issue",
    ];
    assert_eq!(skipped(&ran.json()), expected);
    assert_eq!(keys_of(&lab, "b-2"), json!(["b-2", ["It opens", "It shuts"], ["b-3", "b-5"]]));
    assert_eq!(keys_of(&lab, "b-3")[1], json!(["It is square.", "It is flat."]));
    assert_eq!(keys_of(&lab, "b-4")[1], json!(["It locks"]));
    assert_eq!(keys_of(&lab, "b-5")[1], json!(["It rings"]));
    assert_holds(lab.read("factory/specs/inbox/b-2.md"), "priority: \"0\"");
    assert_holds(lab.read("factory/specs/inbox/b-2.md"), "> A hinge");
    assert_holds(lab.read("factory/specs/inbox/b-5.md"), "> Loudly");
    assert_eq!(lab.json(&format!("import {ISSUES}"))["imported"], json!([]));
    lab.run("check --strict").ok();
}

#[test]
fn an_epic_stands_for_its_open_issues_and_hands_them_what_blocks_it() {
    let lab = Lab::new();
    let epic = json!({"issue_type": "epic", "description": "The whole house"});
    let lines = [
        issue("land", &[], json!({})),
        issue("house", &[("blocks", "land"), ("blocks", "wall")], epic.clone()),
        issue("wall", &[("parent-child", "house")], json!({})),
        issue("house.1", &[("blocks", "house")], json!({})),
        issue("cellar", &[("parent-child", "house")], json!({"status": "closed"})),
        issue("party", &[("blocks", "house")], json!({})),
        issue("garden", &[], epic),
    ];
    lab.write(ISSUES, lines.concat()).run("import .beads").ok().says("beads:house: it is an epic");
    let waits = ["wall", "house-1", "party", "garden"].map(|id| keys_of(&lab, id)[2].clone());
    assert_eq!(json!(waits), json!([["land"], ["land"], ["wall", "house-1"], []]));
    assert_holds(lab.read("factory/specs/inbox/wall.md"), "> The whole house");
}

#[test]
fn after_a_merge_the_later_line_of_an_issue_counts_and_a_bad_line_hides_no_other() {
    let lab = Lab::new();
    let lines = [
        issue("a", &[], json!({"status": "closed", "updated_at": "2025-01-01T09:00:00-08:00"})),
        "=======\n\n".into(),
        issue("a", &[], json!({"updated_at": "2025-01-01T12:00:00Z"})),
        issue("b", &[], json!({"dependencies": [{"type": "blocks"}]})),
        issue("c", &[], json!({})),
    ];
    let ran = lab.write(ISSUES, lines.concat()).run("import .beads --json").exits(2);
    let result = ran.says("issues.jsonl:2: this is not JSON").says("issues.jsonl:5: a dependency has no").json();
    assert_eq!(column(&result["imported"], "id"), ["c"]);
    assert_eq!(skipped(&result), ["beads:a: it is done"]);
}

#[test]
fn epics_that_hold_each_other_end_in_an_error_for_what_waits_on_them() {
    let lab = Lab::new();
    let lines = [
        issue("a", &[("parent-child", "b")], json!({"issue_type": "epic"})),
        issue("b", &[("parent-child", "a")], json!({"issue_type": "epic"})),
        issue("c", &[("blocks", "a")], json!({})),
        issue("d", &[], json!({})),
    ];
    lab.write(ISSUES, lines.concat()).run("import .beads").exits(2).says("issues.jsonl:3: c waits for more than 1000");
    assert_eq!(lab.state("d"), "inbox");
}

#[test]
fn a_tracker_s_file_may_be_larger_than_a_spec_up_to_its_own_limit() {
    let lab = Lab::new();
    lab.write(".beads/config.yaml", "").run("import .beads").exits(2).says("bd export");
    lab.write(ISSUES, "").run("import .beads").ok().says("skipped .beads/issues.jsonl: it lists no work");
    lab.write(ISSUES, issue("a", &[], json!({"description": "word ".repeat(400_000)}))).run("import .beads").ok();
    assert_eq!(keys_of(&lab, "a")[0], "a");
    let file = std::fs::File::options().write(true).open(lab.repo.join(ISSUES)).unwrap();
    file.set_len(33 << 20).unwrap();
    lab.run("import .beads").exits(2).says("larger than 32 MiB");
}
