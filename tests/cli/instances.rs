//! Loop definitions and their instances.

use proptest::prelude::*;
use serde_json::json;

use crate::lab::{Lab, Ran, column};

const RELEASE: &str = "id: release
states: [{id: draft}, {id: ready}, {id: out, isTerminal: true}, {id: lost, isTerminal: true, isError: true}]
initialState: draft
spawnableLoops: [release]
transitions:
  - id: approve
    signal: approved
    from: draft
    to: ready
    actors: [human, ai-agent, webhook]
    guards: GUARDS
  - {id: back, from: ready, to: draft, allowedActors: [human]}
  - {id: ship, from: ready, to: out, allowedActors: [system]}
  - {id: drop, from: draft, to: lost, allowedActors: [human]}
";

fn started(guards: &str) -> Lab {
    let lab = Lab::new();
    lab.write("factory/loops/r.yaml", RELEASE.replace("GUARDS", guards)).run("loops start release --id i").ok();
    lab
}

fn standing(lab: &Lab) -> String {
    let status = lab.json("loops status i");
    format!("{} {}", status["state"].as_str().unwrap(), status["status"].as_str().unwrap())
}

#[test]
fn validation_gives_each_fault_its_line() {
    let lab = Lab::bare();
    let source = RELEASE
        .replace("GUARDS", "[{id: magic, severity: hard}]")
        .replace("to: out", "to: gone")
        .replace("id: drop", "id: back");
    lab.write("a.yaml", source.replace("{id: ready}", "{id: ready}, {id: stuck}"))
        .write("b.yaml", RELEASE.replace("system", "robot").replace("GUARDS", "[]"));
    let report = lab.run("loops validate b.yaml a.yaml --json").exits(1).json();
    let found: Vec<String> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{}:{} {}", it["path"], it["line"], it["code"]).replace('"', ""))
        .collect();
    let expected = "b.yaml:13 bad-value,a.yaml:2 unreachable-state,a.yaml:2 dead-end,a.yaml:2 unreachable-state,a.yaml:11 unknown-guard,a.yaml:13 unknown-state,a.yaml:14 duplicate-id";
    assert_eq!(found.join(","), expected);
    for (key, typed) in [("guards", "gaurds"), ("isTerminal", "is_terminal")] {
        lab.write("c.yaml", RELEASE.replace("GUARDS", "[]").replace(key, typed))
            .run("loops validate c.yaml")
            .exits(1)
            .says(key);
    }
    lab.run("loops diagram spec-lifecycle").ok().says("s0 --> s1: dispatch");
}

#[test]
fn each_guard_blocks_until_it_is_met() {
    for (guard, refused, allowed) in [
        ("id: human-only", "--actor ai-agent", ""),
        ("id: evidence-required, parameters: {requiredFields: [a, b]}", "--evidence a=1", "--evidence a=1 b=2"),
        ("id: confidence-threshold", "--evidence confidence=0.69", "--evidence confidence=0.7"),
        ("id: signed, evaluatedBy: external", "--evidence signed=false", "--actor webhook --evidence signed=true"),
        ("id: built, parameters: {run: test -f $SHARED/ran || ! touch $SHARED/ran}", "", ""),
    ] {
        let lab = started(&format!("[{{severity: hard, {guard}}}, {{id: nice, severity: soft}}]"));
        lab.run(&format!("loops fire i approve {refused}")).exits(3);
        assert_eq!(standing(&lab), "draft active", "{guard}");
        lab.run(&format!("loops signal i approved {allowed}")).ok().says("[nice]");
        assert_eq!(standing(&lab), "ready active", "{guard}");
    }
    started("[{id: magic, severity: hard}]")
        .run("loops fire i approve --evidence magic=true")
        .exits(3)
        .says("nothing can evaluate");
    let lab = started("[{id: cooldown, severity: hard, parameters: {cooldownMs: 3600000}}]");
    let codes = ["approve", "back", "approve"].map(|name| lab.run(&format!("loops fire i {name}")).code.unwrap());
    assert_eq!(codes, [0, 0, 3]);
}

#[test]
fn an_instance_is_pinned_can_be_paused_and_is_reported() {
    let lab = started("[]");
    lab.sh("rm factory/loops/r.yaml").ok();
    lab.run("loops suspend i").ok();
    lab.run("loops fire i approve").exits(3).says("it is suspended");
    for line in ["resume i", "signal i unheard-of", "fire i approve"] {
        lab.run(&format!("loops {line}")).ok();
    }
    lab.run("loops fire i ship").exits(3).says("only system may");
    lab.run("loops fire i ship --actor system").ok();
    lab.run("loops cancel i").exits(3);
    assert_eq!(standing(&lab), "out completed");

    lab.write("r.yaml", RELEASE.replace("GUARDS", "[]")).run("loops start r.yaml --id child --parent i").ok();
    lab.write("o.yaml", lab.read("r.yaml").replace("id: release", "id: other"))
        .run("loops start o.yaml --parent i")
        .exits(3);
    assert_eq!(lab.json("loops fire child drop")["status"], "failed");
    let report = &lab.json("loops report")["definitions"][0];
    assert_eq!(
        (&report["outcomes"], &report["refusals"]),
        (&json!({"lost": 1, "out": 1}), &json!({"actor": 1, "spawnable-loops": 1, "status": 2}))
    );
    assert!(report["median_cycle_seconds"].as_f64() > Some(0.0));
}

#[test]
fn of_racing_transitions_one_wins_and_a_fork_waits_for_a_person() {
    let lab = started("[]");
    lab.commit().git("branch other");
    let racers: Vec<_> =
        ["approve", "drop"].repeat(4).iter().map(|name| lab.start(&format!("loops fire i {name}"))).collect();
    assert_eq!(racers.into_iter().map(Ran::of).filter(|ran| ran.code == Some(0)).count(), 1);

    lab.git("checkout -q -f other");
    lab.run("loops fire i approve").ok();
    let kept = column(&lab.json("loops trace i"), "id").pop().unwrap().to_owned();
    lab.commit().git("checkout -q main");
    lab.run("loops fire i drop").ok();
    lab.commit().git("merge -q other");
    lab.run("loops fire i back").exits(3).says("forked");
    lab.run(&format!("CI=1 loops keep i {kept}")).exits(3);
    lab.run(&format!("loops keep i {kept}")).ok();
    assert_eq!(standing(&lab), "ready active");
}

#[test]
fn a_team_adds_guards_to_the_spec_lifecycle_and_removes_none() {
    let lab = Lab::new();
    let guards = "[{id: human-only, severity: hard}, {id: checks-green, severity: soft}]";
    lab.write("factory/loops/spec-lifecycle.yaml", format!("transitions:\n  - id: archive\n    guards: {guards}\n"));
    lab.active("a", "verification: test -f done").run("archive a --accepted").exits(3).says("checks-green");
    lab.write("done", "").run("CI=1 archive a --accepted").exits(3).says("human-only");
    lab.run("archive a --accepted").ok();
    lab.run("check --strict").ok();
    lab.write("factory/loops/spec-lifecycle.yaml", "transitions:\n  - id: archiv\n")
        .run("check")
        .exits(1)
        .says("spec-lifecycle.yaml:2");
}

#[test]
fn a_catalog_loop_runs_until_its_check_passes_or_its_cap_is_reached() {
    let lab = Lab::new();
    let catalog = "id: tidy\ntitle: Tidy up\ntrigger: manual\nmax_iterations: 2\ncheck: grep 2 n\nexit_condition: It is tidy.\nfirst_step: Look around.\n";
    lab.write("factory/loops/tidy.yaml", catalog);
    assert_eq!(
        lab.run(&format!("loops run tidy --json {}", lab.agent("echo $N > n"))).ends("proven", 0)["iterations"],
        2
    );
    assert!(lab.shared("loop-tidy.1").contains("Look around."));
    assert_eq!(
        lab.run(&format!("loops run tidy --json {}", lab.agent("echo x >> n"))).ends("budget", 5)["iterations"],
        2
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]
    #[test]
    fn replay_equals_the_live_state_and_no_forbidden_actor_or_failed_hard_guard_moves_it(
        transitions in prop::collection::vec((0..3_usize, 0..4_usize, any::<[bool; 2]>(), 0..3_usize), 6),
        acts in prop::collection::vec((0..6_usize, 0..2_usize, any::<bool>()), 25),
    ) {
        const ACTORS: [&str; 2] = ["human", "ai-agent"];
        let described = transitions.iter().enumerate().map(|(number, (from, to, allowed, guard))| {
            let actors: Vec<&str> = ACTORS.into_iter().zip(allowed).filter(|(_, allowed)| **allowed).map(|(actor, _)| actor).collect();
            let guards: Vec<_> = ["soft", "hard"].get(*guard).map(|severity| json!({"id": "g", "severity": severity, "evaluatedBy": "external"})).into_iter().collect();
            json!({"id": format!("t{number}"), "from": format!("s{from}"), "to": format!("s{to}"), "actors": actors, "guards": guards})
        });
        let states: Vec<_> = (0..4).map(|number| json!({"id": format!("s{number}"), "isTerminal": number == 3})).collect();
        let lab = Lab::new();
        lab.write("d.json", json!({"id": "d", "initialState": "s0", "states": states, "transitions": described.collect::<Vec<_>>()}).to_string());
        lab.run("loops start d.json --id i").ok();
        let mut state = 0;
        for (number, actor, confirmed) in acts {
            let (from, to, allowed, guard) = transitions[number];
            let moves = from == state && allowed[actor] && (guard != 1 || confirmed);
            state = if moves { to } else { state };
            let live = lab.run(&format!("loops fire i t{number} --json --actor {} --evidence g={confirmed}", ACTORS[actor])).exits(if moves { 0 } else { 3 }).json();
            let replayed = lab.json("loops status i");
            prop_assert_eq!(&replayed["state"], &json!(format!("s{state}")));
            prop_assert!(!moves || live == replayed);
        }
    }
}

#[test]
#[ignore = "needs the public corpus"]
fn another_team_s_definitions_validate_and_procurement_settles() {
    let (lab, corpus) = (Lab::new(), std::env::var("LOOP_FACTORY_CORPUS").unwrap());
    lab.sh(&format!("loop-factory loops validate {corpus}/loop-engine/*.yaml")).ok();
    lab.run(&format!("loops start {corpus}/loop-engine/procurement.yaml --id i")).ok();
    for (act, exit) in [
        ("confirm_po", 3),
        ("confirm_po --evidence approval_obtained=true", 0),
        ("schedule_receipt", 0),
        ("receive_goods --actor ai-agent", 3),
        ("receive_goods", 0),
        ("match_invoice --actor ai-agent --evidence approval_obtained=true", 0),
        ("settle --actor system", 0),
    ] {
        lab.run(&format!("loops fire i {act}")).exits(exit);
    }
    assert_eq!(standing(&lab), "SETTLED completed");
}
