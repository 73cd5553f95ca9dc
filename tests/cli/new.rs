//! `init` and `new`.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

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

#[test]
fn context_is_no_section_and_priority_orders_the_queue() {
    let lab = Lab::new();
    lab.run("new Later").ok();
    lab.run("new Sooner --priority P1 --context '- See the log.\n# Acceptance Criteria\n- Not one.'").ok();
    lab.run("new Urgent --priority -1").ok();
    assert_eq!(column(&lab.json("scan"), "id"), ["urgent", "sooner", "later"]);
    assert!(lab.read("factory/specs/inbox/sooner.md").contains("# Context\n\n> - See the log.\n"));
    assert_eq!(lab.json("show sooner")["criteria"], json!([]));
    lab.run("check --strict").ok();
}

#[test]
fn new_refuses_what_could_not_be_read_back_whole() {
    let lab = Lab::new();
    let long = "a".repeat(110_000);
    lab.run("new T --priority soon").exits(2).says("`soon` is no priority");
    lab.run(&format!("new T --context {long}")).exits(2).says("100000 characters");
    for flag in ["--criterion", "--verify"] {
        lab.run(&format!("new T {}", format!("{flag} {long} ").repeat(10))).exits(2).says("limit is 1 MiB");
    }
    assert_eq!(lab.git("status --porcelain"), "");
}

/// The result of one call of the MCP server's `new`.
fn new_by_mcp(lab: &Lab, arguments: &Value) -> Value {
    let mut server = lab.start("mcp");
    let mut input = server.stdin.take().unwrap();
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "new", "arguments": arguments}}),
    ] {
        writeln!(input, "{message}").unwrap();
    }
    let answer = BufReader::new(server.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    drop(input);
    server.wait().unwrap();
    serde_json::from_str::<Value>(&answer).unwrap()["result"]["structuredContent"].clone()
}

#[test]
fn the_mcp_tool_takes_context_and_priority_and_refuses_a_spec_too_large_to_read() {
    let lab = Lab::new();
    let refused = new_by_mcp(&lab, &json!({"title": "Big", "criteria": ["word ".repeat(400_000)]}));
    assert_eq!(refused["error"]["code"], "too-large");
    assert_eq!(new_by_mcp(&lab, &json!({"title": "T", "priority": "soon"}))["error"]["code"], "bad-value");
    assert_eq!(lab.git("status --porcelain"), "");

    assert_eq!(new_by_mcp(&lab, &json!({"title": "Small", "context": "Why.", "priority": "high"}))["id"], "small");
    let text = lab.read("factory/specs/inbox/small.md");
    assert!(text.contains("\npriority: high\n") && text.contains("\n> Why.\n"), "{text}");
}
