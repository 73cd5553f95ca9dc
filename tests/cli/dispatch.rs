//! `dispatch`.

use serde_json::{Value, json};

use crate::lab::{Lab, Ran, column};

#[test]
fn without_stage_it_writes_the_prompt_and_manifest_and_moves_nothing() {
    let lab = Lab::new();
    lab.spec("a", "note: '{{ 7 * 7 }} ```'");
    let result = &lab.json("dispatch --agent codex")["dispatched"][0];
    assert_eq!(lab.state("a"), "inbox");
    let prompt = lab.read("factory/prompts/a.implement.codex.md");
    assert!(prompt.contains(&format!("````markdown\n{}````", lab.read("factory/specs/inbox/a.md"))));
    for words in
        ["Record open questions, never invent product decisions", "Subagents", "dozens of workers", "spawn_agent"]
    {
        assert!(prompt.contains(words), "{words}");
    }
    let manifest: Value = serde_json::from_str(&lab.read(result["manifest_path"].as_str().unwrap())).unwrap();
    let keys: Vec<&str> = manifest.as_object().unwrap().keys().map(String::as_str).take(10).collect();
    assert_eq!(keys.join(" "), "id title agent command created_at updated_at prompt_path spec_path spec_sha256 status");
    assert_eq!((&manifest["status"], &manifest["command"][0]), (&json!("dispatched"), &json!("codex")));
}

#[test]
fn the_order_is_dependencies_then_priority_then_natural_file_name() {
    let lab = Lab::new();
    lab.spec("s10", "").spec("s2", "").spec("z", "priority: 2").spec("y", "priority: P1").spec("a", "priority: low");
    lab.spec("first", "priority: 0\ndepends_on: [s10]");
    assert_eq!(column(&lab.json("scan"), "id"), ["y", "z", "s2", "s10", "first", "a"]);
    assert_eq!(column(&lab.json("dispatch --stage --limit 4")["dispatched"], "id"), ["y", "z", "s2", "s10"]);
}

#[test]
fn it_says_why_each_spec_was_skipped() {
    let lab = Lab::new();
    lab.spec("a", "grill: required").spec("b", "verification: []").spec("c", "depends_on: a").spec("d", "agent: codex");
    lab.spec("e", "").spec("f", "").spec("g", "").edit("factory/specs/inbox/g.md", "- It works.", "");
    insta::assert_snapshot!(lab.run("dispatch --agent claude --stage").ok().stdout, @r"
    staged e: factory/prompts/e.implement.claude.md
    skipped a: it is not grilled
    skipped b: it has no check
    skipped c: it waits for a, which is in inbox
    skipped d: it asks for codex, not claude
    skipped g: it has no acceptance criteria
    left 1 more spec for later: --limit is 1
    ");
}

#[test]
fn a_named_spec_that_is_not_ready_is_refused_and_the_attempt_is_traced() {
    let lab = Lab::new();
    lab.spec("a", "grill: required").run("dispatch a --stage").exits(3).says("[grilled]").says("loop-factory grill a");
    let event = &lab.json("log a")[0];
    assert_eq!([&event["type"], &event["guard"], &event["actor"]], ["loop.transition.blocked", "grilled", "human"]);
}

#[test]
fn only_a_human_waives_and_the_waiver_shows_wherever_the_spec_does() {
    let lab = Lab::new();
    lab.spec("a", "grill: required");
    lab.run("CI=true dispatch a --stage --waive grilled --reason typo").exits(3).says("only a human");
    lab.run("dispatch a --stage --waive grill --reason typo").exits(2).says("has-criteria");
    lab.run("dispatch a --stage --waive has-check --reason typo").exits(3).says("[grilled]");
    lab.run("dispatch a --stage --waive grilled").exits(2);
    lab.run("dispatch a --stage --waive grilled --reason 'a mere typo'").ok();
    lab.run("review a").ok();
    lab.run("archive a --accepted").ok();
    lab.run("scan --all").says("[waived: grilled]");
    lab.run("show a").says("grilled: a mere typo");
    lab.run("log a").says("waived [grilled]");
    for path in ["factory/prompts/a.review.claude.md", "factory/reviews/a.accepted.json"] {
        assert!(lab.read(path).contains("a mere typo"));
    }
}

#[test]
fn twenty_at_once_stage_each_of_ten_specs_exactly_once() {
    let lab = Lab::new();
    (0..10).for_each(|number| _ = lab.spec(&format!("s{number}"), ""));
    let children: Vec<_> = (0..20).map(|_| lab.start("dispatch --stage --limit 1 --json")).collect();
    let results: Vec<Value> = children.into_iter().map(|child| Ran::of(child).ok().json()).collect();
    let mut staged: Vec<&str> = results.iter().flat_map(|result| column(&result["dispatched"], "id")).collect();
    staged.sort();
    assert_eq!(staged, column(&lab.json("scan --state active"), "id"));
    assert_eq!(staged.len(), 10);
    assert_eq!(lab.sh("cat factory/events/* | wc -l; ls factory/runs | wc -l").stdout.replace(' ', ""), "10\n10\n");
}

#[test]
fn execute_runs_the_agent_in_place_with_the_prompt_on_stdin() {
    let lab = Lab::new();
    lab.spec("a", "").spec("b", "");
    let agent = "cat > $LOOP_FACTORY_SPEC.txt; echo working on $LOOP_FACTORY_ITERATION";
    lab.run(&format!("dispatch --execute --limit 2 --agent-command '{agent}'")).ok().says("working on 1");
    assert_eq!(lab.read("b.txt"), lab.read("factory/prompts/b.implement.command.md"));
    assert_eq!(lab.json("review b")["changed_files"], json!(["b.txt"]));
}

#[test]
fn an_executed_agent_cannot_accept_its_own_work() {
    let lab = Lab::new();
    lab.spec("a", "")
        .run("dispatch --execute --agent-command 'loop-factory archive a --accepted'")
        .exits(1)
        .says("accepts nothing");
    assert_eq!(lab.state("a"), "active");
}

#[test]
fn claude_s_error_result_fails_the_dispatch_though_it_exits_0() {
    let lab = Lab::new();
    lab.spec("a", "").run("dispatch --execute --agent claude").exits(2).says("not on PATH");
    assert_eq!(lab.state("a"), "inbox");
    lab.script(
        "../bin/claude",
        r#"echo "$@" > ../arguments
echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"ls"}}]}}'
echo '{"type":"result","subtype":"success","is_error":true,"result":"Please run /login"}'"#,
    );
    lab.run("dispatch --execute --agent claude").exits(1).says("> Bash ls").says("Please run /login");
    assert!(lab.read("../arguments").starts_with("-p --output-format stream-json --verbose"));
}

#[test]
fn a_project_s_own_template_is_used_and_its_mistakes_are_located() {
    let lab = Lab::new();
    lab.spec("a", "").write("factory/templates/implement.md", "Do {{ spec.id }}\n{{ spec.nothing }}\n");
    lab.run("dispatch a --stage").exits(2).says("factory/templates/implement.md:2");
    lab.write("factory/templates/implement.md", "Do {{ spec.id }}\n").run("dispatch a --stage").ok();
    assert_eq!(lab.read("factory/prompts/a.implement.claude.md"), "Do a\n");
}

#[test]
fn an_empty_scan_does_not_deny_the_specs_that_it_left_out() {
    let lab = Lab::new();
    assert_eq!(lab.run("scan --all").ok().stdout, "no specs\n");
    lab.write("factory/specs/archive/old.md", "---\nid: old\n---\n");
    assert_eq!(lab.run("scan").ok().stdout, "no specs are open\n");
    assert_eq!(lab.run("scan --all --grep absent").ok().stdout, "no specs match\n");
}
