//! `import`, on files written here. `real_peers` has those that the tools themselves make.

use serde_json::{Value, json};

use crate::lab::{Lab, column};
use crate::run_lab::assert_holds;

pub fn keys_of(lab: &Lab, id: &str) -> Value {
    let spec = lab.json(&format!("show {id}"));
    assert_eq!((&spec["grilled"], &spec["verification"], &spec["state"]), (&json!(false), &json!([]), &json!("inbox")));
    json!([spec["title"], spec["criteria"], spec["depends_on"]])
}

/// Each source that was skipped, with the reason, as `source: reason`.
pub fn skipped(result: &Value) -> Vec<String> {
    let reasons = column(&result["skipped"], "reason");
    column(&result["skipped"], "source").iter().zip(reasons).map(|(source, why)| format!("{source}: {why}")).collect()
}

/// A Spec Kit feature with this many stories, each of one scenario.
pub fn feature(stories: u32) -> String {
    let story =
        |number| format!("### User Story {number} - Step {number} (Priority: P1)\n\n1. Given {number}, it holds\n\n");
    format!("# Feature Specification: Shelves\n\n{}", (1..=stories).map(story).collect::<String>())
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

#[test]
fn a_story_waits_only_for_what_it_is_said_to_depend_on_and_for_that_once() {
    let lab = Lab::new();
    let tasks = "## Dependencies\n\n\
        - US2: depends on the groundwork only, and is independent of US1\n\
        - **User Story 3 (P3)**: Depends on US1, and on User Story 1's tables. It does not depend on US2\n\
        - US3 (shelving) depends on US1 - can run in parallel with US2\n\
        - **US4**: Can start after US1-US3 (needs their data)\n\
        - US5 depends on Foundational; US6 requires US5\n";
    lab.write("specs/001-s/spec.md", feature(6)).write("specs/001-s/tasks.md", tasks).run("import specs").ok();
    let waits: Vec<Value> = (2..=6).map(|story| keys_of(&lab, &format!("001-s-us{story}"))[2].clone()).collect();
    assert_eq!(json!(waits), json!([[], ["001-s-us1"], ["001-s-us1", "001-s-us2", "001-s-us3"], [], ["001-s-us5"]]));
}

#[test]
fn a_dependency_that_any_source_states_twice_is_listed_once() {
    let lab = Lab::new();
    let task = |id: &str, after: &str| format!("---\nid: {id}\ntitle: T\nstatus: To Do\ndependencies: {after}\n---\n");
    let stories = json!([{"id": "A", "title": "A"}, {"id": "B", "title": "B", "dependsOn": ["A", "a", "B"]}]);
    lab.write("backlog/tasks/1.md", task("TASK-1", "[]"))
        .write("backlog/tasks/2.md", task("TASK-2", "[task-1, TASK-1]"));
    lab.write("prd.json", json!({"userStories": stories}).to_string()).run("import backlog prd.json").ok();
    assert_eq!(keys_of(&lab, "task-2")[2], json!(["task-1"]));
    assert_eq!(keys_of(&lab, "b")[2], json!(["a"]));
}

#[test]
fn a_circle_of_dependencies_is_cut_and_said() {
    let lab = Lab::new();
    let story = |id: &str, after: &str| json!({"id": id, "title": id, "acceptanceCriteria": ["It holds"], "dependsOn": [after]});
    lab.write(
        "prd.json",
        json!({"name": "p", "stories": [story("a", "c"), story("b", "a"), story("c", "b")]}).to_string(),
    );
    lab.run("import prd.json").ok().says("it does not wait for ralph:p/c, which waits for it");
    assert_eq!(["a", "b", "c"].map(|id| keys_of(&lab, id)[2].clone()), [json!([]), json!(["a"]), json!(["b"])]);
    lab.run("check --strict").ok();
}

#[test]
fn a_null_anywhere_in_a_prd_is_the_same_as_nothing() {
    let lab = Lab::new();
    let bare = json!({"id": 1, "title": null, "description": null, "acceptanceCriteria": null, "priority": null,
        "passes": null, "notes": null, "dependsOn": null, "points": null});
    let holed = json!({"id": 2, "title": "Two", "acceptanceCriteria": [null, "It holds"], "dependsOn": [null, 1]});
    let prd = json!({"project": null, "branchName": null, "description": null, "userStories": [bare, null, holed]});
    let result = lab.write("prd.json", prd.to_string()).json("import prd.json");
    assert_eq!(result["imported"][0]["unmapped"], json!(["no criteria were found, so the grill will ask"]));
    assert_eq!(keys_of(&lab, "1"), json!(["ralph:prd.json/1", [], []]));
    assert_eq!(keys_of(&lab, "2"), json!(["Two", ["It holds"], ["1"]]));
    assert!(!lab.read("factory/specs/inbox/2.md").contains("null"));
}

#[test]
fn a_story_that_is_bad_too_large_or_a_namesake_hides_no_other() {
    let lab = Lab::new();
    let stories = [
        json!({"id": "a", "title": {"en": "A"}}),
        json!({"id": "b", "title": "B"}),
        json!({"id": "B", "title": "Another"}),
        json!({"id": "c", "acceptanceCriteria": vec!["It holds"; 501]}),
        json!({"id": "d", "acceptanceCriteria": ["x".repeat(300_000)]}),
        json!({"id": "e\nf"}),
        json!({"id": "g", "title": "G ".repeat(9_000)}),
    ];
    lab.write("prd.json", format!("{{\"userStories\": [\n{}]}}", stories.map(|story| story.to_string()).join(",\n")));
    let ran = lab
        .run("import prd.json --json")
        .exits(2)
        .says("prd.json:2: `title` must hold text")
        .says("prd.json:4: ralph:prd.json/b is also the id of the item at prd.json:3")
        .says("prd.json:5: ralph:prd.json/c has more than 500 criteria")
        .says("prd.json:6: ralph:prd.json/d has more than 256 KiB of criteria")
        .says("prd.json:7: the name `e f` must be one line");
    assert_eq!(column(&ran.json()["imported"], "id"), ["b", "g"]);
    assert_eq!(keys_of(&lab, "g")[0].as_str().unwrap().chars().count(), 300);
}

#[test]
fn spec_kit_s_stories_are_found_in_any_language_and_their_scenarios_under_any_label() {
    let lab = Lab::new();
    let german =
        "# Regale\n\n### Geschichte 1 - Anlegen (Priorität: P2)\n\n1. Es gibt ein Regal\n\n### Phase 2\n\n- Später\n";
    let english = "# Feature Specification: Bins\n\n### User Story 1 - Fill (Priority: P1)\n\nWhy:\n\n- It is empty\n\n\
        **Acceptance Scenarios**:\n\n1. It fills\n\n### User Story 1b: Empty\n\n#### Acceptance Scenarios\n\n1. It empties\n";
    lab.write("specs/001-regale/spec.md", german).write("specs/002-bins/spec.md", english).run("import specs").ok();
    assert_eq!(keys_of(&lab, "001-regale-us1"), json!(["Anlegen", ["Es gibt ein Regal"], []]));
    assert_holds(lab.read("factory/specs/inbox/001-regale-us1.md"), "priority: P2");
    assert_eq!(keys_of(&lab, "002-bins-us1"), json!(["Fill", ["It fills"], []]));
    assert_eq!(keys_of(&lab, "002-bins-us1b"), json!(["Empty", ["It empties"], []]));
    lab.write("specs/003-many/spec.md", feature(101))
        .run("import specs/003-many")
        .exits(2)
        .says("more than 100 stories");
}
