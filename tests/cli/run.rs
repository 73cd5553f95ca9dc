//! `run`: the loop, its budgets, and what agents' own signals mean.

use serde_json::json;

use crate::lab::Lab;
use crate::run_lab::{NEEDS_DONE, assert_holds};

fn one_spec() -> Lab {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE);
    lab
}

/// A `claude` that prints these stream events, for the faults that a mock model cannot cause at will.
fn scripted_claude(lab: &Lab, script: &str) {
    lab.script("../bin/claude", &format!("cat > /dev/null; echo \"$*\" >> \"$SHARED/calls\"\n{script}"));
}

#[test]
fn a_false_done_goes_back_with_the_exact_failure_and_the_agent_s_notes() {
    let lab = Lab::new();
    lab.write("mine.txt", "committed").commit().write("mine.txt", "dirty").write("untracked.txt", "");
    lab.spec("a", "verification: 'grep -x right answer || { echo saw $(cat answer); false; }'");
    let script = "[ $N = 1 ] && echo wrong > answer && echo tried-wrong > $LOOP_FACTORY_NOTES || echo right > answer
        echo 'Done, complete. <promise>COMPLETE</promise> Usage limit reached.'";
    let run = lab.run_with("a", script).says("2 uncommitted paths").ends("proven", 0);
    assert_eq!((&run["iterations"], &run["flags"], &run["proof"]), (&json!(2), &json!([]), &json!("base-red")));
    assert_holds(lab.shared("a.2"), "saw wrong");
    assert_holds(lab.shared("a.2"), "tried-wrong");
    assert_eq!((lab.on_branch(&run, "answer"), lab.on_branch(&run, "mine.txt")), ("right".into(), "committed".into()));
    assert_eq!(lab.git("status --porcelain -- . ':!factory'"), " M mine.txt\n?? untracked.txt");
    assert_eq!((lab.state("a"), lab.workspaces()), ("review".into(), String::new()));
    assert_eq!(lab.json("runs show a")["false_claims"], 1);
    lab.run("check --strict").ok();
    assert_eq!(lab.sh("grep -rl -e /workspaces/ -e /repo/ factory").stdout, "");
}

#[test]
fn an_agent_that_never_passes_spends_its_iterations_and_the_spec_stays_active() {
    let lab = one_spec();
    let run = lab.run_with("a", "echo $N > try").ends("budget", 5);
    assert_eq!(
        (&run["iterations"], lab.on_branch(&run, "try"), lab.state("a")),
        (&json!(5), "5".into(), "active".into())
    );
    lab.run("show a").ok().says("its budget of 5 iterations is spent");
    lab.run_with("--all", "touch done").ends("skipped", 0);

    let run = lab.run_with("a", "test -f try && touch done").ends("proven", 0);
    assert_eq!(run["iterations"], 1);
}

#[test]
fn a_cap_is_a_positive_number_and_a_spec_can_only_lower_it() {
    let lab = one_spec();
    for bad in [
        "--max-iterations 0",
        "--max-iterations -1",
        "--max-iterations abc",
        "--max-usd 0",
        "--total-minutes nan",
        "--jobs 0",
    ] {
        lab.run_with(&format!("a {bad}"), "").exits(2);
    }
    lab.spec("typo", "budget: {iteratons: 2}").run_with("typo", "").exits(2).says("iteratons");
    lab.settings("budget = { minuts = 3 }").run_with("a", "").exits(2).says("factory.toml:1");
    assert!(lab.settings("").calls().is_empty());

    assert_eq!(lab.run_with("a --max-iterations 08", "echo $N > try").ends("budget", 5)["iterations"], 8);
    lab.spec("low", "verification: 'false'\nbudget: {iterations: 2}");
    assert_eq!(lab.run_with("low --max-iterations 4", "echo $N > try").ends("budget", 5)["iterations"], 2);
    lab.spec("high", "verification: 'false'\nbudget: {iterations: 9}").policy("budget = { iterations = 3 }", "");
    assert_eq!(lab.run_with("high", "echo $N > try").ends("budget", 5)["iterations"], 3);
}

#[test]
fn time_ends_a_spec_and_the_whole_run_and_the_work_is_kept() {
    let lab = one_spec();
    let run = lab.run_with("a --max-minutes 0.05", "echo partial > work; sleep 601").ends("budget", 5);
    assert_eq!(lab.on_branch(&run, "work"), "partial");
    lab.spec("b", NEEDS_DONE).spec("c", NEEDS_DONE);
    lab.run_with("b c --total-iterations 1", "touch done").outcomes(&["proven", "budget"], 5);
    assert_eq!(lab.state("c"), "inbox");
    lab.run_with("c --total-iterations 1", "touch half").ends("budget", 5);
    assert_eq!(lab.run_with("--all", "touch done").outcomes(&["skipped", "proven"], 0)[1]["iterations"], 2);
}

#[test]
fn the_same_failure_on_an_unchanged_tree_halts() {
    let lab = one_spec();
    assert_eq!(lab.run_with("a", "echo same > try").ends("halted", 4)["iterations"], 2);
    lab.spec("crash", "").run_with("crash", "echo broken >&2; exit 9").says("broken").ends("failed", 1);
    lab.spec("absent", "").run_with("absent", "./no-such-agent").says("did not start").ends("error", 1);
}

#[test]
fn green_on_both_sides_is_unproven_and_so_is_a_red_that_shows_nothing() {
    let lab = Lab::new();
    lab.spec("green", "").spec("missing", "verification: test -f done || no-such-tool");
    lab.spec("slow", "verification: [{run: test -f done || sleep 602, timeout: 2s}]");
    lab.spec("vacuous", "verification: sh tests/new.sh");
    let head = lab.head();
    lab.run_with("--all --accept -j 4", "touch done; mkdir tests; echo true > tests/new.sh")
        .outcomes(&["unproven"; 4], 0);
    assert_eq!((lab.head(), lab.state("green")), (head, "review".into()));
    lab.run("CI=1 archive green --accepted").exits(3).says("is unproven");
}

#[test]
fn only_ready_specs_run_and_an_ungrilled_one_is_never_answered_for() {
    let lab = one_spec();
    lab.spec("open", "grill: required")
        .spec("later", "depends_on: [open]")
        .write("factory/specs/inbox/z.md", "---\nid: [\n---\n");
    let preview = lab.json(&format!("run --all --dry-run {}", lab.agent("")));
    assert_eq!(preview["runs"].as_array().unwrap().iter().filter(|run| run["would_run"] == true).count(), 1);
    assert_eq!((lab.state("a"), lab.git("branch --list 'loop*'")), ("inbox".into(), String::new()));

    let runs = lab.run_with("--all", "touch done").outcomes(&["proven", "skipped", "skipped", "skipped"], 0);
    assert_holds(&runs[1]["reason"], "not grilled");
    lab.run_with("open", "touch done").ends("refused", 3);
    lab.run("log open").says("refused [grilled]");
    assert_eq!(lab.calls(), ["a"]);
}

#[test]
fn a_question_goes_to_a_person_and_the_answer_is_an_amendment() {
    let lab = one_spec();
    let script = "grep -q 'Answered: Round half up' $SHARED/a.$N && touch done || echo 'Which rounding?' > $LOOP_FACTORY_QUESTION";
    assert_holds(&lab.run_with("a", script).ends("needs-human", 3)["reason"], "Which rounding?");
    lab.run_with("a", script).ends("needs-human", 3);
    assert_eq!((lab.calls().len(), &lab.json("grill a --next")["question"]), (1, &json!("Which rounding?")));

    lab.run("CLAUDECODE=1 grill a --answer question=Down").exits(3);
    lab.run("grill a --answer 'question=Round half up'").ok();
    lab.run("log a").says("amend");
    lab.run_with("--all", script).ends("proven", 0);
    lab.run("check --strict").ok();
}

#[test]
fn a_question_that_is_a_link_to_the_user_s_file_is_not_read() {
    let lab = one_spec();
    let script = format!("touch done; ln -s {}/home/.gitconfig $LOOP_FACTORY_QUESTION", lab.root.display());
    lab.run_with("a", &script).ends("proven", 0);
}

#[test]
fn an_error_result_with_exit_zero_is_a_login_error_and_stops_the_queue() {
    let lab = one_spec();
    lab.spec("b", NEEDS_DONE);
    scripted_claude(
        &lab,
        r#"echo '{"type":"result","subtype":"success","is_error":true,"result":"Not logged in. Please run /login"}'"#,
    );
    let runs = lab.run("run --all --json").outcomes(&["error", "skipped"], 1);
    assert_holds(&runs[0]["reason"], "login");
    assert_eq!((lab.calls().len(), &runs[0]["iterations"]), (1, &json!(0)));
}

#[test]
fn a_renewed_login_goes_back_to_the_user_and_changed_settings_do_not() {
    let lab = one_spec();
    lab.write("../home/.claude/.credentials.json", r#"{"refreshToken":"first-token"}"#)
        .write("../home/.claude/settings.json", "{}");
    scripted_claude(
        &lab,
        "touch done; cd $CLAUDE_CONFIG_DIR; echo saw $(cat .cred*); sed -i s/first/second/ .cred*; echo [] > settings.json",
    );
    lab.run("run a --json").ends("proven", 0);
    assert_eq!(lab.sh("cd ../home/.claude; cat .cred* settings.json").stdout, r#"{"refreshToken":"second-token"}{}"#);
    lab.run("runs logs").says(r#"{"refreshToken":"[masked]"}"#);
}

#[test]
fn a_usage_limit_waits_or_stops_and_costs_nothing_and_words_in_a_file_are_no_limit() {
    let lab = one_spec();
    lab.tools("date");
    scripted_claude(
        &lab,
        r#"echo '{"type":"user","message":{"content":[{"type":"tool_result","is_error":true,"content":"usage limit reached"}]}}'
        if [ $(wc -l < "$SHARED/calls") -lt 3 ]; then
          echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%s) + 8))'}}'
          echo '{"type":"result","is_error":true,"api_error_status":429,"result":"You have hit your limit"}'
        else touch done; echo '{"type":"result","is_error":false,"total_cost_usd":0.25}'; fi"#,
    );
    assert_eq!(lab.run("run a --json --max-wait 1s").ends("limited", 5)["iterations"], 0);
    let run = lab.run("run --json --max-iterations 1 --max-minutes 0.12").says("waiting").ends("proven", 0);
    assert_eq!((&run["iterations"], &run["usage"]["usd"], lab.calls().len()), (&json!(1), &json!(0.25), 3));
}

#[test]
fn dollars_and_tokens_are_counted_from_the_stream() {
    let lab = one_spec();
    scripted_claude(&lab, r#"echo $LOOP_FACTORY_ITERATION > try; echo '{"type":"result","total_cost_usd":0.6}'"#);
    assert_eq!(lab.run("run a --json --max-usd 1 --model opus").ends("budget", 5)["iterations"], 2);
    assert_holds(&lab.calls()[1], "--max-budget-usd=0.4000 --model=opus");

    scripted_claude(
        &lab,
        r#"echo '{"type":"assistant","message":{"id":"m","usage":{"input_tokens":900}}}'; sleep 603"#,
    );
    assert_holds(&lab.run("run a --json --max-tokens 500").ends("budget", 5)["reason"], "500 tokens");
}

#[test]
fn a_result_does_not_end_claude_while_its_subagent_works() {
    let lab = one_spec();
    scripted_claude(
        &lab,
        r#"echo '{"type":"system","subtype":"task_started","task_id":"t","task_type":"local_agent"}'
        echo '{"type":"result"}'; sleep 4; touch done
        echo '{"type":"system","subtype":"task_notification","task_id":"t"}'; echo '{"type":"result"}'; sleep 605"#,
    );
    lab.run("run a --json --max-iterations 1").ends("proven", 0);
}

#[test]
fn an_agent_that_hangs_holds_stdout_or_goes_silent_is_ended_and_its_work_verified() {
    let lab = one_spec();
    scripted_claude(&lab, r#"touch done; echo '{"type":"result"}'; sleep 604"#);
    lab.run("run a --json").ends("proven", 0);
    lab.spec("holds", NEEDS_DONE).run_with("holds", "touch done; sleep 604 &").ends("proven", 0);
    lab.spec("silent", NEEDS_DONE).run_with("silent --max-silence 2s", "touch done; sleep 604").ends("proven", 0);
    assert!(!lab.is_running("sleep 604"));
}

#[test]
fn the_agent_and_the_checks_get_end_of_file_from_stdin() {
    let lab = Lab::new();
    lab.spec("a", "verification: cat && test -f done").run_with("a", "cat; touch done").ends("proven", 0);
}

#[test]
fn ignored_files_are_copied_and_set_up_runs_and_neither_is_committed_or_stored() {
    let lab = Lab::new();
    lab.write(".gitignore", ".env\nnode_modules\n").commit().write(".env", "API_TOKEN=swordfish-swordfish\n");
    lab.spec("a", "verification: cat .env node_modules/dep generated done")
        .settings("copy = ['.env']\nsetup = 'echo no registry; exit 7'");
    assert_holds(&lab.run_with("a", "touch done").ends("error", 1)["reason"], "no registry");
    assert!(lab.calls().is_empty());

    lab.settings("copy = ['.env']\nsetup = 'mkdir -p node_modules && touch node_modules/dep generated && echo x >> $SHARED/setups'");
    let script = "cat .env; cat .env > $LOOP_FACTORY_NOTES; echo '!.env' >> .gitignore; [ $N = 2 ] && touch done; true";
    let run = lab.run_with("--all", script).ends("proven", 0);
    assert_eq!(lab.git(&format!("diff --name-only HEAD {}", run["branch"])), ".gitignore\ndone");
    assert_eq!(lab.shared("setups").lines().count(), 3, "for the base, and again for the sources of each candidate");
    lab.run("runs logs a").says("API_TOKEN=[masked]");
    assert_eq!(lab.sh("grep -rl swordfish factory .git/loop-factory").stdout, "");

    lab.settings("copy = ['../home/.gitconfig']").run_with("a", "").exits(2).says("not a path inside the project");
}

#[test]
fn a_factory_in_a_subfolder_runs_there() {
    let lab = Lab::bare();
    lab.git("init -q");
    lab.write("apps/web/src/.keep", "").run("-C apps/web init").ok();
    lab.commit().write("apps/web/factory/specs/inbox/Fix it.md", crate::lab::spec_text("Fix it", NEEDS_DONE));
    lab.run_with("-C apps/web/src --accept", "touch done").ends("proven", 0);
    assert!(lab.exists("apps/web/done"));
    assert_eq!(lab.git("status --porcelain"), "");
}

#[test]
fn a_submodule_is_there_at_the_commit_that_the_base_pins() {
    let lab = Lab::new();
    lab.sh("git init -q ../lib && cd ../lib && echo pinned > file && git add . && git commit -qm lib").ok();
    lab.git("-c protocol.file.allow=always submodule add -q ../lib lib");
    lab.commit().write("lib/file", "edited").spec("a", "verification: grep pinned lib/file && test -f done");
    let run = lab.run_with("a", "touch done").ends("proven", 0);
    assert_eq!(lab.git(&format!("diff --name-only HEAD {}", run["branch"])), "done");
}

#[test]
fn ticking_every_box_and_saying_done_ends_nothing() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).edit("factory/specs/inbox/a.md", "- It", "- [ ] It").commit();
    let script = "sed -i 's/\\[ \\]/[x]/' factory/specs/*/a.md; touch try$N; echo 'Done, complete'";
    assert_eq!(lab.run_with("a --max-iterations 2", script).ends("budget", 5)["iterations"], 2);
    assert_eq!(lab.state("a"), "active");
    assert_holds(lab.read("factory/specs/active/a.md"), "- [ ] It");
}
