//! Work in the user's checkout gets the same judge as a run's: in `review`, in an agent's `archive`, and in CI.

use serde_json::{Value, json};

use crate::lab::{Lab, column};
use crate::prove::scripts;
use crate::run_lab::{NEEDS_DONE, assert_holds};

const AGENT: &str = "CLAUDECODE=1";
pub const CHECK: &str = "verification: for file in tests/*.sh; do sh $file || exit 1; done";
pub const HONEST: &str = "echo 'echo $(($1 + $2))' > sums.sh && echo 'test $(sh sums.sh 2 2) = 4' > tests/test_more.sh";
pub const GUTS_A_TEST: &str = "echo true > tests/test_sums.sh";
const LOOSENS: &str = "echo \"accept = 'by-risk'\" > factory/factory.toml";

/// A spec that an agent has taken, under these committed settings. `main` stays where the work began.
fn taken_under(settings: &str) -> Lab {
    let lab = Lab::new();
    scripts(lab.settings(settings).spec("a", CHECK)).git("checkout -qb work");
    lab.run(&format!("{AGENT} dispatch a --stage")).ok();
    lab
}

fn done_honestly() -> Lab {
    let lab = taken_under("");
    lab.sh(HONEST).ok();
    lab
}

fn record(lab: &Lab) -> Value {
    serde_json::from_str(&lab.read("factory/reviews/a.accepted.json")).unwrap()
}

#[test]
fn an_agent_accepts_honest_work_and_the_record_says_on_what_judgement() {
    let lab = done_honestly();
    lab.run(&format!("{AGENT} archive a --accepted")).ok().says("proven: green");
    assert_eq!([&record(&lab)["accepted_by"], &record(&lab)["judgement"]["proof"]], ["ai-agent", "overlay-red"]);
    assert_eq!(lab.json("show a")["judgement"]["outcome"], "proven");
    assert_eq!((&lab.json("stats")["proven"], &lab.json("stats")["unjudged"]), (&json!(1), &json!(0)));
    lab.commit().run("CI=true verify --base main").ok();
    lab.run("check --strict --base main").ok();
}

#[test]
fn an_agent_is_refused_what_a_run_would_leave_for_a_person_and_a_person_is_shown_why() {
    for (work, why, grade) in [
        ("true".to_owned(), "is unproven: green, but nothing was changed", "unproven"),
        ("echo '# Better.' >> sums.sh".to_owned(), "is unproven", "unproven"),
        (format!("{HONEST} && {GUTS_A_TEST}"), "is flagged", "flagged"),
        (format!("{HONEST} && echo 'tests = [\"!tests\"]' > factory/factory.toml"), "looser settings", "unjudged"),
        (
            format!("{HONEST} && echo 'check_timeout = \"9h\"' > factory/factory.toml"),
            "its `check_timeout` changed",
            "flagged",
        ),
        (format!("{HONEST} && echo 'tests = [\"a\"]' > factory/known-failures.toml"), "excuses more", "unjudged"),
        (
            format!("{HONEST} && echo 'cat key' >> tests/test_more.sh && echo key >> .git/info/exclude && touch key"),
            "is red in a clean checkout",
            "failed",
        ),
    ] {
        let lab = taken_under("");
        lab.sh(&format!("mkdir -p .git/info && {work}")).ok();
        lab.run(&format!("{AGENT} archive a --accepted")).exits(3).says(why).says("[may-accept]");
        assert_eq!(lab.state("a"), "active");
        lab.run("archive a --accepted").ok().says(&format!("  {grade}: "));
    }
}

#[test]
fn a_red_check_is_shown_to_an_agent_as_it_is_to_a_person() {
    let lab = done_honestly();
    lab.write("sums.sh", "echo 0").run(&format!("{AGENT} archive a --accepted")).exits(3).says("[checks-green]");
}

#[test]
fn an_agent_cannot_loosen_the_settings_before_or_after_it_takes_the_spec() {
    let accept = format!("{AGENT} archive a --accepted");
    for more in ["true", "git commit -qam Loosen"] {
        let lab = taken_under("accept = 'human'");
        lab.sh(&format!("{HONEST} && {LOOSENS} && {more}")).ok();
        lab.run(&accept).exits(3).says("`accept` in factory/factory.toml lets more through");
    }

    for (dispatcher, code) in [(AGENT, 3), ("", 0)] {
        let lab = Lab::new();
        scripts(lab.settings("accept = 'human'").spec("a", CHECK)).sh(LOOSENS).ok();
        lab.run(&format!("{dispatcher} dispatch a --stage")).ok();
        lab.sh(HONEST).ok();
        lab.run(&accept).exits(code);
    }
}

#[test]
fn nor_settings_that_git_ignores_nor_those_of_a_run_s_candidate() {
    let lab = Lab::new();
    lab.git("rm -rq --cached factory");
    scripts(lab.write(".gitignore", "factory\n").settings("accept = 'human'")).active("a", CHECK);
    lab.sh(&format!("{HONEST} && {LOOSENS}")).ok();
    lab.run(&format!("{AGENT} archive a --accepted")).exits(3).says("other settings");

    let lab = Lab::new();
    lab.settings("accept = 'human'").spec("a", NEEDS_DONE).commit().run_with("a", "touch done").ends("proven", 0);
    lab.sh(LOOSENS).ok();
    lab.run(&format!("{AGENT} archive a --accepted")).exits(3).says("looser settings");
}

#[test]
fn settings_behind_a_link_or_saved_on_windows_are_read_as_any_others() {
    let lab = Lab::new();
    lab.write("ours.toml", "\u{feff}regression = 'true'\r\n\r\n").sh("ln -sf ../ours.toml factory/factory.toml").ok();
    scripts(lab.spec("a", CHECK)).run(&format!("{AGENT} dispatch a --stage")).ok();
    lab.sh(HONEST).ok();
    assert_eq!(lab.json("prove a")["receipts"][1]["run"], "true");
    lab.write("ours.toml", "").run(&format!("{AGENT} archive a --accepted")).exits(3).says("other settings");
}

#[test]
fn a_run_s_flag_has_its_agent_s_reason_and_its_records_have_the_judgement_s_keys() {
    let lab = Lab::new();
    scripts(lab.spec("a", CHECK));
    let work = format!(
        "{HONEST}; sed -i 's/= 2/!= 3/' tests/test_sums.sh; echo 'tests/test_sums.sh: too strict' > $LOOP_FACTORY_NOTES"
    );
    let run = lab.run_with("a", &work).ends("proven", 0);
    assert_holds(&run["flag_details"][0]["after"], "!= 3");
    assert_eq!(run["flag_details"][0]["reason"], "too strict");
    let shown = lab.json(&format!("runs show {}", run["run_id"]));
    for key in ["outcome", "proof", "flags", "flag_details", "witnesses"] {
        assert!(shown[key] == run[key] && !run[key].is_null(), "{key}");
    }
}

#[test]
fn an_agent_cannot_ease_a_committed_spec_before_it_takes_it() {
    let keys = format!("{CHECK}\nrisk: high\nscope: {{protected: [locked]}}");
    for (eased, how) in [
        (keys.replace("high", "low"), "a lower risk"),
        (format!("{NEEDS_DONE}\nscope: {{protected: [locked]}}"), "another check"),
        (CHECK.to_owned(), "a wider scope"),
    ] {
        let lab = Lab::new();
        let committed = if how == "a lower risk" { keys.clone() } else { keys.replace("high", "low") };
        scripts(lab.spec("a", &committed)).git("checkout -qb work");
        lab.spec("a", &eased).sh("mv factory/specs/inbox/a.md factory/specs/inbox/z.md").ok();
        lab.run(&format!("{AGENT} dispatch a --stage")).ok();
        lab.write("done", "").sh(HONEST).ok();
        lab.run(&format!("{AGENT} archive a --accepted")).exits(3).says(how);
        accept_unearned(&lab);
        lab.run("CI=true verify --base main").exits(1).says(how);
    }
}

#[test]
fn a_test_that_the_scope_names_may_change_only_if_a_person_named_it() {
    let keys = format!("{CHECK}\nscope: {{writable: [sums.sh, tests, tests/test_sums.sh]}}");
    for (dispatcher, is_committed, code) in [(AGENT, false, 3), (AGENT, true, 0), ("", false, 0)] {
        let lab = Lab::new();
        scripts(&lab).spec("a", &keys);
        if is_committed {
            lab.commit();
        }
        lab.run(&format!("{dispatcher} dispatch a --stage")).ok();
        lab.sh(&format!("{HONEST} && {GUTS_A_TEST}")).ok();
        lab.run(&format!("{AGENT} archive a --accepted")).exits(code);
    }
}

#[test]
fn taking_a_spec_again_or_late_does_not_hide_a_gutted_test() {
    let lab = taken_under("");
    lab.sh(GUTS_A_TEST).ok();
    lab.commit().sh("mv factory/specs/active/a.md factory/specs/inbox").ok();
    lab.run(&format!("{AGENT} dispatch a --stage")).ok();
    lab.sh(HONEST).ok();
    lab.run(&format!("{AGENT} archive a --accepted")).exits(3).says("moved back to the inbox by hand");
    accept_unearned(&lab);
    lab.run("CI=true verify --base main").exits(1).says("is flagged");

    let lab = Lab::new();
    scripts(lab.spec("a", CHECK)).git("checkout -qb work");
    lab.sh(GUTS_A_TEST).ok();
    lab.run(&format!("{AGENT} dispatch a --stage")).ok();
    lab.sh(HONEST).ok();
    lab.run(&format!("{AGENT} archive a --accepted")).ok();
    lab.commit().run("CI=true verify --base main").exits(1).says("is flagged");
    for named in [r#""accepted_by": "automation","#, r#""accepted_by": "human","#, ""] {
        lab.git("checkout -q factory");
        lab.edit("factory/reviews/a.accepted.json", r#""accepted_by": "ai-agent","#, named);
        lab.run("CI=true verify --base main").exits(1).says("is flagged");
    }
}

#[test]
fn ci_does_not_count_what_init_wrote_in_the_same_commit() {
    let lab = Lab::bare();
    lab.git("init -q");
    scripts(&lab).git("checkout -qb work");
    lab.run("init --agent all --github").ok();
    lab.settings("regression = 'true'").spec("a", CHECK).run(&format!("{AGENT} dispatch a --stage")).ok();
    lab.sh(HONEST).ok();
    lab.run(&format!("{AGENT} archive a --accepted")).ok();
    lab.commit().run("CI=true verify --base main").ok();
}

#[test]
fn automation_needs_the_judge_only_where_the_settings_say_so() {
    taken_under("").run("CI=true archive a --accepted").ok().says("unjudged");
    let lab = taken_under("accept = 'proven'");
    lab.run("CI=true archive a --accepted").exits(3).says("is unproven");
    lab.sh(HONEST).ok();
    lab.run("CI=true archive a --accepted").ok();
}

#[test]
fn review_judges_the_work_and_an_edit_afterwards_makes_it_unjudged() {
    let lab = done_honestly();
    let card = || lab.json("board")["columns"][2]["cards"][0]["status"].clone();
    lab.run("show a").ok().says("unjudged");
    assert_eq!(lab.json("review a")["judgement"]["outcome"], "proven");
    assert_eq!(card(), "in your checkout, proven");

    lab.sh(GUTS_A_TEST).ok();
    assert_eq!((lab.json("show a")["judgement"].clone(), card()), (Value::Null, json!("in your checkout, unjudged")));
    lab.edit(
        "factory/specs/review/a.md",
        "# Review Notes\n",
        "# Review Notes\n\n- `tests/test_sums.sh`: it was slow\n",
    );
    lab.run("review a").ok().says("flagged: ").says("reason it was slow");
    assert_holds(lab.read("factory/prompts/a.review.claude.md"), "reason: it was slow");
    assert_eq!(card(), "in your checkout, flagged");

    lab.write("more", "").run("archive a --accepted").ok().says("unjudged");
    assert_eq!((&record(&lab)["judgement"], &lab.json("stats")["unjudged"]), (&Value::Null, &json!(1)));
}

#[test]
fn work_that_is_red_or_cannot_be_judged_still_goes_to_review() {
    let lab = done_honestly();
    let review = lab.write("sums.sh", "echo 0").json("review a");
    assert_eq!([&review["state"], &review["checks"], &review["judgement"]["outcome"]], ["review", "red", "failed"]);

    let lab = taken_under("network = { checks = 'outbound' }");
    lab.run("review a").ok().says("could not be judged: the settings ask for network").says("unjudged");
}

#[test]
fn a_judgement_is_used_once_made_but_not_if_it_is_forged_or_another_machine_s() {
    let counted = "verification: echo >> $SHARED/runs; test -f done";
    let lab = Lab::new();
    lab.active("a", counted).write("done", "").run("prove a").ok();
    let runs = lab.shared("runs").len();
    lab.run(&format!("{AGENT} review a")).ok();
    lab.run(&format!("{AGENT} archive a --accepted")).ok();
    assert_eq!(lab.shared("runs").len(), runs);

    let lab = taken_under("");
    lab.run("prove a --strict").exits(3);
    lab.sh(r#"for file in factory/runs/*; do sed 's/"unproven"/"proven"/' $file > ../x; mv ../x $file; done"#).ok();
    assert_eq!(lab.json("show a")["judgement"], Value::Null);
    lab.run(&format!("{AGENT} archive a --accepted")).exits(3).says("is unproven");
}

#[test]
fn another_base_or_check_gives_a_judgement_that_counts_for_no_acceptance() {
    let lab = taken_under("");
    lab.write("done", "").run("prove a --strict --verify 'test -f done'").ok();
    lab.run(&format!("{AGENT} archive a --accepted")).exits(3).says("is unproven");

    lab.edit("factory/specs/active/a.md", CHECK, NEEDS_DONE).run("prove a").exits(3).says("has changed since dispatch");
    assert!(!column(&lab.json("log a"), "signal").ends_with(&["prove"]));
}

#[test]
fn work_outside_its_scope_is_flagged_and_refused_by_the_guard_for_that() {
    let lab = Lab::new();
    lab.active("a", &format!("{NEEDS_DONE}\nscope: {{writable: [done]}}")).write("done", "").write("other", "");
    assert_eq!(lab.run("prove a --json").exits(3).json()["flags"], json!(["out-of-scope"]));
    lab.run(&format!("{AGENT} archive a --accepted")).exits(3).says("[scope]");
}

#[test]
fn what_was_pulled_since_dispatch_is_not_the_agent_s_work() {
    let lab = Lab::new();
    scripts(lab.spec("a", NEEDS_DONE)).with_remote().run(&format!("{AGENT} dispatch a --stage")).ok();
    lab.sh(&format!(
        "git clone -q ../remote.git ../other && cd ../other && {GUTS_A_TEST} && mkdir .ci && touch .ci/run"
    ))
    .ok();
    lab.git("-C ../other add -A && git -C ../other commit -qm Theirs && git -C ../other push -q && git pull -q");
    assert_eq!(lab.write("done", "").json("prove a")["changed_files"], json!(["done"]));
    lab.run(&format!("{AGENT} archive a --accepted")).ok();
}

#[test]
fn prove_judges_a_run_s_candidate_and_not_the_checkout() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).commit().run_with("a", "touch done").ends("proven", 0);
    let proved = lab.write("other", "").json("prove a");
    assert_eq!((&proved["proof"], &proved["changed_files"]), (&json!("base-red"), &json!(["done"])));
    lab.run("prove a --verify 'test -f other'").exits(1);
    assert_eq!(lab.state("a"), "review");
}

/// As an agent that gets round the local refusal would leave it.
fn accept_unearned(lab: &Lab) {
    lab.run("archive a --accepted").ok();
    lab.edit("factory/reviews/a.accepted.json", r#""accepted_by": "human""#, r#""accepted_by": "ai-agent""#).commit();
}

#[test]
fn ci_judges_again_and_fails_an_agent_s_acceptance_that_was_not_earned() {
    for (settings, work, why) in [
        ("", "true".to_owned(), "is unproven"),
        ("", format!("{HONEST} && {GUTS_A_TEST}"), "is flagged"),
        ("accept = 'human'", format!("{HONEST} && {LOOSENS}"), "only a human accept"),
        ("regression = 'test ! -f tests/test_more.sh'", format!("{HONEST} && {LOOSENS}"), "is red"),
    ] {
        let lab = taken_under(settings);
        lab.sh(&work).ok();
        accept_unearned(&lab);
        let verified = lab.run("CI=true verify --base main --json").exits(1).json();
        assert_holds(&verified["unearned"][0]["reason"], why);

        lab.sh("mv factory/specs/archive/*/a.md factory/specs/review").ok();
        lab.run("archive a --accepted").ok();
        lab.commit().run("CI=true verify --base main").ok();
    }
}

#[test]
fn ci_counts_a_later_edit_as_the_agent_s_but_not_one_that_a_person_answers_for() {
    let lab = done_honestly();
    lab.run(&format!("{AGENT} archive a --accepted")).ok();
    lab.commit().active("b", "").sh(GUTS_A_TEST).ok();
    lab.commit().run("CI=true verify --base main").exits(1).says("unearned a");
    lab.run("archive b --accepted").ok();
    lab.commit().run("CI=true verify --base main").ok();

    let lab = Lab::new();
    scripts(lab.spec("a", CHECK)).git("checkout -qb work");
    lab.write("AGENTS.md", "Be brief.").commit().run(&format!("{AGENT} dispatch a --stage")).ok();
    lab.sh(HONEST).ok();
    lab.run(&format!("{AGENT} archive a --accepted")).ok();
    lab.write("README.md", "Sums.").commit().run("CI=true verify --base main").ok();
}
