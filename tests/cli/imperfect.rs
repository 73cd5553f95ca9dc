//! Regression checks, known failures and flaky checks.

use serde_json::json;

use crate::lab::Lab;
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// A suite in which each file in `broken/` is a failing test, reported as JUnit XML.
fn with_a_failing_test() -> Lab {
    let lab = Lab::new();
    let suite = r#"{ echo '<testsuite><testcase name="ok"/>'
        for name in one two; do
          echo "<testcase name=\"$name\">"; [ -f broken/$name ] && echo '<failure/>'; echo '</testcase>'
        done; echo '</testsuite>'; } > report.xml; ! grep -q failure report.xml"#;
    lab.write("suite.sh", suite).write("broken/one", "");
    lab.settings("regression = [{ run = 'sh suite.sh', junit = 'report.xml' }]").commit();
    lab
}

#[test]
fn a_red_base_pays_no_agent_until_its_failures_are_recorded_and_then_only_new_ones_count() {
    let lab = with_a_failing_test();
    let run = lab.spec("a", NEEDS_DONE).run_with("a", "touch done").ends("refused", 3);
    assert_holds(&run["hint"], "loop-factory baseline");
    assert!(lab.calls().is_empty());
    lab.run("CLAUDECODE=1 baseline").exits(3);
    assert_eq!(lab.json("baseline")["known_failures"], json!(["one"]));

    let run =
        lab.run_with("--all --accept", "touch done; [ $N = 1 ] && touch broken/two || rm broken/two").ends("proven", 0);
    assert_eq!((&run["iterations"], &run["accepted"]), (&json!(2), &json!(true)));
    assert_holds(lab.shared("a.2"), "failed: two");
}

#[test]
fn mending_an_unrelated_failure_proves_nothing() {
    let lab = with_a_failing_test();
    lab.run("baseline").ok();
    lab.spec("own", "").spec("whole", "verification: [{run: sh suite.sh, junit: report.xml}]");
    lab.run_with("--all", "rm broken/one").outcomes(&["unproven"; 2], 0);
}

#[test]
fn a_red_base_that_the_spec_is_there_to_mend_is_no_obstacle() {
    let lab = with_a_failing_test();
    lab.spec("a", "verification: [{run: sh suite.sh, junit: report.xml}]")
        .run_with("a", "rm broken/one")
        .ends("proven", 0);
}

#[test]
fn failures_that_cannot_be_named_cannot_be_excused() {
    let lab = Lab::new();
    lab.settings("regression = 'echo crashed; false'").run("baseline").exits(1).says("JUnit");
    lab.active("a", "").run("archive a --accepted").exits(3).says("check 2 of 2 failed");
}

#[test]
fn a_red_that_does_not_repeat_is_flagged_costs_no_iteration_and_is_never_proof() {
    let lab = Lab::new();
    let once = |mark: &str| format!("{{ test -f $SHARED/{mark} || ! touch $SHARED/{mark}; }}");
    lab.spec("on-base", &format!("verification: test -f done || {}", once("base")));
    lab.spec("on-candidate", &format!("verification: test -f done && {}", once("candidate")));
    for run in lab.run_with("--all --accept", "touch done").outcomes(&["unproven"; 2], 0).as_array().unwrap() {
        assert_eq!(
            (&run["flags"], &run["iterations"], &run["accepted"]),
            (&json!(["flaky"]), &json!(1), &json!(false))
        );
    }
}
