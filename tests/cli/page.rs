//! The board in `serve`: its routes, and the page in real Chromium.

use serde_json::json;

use crate::lab::Lab;
use crate::loopback::{self, Response};
use crate::run_lab::NEEDS_DONE;
use crate::serve::Served;

fn ask(server: &Served, method: &str, token: &str, body: &str) -> Response {
    loopback::call(&server.url, method, "/api/board/specs/a", &format!("Authorization: Bearer {token}\r\n"), body)
}

fn token(server: &Served) -> &str {
    server.board_url.split_once("token=").unwrap().1
}

#[test]
fn an_act_needs_the_token_and_accepts_only_what_was_shown() {
    let lab = Lab::new();
    lab.active("a", "").write("work", "one");
    let server = Served::start(&lab, "");
    let accept = || json!({"act": "accept", "seen": ask(&server, "GET", "", "").value()["seen"]}).to_string();
    let earlier = accept();
    assert_eq!(["", "wrong"].map(|token| ask(&server, "POST", token, &earlier).status), [401, 401]);
    let from_elsewhere = format!("Authorization: Bearer {}\r\nOrigin: http://other.invalid\r\n", token(&server));
    assert_eq!(loopback::call(&server.url, "POST", "/api/board/specs/a", &from_elsewhere, &earlier).status, 403);
    lab.write("work", "two");
    assert_eq!(ask(&server, "POST", token(&server), &earlier).value()["error"]["code"], "changed");
    assert_eq!(ask(&server, "POST", token(&server), "{\"act\": \"waive\"}").status, 400);
    assert_eq!((ask(&server, "POST", token(&server), &accept()).status, lab.state("a")), (200, "archive".into()));
}

#[test]
fn what_changes_between_the_click_and_the_commit_is_not_accepted() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).run_with("a", "touch done").ends("proven", 0);
    let server = Served::start(&lab, "");
    let accept = || json!({"act": "accept", "seen": ask(&server, "GET", "", "").value()["seen"]}).to_string();
    let refusal = |request: &str| ask(&server, "POST", token(&server), request).value()["error"]["code"].clone();
    let on_main = accept();
    lab.git("switch -qc side");
    assert_eq!(refusal(&on_main), "changed");

    // With HEAD moved, the merge is checked after the request was compared, and this check adds to the candidate.
    let add = format!(
        "test -f done && git -C {} branch -f loop-factory/a $(git -C {0} commit-tree -p loop-factory/a -m more HEAD^{{tree}})",
        lab.repo.display()
    );
    lab.settings(&format!("regression = ['HOME={}/home; {add}']", lab.root.display()));
    lab.write("other", "").git("add other && git commit -qm other");
    assert_eq!(refusal(&accept()), "changed");
    assert_eq!(lab.state("a"), "review");
}

#[test]
fn an_agent_that_starts_the_server_is_still_an_agent_on_its_page() {
    let lab = Lab::new().with_env("CLAUDECODE", "1");
    lab.active("a", "risk: high");
    let server = Served::start(&lab, "");
    let accept = json!({"act": "accept", "seen": ask(&server, "GET", "", "").value()["seen"]}).to_string();
    let refusal = ask(&server, "POST", token(&server), &accept);
    assert_eq!((refusal.status, &refusal.value()["error"]["code"]), (409, &json!("may-accept")));
}

#[test]
fn a_criterion_that_names_a_check_stands_beside_that_one_and_stale_receipts_count_for_nothing() {
    let lab = Lab::new();
    lab.spec("a", "verification: ['true', {id: lint, run: ':'}]").edit(
        "factory/specs/inbox/a.md",
        "- It works.",
        "- It works.\n- `lint` is clean.",
    );
    lab.run("dispatch a --stage").ok();
    lab.run("verify a").ok();
    let server = Served::start(&lab, "");
    let shown = ask(&server, "GET", "", "").value();
    assert_eq!((&shown["criteria"][0]["checks"], &shown["criteria"][1]["checks"]), (&json!([0, 1]), &json!([1])));
    assert_eq!(shown["checks"][0]["tone"], "good");
    lab.write("later", "");
    assert_eq!(ask(&server, "GET", "", "").value()["checks"][0]["tone"], "quiet");
}

fn browse(lab: &Lab, scenario: &str) {
    crate::mock_model::require_only_loopback();
    let server = Served::start(lab, "");
    let modules = std::env::var("LOOP_FACTORY_AGENTS").expect("this test needs LOOP_FACTORY_AGENTS");
    lab.tools("node chromium id awk getconf stat").write("../page.cjs", include_str!("../clients/page.cjs"));
    lab.sh(&format!("NODE_PATH={modules}/node_modules node ../page.cjs '{}' {scenario}", server.board_url)).ok();
}

#[test]
#[ignore = "needs Chromium"]
fn a_person_reviews_rejects_and_accepts_and_sees_moves_without_reloading() {
    let lab = Lab::new();
    lab.spec("good", NEEDS_DONE).spec("flagged", NEEDS_DONE).spec("then", "depends_on: [good]");
    lab.run_with("good flagged", "echo '<i>new line</i>' > done; [ $S = good ] || touch .gitlab-ci.yml").ok();
    let hostile =
        "- It works.\n\n<script>window.owned=1</script>\n\n[x](javascript:window.owned=1) ![x](http://other.invalid/x)";
    lab.spec("markup", "").edit("factory/specs/inbox/markup.md", "- It works.", hostile);
    lab.edit("factory/specs/inbox/markup.md", "Title of markup", "'<img src=x onerror=\"window.owned=1\"><b>bold</b>'");
    lab.run("arch init").ok();
    browse(&lab, "review");
    assert_eq!((lab.state("good"), lab.read("done")), ("archive".into(), "<i>new line</i>\n".into()));
}

#[test]
#[ignore = "needs Chromium"]
fn ten_thousand_specs_are_paged_and_can_be_searched() {
    let lab = Lab::new();
    (1..=10_000).for_each(|number| _ = lab.spec(&format!("s{number}"), ""));
    browse(&lab, "many");
}
