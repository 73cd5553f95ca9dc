//! Every way in which a run stops is brought about, and every command of its advice is then really run.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::lab::{Lab, Ran, eventually};
use crate::probes::{self, DOUBLE, TEST_DOUBLE};
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// What stands for `TEXT` in a command.
const DIRECTION: &str = "Name it done";
/// An agent that gets nowhere until it is given the direction, so that merely running it again fails in the same way.
const NEEDS_DIRECTION: &str = r#"touch half; if grep -q 'Name it done' "$SHARED/$S.$N"; then touch done; fi"#;
const WAITS_THE_FIRST_TIME: &str = "test -f $SHARED/there && touch done && exit; touch $SHARED/there; sleep 692";
const ACTIVE: &str = "factory/specs/active/a.md";

/// One stop of the spec `a`, and one way through its advice.
#[derive(Clone, Copy)]
struct Story {
    cause: &'static str,
    /// Brings the stop about, and gives the advice that the command printed, if it lived to.
    stop: fn(&Lab) -> Option<String>,
    /// Does what the advice asks in words.
    mend: fn(&Lab),
    /// How the commands that are then run begin, in order.
    follows: &'static [&'static str],
}

const fn story(cause: &'static str, stop: fn(&Lab) -> Option<String>, follows: &'static [&'static str]) -> Story {
    Story { cause, stop, mend: |_| {}, follows }
}

impl Story {
    const fn after(self, mend: fn(&Lab)) -> Self {
        Self { mend, ..self }
    }

    /// Whether it leads to other tests to approve. Every other story ends in review.
    fn gets_new_tests(&self) -> bool {
        self.cause == "tests-to-approve" && self.follows == ["reject"]
    }
}

const STORIES: &[Story] = &[
    story("question", asks, &["grill", "run a"]),
    story("tests-to-approve", writes_tests, &["diff", "try", "approve"]).after(|lab| _ = lab.agent(DOUBLE)),
    story("tests-to-approve", writes_tests, &["reject"])
        .after(|lab| _ = lab.agent("cp tests/double.sh tests/again.sh")),
    story("stuck", is_stuck, &["runs logs", "reject", "run a"]),
    story("stuck", is_stuck, &["try", "verify"]),
    story("stuck", is_stuck_within_a_budget, &["reject", "runs resume"]),
    story("stuck", is_stuck_on_another_machine, &["reject", "run a"]),
    story("sent-back-too-often", is_objected_to, &["diff", "reject", "run a"]),
    story("sent-back-too-often", is_objected_to, &["try", "verify"]),
    story("agent-failed", has_a_failing_agent, &["runs logs", "run a"]).after(|lab| _ = lab.agent("touch done")),
    story("agent-failed", has_a_failing_agent, &["run a --agent"]),
    story("red-with-no-agent", is_verified_in_vain, &["run a --rebase"]).after(|lab| _ = lab.agent("touch done")),
    story("red-base", meets_a_red_base, &["doctor --rehearse", "run a"])
        .after(|lab| _ = lab.write("sound", "").commit()),
    story("red-base", has_a_check_that_cannot_run, &["amend"])
        .after(|lab| _ = lab.edit(ACTIVE, "no-such-runner", "test -f done")),
    story("red-base", meets_a_failing_test, &["baseline", "run a"]),
    story("set-up-failed", loses_its_set_up, &["run a"]).after(|lab| _ = lab.settings("setup = 'true'")),
    story("agent-cannot-work", is_logged_out, &["run a"]).after(end_the_trouble),
    story("agent-cannot-work", has_no_agent, &["run a"]).after(|lab| _ = lab.script("../bin/absent", "touch done")),
    story("usage-limit", is_limited, &["run a"]).after(end_the_trouble),
    story("budget", spends_its_budget, &["run a"]),
    story("interrupted", is_cancelled, &["run a"]),
    story("interrupted", is_killed_with_a_sandbox_of_its_own, &["runs resume"]),
    story("refused", is_edited_meanwhile, &["amend"]),
    story("error", cannot_write_its_prompt, &["run a"]).after(|lab| _ = lab.sh("rm factory/prompts").ok()),
];

fn hint_of(ran: Ran) -> Option<String> {
    Some(ran.json()["runs"][0]["hint"].as_str().expect(&ran.stdout).to_owned())
}

fn asks(lab: &Lab) -> Option<String> {
    hint_of(
        lab.run_with("a", &format!("{NEEDS_DIRECTION}; test -f done || echo 'Which name?' > $LOOP_FACTORY_QUESTION")),
    )
}

fn writes_tests(lab: &Lab) -> Option<String> {
    lab.write("lib.sh", "one() {\n  echo 1\n}\n").write("tests/one.sh", "[ \"$(one)\" = 1 ]\n");
    lab.write("run-tests.sh", ". ./lib.sh; for test in tests/*.sh; do . ./$test || exit 1; done\n");
    lab.spec("a", probes::CHECK).commit();
    hint_of(lab.run_with("a --tests-first", TEST_DOUBLE))
}

fn is_stuck(lab: &Lab) -> Option<String> {
    hint_of(lab.run_with("a", NEEDS_DIRECTION))
}

fn is_stuck_within_a_budget(lab: &Lab) -> Option<String> {
    hint_of(lab.run_with("a --max-usd 2", NEEDS_DIRECTION))
}

fn is_stuck_on_another_machine(lab: &Lab) -> Option<String> {
    lab.script("../bin/claude", "grep -q 'Name it done' && touch done; echo '{\"type\": \"result\"}'");
    is_stuck(lab);
    lab.settings("agent = 'other'\n[agents.other]\ncommand = ['claude']");
    lab.sh("rm -r .git/loop-factory/runs && git branch -D loop-factory/a").ok();
    None
}

fn is_objected_to(lab: &Lab) -> Option<String> {
    let verdict = r#"{"criteria": [{"number": 1, "met": %s, "evidence": "no file"}], "confidence": 1}"#;
    lab.script("../bin/critic", &format!("met=false; test -f done && met=true; printf '{verdict}' $met"));
    lab.spec("a", "verification: test -f half");
    hint_of(lab.run_with("a --reviewer-command critic", &format!("{NEEDS_DIRECTION}; echo $N >> half")))
}

fn has_a_failing_agent(lab: &Lab) -> Option<String> {
    hint_of(lab.run_with("a", "exit 1"))
}

fn is_verified_in_vain(lab: &Lab) -> Option<String> {
    is_stuck(lab);
    hint_of(lab.run("verify a --json"))
}

fn meets_a_red_base(lab: &Lab) -> Option<String> {
    lab.settings("regression = 'test -f sound'");
    hint_of(lab.run_with("a", "touch done"))
}

fn meets_a_failing_test(lab: &Lab) -> Option<String> {
    let output =
        "running 2 tests\ntest old ... FAILED\ntest sound ... ok\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored";
    lab.script("../bin/cargo", &format!("echo '{output}'; exit 101")).settings("regression = 'cargo test'");
    hint_of(lab.run_with("a", "touch done"))
}

fn has_a_check_that_cannot_run(lab: &Lab) -> Option<String> {
    hint_of(lab.spec("a", "verification: no-such-runner").run_with("a", "touch done"))
}

fn loses_its_set_up(lab: &Lab) -> Option<String> {
    hint_of(lab.settings("setup = 'false'").run_with("a", "touch done"))
}

/// A `claude` that fails with these words until the trouble is ended.
fn with_trouble(lab: &Lab, words: &str) -> Option<String> {
    let failure = json!({"type": "result", "is_error": true, "result": words});
    let script =
        format!("test -f $SHARED/trouble && echo '{failure}' && exit 1; touch done; echo '{{\"type\": \"result\"}}'");
    lab.script("../bin/claude", &script).write("../shared/trouble", "");
    lab.settings("proof = { rounds = 0, criteria = 'optional' }");
    hint_of(lab.run("run a --json --max-wait 1s"))
}

fn end_the_trouble(lab: &Lab) {
    lab.sh("rm $SHARED/trouble").ok();
}

fn is_logged_out(lab: &Lab) -> Option<String> {
    with_trouble(lab, "Please run /login")
}

fn is_limited(lab: &Lab) -> Option<String> {
    with_trouble(lab, "usage limit")
}

fn has_no_agent(lab: &Lab) -> Option<String> {
    hint_of(lab.run("run a --json --agent-command absent"))
}

fn spends_its_budget(lab: &Lab) -> Option<String> {
    hint_of(lab.run_with("a --max-iterations 1", "test -f half && touch done; touch half"))
}

fn once_under_way(lab: &Lab, flags: &str, script: &str) -> std::process::Child {
    let runner = lab.start_run(flags, script);
    eventually("the agent began", || lab.exists("../shared/there"));
    runner
}

fn is_cancelled(lab: &Lab) -> Option<String> {
    let runner = once_under_way(lab, "a", WAITS_THE_FIRST_TIME);
    for command in commands_in(&next_of(lab, "show a")) {
        assert!(["runs logs a --follow", "tell a TEXT"].contains(&command.as_str()), "{command}");
    }
    let advice = next_of(lab, "runs cancel a");
    assert_eq!(hint_of(Ran::of(runner)).as_ref(), Some(&advice));
    Some(advice)
}

/// No sandbox of host policy is to be had, so a plain `run` would be refused.
fn is_killed_with_a_sandbox_of_its_own(lab: &Lab) -> Option<String> {
    lab.edit("../home/.config/loop-factory/policy.toml", &format!("['{}']", lab.sandbox), "['seatbelt']");
    let mut runner = once_under_way(lab, "a --sandbox none", WAITS_THE_FIRST_TIME);
    runner.kill().unwrap();
    Ran::of(runner);
    lab.run("run a").exits(3);
    None
}

fn is_edited_meanwhile(lab: &Lab) -> Option<String> {
    let runner = once_under_way(lab, "a", "touch done $SHARED/there; until test -f $SHARED/go; do sleep 0.05; done");
    lab.edit(ACTIVE, "It works.", "It works well.").write("../shared/go", "");
    hint_of(Ran::of(runner))
}

fn cannot_write_its_prompt(lab: &Lab) -> Option<String> {
    lab.sh("rm -rf factory/prompts && touch factory/prompts").ok();
    hint_of(lab.run_with("a", "touch done"))
}

/// What a command prints after `next:`.
#[track_caller]
fn next_of(lab: &Lab, line: &str) -> String {
    let ran = lab.run(line).ok();
    let printed = format!("{}{}", ran.stdout, ran.stderr);
    printed.lines().find_map(|line| line.strip_prefix("next: ")).expect(&printed).to_owned()
}

/// The commands that stand in backticks, without the program's name.
fn commands_in(advice: &str) -> Vec<String> {
    let quoted = advice.split('`').skip(1).step_by(2);
    quoted.filter_map(|words| words.strip_prefix("loop-factory ")).map(str::to_owned).collect()
}

/// Runs a command as it is printed, with what a person would fill in or type.
fn follow(lab: &Lab, command: &str) -> Ran {
    let typed = match command {
        "grill a" => format!("--answer '{}={DIRECTION}'", lab.json("grill a --next")["key"].as_str().unwrap()),
        "try a" if lab.exists("run-tests.sh") => "-- cp tests/double.sh tests/again.sh".into(),
        "try a" => "-- touch done".into(),
        _ => String::new(),
    };
    if command.contains("NAME") {
        lab.settings("[agents.other]\ncommand = ['touch', 'done']");
    }
    lab.run(&format!("{} {typed}", command.replace("TEXT", &format!("'{DIRECTION}'")).replace("NAME", "other")))
}

fn values_of(schema: &Value, name: &str) -> BTreeSet<String> {
    serde_json::from_value(schema["$defs"][name]["enum"].clone()).unwrap()
}

#[test]
fn each_way_to_stop_has_one_advice_and_none_of_its_commands_is_refused_or_fails_again() {
    let mut advised: BTreeSet<(&str, String)> = BTreeSet::new();
    let mut followed = BTreeSet::new();
    let mut outcomes = BTreeSet::from(["proven", "unproven", "skipped"].map(String::from));
    let mut causes = BTreeSet::new();
    for story in STORIES {
        let lab = Lab::new();
        let printed = (story.stop)(lab.spec("a", NEEDS_DONE));
        let advice = printed.unwrap_or_else(|| next_of(&lab, "show a"));
        eprintln!("{}: {advice}", story.cause);
        for line in ["show a", ""] {
            assert_eq!(next_of(&lab, line), advice, "{line}");
        }
        // Another machine's run is not among this one's.
        let stop = lab.run("runs show a --json").json()["stop"].take();
        if !stop.is_null() {
            assert_eq!((&stop["cause"], &stop["advice"]), (&json!(story.cause), &json!(advice)));
            outcomes.insert(stop["outcome"].as_str().unwrap().to_owned());
            causes.insert(story.cause.to_owned());
        }

        (story.mend)(&lab);
        let commands = commands_in(&advice);
        let mut printed_last = String::new();
        for start in story.follows {
            let command = commands.iter().find(|command| command.starts_with(start)).expect(start);
            printed_last = follow(&lab, command).ok().stderr;
            // A command on the way must not lead off it, as `try` would by offering to accept red work.
            if !command.starts_with("run ") && lab.state("a") == "active" {
                let offered = commands_in(&printed_last);
                assert!(offered.iter().all(|next| !next.starts_with("archive")), "{printed_last}");
            }
            followed.insert((story.cause, command.clone()));
        }
        advised.extend(commands.into_iter().map(|command| (story.cause, command)));
        // The command that was run last says what comes next, if the work is not in review yet.
        if lab.state("a") != "review" {
            let [command] = &commands_in(&printed_last)[..] else { panic!("{printed_last}") };
            follow(&lab, command).exits(if story.gets_new_tests() { 3 } else { 0 });
        }
        if story.gets_new_tests() {
            lab.run("diff a").ok().says("tests/again.sh");
        } else {
            assert_eq!(lab.state("a"), "review");
        }
    }

    assert_eq!(&advised - &followed, BTreeSet::new(), "no story follows these commands");
    let schema = Lab::bare().run("schema runs-show").ok().json();
    assert_eq!(causes, values_of(&schema, "StopCause"));
    assert_eq!(outcomes, values_of(&schema, "RunOutcome"));
}

#[test]
fn a_run_that_passes_over_a_stopped_spec_and_the_listings_give_its_advice() {
    let lab = Lab::new();
    let advice = is_stuck(lab.spec("a", NEEDS_DONE)).unwrap();
    assert_eq!(lab.run_with("--all", "").ends("skipped", 0)["hint"], advice);
    assert_eq!([next_of(&lab, "scan"), next_of(&lab, "runs show a")], [advice.as_str(); 2]);
}

#[test]
fn an_agent_s_line_that_was_not_stored_is_asked_for_at_once() {
    let lab = Lab::new().with_env("MY_TOKEN", "hunter2hunter2");
    let stopped = lab.spec("a", NEEDS_DONE).run("run a --json --max-iterations 1 --agent-command ': hunter2hunter2'");
    let advice = hint_of(stopped).unwrap();
    assert_eq!(commands_in(&advice), ["run a --agent-command 'LINE'"]);
    lab.run(&commands_in(&advice)[0].replace("LINE", "touch done")).ok();
}

#[test]
fn a_run_that_claimed_its_spec_and_was_stuck_goes_on_to_publish_it() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).with_remote();
    let commands = commands_in(&hint_of(lab.run_with("a --claim origin", NEEDS_DIRECTION)).unwrap());
    assert_eq!(commands[1..3], ["reject a --reason TEXT", "runs resume a"]);
    follow(&lab, &commands[1]).ok();
    follow(&lab, &commands[2]).ok().says("pushed as");
}

#[test]
fn green_work_that_could_not_move_on_is_not_sent_to_run_again() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).write("done", "mine");
    let advice = hint_of(lab.run_with("a --accept", "echo theirs > done")).unwrap();
    assert_holds(&advice, "move them aside");
    lab.sh("rm done").ok();
    follow(&lab, &commands_in(&advice)[0]).ok();
    assert_eq!(lab.state("a"), "archive");

    let lab = Lab::new();
    let guard = "transitions:\n  - id: review\n    guards: [{id: human-only, severity: hard}]\n";
    lab.write("factory/loops/spec-lifecycle.yaml", guard).commit().spec("a", NEEDS_DONE);
    lab.run_with("a", "touch done").ends("proven", 3);
    follow(&lab, &commands_in(&next_of(&lab, "show a"))[0]).ok();
    assert_eq!(lab.state("a"), "review");
}
