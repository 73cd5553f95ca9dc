//! Secrets and terminal escapes, at every place where text leaves the program.

use std::path::Path;

use serde_json::{Value, json};

use crate::lab::{Lab, Ran};
use crate::loopback;
use crate::mock_github::MockGithub;
use crate::run_lab::{NEEDS_DONE, assert_holds};
use crate::serve::Served;

const PASSWORD: &str = "Tr0ub4dor_and_3";
const ENV_FILE: &str = "MYSQL_PWD=Tr0ub4dor_and_3 # ours\nDATABASE_URL=postgres://app:Qu1ncy%21Adams@db/shop\n\
    SMTP_PASS='Z3bra\"cross\\ing'\nUSE_AUTH=true\nAUTH_MODE=staging-only\nDB_PASSWORD=test\nADMIN_PASSWORD=review\n";
/// The start of each secret in [`ENV_FILE`].
const STARTS: [&str; 3] = ["Tr0ub", "Qu1nc", "Z3bra"];

/// A project whose ignored `.env` is copied into workspaces.
fn with_env_file() -> Lab {
    let lab = Lab::new();
    lab.write(".gitignore", ".env\n").settings("copy = ['.env']").commit().write(".env", ENV_FILE);
    lab
}

/// Puts a `claude` on the PATH that reports these calls of its shell, and then runs the script.
fn claude_calling(lab: &Lab, commands: &[&str], script: &str) {
    let mut stream = String::new();
    for (id, command) in commands.iter().enumerate() {
        let call = json!({"type": "tool_use", "id": id.to_string(), "name": "Bash", "input": {"command": command}});
        stream += &format!("{}\n", json!({"type": "assistant", "message": {"id": "m", "content": [call]}}));
    }
    stream += &json!({"type": "result", "subtype": "success", "result": "Done."}).to_string();
    lab.script("../bin/claude", &format!("{script}\ncat <<'END'\n{stream}\nEND"));
}

fn printed(ran: &Ran) -> String {
    format!("{}{}", ran.stdout, ran.stderr)
}

#[track_caller]
fn assert_masked(text: impl ToString) {
    let text = text.to_string();
    assert_holds(&text, "masked");
    assert!(!STARTS.iter().any(|start| text.contains(start)), "a secret is in:\n{text}");
}

/// All that the factory keeps, but for the specs.
fn kept(lab: &Lab) -> String {
    lab.sh("grep -ras '' factory .git/loop-factory --exclude-dir=specs").stdout
}

#[test]
fn a_copied_password_in_a_tool_call_is_masked_in_progress_logs_and_records() {
    let cut_through = format!("echo {} {PASSWORD}", "x".repeat(145));
    let calls = [
        &format!("mysql -p{PASSWORD}"),
        "psql postgres://app:Qu1ncy%21Adams@db/shop; echo Qu1ncy!Adams",
        r#"mail Z3bra"cross\ing '{"pass": "Z3bra\"cross\\ing"}'"#,
        &cut_through,
        "make test true staging-only review",
    ];
    for flags in ["", "--json", "--verbose"] {
        let lab = with_env_file();
        claude_calling(lab.spec("a", NEEDS_DONE), &calls, "touch done");
        let ran = lab.run(&format!("run a {flags}")).ok().says("mysql -p[masked]").says("true staging-only review");
        assert_masked(printed(&ran));
        assert_masked(lab.run("runs logs a").ok().stdout);
        assert_masked(kept(&lab));
        assert_eq!(lab.state("a"), "review");
    }
}

#[test]
fn what_a_check_or_an_agent_says_is_masked_in_results_prompts_and_notices() {
    let lab = with_env_file();
    lab.policy(r#"notify = 'echo "$LOOP_FACTORY_MESSAGE" >> $SHARED/told'"#, "");
    lab.spec("a", "verification: cat .env; false");
    let ran = lab.run_with("a", "touch $N; test $N = 1 || cat .env > $LOOP_FACTORY_QUESTION");
    assert_masked(printed(&ran));
    ran.ends("needs-human", 3);
    for text in [lab.shared("a.2"), lab.shared("told"), kept(&lab), lab.json("show a").to_string()] {
        assert_masked(text);
    }
    // A check in the user's own checkout reads the same file.
    assert_masked(printed(&lab.active("b", "verification: cat .env; false").run("verify b").exits(1)));
    assert_masked(kept(&lab));
}

#[test]
fn a_secret_in_a_spec_is_masked_at_every_door_and_stays_in_its_file() {
    let lab = with_env_file();
    let path = "factory/specs/active/a.md";
    lab.spec("a", &format!("verification: false {PASSWORD}"));
    lab.edit("factory/specs/inbox/a.md", "Title of a", &format!("{} {PASSWORD}", "x".repeat(70)));
    lab.edit("factory/specs/inbox/a.md", "It works.", "It takes Z3bra\"cross\\ing.");
    let text = lab.read("factory/specs/inbox/a.md");
    lab.run("CLAUDE_CODE_SESSION_ID=one dispatch a --stage").ok();
    assert_masked(lab.read("factory/prompts/a.implement.claude.md"));
    for line in ["scan", "show a", "board", "verify a", &format!("show {PASSWORD}")] {
        assert_masked(printed(&lab.run(line)));
        assert_masked(lab.run(&format!("{line} --json")).json());
    }
    assert_masked(lab.stop("one"));

    let served = Served::start(&lab, "");
    for route in ["/api/board", "/api/board/specs/a"] {
        let answer = loopback::call(&served.url, "GET", route, "", "");
        assert_masked(serde_json::from_str::<Value>(&answer.body).unwrap());
    }

    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "show", "arguments": {"id": "a"}}}),
    ];
    lab.write("../messages", messages.map(|message| format!("{message}\n")).concat());
    let until_answered = "for n in $(yes | head -n 600); do grep -qs criteria ../answers && break; sleep 0.1; done";
    lab.sh(&format!("(cat ../messages; {until_answered}) | loop-factory mcp > ../answers")).ok();
    assert_masked(lab.read("../answers"));
    assert_eq!(lab.read(path), text);
}

#[test]
#[ignore = "needs tmux"]
fn the_terminal_board_masks_a_secret() {
    let lab = with_env_file();
    lab.spec("a", "").edit("factory/specs/inbox/a.md", "Title of a", &format!("Use {PASSWORD}"));
    assert_masked(lab.terminal("-x 120 -y 24", "loop-factory board").shows("Use ").screen());
}

#[test]
fn a_commit_message_has_no_secret_and_no_escape_and_the_code_and_signatures_are_whole() {
    let lab = with_env_file();
    lab.spec("a", &format!("verification: grep -q {PASSWORD} done"));
    lab.edit("factory/specs/inbox/a.md", "Title of a", &format!(r#""Use \e[31m{PASSWORD}\a\u009b now\e]0;x""#));
    lab.edit("factory/specs/inbox/a.md", "It works.", "It \u{1b}[2Jworks\u{202e}.");
    let ran = lab.run_with("a", &format!("echo {PASSWORD} > done"));
    let shown = [printed(&ran), printed(&lab.run("show a")), printed(&lab.run("show a --json"))].concat();
    assert!(!shown.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{shown:?}");
    assert_masked(lab.run("diff a").ok().stdout);

    lab.run("archive a --accepted").ok();
    assert_holds(lab.git("log -1 --format=%B"), "Use [masked] now\n\n- It works.\n\nSpec: a\nProof: base-red");
    assert_eq!(lab.git("show HEAD:done"), PASSWORD);
    lab.run("check --strict --base HEAD~").ok();
}

#[test]
fn a_pull_request_has_no_secret_even_where_markdown_escapes_it() {
    let lab = with_env_file();
    lab.spec("a", NEEDS_DONE).edit("factory/specs/inbox/a.md", "Title of a", &format!("Use {PASSWORD}"));
    lab.edit("factory/specs/inbox/a.md", "It works.", &format!("It takes {PASSWORD}."));
    let (lab, github) = MockGithub::behind(lab);
    lab.run_with("a --publish", "touch done").ends("proven", 0);
    let pull = &github.state().pulls[0];
    assert_masked(&pull["title"]);
    assert_masked(&pull["body"]);
}

#[test]
fn a_copied_key_file_and_a_copied_folder_are_learnt_too() {
    let lab = Lab::new();
    lab.settings("copy = ['master.key', 'config']").write("master.key", "Qu1ncyAdams\n");
    lab.write("config/.env.local", ENV_FILE).active("a", "verification: cat master.key config/.env.local; false");
    assert_masked(printed(&lab.run("verify a").exits(1)));
}

/// So that no new call site can print past the mask.
#[test]
fn only_the_console_and_a_few_others_reach_the_standard_streams() {
    let allowed = [
        "ui/cli/console.rs",
        "host/verbose.rs",
        "ui/serve/history_writer.rs",
        // Help, and a usage error that repeats only what was typed.
        "ui/cli/mod.rs",
        // It draws spans that `tui/style.rs` has masked.
        "ui/tui/mod.rs",
        // These ask whether there is a terminal, or hand it to a library or to the user's own command.
        "ui/cli/board.rs",
        "ui/cli/progress.rs",
        "ui/cli/trial.rs",
        "ui/cli/typing.rs",
        "host/process.rs",
        // What these write is read by the factory that started them.
        "host/supervisor/mod.rs",
        "host/sandbox/inside.rs",
    ];
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for entry in walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap) {
        let name = entry.path().strip_prefix(&source).unwrap().to_str().unwrap();
        if name.ends_with(".rs") && !allowed.contains(&name) {
            let code = std::fs::read_to_string(entry.path()).unwrap();
            let found =
                ["stdout()", "stderr()", "print!", "println!", "dbg!"].into_iter().find(|way| code.contains(way));
            assert_eq!(found, None, "{name} must print through the console");
        }
    }
}

#[test]
fn a_secret_in_a_reason_or_in_a_file_s_name_reaches_no_record_and_no_remote() {
    let lab = with_env_file();
    lab.spec("a", NEEDS_DONE).with_remote();
    for (work, why) in
        [(format!("touch done {PASSWORD}"), "its name holds"), ("rm Tr0*; cp .env done".into(), "it holds")]
    {
        let run = lab.run_with("a --publish", &work).ends("proven", 3);
        assert_holds(&run["reason"], why);
        assert_eq!(lab.on_remote("branch --list 'loop*'"), "");
        lab.run(&format!("reject a --reason 'You wrote {PASSWORD}'")).ok();
        assert_masked(kept(&lab));
    }
}
