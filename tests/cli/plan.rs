//! `plan` and `grill --agent` with a planner that behaves: relayed, and at a terminal.

use serde_json::json;

use crate::lab::{Lab, column, eventually};
use crate::plan_lab::{ID, IDEA, ODD_NUMBERS, findings, project, spec, three_specs, three_specs_but};
use crate::run_lab::assert_holds;

const NEGATIVES: &str = "Are negative numbers allowed?";
const BLANKS: &str = "What does a missing argument give?";

/// An agent that writes the function which its spec is named after, and a test of it.
pub const BUILD: &str = r#"case $S in double) sum='* 2' want=14 ;; half) sum='/ 2' want=3 ;; *) sum='* 4' want=28 ;; esac
printf '%s() {\n  echo $(($1 %s))\n}\n' $S "$sum" >> lib.sh
echo "[ \"\$($S 7)\" = $want ]" > tests/$S.sh
echo "{\"1\": [\"tests/$S.sh\"]}" > $LOOP_FACTORY_CRITERIA"#;

#[test]
fn a_relayed_plan_writes_nothing_until_it_is_approved_and_then_a_chain_that_runs() {
    let lab = project(Lab::new());
    let chain = three_specs_but("/1/decisions", json!(["q1", "q2", "q3"]));
    let replies = [
        findings(&[ODD_NUMBERS, NEGATIVES, BLANKS]),
        findings(&[NEGATIVES, BLANKS]),
        findings(&[BLANKS]),
        findings(&[]),
    ];
    let first = lab.planner(&replies, &[chain]).commit().starts_to_plan().ok().json();
    assert_eq!((&first["id"], &first["key"], &first["question"]), (&json!(ID), &json!("q1"), &json!(ODD_NUMBERS)));
    assert_eq!(first["options"], json!(["It is rounded down.", "It is an error."]));
    assert_eq!(
        (&first["remaining"], &first["most_remaining"], &first["why"]),
        (&json!(3), &json!(4), &json!("Callers count on it."))
    );

    assert_eq!(lab.answers_the_plan("q1=It is rounded up").ok().json()["question"], NEGATIVES);
    assert_holds(lab.shared("grill.2"), "q1: What is half of an odd number? It is rounded up (typed)");
    lab.answers_the_plan("q2=B").ok();
    let standing = lab.answers_the_plan("q3=skip").ok().json();
    assert_eq!(column(&standing["decisions"], "source"), ["typed", "accepted", "assumed"]);
    let shown = lab.run(&format!("plan {ID} --answer standing=accept --answer 'Out of scope=Big numbers'")).ok();
    shown.says("2. half: Add half (low risk, after double)").says("check   sh check.sh half").says("plan1=approve");
    assert_eq!((lab.git("status --porcelain"), lab.git("branch")), (String::new(), "* main".into()));

    lab.run(&format!("plan {ID} --answer plan1=approve")).ok().says("next: `loop-factory run --all --stack`");
    let half = lab.json("show half");
    assert_eq!(
        half["decisions"],
        json!([
            "Owner: The maths team (accepted)",
            "Problem: Scripts repeat this arithmetic (accepted)",
            "Out of scope: Big numbers (typed)",
            "Review failure: A wrong result (accepted)",
            "Riskiest assumption: Arguments are whole numbers (accepted)",
            "Smallest acceptable: This spec's criteria. Of the whole plan: All three functions (accepted)",
            "Asked: What is half of an odd number? Answered: It is rounded up (typed)",
            "Asked: Are negative numbers allowed? Answered: It is an error. (accepted)",
            "Asked: What does a missing argument give? Answered: It is rounded down. (assumed)",
        ])
    );
    assert_holds(lab.read("factory/specs/inbox/half.md"), "> - Functions live here. (lib.sh:1)");
    assert_eq!((lab.json("show double")["decisions"].as_array().unwrap().len(), lab.findings("--strict")), (6, vec![]));
    lab.run_with("--all --stack", BUILD).outcomes(&["proven"; 3], 0);
}

#[test]
fn enough_turns_what_is_left_into_assumptions_which_can_still_be_corrected() {
    let lab = project(Lab::new());
    let chain = three_specs_but("/1/decisions", json!(["q1", "q2"]));
    lab.planner(&[findings(&[ODD_NUMBERS, NEGATIVES])], &[chain]).starts_to_plan().ok();
    lab.run(&format!("plan {ID} --answer q1=enough"))
        .ok()
        .says("Assumed\n  q1: What is half")
        .says("  q2: Are negative");
    assert_eq!(column(&lab.answers_the_plan("standing=skip").ok().json()["standing"], "source"), ["assumed"; 6]);

    let again = lab.answers_the_plan("q2=They are refused").ok().json();
    assert_eq!((&again["key"], &again["decisions"][1]["source"]), (&json!("plan2"), &json!("typed")));
    assert_holds(lab.shared("specs.2"), "They are refused (typed)");
    lab.answers_the_plan("plan1=approve").exits(2).says("is not what");
    assert_eq!(lab.json("scan"), json!([]));
}

#[test]
fn what_settles_nothing_is_refused_and_costs_no_call() {
    let lab = project(Lab::new());
    lab.planner(&[findings(&[ODD_NUMBERS]), findings(&[])], &[three_specs()]);
    lab.run(&format!("plan '{IDEA}' --answer q1=accept")).exits(2).says("nothing has been asked yet");
    lab.starts_to_plan().ok();
    for answer in ["q1=asdf", "q1=no idea", "q1=", "q1=f", "q1=TBD", "q2=accept", "plan0=approve", "standing=accept"] {
        lab.answers_the_plan(answer).exits(2);
    }
    lab.answers_the_plan("q1=accept").ok();
    lab.answers_the_plan("standing=acept").exits(2).says("say `accept`");
    lab.answers_the_plan("standing=accept").ok();
    lab.answers_the_plan("plan1=aprove").exits(2).says("say `approve`");
    lab.run(&format!("LOOP_FACTORY_RUN_ID=r plan {ID} --answer plan1=approve")).exits(3);
    assert_eq!(lab.calls(), ["grill", "grill", "specs"]);
}

#[test]
fn a_change_in_words_goes_to_the_planner_with_the_chain_so_far() {
    let lab = project(Lab::new());
    let mut one = json!({"specs": [spec("all", &[])]});
    one["specs"][0]["decisions"] = json!(["q1"]);
    lab.plans_to_the_chain(&[three_specs(), one]).ok();
    assert_eq!(column(&lab.answers_the_plan("plan1=Make it one spec").ok().json()["specs"], "id"), ["all"]);
    assert_holds(lab.shared("specs.2"), "1. Make it one spec");
    assert_holds(lab.shared("specs.2"), "\"id\": \"quadruple\"");
    lab.answers_the_plan("plan2=approve").ok();
    assert_eq!(lab.json("show all")["decisions"][5], "Smallest acceptable: All three functions (accepted)");
}

#[test]
fn a_change_that_overturns_an_answer_is_on_record_and_leaves_no_contradiction() {
    let lab = project(Lab::new());
    let mut changed = three_specs();
    changed["revised"] =
        json!([{"key": "q1", "answer": "It is an error."}, {"key": "out_of_scope", "answer": "Rounding"}]);
    lab.plans_to_the_chain(&[three_specs(), changed]).ok();
    let shown = lab.run(&format!("plan {ID} --answer 'plan1=Refuse odd numbers after all'")).ok();
    shown.says("what you said\n  q1: What is half of an odd number? It is an error.").says("context It is one file.");
    lab.answers_the_plan("plan2=approve").ok();
    let decisions = &lab.json("show half")["decisions"];
    assert_eq!(decisions[2], "Out of scope: Rounding (accepted)");
    assert_eq!(decisions[6], "Asked: What is half of an odd number? Answered: It is an error. (accepted)");
    assert_eq!(decisions[7], "Asked: What should change in the plan? Answered: Refuse odd numbers after all (typed)");
}

#[test]
fn a_plan_that_begins_a_factory_guards_its_work_with_the_project_s_own_tests() {
    let lab = project(Lab::new());
    lab.planner(&[findings(&[ODD_NUMBERS]), findings(&[])], &[three_specs()]).sh("rm -r factory").ok();
    lab.script("../bin/make", "sh check.sh one").write("Makefile", "test:\n\tsh check.sh one\n").commit();
    lab.run(&format!("plan '{IDEA}' --next --agent-command planner")).ok();
    lab.answers_the_plan("q1=a").ok();
    lab.run(&format!("plan {ID} --answer standing=accept")).ok().says("each must also pass make");
    assert_eq!(lab.git("status --porcelain"), "");
    lab.answers_the_plan("plan1=approve").ok();
    lab.run_with("double --max-iterations 1", &format!("{BUILD}\nsed -i 's/echo 1/echo 2/' lib.sh")).says("make");
    assert_eq!(lab.state("double"), "active");
}

#[test]
fn the_planner_is_told_of_accepted_specs_open_ones_and_lessons_even_if_they_are_not_committed() {
    let lab = project(Lab::new());
    lab.active("earlier", "").run("archive earlier --accepted").ok();
    lab.spec("waiting", "").write("factory/memory/quote.md", "---\nexpires: 2999-01-01\n---\nQuote every variable.\n");
    let mut reply = findings(&[ODD_NUMBERS]);
    reply["facts"][0]["path"] = lab.json("show earlier")["path"].clone();
    lab.planner(&[reply], &[]).write("lib.sh", "edited").starts_to_plan().ok().says("not your edits to");
    for told in [
        "earlier.md`: Title of earlier",
        "`waiting`, in `factory/specs/inbox/waiting.md`",
        "Quote every variable.",
        IDEA,
    ] {
        assert_holds(lab.shared("grill.1"), told);
    }
    assert_eq!(lab.calls(), ["grill"]);
}

#[test]
fn an_idea_is_the_same_plan_whether_typed_piped_or_in_a_file_however_saved() {
    let lab = project(Lab::new());
    lab.planner(&[findings(&[ODD_NUMBERS])], &[]);
    let utf16: Vec<u8> = format!("\u{feff}{IDEA}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    lab.write("../idea.md", format!("\u{feff}\r\n{}\r\n", IDEA.replace(", ", ", \r\n"))).write("../wide.txt", utf16);
    lab.sh("loop-factory plan --next < ../idea.md").ok();
    for line in ["plan ../idea.md", "plan ../wide.txt", "plan < ../idea.md", "plan - < ../wide.txt", "plan < /dev/null"]
    {
        // Nobody was asked, so a script must not take the specs to be written.
        lab.sh(&format!("loop-factory {line}")).exits(3).says(ODD_NUMBERS).says(&format!("plan {ID} --answer q1=TEXT"));
    }
    assert_eq!(lab.calls(), ["grill"]);

    lab.run("plan idea.md").exits(2).says("there is no file idea.md");
    lab.run("plan add-double-half-an").exits(2).says(&format!("plan {ID}"));
    lab.run("plan ' '").exits(2).says("empty");
    lab.write("../long.md", "word ".repeat(30_000)).run("plan ../long.md").exits(2).says("longer than");
    assert_eq!(lab.json("plan 'Add double, half and nothing else' --next")["id"], format!("{ID}-2"));
    lab.run("plan --next").exits(2).says("these plans are unfinished");
    lab.run(&format!("plan {ID} --discard")).ok();
    assert_eq!(lab.json("plan --next")["id"], format!("{ID}-2"));
}

#[test]
fn a_plan_needs_no_init_and_takes_no_id_that_is_in_use() {
    let lab = Lab::bare();
    lab.git("init -q");
    let lab = project(lab);
    lab.planner(&[findings(&[ODD_NUMBERS]), findings(&[])], &[three_specs()]).sh("rm -r factory").ok();
    lab.run(&format!("plan '{IDEA}' --next --agent-command planner")).ok();
    lab.answers_the_plan("q1=a").ok();
    lab.answers_the_plan("standing=yes").ok();
    let theirs = lab.spec("half", "").read("factory/specs/inbox/half.md");
    assert_eq!(
        column(&lab.answers_the_plan("plan1=approve").ok().json()["specs"], "id"),
        ["double", "half-2", "quadruple"]
    );
    assert_eq!(
        (lab.read("factory/specs/inbox/half.md"), &lab.json("show quadruple")["blocked_by"]),
        (theirs, &json!(["half-2"]))
    );
    assert_eq!(lab.starts_to_plan().ok().json()["done"], true);
}

#[test]
fn a_signal_while_the_planner_works_loses_no_answer() {
    let lab = project(Lab::new());
    lab.planner(&[findings(&[ODD_NUMBERS]), findings(&[])], &[]).starts_to_plan().ok();
    lab.write("../shared/also", "sleep 600");
    let child = lab.start(&format!("plan {ID} --answer 'q1=Rounded up'"));
    eventually("a second call", || lab.calls().len() == 2);
    lab.run(&format!("plan {ID} --next")).exits(3).says("another command is working on");
    lab.signal(&child, "INT");
    crate::lab::Ran::of(child).exits(130).says(&format!("go on with `loop-factory plan {ID}`"));
    lab.write("../shared/also", "");
    let resumed = lab.answers_the_plan("q1=Rounded up").ok().json();
    assert_eq!((&resumed["step"], &resumed["decisions"][0]["answer"]), (&json!("standing"), &json!("Rounded up")));
}

#[test]
fn one_budget_covers_the_whole_plan_and_its_cost_is_shown() {
    let lab = project(Lab::new());
    let replies = |reply: serde_json::Value| {
        let result =
            json!({"type": "result", "subtype": "success", "total_cost_usd": 0.75, "result": reply.to_string()});
        lab.write("../shared/result", format!("{result}\n"))
    };
    replies(findings(&[ODD_NUMBERS])).script("../bin/claude", r#"echo call >> "$SHARED/calls"; cat "$SHARED/result""#);
    lab.run(&format!("plan '{IDEA}' --next --max-usd 1")).ok().says("$0.75 so far");
    lab.answers_the_plan("q1=accept").ok();
    lab.answers_the_plan("standing=accept").exits(5).says("a larger `--max-usd`");
    lab.run(&format!("plan {ID} --next")).exits(5).says("budget of $1.00 is spent");
    assert_eq!(lab.calls().len(), 2);
    replies(three_specs());
    let status = lab.json(&format!("plan {ID} --next --max-usd 3"));
    assert_eq!((&status["step"], &status["cost"]["usd"]), (&json!("plan"), &json!(2.25)));
}

#[test]
fn an_agent_grills_a_spec_that_exists_and_keeps_what_it_has_settled() {
    let lab = project(Lab::new());
    lab.planner(&[findings(&[ODD_NUMBERS, NEGATIVES, BLANKS])], &[]);
    lab.write("prd.json", r#"{"userStories": [{"id": "half", "title": "Half", "acceptanceCriteria": ["It halves"]}]}"#);
    lab.run("import prd.json").ok();
    let id = column(&lab.json("scan"), "id")[0].to_owned();
    lab.edit(&format!("factory/specs/inbox/{id}.md"), "risk: medium", "risk: low");
    let answer = |answer: &str| lab.json(&format!("grill {id} --answer '{answer}'"));
    answer("owner=Our team");
    lab.run(&format!("grill {id} --agent planner")).exits(2).says("no terminal");
    let first = lab.json(&format!("grill {id} --agent planner --next"));
    assert_eq!((&first["key"], &first["remaining"], &first["grilled"]), (&json!("q1"), &json!(2), &json!(false)));
    assert_holds(lab.shared("grill.1"), "It halves");
    answer("q1=Rounded up");
    assert_eq!(answer("q2=accept")["standing"].as_array().unwrap().len(), 5);
    assert_eq!(answer("standing=accept")["key"], "check");
    assert_eq!(answer("check=sh check.sh half")["done"], true);
    let shown = lab.json(&format!("show {id}"));
    assert_eq!((&shown["ready"], &shown["decisions"][0]), (&json!(true), &json!("Owner: Our team")));
    assert_eq!(shown["decisions"][6], "Asked: What is half of an odd number? Answered: Rounded up (typed)");
    assert_holds(&shown["decisions"][8], "What does a missing argument give? Answered: It is rounded down. (assumed)");
    lab.run(&format!("grill {id} --discard")).exits(2).says("no agent is grilling");
}

#[test]
#[ignore = "needs tmux"]
fn at_a_terminal_a_piped_idea_is_resumed_after_ctrl_c_edited_and_approved() {
    let lab = project(Lab::new()).with_env("EDITOR", "sh ../edit");
    lab.planner(&[findings(&[ODD_NUMBERS]), findings(&[])], &[three_specs()]).write("../idea.md", IDEA);
    let terminal = lab.terminal(
        "-x 120 -y 200",
        "cat ../idea.md | loop-factory plan; echo $? > ../first; loop-factory plan; sleep 60",
    );
    terminal.shows("Functions print their result. (lib.sh:2)").shows("[question 1; 0 left, 3 at most]");
    terminal.answers("q1:", "dunno").shows("does not settle it").answers("q1:", "");
    terminal.shows("standing:").press("C-c");
    eventually("an interruption", || lab.exists("../first") && lab.read("../first") == "130\n");
    terminal.answers("standing:", "owner=The shell team").answers("standing:", "").answers("plan:", "");

    lab.write("../edit", "sed -i 's/criteria:/critera:/; s/Add half/Halve a number/' \"$1\"");
    terminal.answers("plan:", "edit").shows("your changes are kept");
    lab.write("../edit", "sed -i 's/critera:/criteria:/; s/^      - \"double\"//' \"$1\"");
    terminal.answers("plan:", "edit").shows("fault: double and half may run at once");
    terminal.answers("plan:", "approve").shows("so it cannot be approved");
    assert_eq!(lab.json("scan"), json!([]));
    lab.write("../edit", "sed -i '/id: \"half\"/,/depends_on/s/depends_on: \\[\\]/depends_on: [double]/' \"$1\"");
    terminal.answers("plan:", "edit").answers("plan:", "approve").shows("run --all --stack");
    let half = lab.json("show half");
    assert_eq!(
        (&half["title"], &half["decisions"][0]),
        (&json!("Halve a number"), &json!("Owner: The shell team (typed)"))
    );
    assert_eq!(lab.calls(), ["grill", "grill", "specs"]);
}
