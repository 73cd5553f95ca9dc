//! What the factory leaves in a team's repository beside the code.

use std::collections::BTreeSet;

use serde_json::json;

use crate::lab::{Lab, column};
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// The signature of each receipt in the last commit's records.
fn signatures(lab: &Lab) -> Vec<String> {
    let lines = lab.git("grep -h '\"value\": ' HEAD -- factory/runs factory/reviews");
    lines.lines().map(|line| line.trim().to_owned()).collect()
}

fn not_generated_in_the_last_commit(lab: &Lab) -> String {
    let marks = "git check-attr --stdin linguist-generated | grep -v ': set$' | cut -d: -f1";
    lab.git(&format!("show --format= --name-only --no-renames | {marks} | sed 's,/20[0-9][0-9]/,/,'"))
}

#[test]
fn a_commit_shows_only_code_and_spec_and_holds_each_receipt_once_and_no_prompt() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).spec("b", "verification: test -f b").spec("c", "verification: test -f c");
    lab.run_with("a b", "[ $S = b ] || touch done; touch $S").outcomes(&["proven"; 2], 0);
    lab.run("reject b --reason Again").ok();
    lab.run_with("b", "echo more > b").ends("proven", 0);
    lab.run("archive a --accepted").ok();
    assert_eq!(not_generated_in_the_last_commit(&lab), "a\ndone\nfactory/specs/archive/a.md");
    assert_eq!(lab.git("status --porcelain -uno"), "");
    // Its checks run again, on the merge.
    lab.run("archive b --accepted").ok();
    lab.run("dispatch c --stage").ok();
    lab.write("c", "");
    for line in ["verify c", "prove c", "review c", "CLAUDECODE=1 archive c --accepted"] {
        lab.run(line).ok();
    }
    lab.commit();
    assert_eq!(not_generated_in_the_last_commit(&lab), "c\nfactory/specs/archive/c.md");

    let all = signatures(&lab);
    assert_eq!(all.iter().collect::<BTreeSet<_>>().len(), all.len(), "{all:#?}");
    assert_eq!(lab.git("ls-files factory/prompts"), "");
    assert!(lab.exists("factory/prompts/a.implement.command.md") && lab.exists("factory/prompts/c.review.claude.md"));
    for id in ["a", "b", "c"] {
        let acceptance: serde_json::Value =
            serde_json::from_str(&lab.read(&format!("factory/reviews/{id}.accepted.json"))).unwrap();
        assert_eq!(column(&acceptance["receipts"], "outcome"), ["passed"]);
        assert_eq!(lab.json(&format!("show {id}"))["receipts"], acceptance["receipts"]);
    }
}

#[test]
fn an_upgrade_marks_the_records_and_untracks_the_prompts_only_when_asked_and_loses_nothing() {
    let lab = Lab::new();
    let theirs = "\u{feff}# Ours.\r\n*.png binary\r\nevents/*.jsonl  merge=union";
    lab.write("factory/.gitattributes", theirs).write("factory/prompts/a.implement.claude.md", "Committed").commit();
    lab.write("factory/prompts/a.implement.claude.md", "Edited");
    lab.run("adapters install claude").ok();
    lab.edit(".claude/loop.md", "loop-factory", "our factory").sh("rm .claude/agents/spec-reviewer.md").ok();

    lab.run("init").ok().says("`loop-factory init --upgrade` brings factory/.gitattributes and factory/prompts up");
    assert_eq!(lab.read("factory/.gitattributes"), theirs);
    let upgraded = lab.json("-C factory/specs init --upgrade");
    assert_eq!(upgraded["untracked"], json!(["factory/prompts/a.implement.claude.md"]));
    let attributes = lab.read("factory/.gitattributes");
    assert!(attributes.starts_with(theirs) && attributes.matches("merge=union").count() == 1, "{attributes}");
    assert_holds(lab.git("check-attr linguist-generated factory/runs/a.json"), ": set");
    assert_eq!(lab.read("factory/prompts/a.implement.claude.md"), "Edited");
    assert!(lab.exists(".claude/agents/spec-reviewer.md") && !lab.exists(".codex"));
    assert_holds(lab.read(".claude/loop.md"), "our factory");

    lab.commit().run("init --upgrade").ok();
    assert_eq!(lab.git("status --porcelain && git ls-files factory/prompts"), "");
    assert_eq!(lab.json("init")["outdated"], json!([]));
}

#[test]
#[ignore = "needs Prettier, Biome and markdownlint"]
fn the_project_s_formatter_passes_after_an_acceptance() {
    for (settings, content, check, needs_init) in [
        (".prettierrc", "{}\n", "prettier --check . --ignore-path /dev/null", false),
        ("biome.json", "{}\n", "biome ci", false),
        (".markdownlint-cli2.jsonc", "{}\n", "markdownlint-cli2 '**/*.md' '#.git'", false),
        (".markdownlint.json", "{}\n", "markdownlint .", true),
        ("lefthook.yml", "run: prettier --config lefthook.yml\n", "prettier --check . --config /dev/null", true),
    ] {
        let lab = Lab::bare();
        lab.tools(&format!("node {}", check.split(' ').next().unwrap())).git("init -q");
        lab.write(settings, content).write("README.md", "# Ours\n");
        if needs_init {
            lab.run("init").ok();
            lab.settings("");
        }
        lab.commit();
        lab.run_with("--new 'Be done' --verify 'test -f done' --accept", "touch done").ends("proven", 0);
        assert_eq!(lab.git("status --porcelain"), "", "{check}");
        lab.sh(check).ok();
        lab.sh("rm -f factory/.prettierrc factory/biome.json factory/.markdownlint.json .*ignore").ok();
        assert_ne!(lab.sh(check).code, Some(0), "{check} has nothing to complain of");
    }
}

#[test]
#[ignore = "needs ESLint"]
fn an_eslint_that_reads_markdown_is_kept_out_of_the_factory() {
    let lab = Lab::bare();
    lab.tools("node eslint").write("package.json", r#"{"devDependencies": {"@eslint/markdown": "*"}}"#);
    lab.write("eslint.config.mjs", "export default [{ rules: { 'no-var': 'error' } }];\n").run("init").ok();
    lab.write("factory/attachments/a/example.js", "var a;\n").sh("eslint .").ok();
    lab.sh("rm factory/eslint.config.mjs && eslint .").exits(1);
}

#[test]
#[ignore = "needs Prettier and Biome"]
fn no_formatter_makes_an_adapter_count_as_edited() {
    let lab = Lab::new();
    lab.tools("node prettier biome").run("init --agent all --github").ok();
    lab.commit().sh("prettier --check .agents .claude .codex .github").ok();
    let restyle = "prettier --write . --prose-wrap always --print-width 50 --tab-width 4 --single-quote";
    for formatter in [restyle, "biome format --write ."] {
        lab.sh(formatter).ok();
        assert_ne!(lab.git("status --porcelain .claude"), "");
        assert_eq!(lab.json("adapters status")["findings"], json!([]));
        lab.run("adapters uninstall claude codex github").ok();
        assert_eq!(lab.sh("ls -A").stdout, ".git\nfactory\n");
        lab.git("checkout -q .");
    }
}
