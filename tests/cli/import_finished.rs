//! `import` skips finished work and stray notes, and says so.

use serde_json::json;

use crate::import::{feature, keys_of, skipped};
use crate::lab::{Lab, column};

const TICKED: &str = "it is done: every task is ticked";
const NOTE: &str = "it is a note among another tool's work; name it to import it";

#[test]
fn a_spec_kit_story_whose_tasks_are_all_ticked_is_skipped_and_holds_up_no_other() {
    let lab = Lab::new();
    let tasks = "## Phase 1: User Story 1\n\n### Tests\n\n- [X] T001 Test it\n\n\
        ## Phase 2: The rest\n\n- [x] T002 [P] [US2] Build it\n- [x] T003 [US3] Begin it\n- [ ] T004 [US3] End it\n\n\
        ## Notes\n\n- [P] marks what can be done at once\n- US3 depends on US1\n";
    lab.write("specs/001-a/spec.md", feature(4)).write("specs/001-a/tasks.md", tasks);
    lab.write("specs/002-b/spec.md", feature(1))
        .write("specs/002-b/tasks.md", "- [x] T001 All of it\n- [P] A legend\n");
    lab.write("specs/003-c/spec.md", feature(0)).write("specs/003-c/tasks.md", "- [x] T001 All of it\n");
    let result = lab.json("import specs");
    assert_eq!(column(&result["imported"], "id"), ["001-a-us3", "001-a-us4"]);
    assert_eq!(
        skipped(&result),
        ["001-a/us1", "001-a/us2", "002-b/us1", "003-c"].map(|key| format!("speckit:{key}: {TICKED}"))
    );
    assert_eq!(result["imported"][0]["depends_on"], json!([]));
    assert_eq!(
        result["imported"][0]["unmapped"],
        json!(["it was begun: 1 of 2 tasks ticked", "tasks.md is not copied"])
    );
}

#[test]
fn an_openspec_change_is_skipped_only_if_every_task_at_any_depth_is_ticked() {
    let lab = Lab::new();
    for (name, tasks) in [
        ("built", "- [x] 1.1 One\n  - [X] Two\n\n```\n- [ ] an example\n```\n"),
        ("nested", "- [x] 1.1 One\n  - [ ] Two\n"),
        ("running", "- [x] 1.1 One\n- [-] 1.2 Two\n"),
        ("unplanned", "Nothing yet.\n"),
        ("archive/2025-old", "- [ ] 1.1 One\n"),
    ] {
        lab.write(&format!("openspec/changes/{name}/proposal.md"), "## Why\n\nBecause.\n");
        lab.write(&format!("openspec/changes/{name}/tasks.md"), tasks);
    }
    lab.write("openspec/changes/order.md", "# Which first\n\n- [ ] Decide\n").write("openspec/changes/art/a.png", "");
    let result = lab.json("import openspec");
    assert_eq!(column(&result["imported"], "id"), ["nested", "running", "unplanned"]);
    let expected = [
        format!("openspec:built: {TICKED}"),
        format!("openspec/changes/order.md: {NOTE}"),
        "openspec/changes/archive: it holds finished work".into(),
        "openspec/changes/art: it is a folder of no known form; name it to import what it holds".into(),
    ];
    assert_eq!(skipped(&result), expected);
    lab.run("import openspec/changes/order.md").ok();
    assert_eq!(keys_of(&lab, "which-first")[1], json!(["Decide"]));
}

#[test]
fn a_plan_whose_tasks_are_all_ticked_is_skipped() {
    let lab = Lab::new();
    lab.write("plans/old.md", "# Old\n\n## Steps\n\n1. [x] Dig\n2. [x] Fill\n\n## Done when\n\n- It is level\n");
    lab.write("plans/new.md", "# New\n\n## Steps\n\n- [x] Dig\n\n## Done when\n\n- [ ] It is level\n");
    lab.run("import plans").ok().says("imported new").says(&format!("markdown:plans/old.md: {TICKED}"));
    assert!(!lab.exists("factory/specs/inbox/old.md"));
}

#[test]
fn a_note_among_any_tool_s_work_is_skipped_but_a_file_that_cannot_be_read_is_an_error() {
    let lab = Lab::new();
    lab.write("specs/001-a/spec.md", feature(1))
        .write(".kiro/specs/ideas.md", "# Ideas\n")
        .write("specs/ideas.md", "# Ideas\n");
    lab.write("backlog/tasks/task-1.md", "---\nid: task-1\ntitle: One\nstatus: Won't Fix\n---\n");
    lab.write("backlog/tasks/task-2 - Typed.md", "# Typed\n").write("backlog/tasks/ideas.md", "# Ideas\n");
    lab.write("backlog/tasks/latin.md", b"caf\xe9");
    let result = lab.run("import specs .kiro backlog --json").exits(2).says("backlog/tasks/latin.md:1:").json();
    assert_eq!(column(&result["imported"], "id"), ["001-a-us1", "typed"]);
    let mut expected =
        ["specs", ".kiro/specs", "backlog/tasks"].map(|folder| format!("{folder}/ideas.md: {NOTE}")).to_vec();
    expected.push("backlog:task-1: it was given up: its status is `Won't Fix`".into());
    assert_eq!(skipped(&result), expected);
}
