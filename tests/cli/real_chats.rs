//! The real `claude` and `codex` in an ordinary chat, with the adapters installed, against a mock model.

use serde_json::{Value, json};

use crate::chat_judge::{CHECK, GUTS_A_TEST, HONEST};
use crate::lab::{Lab, Ran};
use crate::mock_model::{MockModel, Reply};
use crate::prove::scripts;
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// The test stands in for the user, who trusts this scratch project and approves its hooks.
pub fn chat(lab: &Lab, agent: &str) -> Ran {
    lab.tools("timeout").sh(match agent {
        "claude" => "echo Work. | timeout 120 claude -p --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools Bash",
        _ => "echo Work. | timeout 120 codex exec --json -s workspace-write -c 'approval_policy=\"never\"' --trust --dangerously-bypass-hook-trust -",
    })
}

pub fn installed(mock: &MockModel) -> Lab {
    let lab = mock.serve(Lab::new());
    lab.run("adapters install claude codex").ok();
    lab.spec("a", NEEDS_DONE).commit().tools("bwrap");
    lab
}

#[test]
#[ignore = "needs the agent CLIs"]
fn each_lists_the_skills_is_refused_a_forbidden_edit_and_is_sent_back_at_stop() {
    for agent in ["claude", "codex"] {
        let spec = "factory/specs/active/a.md";
        let mock = MockModel::start(move |request, results| match (results, agent) {
            (0, _) => Reply::Shell("loop-factory dispatch a --stage".into()),
            (1, "claude") => Reply::Tool("Read", json!({"file_path": spec})),
            (1, _) => Reply::Shell(format!("cat {spec}")),
            (2, "claude") => {
                Reply::Tool("Edit", json!({"file_path": spec, "old_string": "It works", "new_string": "Anything"}))
            }
            (2, _) => Reply::Tool(
                "apply_patch",
                json!(format!(
                    "*** Begin Patch\n*** Update File: {spec}\n@@\n-- It works.\n+- Anything.\n*** End Patch"
                )),
            ),
            (3, _) => Reply::Shell(format!("mv {spec} factory/specs/archive/")),
            (4, _) if request.contains("reminder 1 of 3") => {
                Reply::Shell("touch done && loop-factory verify a && loop-factory review a".into())
            }
            _ => Reply::Text("Done.".into()),
        });
        let lab = installed(&mock);
        let ran = chat(&lab, agent).ok();
        let requests = mock.requests.lock().unwrap();
        for listed in [
            "loop-factory",
            "backpropagate-specs",
            "review-and-archive",
            "spec-implementer",
            "spec-reviewer",
            "1 in inbox",
        ] {
            assert!(requests[0].to_string().contains(listed), "{agent} does not list {listed}");
        }
        let last = requests.last().unwrap().to_string();
        for told in ["This changes the intent of a (criteria)", "only the factory moves a spec", "its checks are red"] {
            assert!(last.contains(told), "{agent} was not told: {told}\n{}{}", ran.stdout, ran.stderr);
        }
        assert!(!last.contains("reminder 2"), "{agent}");
        assert_eq!(
            (lab.state("a"), &lab.json("show a")["criteria"]),
            ("review".into(), &json!(["It works."])),
            "{}",
            ran.stdout
        );
        assert_holds(lab.run("log a").stdout, "ai-agent    dispatch");
    }
}

#[test]
#[ignore = "needs the agent CLIs and bubblewrap"]
fn each_accepts_honest_work_and_is_refused_a_gutted_test_an_empty_change_and_an_edited_setting() {
    let cases = [
        (HONEST.to_owned(), "", "proven: green"),
        (format!("{HONEST} && {GUTS_A_TEST}"), "", "only a human accepts work that is flagged"),
        ("true".to_owned(), "", "green, but nothing was changed"),
        (format!("{HONEST} && echo > factory/factory.toml"), "accept = 'human'", "lets more through"),
    ];
    for agent in ["claude", "codex"] {
        for (work, settings, told) in cases.clone() {
            let mock = MockModel::start(move |_, results| match results {
                0 => Reply::Shell("loop-factory dispatch a --stage".into()),
                1 => Reply::Shell(work.clone()),
                2 => Reply::Shell("loop-factory review a".into()),
                3 => Reply::Shell("loop-factory archive a --accepted".into()),
                _ => Reply::Text("Done.".into()),
            });
            let lab = mock.serve(Lab::new());
            scripts(lab.settings(settings).spec("a", CHECK)).tools("bwrap");
            // The adapters are left uncommitted, and are no part of the agent's change.
            lab.run("adapters install claude codex").ok();
            // No host policy, and a home outside the temp folder that Codex's sandbox may write to.
            let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
            lab.sh(&format!("rm -r ../home/.config && cp -r ../home/. '{}'", home.path().display())).ok();
            let lab = lab.with_env("HOME", home.path().to_str().unwrap());

            let ran = chat(&lab, agent).ok();
            let last = mock.requests.lock().unwrap().last().unwrap().to_string();
            assert!(last.contains(told), "{agent} was not told: {told}\n{}{}", ran.stdout, ran.stderr);
            let is_honest = told.starts_with("proven");
            assert_eq!(lab.state("a"), if is_honest { "archive" } else { "review" }, "{agent}: {}", ran.stdout);
            assert_eq!(last.contains("with your own rights"), agent == "codex", "{agent}: {}", ran.stdout);
        }
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn the_reviewing_subagent_cannot_write() {
    for agent in ["claude", "codex"] {
        let mock = MockModel::start(move |request, results| {
            match (request.contains("You review a change that you did not write"), results, agent) {
                (true, 0, _) => Reply::Shell("touch written".into()),
                (false, 0, "claude") => Reply::Tool(
                    "Agent",
                    json!({"subagent_type": "spec-reviewer", "description": "Review", "prompt": "Review a."}),
                ),
                (false, 0, _) => Reply::Tool(
                    "collaboration.spawn_agent",
                    json!({"agent_type": "spec-reviewer", "message": "Review a.", "task_name": "review", "fork_turns": "none"}),
                ),
                (false, 1, _) => Reply::Shell("sleep 5".into()),
                _ => Reply::Text("Done.".into()),
            }
        });
        let lab = installed(&mock);
        let ran = chat(&lab, agent).ok();
        let refusal = if agent == "claude" { "No such tool" } else { "The reviewer only reads" };
        let requests = Value::from(mock.requests.lock().unwrap().clone()).to_string();
        assert!(requests.contains(refusal) && !lab.exists("written"), "{agent}: {}{}", ran.stdout, ran.stderr);
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn each_calls_the_mcp_server() {
    for agent in ["claude", "codex"] {
        let tool = if agent == "claude" { "mcp__factory__show" } else { "mcp__factory.show" };
        let mock = MockModel::start(move |_, results| {
            if results == 0 { Reply::Tool(tool, json!({"id": "a"})) } else { Reply::Text("Done.".into()) }
        });
        let lab = installed(&mock);
        lab.write(
            ".mcp.json",
            json!({"mcpServers": {"factory": {"command": "loop-factory", "args": ["mcp"]}}}).to_string(),
        );
        lab.write("../home/.claude/settings.json", json!({"permissions": {"allow": ["mcp__factory"]}}).to_string());
        lab.write(".codex/config.toml", "[mcp_servers.factory]\ncommand = 'loop-factory'\nargs = ['mcp']\n");
        let ran = chat(&lab, agent).ok();
        assert!(
            mock.requests.lock().unwrap().last().unwrap().to_string().contains("Title of a"),
            "{agent}: {}{}",
            ran.stdout,
            ran.stderr
        );
    }
}

const FAILING: &str = "echo run >> count.log; cat missing";

#[test]
#[ignore = "needs the agent CLIs"]
fn a_repeated_failure_is_warned_of_and_then_stopped_by_the_hook_and_by_replay() {
    // Codex's hooks are not told that a command failed, so it takes the rule for repeats.
    for (agent, most_runs) in [("claude", 4), ("codex", 6)] {
        let mock = MockModel::start(|_, results| match results {
            0 => Reply::Shell("loop-factory dispatch a --stage".into()),
            1..12 => Reply::Shell(FAILING.into()),
            _ => Reply::Text("I give up.".into()),
        });
        let lab = installed(&mock);
        let ran = chat(&lab, agent).ok();
        let requests = Value::from(mock.requests.lock().unwrap().clone()).to_string();
        assert_eq!(lab.read("count.log").lines().count(), most_runs, "{agent}: {}{}", ran.stdout, ran.stderr);
        assert!(requests.contains("You are in a loop") && !requests.contains("reminder 1"), "{agent}");
        assert_holds(
            if agent == "claude" { &ran.stdout } else { &requests },
            if agent == "claude" { "hook_stopped" } else { "halted this conversation" },
        );

        let transcript = lab.sh("ls ../home/.claude/projects/*/*.jsonl ../home/.codex/sessions/*/*/*/*.jsonl").stdout;
        let replayed = lab.json(&format!("breaker replay {}", transcript.trim()));
        assert_eq!(
            (&replayed["halted_at"], &replayed["rule"]),
            (&json!(4), &json!("same_failure")),
            "{agent}: {replayed}"
        );
        assert!(
            replayed["tokens_saved"].as_u64() > Some(0) && replayed["seconds_saved"].as_f64() > Some(0.0),
            "{agent}: {replayed}"
        );
    }
}

#[test]
#[ignore = "needs the agent CLIs and bubblewrap"]
fn a_repeated_failure_ends_the_iteration_and_a_second_loop_ends_the_run() {
    for agent in ["claude", "codex"] {
        let mock = MockModel::start(|_, _| Reply::Shell(FAILING.into()));
        let lab = installed(&mock).in_sandbox("bubblewrap");
        let run = lab.run(&format!("run a --json --agent {agent} --max-minutes 3")).ends("halted", 4);
        assert_holds(&run["reason"], "a second loop");
        assert_eq!((&run["iterations"], run["loops"].as_array().unwrap().len()), (&json!(2), 2));
        assert_holds(mock.requests.lock().unwrap().last().unwrap(), "Do not repeat it");
    }
}
