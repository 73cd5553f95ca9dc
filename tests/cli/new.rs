//! `init` and `new`.

use std::collections::HashSet;

use serde_json::json;

use crate::lab::{Lab, Ran, column};

#[test]
fn init_detects_the_test_command() {
    for (file, content, expected) in [
        ("Cargo.toml", "", json!("cargo test --no-fail-fast")),
        ("package.json", r#"{"scripts": {"test": "vitest"}}"#, json!("npm test")),
        ("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\""}}"#, json!(null)),
        ("tests/test_a.py", "", json!("python3 -m pytest")),
        ("go.mod", "", json!("go test ./...")),
        ("Makefile", "all:\ntest: all\n", json!("make test")),
    ] {
        assert_eq!(Lab::bare().write(file, content).json("init")["test_command"], expected);
    }
}

#[test]
fn init_again_keeps_edits_and_lists_them() {
    let lab = Lab::new();
    lab.write("factory/templates/spec.md", "mine").commit();
    lab.run("init").ok().says("kept    factory/templates/spec.md");
    assert_eq!(lab.git("status --porcelain"), "");
}

#[test]
fn new_writes_valid_yaml_whatever_the_text() {
    let lab = Lab::new();
    lab.spec("first", "");
    lab.run(r#"new 'Console: skip #rows {{ x }}' --risk HIGH --criterion '# one' --criterion two --verify '[ -f "a: b" ]' --after fir"#).ok();
    let spec = lab.json("show console");
    assert_eq!(spec["title"], "Console: skip #rows {{ x }}");
    assert_eq!(spec["criteria"], json!(["# one", "two"]));
    assert_eq!(spec["verification"][0]["run"], r#"[ -f "a: b" ]"#);
    assert_eq!(
        [&spec["risk"], &spec["grilled"], &spec["blocked_by"]],
        [&json!("high"), &json!(false), &json!(["first"])]
    );
    lab.run("check --strict").ok();
}

#[test]
fn titles_in_any_script_get_distinct_ids_that_are_valid_branch_names() {
    let lab = Lab::new();
    let long = "word ".repeat(80);
    let ids: HashSet<String> = ["添加登录", "删除用户", "Добавить вход", "🚀", "🎉", "!!!", "???", &long]
        .map(|title| lab.json(&format!("new '{title}'"))["id"].as_str().unwrap().to_owned())
        .into();
    assert_eq!(ids.len(), 8);
    for id in ids {
        assert_eq!(lab.git(&format!("check-ref-format --branch {id}")), id);
    }
}

#[test]
fn ten_new_at_once_with_one_title_overwrite_nothing() {
    let lab = Lab::new();
    let children: Vec<_> =
        (0..10).map(|number| lab.start(&format!("new Same --criterion 'Number {number}'"))).collect();
    children.into_iter().for_each(|child| _ = Ran::of(child).ok());
    assert_eq!(column(&lab.json("scan"), "id").into_iter().collect::<HashSet<_>>().len(), 10);
}

#[test]
fn new_refuses_a_taken_or_unsafe_id_and_an_unknown_dependency() {
    let lab = Lab::new();
    lab.write("factory/specs/archive/2020/x.md", "---\nid: Old\n---\n").commit();
    lab.run("new T --id old").exits(2).says("is taken");
    lab.run("new T --id ../up").exits(2).says("../up");
    lab.run("new T --after Odl").exits(2).says("no spec is named");
    lab.run("new ' '").exits(2);
    assert_eq!(lab.git("status --porcelain"), "");
}

#[test]
fn an_older_template_s_sample_text_is_no_answer() {
    let lab = Lab::new();
    let template = "---\nid: x\nteam: web\nverification:\n  - make test\n---\n# Grill Gate\n\nAsk.\n\n- Who?\n\n# Acceptance Criteria\n\n- Something visible.\n";
    lab.write("factory/templates/spec.md", template).run("new Fresh").ok();
    let spec = lab.json("show fresh");
    assert_eq!((&spec["grilled"], &spec["criteria"]), (&json!(false), &json!([])));
    assert_eq!(spec["verification"][0]["run"], "make test");
    assert!(lab.read("factory/specs/inbox/fresh.md").contains("team: web"));
}
