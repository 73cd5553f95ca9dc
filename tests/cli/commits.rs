//! The project's linters, hooks and form of message, with scripts in place of the real tools.

use serde_json::json;

use crate::lab::Lab;
use crate::run_lab::{NEEDS_DONE, SANDBOXES, assert_holds};

/// Prints `FILE:LINE:TODO` for each fault, as a linter would.
const LINT: &str = "! grep -Hn TODO *.txt";

fn project(settings: &str) -> Lab {
    let lab = Lab::new();
    lab.settings(settings).write("old.txt", "fine\n").write("lint.sh", LINT).spec("a", NEEDS_DONE).commit();
    lab
}

fn message(lab: &Lab) -> String {
    lab.git("log -1 --format=%B")
}

#[test]
fn a_red_linter_goes_back_to_the_agent_and_proves_nothing() {
    let lab = project("lint = 'sh lint.sh'");
    lab.run_with("a", "touch done; if [ $N = 1 ]; then echo TODO; fi > new.txt").ends("proven", 0);
    assert_holds(lab.shared("a.1"), "sh lint.sh");
    assert_holds(lab.shared("a.2"), "new.txt:1:TODO");

    lab.write("old.txt", "TODO\n").spec("b", "").commit();
    lab.run_with("b", "echo mended > old.txt").ends("unproven", 0);
}

#[test]
fn a_change_answers_only_for_the_faults_that_it_brings() {
    let lab = project("lint = ['sh lint.sh', 'absent-linter']\ncommit.hook = 'absent-manager run'");
    lab.write("old.txt", "TODO\n").commit();
    let agent = "touch done; case $N in 1) echo TODO;; *) echo fine;; esac > new.txt; echo fine | cat - old.txt > x; mv x old.txt";
    let ran = lab.run(&format!("run a {}", lab.agent(agent))).ok();
    ran.says("`sh lint.sh` fails without the change too").says("`absent-linter` checked nothing");
    assert_eq!(lab.calls(), ["a", "a"]);
    lab.write("other.txt", "moved on\n").git("add other.txt && git commit -qm other");
    lab.run("accept a").ok();
}

#[test]
fn a_merge_that_the_linter_refuses_is_not_committed() {
    let lab = project("lint = 'sh lint.sh'");
    lab.run_with("a", "touch done; echo later > new.txt").ends("proven", 0);
    lab.write("lint.sh", "! grep -Hn later *.txt").git("commit -qm stricter lint.sh");
    lab.run("accept a").exits(3).says("new.txt:1:later").says("run a --rebase");
}

#[test]
fn prove_runs_the_linters_and_no_hook() {
    let lab = project("lint = 'sh lint.sh'\ncommit.hook = 'touch $SHARED/hooked'");
    lab.write("new.txt", "TODO\n").run("prove --verify 'test -f new.txt'").exits(1).says("new.txt:1:TODO");
    lab.write("new.txt", "fine\n").run("prove --verify 'test -f new.txt'").ok();
    assert!(!lab.exists("../shared/hooked"));
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn an_installed_hook_sees_the_change_staged_and_runs_only_in_the_sandbox() {
    for sandbox in SANDBOXES {
        let lab = Lab::bare().in_sandbox(sandbox);
        lab.git("init -q");
        lab.write("old.txt", "TODO\n").commit();
        let outside = format!("touch {}/escaped 2>/dev/null", lab.repo.display());
        lab.script(".git/hooks/pre-commit", &format!("{outside}\n! git diff --cached | grep '^+TODO'"));
        lab.script(".git/hooks/commit-msg", &format!("{outside}\ngrep -q '^Spec: a' \"$1\""));
        lab.run("init").ok().says("commit.hook");
        lab.spec("a", NEEDS_DONE).git("add -A && git commit -qnm factory");
        lab.run_with("a", "touch done; if [ $N = 1 ]; then echo TODO; fi > new.txt").ends("proven", 0);
        assert_holds(lab.shared("a.2"), "+TODO");
        lab.run("accept a").ok();
        assert!(!lab.exists("escaped"));
    }
}

#[test]
fn what_a_hook_rewrites_goes_back_to_the_agent() {
    let hook = "for file in $(git diff --cached --name-only); do sed -i s/colour/color/ $file; git add $file; done";
    let lab = project(&format!("commit.hook = '{hook}'"));
    let run = lab.run_with("a", "case $N in 1) echo colour;; *) echo color;; esac > done").ends("proven", 0);
    assert_holds(lab.shared("a.2"), "-colour\n+color\nloop-factory: the hook rewrites these files");
    assert_eq!(run["flags"], json!([]));
}

#[test]
fn a_hook_that_rewrites_a_file_at_every_commit_stops_no_work() {
    let lab = project("commit.hook = 'echo $$ > old.txt'");
    lab.run_with("a", "touch done").ends("proven", 0);
    assert_eq!(lab.calls(), ["a"]);
}

#[test]
fn a_hook_whose_tool_is_missing_stops_no_work_unless_the_change_may_have_removed_it() {
    let lab = project("commit.hook = 'git diff --cached --quiet || absent-tool || exit 1'");
    lab.run(&format!("run a {}", lab.agent("touch done"))).ok().says("or lacks a tool");
    lab.spec("b", NEEDS_DONE).run_with("b --max-iterations 1", "touch done requirements.txt").ends("budget", 5);
}

#[test]
fn edits_to_lint_and_hook_settings_are_flagged_and_stand_in_the_message_with_each_waiver() {
    let lab = project("lint = 'sh lint.sh'");
    lab.spec("a", &format!("{NEEDS_DONE}\nscope: {{protected: [old.txt]}}")).commit();
    let agent = "touch done; echo true > lint.sh; echo '{}' > .lintstagedrc.json; echo '{}' > .commitlintrc.json";
    let run = lab.run_with("a", agent).ends("proven", 0);
    assert_eq!(run["flags"], json!(["check-script", "ci-settings"]));
    lab.run("accept a -m 'Relax the linter' -m 'Refs: 7'").ok();
    assert!(message(&lab).starts_with("Relax the linter\n\nRefs: 7\nSpec: a\nProof: base-red\nFlag: "));
    assert_holds(lab.git("log -1 --format='%(trailers:key=Flag)'"), "Flag: check-script: lint.sh");

    lab.write("factory/templates/commit.md", "Ship {{ spec.id }}\n");
    lab.spec("b", "scope: {protected: [old.txt]}").commit();
    lab.run_with("b --max-iterations 1", "echo other > old.txt").exits(5);
    lab.run("accept b --waive scope --reason 'agreed with the team'").ok();
    assert_eq!(message(&lab), "Ship b\n\nWaived: scope: agreed with the team");
}

#[test]
fn a_history_of_conventional_commits_is_followed_within_its_line_length() {
    let lab = Lab::bare();
    lab.git("init -q && for s in 'Start' 'feat: a' 'fix(b): c'; do git commit -qm \"$s\" --allow-empty; done");
    assert_eq!(lab.json("init")["conventions"]["commit"]["convention"], "conventional");
    let long = "and more ".repeat(14);
    lab.spec("a", NEEDS_DONE).edit("factory/specs/inbox/a.md", "Title of a", &format!("Add this {long}at last"));
    lab.edit("factory/specs/inbox/a.md", "It works", &format!("It works {long}")).commit();
    lab.run_with("a --accept", "touch done").ends("proven", 0);
    let message = message(&lab);
    assert!(message.starts_with("feat: add this and more") && message.contains("at last\n\n- It works"), "{message}");
    assert!(message.lines().all(|line| line.len() <= 100), "{message}");
}

#[test]
fn a_message_that_the_project_would_refuse_stops_the_run_before_the_agent_and_stops_an_acceptance() {
    let lab = project(r#"commit.message_check = 'grep -q "^APP-[0-9]" "$1"'"#);
    lab.run_with("a", "touch done").says("refuses the commit message `Title of a`").ends("refused", 3);
    assert!(lab.calls().is_empty());

    let path = lab.json("show a")["path"].as_str().unwrap().to_owned();
    lab.edit(&path, "Title of a", "APP-7 It's done").run_with("a", "touch done").ends("proven", 0);
    let head = lab.head();
    assert_eq!(lab.run("accept a -m wrong --json").exits(3).json()["error"]["code"], "message-refused");
    assert_eq!((lab.head(), lab.state("a").as_str()), (head, "review"));
    assert_eq!(lab.json("accept a -m 'APP-8 $(touch x) it'")["state"], "archive");
    assert!(message(&lab).starts_with("APP-8 $(touch x) it\n\nSpec: a"));
}

#[test]
fn a_message_check_that_is_not_installed_is_named_and_stops_nothing() {
    let lab = project("commit.message_check = 'absent-checker \"$1\"'");
    lab.run(&format!("run a --accept {}", lab.agent("touch done"))).ok().says("the commit message was not checked");
    assert_eq!(lab.state("a"), "archive");
}

#[test]
fn a_published_commit_follows_the_convention() {
    let lab = project("commit.convention = 'conventional'");
    lab.with_remote().run_with("a --publish", "touch done").ends("proven", 0);
    assert_holds(lab.on_remote("log --all --format=%s"), "feat: title of a");
}

#[test]
fn a_plain_git_commit_offers_the_message_that_was_prepared() {
    let lab = project("commit.convention = 'conventional'");
    lab.run_with("a", "touch done").ends("proven", 0);
    lab.run("archive a --accepted --no-commit").ok();
    lab.git("-c core.editor=: commit -q");
    assert_eq!(message(&lab), "feat: title of a\n\n- It works.\n\nSpec: a\nProof: base-red");

    lab.active("b", "").write("by-hand.txt", "").run("accept b -m 'docs: by hand'").ok();
    lab.git("add -A && git commit -q --no-edit");
    assert_eq!(message(&lab), "docs: by hand\n\nSpec: b\nProof: none");
}

#[test]
fn an_agent_may_accept_no_more_than_it_may_archive() {
    let lab = project("accept = 'human'");
    lab.run_with("a", "touch done").ends("proven", 0);
    let refusal = |command: &str| lab.run(&format!("CLAUDECODE=1 {command} --json")).exits(3).json();
    assert_eq!(refusal("accept a"), refusal("archive a --accepted"));
}

#[test]
fn an_upgrade_adds_the_settings_that_a_factory_lacks_and_changes_none() {
    let own = "\u{feff}# Ours.\r\nagent = 'codex'\r\n[commit]\r\nhook = ''\r\n";
    let lab = project(own);
    lab.write("Makefile", "lint:\n\tsh lint.sh\n").write(".husky/pre-commit", "make lint\n");
    assert_eq!(lab.json("init")["outdated"], json!(["factory/factory.toml"]));
    assert_eq!(lab.read("factory/factory.toml"), own);
    assert_eq!(lab.json("init --upgrade")["updated"], json!(["factory/factory.toml"]));
    assert_eq!(lab.read("factory/factory.toml"), own.replace("# Ours", "lint = [\"make lint\"]\r\n\r\n# Ours"));
    assert_eq!(lab.json("init --upgrade")["updated"], json!([]));
}
