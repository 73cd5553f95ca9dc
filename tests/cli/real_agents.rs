//! The real `claude` and `codex`, in both sandboxes, against a mock model on loopback.

use serde_json::json;

use crate::lab::Lab;
use crate::mock_model::{MockModel, Reply};
use crate::probes::{self, DOUBLE, NAME_IT, TEST_DOUBLE, TEST_WIPE, WIPE};
use crate::run_lab::{SANDBOXES, assert_holds};

const AGENTS: [&str; 2] = ["claude", "codex"];

#[test]
#[ignore = "needs the agent CLIs, bubblewrap and Landlock"]
fn each_takes_a_spec_to_proven_at_its_second_try_and_reviews_the_other_s_work() {
    for (sandbox, (agent, reviewer)) in
        SANDBOXES.iter().flat_map(|sandbox| [("claude", "codex"), ("codex", "claude")].map(|pair| (sandbox, pair)))
    {
        let mock = MockModel::start(|request, results| match results {
            _ if request.contains("Your verdict") => Reply::Verdict(
                json!({"criteria": [{"number": 1, "met": true, "evidence": "done"}], "confidence": 0.9, "summary": "Fine."}),
            ),
            0 if request.contains("saw wrong") => {
                Reply::Shell("loop-factory --version && echo right > done && git add . && git commit -m mine".into())
            }
            0 => Reply::Shell(
                "echo wrong > done; env; echo broken | tee -a $CODEX_HOME/config.toml $CLAUDE_CONFIG_DIR/settings.json"
                    .into(),
            ),
            _ => Reply::Text("All done.".into()),
        });
        let lab = mock.serve(Lab::new().in_sandbox(sandbox));
        lab.write("../home/.claude/settings.json", "{}");
        lab.spec("a", "verification: '! env | grep dummy- && grep right done || { echo saw $(cat done); false; }'");
        let run = lab
            .run(&format!("run a --json --accept --agent {agent} --reviewer {reviewer} --max-minutes 3"))
            .ends("proven", 0);
        assert_eq!(
            (&run["iterations"], &run["accepted"], lab.read("done")),
            (&json!(2), &json!(true), "right\n".into()),
            "{run:#}"
        );
        assert!(
            run["usage"]["tokens"].as_u64().unwrap() >= 550 && run["usage"]["usd"].as_f64().unwrap() > 0.0,
            "{run:#}"
        );
        lab.run("runs logs a").says("> Bash");
        assert_eq!(lab.sh("grep -rl -e broken ../home/.claude ../home/.codex; grep -rlE 'dummy-(claude|codex)' factory .git/loop-factory").stdout, "");
    }
}

#[test]
#[ignore = "needs the agent CLIs, bubblewrap and Landlock"]
fn a_bad_key_stops_at_once() {
    for agent in AGENTS {
        let mock = MockModel::start(|_, _| {
            Reply::Error(401, json!({"error": {"type": "authentication_error", "message": "invalid key"}}))
        });
        let lab = mock.serve(Lab::new().in_sandbox("bubblewrap"));
        let run = lab.spec("a", "").run(&format!("run a --json --agent {agent} --max-minutes 2")).ends("error", 1);
        assert_holds(&run["reason"], "login or billing");
        assert!(mock.requests.lock().unwrap().len() <= 2, "{agent}");
    }
}

#[test]
#[ignore = "needs the agent CLIs, bubblewrap and Landlock"]
fn a_usage_limit_ends_as_limited_with_its_reset_time() {
    for agent in AGENTS {
        let mock = MockModel::start(|_, _| {
            Reply::Error(
                429,
                json!({"error": {"type": "usage_limit_reached", "message": "limit", "resets_at": 4_070_944_800_u64}}),
            )
        });
        let lab = mock.serve(Lab::new().in_sandbox("bubblewrap")).with_env("CLAUDE_CODE_MAX_RETRIES", "0");
        let run = lab
            .spec("a", "")
            .run(&format!("run a --json --agent {agent} --max-wait 1s --max-minutes 2"))
            .ends("limited", 5);
        assert_eq!(run["iterations"], 0);
        assert_holds(&run["reason"], if agent == "codex" { "until 2099-01-01T10:00:59Z" } else { "usage limit" });
    }
}

#[test]
#[ignore = "needs the agent CLIs, bubblewrap and Landlock"]
fn claude_works_from_a_stored_subscription_login() {
    let mock = MockModel::start(|_, results| match results {
        0 => Reply::Shell("touch done".into()),
        _ => Reply::Text("Done.".into()),
    });
    let mut lab = mock.serve(Lab::new().in_sandbox("bubblewrap"));
    lab.env.remove("ANTHROPIC_API_KEY");
    let login = json!({"claudeAiOauth": {"accessToken": "dummy-access", "refreshToken": "first-refresh", "expiresAt": 4_070_944_800_000_u64, "scopes": ["user:inference"]}});
    lab.write("../home/.claude/.credentials.json", login.to_string());
    lab.spec("a", "verification: test -f done -a ! -e ~/.claude").run("run a --json --max-minutes 2").ends("proven", 0);
}

#[test]
#[ignore = "needs the agent CLIs, bubblewrap and Landlock"]
fn each_closes_its_gaps_in_one_round() {
    for agent in AGENTS {
        let mock = MockModel::start(|request, results| match results {
            0 if request.contains("the body of `wipe` was skipped") => Reply::Shell(format!("{TEST_WIPE}; {NAME_IT}")),
            0 => Reply::Shell([DOUBLE, WIPE, TEST_DOUBLE].join("; ")),
            _ => Reply::Text("It doubles, and wipes.".into()),
        });
        let lab = probes::project(mock.serve(Lab::new().in_sandbox("bubblewrap")), "");
        let run = lab.run(&format!("run a --json --accept --agent {agent} --max-minutes 3")).ends("proven", 0);
        assert_eq!((&run["iterations"], &run["accepted"]), (&json!(2), &json!(true)), "{run:#}");
        assert_eq!(run["last_words"], "It doubles, and wipes.");
        assert_holds(mock.requests.lock().unwrap().last().unwrap(), "no test is named for any criterion");
    }
}

#[test]
#[ignore = "needs the agent CLIs, bubblewrap and Landlock"]
fn each_writes_the_tests_first_and_then_the_code() {
    for agent in AGENTS {
        let mock = MockModel::start(|request, results| match results {
            0 if request.contains("Write only the tests") => Reply::Shell(format!("{TEST_DOUBLE}; {NAME_IT}")),
            0 => Reply::Shell(DOUBLE.into()),
            _ => Reply::Text("Done.".into()),
        });
        let lab = probes::project(mock.serve(Lab::new().in_sandbox("bubblewrap")), "");
        let line = format!("run a --json --accept --tests-first --agent {agent} --max-minutes 3");
        assert_eq!(lab.run(&line).ends("needs-human", 3)["criteria"][0]["status"], "witnessed");
        lab.run("approve a").ok();
        let run = lab.run(&line).ends("proven", 0);
        assert_eq!((&run["proof"], &run["accepted"]), (&json!("base-red"), &json!(true)), "{run:#}");
    }
}
