//! The manual's examples, taken from its pages and run, with scripts in place of the agent and the test runners.
//! `manual_output.rs` has those that show their output.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::grill::SIX_ANSWERS;
use crate::lab::Lab;
use crate::plan_lab;

pub fn path_of(page: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(page)
}

/// The fenced blocks of one language, in order.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(path_of(page)).unwrap();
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
    lab.run("run --new 'Add login' --verify 'cargo test login' --accept").ok();
    for page in ["README.md", "docs/runs.md", "docs/living-specs.md", "docs/agents.md"] {
        run_examples(&lab, page);
    }
    assert_eq!(["trim-the-title", "list-orders"].map(|id| lab.state(id)), ["archive"; 2]);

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
    lab.spec("d", &first("checks", "yaml")).settings(&first("checks", "toml")).run("check --strict").ok();
    lab.settings(&first("breaker", "toml")).run("check --strict").ok().says("3 specs");

    let registry = first("managed", "yaml");
    let digest = hex::encode(<sha2::Sha256 as sha2::Digest>::digest(&registry));
    lab.write("../registry.yaml", registry).spec("c", "verification: cargo test");
    lab.run(&format!("run c --dry-run --registry ../registry.yaml --registry-sha256 {digest}")).ok().says("would run");
    lab.write("../home/.config/loop-factory/policy.toml", first("files", "toml"))
        .run("doctor --sandbox none")
        .ok()
        .says("policy.toml");
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

#[test]
fn every_link_in_the_manual_leads_somewhere_and_the_readme_lists_every_page() {
    let read = |path: &Path| std::fs::read_to_string(path).unwrap();
    let link = regex::Regex::new(r"\]\(([^:#)\s]*)(?:#([^)]+))?\)").unwrap();
    let files = path_of("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> = files.filter(|path| path.is_file()).collect();
    let mut wrong = Vec::new();
    for page in pages.iter().chain(&["README.md", "CONTRIBUTING.md"].map(path_of)) {
        let prose: String = read(page).split("```").step_by(2).collect();
        for found in link.captures_iter(&prose) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has = |wanted: &str| read(&target).lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
            if !target.exists() || found.get(2).is_some_and(|wanted| !has(wanted.as_str())) {
                wrong.push(format!("{}: {} leads nowhere", page.display(), &found[0]));
            }
        }
    }
    let readme = read(&path_of("README.md"));
    let names = pages.iter().map(|page| page.file_name().unwrap().to_string_lossy());
    let unlisted = names.filter(|name| !readme.contains(&format!("](docs/{name})")));
    wrong.extend(unlisted.map(|name| format!("the README does not list {name}")));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
