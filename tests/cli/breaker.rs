//! The breaker at the command line, in hooks and in runs, and its score on the labelled traces.

use serde_json::{Value, json};

use crate::lab::Lab;
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// Each trace in a file of `tests/traces`, by name, as JSON Lines. The files' first lines give their format.
fn traces(source: &str) -> Vec<(&str, String)> {
    let step = |line: &str, round: usize| {
        let line = line.replace("{n}", &round.to_string()).replace("{nn}", &format!("{:02}", round % 60));
        let fields: Vec<String> =
            line.split(" | ").map(|field| field.replace("\\n", "\n").replace("\\e", "\x1b")).collect();
        let args =
            serde_json::from_str(&fields[1].replace('\n', "\\n")).unwrap_or_else(|_| json!({"command": fields[1]}));
        let mut step = json!({"tool": fields[0], "args": args});
        match fields[2].strip_prefix("! ") {
            Some(error) => step["error"] = error.into(),
            None => step["result"] = fields[2].as_str().into(),
        }
        for (key, value) in fields[3..].iter().map(|field| field.split_once('=').unwrap()) {
            step[key] = value.into();
        }
        format!("{step}\n")
    };
    let block = |block: &str| {
        let (count, lines) = block.split_once('\n').unwrap();
        (1..=count.parse().unwrap())
            .flat_map(|round| lines.lines().filter(|line| !line.is_empty()).map(move |line| step(line, round)))
            .collect::<String>()
    };
    let named = source.split("\n= ").skip(1).map(|trace| trace.split_once("\nx").unwrap());
    named.map(|(name, blocks)| (name, blocks.split("\nx").map(block).collect())).collect()
}

#[test]
fn the_labelled_traces_score_as_the_docs_say() {
    let lab = Lab::bare();
    let (stuck, healthy) = (traces(include_str!("../traces/stuck.txt")), traces(include_str!("../traces/healthy.txt")));
    assert!(stuck.len() >= 40 && healthy.len() >= 40);
    let halts = |rules: &str, trace: &str| {
        !lab.write("t.jsonl", trace).json(&format!("breaker replay t.jsonl --rules {rules}"))["halted_at"].is_null()
    };
    for (rules, label) in [("all", "all rules"), ("api", "the API's two rules alone")] {
        let missed: Vec<&str> = stuck.iter().filter(|(_, trace)| !halts(rules, trace)).map(|(name, _)| *name).collect();
        let wronged: Vec<&str> =
            healthy.iter().filter(|(_, trace)| halts(rules, trace)).map(|(name, _)| *name).collect();
        if rules == "all" {
            assert!(missed.len() * 20 <= stuck.len() && wronged.is_empty(), "missed {missed:?}, wronged {wronged:?}");
        }
        let row = format!(
            "| {label} | {} of {} | {} of {} |",
            stuck.len() - missed.len(),
            stuck.len(),
            wronged.len(),
            healthy.len()
        );
        assert!(
            include_str!("../../docs/breaker.md").contains(&row),
            "docs/breaker.md lacks: {row}\nmissed {missed:?}"
        );
    }
}

#[test]
fn replay_says_where_it_would_stop_and_skips_what_it_cannot_read() {
    let lab = Lab::bare();
    let step = |second: u32| {
        json!({"tool": "Bash", "args": "make", "error": "no rule", "at": format!("2026-01-01T00:00:{second:02}Z")})
            .to_string()
    };
    lab.write(
        "t.jsonl",
        format!("\u{feff}{}\r\n\r\n{{\"tool\r\n{}\r\n", step(0), [1, 2, 30, 44].map(step).join("\r\n")),
    );
    let replay = lab.run("breaker replay t.jsonl").ok().says("t.jsonl:3: warning");
    assert_eq!(
        replay.stdout,
        "would halt at step 3 of 5: Bash `make` failed the same way 3 times: no rule\nthat saves 2 steps, 42 s\n"
    );
    assert_eq!(lab.json("breaker replay t.jsonl --max-failures 6 --max-repeats 6")["halted_at"], Value::Null);
    lab.write("t.jsonl", "hello").run("breaker replay t.jsonl").exits(2).says("t.jsonl:1");
}

#[test]
fn check_exits_four_once_a_run_must_stop() {
    let lab = Lab::new();
    let check = || lab.run("breaker check --run-id r --tool make --args test --error 'exit 2'").code.unwrap();
    assert_eq!([(); 4].map(|()| check()), [0, 0, 4, 4]);
    lab.run("breaker status").ok().says("halted r").says("at step 3, make failed the same way 3 times");
    lab.run("breaker report").ok().says("1 loop caught");
    lab.run("breaker reset r").ok();
    lab.settings("[breaker]\nmode = 'watch'");
    assert_eq!([(); 4].map(|()| check()), [0; 4]);
    lab.settings("[breaker]\nmax_failures = 1").run("breaker status").exits(2).says("factory.toml:2");
}

fn failing(lab: &Lab, agent: &str, session: &str) -> Value {
    lab.hook(
        agent,
        "PostToolUseFailure",
        session,
        json!({"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "no rule"}),
    )
}

#[test]
fn a_hook_warns_then_halts_claude_and_denies_codex_the_repeated_call() {
    for agent in ["claude", "codex"] {
        let lab = Lab::new();
        lab.spec("a", NEEDS_DONE).run("CLAUDE_CODE_SESSION_ID=s dispatch a --stage").ok();
        let before = |command: &str| {
            lab.hook(agent, "PreToolUse", "s", json!({"tool_name": "Bash", "tool_input": {"command": command}}))
        };
        let answers = [(); 3].map(|()| failing(&lab, agent, "s"));
        assert!(answers[1].is_null() && answers[2]["continue"].is_null() && before("make").is_null());
        assert_holds(&answers[2], "Bash `make` failed the same way 3 times");

        assert_holds(failing(&lab, agent, "s"), "halted this conversation");
        assert_eq!(before("make")["hookSpecificOutput"]["permissionDecision"], "deny");
        assert_eq!(
            (before("make")["continue"] == false, !before("ls").is_null()),
            (agent == "claude", agent == "claude")
        );
        assert_eq!(lab.stop("s"), Value::Null);
        lab.run(&format!("breaker reset {}", lab.json("breaker status")["runs"][0]["run_id"])).ok();
        assert_eq!((before("make"), &lab.stop("s")["decision"]), (Value::Null, &json!("block")));
    }
}

#[test]
fn hooks_watch_other_conversations_only_if_the_settings_say_so_and_watch_mode_only_records() {
    let lab = Lab::new();
    let is_ever_told = |session| (0..5).any(|_| !failing(&lab, "claude", session).is_null());
    assert!(!is_ever_told("one") && !lab.exists(".git/loop-factory"));
    lab.settings("[breaker]\nconversations = 'all'\nmode = 'watch'");
    assert!(!is_ever_told("two"));
    assert_eq!(lab.json("breaker status")["runs"][0]["would_halt"], true);
    lab.settings("[breaker]\nconversations = 'all'");
    assert!(is_ever_told("three"));
}

/// A `codex` whose first iteration repeats a failing command, and whose next does the work if it was told of that.
fn looping_once(settings: &str, after_the_loop: &str) -> Lab {
    let lab = Lab::new();
    let item = json!({"type": "item.completed", "item": {"type": "command_execution", "command": "make", "exit_code": 2, "aggregated_output": "no rule"}});
    lab.script("../bin/codex", &format!("grep -q 'Bash `make` failed the same way' && touch done && exit\nyes '{item}' | head -n 4; {after_the_loop}"));
    lab.settings(settings).spec("a", NEEDS_DONE);
    lab
}

#[test]
fn a_loop_ends_the_iteration_and_the_next_prompt_says_what_not_to_repeat() {
    let run =
        looping_once("", "sleep 631").run("run a --agent codex --json").says("stopped in a loop").ends("proven", 0);
    assert_eq!((&run["iterations"], &run["loops"][0]["halt"]), (&json!(2), &json!(true)));

    let run = looping_once("[breaker]\nmode = 'watch'", "sleep 1; touch done")
        .run("run a --agent codex --json")
        .ends("proven", 0);
    assert_eq!(
        (&run["iterations"], &run["loops"][0]["halt"], &run["loops"][0]["would_halt"]),
        (&json!(1), &json!(false), &json!(true))
    );
}

#[test]
fn across_rounds_a_fix_made_again_is_stuck_and_commits_or_new_files_are_work() {
    let lab = Lab::new();
    lab.spec("back", NEEDS_DONE).spec("commits", NEEDS_DONE).spec("adds", NEEDS_DONE);
    let run = lab.run_with("back", "[ $N = 2 ] && rm fix || touch fix").ends("halted", 4);
    assert_eq!((&run["iterations"], &run["loops"][0]["rule"]), (&json!(3), &json!("same_tree")));
    lab.run_with("commits", "echo $N > work; git add .; git commit -qm $N; [ $N != 5 ] || touch done")
        .ends("proven", 0);
    lab.run_with("adds", "touch $N; [ $N != 5 ] || touch done").ends("proven", 0);
}

#[test]
fn a_transcript_with_no_step_in_it_is_not_called_free_of_loops() {
    let lab = Lab::new();
    for text in ["", "{\"type\": \"unheard-of\"}\n", "{\"type\": \"user\", \"message\": {\"content\": \"Hello\"}}\n"] {
        lab.write("t.jsonl", text)
            .run("breaker replay t.jsonl")
            .exits(2)
            .says("t.jsonl:1")
            .says("there is no step in it");
    }
}

#[test]
fn failures_in_one_message_are_one_attempt_in_a_replay_and_in_a_hook() {
    let lab = Lab::new();
    let transcript = |calls_in_a_message: usize| {
        let mut lines = String::new();
        for call in 0..4 {
            let id = format!("toolu_{call}");
            let asked = json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "make"}});
            let result = json!({"type": "tool_result", "tool_use_id": id, "is_error": true, "content": "Exit code 2"});
            let message = json!({"id": format!("msg_{}", call / calls_in_a_message), "content": [asked]});
            lines += &format!("{}\n", json!({"type": "assistant", "message": message}));
            lines += &format!("{}\n", json!({"type": "user", "message": {"content": [result]}}));
        }
        lines
    };
    lab.settings("[breaker]\nconversations = 'all'");
    for (calls_in_a_message, is_loop) in [(4, false), (1, true)] {
        lab.write("../t.jsonl", transcript(calls_in_a_message));
        assert_eq!(lab.run("breaker replay ../t.jsonl --json").json()["halted_at"].is_number(), is_loop);
        let is_warned = |call| {
            let event = json!({
                "hook_event_name": "PostToolUseFailure", "session_id": format!("s{calls_in_a_message}"),
                "transcript_path": lab.root.join("t.jsonl"), "tool_use_id": format!("toolu_{call}"),
                "tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Exit code 2",
            });
            !lab.write("../event", event.to_string()).sh("loop-factory hook claude < ../event").ok().stdout.is_empty()
        };
        assert_eq!((0..4).any(is_warned), is_loop);
    }
}
