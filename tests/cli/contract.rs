//! What holds for every command: names, JSON, streams and exit codes.

use crate::lab::{BINARY, Lab, Ran, column, spec_text};

#[test]
fn a_spec_is_named_by_id_stem_path_or_unique_prefix() {
    let lab = Lab::new();
    lab.write("factory/specs/inbox/001-login.md", spec_text("add-login", "")).spec("add-logout", "");
    for name in ["add-login", "001-login", "001-login.md", "factory/specs/inbox/001-login.md", "add-logi", "ADD-LOGIN"]
    {
        assert_eq!(lab.json(&format!("show {name}"))["id"], "add-login");
    }
    assert_eq!(lab.json("-C factory/specs show inbox/001-login.md")["id"], "add-login");
    lab.run("show add").exits(2).says("matches 2 specs");
    lab.run("show ad-login").exits(2).says("did you mean `add-login`?");
}

#[test]
fn scan_json_has_the_promised_keys_and_its_filters_combine() {
    let lab = Lab::new();
    lab.spec("a", "note: Needle")
        .spec("b", "depends_on: [a]\nnote: needle")
        .active("c", "")
        .run("archive c --accepted")
        .ok();
    let rows = lab.json("scan");
    let keys: Vec<&str> = rows[0].as_object().unwrap().keys().map(String::as_str).take(9).collect();
    assert_eq!(keys.join(" "), "id title state path agent risk grilled ready blocked_by");
    for (flags, ids) in [
        ("", "a b"),
        ("--all", "a b c"),
        ("--state archive", "c"),
        ("--grep NEEDLE", "a b"),
        ("--grep needle --ready", "a"),
    ] {
        assert_eq!(column(&lab.json(&format!("scan {flags}")), "id").join(" "), ids);
    }
}

#[test]
fn under_json_every_error_is_one_document() {
    let lab = Lab::new();
    lab.spec("a", "");
    for (line, exit, code) in [
        ("show nothing", 2, "no-such-spec"),
        ("review a", 3, "wrong-state"),
        ("scan --bogus", 2, "usage"),
        ("dispatch --limit 0", 2, "usage"),
    ] {
        let error = &lab.run(&format!("{line} --json")).exits(exit).json()["error"];
        assert_eq!(error["code"], code);
        assert!(error["message"] != "" && error["hint"] != "");
    }
}

#[test]
fn commands_that_only_read_need_no_git_and_write_nothing() {
    let lab = Lab::new();
    lab.active("a", "").commit().git("clean -qdfX");
    for line in ["scan --all", "show a", "log a", "check", "loops list", "grill a --next", ""] {
        lab.run(&format!("PATH=/nowhere {line}")).ok().says("next:");
    }
    assert_eq!(lab.git("status --porcelain --ignored"), "");
    assert!(!lab.exists("../home/.local"));
}

#[test]
fn with_no_arguments_it_names_the_next_thing_to_do() {
    Lab::bare().run("").ok().says("loop-factory init");
    let lab = Lab::new();
    lab.run("").ok().says("loop-factory new");
    lab.spec("a", "grill: required").run("").says("loop-factory grill a");
    lab.active("b", "").run("").says("loop-factory prove b");
}

#[test]
fn a_title_cannot_drive_the_terminal_and_a_closed_pipe_is_no_error() {
    let lab = Lab::new();
    lab.write("factory/specs/inbox/a.md", "---\ntitle: \"x\\e[2Jy\\e]0;t\\a\"\n---\n");
    assert!(!lab.run("CLICOLOR_FORCE=1 scan").says("xy").stdout.contains("[2J"));
    assert!(!lab.run("scan").stdout.contains('\x1b'));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = Ran::of(lab.command(BINARY).args(["scan", "--json"]).stdout(writer).spawn().unwrap());
    assert_eq!(ran.ok().stderr, "");
}

#[test]
fn completions_and_help_work_anywhere() {
    let lab = Lab::bare();
    for shell in ["bash", "zsh", "fish"] {
        lab.run(&format!("completions {shell}")).ok().says("backprop");
    }
    lab.run("archive --help").ok().says("Example:");
}

#[test]
fn the_demo_catches_a_false_claim_and_leaves_nothing_behind() {
    let lab = Lab::bare();
    let temp = lab.repo.display();
    let ran = lab.run(&format!("CLAUDECODE=1 TMPDIR={temp} demo")).ok();
    let ran =
        ran.says("[scripted agent] Done!").says("got 'hello,-world!'").says("archived clean-slugs").says("demo passed");
    ran.says("unproven: green, but its own tests do not hold its code").says("shorten.sh:1:");
    assert_eq!(lab.sh("ls -A . ../home").stdout.replace('\n', " "), ".:  ../home: .config .gitconfig ");
}

#[test]
fn the_smaller_commands_each_print_one_document_under_json() {
    let lab = Lab::new();
    lab.write("factory/loops/d.yaml", "id: d\ninitialState: a\nstates: [{id: a}, {id: b}]\ntransitions: [{id: go, from: a, to: b, allowedActors: [human]}]");
    lab.settings("regression = 'true'").commit().spec("a", "verification: test -f done").active("b", "");
    let run = lab.run_with("a", "touch done; echo 'Be brief.' > $LOOP_FACTORY_LESSONS").ends("proven", 0);
    let lines = format!(
        "; runs; runs logs; --json try a -- sh -c :; memory; memory reject {}; amend b --reason R; review b; reject b --reason R; withdraw b --reason R; \
         adapters install codex; adapters uninstall codex; arch init; arch validate; arch diagram; arch sync; loops diagram d; \
         loops prompt docs-drift; loops start d --id i; loops suspend i; loops resume i; loops signal i go; loops cancel i; loops report; \
         breaker check --run-id r --tool t; breaker report; breaker reset r; breaker key; doctor; baseline; completions bash; man ../man; demo",
        run["lessons"][0]
    );
    for line in lines.split(';') {
        assert!(lab.json(line).as_object().is_some_and(|keys| !keys.is_empty()), "{line}");
    }
    lab.run("schema runs-lst").exits(2).says("`runs-list`");
}
