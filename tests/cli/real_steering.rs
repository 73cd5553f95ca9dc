//! Every built-in agent as its real program, in the sandbox: proven, reviewing, stopped, told and taken over from.

use serde_json::json;

use crate::lab::{Lab, Ran, column, eventually};
use crate::mock_model::{MockModel, Reply, scratch_install};
use crate::run_lab::{NEEDS_DONE, assert_holds};

const ALL: [&str; 5] = ["claude", "codex", "gemini", "opencode", "copilot"];

fn lab_for(mock: &MockModel, sandbox: &str) -> Lab {
    let lab = mock.serve_all(Lab::new().in_sandbox(sandbox));
    lab.spec("a", NEEDS_DONE).settings("proof = { rounds = 0, criteria = 'optional' }");
    lab
}

fn finishes(results: usize) -> Reply {
    if results == 0 { Reply::Shell("touch done".into()) } else { Reply::Text("It is done.".into()) }
}

#[test]
#[ignore = "needs the agent CLIs, bubblewrap and Landlock"]
fn each_agent_of_the_protocol_builds_in_the_sandbox_and_reviews_without_writing() {
    for (sandbox, agent, reviewer, unenforced) in [
        ("bubblewrap", "gemini", "opencode", json!(["tokens", "usd"])),
        ("bubblewrap", "opencode:anthropic/claude-haiku-4-5", "copilot", json!(["tokens", "usd"])),
        ("bubblewrap", "copilot", "gemini:gemini-2.5-flash", json!(["usd"])),
        ("landlock", "gemini", "copilot", json!(["usd"])),
        ("landlock", "opencode", "opencode", json!(["tokens"])),
    ] {
        let mock = MockModel::start(|request, results| match results {
            0 if request.contains("Your verdict") => Reply::Shell("touch by-reviewer; echo wrote-$?".into()),
            _ if request.contains("Your verdict") => {
                Reply::Verdict(json!({"criteria": [{"number": 1, "met": true}], "confidence": 0.9}))
            }
            0 => Reply::Shell("touch done; env; echo noted > $LOOP_FACTORY_NOTES; cat $SHARED/../home/private".into()),
            _ => Reply::Text("It is done.".into()),
        });
        let lab = lab_for(&mock, sandbox);
        lab.write("../home/private", "the user's diary");
        let (name, model) =
            agent.split_once(':').map_or((agent, String::new()), |(name, model)| (name, format!("--model {model}")));
        let ran =
            lab.run(&format!("run a --json --accept --agent {name} {model} --reviewer {reviewer} --max-minutes 3"));
        let run = ran.says("cannot be enforced").says("> Bash touch done").ends("proven", 0);
        assert_eq!((&run["accepted"], &run["last_words"]), (&json!(true), &json!("It is done.")), "{run:#}");
        assert_eq!(run["unenforced"], unenforced, "{run:#}");
        assert_eq!(lab.json("runs show a")["notes"], "noted");
        let heard = mock.heard();
        assert!(heard.contains("wrote-1") && !heard.contains("the user's diary"), "{agent} in {sandbox}");
        assert_eq!(heard.contains("\"model\":\"claude-haiku-4-5\""), !model.is_empty());
        assert_eq!(lab.sh("grep -rlE 'dummy-[a-z]+-key' factory .git/loop-factory").stdout, "");
    }
}

#[test]
#[ignore = "needs the agent CLIs and bubblewrap"]
fn each_is_stopped_in_a_loop_and_charged_what_it_reports_for_that() {
    for agent in ALL {
        let mock = MockModel::start(|_, _| Reply::Shell("ls no-such-file".into()));
        let lab = lab_for(&mock, "bubblewrap");
        let run = lab
            .run(&format!("run a --json --agent {agent} --max-minutes 3"))
            .says("stopped in a loop")
            .ends("halted", 4);
        assert_eq!((&run["iterations"], run["loops"].as_array().unwrap().len()), (&json!(2), 2), "{run:#}");
        let loops = run["loops"].to_string();
        assert!(loops.contains(if agent == "gemini" { "5 times" } else { "3 times" }), "{agent}: {loops}");
        match agent {
            "claude" | "opencode" => assert!(run["usage"]["usd"].as_f64().unwrap() > 0.0, "{run:#}"),
            _ => assert!(run["usage"]["tokens"].as_u64().unwrap() >= 660, "{run:#}"),
        }
    }
}

#[test]
#[ignore = "needs the agent CLIs, bubblewrap and Landlock"]
fn each_takes_a_message_in_the_middle_of_a_command_and_keeps_its_files_and_its_conversation() {
    for (agent, sandbox) in ALL.map(|agent| (agent, "bubblewrap")).into_iter().chain([("claude", "landlock")]) {
        let mock = MockModel::start(|request, results| match results {
            _ if request.contains("marks-the-end") => Reply::Text("As you said.".into()),
            _ if request.contains("Name it done") => Reply::Shell("cp half done; echo marks-the-end".into()),
            0 => Reply::Shell("echo first-half > half".into()),
            _ => Reply::Shell("touch $SHARED/busy; while sleep 1; do :; done".into()),
        });
        let lab = lab_for(&mock, sandbox);
        let running = lab.start(&format!("run a --json --agent {agent} --max-iterations 1 --max-minutes 2"));
        eventually("the agent is busy", || lab.exists("../shared/busy"));
        lab.run("diff a").ok().says("+first-half");
        assert_eq!(lab.json("tell a 'Name it done'")["agent_is_working"], true);

        let run = Ran::of(running).ends("proven", 0);
        assert_eq!((&run["iterations"], lab.on_branch(&run, "done")), (&json!(1), "first-half".into()), "{run:#}");
        assert_holds(mock.requests.lock().unwrap().last().unwrap(), "echo first-half");
        if ["gemini", "opencode"].contains(&agent) {
            assert_eq!(run["unenforced"], json!(["tokens", "usd"]), "each leaves out what was interrupted");
        }
        if ["claude", "codex", "copilot"].contains(&agent) {
            assert_eq!(run["usage"]["tokens"], 110 * mock.requests.lock().unwrap().len(), "{run:#}");
        }
    }
}

#[test]
#[ignore = "needs the agent CLIs and bubblewrap"]
fn agents_at_their_limits_or_out_of_credit_hand_over_until_one_finishes() {
    let mock = MockModel::start(|request, results| match results {
        _ if request.contains("opencode took over") => finishes(results),
        _ if request.contains("gemini took over") => {
            let daily =
                json!({"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "PerDay"}]});
            Reply::Error(429, json!({"error": {"code": 429, "message": "No quota is left today.", "details": [daily]}}))
        }
        _ if request.contains("codex took over") => Reply::Error(
            429,
            json!({"error": {"type": "insufficient_quota", "code": "insufficient_quota", "message": "none"}}),
        ),
        0 => Reply::Shell("echo half > half; echo 'Half is written.' > $LOOP_FACTORY_NOTES".into()),
        _ => Reply::Error(429, json!({"error": {"type": "rate_limit_error", "message": "limit"}})),
    });
    let lab = lab_for(&mock, "bubblewrap").with_env("CLAUDE_CODE_MAX_RETRIES", "0");
    lab.spec("a", "verification: test -f done -a -f half\nescalate: [codex, gemini, opencode]");
    let run = lab.run("run a --json --max-iterations 1 --max-minutes 3").ends("proven", 0);
    assert_eq!(column(&run["handovers"], "to"), ["codex", "gemini", "opencode"]);
    assert_eq!(run["iterations"], 1);
    assert_holds(mock.requests.lock().unwrap().last().unwrap(), "Half is written.");
    let paid: Vec<f64> =
        run["spending"].as_array().unwrap().iter().filter_map(|share| share["usage"]["usd"].as_f64()).collect();
    assert!(paid.len() == 2 && paid.iter().all(|usd| *usd > 0.0), "{run:#}");
    assert_eq!(run["usage"]["usd"], paid[0] + paid[1]);
}

#[test]
#[ignore = "needs the agent CLIs and bubblewrap"]
fn an_agent_of_the_protocol_with_a_bad_key_costs_no_iteration() {
    for agent in ["gemini", "opencode", "copilot"] {
        let mock = MockModel::start(|_, _| {
            Reply::Error(
                401,
                json!({"type": "error", "error": {"code": 401, "type": "authentication_error", "message": "invalid x-api-key"}}),
            )
        });
        let run =
            lab_for(&mock, "bubblewrap").run(&format!("run a --json --agent {agent} --max-minutes 2")).ends("error", 1);
        assert_holds(&run["reason"], "login or billing");
        assert_eq!(run["iterations"], 0);
    }
}

#[test]
#[ignore = "needs the agent CLIs and bubblewrap"]
fn four_failed_edits_in_one_message_are_no_loop() {
    let mock = MockModel::start(|_, results| {
        let edit =
            |number| json!({"file_path": "README.md", "old_string": format!("absent {number}"), "new_string": "x"});
        match results {
            0 => Reply::Tools((0..4).map(|number| ("Edit", edit(number))).collect()),
            4 => Reply::Tools(vec![("Bash", json!({"command": "ls no-such-file"})); 4]),
            _ => finishes(results - 8),
        }
    });
    let run = lab_for(&mock, "bubblewrap").run("run a --json --max-minutes 2").ends("proven", 0);
    assert_eq!((&run["iterations"], &run["loops"]), (&json!(1), &json!([])));
}

#[test]
#[ignore = "needs the agent CLIs and bubblewrap"]
fn claude_s_background_subagent_finishes_and_one_refused_request_is_retried() {
    let is_first = std::sync::atomic::AtomicBool::new(true);
    let mock = MockModel::start(move |request, results| match results {
        _ if is_first.swap(false, std::sync::atomic::Ordering::Relaxed) => {
            Reply::Error(401, json!({"error": {"type": "authentication_error", "message": "expired"}}))
        }
        0 if request.contains("The subtask") => Reply::Shell("sleep 5; touch done".into()),
        0 => Reply::Tool("Agent", json!({"description": "d", "prompt": "The subtask", "run_in_background": true})),
        _ => Reply::Text("Under way.".into()),
    });
    let run = lab_for(&mock, "bubblewrap").run("run a --json --max-iterations 1 --max-minutes 2").ends("proven", 0);
    assert_eq!(run["usage"]["tokens"], 110 * (mock.requests.lock().unwrap().len() - 1), "the subagent's count too");
}

#[test]
#[ignore = "needs the agent CLIs and bubblewrap"]
fn a_silent_claude_is_charged_its_dollars() {
    let mock = MockModel::start(|_, _| Reply::Shell("touch done; while sleep 1; do :; done".into()));
    let run = lab_for(&mock, "bubblewrap").run("run a --json --max-silence 8s --max-minutes 2").ends("proven", 0);
    assert!(run["usage"]["usd"].as_f64().unwrap() > 0.0, "{run:#}");
}

#[test]
#[ignore = "needs the agent CLIs, bubblewrap and Landlock"]
fn codex_from_its_own_installer_finds_the_host_of_its_tools() {
    for sandbox in ["bubblewrap", "landlock"] {
        let mock = MockModel::start(|_, results| match results {
            0 => Reply::Tool("exec", json!("await tools.exec_command({cmd: 'touch done'})")),
            _ => Reply::Text("Done.".into()),
        });
        let lab = lab_for(&mock, sandbox);
        let programs = format!("{}/node_modules/@openai/codex-linux-*64/vendor/*/bin/*", scratch_install());
        let home = "../home/.codex/packages/standalone";
        lab.sh(&format!(
            "mkdir -p {home}/releases/1/bin && cp --reflink=auto {programs} {home}/releases/1/bin && \
             ln -s releases/1 {home}/current && ln -sf $PWD/{home}/current/bin/codex ../bin/codex"
        ))
        .ok();
        lab.run("run a --json --agent codex --max-iterations 1 --max-minutes 2").ends("proven", 0);
    }
}
