//! A reviewing agent's verdicts, in a run and by `review --execute`.

use serde_json::json;

use crate::lab::Lab;
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// For this reviewer, the criterion is met if `done` says `good`.
fn with_reviewer(confidence: &str) -> Lab {
    let lab = Lab::new();
    let verdict = r#"{"criteria": [{"number": 1, "met": %s, "evidence": "look at done"}], "confidence": %s}"#;
    let script = format!(
        "cat >> $SHARED/reviews; met=false; grep -q good done && met=true; printf 'So:\\n{verdict}' $met {confidence}"
    );
    lab.settings(&format!("[agents.critic]\ncommand = ['sh', '-c', '''{script}''']")).commit().spec("a", NEEDS_DONE);
    lab
}

#[test]
fn a_rejection_goes_back_to_the_implementer_and_an_approval_lets_it_through() {
    let lab = with_reviewer("0.8");
    let run = lab
        .run_with("a --accept --reviewer critic", "[ $N = 1 ] && echo poor > done || echo good > done")
        .ends("proven", 0);
    assert_eq!((&run["iterations"], &run["accepted"]), (&json!(2), &json!(true)));
    assert_holds(lab.shared("a.2"), "Criterion 1 is not met: look at done");
    assert_holds(lab.shared("reviews"), "+poor");
}

#[test]
fn rework_is_bounded_and_a_red_candidate_is_never_reviewed() {
    let lab = with_reviewer("1");
    lab.run_with("a --reviewer critic", "echo good > not-done").ends("halted", 4);
    assert_eq!(lab.shared("reviews"), "");
    assert_eq!(lab.run_with("a --reviewer critic", "echo poor $N > done").ends("failed", 1)["iterations"], 3);
    assert_eq!(lab.state("a"), "active");
}

#[test]
fn an_unsure_or_unreadable_verdict_goes_to_a_person() {
    for (confidence, outcome, exit) in [("0.7", "proven", 0), ("0.5", "needs-human", 3), ("sure", "needs-human", 3)] {
        let lab = with_reviewer(confidence);
        let run = lab.run_with("a --accept --reviewer critic", "echo good > done").ends(outcome, exit);
        assert_eq!((&run["flags"], lab.state("a")), (&json!(["review-unsure"]), "review".into()));
    }
}

#[test]
fn review_execute_judges_work_in_the_checkout_and_only_a_rejection_moves_it() {
    let lab = with_reviewer("0.9");
    lab.run("dispatch a --stage").ok();
    lab.run("review a --execute --agent critic").exits(3).says("checks are not green");
    lab.write("done", "poor").run("review a --execute --agent critic").exits(1).says("sent back");
    assert_eq!(lab.json("show a")["rejections"], json!(["Criterion 1 is not met: look at done"]));
    lab.write("done", "good").run("verify a").ok();
    assert_eq!(lab.json("review a --execute --agent critic")["route"], "approve");
    assert_eq!(lab.state("a"), "review");
}
