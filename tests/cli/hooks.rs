//! `hook`, fed the events that the agents send.

use serde_json::{Value, json};

use crate::lab::{Lab, Ran};
use crate::run_lab::{NEEDS_DONE, assert_holds};

impl Lab {
    /// The answer, or null if the hook had none.
    #[track_caller]
    pub fn hook(&self, agent: &str, name: &str, session: &str, mut event: Value) -> Value {
        (event["hook_event_name"], event["session_id"], event["cwd"]) = (name.into(), session.into(), json!(self.repo));
        let ran = self
            .write("../event.json", event.to_string())
            .sh(&format!("loop-factory hook {agent} < ../event.json"))
            .ok();
        if ran.stdout.is_empty() { Value::Null } else { ran.json() }
    }

    pub fn stop(&self, session: &str) -> Value {
        self.hook("claude", "Stop", session, json!({}))
    }

    fn everything(&self) -> String {
        self.sh("grep -r '' . ../home | cut -c1-300; ls -AR . ../home").stdout
    }
}

fn objection(lab: &Lab, tool: &str, input: Value) -> Option<String> {
    let answer = lab.hook("claude", "PreToolUse", "s", json!({"tool_name": tool, "tool_input": input}));
    answer["hookSpecificOutput"]["permissionDecisionReason"].as_str().map(str::to_owned)
}

#[test]
fn the_start_of_a_chat_gets_a_few_lines_on_the_queue() {
    let lab = Lab::new();
    let answer = lab.active("a", "").spec("b", "").hook("codex", "SessionStart", "s", json!({}));
    assert_holds(
        answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap(),
        "1 in inbox, 1 active, 0 in review.\nActive: a.",
    );
    assert_eq!(Lab::bare().hook("claude", "SessionStart", "s", json!({})), Value::Null);
}

#[test]
fn records_moves_and_changes_of_intent_are_refused_with_the_right_command() {
    let lab = Lab::new();
    lab.active("a", "").spec("b", "").sh("ln -s factory/events shortcut").ok();
    let spec = "factory/specs/active/a.md";
    let edit = |path: &str, old: &str, new: &str| {
        ("Edit", json!({"file_path": lab.repo.join(path), "old_string": old, "new_string": new}))
    };
    let write = |path: &str, content: &str| ("Write", json!({"file_path": path, "content": content}));
    let shell = |line: &str| ("Bash", json!({"command": line}));
    let patch = |body: &str| {
        ("apply_patch", json!({"command": format!("*** Begin Patch\n*** Update File: {spec}\n{body}\n*** End Patch")}))
    };
    for ((tool, input), expected) in [
        (edit(spec, "It works", "It compiles"), Some("loop-factory amend a")),
        (edit(spec, "'true'", "':'"), Some("(checks)")),
        (edit(spec, "# Review Notes", "# Review Notes\n\nA question."), None),
        (edit(spec, "- It works", "- [x] It works"), None),
        (edit("factory/specs/inbox/b.md", "It works", "It flies"), None),
        (write(spec, "nothing"), Some("intent")),
        (write("factory/specs/archive/2026/b.md", ""), Some("loop-factory archive b --accepted")),
        (write("src/../factory/reviews/a.accepted.json", "{}"), Some("its own records")),
        (write("shortcut/a.jsonl", ""), Some("its own records")),
        (write("src/factory/events/mod.rs", ""), None),
        (patch("@@\n-- It works.\n+- It compiles."), Some("(criteria)")),
        (patch("@@\n # Review Notes\n+A note."), None),
        (patch("*** Move to: factory/specs/review/a.md"), Some("loop-factory review a")),
        (shell("git mv factory/specs/inbox/b.md factory/specs/active/"), Some("loop-factory dispatch b --stage")),
        (shell("cd factory/specs && mv active/*.md archive"), Some("loop-factory archive ID --accepted")),
        (shell(&format!("rm {spec}")), Some("loop-factory withdraw a")),
        (shell("bash -lc 'rm -rf factory'"), Some("its own records")),
        (shell("echo {} >> factory/events/a.jsonl"), Some("its own records")),
        (shell("sed -i s/works/runs/ factory/specs/*/a.md"), Some("may change its intent")),
        (
            shell(&format!("apply_patch <<'P'\n*** Begin Patch\n*** Delete File: {spec}\n*** End Patch\nP")),
            Some("withdraw"),
        ),
        (shell(&format!("sed -n 1p {spec}; cp {spec} /tmp/x; cat factory/events/* > log; git add factory")), None),
        (shell(&format!("cat > notes.md <<END\nrm {spec}\nEND\nloop-factory review a")), None),
        (shell("mv factory/specs/inbox/b.md factory/specs/inbox/c.md"), None),
    ] {
        match (objection(&lab, tool, input.clone()), expected) {
            (Some(why), Some(expected)) => assert_holds(why, expected),
            (why, expected) => assert_eq!(why.as_deref(), expected, "{input}"),
        }
    }
    lab.edit(spec, "It works", "It compiles");
    assert_eq!(objection(&lab, "Edit", edit(spec, "It compiles", "It works").1), None);
}

#[test]
fn only_a_real_here_document_hides_the_lines_after_it() {
    let lab = Lab::new();
    lab.active("a", "");
    let is_refused = |script: &str| {
        let script = script.replace("MOVE", "mv factory/specs/active/a.md factory/specs/archive/");
        objection(&lab, "Bash", json!({"command": script})).is_some()
    };
    for opening in [
        "echo $((1 << n))",
        "echo \"$(( (1 + 2) << n ))\"",
        "((x = 1 << n))",
        "for ((i = 1 << n; i > 0; i--)); do :; done",
        "echo $[1 << n ]",
        "echo ${x:-<<n }",
        "echo '<<n' \"<<n\" \\<\\<n",
        "echo 'two\n<<n\nlines'",
        "true # isn't <<n",
        "cat <<<n",
        "cat <<< n",
        "cat <<END-OF\nit's text\nEND-OF",
        "cat <<A <<'B C'\nit's\nA\n\"text\nB C",
        "git commit -m \"$(cat <<'END'\n1) it's \"done\nEND\n)\"",
    ] {
        assert!(is_refused(&format!("{opening}\nMOVE\nn\n")), "{opening}");
    }
    for script in [
        "((cd .); MOVE)",
        "echo $(( $(MOVE) << 1 ))",
        "cat <<END\n$(MOVE)\nEND",
        "sh <<'END'\nMOVE\nEND",
        "a[1<<n]=1\nMOVE",
    ] {
        assert!(is_refused(script), "{script}");
    }
    for script in [
        "echo $((1 << n)); cat <<END\nMOVE\nEND",
        "cat <<-_1\n\tMOVE\n\t_1",
        "cat <<'END'\n$(MOVE)\n  END\nMOVE\nEND",
        "x=\"$(cat <<END\nMOVE\nEND\n)\"",
    ] {
        assert!(!is_refused(script), "{script}");
    }
}

#[test]
fn in_a_submodule_or_a_nested_repository_each_hook_acts_as_from_the_root() {
    for (folder, setup) in [
        ("lib/deep", "git -c protocol.file.allow=always submodule add -q ../library lib"),
        ("lib/inner/deep", "git clone -q ../library lib && git clone -q ../library lib/inner"),
        ("lib/deep", "true"),
    ] {
        let mut lab = Lab::new();
        lab.git("init -q ../library && git -C ../library commit -qm first --allow-empty");
        lab.sh(&format!("{setup} && mkdir -p {folder}")).ok();
        lab.spec("a", NEEDS_DONE).run("CLAUDE_CODE_SESSION_ID=one dispatch a --stage").ok();
        let taken_through_mcp = lab.spec("b", NEEDS_DONE).json("dispatch b --stage").to_string();
        lab.repo = lab.repo.join(folder);

        assert_holds(&lab.stop("one")["reason"], "reminder 1 of 3");
        assert_holds(lab.hook("claude", "SessionStart", "one", json!({})), "2 active");
        let event = json!({"tool_name": "mcp__factory__dispatch", "tool_response": taken_through_mcp});
        lab.hook("claude", "PostToolUse", "two", event);
        assert_eq!(lab.stop("two")["decision"], "block");

        let failing = json!({"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "no rule"});
        for _ in 0..12 {
            lab.hook("claude", "PostToolUseFailure", "one", failing.clone());
        }
        assert_eq!(lab.hook("claude", "PreToolUse", "one", failing)["continue"], false);
    }
}

#[test]
fn a_nested_factory_does_not_free_a_conversation_from_the_outer_one() {
    let mut lab = Lab::new();
    lab.sh("git init -q lib && cd lib && loop-factory init && git add -A && git commit -qm first").ok();
    lab.spec("a", NEEDS_DONE).run("CLAUDE_CODE_SESSION_ID=one dispatch a --stage").ok();
    lab.repo = lab.repo.join("lib");
    lab.spec("green", "").run("CLAUDE_CODE_SESSION_ID=one dispatch green --stage").ok();
    assert_eq!(lab.stop("one")["decision"], "block");
}

#[test]
fn the_reviewing_subagent_only_reads() {
    let lab = Lab::new();
    for (command, allowed) in [
        ("git diff | head; rg x src", true),
        ("touch x", false),
        ("cat a > b", false),
        ("echo $(rm x)", false),
        ("if [ -f a ]; then cat a; fi", true),
        ("cat 'a", false),
        ("$(echo rm) ls", false),
    ] {
        let event = json!({"tool_name": "Bash", "tool_input": {"command": command}, "agent_type": "spec-reviewer"});
        assert_eq!(lab.hook("codex", "PreToolUse", "s", event).is_null(), allowed, "{command}");
    }
}

#[test]
fn a_conversation_that_took_a_spec_is_sent_back_with_the_failure_three_times() {
    let lab = Lab::new();
    lab.spec("a", "verification: echo run >> $SHARED/checks; cat done")
        .run("CLAUDE_CODE_SESSION_ID=one dispatch a --stage")
        .ok();
    for _ in 0..3 {
        let answer = lab.stop("one");
        assert_eq!(answer["decision"], "block");
        assert_holds(&answer["reason"], "No such file");
    }
    assert_holds(&lab.stop("one")["systemMessage"], "not done");
    assert_eq!((lab.stop("one"), lab.shared("checks")), (Value::Null, "run\n".into()));

    lab.run("CLAUDE_CODE_SESSION_ID=one dispatch a --stage").ok();
    assert_eq!(lab.write("done", "").stop("one"), Value::Null);
    lab.edit("factory/specs/active/a.md", "It works", "It compiles");
    assert_holds(&lab.stop("one")["reason"], "intent was changed");
}

#[test]
fn another_conversation_an_empty_id_or_no_spec_is_never_held_and_nothing_is_written() {
    let lab = Lab::new();
    let untouched = |sessions: &[&str]| {
        let before = lab.everything();
        sessions.iter().for_each(|session| assert_eq!(lab.stop(session), Value::Null));
        assert_eq!(lab.everything(), before);
    };
    untouched(&["one", ""]);
    lab.spec("a", NEEDS_DONE).run("CLAUDE_CODE_SESSION_ID=one dispatch a --stage").ok();
    lab.spec("b", NEEDS_DONE).run("CLAUDE_CODE_SESSION_ID= CLAUDECODE=1 dispatch b --stage").ok();
    untouched(&["two", "", "../../config"]);
    assert_holds(&lab.stop("one")["reason"], "reminder 1 of 3");
    lab.run("CLAUDE_CODE_SESSION_ID=two dispatch a --stage").ok();
    assert_eq!((lab.stop("one"), &lab.stop("two")["decision"]), (Value::Null, &json!("block")));
}

#[test]
fn a_spec_taken_through_mcp_is_noticed_by_the_hook_in_a_linked_worktree_too() {
    let mut lab = Lab::new();
    lab.git("worktree add -q ../linked");
    lab.repo = lab.root.join("linked");
    let result = lab.spec("a", NEEDS_DONE).json("dispatch a --stage");
    lab.hook(
        "claude",
        "PostToolUse",
        "one",
        json!({"tool_name": "mcp__factory__dispatch", "tool_response": result.to_string()}),
    );
    assert_eq!(lab.stop("one")["decision"], "block");
}

#[test]
fn a_hook_that_fails_or_is_missing_never_blocks() {
    let lab = Lab::new();
    let never_blocks = |ran: Ran| assert_eq!((ran.code, ran.stdout.as_str()), (Some(1), ""), "{}", ran.stderr);
    for line in
        ["hook claude", "hook", "hook gemini", "hook claude --nope", "--nope hook codex", "-C /nowhere hook claude"]
    {
        never_blocks(lab.sh(&format!("echo not json | loop-factory {line}")));
    }
    lab.spec("a", NEEDS_DONE).run("CLAUDE_CODE_SESSION_ID=one dispatch a --stage").ok();
    never_blocks(
        lab.settings("broken")
            .sh(r#"echo '{"hook_event_name": "Stop", "session_id": "one"}' | loop-factory hook claude"#),
    );

    lab.run("adapters install claude").ok();
    let settings: Value = serde_json::from_str(&lab.read(".claude/settings.json")).unwrap();
    let installed = settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    lab.sh("rm ../bin/loop-factory").ok();
    assert_eq!(lab.sh(installed).ok().stderr, "");
    lab.script("../bin/loop-factory", "exit 2").sh(installed).ok();
}
