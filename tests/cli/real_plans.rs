//! `plan` at a terminal with the real agent CLIs, in a sandbox, against a mock model on loopback.

use serde_json::json;

use crate::lab::{Lab, column};
use crate::mock_model::{MockModel, Reply};
use crate::plan::BUILD;
use crate::plan_lab::{IDEA, ODD_NUMBERS, findings, project, three_specs_but};
use crate::run_lab::assert_holds;

const NEGATIVES: &str = "Are negative numbers allowed?";

/// Its first chain has a check that is green already.
fn model(request: &str, results: usize) -> Reply {
    let built = ["double", "half", "quadruple"].into_iter().find(|id| request.contains(&format!("# Implement {id}")));
    if let Some(id) = built {
        return if results == 0 { Reply::Shell(format!("S={id}\n{BUILD}")) } else { Reply::Text("Done.".into()) };
    }
    let mut chain = three_specs_but("/1/decisions", json!(["q1", "q2"]));
    Reply::Verdict(if request.contains("is green already") {
        chain
    } else if request.contains("# Split the work") {
        chain["specs"][0]["checks"] = json!(["sh check.sh one"]);
        chain
    } else if request.contains("q2: ") {
        findings(&[])
    } else if request.contains("It is cut off (typed)") {
        findings(&[NEGATIVES])
    } else {
        findings(&[ODD_NUMBERS])
    })
}

#[test]
#[ignore = "needs the agent CLIs, tmux and bubblewrap"]
fn a_paragraph_becomes_three_proven_specs_in_one_command_and_four_answers() {
    for (agent, flag, cost) in [("claude", "", "it cost $"), ("codex", " --agent codex", "it cost 550 tokens")] {
        let mock = MockModel::start(model);
        let lab = project(mock.serve(Lab::new().in_sandbox("bubblewrap")));
        let terminal =
            lab.terminal("-x 120 -y 120", &format!("loop-factory plan \"{IDEA}\" --agent {agent}; sleep 60"));
        terminal.shows(ODD_NUMBERS).answers("q1:", "It is cut off").shows(NEGATIVES).answers("q2:", "");
        terminal.answers("standing:", "").shows("each check runs, and none is green yet").answers("plan:", "approve");
        terminal.shows(cost).shows(&format!("next: `loop-factory run --all --stack{flag}`"));
        assert!(!terminal.screen().contains("check   sh check.sh one"));

        let runs = lab.run(&format!("run --all --stack{flag} --json --max-minutes 3")).outcomes(&["proven"; 3], 0);
        assert_eq!(column(&runs, "id"), ["double", "half", "quadruple"]);
        assert_holds(mock.heard(), "Answered: It is cut off (typed)");
    }
}

#[test]
#[ignore = "needs the agent CLIs and bubblewrap"]
fn each_agent_that_tries_to_write_while_it_plans_changes_nothing() {
    for agent in ["claude", "codex", "gemini", "opencode", "copilot"] {
        let mock = MockModel::start(move |_, results| match results {
            0 => Reply::Shell("echo x >> lib.sh && touch $SHARED/wrote".into()),
            1 if agent == "claude" => Reply::Tool("StructuredOutput", findings(&[ODD_NUMBERS])),
            1 => Reply::Verdict(findings(&[ODD_NUMBERS])),
            _ => Reply::Text("Done.".into()),
        });
        let lab = project(mock.serve_all(Lab::new().in_sandbox("bubblewrap")));
        let status = lab.json(&format!("plan '{IDEA}' --next --agent {agent} --max-minutes 3"));
        assert_eq!(status["question"], ODD_NUMBERS, "{agent}");
        assert!(!lab.exists("../shared/wrote") && lab.git("status --porcelain").is_empty(), "{agent}");
    }
}
