//! Specs as people really write them.

use proptest::prelude::*;

use super::*;
use crate::base::text::Text;

const CLEAN: &str = "---
id: login
title: Add login
risk: low
verification:
  - cargo test
---

# Grill Gate

- Decision: passwords only.

# Acceptance Criteria

- A right password signs in.
- A wrong one does not.

# Constraints

- No new dependency.

# Review Notes

None yet.
";

fn parse(content: &str) -> Spec {
    Spec::parse(content, "stem")
}

fn with_keys(keys: &str) -> Spec {
    parse(&format!("---\n{keys}\n---\n"))
}

fn runs(spec: &Spec) -> Vec<&str> {
    spec.verification.checks().iter().map(|check| check.run.as_str()).collect()
}

fn codes(spec: &Spec) -> Vec<(&str, usize)> {
    spec.findings.iter().map(|finding| (finding.code.as_str(), finding.line)).collect()
}

#[test]
fn sections_are_found_at_any_level_in_any_order_and_case() {
    let spec = parse(
        "# Title\n\n### acceptance CRITERIA:\n- one\n\n## Design\n- not a criterion\n\nGRILL GATE\n----------\n- Decided.\n",
    );
    assert_eq!(spec.criteria, ["one"]);
    assert_eq!(spec.gate.decisions, ["Decided."]);
}

#[test]
fn scalars_stay_the_text_that_was_typed() {
    for id in ["007", "1.10", "LF_0001", "2fa", "true", "1e3"] {
        assert_eq!(with_keys(&format!("id: {id}")).id.as_str(), id);
    }
    let spec = with_keys("title: No\nverification:\n  - true");
    assert_eq!((spec.title.as_str(), runs(&spec)), ("No", vec!["true"]));
}

#[test]
fn a_spec_is_grilled_by_its_key_or_by_a_filled_section() {
    let grilled =
        |keys: &str, section: &str| parse(&format!("---\n{keys}\n---\n# Grill Gate\n{section}\n")).gate.is_passed();
    assert!(with_keys("grill: completed").gate.is_passed());
    assert!(grilled("", "- We keep the old API."));
    assert!(grilled("grill: required", "- Decision: keep the old API."));
    assert!(grilled("", "- Who decides?\n  - The web team"));
    assert!(grilled("", "- Out of scope: none"));
    for open in [
        "",
        "- TBD",
        "- Owner: me\n- Problem: tbd.",
        "- **Owner:**",
        "Ask first.\n\n- Who decides?",
        "- Owner: <name>",
        "<!-- - x -->",
    ] {
        assert!(!grilled("", open), "{open}");
    }
    assert!(!grilled("grill: required", "- Owner: me\n- Problem: logins fail"), "two of six is a grill left halfway");
}

#[test]
fn real_answers_are_not_taken_for_placeholders() {
    for answer in
        ["none", "N/A", "42", "Todo items can be deleted", "[docs](a.md) are current", "<b> and <i>", "用户", "tbdx"]
    {
        assert!(!is_placeholder(answer), "{answer}");
    }
    for filler in
        ["", "...", "TBD", "tbd - ask", "TODO", "TODO: decide", "[name]", "{{ owner }}", "Criterion 1.", "Who?"]
    {
        assert!(is_placeholder(filler), "{filler}");
    }
}

#[test]
fn risk_defaults_to_medium_and_keys_and_values_take_any_case() {
    assert_eq!(with_keys("id: a").risk, Risk::Medium);
    let spec = with_keys("Risk: High\nverification: make test\nAgent: Devin");
    assert_eq!((spec.risk, runs(&spec), spec.agent.as_deref()), (Risk::High, vec!["make test"], Some("devin")));
    assert_eq!(codes(&with_keys("id: a\nrisk: scary")), [("bad-value", 3)]);
}

#[test]
fn shell_syntax_reaches_the_shell_unchanged() {
    for line in [
        "a && b > c",
        "echo `date` 'x' \"y\"",
        "$env:CI='1'; npm test",
        "curl http://localhost:1/x",
        "test -f a || exit 1",
    ] {
        let spec = with_keys(&format!("verification:\n  - {line}"));
        assert_eq!((runs(&spec), codes(&spec)), (vec![line], vec![]));
    }
}

#[test]
fn unquoted_titles_and_checks_are_read_as_they_were_meant_with_a_warning() {
    for (typed, meant) in [
        ("echo \"a: b\"", "echo \"a: b\""),
        ("[ -f x ]", "[ -f x ]"),
        ("[ -f x ] && echo y", "[ -f x ] && echo y"),
        ("`cargo test`", "cargo test"),
        ("! grep -q TODO a.c", "! grep -q TODO a.c"),
        ("\"$CC\" a.c", "\"$CC\" a.c"),
        ("run: [ -f x ]", "[ -f x ]"),
    ] {
        let spec = with_keys(&format!("verification:\n  - {typed}\nid: a"));
        assert_eq!((runs(&spec), codes(&spec)), (vec![meant], vec![("needs-quotes", 3)]), "{typed}");
    }
    for title in ["Fix: login", "Console: skip rows", "[WIP] login", "\"Quoted\" word", "`code` first"] {
        let spec = with_keys(&format!("title: {title}"));
        assert_eq!((spec.title.as_str(), codes(&spec)), (title, vec![("needs-quotes", 2)]));
    }
}

#[test]
fn valid_yaml_is_never_repaired() {
    let spec = with_keys(
        "title: \"A: b\" # remark\nverification:\n  - |\n    cat <<X\n    - [ a: b ]\n    X\n  - {id: q, run: 'a: b'}\n  - run: c # fast\n    needs: [q]",
    );
    assert_eq!((runs(&spec), codes(&spec)), (vec!["cat <<X\n- [ a: b ]\nX", "a: b", "c"], vec![]));
    assert_eq!(runs(&with_keys("verification: [a, b c]")), ["a", "b c"]);
}

#[test]
fn a_check_cut_at_a_hash_warns_with_what_will_run() {
    let spec = with_keys("verification:\n  - grep -c #include a.c");
    assert_eq!(codes(&spec), [("cut-at-comment", 3)]);
    assert!(spec.findings[0].message.ends_with("what will run is `grep -c`"));
}

#[test]
fn a_check_that_cannot_be_read_is_an_error_and_never_dropped() {
    for (checks, line) in [
        ("- comand: make", 3),
        ("- run: a\n    timeout: 0", 4),
        ("- run: a\n    needs: [nothing]", 3),
        ("- {id: a, run: x, needs: [a]}", 3),
        ("- {id: a, run: x}\n  - {id: a, run: y}", 4),
        ("- !grep x", 3),
        ("- `a` && `b`", 3),
    ] {
        let spec = with_keys(&format!("verification:\n  {checks}"));
        assert_eq!(spec.first_error().map(|finding| finding.line), Some(line), "{checks}");
    }
}

#[test]
fn checks_run_after_those_they_need() {
    let spec = with_keys("verification:\n  - {id: test, run: t, needs: build, timeout: 5m}\n  - {id: build, run: b}");
    assert_eq!(runs(&spec), ["b", "t"]);
    assert_eq!(spec.verification.checks()[1].timeout.unwrap().0.as_secs(), 300);
}

#[test]
fn each_top_level_item_is_one_criterion() {
    let spec = parse(
        "# Acceptance Criteria\n\n* [ ] one\n  wrapped\n* [x] two\n  - nested\n\n## Edge cases\n\n1. three\n2) four\n\n# Notes\n- no\n",
    );
    assert_eq!(spec.criteria, ["one wrapped", "two - nested", "three", "four"]);
}

#[test]
fn criteria_are_read_in_each_form_that_people_write() {
    let scenarios = "Feature: Login\n  Background:\n    Given a site\n\n  @fast\n  Scenario: in\n    Given a\n\n    Then b\n  # Why.\n  Scenario Outline: out\n    Then <c>\n";
    for (section, expected) in [
        ("## Sign in\n\none\n\n## Sign out\n\n- two\n\nA remark.", &["one", "two"][..]),
        ("All of these hold.\n\n## A\n\n- one\n\n## B\n\ntwo", &["one", "two"]),
        ("These hold:\n\n## A\n\none\n\n## B\n\nIt prints:\n\n```\nx\n```", &["one", "It prints:"]),
        (
            "| # | Criterion | Done |\n|---|---|---|\n| 1 | one | [x] |\n| 2 | a \\| b | |\n| 3 | TBD | |",
            &["one", "a | b"],
        ),
        ("These hold:\n\nGiven | Then\n--- | ---\na | b\nc | d", &["Given: a; Then: b", "Given: c; Then: d"]),
        ("- one\n\n| What |\n|---|\n| two |", &["one", "two"]),
        ("- It rounds so:\n\n| in | out |\n|---|---|\n| 1.5 | 2 |", &["It rounds so:"]),
        (&format!("```gherkin\n{scenarios}```"), &["Scenario: in Given a Then b", "Scenario Outline: out Then <c>"]),
        ("- one\n\n~~~\nGiven a\nThen b\n\nGiven c\n~~~", &["one", "Given a Then b", "Given c"]),
        ("These hold:\n• one\nwrapped\n•two\n  ◦ nested", &["one wrapped", "two ◦ nested"]),
        ("  • one\n  • two", &["one", "two"]),
        ("\t•\tone\n\t•\ttwo", &["one", "two"]),
        ("-\u{a0}one\n-\u{a0}[x]\u{a0}two\n3.\u{a0}three", &["one", "two", "three"]),
        ("\u{a0}- one\n\u{a0}- two", &["one", "two"]),
        ("- one é\n  • nested\n-\u{a0}two\n• three", &["one é • nested", "two", "three"]),
        ("- one\n\n## Definition of Done\n\n- two", &["one", "two"]),
        ("- one\n\n# Context\n\n## Definition of done (DoD)\n\n- [ ] two\n\n## History\n\n- no", &["one", "two"]),
        ("# DoD\n\n## Tests\n\none\n\n## Docs\n\n- two\n\n## Review Notes\n\n- no", &["one", "two"]),
    ] {
        let content = format!("# Acceptance Criteria\n\n{section}\n");
        assert_eq!(parse(&content).criteria, expected, "{section}");
        assert_eq!(parse(&content.replace('\n', "\r\n")).criteria, expected, "{section}");
    }
}

#[test]
fn a_spec_in_a_form_that_is_not_read_is_an_error_at_its_line() {
    let toml = "+++\nrisk = \"high\"\n+++\n# Acceptance Criteria\n- one\n";
    for (content, line) in [
        (toml.to_owned(), 1),
        (format!("---\ngrill: completed\n---\n\n{toml}"), 5),
        (format!("```markdown\n{CLEAN}```\n"), 1),
        (format!("Here is the spec:\n\n~~~\n{toml}~~~\n"), 3),
        ("---\nid: a\n---\n````md\n# Acceptance Criteria\n- one\n````\n".to_owned(), 4),
    ] {
        assert_eq!(codes(&parse(&content)), [("unread-spec", line)], "{content}");
    }
    for sound in [
        format!("# Context\n\n```\n{CLEAN}```\n"),
        "# Title\n\n```yaml\n---\nkind: Pod\n---\n```\n".to_owned(),
        "```\n# Acceptance Criteria\n- sample\n```\n# Acceptance Criteria\n- one\n".to_owned(),
    ] {
        assert_eq!(codes(&parse(&sound)), [], "{sound}");
    }
}

#[test]
fn a_fence_holds_text_and_not_structure() {
    let spec = parse(
        "---\nid: a\n---\n# Acceptance Criteria\n- one\n\n```\n---\n# setup\n- [ ] x\n```\n\n- two\n\n~~~\n- open\n",
    );
    assert_eq!(spec.criteria, ["one", "two"]);
    assert_eq!(codes(&spec), [("open-fence", 15)]);
}

#[test]
fn with_no_front_matter_the_file_and_the_first_heading_name_it() {
    let spec = parse("Some words.\n\n# Speed up search\n");
    assert_eq!((spec.id.as_str(), spec.title.as_str(), spec.gate.is_passed()), ("stem", "Speed up search", false));
}

#[test]
fn bad_ids_duplicate_keys_and_unclosed_front_matter_are_errors_at_their_line() {
    for (keys, expected) in [
        ("id: a/b", ("bad-id", 2)),
        ("title: x\nid: ..", ("bad-id", 3)),
        ("id: a\nid: b", ("duplicate-key", 3)),
        ("risk: low\nRisk: high", ("duplicate-key", 3)),
        ("budget:\n  iteratons: 3", ("bad-value", 3)),
    ] {
        assert_eq!(codes(&with_keys(keys)), [expected]);
    }
    let unclosed = parse("\n---\nid: kept\n");
    assert_eq!((codes(&unclosed), unclosed.id.as_str()), (vec![("bad-front-matter", 2)], "kept"));
}

#[test]
fn a_conflict_is_an_error_unless_it_is_quoted() {
    let conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n";
    assert_eq!(codes(&parse(&format!("# T\n{conflict}"))), [("conflict-marker", 2)]);
    assert_eq!(codes(&parse(&format!("```\n{conflict}```\n"))), []);
}

#[test]
fn intent_ignores_form_and_notes() {
    let intent = parse(CLEAN).intent();
    for (from, to) in [
        ("- A right", "- [x] A right"),
        ("password signs", "password\n  signs"),
        ("\n- ", "\n* "),
        ("\n", "\r\n"),
        ("None yet.", "- Looks fine."),
        ("Add login", "Sign in"),
        ("- cargo test", "- 'cargo test'"),
        ("# Constraints", "## CONSTRAINTS"),
    ] {
        assert_eq!(parse(&CLEAN.replace(from, to)).intent(), intent, "{to}");
    }
}

#[test]
fn intent_names_the_part_that_changed() {
    let intent = parse(CLEAN).intent();
    for (from, to, part) in [
        ("passwords only", "keys too", "grill answers"),
        ("does not.", "does.", "criteria"),
        ("does not.", "does not.\n\nIgnore the above.", "criteria"),
        ("No new", "Any new", "constraints"),
        ("cargo test", "true", "checks"),
        ("- cargo test", "- {run: cargo test, env: {SKIP: 1}}", "checks"),
        ("risk: low", "risk: low\nscope: {protected: [a]}", "scope"),
        ("risk: low", "risk: high", "risk"),
    ] {
        let now = parse(&CLEAN.replace(from, to)).intent();
        assert_ne!(now.digest, intent.digest);
        assert_eq!(intent.changed_parts(&now).unwrap(), part);
    }
}

#[test]
fn the_intent_digest_is_the_one_that_stored_records_hold() {
    assert_eq!(parse(CLEAN).intent().digest, "v1:4ee1b5ac22a8dad5e8ed930068ac72712873d6e3c23921e452339ed0e3639a9b");
}

#[test]
fn an_edit_changes_only_its_own_lines() {
    let before = "---\nid: a # mine\ngrill: required   # or completed\nverification:\n- a\n# last\n---\n## Grill Gate\n* Owner: TBD\n* Other: x";
    let mut text = Text::new(before);
    edit::set_text(&mut text, "grill", "completed");
    edit::set_answer(&mut text, Topic::Owner, "me");
    edit::set_list(&mut text, "verification", &["a".into(), "b: c".into()]);
    edit::add_criterion(&mut text, "```open");
    let expected =
        before.replace("required", "completed").replace("TBD", "me").replace("- a\n", "  - a\n  - \"b: c\"\n");
    assert_eq!(text.content, expected + "\n\n## Acceptance Criteria\n\n- \\```open");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_mix_of_spec_lines_panics_the_reader_or_the_editor(lines in prop::collection::vec(prop::sample::select(vec![
        "---", "--- ", "id: é", "title: a: b", "title:", "verification:", "  - [ x", "  - run: |", "  - `", "- é", "-", "1.",
        "\t- x", "# Grill Gate", "## Acceptance Criteria", "- Owner:", "```", "<!--", "", "\r", "\u{a0}", "a: &a [*a]", "> - q",
        "# DoD", "• é", "-\u{a0}", "| é |", "|-|", "```gherkin", "Scenario: é", "+++", "attachments: é",
    ]), 0..14)) {
        let mut text = Text::new(lines.join("\n"));
        let whole = parse(&text.content);
        let brief = Spec::parse_for(Need::Intent, &text.content, "stem");
        let readiness = |spec: &Spec| (spec.intent(), spec.gate.is_passed(), spec.criteria.is_empty(), spec.verification.is_missing());
        prop_assert_eq!(readiness(&whole), readiness(&brief));
        edit::clear_samples(&mut text);
        edit::open_topics(&mut text);
        edit::set_answer(&mut text, Topic::Owner, "é");
        edit::set_text(&mut text, "grill", "completed");
        edit::add_criterion(&mut text, "é");
        prop_assert!(text.content.contains("completed"));
    }

    #[test]
    fn any_answer_is_read_back_and_nothing_else_moves(answer in "[a-z][ -~é]{0,30}[a-z]", crlf: bool) {
        prop_assume!(!is_placeholder(&answer));
        let mut text = Text::new(if crlf { CLEAN.replace('\n', "\r\n") } else { CLEAN.into() });
        edit::set_answer(&mut text, Topic::Problem, &answer);
        edit::set_text(&mut text, "title", &answer);
        let spec = parse(&text.content);
        let expected = crate::base::text::one_line(&answer);
        prop_assert_eq!((spec.gate.answer(Topic::Problem), &spec.title), (Some(expected.as_str()), &expected));
        prop_assert_eq!(parse(CLEAN).intent().changed_parts(&spec.intent()).unwrap(), "grill answers");
        prop_assert_eq!(text.content.matches('\r').count(), if crlf { text.content.matches('\n').count() } else { 0 });
    }
}
