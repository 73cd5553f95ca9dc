//! `loops list|show|prompt`.

use crate::lab::{Lab, column};

#[test]
fn every_built_in_loop_renders_with_no_factory() {
    let lab = Lab::bare();
    let loops = lab.json("loops list");
    assert_eq!(
        column(&loops, "id").join(" "),
        "active-spec-verify backprop-spec-sync dependency-updates docs-drift failing-ci flaky-tests independent-review-gate spec-grill-gate"
    );
    for each in loops.as_array().unwrap() {
        let [id, check, exit, first] =
            ["id", "check", "exit_condition", "first_step"].map(|key| each[key].as_str().unwrap());
        lab.run(&format!("loops prompt {id} --agent codex")).ok().says(check).says(exit).says(first);
        lab.run(&format!("loops show {id}")).ok().says(&each["max_iterations"].to_string());
    }
    lab.run("loops show flaky-test").exits(2).says("`flaky-tests`");
}

#[test]
fn a_project_adds_and_overrides_loops_and_one_bad_file_hides_no_other() {
    let lab = Lab::new();
    let own = |id: &str| {
        format!(
            "id: {id}\ntitle: Ours\ntrigger: manual\nmax_iterations: 2\ncheck: true\nexit_condition: E\nfirst_step: F\n"
        )
    };
    lab.write("factory/loops/docs-drift.yaml", own("docs-drift")).write("factory/loops/extra.yml", own("extra"));
    lab.write("factory/loops/extra.md", "At most {{ this.max_iterations }}.").write("go.mod", "");
    lab.write("factory/loops/flaky-tests.yaml", own("flaky-tests").replace('2', "0"));
    assert_eq!(lab.json("loops show docs-drift")["title"], "Ours");
    assert_eq!(lab.json("loops show failing-ci")["check"], "go test ./...");
    lab.run("loops prompt extra").ok().says("At most 2.");
    lab.run("loops list").ok().says("extra").says("flaky-tests.yaml:4");
    lab.run("loops prompt flaky-tests").exits(2);
}
