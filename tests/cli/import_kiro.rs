//! `import`, on Kiro's specs.

use serde_json::json;

use crate::import::{keys_of, skipped};
use crate::lab::{Lab, column};
use crate::run_lab::assert_holds;

const REQUIREMENTS: &str = "# Requirements Document\n\n## Introduction\n\nPeople lend books.\n\n\
    ## Glossary\n\n- **Shelf**: where books stand\n\n## Requirements\n\n\
    ### Requirement 1\n\n**User Story:** As a reader, I want to borrow.\n\n#### Acceptance Criteria\n\n\
    1. WHEN a book is free THEN the Shelf\n   SHALL lend it\n2. IF it is out THEN the Shelf SHALL refuse\n\n\
    ### Requirement 2: Returns\n\n#### Acceptance Criteria\n\n1. THE Shelf SHALL take it back\n";

fn with_a_spec() -> Lab {
    let lab = Lab::new();
    lab.write(".kiro/specs/book-loans/requirements.md", REQUIREMENTS);
    lab.write(".kiro/specs/book-loans/design.md", "# Design Document\n\nOne table.\n");
    lab.write(".kiro/specs/book-loans/tasks.md", "# Implementation Plan\n\n- [x] 1. Lend\n- [-] 2. Return\n");
    lab.write(".kiro/steering/product.md", "# Product\n");
    lab
}

#[test]
fn a_folder_is_one_spec_with_every_requirement_s_criteria() {
    let lab = with_a_spec();
    lab.run("import .kiro").ok().says("design.md is not copied").says("1 of 2 tasks ticked");
    let criteria = [
        "WHEN a book is free THEN the Shelf SHALL lend it",
        "IF it is out THEN the Shelf SHALL refuse",
        "THE Shelf SHALL take it back",
    ];
    assert_eq!(keys_of(&lab, "book-loans"), json!(["book loans", criteria, []]));
    assert_holds(lab.read("factory/specs/inbox/book-loans.md"), "> - [-] 2. Return");
    assert_eq!(skipped(&lab.json("import .kiro")), ["kiro:book-loans: it is imported already, as book-loans"]);
    lab.run("check --strict").ok();
}

#[test]
fn any_folder_above_a_spec_and_any_file_of_it_stand_for_the_same_spec() {
    let lab = with_a_spec();
    let whole = lab.json("import .kiro --dry-run");
    assert_eq!(column(&whole["imported"], "source"), ["kiro:book-loans"]);
    for path in ["", "book-loans", "book-loans/requirements.md", "book-loans/design.md", "book-loans/tasks.md"] {
        assert_eq!(lab.json(&format!("import .kiro/specs/{path} --dry-run")), whole, "{path}");
    }
    lab.write("copy/loans/requirements.md", REQUIREMENTS);
    assert_eq!(column(&lab.json("import copy --from kiro --dry-run")["imported"], "source"), ["kiro:loans"]);
    let as_files = lab.json("import .kiro/specs/book-loans --from markdown --dry-run");
    assert_eq!(column(&as_files["imported"], "id"), ["design-document", "introduction", "implementation-plan"]);
}

#[test]
fn a_bugfix_asks_for_what_is_expected_and_unchanged_and_never_for_the_defect() {
    let lab = Lab::new();
    let bugfix = |[current, expected, unchanged]: [&str; 3]| {
        format!(
            "# Bugfix Requirements Document: Late fees\n\n### {current}\n\n1.1 WHEN it is due THEN it charges twice\n\n\
            ### {expected}\n\n**Fees**\n\n2.1 WHEN it is due THEN it\n    SHALL charge once\n2.2 It SHALL say so\n\n\
            ### {unchanged}\n\n3.1 It SHALL CONTINUE TO keep:\n- the date\n\nThat is all.\n"
        )
    };
    lab.write(".kiro/specs/en/bugfix.md", bugfix(["Current Behavior", "Expected Behavior", "Unchanged Behavior"]));
    lab.write(".kiro/specs/de/bugfix.md", bugfix(["Heute", "Erwartet", "Unverändert"])).run("import .kiro").ok();
    let criteria =
        ["WHEN it is due THEN it SHALL charge once", "It SHALL say so", "It SHALL CONTINUE TO keep: the date"];
    for id in ["en", "de"] {
        assert_eq!(keys_of(&lab, id), json!(["Late fees", criteria, []]));
    }
}

#[test]
fn criteria_are_found_in_any_language_and_after_a_label() {
    let lab = Lab::new();
    let dutch = "# Eisen\n\n## Woorden\n\n1. Plank\n\n## Eisen\n\n### Eis 1\n\n#### Voorwaarden\n\n1. Het leent uit\n";
    let labelled = "### Requirement 1\n\n- A remark\n\n**Acceptance Criteria:**\n- It lends\n";
    lab.write(".kiro/specs/nl/requirements.md", dutch).write(".kiro/specs/bold/requirements.md", labelled);
    lab.run("import .kiro").ok();
    assert_eq!(keys_of(&lab, "nl")[1], json!(["Het leent uit"]));
    assert_eq!(keys_of(&lab, "bold")[1], json!(["It lends"]));
}

#[test]
fn criteria_that_are_numbered_by_their_requirement_count_beside_plain_ones() {
    let lab = Lab::new();
    let requirements = "#### Acceptance Criteria\n\n1. It lends\n2. 2.5 days is the least\n\n\
        #### Acceptance Criteria\n\n2.1 WHEN it is late THEN it\nSHALL charge\n2.2 It says so\n";
    lab.write(".kiro/specs/mixed/requirements.md", requirements).run("import .kiro").ok();
    let criteria = ["It lends", "2.5 days is the least", "WHEN it is late THEN it SHALL charge", "It says so"];
    assert_eq!(keys_of(&lab, "mixed")[1], json!(criteria));
}

#[test]
fn pasted_text_reads_as_typed_text() {
    let lab = with_a_spec();
    let typed = lab.json("import .kiro --dry-run");
    let pasted = REQUIREMENTS.replace("1. ", "\x1b[1m1.\u{a0}").replace("# ", "#\u{a0}").replace('\n', "\r\n");
    assert_eq!(lab.write(".kiro/specs/book-loans/requirements.md", pasted).json("import .kiro --dry-run"), typed);
}

#[test]
fn optional_tasks_keep_no_spec_open_and_a_bad_spec_hides_no_other() {
    let lab = with_a_spec();
    lab.write(".kiro/specs/book-loans/tasks.md", "- [x] 1. Lend\n  - [ ]* 1.1 Test it\n  - [ ]\\* 1.2 Time it\n");
    lab.write(".kiro/specs/bad/requirements.md", b"one\ncaf\xe9").write(".kiro/specs/blank/requirements.md", "\n");
    lab.write(".kiro/specs/sketch/design.md", "# Design Document\n\nTwo tables.\n");
    let ran =
        lab.run("import .kiro --json").exits(2).says("bad/requirements.md:2:").says("no work in .kiro/specs/blank");
    assert_eq!(skipped(&ran.json()), ["kiro:book-loans: it is done: every task is ticked"]);
    assert_holds(lab.read("factory/specs/inbox/sketch.md"), "> Two tables.");
}
