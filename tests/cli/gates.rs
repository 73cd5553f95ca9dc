//! Outside gates: which verdicts count.

use serde_json::{Value, json};

use crate::lab::Lab;
use crate::loopback::{self, Response, signature};
use crate::run_lab::{NEEDS_DONE, assert_holds};

pub const SECRET: &str = "the-gate-s-dummy-secret";

pub fn signed(verdict: &Value) -> Response {
    Response::json(200, verdict.clone()).header("x-loop-factory-signature", &signature(SECRET, &verdict.to_string()))
}

/// `answer` gets the question, and a true verdict of `pass` on it. Returns the URL.
pub fn gate(mut answer: impl FnMut(&Value, Value) -> Response + Send + 'static) -> String {
    let port = loopback::serve(move |request| {
        assert_eq!(request.headers["x-loop-factory-signature"], signature(SECRET, &request.body));
        let question: Value = serde_json::from_str(&request.body).unwrap();
        let mut verdict = json!({"verdict": "pass", "issued_at": jiff::Timestamp::now().to_string()});
        ["gate", "run_id", "fence", "tree", "nonce"].iter().for_each(|key| verdict[key] = question[key].clone());
        answer(&question, verdict)
    });
    format!("http://127.0.0.1:{port}")
}

fn gated(answer: impl FnMut(&Value, Value) -> Response + Send + 'static) -> Lab {
    let lab = Lab::new().with_env("GATE_SECRET", SECRET);
    lab.spec("a", NEEDS_DONE)
        .policy(&format!("[gates.smoke]\nurl = '{}'\nsecret_env = 'GATE_SECRET'", gate(answer)), "");
    lab
}

#[test]
fn a_gate_s_refusal_goes_back_to_the_agent_and_its_pass_is_recorded_for_that_tree() {
    let mut rulings = ["fail", "pending", "pass", "fail"].into_iter();
    let lab = gated(move |question, mut verdict| {
        assert_holds(&question["patch"], "b/done");
        (verdict["verdict"], verdict["message"]) = (json!(rulings.next()), json!("too slow"));
        signed(&verdict)
    });
    let run = lab.run_with("a --gate smoke", "echo $N > done; env > $SHARED/env").ends("proven", 0);
    assert_holds(lab.shared("a.2"), "too slow");
    assert!(!lab.shared("env").contains(SECRET));
    let recorded = &lab.json("runs show a")["gates"][0];
    assert_eq!(recorded["tree"], lab.git(&format!("rev-parse {}^{{tree}}", run["branch"])));

    lab.write("other", "").git("add other && git commit -qm other");
    lab.run("archive a --accepted").exits(3).says("the gate smoke refuses it");
}

#[test]
fn a_verdict_that_is_unsigned_stale_or_about_anything_else_does_not_count() {
    let altered = |key: &'static str, value: Value| {
        gated(move |_, mut verdict| {
            verdict[key] = value.clone();
            signed(&verdict)
        })
    };
    let forged = |_: &Value, verdict: Value| {
        Response::json(200, verdict.clone())
            .header("x-loop-factory-signature", &signature("guess", &verdict.to_string()))
    };
    for (lab, why) in [
        (gated(|_, verdict| Response::json(200, verdict)), "signature"),
        (gated(forged), "signature"),
        (gated(|question, _| signed(question)), "form"),
        (gated(|_, _| Response::new(500, "")), "500"),
        (altered("issued_at", json!("2020-01-01T00:00:00Z")), "stale"),
        (altered("run_id", json!("another")), "another"),
        (altered("fence", json!(0)), "another"),
        (altered("tree", json!("0123")), "another"),
        (altered("gate", json!("lenient")), "another"),
    ] {
        assert_holds(&lab.run_with("a --gate smoke --accept", "touch done").ends("refused", 3)["reason"], why);
        assert_eq!(lab.state("a"), "active");
    }
}

#[test]
fn a_true_verdict_cannot_be_played_again_even_for_the_same_run_and_tree() {
    let mut first = None;
    let lab = gated(move |_, mut verdict| match first.replace(verdict.clone()) {
        Some(earlier) => signed(&earlier),
        None => {
            verdict["verdict"] = json!("pending");
            signed(&verdict)
        }
    });
    lab.run_with("a --gate smoke", "touch done").says("another gate, run, fence, tree or request").ends("refused", 3);
    lab.run_with("a --gate other", "touch done").exits(3).says("no gate is named");
}
