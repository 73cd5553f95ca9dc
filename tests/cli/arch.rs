//! The map: validation, diagrams, sync and the scheduler.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use serde_json::{Value, json};

use crate::lab::{Lab, Ran, column, eventually};
use crate::run_lab::assert_holds;

fn with_loop(trigger: &str) -> Lab {
    let lab = Lab::new();
    let each = format!(
        "{{id: a, name: \"<b>A</b>\", owner: us, trigger: {trigger}, observe: [s], act: [s], prompt: 'Look {{{{ here }}}}', model: m, tools: [Read, Bash(git *)]}}"
    );
    lab.write(
        "factory/architecture.yaml",
        format!("id: m\nsystems: [{{id: s, repository: 'https://example.invalid/r'}}]\nloops: [{each}]\n"),
    );
    lab
}

/// The occasions of the firings at that time.
fn fired(lab: &Lab, flags: &str, script: &str) -> String {
    column(&lab.json(&format!("arch schedule --exec {flags} {}", lab.agent(script)))["firings"], "occasion").join(" ")
}

#[test]
fn lint_finds_each_kind_of_fault_and_a_new_map_has_none_but_owners() {
    let lab = Lab::new();
    lab.run("arch init").ok();
    assert_eq!(column(&lab.json("arch lint")["findings"], "code"), ["no-owner"; 2]);
    let map = "id: m\nsystems:\n- id: x\n- id: y\n- id: idle\nloops:\n- {id: a, owner: us, observe: [x], act: [y], prompt: p, trigger: '61 * * * *'}\n\
        - {id: b, owner: us, observe: [y, z], act: [x, y], instructions: p}\n";
    lab.write("m.yaml", map).run("arch validate m.yaml").ok();
    let report = lab.run("arch lint m.yaml --json").exits(1).json();
    assert_eq!(
        column(&report["findings"], "code"),
        ["unused-system", "bad-trigger", "feedback", "unknown-system", "shared-write"]
    );
    lab.edit("m.yaml", "- id: y", "- id: 12").run("arch validate m.yaml").exits(1).says("m.yaml:4");
}

#[test]
fn diagrams_keep_text_as_text_and_fetch_nothing_unasked() {
    let lab = with_loop("manual");
    lab.run("arch diagram").ok().says("l0([\"#60;b#62;A#60;#47;b#62;\"])").says("s0 -.-> l0");
    let page = lab.run("arch diagram --format html").ok().stdout;
    assert!(page.contains("&lt;b&gt;A") && !page.contains("<b>") && !page.contains("https:"));
    lab.run("arch diagram --format html --favicons").says("favicon.ico");
}

#[test]
fn sync_writes_each_form_notices_drift_and_removes_what_the_map_dropped() {
    let lab = with_loop("['0 6 * * 1', pull_request.merged, '2030-01-01T00:00:00Z', manual]");
    lab.run("arch sync --check").exits(1);
    lab.run("arch sync").ok();
    lab.run("arch sync --check").ok();
    assert_holds(lab.read(".claude/commands/loop-a.md"), "Bash(git *)\"\n---\n\nLook {{ here }}\n");
    let routine: Value = serde_json::from_str(&lab.read(".claude/routines/a.json")).unwrap();
    assert_eq!(column(&routine["triggers"], "type"), ["schedule", "event", "once", "manual"]);
    assert_eq!(routine["repositories"], json!(["https://example.invalid/r"]));
    assert_holds(lab.read(".github/workflows/arch-a.yml"), "- closed");

    lab.edit(".agents/skills/arch-a/SKILL.md", "Look", "Mine").run("arch sync --check").exits(1);
    lab.edit("factory/architecture.yaml", "id: a", "id: b").run("arch sync").ok();
    assert_eq!(lab.git("ls-files -o | grep -E '[-/]a[./]'"), ".agents/skills/arch-a/SKILL.md");
}

#[test]
#[ignore = "needs actionlint and skills-ref"]
fn synced_workflows_and_skills_pass_their_linters() {
    for trigger in
        ["['*/15 * * * *', push, pull_request.opened, pull_request.merged]", "pull_request.merged", "'0 6 * * MON'"]
    {
        let lab = with_loop(trigger);
        lab.tools("actionlint agentskills").run("arch sync").ok();
        lab.sh("actionlint .github/workflows/arch-a.yml && agentskills validate .agents/skills/arch-a").ok();
    }
}

#[test]
fn a_time_fires_once_a_missed_one_once_more_and_a_dry_run_never() {
    let lab = with_loop("['0 * * * *', '2026-05-01T12:30:00Z', push]");
    lab.run("arch schedule --now 2026-05-01T10:00:10Z").ok().says("due a");
    let at = |time: &str| fired(&lab, &format!("--now 2026-05-01T{time}Z"), "");
    let times = ["10:00:10", "10:00:50", "10:59:00", "12:10:00", "12:40:00", "11:00:00", "12:41:00"].map(at);
    assert_eq!(times, ["2026-05-01T10:00:00Z", "", "", "2026-05-01T12:00:00Z", "2026-05-01T12:30:00Z", "", ""]);
    assert_eq!(
        ["push --delivery 1", "push --delivery 1", "pull_request.opened --delivery 2"].map(|event| fired(
            &lab,
            &format!("--event {event}"),
            ""
        )),
        ["push 1", "", ""]
    );
    assert_eq!(
        (lab.calls().len(), lab.git("branch --list 'loop*'"), lab.workspaces()),
        (4, String::new(), String::new())
    );
}

#[test]
fn a_skipped_local_time_fires_as_the_clocks_change_and_a_repeated_one_fires_once() {
    for (day, expected) in [("2026-03-29", ["", "", "T01:00:00Z", ""]), ("2026-10-25", ["", "T00:30:00Z", "", ""])] {
        let lab = with_loop("'30 2 * * *'");
        let at = |time: &str| fired(&lab, &format!("--tz Europe/Berlin --now {day}T{time}:00Z"), "").replace(day, "");
        assert_eq!(["00:00", "00:30", "01:00", "01:30"].map(at), expected);
    }
}

#[test]
fn a_firing_never_overlaps_itself_and_is_not_repeated_after_a_kill_or_by_a_second_scheduler() {
    let lab = with_loop("'* * * * *'");
    let line = |minute: u32, script: &str| {
        format!("arch schedule --exec --json --now 2026-05-01T10:0{minute}:00Z {}", lab.agent(script))
    };
    let child = lab.start(&line(0, "touch $SHARED/there; sleep 641"));
    eventually("it fired", || lab.exists("../shared/there"));
    assert_eq!(lab.json(&line(1, "sleep 641").replace("--json", ""))["firings"][0]["status"], "busy");
    lab.signal(&child, "KILL");
    Ran::of(child);
    eventually("its agent ended", || !lab.is_running("sleep 641"));
    assert_eq!((fired(&lab, "--now 2026-05-01T10:00:30Z", ""), lab.calls().len()), (String::new(), 1));

    let both = line(2, "");
    for child in [lab.start(&both), lab.start(&both)] {
        Ran::of(child).ok();
    }
    assert_eq!(lab.calls().len(), 2);
}

#[test]
fn a_firing_s_change_goes_on_a_branch_and_its_spec_waits_for_the_grill() {
    let lab = with_loop("manual");
    let script = r#"touch found factory/sneaked; echo '{"title": "Mend it", "criteria": ["It is mended"]}' > $LOOP_FACTORY_SPECS"#;
    let fire = || lab.json(&format!("arch fire a {}", lab.agent(script)))["firings"][0].clone();
    let firing = fire();
    assert_eq!(lab.git(&format!("diff --name-only HEAD {}", firing["branch"])), "found");
    assert_eq!(
        (&firing["specs"], &lab.json("show mend-it")["grilled"], &fire()["specs"]),
        (&json!(["mend-it"]), &json!(false), &json!([]))
    );
    lab.run(&format!("arch fire a --max-minutes 0.02 {}", lab.agent("sleep 642"))).exits(5);
}

#[test]
#[ignore = "needs the public corpus and python3-jsonschema"]
fn another_team_s_maps_load_and_their_schema_agrees_on_generated_documents() {
    let (lab, corpus) = (Lab::bare(), std::env::var("LOOP_FACTORY_CORPUS").unwrap() + "/loop-architecture");
    lab.sh(&format!("for map in {corpus}/*.yaml; do loop-factory arch lint $map || exit 1; done")).ok();
    let sound = json!({"id": "m", "name": "M", "systems": [{"id": "s", "url": "u"}], "loops": [{"id": "l", "observe": ["s"], "act": ["s"], "prompt": "p", "tools": []}]});
    let values = json!([null, "text", "a-1", "12", "-a", "Up", "", 7, 1.5, true, [], ["x"], [1], [null], {}, [{"id": "z"}], [{}], "REMOVE", "REMOVE"]);
    let keys = [
        "id",
        "name",
        "systems",
        "loops",
        "url",
        "connector",
        "owner",
        "trigger",
        "observe",
        "act",
        "prompt",
        "model",
        "tools",
        "extra",
    ];
    let places = ["", "/systems/0", "/loops/0", "/loops/0"];
    let edits = prop::collection::vec(
        (
            prop::sample::select(places.to_vec()),
            prop::sample::select(keys.to_vec()),
            prop::sample::select(values.as_array().unwrap().clone()),
        ),
        1..3,
    );
    let (mut runner, mut ours) = (proptest::test_runner::TestRunner::deterministic(), String::new());
    for number in 0..600 {
        let mut document = sound.clone();
        for (place, key, value) in edits.new_tree(&mut runner).unwrap().current().into_iter().take(1 + number % 4 / 3) {
            let Some(object) = document.pointer_mut(place).and_then(Value::as_object_mut) else { continue };
            let _ = if value == "REMOVE" { object.remove(key) } else { object.insert(key.into(), value) };
        }
        ours += if lab
            .write(&format!("{number}.json"), document.to_string())
            .run(&format!("arch validate {number}.json"))
            .code
            == Some(0)
        {
            "1"
        } else {
            "0"
        };
    }
    let judge = format!(
        "import json, jsonschema\nv = jsonschema.Draft202012Validator(json.load(open('{corpus}/schema.json')))\nfor n in range(600): print(int(v.is_valid(json.load(open(f'{{n}}.json')))), end='')"
    );
    assert_eq!(ours, lab.write("judge.py", judge).sh("/usr/bin/python3 judge.py").ok().stdout);
    assert!((60..540).contains(&ours.matches('1').count()), "both kinds must be well represented");
}
