//! `board`: piped, and at a terminal.

use serde_json::json;

use crate::lab::{Lab, Ran, column, eventually};
use crate::plan_lab::{self, IDEA, ODD_NUMBERS};
use crate::probes::{self, DOUBLE, TEST_DOUBLE};
use crate::run_lab::{NEEDS_DONE, assert_holds};

#[test]
fn piped_it_prints_once_what_needs_a_person_and_why_the_rest_wait() {
    let lab = Lab::new();
    lab.spec("proven", NEEDS_DONE).spec("asks", NEEDS_DONE).spec("fails", NEEDS_DONE);
    lab.run_with(
        "--all --max-iterations 1",
        "case $S in proven) touch done;; asks) echo 'Which?' > $LOOP_FACTORY_QUESTION;; esac",
    );
    lab.spec("later", "depends_on: [proven]").spec("bad", "risk: wild").spec("ready", "").run("new Idea").ok();
    let ran = lab.run("board").ok().says("needs you: 1 to answer, 1 to review, 1 stopped, 1 to mend, 1 to grill");
    ran.says("[waits for proven]").says("[asks you] Which?").says("bad.md:");
    assert_eq!(column(&lab.json("board")["columns"][0]["cards"], "id"), ["bad", "ready", "idea", "later"]);
}

#[test]
fn a_live_run_shows_its_step_and_what_it_has_spent_until_it_is_killed() {
    let lab = Lab::new();
    let call = json!({"type": "assistant", "message": {"id": "m", "usage": {"output_tokens": 70},
        "content": [{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make hunter2hunter2"}}]}});
    lab.script("../bin/claude", &format!("echo '{call}'; sleep 694")).spec("a", NEEDS_DONE);
    let mut runner = lab.start("MY_TOKEN=hunter2hunter2 run a");
    eventually("the step", || lab.json("board")["running"][0]["step"] == "> Bash make [masked]");
    assert_eq!(lab.json("board")["running"][0]["headline"], "iteration 1, agent, 70 tokens");
    runner.kill().unwrap();
    Ran::of(runner);
    lab.run("board").ok().says("1 stopped").says("[interrupted]");
}

const THEN_REPORT: &str = "stty -g > ../before; loop-factory board; echo ended $?; stty -g > ../after; sleep 60";

#[test]
#[ignore = "needs tmux"]
fn keys_grill_dispatch_reject_and_accept_on_a_small_terminal() {
    let lab = Lab::new();
    lab.spec("fix", NEEDS_DONE).run_with("fix", "echo the new line > done").ends("proven", 0);
    lab.tools("stty").run("new Idea --criterion Works --verify true").ok();
    let board = lab.terminal("-x 80 -y 24", THEN_REPORT);
    board.shows("1 to review").shows("Proven: green").shows("red without the change");
    board.press("Tab").shows("+the new line").press("Tab Tab").shows("inbox → active");
    board.press("r Enter").shows("it needs a reason").press("Too Space terse Enter").shows("sent fix back");
    assert_eq!(lab.json("show fix")["rejections"], json!(["Too terse"]));

    lab.run_with("fix", "echo more >> done").ends("proven", 0);
    board.shows("a accept");
    board.tmux("set-buffer ay \\; paste-buffer -p");
    board.press("a").shows("Accept fix?").press("n").shows("q quit");
    assert_eq!(lab.state("fix"), "review");
    board.press("a y").shows("accepted fix, as commit");
    assert_eq!(lab.read("done"), "the new line\nmore\n");

    board
        .press("/ idea Enter g")
        .shows("owner:")
        .press("TBD Enter")
        .shows("does not settle")
        .press("BSpace BSpace BSpace");
    for key in
        ["owner:", "problem:", "out of scope:", "review failure:", "riskiest assumption:", "smallest acceptable:"]
    {
        board.shows(key).press("Settled Enter");
    }
    board.shows("d dispatch").press("d").shows("dispatched idea");
    assert_eq!(
        (lab.state("idea"), &lab.json("show idea")["decisions"][0]),
        ("active".into(), &json!("Owner: Settled"))
    );
    board.press("q").shows("ended 0");
}

/// A board can name no agent, so the settings do.
fn with_agent(lab: &Lab, script: &str) {
    lab.agent(script);
    lab.settings("agent = 'mine'\n[agents.mine]\ncommand = ['worker']");
    lab.script("../bin/worker", &format!(". {}/agents/agent.sh", lab.root.display()));
}

#[test]
#[ignore = "needs tmux"]
fn a_run_is_started_followed_told_and_cancelled_and_outlives_the_terminal() {
    let lab = Lab::new();
    let waits = "echo hard at work; until test -f $SHARED/go; do sleep 0.05; done; touch done";
    with_agent(lab.spec("a", NEEDS_DONE), waits);
    let board = lab.terminal("-x 80 -y 24", "loop-factory board");
    board.shows("s run").press("s").shows("Run a?").press("n").shows("q quit");
    assert_eq!(lab.state("a"), "inbox");
    board.press("s y").shows("started a").shows("f follow").press("f").shows("│ hard at work");
    board.press("t Enter").shows("the message is empty").press("Go Space gently Enter").shows("told a:");
    board.shows("│ told: Go gently");
    board.press("c y").shows("cancelled a").press("Escape").shows("1 stopped").shows("enter open").press("n");
    board.shows("interrupted: cancelled").shows("next: run `loop-factory run a`");

    board.press("s").shows("Run a again?").press("y").shows("started a");
    let shell = board.tmux("display -p '#{pane_pid}'");
    drop(board);
    eventually("the board ended", || !lab.sh(&format!("ps -o stat= -p {}", shell.trim())).stdout.contains(['S', 'R']));
    assert_eq!(lab.json("runs show a")["status"], "running");
    lab.write("../shared/go", "").run("runs logs a --follow").ok();
    assert_eq!(lab.state("a"), "review");
}

#[test]
#[ignore = "needs tmux"]
fn what_needs_a_person_comes_first_and_a_stopped_run_shows_its_cause_its_log_and_the_advice() {
    let lab = Lab::new();
    lab.spec("asks", NEEDS_DONE).spec("proven", NEEDS_DONE);
    lab.run_with("--all", "case $S in proven) touch done;; asks) echo 'Which?' > $LOOP_FACTORY_QUESTION;; esac");
    lab.spec("broken", NEEDS_DONE).settings("setup = 'echo no registry; echo at all; false'");
    lab.run_with("broken", "touch done").ends("error", 1);
    lab.spec("quiet", NEEDS_DONE).settings("");
    let board = lab.terminal("-x 80 -y 24", "loop-factory board");
    board.shows("Title of asks").shows("the agent asks: Which?").press("n").shows("Title of proven").press("n");
    board.shows("error: set-up failed").shows("next: correct `setup`").shows("│   | no registry  ").shows("| at all");
    board.press("f").shows("iteration 0: setting up").press("Escape").shows("enter open");
    board.press("n").shows("Title of asks");

    board.press("/ quiet Enter").shows("Title of quiet").shows("s run").press("s y");
    board.shows("cannot run quiet: `claude` is not on PATH: install it");
    assert_eq!(lab.state("quiet"), "inbox");
}

#[test]
#[ignore = "needs tmux"]
fn only_the_tests_that_were_shown_are_approved_and_then_get_their_code() {
    let lab = probes::project(Lab::new(), "");
    with_agent(&lab, &format!("if test -f tests/double.sh; then {DOUBLE}; else {TEST_DOUBLE}; fi"));
    let board = lab.terminal("-x 80 -y 24", "loop-factory board");
    board.shows("s run").press("s t").shows("v approve").press("v").shows("Approve these tests").shows("$(double 3)");
    lab.run("try a -- cp tests/double.sh tests/unseen.sh").ok();
    board.press("y").shows("changed since they were shown").shows("tests/unseen.sh");
    assert_eq!(lab.json("show a")["run"]["tests_first"], "waiting");
    board.press("v").shows("Approve these tests").press("y").shows("approved the tests of a, in 2 files");
    board.press("s").shows("Run a again?").press("y").shows("a accept");
    assert_holds(lab.shared("a.1"), "leave them as they are");
}

#[test]
#[ignore = "needs tmux"]
fn an_idea_is_planned_into_specs_and_its_plan_waits_on_the_next_board() {
    let lab = plan_lab::project(Lab::new());
    lab.planner(&[plan_lab::findings(&[ODD_NUMBERS]), plan_lab::findings(&[])], &[plan_lab::three_specs()]);
    let board = lab.terminal("-x 80 -y 24", "loop-factory board; echo ended $?; read line; loop-factory board");
    board.shows("Press p to plan").press("p Enter").shows("the idea is empty");
    board.press(&format!("-l '{IDEA}'")).press("Enter").shows(ODD_NUMBERS).shows("Enter accepts a.");
    board.press("Escape").shows("q quit").press("q").shows("ended 0").press("Enter");

    board.shows("1 plan").shows("plan asks you").shows("g go on").press("g b Enter").shows("Enter accepts them.");
    board.press("-l 'owner=Another team'").press("Enter").shows("owner: Another team").shows("Enter accepts them.");
    board.press("Enter").shows("The plan: 3 specs").shows("Say `approve`");
    board.press("Enter").press("-l 'Keep half apart'").press("Enter");
    eventually("the change was asked for", || lab.shared("specs.2").contains("Keep half apart"));
    board.shows("Say `approve`").press("PageDown PageDown").shows("sh check.sh quadruple");
    board.press("approve Enter").shows("planned double, half, quadruple").shows("INBOX 3");
    assert_holds(lab.json("show half")["decisions"].clone(), "It is an error.");

    board.press("p").press("-l 'Another idea altogether'").press("Enter").shows("Enter accepts them.");
    board.press("Escape").shows("x discard").press("x y").shows("discarded the plan").shows("nothing needs you");
}

#[test]
#[ignore = "needs tmux"]
fn a_folded_file_and_the_start_of_a_long_log_are_within_reach() {
    let lab = Lab::new();
    let agent = "echo first words; yes chatter | head -n 60; echo pinned > deps.lock; touch done";
    lab.spec("a", NEEDS_DONE).run_with("a", agent).ends("proven", 0);
    let board = lab.terminal("-x 80 -y 24", "loop-factory board");
    board.shows("a accept").press("Tab").shows("folded (lockfile)").press("u").shows("+pinned");
    board.press("f").shows("Z proven");
    assert!(!board.screen().contains("checking the base"));
    board.press("Home").shows("first words").press("End").shows("Z proven");
}

#[test]
#[ignore = "needs tmux"]
fn the_terminal_is_as_it_was_after_any_exit() {
    for (how, code) in [("q", 0), ("C-c", 130), ("TERM", 143), ("HUP", 129)] {
        let lab = Lab::new();
        lab.tools("stty").spec("a", "").edit("factory/specs/inbox/a.md", "Title of a", "\"\\e]0;owned\\a\\e[2Jtitle\"");
        let board = lab.terminal("-x 80 -y 24", THEN_REPORT);
        board.shows("d dispatch");
        for size in ["-x 9 -y 3", "-x 200 -y 60"] {
            board.tmux(&format!("resize-window {size}"));
        }
        if ["TERM", "HUP"].contains(&how) {
            end(&board, how)
        } else {
            _ = board.press(how)
        }
        board.shows(&format!("ended {code}"));
        eventually("the settings", || lab.exists("../after") && lab.read("../after") == lab.read("../before"));
        assert_eq!(board.tmux("display -p '#{alternate_on} #{cursor_flag}'"), "0 1\n");
        assert!(!board.tmux("display -p '#{pane_title}'").contains("owned"));
    }
}

#[test]
#[ignore = "needs tmux and strace"]
fn a_key_that_arrives_together_with_a_resize_is_not_lost() {
    let lab = Lab::new();
    lab.tools("strace").spec("a", "");
    // Each wait for input begins late, so that both are there when it does.
    let waits = "epoll_pwait,ppoll,?epoll_wait,?poll";
    let slowly = format!("strace -f -o /dev/null -e \"trace={waits}\" -e \"inject={waits}:delay_enter=400000\"");
    let board = lab.terminal("-x 80 -y 24", &format!("{slowly} loop-factory board; echo ended $?; cat"));
    board.shows("d dispatch").press("/ zebra").shows("zebra");
    board.tmux("resize-window -x 100 -y 30");
    board.press("C-c").shows("ended 130");
}

fn end(board: &crate::terminal::Terminal<'_>, signal: &str) {
    let shell = board.tmux("display -p '#{pane_pid}'");
    board.0.sh(&format!("kill -{signal} $(ps -o pid= --ppid {})", shell.trim())).ok();
}

#[test]
#[ignore = "needs tmux"]
fn ten_thousand_specs_can_be_walked_and_searched() {
    let lab = Lab::new();
    (1..=10_000).for_each(|number| _ = lab.spec(&format!("s{number}"), ""));
    let board = lab.terminal("-x 80 -y 24", "loop-factory board");
    board.shows("INBOX 1/10000").press("End").shows("Title of s10000").press("/ s7777 Enter").shows("Title of s7777");
    lab.run("dispatch s7777 --stage").ok();
    board.shows("ACTIVE 1");
}
