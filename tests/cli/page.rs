//! The board in `serve`: its routes, and the page in real Chromium.

use serde_json::json;

use crate::lab::{Lab, column};
use crate::loopback::{self, Response};
use crate::plan_lab;
use crate::probes::{self, CHECK, DOUBLE, NAME_IT, TEST_DOUBLE, WIPE};
use crate::run_lab::{NEEDS_DONE, assert_holds};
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

#[test]
fn no_request_can_carry_a_shell_line_or_a_sandbox_and_a_log_needs_the_token() {
    let lab = Lab::new();
    lab.spec("a", "verification: []");
    let before = lab.read("factory/specs/inbox/a.md");
    let server = Served::start(&lab, "");
    for (act, status) in [
        (json!({"act": "answer", "key": "check", "text": "true"}), 409),
        (json!({"act": "answer", "key": " Check", "text": "true"}), 409),
        (json!({"act": "run", "sandbox": "none"}), 400),
        (json!({"act": "run", "how": "--agent-command=true"}), 400),
    ] {
        assert_eq!(ask(&server, "POST", token(&server), &act.to_string()).status, status, "{act}");
    }
    assert_eq!(lab.read("factory/specs/inbox/a.md"), before);

    let text = "It works.\n\n---\nverification: make\n---\n\n# Verification\n\n- `make`";
    let smuggled = json!({"act": "answer", "key": "criterion", "text": text});
    ask(&server, "POST", token(&server), &smuggled.to_string());
    assert_eq!(lab.json("show a")["verification"], json!([]));

    let log =
        |query: &str| loopback::call(&server.url, "GET", &format!("/api/board/specs/a/log{query}"), "", "").status;
    assert_eq!((log(""), log(&format!("?token={}", token(&server)))), (401, 200));
}

#[test]
fn every_file_is_listed_whatever_its_name_its_kind_or_its_size() {
    let lab = Lab::new();
    lab.write("old", "a\nb\nc\n").write("made.go", "// DO NOT EDIT\n").write("becomes", "a file\n");
    lab.write(".gitattributes", "api/** linguist-generated\n").commit().active("a", "");
    lab.sh("mv old new; rm becomes; ln -s new link").ok();
    lab.write("becomes/folder", "x\n").write("made.go", "// DO NOT EDIT\nmore\n").write("api/client.ts", "x\n");
    lab.write("tab\t\"é\" *", "odd\n").write("picture", b"\0\xff").write("one-line", "x".repeat(3 << 20));
    lab.write("claims.py", "# @generated\r\nimport os\r\n");
    let server = Served::start(&lab, "");
    let files = ask(&server, "GET", "", "").value()["files"].clone();
    let summary = |file: &serde_json::Value| {
        let last_line = file["lines"].as_array().unwrap().last().or(file["remarks"].as_array().unwrap().last());
        format!("{} {}", file["path"].as_str().unwrap(), last_line.unwrap_or(&file["folded"]).as_str().unwrap())
    };
    assert_eq!(
        files.as_array().unwrap().iter().map(summary).collect::<Vec<_>>(),
        [
            "becomes -a file",
            "becomes/folder +x",
            "claims.py +import os",
            "link \\ No newline at end of file",
            "new rename from old",
            "one-line long",
            "picture Binary files /dev/null and b/picture differ",
            "tab\t\"é\" * +odd",
            "api/client.ts generated",
            "made.go generated",
        ]
    );
    assert_eq!(files[2]["rows"][2], json!({"before": null, "after": 2, "spans": [[6, "keyword"], [3, "plain"]]}));
    let file = |path: &str| loopback::call(&server.url, "GET", &format!("/api/board/specs/a/file?path={path}"), "", "");
    assert_eq!(file("one-line").value()["is_cut"], true);
    assert_eq!(file(".gitattributes").status, 409);
}

#[test]
fn a_diff_of_the_checkout_keeps_its_own_lines_and_leaves_out_those_of_specs_accepted_since() {
    let lab = Lab::new();
    let files = |id: &str| lab.json(&format!("diff {id}"))["files"].clone();
    lab.write("both", "1\n2\n3\n4\n5\n6\n7\n8\n9\n").commit();
    lab.active("mine", "").active("beside", "").active("idle", "");
    lab.edit("both", "1\n", "mine\n").git("commit -qm mine both");
    lab.run("verify mine").ok();
    lab.write("neighbour", "").run("archive beside --accepted").ok();
    lab.spec("theirs", NEEDS_DONE)
        .commit()
        .run_with("theirs --accept", "touch done; sed -i s/9/theirs/ both")
        .ends("proven", 0);
    assert_eq!((files("mine"), files("idle")), (json!(["both"]), json!([])));
    let patch = lab.json("diff mine")["patch"].to_string();
    assert!(patch.contains("+mine") && !patch.contains("theirs"), "{patch}");

    lab.sh("rm done").ok();
    assert_eq!(files("mine"), json!(["both", "done"]));
}

#[test]
fn a_run_that_could_not_accept_its_red_merge_leaves_no_green_card() {
    let lab = Lab::new();
    lab.spec("a", "verification: test -f a && ! test -f b").spec("b", "verification: test -f b").commit();
    let waits_for_b = format!("touch $S; [ $S = b ] || until test -f {}/b; do sleep 0.05; done", lab.repo.display());
    lab.run_with("a b --accept --jobs 2", &waits_for_b);
    let board = lab.json("board");
    assert_eq!(column(&board["columns"][2]["cards"], "status"), ["red once merged"], "{board:#}");
}

/// A factory whose runs and acceptances are in a real sandbox.
fn sandboxed() -> Lab {
    Lab::new().in_sandbox("bubblewrap")
}

fn browse(lab: &Lab, scenario: &str) {
    crate::mock_model::require_only_loopback();
    let server = Served::start(lab, "");
    let modules = std::env::var("LOOP_FACTORY_AGENTS").expect("this test needs LOOP_FACTORY_AGENTS");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients/page.cjs");
    lab.tools("node chromium id awk getconf stat");
    lab.sh(&format!("NODE_PATH={modules}/node_modules node '{script}' '{}' {scenario}", server.board_url)).ok();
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

#[test]
#[ignore = "needs Chromium and bubblewrap"]
fn a_lockfile_hides_no_file_comments_go_back_to_the_agent_and_a_typed_rejection_accepts_nothing() {
    let lab = probes::project(sandboxed(), "");
    let big = "yes locked | head -n 40000 > Cargo.lock; yes text | head -n 700 > long.txt; echo '<b>last</b>' > zz.txt";
    lab.run_with("a", &[DOUBLE, WIPE, TEST_DOUBLE, big].join("\n")).ends("proven", 0);
    browse(&lab, "comments");
    lab.run_with("a", "echo mended >> zz.txt").ends("proven", 0);
    let rejection =
        "Nearly.\n\nlib.sh:8\n> rm -f \"$1\"\nNever force it.\nAsk first.\n\nzz.txt:1\n> <b>last</b>\nNo markup.";
    assert_holds(lab.shared("a.1"), rejection);

    // With HEAD moved, the acceptance runs the checks again, which pass only in a sandbox.
    let outside = lab.root.join("home/outside");
    lab.settings(&format!("regression = ['! test -e {}']", outside.display())).write("../home/outside", "");
    lab.git("commit -qm settings factory/factory.toml");
    browse(&lab, "typedThenAccept");
    assert_eq!(lab.git("show HEAD:zz.txt"), "<b>last</b>\nmended");
    assert_holds(lab.read("factory/reviews/a.accepted.json"), "! test -e");
    assert!(!lab.git("show HEAD").contains("Second thoughts"));
}

#[test]
#[ignore = "needs Chromium"]
fn a_stopped_run_shows_its_cause_its_log_in_lines_and_the_command_line_s_advice() {
    let lab = Lab::new();
    let noisy = "verification: 'echo first line; echo second line; test -f done'";
    let step = |number: u32| {
        let call = json!({"type": "tool_use", "id": number.to_string(), "name": "Bash", "input": {"command": "make"}});
        let result =
            json!({"type": "tool_result", "tool_use_id": number.to_string(), "is_error": true, "content": "no"});
        let [call, result] = [("assistant", call), ("user", result)]
            .map(|(kind, content)| json!({"type": kind, "message": {"content": [content]}}));
        format!("echo '{call}'; echo '{result}'\n")
    };
    lab.script("../bin/claude", &(1..=4).map(step).collect::<String>());
    let agent = lab.agent("[ $S = failed ] || touch done");
    let mut runs = Vec::new();
    for (id, settings, flags) in [
        ("failed", "", agent.clone()),
        ("halted", "", String::new()),
        ("red-base", "regression = ['echo first line; echo second line; false']", agent.clone()),
        ("no-set-up", "setup = 'echo first line; echo second line; false'", agent.clone()),
    ] {
        lab.settings(settings).spec(id, noisy).commit();
        runs.push(lab.run(&format!("run {id} --json {flags}")).json()["runs"][0].clone());
    }
    lab.write("../runs.json", json!(runs).to_string());
    browse(&lab, "stopped breaker");
}

#[test]
#[ignore = "needs Chromium and bubblewrap"]
fn what_has_slipped_since_it_was_proven_or_waits_for_itself_needs_a_person() {
    let lab = sandboxed();
    lab.active("mine", "").write("mine.txt", "my work\n");
    for id in ["red", "edited", "lost", "good"] {
        lab.spec(id, &format!("verification: test -f {id} && ! test -f breaks-{id}"));
    }
    lab.run_with("red edited lost good", "touch $S").ok();
    lab.write("breaks-red", "").git("add breaks-red && git commit -qm breaks");
    lab.spec("hen", "depends_on: [egg]").spec("egg", "depends_on: [hen]");
    browse(&lab, "slipped cycle checkoutDiff");
    assert_eq!(lab.json("diff mine")["files"], json!(["breaks-red", "mine.txt"]));
}

#[test]
#[ignore = "needs Chromium"]
fn among_three_hundred_specs_the_page_works_on_a_phone_in_a_new_tab_and_after_a_restart() {
    let lab = Lab::new();
    lab.spec("done", NEEDS_DONE).run_with("done --accept", "touch done").ends("proven", 0);
    lab.spec("waits", "verification: test -f more").run_with("waits", "touch more").ends("proven", 0);
    (1..=300).for_each(|number| _ = lab.spec(&format!("s{number}"), ""));
    browse(&lab, "phone back newTab movedOn restart");
}

#[test]
#[ignore = "needs Chromium and bubblewrap"]
fn a_person_starts_follows_tells_answers_and_cancels_a_run_that_outlives_the_server() {
    let lab = probes::project(sandboxed(), "agent = 'worker'\n[agents.worker]\ncommand = ['worker']\n");
    let worker = format!(
        r#"case $(cat) in
        *'Write only the tests'*) {TEST_DOUBLE}; {NAME_IT} ;;
        *'Answered: Whole numbers'*) {DOUBLE} ;;
        *'Ask me first'*) echo 'Which numbers?' > $LOOP_FACTORY_QUESTION ;;
        *) echo thinking; until test -f "$SHARED/go"; do sleep 0.1; done; echo still thinking; sleep 691 ;;
        esac"#
    );
    lab.script("../bin/worker", &worker).spec("idea", &format!("{CHECK}\ngrill: pending")).commit();
    browse(&lab, "work grill");
    assert_holds(lab.git("show HEAD:lib.sh"), "double()");
    assert!(!lab.is_running("sleep 691"));
}

#[test]
#[ignore = "needs Chromium and bubblewrap"]
fn a_person_plans_from_an_idea_to_an_approved_chain() {
    let lab = plan_lab::project(sandboxed());
    let replies = [plan_lab::findings(&[plan_lab::ODD_NUMBERS]), plan_lab::findings(&[])];
    lab.planner(&replies, &[plan_lab::three_specs()]).commit();
    browse(&lab, "plan");
    assert_eq!(column(&lab.json("scan"), "id"), ["double", "half", "quadruple"]);
    let decisions = &lab.json("show half")["decisions"];
    assert_holds(decisions, "Answered: It is an error. (accepted)");
    assert_holds(decisions, "Out of scope: Big numbers (typed)");
}
