//! Queues as other tools and people leave them.

use serde_json::json;

use crate::grill::SIX_ANSWERS;
use crate::lab::{Lab, column, spec_text};

#[test]
fn a_file_keeps_its_name_and_its_status_key_as_it_moves() {
    let lab = Lab::new();
    let text = spec_text("TASK_1", "status: archived");
    lab.write("factory/specs/inbox/2026-06-25-001-task.md", &text);
    assert_eq!(lab.state("TASK_1"), "inbox");
    lab.run("dispatch 2026-06-25-001-task --stage").ok();
    lab.run("review TASK_1").ok();
    assert_eq!(lab.read("factory/specs/review/2026-06-25-001-task.md"), text);
}

#[test]
fn an_unknown_agent_s_spec_is_dispatched_only_if_configured_or_named() {
    let lab = Lab::new();
    lab.spec("a", "agent: devin").spec("b", "agent: devin");
    assert_eq!(column(&lab.json("scan"), "agent"), ["devin", "devin"]);
    lab.run("dispatch --agent claude --stage").ok().says("not configured").says("no spec is ready");
    lab.run("dispatch a --agent claude --stage").ok();
    lab.write("factory/factory.toml", "[agents.devin]\ncommand = ['touch', 'ran']").run("dispatch --execute").ok();
    assert!(lab.exists("ran") && lab.state("b") == "active");
}

#[test]
fn an_older_tool_s_queue_gives_warnings_at_most() {
    let lab = Lab::bare();
    lab.write("factory/specs/archive/flat.md", "# Flat\n")
        .write("factory/specs/archive/2025/nested.md", "---\nid: nested\n---\n");
    lab.write("factory/specs/archive/recorded.md", "---\nid: recorded\n---\n")
        .write("factory/specs/loose.md", spec_text("loose", ""));
    lab.write(
        "factory/reviews/recorded.accepted.json",
        r#"{"id": "recorded", "archived_at": "2026-01-01", "archived_path": "C:\\w\\factory\\specs\\archive\\recorded.md", "spec_sha256": "0"}"#,
    );
    lab.write("factory/specs/active/next.md", spec_text("next", "depends_on: [recorded, nested]"));
    for extra in [
        "specs/active/.gitkeep",
        "specs/active/README.md",
        "specs/active/notes/n.md",
        "specs/ideas/i.md",
        "specs/active/a.png",
        "runs/other.json",
    ] {
        lab.write(&format!("factory/{extra}"), "not ours");
    }
    assert_eq!(column(&lab.json("scan --all"), "id"), ["next", "flat", "nested", "recorded"]);
    assert_eq!(lab.json("show next")["blocked_by"], json!([]));
    assert_eq!(
        lab.findings(""),
        [
            "warning unrecorded-move active/next.md:1",
            "warning archived-without-record archive/flat.md:1",
            "warning stray-spec loose.md:1"
        ]
    );
    lab.run("check").ok().says("2 archived specs");
    lab.run("review next").ok();
}

#[test]
fn every_saved_form_reads_as_the_clean_file_and_is_written_back_in_that_form() {
    let utf16 =
        |text: &str, unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
    type Form<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Form; 8] = [
        &|text| text.into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        &|text| utf16(text, u16::to_be_bytes),
        &|text| format!("\n\n{text}").into(),
        &|text| text.replace("---\n", "---  \n").into(),
        &|text| text.trim_end().into(),
    ];
    let before = spec_text("a", "grill: required\nverification:\n  - test é = é");
    let mut clean = None;
    for form in forms {
        let lab = Lab::new();
        lab.write("factory/specs/inbox/a.md", form(&before)).run(&format!("grill a {SIX_ANSWERS}")).ok();
        lab.run("dispatch --stage").ok();
        let (shown, saved) = (lab.json("show a"), std::fs::read(lab.repo.join("factory/specs/active/a.md")).unwrap());
        let (clean_shown, clean_text) =
            clean.get_or_insert_with(|| (shown.clone(), String::from_utf8(saved.clone()).unwrap()));
        assert_eq!((&shown, saved), (&*clean_shown, form(clean_text)));
        lab.run("verify a").ok();
    }
}

#[test]
fn one_bad_spec_hides_no_other_and_its_id_stays_taken() {
    let lab = Lab::new();
    lab.spec("a", "").spec("c", "").write("factory/specs/inbox/file.md", spec_text("b", "assignee: [@x]"));
    let scan = lab.run("scan --json").ok().says("factory/specs/inbox/file.md:7").says(r#"assignee: "[@x]""#).json();
    assert_eq!(column(&scan, "id"), ["a", "c", "b"]);
    assert_eq!(column(&lab.json("dispatch --stage --limit 9")["dispatched"], "id"), ["a", "c"]);
    lab.run("new T --id b").exits(2).says("taken");
    lab.run("dispatch b").exits(2).says("file.md:7");
}

#[test]
fn grilling_and_moving_change_only_what_is_ours() {
    let lab = Lab::new();
    let before = spec_text(
        "a",
        "# a comment\nteam:   {lead: web}\nlinks:\n  docs:\n    - x\nsummary: >\n  folded\n  text\ngrill: required",
    );
    lab.write("factory/specs/inbox/a.md", &before).run(&format!("grill a {SIX_ANSWERS}")).ok();
    lab.run("dispatch --stage").ok();
    let gate = "# Grill Gate\n\n- Owner: Us\n- Problem: Slow\n- Out of scope: None\n- Review failure: Errors\n- Riskiest assumption: Load\n- Smallest acceptable: One\n\n";
    let expected = before.replace("required", "completed").replace("# Acceptance", &format!("{gate}# Acceptance"));
    assert_eq!(lab.read("factory/specs/active/a.md"), expected);
}

#[test]
fn ids_that_differ_only_in_case_are_an_error_that_names_both() {
    let lab = Lab::new();
    lab.spec("login", "").write("factory/specs/inbox/other.md", spec_text("Login", ""));
    assert_eq!(lab.findings(""), ["error duplicate-id inbox/login.md:2", "error duplicate-id inbox/other.md:2"]);
    assert_eq!(lab.json("scan --ready"), json!([]));
}

#[test]
fn the_nearest_factory_is_used_and_agent_and_checks_run_in_its_folder() {
    let lab = Lab::new();
    lab.write("apps/web/src/factory/mod.rs", "").run("-C apps/web init").ok();
    lab.write("apps/web/factory/specs/inbox/a.md", spec_text("a", "verification: test -f made && test -d src"));
    lab.run("-C apps/web/src dispatch --execute --agent-command 'touch made'").ok();
    assert_eq!(lab.json("-C apps/web/src review a")["changed_files"], json!(["apps/web/made"]));
    lab.run("-C apps/web/src archive a --accepted").ok();
    lab.run("-C apps/web check --strict --base HEAD").ok();
    assert_eq!(lab.json("scan --all"), json!([]));
}

#[test]
#[ignore = "needs the public corpus, named by LOOP_FACTORY_CORPUS"]
fn another_team_s_queue_works_as_it_is() {
    let corpus = std::env::var("LOOP_FACTORY_CORPUS").unwrap();
    let lab = Lab::bare();
    lab.sh(&format!("cp -R '{corpus}/queue/factory' . && chmod -R u+w . && git init -q")).ok();
    assert_eq!(column(&lab.commit().json("scan --all"), "id").len(), 17);
    lab.run("check").ok();
    lab.run("dispatch --agent codex --stage").ok();
    lab.run("review native-state-projections --agent codex").ok();
    let changes =
        lab.git("add -A && git diff --cached --name-status -M | sed 's/runs.[^.]*/runs\\/TIME/' | tr '\\t' ' '");
    insta::assert_snapshot!(changes, @r"
    A factory/events/native-state-projections.jsonl
    A factory/runs/TIME.native-state-projections.json
    A factory/runs/TIME.native-state-projections.json
    A factory/specs/review/.gitkeep
    R100 factory/specs/inbox/2026-06-25-001-native-state-projections.md factory/specs/review/2026-06-25-001-native-state-projections.md
    ");
}

#[test]
fn a_bad_agent_setting_and_an_unreadable_spec_are_named_with_their_lines() {
    let lab = Lab::new();
    lab.spec("a", "").write("factory/specs/inbox/notes.md", b"---\nid: invoice-export\n---\n\xff");
    lab.run("show invoice-export").exits(2).says("factory/specs/inbox/notes.md:4");
    lab.write("factory/factory.toml", "version = 1\nagent = \"../x\"\n");
    lab.run("dispatch a").exits(2).says("factory/factory.toml:2");
}
