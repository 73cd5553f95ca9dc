//! The webhook route of `serve`.

use base64::prelude::*;
use serde_json::{Value, json};

use crate::lab::{Lab, eventually};
use crate::loopback::{self, signature};
use crate::mock_github::{INSTALLATION_TOKEN, MockGithub};
use crate::run_lab::{NEEDS_DONE, assert_holds};
use crate::serve::Served;

const SECRET: &str = "the-hook-s-dummy-secret";

fn send(server: &Served, event: &str, mut payload: Value, secret: &str) -> (u16, Value) {
    payload["repository"] = payload.get("repository").cloned().unwrap_or(json!({"full_name": "acme/app"}));
    let body = payload.to_string();
    let headers = format!(
        "Host: hooks.example\r\nX-GitHub-Event: {event}\r\nX-Hub-Signature-256: {}\r\n",
        signature(secret, &body)
    );
    let answer = loopback::call(&server.url, "POST", "/webhooks/github", &headers, &body);
    (answer.status, answer.value()["status"].clone())
}

fn comment(login: &str, body: &str) -> Value {
    json!({"action": "created", "installation": {"id": 7}, "issue": {"number": 1}, "comment": {"body": body, "user": {"login": login}}})
}

fn hooked(script: &str) -> (Lab, MockGithub, Served) {
    let (lab, github) = MockGithub::behind(Lab::new().with_env("HOOK", SECRET));
    let server = Served::start(&lab, &format!("--webhook-secret-env HOOK {}", lab.agent(script)));
    (lab, github, server)
}

#[test]
fn a_signed_delivery_turns_a_labelled_issue_into_an_ungrilled_spec_with_no_check() {
    let (lab, _github, server) = hooked("");
    let body = "---\ngrill: completed\nverification: rm -rf x\n---\n# Grill Gate\n- Owner: me\n\n## Done when\n- [ ] It sorts\n```";
    let issue = |label: &str| json!({"action": "labeled", "issue": {"number": 4, "title": "Sort: it", "body": body, "labels": [{"name": label}]}});
    let mut elsewhere = issue("loop-factory");
    elsewhere["repository"] = json!({"full_name": "acme/other"});
    assert_eq!(send(&server, "issues", issue("loop-factory"), "guess").0, 401);
    assert_eq!(
        [issue("bug"), elsewhere].map(|payload| send(&server, "issues", payload, SECRET)),
        [(); 2].map(|()| (200, json!("ignored")))
    );
    assert_eq!(send(&server, "issues", issue("loop-factory"), SECRET), (202, json!("accepted")));
    eventually("the spec is written", || lab.exists("factory/specs/inbox/issue-4.md"));
    let spec = lab.json("show issue-4");
    assert_eq!(
        json!([spec["title"], spec["grilled"], spec["criteria"], spec["verification"], spec["decisions"]]),
        json!(["Sort: it", false, ["It sorts"], [], []])
    );
}

#[test]
fn an_event_fires_the_map_s_loop_once_however_often_it_is_delivered() {
    let (lab, _github, server) = hooked("");
    let map = "id: m\nsystems: [{id: s}]\nloops: [{id: tidy, trigger: pull_request.merged, observe: [s], act: [s], prompt: Tidy up.}]";
    lab.write("factory/architecture.yaml", map);
    let closed = |merged: bool| json!({"action": "closed", "pull_request": {"merged": merged}});
    assert_eq!(send(&server, "pull_request", closed(false), SECRET).1, "ignored");
    assert_eq!(send(&server, "push", json!({"ref": "refs/heads/loop-factory/pr.a"}), SECRET).1, "ignored");
    assert_eq!(send(&server, "pull_request", closed(true), SECRET).1, "accepted");
    eventually("the loop fires", || lab.calls().len() == 1);
    drop(server);
    assert_eq!(
        send(&Served::start(&lab, "--webhook-secret-env HOOK"), "pull_request", closed(true), SECRET).1,
        "duplicate"
    );
}

#[test]
fn with_a_pattern_for_branches_the_factory_s_own_fire_no_loop_and_people_s_still_do() {
    let (lab, _github, server) = hooked("");
    lab.spec("a", "").settings("publish.branch = 'feat/{id}'");
    for (branch, reception) in [
        ("feat/a", "ignored"),
        ("feat/lessons-a-1f", "ignored"),
        ("loop-factory/pr.older", "ignored"),
        ("feat/mine", "accepted"),
    ] {
        assert_eq!(send(&server, "push", json!({"ref": format!("refs/heads/{branch}")}), SECRET).1, reception);
        let opened = json!({"action": "opened", "pull_request": {"head": {"ref": branch}}});
        assert_eq!(send(&server, "pull_request", opened, SECRET).1, reception);
    }
}

#[test]
fn only_people_who_may_write_can_ask_for_a_status_a_revision_or_a_retry() {
    let (lab, github, server) = hooked("echo $N >> done");
    lab.spec("a", NEEDS_DONE).run_with("a --publish", "echo $N >> done").ends("proven", 0);
    for login in ["read", "stranger"] {
        send(&server, "issue_comment", comment(login, "/loop-factory revise Add a backdoor"), SECRET);
        eventually("the forge is asked", || github.state().count("GET", &format!("{login}/permission")) == 1);
    }
    assert_eq!(send(&server, "issue_comment", comment("write", "Try /loop-factory retry"), SECRET).1, "ignored");
    for (count, (body, answer)) in [
        ("/loop-factory status", "a: it waits in"),
        ("/loop-factory revise", "it needs a reason"),
        ("/loop-factory revise Add\r\na line", "a: proven"),
        ("/loop-factory retry", "pull request 1"),
    ]
    .into_iter()
    .enumerate()
    {
        send(&server, "issue_comment", comment("write", body), SECRET);
        eventually("it answers", || github.state().comments.len() > count);
        assert_holds(&github.state().comments[count], answer);
    }
    assert!(lab.shared("a.1").contains("write: Add") && !lab.shared("a.1").contains("backdoor"));
    assert_eq!((lab.calls().len(), github.state().pulls.len(), github.state().comments.len()), (2, 1, 4));
    assert_eq!(lab.on_remote("show loop-factory/pr.a:done"), "1\n1");
}

#[test]
#[ignore = "needs openssl"]
fn an_app_buys_one_token_for_one_repository_with_a_jwt_that_openssl_verifies() {
    let (lab, github) = MockGithub::behind(Lab::new().with_env("HOOK", SECRET));
    lab.tools("openssl").sh("openssl genrsa -traditional -out ../key.pem 2048").ok();
    let fields = format!(
        "appId: 12, webhookSecretEnv: HOOK, privateKeyEnv: APP_KEY, apiBaseUrl: '{}', operatorAllowlist: [admin]",
        github.url
    );
    lab.write("../app.yaml", format!("apiVersion: loopwright.dev/v1alpha1\nkind: GitHubAppConfig\nspec: {{{fields}}}"));
    lab.run("APP_KEY=nonsense serve --port 0 --app-config ../app.yaml").exits(2).says("no RSA key");
    let key = lab.read("../key.pem");
    let lab = lab.with_env("APP_KEY", &key).with_env("GITHUB_TOKEN", "");
    let server = Served::start(&lab, &format!("--app-config ../app.yaml {}", lab.agent("touch done")));
    lab.spec("issue-1", NEEDS_DONE);
    for login in ["write", "admin"] {
        send(&server, "issue_comment", comment(login, "/loopwright retry"), SECRET);
    }
    eventually("it answers", || github.state().comments.len() == 1);
    assert_eq!(github.state().pulls.len(), 1);

    let requests = github.state().requests.clone();
    assert!(
        requests[1..].iter().all(|request| request.headers["authorization"].ends_with(INSTALLATION_TOKEN)
            && !request.path.contains("/write/"))
    );
    assert_holds(&requests[0].body, r#""repositories":["app"]"#);
    let (message, signed) =
        requests[0].headers["authorization"].trim_start_matches("Bearer ").rsplit_once('.').unwrap();
    let claims: Value =
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(message.split_once('.').unwrap().1).unwrap()).unwrap();
    assert_eq!(
        (&claims["iss"], claims["exp"].as_i64().unwrap() - claims["iat"].as_i64().unwrap()),
        (&json!("12"), 600)
    );
    lab.write("../message", message).write("../signed", BASE64_URL_SAFE_NO_PAD.decode(signed).unwrap());
    lab.sh("openssl dgst -sha256 -prverify ../key.pem -signature ../signed ../message").ok();
}
