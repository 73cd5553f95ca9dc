//! The two promises, held against each folder of `tests/frozen`: what a release printed, and what it stored.
//!
//! `FREEZE=0.3.0 cargo test frozen` adds a folder. One that exists is never edited.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::grill::SIX_ANSWERS;
use crate::lab::{Lab, note_document};
use crate::plan_lab;

const QUESTIONS: [&str; 27] = [
    "scan --all",
    "scan --format matrix",
    "show shipped",
    "show waiting",
    "show asks",
    "log shipped",
    "log by-hand",
    "grill asks --next",
    "check --strict",
    "diff waiting",
    "drift",
    "why shipped.txt",
    "stats",
    "runs list",
    "memory list",
    "loops status one",
    "breaker status stuck",
    "archive idea --accepted",
    "show nothing",
    "drop --list",
    "show unwanted",
    "show renamed",
    "log renamed",
    "show undone",
    "log undone",
    "show attached",
    "plan add-double-half-and --next",
];
/// Wording, and what depends on the day.
const FREE: [&str; 5] = ["message", "hint", "advice", "weekly", "workspace"];
const SETTINGS: &str = "version = 1
agent = 'planner'
lint = ['true']
commit = { convention = 'conventional', line_length = 72, hook = 'true', message_check = 'test -s \"$1\"' }
publish = { branch = 'feat/{id}' }
budget = { iterations = 3 }
memory = { days = 60000 }
agents.planner.command = ['false']
";
/// Stands for the lab's folder.
const ROOT: &str = "/ROOT";

fn shelf() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen")
}

fn releases() -> Vec<PathBuf> {
    let new = std::env::var_os("FREEZE").map(|version| shelf().join(version));
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| new.iter().filter(|folder| !folder.exists()).for_each(|folder| freeze(folder)));
    let all: Vec<PathBuf> =
        shelf().read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    assert!(!all.is_empty());
    all
}

/// Each command, flag and listed value in the help.
fn flags(lab: &Lab, command: &str, found: &mut BTreeSet<String>) {
    let (help, mut is_command, mut flag) = (lab.run(&format!("{command} -h")).ok().stdout, false, String::new());
    for line in help.replace("\n          ", " ").lines() {
        is_command = line.starts_with("Commands") || (is_command && !line.is_empty());
        let words: Vec<&str> = line.split_whitespace().collect();
        if is_command && line.starts_with("  ") && words[0] != "help" {
            flags(lab, format!("{command} {}", words[0]).trim(), found);
        }
        for word in words.iter().take_while(|word| word.starts_with('-')) {
            flag = format!("{command} {}", word.trim_end_matches(','));
            found.insert(flag.trim().to_owned());
        }
        let values = line.split_once("[possible").and_then(|(_, rest)| rest.split_once("values:")?.1.split(']').next());
        found.extend(
            values
                .iter()
                .flat_map(|values| values.split(','))
                .map(|value| format!("{flag} {}", value.trim()).trim().to_owned()),
        );
    }
}

/// Each key that a schema has, at any depth, with each of its types and values.
fn keys(root: &Value, schema: &Value, path: &str, found: &mut BTreeSet<String>) {
    if let Some(reference) = schema["$ref"].as_str() {
        keys(root, root.pointer(&reference[1..]).unwrap(), path, found);
    }
    for value in ["type", "enum", "const"]
        .iter()
        .flat_map(|word| schema[word].as_array().map_or(std::slice::from_ref(&schema[word]), Vec::as_slice))
    {
        found.extend(
            value
                .as_str()
                .filter(|kind| !["object", "array", "null"].contains(kind))
                .map(|value| format!("{path} {value}")),
        );
    }
    ["anyOf", "oneOf", "allOf"]
        .iter()
        .filter_map(|word| schema[word].as_array())
        .flatten()
        .for_each(|each| keys(root, each, path, found));
    schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, each)| keys(root, each, &format!("{path}.{key}"), found));
    schema.get("items").into_iter().for_each(|each| keys(root, each, &format!("{path}[]"), found));
}

fn surface() -> BTreeSet<String> {
    let (lab, mut found) = (Lab::bare(), BTreeSet::new());
    flags(&lab, "", &mut found);
    let global: Vec<String> =
        found.iter().filter(|line| line.starts_with('-')).map(|line| format!(" {line}")).collect();
    found.retain(|line| line.ends_with("--json") || !global.iter().any(|flag| line.ends_with(flag)));
    for name in lab.json("schema --output .")["schemas"].as_array().unwrap().iter().filter_map(Value::as_str) {
        let schema: Value = serde_json::from_str(&lab.read(&format!("{name}.schema.json"))).unwrap();
        keys(&schema, &schema, &format!("{name}:"), &mut found);
    }
    found
}

fn freeze(folder: &Path) {
    let lab = plan_lab::project(Lab::new());
    lab.write("../home/.local/share/loop-factory/signing.key", "0".repeat(64));
    lab.planner(&[plan_lab::findings(&[plan_lab::ODD_NUMBERS])], &[]).starts_to_plan().ok();
    lab.settings(SETTINGS).commit();
    lab.run("new 'By hand' --criterion 'It works.' --verify true").ok();
    for line in [
        &format!("grill by-hand {SIX_ANSWERS}"),
        "dispatch by-hand --stage",
        "reject by-hand --reason Again",
        "archive by-hand --accepted",
        "new Idea",
    ] {
        lab.run(line).ok();
    }
    ["shipped", "waiting", "asks"].iter().for_each(|id| _ = lab.spec(id, &format!("verification: test -f {id}.txt")));
    let work = "echo work > $S.txt; [ $S != asks ] || echo 'Which?' > $LOOP_FACTORY_QUESTION; [ $S != shipped ] || echo 'Be brief.' > $LOOP_FACTORY_LESSONS";
    let agent = format!("--agent-command \"S=\\$LOOP_FACTORY_SPEC; {work}\"");
    let shipped = lab.commit().run(&format!("run shipped --accept --json {agent}")).ends("proven", 0);
    lab.run(&format!("run waiting asks {agent}")).exits(3);
    lab.write("factory/loops/d.yaml", "id: d\ninitialState: a\nstates: [{id: a}, {id: b}]\ntransitions: [{id: go, from: a, to: b, allowedActors: [human]}]\n");
    lab.run(&format!("memory accept {}", shipped["lessons"][0])).ok();
    lab.run("loops start d --id one").ok();
    (0..3).for_each(|_| _ = lab.run("breaker check --run-id stuck --tool make --error failed"));
    keep_house(&lab, &agent);
    lab.write("shipped.txt", "changed\n").commit();
    let unroot = format!("sed -i 's,{},{ROOT},g' state/runs/*/*/journal.json", lab.root.display());
    let pack = format!(
        "mkdir -p {0} && git fast-export --all > {0}/history.txt && cp -R .git/loop-factory {0}/state && cd {0} && rm -r state/leases $(find state -name '*.log' -o -name now.json) && {unroot}",
        folder.display()
    );
    lab.tools("find").sh(&pack).ok();
    let thawed = thaw(folder);
    let answer = |line: &&str| format!("{}\n", json!({"line": line, "answer": ask(&thawed, line)}));
    std::fs::write(folder.join("answers.jsonl"), QUESTIONS.iter().map(answer).collect::<String>()).unwrap();
    std::fs::write(folder.join("surface.txt"), surface().into_iter().map(|line| line + "\n").collect::<String>())
        .unwrap();
}

/// Leaves a spec with an attachment, and one that is dropped, one renamed and one reopened.
fn keep_house(lab: &Lab, agent: &str) {
    lab.write("../notes.txt", "Notes.\n").run("new Attached --attach ../notes.txt").ok();
    for id in ["unwanted", "misnamed", "undone"] {
        lab.spec(id, &format!("verification: test -f {id}.txt"));
    }
    lab.commit().run(&format!("run misnamed undone --accept {agent}")).ok();
    for line in ["drop unwanted --reason Bought", "rename misnamed renamed", "reopen undone --reason Slow"] {
        lab.commit().run(line).ok();
    }
}

fn thaw(folder: &Path) -> Lab {
    let lab = Lab::bare();
    lab.write("../home/.local/share/loop-factory/signing.key", "0".repeat(64));
    lab.git(&format!("init -q && git fast-import --quiet < '{0}/history.txt' && git checkout -q main && cp -R '{0}/state' .git/loop-factory", folder.display()));
    lab.sh(&format!("sed -i 's,{ROOT},{},g' .git/loop-factory/runs/*/*/journal.json", lab.root.display())).ok();
    lab
}

fn ask(lab: &Lab, line: &str) -> Value {
    let ran = lab.run(&format!("{line} --json"));
    json!({"exit": ran.code, "document": ran.json()})
}

/// Later versions may add keys.
#[track_caller]
fn assert_keeps(now: &Value, then: &Value, path: &str) {
    match then {
        Value::Object(keys) => keys.iter().filter(|(key, _)| !FREE.contains(&key.as_str())).for_each(|(key, then)| {
            assert_keeps(
                now.get(key).unwrap_or_else(|| panic!("{path}.{key} is gone")),
                then,
                &format!("{path}.{key}"),
            );
        }),
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{path}");
            items
                .iter()
                .enumerate()
                .for_each(|(place, then)| assert_keeps(&now[place], then, &format!("{path}[{place}]")));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn every_command_flag_and_key_of_a_release_is_still_there() {
    let now = surface();
    for release in releases() {
        let then = std::fs::read_to_string(release.join("surface.txt")).unwrap();
        assert!(then.contains("\nrun --sandbox bubblewrap\n") && then.contains("\nshow:.criteria[] string\n"));
        assert_eq!(then.lines().filter(|line| !now.contains(*line)).collect::<Vec<_>>(), [""; 0]);
    }
}

#[test]
fn a_factory_that_a_release_wrote_gives_the_same_answers_and_its_work_goes_on() {
    for release in releases() {
        let lab = thaw(&release);
        for line in std::fs::read_to_string(release.join("answers.jsonl")).unwrap().lines() {
            let then: Value = serde_json::from_str(line).unwrap();
            assert_keeps(&ask(&lab, then["line"].as_str().unwrap()), &then["answer"], then["line"].as_str().unwrap());
        }
        // An agent may accept only what is signed as proven, so this holds the signatures too.
        lab.run("CLAUDECODE=1 archive waiting --accepted").ok();
        lab.run("grill asks --answer question=This").ok();
        lab.run_with("asks", "touch more").ends("proven", 0);
        lab.run("loops fire one go").ok();
        lab.run("check --strict").ok();
        for (name, pattern) in [
            ("event", "events/* factory/instances/*"),
            ("manifest", "runs/*"),
            ("acceptance", "reviews/*.accepted.json"),
            ("rejection", "reviews/*.rejected.*"),
        ] {
            let all = lab.sh(&format!("cat factory/{pattern}")).ok().stdout;
            serde_json::Deserializer::from_str(&all)
                .into_iter()
                .for_each(|record| note_document(&format!("file {name}"), &record.unwrap()));
        }
    }
}
