//! Models, reviewers and successors from the settings and from specs, and what `stats` makes of them.

use serde_json::{Value, json};

use crate::lab::{Lab, Ran, column, eventually};
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// A `claude` that runs the script with its model in `$M`, notes that in `calls`, and says that it spent 25 cents.
fn with_claude(settings: &str, script: &str) -> Lab {
    let lab = Lab::new();
    let opening = r#"M=${LOOP_FACTORY_MODEL:-usual}; cat > "$SHARED/$M"; echo $M >> "$SHARED/calls"
        fail() { echo '{"type":"result","is_error":true,"total_cost_usd":0.25,"result":"'"$1"'"}'; exit 1; }"#;
    let result = r#"echo '{"type":"result","total_cost_usd":0.25,"usage":{"input_tokens":100}}'"#;
    lab.script("../bin/claude", &format!("{opening}\n{script}\n{result}"));
    lab.spec("a", NEEDS_DONE).settings(&format!("proof = {{ rounds = 0, criteria = 'optional' }}\n{settings}"));
    lab
}

fn handed_to(run: &Value) -> Vec<&str> {
    column(&run["handovers"], "to")
}

#[test]
fn a_stuck_model_hands_its_files_its_notes_and_its_failure_to_the_next() {
    let script = "case $M in small) touch half; echo 'Tried X.' > $LOOP_FACTORY_NOTES;; large) cp half done;; esac";
    let lab = with_claude("model = 'small'\nescalate = ['claude:large', 'claude:largest']", script);
    lab.run("run a --dry-run").says("claude:small, then claude:large, then claude:largest");
    let run = lab.run("run a --json --accept").says("claude:large took over from claude:small").ends("proven", 0);
    assert_eq!(
        (lab.calls(), handed_to(&run)),
        (["small", "small", "large"].map(String::from).into(), vec!["claude:large"])
    );
    for part in ["Tried X.", "test -f done", "the same failure twice", "Iteration 3 of 5"] {
        assert_holds(lab.shared("large"), part);
    }

    lab.spec("b", "verification: test -f never\nescalate: []").run("run b").exits(4);
    let spent = &lab.json("stats")["spent"];
    assert_eq!((&spent["usd"], &spent["unaccepted"]["usd"]), (&json!(1.25), &json!(0.5)));
    let figures =
        |each: &Value| json!([each["model"], each["usage"]["usd"], each["specs"], each["proven"], each["accepted"]]);
    let by_model: Vec<Value> = spent["by_model"].as_array().unwrap().iter().map(figures).collect();
    assert_eq!(by_model, [json!(["large", 0.25, 1, 1, 1]), json!(["small", 1.0, 2, 0, 0])]);
    lab.run("stats").says("of that, on work not accepted").says("$1.25");
}

#[test]
fn an_agent_at_its_limit_or_out_of_credit_is_followed_at_once_and_costs_no_iteration() {
    for words in ["You have hit your session limit", "Your workspace is out of credits."] {
        let lab = with_claude(
            "[agents.other]\ncommand = ['sh', '-c', 'cp half done']",
            &format!("touch half; fail '{words}'"),
        );
        let run = lab.run("run a --json --escalate other --max-iterations 1").ends("proven", 0);
        assert_eq!((&run["iterations"], lab.calls().len(), handed_to(&run)), (&json!(1), 1, vec!["other"]));
        assert_eq!((&run["usage"]["usd"], &run["unenforced"]), (&json!(0.25), &json!(["tokens", "usd"])));
        assert_holds(&run["handovers"][0]["reason"], words);
        lab.run("runs show a").says("at least $0.25");
    }
}

#[test]
fn with_no_successor_a_limit_or_a_cap_uses_up_no_iteration() {
    let lab = with_claude("", "fail \"You've hit your session limit\"");
    assert_eq!(lab.run("run a --json --max-wait 1s").ends("limited", 5)["iterations"], 0);
    for words in
        ["Your workspace is out of credits. Add credits to continue.", "You hit your spend cap set in your workspace."]
    {
        lab.script(
            "../bin/codex",
            &format!("echo '{}'; exit 1", json!({"type": "turn.failed", "error": {"message": words}})),
        );
        let run = lab.run("run a --json --agent codex").ends("error", 1);
        assert_eq!(run["iterations"], 0);
        assert_holds(&run["hint"], "add credit");
    }
}

#[test]
fn a_bad_login_is_not_passed_over_and_a_limited_run_resumes_with_its_first_agent() {
    let script = r#"test -f "$SHARED/trouble" && fail "$(cat "$SHARED/trouble")"; touch done"#;
    let lab = with_claude("escalate = ['claude:large']", script);
    lab.write("../shared/trouble", "Please run /login").run("run a --json").ends("error", 1);
    lab.write("../shared/trouble", "usage limit").run("run a --json --max-wait 1s").ends("limited", 5);
    lab.sh("rm ../shared/trouble").ok();
    lab.run("run a --json").ends("proven", 0);
    assert_eq!(lab.calls(), ["usual", "usual", "large", "usual"]);
}

#[test]
fn only_iterations_are_given_anew_and_host_policy_caps_their_sum() {
    let flails = "echo $LOOP_FACTORY_ITERATION > try";
    for (policy, flags, calls, reason) in [
        ("", "", "usual usual b b c c", "6 iterations"),
        ("budget = { iterations = 3 }", "", "usual usual b", "3 iterations"),
        ("", "--max-usd 0.7", "usual usual b", "$0.70"),
        ("", "--max-usd 0.5", "usual usual", "2 iterations"),
        ("", "--total-iterations 3", "usual usual b", "the whole run's"),
        ("", "--escalate none", "usual usual", "2 iterations"),
    ] {
        let lab = with_claude("escalate = ['claude:b', 'claude:c']", flails);
        let run = lab.policy(policy, "").run(&format!("run a --json --max-iterations 2 {flags}")).ends("budget", 5);
        assert_eq!(lab.calls().join(" "), calls, "{policy} {flags}");
        assert_holds(&run["reason"], reason);
    }
}

#[test]
fn a_flag_outranks_the_spec_and_that_the_settings_and_a_model_stays_with_its_agent() {
    let lab = with_claude("model = 'of-settings'\nreviewer = 'codex:careful'", "");
    let planned = |keys: &str, flags: &str| {
        let plan = lab.spec("a", keys).json(&format!("run a --dry-run {flags}"))["runs"][0].take();
        json!([plan["agent"], plan["model"], plan["reviewer"]])
    };
    assert_eq!(planned("", ""), json!(["claude", "of-settings", "codex:careful"]));
    assert_eq!(planned("Model: of-spec\nreviewer: gemini", ""), json!(["claude", "of-spec", "gemini"]));
    assert_eq!(planned("model: of-spec", "--model typed --reviewer none"), json!(["claude", "typed", null]));
    assert_eq!(planned("model: of-spec\nreviewer: none", "--agent codex"), json!(["codex", null, null]));
    assert_eq!(planned("agent: codex", "--reviewer claude:big"), json!(["codex", null, "claude:big"]));
}

#[test]
fn the_reviewer_of_the_settings_judges_a_run_and_one_that_keeps_objecting_brings_in_the_next_model() {
    let verdict = r#"printf '{"criteria": [{"number": 1, "met": %s}], "confidence": 1}' $(cat done)"#;
    let settings = format!(
        "reviewer = 'judge'\nescalate = ['claude:large']\n[agents.judge]\ncommand = ['sh', '-c', {}]",
        json!(verdict)
    );
    let lab = with_claude(
        &settings,
        "echo $LOOP_FACTORY_ITERATION > try; [ $M = large ] && echo true > done || echo false > done",
    );
    let run = lab.run("run a --json").ends("proven", 0);
    assert_eq!(lab.calls(), ["usual", "usual", "usual", "large"]);
    assert_eq!(column(&run["spending"], "agent"), ["claude", "judge", "claude"]);
    assert_holds(lab.shared("large"), "Criterion 1 is not met");
}

#[test]
fn keys_that_were_a_spec_s_own_notes_still_are() {
    let lab = with_claude("", "touch done");
    lab.spec(
        "a",
        &format!(
            "{NEEDS_DONE}\nreviewer: platform-team\nmodel: the order and its lines\nmode: fast\nescalate: on-call"
        ),
    );
    lab.run("check --strict").ok();
    lab.run("run a --json").says("`reviewer: platform-team` names no agent").ends("proven", 0);
    assert_eq!(lab.calls(), ["usual"]);
}

#[test]
fn a_successor_that_cannot_work_is_found_before_any_agent_is_paid() {
    let lab = with_claude("escalate = ['opus']", "");
    lab.run("run a").exits(2).says("factory/factory.toml names `opus`").says("write `claude:opus`");
    lab.run("run a --escalate gemini").exits(2).says("`gemini` is not on PATH");
    lab.settings("\nescalate = ['claude:']").run("run a").exits(2).says("factory.toml:2");
    lab.settings("").spec("a", "escalate: [{claude: opus}]").run("check").says("this `escalate` is ignored");
    assert!(lab.calls().is_empty());
}

#[test]
fn jobs_at_once_share_the_whole_run_s_dollars() {
    // It spends all that it is allowed, in whole calls of 25 cents, and never finishes.
    let script = r#"for word; do case $word in --max-budget-usd=*) most=${word#*=};; esac; done; sleep 1
        cents=$(( (1${most#*.} - 10000 + ${most%.*} * 10000 + 2499) / 2500 * 25 ))
        echo '{"type":"result","is_error":true,"subtype":"error_max_budget_usd","total_cost_usd":'$cents'e-2}'; exit 1"#;
    let lab = with_claude("", script);
    lab.spec("b", NEEDS_DONE).spec("c", NEEDS_DONE);
    lab.run("run --all --jobs 3 --total-usd 3 --json").outcomes(&["budget"; 3], 5);
    let spent = lab.json("stats")["spent"]["usd"].as_f64().unwrap();
    assert!((3.0..=3.75).contains(&spent), "{spent}");

    let alone = with_claude("", script);
    let run = alone.run("run a --jobs 3 --total-usd 1 --json").ends("budget", 5);
    assert_eq!((&run["usage"]["usd"], &run["iterations"]), (&json!(1.0), &json!(1)), "one job can use all of it");
}

#[test]
fn nobody_takes_over_a_budget_that_is_spent_and_a_dry_run_knows_the_last_run_s_flags() {
    let lab = with_claude("", "");
    let run = lab.run("run a --json --model small --escalate claude:large --max-usd 0.5").ends("halted", 4);
    assert_eq!(run["handovers"], json!([]));
    lab.run("run a --dry-run").says("claude:small, then claude:large");
}

#[test]
fn what_a_killed_run_spent_is_counted_and_marked_as_too_low() {
    for flags in ["", "--fresh"] {
        let script = r#"case $(wc -l < "$SHARED/calls") in 1) touch half;; 2) touch "$SHARED/busy"; sleep 681;; *) touch done;; esac"#;
        let lab = with_claude("", script);
        let running = lab.start("run a");
        eventually("the second iteration begins", || lab.exists("../shared/busy"));
        lab.signal(&running, "KILL");
        Ran::of(running);
        lab.run(&format!("run a --json {flags}")).ends("proven", 0);
        lab.run("stats").says("$0.50+");
    }
}
