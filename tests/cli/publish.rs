//! `run --publish` and `runs reconcile`, with a real bare remote and a mock of GitHub's API.

use serde_json::json;

use crate::lab::{Lab, column};
use crate::loopback::Response;
use crate::mock_github::{MockGithub, TOKEN};
use crate::run_lab::{NEEDS_DONE, assert_holds};

const BRANCH: &str = "loop-factory/pr.a";

fn one_spec() -> (Lab, MockGithub) {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE);
    MockGithub::behind(lab)
}

#[test]
fn a_spec_becomes_a_pull_request_and_its_merge_is_the_acceptance() {
    let (lab, github) = one_spec();
    lab.edit("factory/specs/inbox/a.md", "It works.", "It works for @all, <b>fixes #1</b>.").write("notes", "mine");
    lab.policy(&github.policy(), "").edit(
        "../home/.config/loop-factory/policy.toml",
        "'SHARED'",
        "'SHARED', 'GITHUB_TOKEN'",
    );
    lab.settings("regression = ['env >> $SHARED/env']");
    let run = lab.run_with("a --publish", "env >> $SHARED/env; touch done").ends("proven", 0);
    assert_eq!((&run["branch"], &run["pull_request"]["number"]), (&json!(BRANCH), &json!(1)));
    assert!(lab.shared("env").matches("SHARED=").count() > 1 && !lab.shared("env").contains(TOKEN));
    let body = github.state().pulls[0]["body"].as_str().unwrap().to_owned();
    for part in [
        "1. It works for \\@\u{200b}all, \\<b\\>",
        "| test -f done | passed | failed |",
        "Flags: none",
        "| command | 1 |",
        "unknown",
    ] {
        assert_holds(&body, part);
    }

    assert_eq!(lab.git("status --porcelain"), " M factory/factory.toml\n?? notes");
    let listed = &lab.json("scan")[0];
    assert_eq!((&listed["ready"], &listed["pull_request"]["number"]), (&json!(false), &json!(1)));
    lab.run_with("--all --publish", "exit 1").ends("skipped", 0);
    lab.run("archive a --accepted").exits(3).says("pull/1");
    lab.run("dispatch a --stage").exits(3).says("pull/1");

    let before = lab.head();
    lab.merge_on_remote(BRANCH);
    lab.git("pull -q");
    assert_eq!((lab.state("a"), lab.findings(&format!("--base {before}")).len()), ("archive".into(), 0));
    assert_holds(lab.read("factory/reviews/a.accepted.json"), "\"accepted_by\": \"human\"");
    assert_holds(lab.json("show a")["criteria"][0].clone(), "@all");
    assert_eq!(column(&lab.json("runs reconcile")["publications"], "status"), ["merged"]);
    assert_eq!(lab.json("runs clean")["cleaned"], json!(["a"]));
}

#[test]
fn a_spec_that_was_never_committed_stays_listed_and_a_rejection_updates_the_same_pull_request() {
    let (lab, github) = MockGithub::behind(Lab::new());
    lab.spec("a", NEEDS_DONE).run_with("a --publish", "touch done").ends("proven", 0);
    assert_eq!((lab.git("status --porcelain"), lab.findings("").len()), (String::new(), 0));
    lab.run("scan").says("it waits in https://github.example/acme/app/pull/1");

    lab.run("reject a --reason 'Say more'").ok();
    lab.run_with("a --publish", "echo more > done").ends("proven", 0);
    assert_holds(lab.shared("a.1"), "Say more");
    assert_eq!((github.state().pulls.len(), github.state().count("PATCH", "/pulls/1")), (1, 1));
    assert_eq!(lab.on_remote(&format!("show {BRANCH}:done")), "more");
    assert_eq!(lab.on_remote(&format!("rev-list --count main..{BRANCH}")), "1");

    github.arrange().pulls[0]["state"] = json!("closed");
    assert_eq!(column(&lab.json("runs reconcile")["publications"], "status"), ["closed"]);
    assert_eq!(lab.state("a"), "review");
}

#[test]
fn a_lost_answer_is_unknown_until_the_forge_is_asked_and_then_there_is_one_pull_request() {
    for mishap in
        [(true, Response::new(0, "")), (false, Response::new(0, "")), (true, Response::new(502, "Bad gateway"))]
    {
        let (lab, github) = one_spec();
        // Earlier ones from the same branch fill the first pages.
        let old = json!({"number": 9, "html_url": "", "state": "closed", "head": {"ref": BRANCH, "sha": "0", "repo": {"full_name": "acme/app"}}});
        github.arrange().pulls.extend([old.clone(), old]);
        github.arrange().mishaps.push_back(mishap);
        assert_holds(&lab.run_with("a --publish", "touch done").exits(6).json()["runs"][0]["hint"], "runs reconcile");
        lab.run_with("a --publish", "touch done").exits(6);
        lab.run_with("--all", "touch done").exits(6);
        assert_eq!((github.state().count("POST", "/pulls"), lab.calls().len()), (1, 1));
        lab.run("GITHUB_TOKEN= runs reconcile").exits(6).says("no token");

        for _ in 0..2 {
            assert_eq!(lab.json("runs reconcile")["publications"][0]["pull_request"]["number"], 3);
        }
        assert_eq!(github.state().pulls.len(), 3);
    }
}

#[test]
fn a_rate_limit_is_waited_out_if_it_is_short_and_a_refusal_is_told_in_the_forge_s_words() {
    let limit = |name: &str, value: &str| {
        Response::json(403, json!({"message": "API rate limit exceeded"})).header(name, value)
    };
    let (lab, github) = one_spec();
    github.arrange().mishaps.push_back((false, limit("retry-after", "1")));
    lab.run_with("a --publish", "touch done").ends("proven", 0);
    assert_eq!((github.state().count("POST", "/pulls"), github.state().pulls.len()), (2, 1));

    let (lab, github) = one_spec();
    let refusal = Response::json(422, json!({"message": "Validation Failed", "errors": [{"message": "No such base"}]}));
    github.arrange().mishaps.extend([
        (false, limit("x-ratelimit-remaining", "0").header("x-ratelimit-reset", "99999999999")),
        (false, refusal),
    ]);
    lab.run_with("a --publish", "touch done").exits(5).says("rate limit");
    lab.run("runs reconcile").exits(6).says("Validation Failed: No such base");
    lab.run("runs reconcile").ok().says("pull/1");
}

#[test]
fn what_would_stop_publishing_is_found_before_an_agent_is_paid() {
    let (lab, _github) = one_spec();
    let refused = |variables: &str, flags: &str| {
        lab.run(&format!("{variables} run a --publish {flags} {}", lab.agent("touch done")))
    };
    refused("GITHUB_TOKEN=", "").exits(3).says("set GH_TOKEN or GITHUB_TOKEN");
    refused("GITHUB_TOKEN=wrong", "").exits(1).says("Bad credentials");
    refused("", "--remote nowhere").exits(2);
    refused("", "--target nowhere").exits(3);
    lab.git(&format!("push -q origin main:{BRANCH}"));
    refused("", "").exits(3).says("this clone did not push");
    lab.commit();
    refused("", "").exits(3).says("push them first");
    assert_eq!((lab.calls().len(), lab.state("a")), (0, "inbox".into()));
}

#[test]
fn red_work_and_no_work_are_not_published_and_a_refused_push_loses_nothing() {
    let (lab, github) = one_spec();
    lab.spec("same", "").run_with("a same --publish", "true").outcomes(&["halted", "unproven"], 4);
    // A rule on what is pushed, which nothing could have told beforehand.
    lab.script("../remote.git/hooks/pre-receive", "read old new name; ! git cat-file -e $new:done || ! echo not today");
    lab.run_with("a --publish", "touch done").exits(1).says("not today");
    assert_eq!(
        (lab.state("a"), lab.on_remote("branch"), github.state().pulls.len()),
        ("review".into(), "* main".into(), 0)
    );
    lab.sh("rm ../remote.git/hooks/pre-receive").ok();
    let calls = lab.calls().len();
    lab.run_with("a --publish", "exit 1").ends("proven", 0);
    assert_eq!((lab.calls().len(), github.state().pulls.len()), (calls, 1));
}

#[test]
fn a_kept_file_that_cannot_be_read_is_named_and_nothing_is_taken_back_until_its_hint_is_followed() {
    let (lab, _github) = one_spec();
    lab.run_with("a --publish", "touch done").ends("proven", 0);
    let kept = "$(echo .git/loop-factory/published/*/*/factory/prompts/a.implement.command.md)";
    lab.sh(&format!("kept={kept} && rm $kept && mkdir $kept")).ok();
    lab.run("reject a --reason Again").exits(2).says("a.implement.command.md").says("delete it");
    assert_eq!(lab.git("status --porcelain"), "");
    lab.sh(&format!("rm -r {kept}")).ok();
    lab.run("reject a --reason Again").ok();
    assert_eq!(lab.state("a"), "active");
}

#[test]
fn rejected_work_is_led_back_to_its_pull_request_and_an_acceptance_here_is_no_merge() {
    let (lab, _github) = one_spec();
    lab.run_with("a --publish", "touch done").ends("proven", 0);
    lab.run("reject a --reason Again").ok().says("next: `loop-factory run a --publish`");
    lab.run_with("a", "echo more > done").ends("proven", 0);
    lab.run("accept a").ok();
    assert_eq!(lab.json("runs reconcile")["publications"][0]["status"], "accepted-here");
}
