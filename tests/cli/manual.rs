//! The manual's examples, taken from its pages and run, with scripts in place of the agent and the test runners.

use serde_json::json;

use crate::grill::SIX_ANSWERS;
use crate::lab::Lab;
use crate::plan_lab;

/// The fenced blocks of one language, in order.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(format!("{}/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let found: Vec<String> = text
        .split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned()))
        .collect();
    assert!(!found.is_empty(), "{page} has no {language}");
    found
}

/// A project in which the agent's work is a file named for its spec, and a test passes once there is one with its last word.
fn project() -> Lab {
    let lab = Lab::new();
    lab.script(
        "../bin/claude",
        "touch $LOOP_FACTORY_SPEC.done; echo '{\"type\": \"result\", \"subtype\": \"success\"}'",
    );
    for runner in ["cargo", "pnpm"] {
        lab.script(&format!("../bin/{runner}"), "echo 'test result: ok. 1 passed; 0 failed; 0 ignored'; for last; do :; done; [ $last = test ] || ls *$last*.done");
    }
    lab.settings("regression = 'cargo test'").with_remote();
    lab
}

/// What would wait for a person, or never end, is given the flags that stand in for that.
fn run_examples(lab: &Lab, page: &str) {
    let all = blocks(page, "sh").concat();
    for line in
        all.lines().map(|line| line.split(" #").next().unwrap().trim()).filter(|line| line.contains("loop-factory "))
    {
        let more = match line.split(' ').nth(1).unwrap() {
            "serve" => continue,
            "plan" => {
                plan_and_approve(lab, line);
                continue;
            }
            "grill" => format!("{SIX_ANSWERS} --answer criterion=Works"),
            "try" => "-- ls".into(),
            _ if line.contains("arch schedule") => "--once".into(),
            _ => String::new(),
        };
        let ran = lab.sh(&format!("{line} {more}"));
        // That page has just installed agents' settings and workflows, which a person should read.
        let code = if line.contains("prove --base") { 3 } else { 0 };
        assert_eq!(ran.code, Some(code), "{page}: {line}\n{}{}", ran.stdout, ran.stderr);
    }
}

/// Its planner has no question, and proposes one spec.
fn plan_and_approve(lab: &Lab, line: &str) {
    let mut reply = plan_lab::findings(&[]);
    reply["facts"] = json!([]);
    let spec = json!({"id": "add-login", "title": "Add login", "risk": "low", "criteria": ["It works"], "checks": ["cargo test login"], "scope": ["*.done"]});
    lab.write("../shared/reply", format!("{reply}\n{}", json!({"specs": [spec]})));
    for flags in ["--next", "--answer standing=accept", "--answer plan1=approve"] {
        lab.sh(&format!("{line} --agent-command 'cat $SHARED/reply' {flags}")).ok();
    }
}

#[test]
fn the_commands_on_each_page_work_in_their_order() {
    let lab = project();
    ["README.md", "docs/runs.md", "docs/living-specs.md", "docs/agents.md"]
        .iter()
        .for_each(|page| run_examples(&lab, page));
    assert_eq!(["add-login", "trim-the-title", "list-orders"].map(|id| lab.state(id)), ["archive"; 3]);

    let lab = project();
    run_examples(&lab, "docs/planning.md");
    assert_eq!(lab.state("add-login"), "review");

    let lab = project();
    run_examples(&lab, "docs/guide.md");
    lab.commit().git("push -q");
    run_examples(&lab, "docs/teams.md");
    assert!(lab.on_remote("branch").contains("add-login"));

    let lab = project();
    let [definition, guards] = &blocks("docs/loops.md", "yaml")[..] else { panic!("a new example needs a place here") };
    run_examples(
        lab.write("factory/loops/release.yaml", definition).write("factory/loops/spec-lifecycle.yaml", guards),
        "docs/loops.md",
    );
    lab.active("a", "").run("CI=1 archive a --accepted").exits(3).says("human-only");
}

#[test]
fn the_files_on_each_page_are_read_without_a_finding() {
    let lab = project();
    let first = |page: &str, language| blocks(&format!("docs/{page}.md"), language).remove(0);
    lab.write("factory/specs/inbox/add-login.md", first("spec-format", "markdown"))
        .spec("b", &first("spec-format", "yaml"));
    lab.write("factory/memory/lesson.md", first("teams", "markdown"))
        .write("factory/loops/lint.yaml", first("files", "yaml"));
    lab.settings(&first("breaker", "toml")).run("check --strict").ok().says("2 specs");

    let registry = first("managed", "yaml");
    let digest = hex::encode(<sha2::Sha256 as sha2::Digest>::digest(&registry));
    lab.write("../registry.yaml", registry).spec("c", "verification: cargo test");
    lab.run(&format!("run c --dry-run --registry ../registry.yaml --registry-sha256 {digest}")).ok().says("would run");
    lab.write("../home/.config/loop-factory/policy.toml", first("files", "toml"))
        .run("doctor --sandbox none")
        .ok()
        .says("policy.toml");
}
