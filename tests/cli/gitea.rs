//! Publishing and webhooks against a real Gitea on loopback.

use std::os::unix::fs::MetadataExt;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::lab::{Lab, eventually};
use crate::loopback::{self, Response};
use crate::mock_model::require_only_loopback;
use crate::run_lab::{NEEDS_DONE, assert_holds};
use crate::serve::Served;

/// Killed when dropped.
struct Gitea {
    child: Child,
    url: String,
    token: String,
}

impl Gitea {
    /// With the lab's repository pushed to it as `origin`.
    fn behind(lab: Lab) -> (Lab, Self) {
        require_only_loopback();
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (url, home) = (format!("http://127.0.0.1:{port}"), lab.root.join("gitea"));
        let settings = format!(
            "WORK_PATH = {}\n[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {url}\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n[webhook]\nALLOWED_HOST_LIST = loopback\n[api]\nMAX_RESPONSE_ITEMS = 1\n",
            home.display()
        );
        lab.tools("gitea bash unshare").write("../gitea/app.ini", settings);
        // Gitea does not run as root, so root runs it as an ordinary user of a namespace.
        let user = if lab.root.metadata().unwrap().uid() == 0 {
            "unshare --user --map-user=1000 --map-group=1000"
        } else {
            ""
        };
        let gitea = format!("exec env USER=forge HOME={0} {user} gitea -c {0}/app.ini", home.display());
        lab.sh(&format!("{gitea} migrate")).ok();
        lab.sh(&format!("{gitea} admin user create --username acme --password dummy-password --email a@example.invalid --must-change-password=false")).ok();
        let token = lab
            .sh(&format!("{gitea} admin user generate-access-token -u acme --scopes all --raw"))
            .ok()
            .stdout
            .trim()
            .to_owned();
        let child = lab
            .command("/bin/sh")
            .args(["-c", &format!("{gitea} web")])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let forge = Self { child, url, token };
        eventually("Gitea is up", || forge.call("GET", "/version", json!({})).status == 200);
        assert_eq!(
            forge.call("POST", "/user/repos", json!({"name": "app", "private": true, "default_branch": "main"})).status,
            201
        );
        lab.commit().git(&format!("remote add origin {}/acme/app.git", forge.url));
        forge.git(&lab, "push -qu origin main");
        eventually("it has the push", || forge.call("GET", "/repos/acme/app", json!({})).value()["empty"] == false);
        (lab.with_env("GITEA_TOKEN", &forge.token), forge)
    }

    fn call(&self, method: &str, path: &str, body: Value) -> Response {
        let headers = format!("Authorization: token {}\r\nContent-Type: application/json\r\n", self.token);
        loopback::call(&self.url, method, &format!("/api/v1{path}"), &headers, &body.to_string())
    }

    fn git(&self, lab: &Lab, line: &str) {
        lab.git(&format!("-c 'http.extraHeader=Authorization: token {}' {line}", self.token));
    }

    fn pulls(&self) -> usize {
        let head = self.call("GET", "/repos/acme/app/pulls?state=all", json!({})).head.to_lowercase();
        head.lines().find_map(|line| line.strip_prefix("x-total-count: ")).unwrap().parse().unwrap()
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

#[test]
#[ignore = "needs Gitea"]
fn a_spec_becomes_a_pull_request_is_revised_by_a_comment_is_merged_and_shows_as_archived() {
    let lab = Lab::new().with_env("HOOK", "dummy-secret");
    lab.spec("a", NEEDS_DONE).spec("b", "verification: test -f other");
    let (lab, gitea) = Gitea::behind(lab);
    let runs = lab
        .run_with("--all --publish --claim origin", "[ $S = a ] && touch done || touch other")
        .outcomes(&["proven"; 2], 0);
    assert_eq!(runs[0]["pull_request"]["url"], format!("{}/acme/app/pulls/1", gitea.url));
    assert_holds(&gitea.call("GET", "/repos/acme/app/pulls/1", json!({})).value()["body"], "1. It works.");

    let server = Served::start(&lab, &format!("--webhook-secret-env HOOK {}", lab.agent("echo revised > done")));
    let config =
        json!({"url": format!("{}/webhooks/github", server.url), "content_type": "json", "secret": "dummy-secret"});
    let hook = json!({"type": "gitea", "active": true, "config": config, "events": ["issues", "issue_comment", "pull_request_comment"]});
    assert_eq!(gitea.call("POST", "/repos/acme/app/hooks", hook).status, 201);
    gitea.call("POST", "/repos/acme/app/issues/1/comments", json!({"body": "/loop-factory revise Say so"}));
    eventually("it answers", || {
        gitea.call("GET", "/repos/acme/app/issues/1/comments", json!({})).body.contains("a: proven")
    });
    let label =
        gitea.call("POST", "/repos/acme/app/labels", json!({"name": "loop-factory", "color": "#000000"})).value();
    gitea.call("POST", "/repos/acme/app/issues", json!({"title": "An idea", "body": "- [ ] It sorts"}));
    gitea.call("POST", "/repos/acme/app/issues/3/labels", json!({"labels": [label["id"]]}));
    eventually("the issue is a spec", || lab.exists("factory/specs/inbox/issue-3.md"));

    for (number, how) in [(1, "squash"), (2, "merge")] {
        eventually("it merges", || {
            gitea.call("POST", &format!("/repos/acme/app/pulls/{number}/merge"), json!({"Do": how})).status == 200
        });
    }
    assert_eq!(crate::lab::column(&lab.json("runs reconcile")["publications"], "status"), ["merged"; 2]);
    let before = lab.head();
    gitea.git(&lab, "pull -q");
    assert_eq!(
        (lab.state("a"), lab.state("b"), lab.read("done"), gitea.pulls()),
        ("archive".into(), "archive".into(), "revised\n".into(), 2)
    );
    lab.run(&format!("check --strict --base {before}")).ok();
    lab.run(&format!("verify --base {before}")).ok();
}

#[test]
#[ignore = "needs Gitea"]
fn a_fork_s_rule_on_branches_is_found_first_and_then_its_pull_request_opens_upstream() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE);
    let (lab, gitea) = Gitea::behind(lab);
    assert_eq!(gitea.call("POST", "/orgs", json!({"username": "team"})).status, 201);
    assert_eq!(gitea.call("POST", "/repos/acme/app/forks", json!({"organization": "team"})).status, 202);
    let rule = json!({"rule_name": "loop-factory/*", "enable_push": false});
    assert_eq!(gitea.call("POST", "/repos/team/app/branch_protections", rule).status, 201);
    lab.git(&format!("remote set-url origin {}/team/app.git", gitea.url));
    lab.run_with("a --publish", "touch done").exits(1).says("protected branch");
    assert_eq!(lab.calls().len(), 0);

    let run = lab.settings("publish.branch = 'feat/{id}'").run_with("a --publish", "touch done").ends("proven", 0);
    assert_eq!(run["pull_request"]["url"], format!("{}/acme/app/pulls/1", gitea.url));
    lab.run("reject a --reason More").ok();
    lab.run_with("a --publish", "echo more > done").ends("proven", 0);
    let branches = |owner: &str| lab.git(&format!("-C ../gitea/data/gitea-repositories/{owner}/app.git branch"));
    assert_eq!((branches("team"), branches("acme"), gitea.pulls()), ("  feat/a\n* main".into(), "* main".into(), 1));
}

#[test]
#[ignore = "needs Gitea"]
fn a_proxy_that_drops_the_answer_leads_to_exit_6_and_reconciling_leaves_one_pull_request() {
    let (lab, gitea) = Gitea::behind(Lab::new());
    let url = gitea.url.clone();
    let proxy = loopback::serve(move |request| {
        let headers =
            format!("Authorization: {}\r\nContent-Type: application/json\r\n", request.headers["authorization"]);
        let answer = loopback::call(&url, &request.method, &request.path, &headers, &request.body);
        Response::new(if request.method == "POST" { 0 } else { answer.status }, answer.body)
    });
    lab.spec("a", NEEDS_DONE).policy(&format!("[[forge]]\napi = 'http://127.0.0.1:{proxy}/api/v1'"), "");
    for _ in 0..2 {
        lab.run_with("a --publish", "touch done").exits(6);
    }
    lab.run("runs reconcile").ok().says("/acme/app/pulls/1");
    assert_eq!((gitea.pulls(), lab.calls().len()), (1, 1));
}
