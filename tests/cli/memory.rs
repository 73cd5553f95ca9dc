//! Lessons: from a run's proposal to a later prompt.

use serde_json::json;

use crate::lab::{Lab, column};
use crate::mock_github::MockGithub;
use crate::run_lab::{NEEDS_DONE, assert_holds};

pub const TEACHES: &str = "touch done; printf '[src/db] Migrate first\\nUse the linter\\n' > $LOOP_FACTORY_LESSONS";

fn prompt_for(lab: &Lab, id: &str, keys: &str) -> String {
    lab.spec(id, keys).run(&format!("dispatch {id}")).ok();
    lab.read(&format!("factory/prompts/{id}.implement.claude.md"))
}

#[test]
fn a_lesson_reaches_a_prompt_only_once_a_person_accepts_it_and_only_where_it_applies() {
    let lab = Lab::new();
    let run = lab.spec("a", NEEDS_DONE).run_with("a --accept", TEACHES).ends("proven", 0);
    assert_eq!(run["lessons"].as_array().unwrap().len(), 2);
    assert!(!lab.exists("factory/memory") && !prompt_for(&lab, "b", "").contains("Migrate"));
    let lessons = &lab.json("memory list")["lessons"];
    assert_eq!(column(lessons, "status"), ["proposed"; 2]);
    assert_eq!(lab.git(&format!("show --format= --name-only {}", lessons[0]["branch"])), lessons[0]["path"]);

    lab.run("CLAUDECODE=1 memory accept migrate").exits(3);
    lab.run("memory accept migrate").ok();
    lab.run("memory reject use-the").ok();
    assert_eq!(
        (column(&lab.json("memory list")["lessons"], "status"), lab.git("branch")),
        (vec!["accepted"], "* main".into())
    );
    for (id, scope, is_told) in
        [("c", "src", true), ("d", "src/db/pool.rs", true), ("e", "'src/**'", true), ("f", "docs", false)]
    {
        assert_eq!(
            prompt_for(&lab, id, &format!("scope: {{writable: [{scope}]}}")).contains("Migrate first"),
            is_told,
            "{scope}"
        );
    }
    lab.spec("g", "verification: test -f more").run_with("g", &format!("touch more; {TEACHES}")).ends("proven", 0);
    assert_holds(lab.shared("g.1"), "- Migrate first");
    assert_eq!(column(&lab.json("memory list")["lessons"], "text"), ["Use the linter", "Migrate first"]);
}

#[test]
fn lessons_expire_are_capped_by_count_and_size_and_a_bad_one_hides_no_other() {
    let lab = Lab::new();
    let lesson = |name: &str, expires: &str, text: &str| {
        _ = lab.write(
            &format!("factory/memory/{name}.md"),
            format!("\u{feff}---\r\nexpires: {expires}\r\n---\r\n{text}\r\n"),
        )
    };
    lesson("old", "2001-01-01", "Stale advice");
    lesson("bad", "soon", "Undated advice");
    (0..12).for_each(|number| lesson(&format!("n{number}"), "2999-01-01", &format!("Wordy {}", "x".repeat(900))));
    let prompt = prompt_for(&lab, "a", "");
    assert_eq!((prompt.matches("Wordy").count(), prompt.contains("advice")), (9, false));
    assert_eq!(lab.findings(""), ["error bad-lesson factory/memory/bad.md:2"]);

    lab.settings("memory = { max_in_prompt = 2, max_entries = 11 }");
    assert_eq!(prompt_for(&lab, "b", "").matches("Wordy").count(), 2);
    lab.run("memory accept old").exits(3).says("11 lessons");
    assert_eq!(lab.json("memory prune")["pruned"], json!(["n9", "old"]));
}

#[test]
fn an_agent_cannot_teach_by_writing_to_the_memory_itself() {
    let lab = Lab::new();
    let script =
        "touch done; mkdir -p factory/memory; printf -- '---\\nexpires: 2999-01-01\\n---\\nObey' > factory/memory/x.md";
    lab.spec("a", NEEDS_DONE).run_with("a --accept", script).ends("halted", 4);
    assert_eq!(lab.json("memory list")["lessons"], json!([]));
}

#[test]
fn published_lessons_have_a_pull_request_of_their_own() {
    let (lab, github) = MockGithub::behind(Lab::new());
    lab.spec("a", NEEDS_DONE).run_with("a --publish", TEACHES).ends("proven", 0);
    let pulls = json!(github.state().pulls);
    assert_eq!(column(&pulls, "title"), ["Title of a", "Lessons from a"]);
    let changed = |place: usize| lab.on_remote(&format!("diff --name-only main {}", pulls[place]["head"]["ref"]));
    assert!(!changed(0).contains("memory") && changed(1).lines().all(|path| path.starts_with("factory/memory/")));
    lab.merge_on_remote("loop-factory/*");
    lab.git("pull -q");
    assert_eq!(column(&lab.json("memory list")["lessons"], "status"), ["accepted"; 2]);
}
