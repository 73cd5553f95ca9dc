//! `stats`

use serde_json::json;

use crate::lab::{Lab, column};

#[test]
fn the_figures_come_from_tracked_records_and_an_unknown_cost_is_not_zero() {
    let lab = Lab::new();
    lab.run("stats").ok().says("no spec has been given");
    let result = json!({"type": "result", "subtype": "success", "total_cost_usd": 0.25});
    let work = "[ $LOOP_FACTORY_SPEC$LOOP_FACTORY_ITERATION = slow1 ] && touch half || touch $LOOP_FACTORY_SPEC";
    lab.script("../bin/claude", &format!("{work}; echo '{result}'"));
    lab.spec("quick", "verification: test -f quick")
        .spec("slow", "verification: test -f slow")
        .run("run --all --accept")
        .ok();
    lab.spec("by-hand", "verification: test -f mine").run("dispatch by-hand --stage --agent codex").ok();
    lab.run("verify by-hand").exits(1);
    lab.write("mine", "").run("archive by-hand --accepted").ok();

    lab.commit().git("clone -q . ../clone");
    let stats = lab.json("-C ../clone stats");
    assert_eq!(column(&stats["agents"], "agent"), ["claude", "codex"]);
    let figures = |of: &serde_json::Value| {
        json!(
            ["accepted", "first_pass_rate", "mean_iterations", "mean_usd", "cost_unknown", "false_claims"]
                .map(|key| &of[key])
        )
    };
    assert_eq!(figures(&stats["agents"][0]), json!([2, 0.5, 1.5, 0.375, 0, 1]));
    assert_eq!(figures(&stats["agents"][1]), json!([1, 0.0, 1.0, null, 1, 0]));
    assert_eq!((&stats["mean_usd"], &stats["weekly"][11]), (&json!(0.375), &json!(3)));
    assert!(stats["median_lead_seconds"].as_f64().unwrap() > 0.0);
    lab.write("factory/events/quick.jsonl", b"\xff").run("stats").ok().says("unknown").says("quick.jsonl:1");
}
