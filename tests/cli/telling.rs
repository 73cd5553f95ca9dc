//! Watching a run and steering it: `runs logs --follow`, `diff`, `tell` and `run --fresh`.

use serde_json::json;

use crate::lab::{Lab, Ran, column, eventually};
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// Works until it is told what to call the file.
const WAITS_TO_BE_TOLD: &str = r#"
    if grep -q 'Name it done' "$SHARED/$S.$N"; then cp half done; echo As you said.; exit; fi
    echo first-half > half; echo working; touch "$SHARED/busy"; sleep 651"#;

fn one_spec() -> Lab {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE);
    lab
}

fn wait_for(lab: &Lab, file: &str) {
    eventually(file, || lab.exists(&format!("../shared/{file}")));
}

#[test]
fn a_message_reaches_a_running_agent_keeps_its_work_and_costs_no_iteration() {
    let lab = one_spec();
    let running = lab.start_run("a --max-iterations 1", WAITS_TO_BE_TOLD);
    wait_for(&lab, "busy");
    let following = lab.start("runs logs a --follow");
    assert_eq!(lab.json("tell a 'Name it done. ``` {{ 7 * 7 }} $(id)'")["agent_is_working"], true);

    let run = Ran::of(running).ends("proven", 0);
    assert_eq!((&run["iterations"], lab.on_branch(&run, "done")), (&json!(1), "first-half".into()));
    assert_holds(lab.shared("a.1"), "````text\nName it done. ``` {{ 7 * 7 }} $(id)\n````");
    assert_eq!(lab.json("runs show a")["false_claims"], 0);
    lab.run("log a").says("human       tell      Name it done.");
    let followed = Ran::of(following).ok().says("working\ntold: Name it done.").says("As you said.");
    assert_eq!(followed.stdout, lab.run("runs logs a").stdout);
    assert!(!lab.is_running("sleep 651"));
}

#[test]
fn a_message_during_the_checks_goes_to_an_agent_before_the_work_is_green() {
    let lab = Lab::new();
    let check = r#"test -f done && touch "$SHARED/checking" && until test -f "$SHARED/go"; do sleep 0.05; done"#;
    lab.spec("a", &format!("verification: '{check}'"));
    let running =
        lab.start_run("a --max-iterations 1", r#"touch done; grep -q 'Add a log' "$SHARED/a.1" && touch log; true"#);
    wait_for(&lab, "checking");
    assert_eq!(lab.json("tell a 'Add a log'")["agent_is_working"], false);
    lab.write("../shared/go", "");
    let run = Ran::of(running).ends("proven", 0);
    assert_eq!((&run["iterations"], lab.calls().len()), (&json!(1), 2));
    lab.on_branch(&run, "log");
}

#[test]
fn only_a_person_may_tell_and_only_a_run_that_is_under_way() {
    let lab = one_spec();
    lab.run("tell a Hello").exits(3).says("no agent is working on a");
    let running = lab.start_run("a", WAITS_TO_BE_TOLD);
    wait_for(&lab, "busy");
    for caller in [
        "CLAUDECODE=1",
        "CODEX_CI=1",
        "GEMINI_CLI=1",
        "OPENCODE=1",
        "COPILOT_CLI=1",
        "CI=true",
        "LOOP_FACTORY_RUN_ID=r",
    ] {
        lab.run(&format!("{caller} tell a Hello")).exits(3).says("only a person");
    }
    lab.run("tell a ' '").exits(2);
    lab.run(&format!("tell a {}", "x".repeat(17_000))).exits(2).says("up to 16384 bytes");
    assert!(!column(&lab.json("log a"), "signal").contains(&"tell"));
    lab.run("runs cancel a").ok();
    Ran::of(running).ends("interrupted", 143);

    let refused = lab.run("tell a 'Name it done'").exits(3);
    for command in refused.stderr.split('`').skip(1).step_by(2) {
        lab.run(command.strip_prefix("loop-factory ").unwrap()).ok();
    }
    assert_eq!(lab.state("a"), "review");
}

#[test]
fn a_message_outlives_a_kill_and_reaches_every_later_iteration() {
    let lab = one_spec();
    let script = r#"touch "$SHARED/busy.$(wc -l < "$SHARED/calls")"; sleep 652"#;
    let running = lab.start_run("a", script);
    wait_for(&lab, "busy.1");
    lab.run("tell a 'Use tabs'").ok();
    wait_for(&lab, "busy.2");
    lab.signal(&running, "KILL");
    Ran::of(running);
    lab.run_with("a", "[ $N = 1 ] && touch other || touch done").ends("proven", 0);
    assert!(lab.shared("a.1").contains("Use tabs") && lab.shared("a.2").contains("Use tabs"));
}

#[test]
fn diff_shows_a_running_agent_s_files_and_disturbs_nothing() {
    let lab = one_spec();
    lab.write("kept", "one\n").write("gone", "x\n").write(".gitignore", "*.log\n").commit();
    let script = r#"echo two >> kept; rm gone; echo new > added; echo x > a.log; touch "$SHARED/busy"
        until test -f "$SHARED/go"; do sleep 0.05; done; rm a.log added; touch done"#;
    let running = lab.start_run("a", script);
    wait_for(&lab, "busy");
    let objects = lab.git("count-objects");
    let diff = lab.json("diff a");
    assert_eq!((&diff["files"], &diff["in_progress"]), (&json!(["added", "gone", "kept"]), &json!(true)));
    lab.run("diff a").ok().says("+two").says("in progress").says("loop-factory tell a TEXT");
    assert_eq!(lab.git("count-objects"), objects);

    lab.write("../shared/go", "");
    Ran::of(running).ends("proven", 0);
    let diff = lab.json("diff a");
    assert_eq!((&diff["files"], &diff["in_progress"]), (&json!(["done", "gone", "kept"]), &json!(false)));
}

#[test]
fn a_fresh_run_starts_from_head_with_no_notes_and_keeps_the_old_branch() {
    let lab = one_spec();
    let failed =
        lab.run_with("a --max-iterations 1", "touch wrong; echo 'A dead end' > $LOOP_FACTORY_NOTES").ends("budget", 5);
    lab.run("run a --fresh --agent nobody").exits(2);
    lab.edit("factory/specs/active/a.md", "It works.", "It flies.").run_with("a --fresh", "touch done").says("amend");
    lab.edit("factory/specs/active/a.md", "It flies.", "It works.");
    assert!(!column(&lab.json("log a"), "signal").contains(&"restart"), "a slip sets nothing aside");

    let green = lab
        .run_with("a --fresh", "test ! -e wrong && touch done second")
        .says("stays on loop-factory/a")
        .ends("proven", 0);
    assert!(!lab.shared("a.1").contains("A dead end") && !lab.shared("a.1").contains("did not pass"));
    assert_ne!(green["branch"], failed["branch"]);

    let third = lab.run_with("a --fresh --accept", "test ! -e second && touch done").ends("proven", 0);
    assert!(third["accepted"] == true && !lab.exists("second") && !lab.shared("a.1").contains("started over"));
    lab.run("runs clean").ok();
    lab.on_branch(&failed, "wrong");
    lab.on_branch(&green, "second");
}

#[test]
fn a_fresh_run_loses_nothing_that_a_killed_agent_left() {
    let lab = one_spec();
    let running = lab.start_run("a", r#"echo precious > draft; touch "$SHARED/busy"; sleep 653"#);
    wait_for(&lab, "busy");
    lab.run("run a --fresh").exits(3).says("another runner");
    lab.signal(&running, "KILL");
    Ran::of(running);
    lab.run("diff a").ok().says("+precious");
    lab.run("scan").ok().says("[interrupted]");
    lab.run("show a").ok().says("interrupted on loop-factory/a: its runner was killed");
    lab.run_with("a --fresh", "test ! -e draft && touch done").says("stays on loop-factory/a").ends("proven", 0);
    assert_eq!(lab.git("show loop-factory/a:draft"), "precious");
}

#[test]
fn an_agent_s_last_message_is_masked_and_shown_by_run_and_show() {
    let lab = one_spec().with_env("ANTHROPIC_API_KEY", "a-key-that-is-secret");
    let agent = lab.agent("echo I gave up, with $ANTHROPIC_API_KEY.");
    lab.run(&format!("run a --max-iterations 1 {agent}")).exits(5).says("the agent says: I gave up, with [masked].");
    lab.run("show a").ok().says("I gave up, with [masked].");
    assert_eq!(lab.sh("grep -rl a-key-that factory .git/loop-factory").stdout, "");
}

#[test]
fn a_run_that_ends_before_any_agent_has_a_message_says_so() {
    let lab = Lab::new();
    let check = r#"test -f half && touch "$SHARED/checking" && until test -f "$SHARED/go"; do sleep 0.05; done && test -f done"#;
    lab.spec("a", &format!("verification: '{check}'"));
    let running = lab.start_run("a --max-iterations 1", "touch half");
    wait_for(&lab, "checking");
    lab.run("tell a 'Name it done'").ok();
    lab.write("../shared/go", "");
    Ran::of(running).says("no agent has had your last message").ends("budget", 5);
    lab.run_with("a", WAITS_TO_BE_TOLD).ends("proven", 0);
}
