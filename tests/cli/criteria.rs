//! Criteria and front matter in unusual forms, and what reading them means for a spec that is already under way.

use serde_json::json;

use crate::lab::{Lab, spec_text};

const ACTIVE: &str = "factory/specs/active/a.md";
const EVERY_FORM: &str = "---\nid: a\nrisk: low\ngrill: completed\nverification: 'true'\nattachments: [docs/x.png]\n---\n\n\
    # Acceptance Criteria\n\n## A\n\none\n\n## B\n\n- two\n\n| What |\n|---|\n| three |\n\n• four\n-\u{a0}five\n\n\
    ```gherkin\nScenario: six\n```\n\n# Constraints\n\n- Keep it.\n\n## Definition of Done\n\n- seven\n\n\
    # Definition of Done\n\n- eight\n";
/// The dispatch of `EVERY_FORM`, with the intent that version 0.1.0 takes of it.
const RELEASE_EVENT: &str = r#"{"version":1,"id":"6faf65e6858e86b9","parent":null,"at":"2027-01-01T01:28:22.699Z","type":"loop.transition.executed","actor":"human","signal":"dispatch","from":"inbox","to":"active","intent":"v1:0c97acf95605ac58b96f9e665c6d1f02be9bdb25bc4756ffc6c4555d7ff2e852","intent_parts":{"checks":"6326890c","constraints":"0808cf1b","criteria":"df35e8e4","grill answers":"643d5437","risk":"364bb708","scope":"643d5437"}}"#;

#[test]
fn a_spec_that_the_first_release_dispatched_keeps_its_intent_though_more_of_it_is_read() {
    let lab = Lab::new();
    lab.write(ACTIVE, EVERY_FORM).write("factory/events/a.jsonl", format!("{RELEASE_EVENT}\n"));
    let shown = lab.json("show a");
    assert_eq!(shown["criteria"], json!(["one", "two", "three", "four", "five", "Scenario: six", "seven", "eight"]));
    assert!(RELEASE_EVENT.contains(shown["intent"].as_str().unwrap()));
    lab.run("check --strict").ok();

    lab.edit(ACTIVE, "three", "3").run("check").exits(1).says("since dispatch (criteria)");
    lab.write(ACTIVE, EVERY_FORM).run("archive a --accepted").ok();
    lab.run("check --strict").ok();
}

#[test]
fn a_definition_of_done_is_intent_from_dispatch_on() {
    let lab = Lab::new();
    lab.active("a", "").edit(ACTIVE, "# Review Notes", "# Definition of Done\n\n- [ ] It is fast.\n\n# Review Notes");
    lab.run("check").exits(1).says("since dispatch (definition of done)");
    lab.run("amend a --reason Faster").ok();
    lab.edit(ACTIVE, "[ ]", "[x]").run("check --strict").ok();
    lab.edit(ACTIVE, "fast", "slow").run("review a").exits(3).says("(definition of done)");
}

#[test]
fn a_spec_whose_keys_are_not_read_names_the_cause_and_is_not_dispatched() {
    let lab = Lab::new();
    let fenced = format!("```markdown\n{}```\n", spec_text("fenced", "risk: high"));
    lab.write("factory/specs/inbox/fenced.md", &fenced).write("factory/specs/inbox/README.md", &fenced);
    lab.write("factory/specs/inbox/toml.md", "+++\nrisk = 'high'\n+++\n\n# Acceptance Criteria\n\n- It works.\n");
    lab.write("factory/specs/archive/old.md", "+++\nrisk = 'high'\n+++\n");
    let mut findings = lab.findings("");
    findings.retain(|finding| finding.contains("unread-spec"));
    assert_eq!(
        findings,
        [
            "warning unread-spec archive/old.md:1",
            "error unread-spec inbox/fenced.md:1",
            "error unread-spec inbox/toml.md:1"
        ]
    );
    lab.run("dispatch fenced --stage").exits(2).says("inside a code fence");
    lab.run("grill toml --answer owner=Us").exits(2).says("is TOML");
}
