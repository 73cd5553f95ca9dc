//! An agent of the project's own that speaks the Agent Client Protocol, as a shell script.

use serde_json::json;

use crate::lab::{Lab, Ran, eventually};
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// `hear` notes the factory's next line in `$SHARED/heard`. The script starts at the first prompt, which is request 3.
fn with_agent(script: &str) -> Lab {
    let lab = Lab::new();
    let opening = r#"
        hear() { read -r line; printf '%s\n' "$line" >> "$SHARED/heard"; }
        say() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
        update() { say '"method":"session/update","params":{"sessionId":"s","update":{'"$1"'}}'; }
        end() { say '"id":'$1',"result":{"stopReason":"'${2:-end_turn}'"}'; }
        cost() { update '"sessionUpdate":"usage_update","used":900,"size":9000,"cost":{"amount":'$1',"currency":"USD"}'; }
        call() { update '"sessionUpdate":"tool_call","toolCallId":"'$1'","title":"make","kind":"execute","status":"failed"'; }
        hear; say '"id":1,"result":{"protocolVersion":1}'; hear; say '"id":2,"result":{"sessionId":"s"}'; hear"#;
    lab.script("../bin/mine", &format!("{opening}\n{script}"));
    lab.spec("a", NEEDS_DONE).settings("agent = 'mine'\nproof = { rounds = 0 }\n[agents.mine]\nacp = ['mine']");
    lab
}

#[test]
fn the_host_serves_no_file_and_no_terminal_and_unreported_usage_is_unknown() {
    let lab = with_agent(
        r#"say '"id":"r","method":"fs/read_text_file","params":{"sessionId":"s","path":"'$SHARED/../home/private'"}'; hear
        say '"id":"w","method":"fs/write_text_file","params":{"sessionId":"s","path":"'$SHARED/written'","content":"x"}'; hear
        say '"id":"t","method":"terminal/create","params":{"sessionId":"s","command":"touch","args":["'$SHARED/ran'"]}'; hear
        echo 'not JSON'; touch done; end 3; sleep 671"#,
    );
    lab.write("../home/private", "the user's diary");
    let ran =
        lab.run("run a --json").says("the budget of tokens cannot be enforced").says("did not report all the dollars");
    let run = ran.ends("proven", 0);
    assert_eq!((&run["usage"], &run["unenforced"]), (&json!({"tokens": null, "usd": null}), &json!(["tokens", "usd"])));
    let heard = lab.shared("heard");
    assert!(heard.matches("-32601").count() == 3 && !heard.contains("diary"), "{heard}");
    assert!(!lab.exists("../shared/written") && !lab.exists("../shared/ran") && !lab.is_running("sleep 671"));
}

#[test]
fn a_loop_or_a_spent_budget_cancels_the_turn_and_its_cost_is_charged() {
    let lab = with_agent("call 1; call 2; call 3; hear; cost 0.5; end 3 cancelled");
    let run = lab.run("run a --json").says("> Bash make").ends("halted", 4);
    assert_eq!((&run["usage"]["usd"], lab.shared("heard").matches("session/cancel").count()), (&json!(1.0), 2));

    let lab = with_agent("cost 3; call 1; hear; end 3 cancelled");
    assert_holds(&lab.run("run a --json --max-usd 2").ends("budget", 5)["reason"], "$2.00");
    with_agent("touch done; cost 3; sleep 0.3; end 3").run("run a --json --max-usd 2").ends("proven", 0);
}

#[test]
fn one_that_ignores_a_cancel_is_started_again_with_the_message() {
    let lab = with_agent(
        r#"case $line in *'Name it done'*) cp half done; end 3;; *) touch half "$SHARED/busy"; sleep 672;; esac"#,
    );
    let running = lab.start("run a --json --max-iterations 1");
    eventually("the agent is busy", || lab.exists("../shared/busy"));
    lab.run("tell a 'Name it done'").ok();
    Ran::of(running).ends("proven", 0);
}

#[test]
fn a_request_of_several_megabytes_is_answered() {
    let lab = with_agent(
        r#"large=$(head -c 3000000 /dev/zero | tr '\0' x)
        say '"id":9,"method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"t","title":"'$large'"},"options":[{"optionId":"yes","name":"Yes","kind":"allow_once"}]}'
        hear; case $line in *'"yes"'*) touch done;; esac; end 3"#,
    );
    lab.tools("tr").run("run a --json --max-iterations 1 --max-silence 30s").ends("proven", 0);
}

#[test]
fn one_that_does_not_speak_the_protocol_costs_no_iteration_and_one_that_dies_has_not_finished() {
    let lab = with_agent("exit 0");
    assert_holds(&lab.run("run a --json").ends("failed", 1)["reason"], "before the end of its turn");
    lab.script("../bin/mine", "echo 'usage: mine FILE' >&2");
    let run = lab.run("run a --json").ends("error", 1);
    assert_eq!(run["iterations"], 0);
    assert_holds(&run["reason"], "usage: mine FILE");
}

#[test]
fn it_can_be_dispatched_to_the_user_s_checkout() {
    let lab = with_agent("touch done; end 3");
    lab.run("dispatch a --execute").ok();
    assert!(lab.exists("done"));
}

#[test]
fn an_agent_is_either_a_command_or_one_of_the_protocol() {
    let lab = Lab::new();
    for (keys, fault) in [("acp = ['a']\ncommand = ['b']", "either"), ("acp = []", "names no program"), ("", "either")]
    {
        lab.settings(&format!("\n[agents.mine]\n{keys}")).run("run").exits(2).says("factory.toml:2").says(fault);
    }
}
