//! `adapters`: the user's files stay theirs.

use crate::lab::Lab;
use crate::run_lab::assert_holds;

const SKILL: &str = ".claude/skills/loop-factory/SKILL.md";
const THEIRS: &str = "{\n  \"zebra\": 1,\n  \"hooks\": {\n    \"Stop\": [\n      {\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}\n    ]\n  },\n  \"apple\": true\n}\n";

#[test]
fn install_writes_each_file_once_and_uninstall_leaves_nothing() {
    let lab = Lab::new();
    lab.run("adapters install claude codex github --dry-run").ok().says("would create .codex/hooks.json");
    assert_eq!(lab.git("status --porcelain"), "");
    lab.run("adapters install claude codex github").ok().says("approve the hooks with `/hooks`");
    assert_eq!(lab.git("ls-files -o").lines().count(), 16);
    assert_eq!(
        lab.read(SKILL).replace("claude", "codex").lines().nth(20),
        lab.read(".agents/skills/loop-factory/SKILL.md").lines().nth(20)
    );

    lab.commit().run("adapters install claude codex github").ok().says("claude: nothing to change");
    assert_eq!((lab.git("status --porcelain"), &lab.json("adapters status")["ok"]), (String::new(), &true.into()));
    lab.run("doctor").says("approve the hooks");
    lab.run("adapters uninstall claude codex github").ok();
    assert_eq!(lab.sh("ls -A").stdout, ".git\nfactory\n");
}

#[test]
fn init_again_for_another_agent_keeps_edits_and_lists_them() {
    let lab = Lab::bare();
    lab.run("init --agent claude").ok();
    lab.edit(SKILL, "# Work the queue", "# Our way").write("factory/templates/spec.md", "mine");
    lab.run("init --agent all")
        .ok()
        .says(&format!("kept    {SKILL}"))
        .says("-# Our way")
        .says("kept    factory/templates/spec.md");
    assert!(lab.read(SKILL).contains("# Our way") && lab.exists(".codex/hooks.json"));
    lab.run("adapters status").ok().says("claude: installed, with drift in 1 file").says("github: not installed");
    lab.run("doctor").says("it has your edits");

    lab.run("adapters uninstall claude").ok();
    assert_eq!(lab.sh("ls .claude .claude/skills").stdout, ".claude:\nskills\n\n.claude/skills:\nloop-factory\n");
    lab.run("adapters install claude --force").ok();
    assert_holds(lab.read(SKILL), "# Work the queue");
}

#[test]
fn an_upgrade_replaces_what_an_older_version_wrote_even_with_other_line_ends() {
    let lab = Lab::new();
    // The digest is that of "An older skill.".
    let digest = lab.tools("sha256sum").sh("printf 'An older skill.' | sha256sum | cut -c1-16").stdout;
    lab.write(
        SKILL,
        format!(
            "An older skill.\r\n\r\n<!-- loop-factory upgrades this file unless you edit it: {} -->\r\n",
            digest.trim()
        ),
    );
    lab.write(".claude/loop.md", "My own loop.").run("adapters status claude").says("not as this version writes it");
    lab.run("adapters install claude").ok().says(&format!("updated {SKILL}"));
    assert_eq!(lab.read(".claude/loop.md"), "My own loop.");
}

#[test]
fn settings_behind_a_link_keep_their_own_hooks_and_come_back_as_they_were() {
    let lab = Lab::new();
    lab.write("../dotfiles/settings.json", THEIRS)
        .sh("mkdir .claude && ln -s ../../dotfiles/settings.json .claude")
        .ok();
    for _ in 0..2 {
        lab.run("adapters install claude").ok();
    }
    let settings: serde_json::Value = serde_json::from_str(&lab.read("../dotfiles/settings.json")).unwrap();
    assert_eq!(settings.as_object().unwrap().keys().collect::<Vec<_>>(), ["zebra", "hooks", "apple"]);
    assert_eq!(settings["hooks"]["Stop"].to_string().matches("\"command\":").count(), 2);
    lab.run("adapters uninstall claude").ok();
    assert_eq!(lab.read("../dotfiles/settings.json"), THEIRS);
    assert!(lab.repo.join(".claude/settings.json").is_symlink());
}

#[test]
fn unreadable_settings_stop_the_install_with_nothing_written() {
    for (settings, line) in [("{\n  \"a\": 1,\n}", 3), ("{\n\"hooks\": {\"Stop\": {}}}", 2), ("[]", 1)] {
        let lab = Lab::bare();
        lab.write(".codex/hooks.json", settings)
            .run("init --agent all")
            .exits(2)
            .says(&format!(".codex/hooks.json:{line}"));
        assert_eq!((lab.sh("ls -A").stdout, lab.read(".codex/hooks.json")), (".codex\n".into(), settings.into()));
    }
}

#[test]
fn workflows_go_to_the_repository_s_root_with_pinned_actions_and_no_expression_in_a_shell_line() {
    let lab = Lab::bare();
    lab.git("init -q");
    lab.write("apps/my web/go.mod", "").run("-C 'apps/my web' init --github").ok();
    assert_holds(lab.read(".github/workflows/loop-factory.yml"), "./apps/my web/");
    for line in lab.sh("cat .github/workflows/*").stdout.lines().map(str::trim) {
        assert!(
            line.split_once("uses: ").is_none_or(|(_, action)| action.split(['@', ' ']).nth(1).unwrap().len() == 40),
            "{line}"
        );
        let is_a_value = line.split_once(": ${{").is_some_and(|(key, _)| key != "run" && !key.contains(' '));
        assert!(is_a_value || !line.contains("${{"), "{line}");
    }
    assert_eq!(lab.sh("grep -l ': write' .github/workflows/*").stdout, ".github/workflows/loop-factory-run.yml\n");
    assert_holds(lab.read(".github/workflows/loop-factory-run.yml"), "\non:\n  workflow_dispatch:\n\n");
}

#[test]
fn an_edited_shared_skill_shows_under_each_agent_that_reads_it() {
    let lab = Lab::new();
    lab.run("adapters install codex gemini").ok();
    lab.edit(".agents/skills/loop-factory/SKILL.md", "# Work the queue", "# Our way");
    lab.run("adapters status").says("codex: installed, with drift").says("gemini: installed, with drift");
    assert_eq!(lab.json("adapters status")["findings"].as_array().unwrap().len(), 1);
}

#[test]
fn the_agents_that_read_the_shared_skills_share_one_copy() {
    const SKILL: &str = ".agents/skills/loop-factory/SKILL.md";
    let lab = Lab::new();
    let installed = || {
        let status = lab.json("adapters status");
        assert_eq!(status["findings"], serde_json::json!([]));
        let plans = status["adapters"].as_array().unwrap().iter().filter(|plan| plan["installed"] == true);
        plans.map(|plan| plan["target"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(lab.run("adapters install gemini opencode").ok().stdout.matches(SKILL).count(), 1);
    assert_eq!(installed(), "copilot gemini opencode");
    lab.run("adapters uninstall gemini").ok();
    assert!(!lab.exists(".agents"));

    lab.run("adapters install codex copilot").ok();
    lab.run("adapters uninstall copilot").ok();
    assert!(lab.exists(SKILL), "Codex still needs them");
    assert_eq!(installed(), "codex copilot gemini opencode");
}
