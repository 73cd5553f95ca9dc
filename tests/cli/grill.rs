//! `grill`, relayed and at a terminal.

use serde_json::json;

use crate::lab::{Lab, column, eventually};
use crate::run_lab::assert_holds;

pub const SIX_ANSWERS: &str = "--answer owner=Us --answer problem=Slow --answer out_of_scope=None \
    --answer review_failure=Errors --answer riskiest_assumption=Load --answer smallest_acceptable=One";

#[test]
fn a_relayed_grill_asks_one_question_at_a_time_until_the_spec_is_ready() {
    let lab = Lab::new();
    lab.run("new Idea").ok();
    let mut asked = Vec::new();
    while let Some(key) = lab.json("grill idea --next")["key"].as_str() {
        assert_eq!(lab.json("scan --ready"), json!([]));
        assert_eq!(lab.json("show idea")["grilled"], asked.len() >= 6);
        lab.run(&format!("CLAUDECODE=1 grill idea --answer '{key}=echo a=b: c'")).ok();
        asked.push(key.to_owned());
    }
    assert_eq!(
        asked.join(" "),
        "owner problem out_of_scope review_failure riskiest_assumption smallest_acceptable criterion check"
    );
    let spec = lab.json("show idea");
    assert_eq!((&spec["ready"], &spec["verification"][0]["run"]), (&json!(true), &json!("echo a=b: c")));
    assert_eq!(spec["decisions"][2], "Out of scope: echo a=b: c");
}

#[test]
fn placeholders_are_not_answers_and_nothing_is_saved() {
    let lab = Lab::new();
    lab.run("new Idea").ok();
    lab.commit();
    for answer in ["TBD", "", "<owner>", "Who decides when a question about this comes up?"] {
        lab.run(&format!("grill idea --answer problem=Real --answer 'owner={answer}'"))
            .exits(2)
            .says("does not settle");
    }
    lab.run("grill idea --answer boss=me").exits(2).says("out_of_scope");
    lab.run("grill idea").exits(2).says("no terminal");
    assert_eq!(lab.git("status --porcelain"), "");
}

#[test]
fn one_answer_does_not_grill_a_hand_written_spec() {
    let lab = Lab::new();
    lab.write("factory/specs/inbox/idea.md", "# An idea\n").run("grill idea --answer owner=Us").ok();
    assert_eq!(lab.json("show idea")["grilled"], false);
    lab.run(&format!("grill idea {SIX_ANSWERS} --answer criterion=Fast --answer check=manual")).ok();
    let spec = lab.json("show idea");
    assert_eq!([&spec["ready"], &spec["manual"], &spec["title"]], [&json!(true), &json!(true), &json!("An idea")]);
}

#[test]
fn a_dispatched_spec_cannot_be_grilled() {
    Lab::new().active("a", "").run("grill a --answer owner=Other").exits(3).says("amend");
}

#[test]
#[ignore = "needs tmux"]
fn at_a_terminal_the_grill_resumes_after_ctrl_c() {
    let lab = Lab::new();
    lab.run("new Idea").ok();
    let terminal = lab.terminal("-x 120 -y 60", "loop-factory grill idea; echo $? > ../first; loop-factory grill idea");
    let reply = |prompt: &str, keys: &str| {
        eventually(prompt, || terminal.screen().trim_end().ends_with(prompt));
        terminal.press(keys);
    };
    reply("owner:", "TBD Enter");
    terminal.shows("not a placeholder");
    reply("owner:", "Us Enter");
    reply("problem:", "C-c");
    terminal.shows("[1/7]");
    assert_eq!(lab.read("../first"), "130\n");
    for prompt in ["problem:", "scope:", "failure:", "assumption:", "acceptable:", "criterion:"] {
        reply(prompt, "Settled Enter");
    }
    reply("go on):", "Enter");
    reply("check:", "true Enter");
    eventually("a ready spec", || lab.json("show idea")["ready"] == true);
    assert_eq!(lab.json("show idea")["decisions"][0], "Owner: Us");
}

#[test]
fn not_knowing_and_struck_keys_settle_nothing_whether_answered_or_written_by_hand() {
    let lab = Lab::new();
    lab.run("new Idea").ok();
    for answer in ["I don't know", "I DON’T KNOW yet.", "n/a", "not sure", "asdf", "sdfsdf", "?"] {
        lab.run(&format!("grill idea --answer \"out_of_scope={answer}\"")).exits(2).says("or say `nothing`");
        lab.run(&format!("grill idea --answer \"check={answer}\"")).exits(2).says("does not settle");
        lab.run(&format!("new Other --verify \"{answer}\"")).exits(2);
    }
    lab.run("grill idea --answer \"check=grep 'open lib.sh\"").exits(2).says("that the shell can read");
    lab.run(&format!("grill idea {SIX_ANSWERS} --answer 'out_of_scope=Whatever is not listed' --answer owner=SDF"))
        .ok();

    let path = "factory/specs/inbox/idea.md";
    lab.edit(path, "grill: completed", "grill: required").edit(path, "Problem: Slow", "Problem: no idea");
    assert_eq!(lab.json("grill idea --next")["key"], "problem");
    lab.edit(path, "Problem: no idea", "Problem: Slow\n- Migration: n/a");
    assert_eq!(lab.json("show idea")["grilled"], true);
}

#[test]
fn a_check_that_is_answered_again_replaces_the_last_and_one_that_cannot_start_is_named() {
    let lab = Lab::new();
    lab.run("new Idea").ok();
    lab.run("grill idea --answer 'check=pytset -k a'").ok().says("`pytset` is not installed");
    let status = lab.json("grill idea --answer 'check=cd a && ./b' --answer 'check=env uv-has-it c'");
    assert_eq!(status["warnings"].as_array().unwrap().len(), 1);
    assert_holds(&status["warnings"], "replaces the check `pytset -k a`");
    assert_eq!(column(&lab.json("show idea")["verification"], "run"), ["cd a && ./b", "env uv-has-it c"]);
}

#[test]
fn the_project_s_own_runner_is_offered_as_the_check() {
    let lab = Lab::new();
    lab.write("go.mod", "module a\n").run("new Idea --criterion Works").ok();
    let status = lab.json(&format!("grill idea {SIX_ANSWERS}"));
    assert_eq!((&status["key"], &status["recommendation"]), (&json!("check"), &json!("go test ./...")));
}

#[test]
#[ignore = "needs tmux"]
fn at_a_terminal_a_typed_check_is_tried_and_enter_takes_the_offer() {
    let lab = Lab::new();
    for title in ["One", "Two"] {
        lab.run(&format!("new {title} --criterion Works")).ok();
        lab.run(&format!("grill {title} {SIX_ANSWERS}")).ok();
    }
    let terminal = lab
        .terminal("-x 140 -y 60", "loop-factory grill one; echo module a > go.mod; loop-factory grill two; sleep 60");
    terminal.answers("check:", "tset -f done").shows("it cannot run: install `tset`");
    terminal.answers("one):", "test -f done").shows("it runs, and is not green yet");
    terminal.shows("Enter takes it").answers("check:", "").shows("grilled two");
    let checks = ["one", "two"].map(|id| column(&lab.json(&format!("show {id}"))["verification"], "run").join(" and "));
    assert_eq!(checks, ["test -f done", "go test ./..."]);
}
