//! `run --publish` on GitLab, on GitHub Enterprise, through SSH aliases and from forks.

use base64::prelude::*;
use serde_json::json;

use crate::lab::{Lab, Ran, column};
use crate::loopback::{self, Response};
use crate::mock_github::{self, MockGithub};
use crate::mock_gitlab::{self, MockGitlab, PROJECT};
use crate::run_lab::{NEEDS_DONE, assert_holds};

const BRANCH: &str = "loop-factory/pr.a";

impl Lab {
    /// Has git find the repository of this URL in a bare one beside the lab's own.
    fn serve_from(&self, url: &str, folder: &str) -> &Self {
        self.git(&format!("config url.{}/{folder}.insteadOf {url}", self.root.display()));
        self
    }

    /// Gives `origin` the URL of a forge, and keeps it in `remote.git`.
    fn with_origin_at(&self, url: &str) -> &Self {
        self.git(&format!("remote set-url origin {url}"));
        self.serve_from(url, "remote.git")
    }

    fn publish_with(&self, variables: &str) -> Ran {
        self.run(&format!("{variables} run a --publish {}", self.agent("touch done")))
    }
}

fn on_gitlab(project: &str) -> (Lab, MockGitlab) {
    let gitlab = MockGitlab::start();
    let lab = Lab::new().with_env("GITLAB_HOST", &gitlab.url).with_env("GITLAB_TOKEN", mock_gitlab::TOKEN);
    lab.spec("a", NEEDS_DONE).with_remote().with_origin_at(&format!("{}/{project}.git", gitlab.url));
    (lab, gitlab)
}

/// With no host policy for the forge, and a token for github.com that the mock would refuse.
fn on_enterprise(repository: &str) -> (Lab, MockGithub) {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE);
    let (lab, github) = MockGithub::behind(lab);
    lab.policy("", "").with_origin_at(&format!("{}/{repository}.git", github.url));
    let lab = lab.with_env("GH_HOST", &github.url["http://".len()..]).with_env("GITHUB_TOKEN", "for-github-com-alone");
    (lab.with_env("GH_ENTERPRISE_TOKEN", mock_github::TOKEN), github)
}

fn statuses(lab: &Lab) -> String {
    column(&lab.json("runs reconcile")["publications"], "status").join(" ")
}

#[test]
fn on_gitlab_a_spec_in_a_subgroup_becomes_a_merge_request_that_is_updated_closed_and_merged() {
    let (lab, gitlab) = on_gitlab(PROJECT);
    lab.write("factory/templates/pull-request.md", "{{ spec.id }} is {{ run.report.outcome }}\n/merge\n");
    let run = lab.run_with("a --publish", "env > $SHARED/env; touch done").ends("proven", 0);
    assert_eq!(run["pull_request"]["url"], "https://gitlab.example/-/merge_requests/1");
    assert!(!lab.shared("env").contains(mock_gitlab::TOKEN));
    let opened = gitlab.state().merge_requests[0].clone();
    assert_eq!(json!([opened["source_branch"], opened["target_branch"]]), json!([BRANCH, "main"]));
    assert_holds(opened["description"].as_str().unwrap(), "a is proven\n\u{200b}/merge");

    lab.run("reject a --reason More").ok();
    gitlab.arrange().merge_requests[0]["title"] = json!("Stale");
    lab.run_with("a --publish", "echo more > done").ends("proven", 0);
    assert_eq!(column(&json!(gitlab.state().merge_requests), "title"), ["Title of a"]);
    for (state, status) in [("locked", "published"), ("closed", "closed"), ("merged", "merged")] {
        gitlab.arrange().merge_requests[0]["state"] = json!(state);
        assert_eq!(statuses(&lab), status);
    }
}

#[test]
fn on_gitlab_a_lost_answer_leads_to_one_merge_request_and_a_stranger_s_of_that_name_is_left_alone() {
    let (lab, gitlab) = on_gitlab(PROJECT);
    let stranger_s = json!({
        "iid": 1, "web_url": "", "state": "opened", "source_branch": BRANCH, "source_project_id": 9, "target_project_id": 1,
    });
    gitlab.arrange().merge_requests.push(stranger_s.clone());
    let refusal = Response::json(400, json!({"message": {"title": ["is too long"]}}));
    gitlab.arrange().mishaps.extend([(false, refusal), (true, Response::new(0, ""))]);
    lab.publish_with("").exits(1).says("is too long");
    lab.run("runs reconcile").exits(6);
    assert_eq!(lab.json("runs reconcile")["publications"][0]["pull_request"]["number"], 2);
    assert_eq!((gitlab.state().merge_requests.len(), &gitlab.state().merge_requests[0]), (2, &stranger_s));
}

#[test]
fn in_gitlab_s_ci_the_job_names_the_host_and_the_branch_and_git_gets_the_token_in_place_of_the_job_s() {
    let (lab, gitlab) = on_gitlab(PROJECT);
    let url = &gitlab.url;
    let job = format!("GITLAB_HOST= CI_SERVER_URL={url} CI_API_V4_URL={url}/api/v4 CI_COMMIT_BRANCH=next");
    lab.git("push -q origin main:next && git checkout -q --detach");
    lab.publish_with(&format!("{job} GITLAB_TOKEN= CI_JOB_TOKEN=of-the-job")).exits(3).says("CI_JOB_TOKEN cannot");

    // The mock serves no git, so this ends at git's first request.
    lab.git(&format!("remote set-url origin {}/{PROJECT}.git", url.replace("//", "//gitlab-ci-token:of-the-job@")));
    lab.publish_with(&job).exits(1);
    let of_git = gitlab.state().requests.pop().unwrap();
    assert_holds(&of_git.path, "/info/refs");
    let login = BASE64_STANDARD.encode(format!("oauth2:{}", mock_gitlab::TOKEN));
    assert_eq!(of_git.headers["authorization"], format!("Basic {login}"));

    lab.with_origin_at(&format!("{url}/{PROJECT}.git")).publish_with(&job).ok();
    assert_eq!(gitlab.state().merge_requests[0]["target_branch"], "next");
}

#[test]
fn a_token_that_cannot_publish_is_found_before_an_agent_is_paid() {
    let (lab, gitlab) = on_gitlab(PROJECT);
    let sound = gitlab.state().projects[0].clone();
    for (key, value, said) in [
        ("archived", json!(true), "is archived"),
        ("permissions", json!({"project_access": {"access_level": 20}}), "not write"),
        ("merge_requests_access_level", json!("disabled"), "takes no merge requests"),
    ] {
        gitlab.arrange().projects[0][key] = value;
        lab.publish_with("").exits(1).says(said);
        gitlab.arrange().projects[0] = sound.clone();
    }
    gitlab.arrange().scopes = json!(["read_api", "write_repository"]);
    lab.publish_with("").exits(1).says("scope `api`");
    assert_eq!(lab.calls().len(), 0);

    let (lab, github) = on_enterprise("acme/app");
    github.arrange().is_read_only = true;
    lab.publish_with("").exits(1).says("not write").says("fork it");
    assert_eq!(lab.calls().len(), 0);
}

#[test]
fn an_enterprise_host_gets_its_own_token_at_its_own_api() {
    let (lab, github) = on_enterprise("acme/app");
    lab.publish_with("GH_ENTERPRISE_TOKEN=").exits(3).says("set GH_ENTERPRISE_TOKEN");
    assert_eq!(github.state().requests.len(), 0);
    lab.publish_with("").ok().says("pull/1");
    assert!(github.state().requests.iter().all(|request| request.path.starts_with("/api/v3/repos/acme/app")));
}

#[test]
fn an_unknown_host_gets_no_token_and_the_message_names_each_way_out() {
    let gitlab = MockGitlab::start();
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).with_remote().git(&format!("remote set-url origin {}/acme/app.git", gitlab.url));
    let host = &gitlab.url["http://".len()..];
    for tokens in ["GH_TOKEN=first GH_ENTERPRISE_TOKEN=second GITLAB_TOKEN=third", "GITEA_TOKEN=fourth"] {
        let ran = lab.publish_with(tokens).exits(3).says("GITEA_TOKEN").says("[[forge]]");
        ran.says(&format!("GITLAB_HOST={host} ")).says(&format!("GH_HOST={host} "));
    }
    let requests = gitlab.state().requests;
    assert_eq!((requests.len(), requests[0].headers.get("authorization")), (1, None));
}

#[test]
fn git_takes_the_token_along_no_redirect() {
    let elsewhere = MockGitlab::start();
    let new_home = elsewhere.url.clone();
    let port = loopback::serve(move |request| {
        Response::new(301, "").header("location", &format!("{new_home}{}", request.path))
    });
    let lab =
        Lab::new().with_env("GH_HOST", &format!("127.0.0.1:{port}")).with_env("GH_ENTERPRISE_TOKEN", "dummy-token");
    lab.spec("a", NEEDS_DONE).with_remote().git(&format!("remote set-url origin http://127.0.0.1:{port}/acme/app.git"));
    lab.run_with("a --claim origin", "touch done").exits(1).says("git remote set-url");
    assert_eq!(elsewhere.state().requests.len(), 0);
}

#[test]
#[ignore = "needs ssh"]
fn an_ssh_alias_leads_to_the_forge_that_ssh_s_settings_name() {
    let (lab, gitlab) = on_gitlab(PROJECT);
    lab.tools("ssh").write("../ssh-config", "Host Work\n  HostName 127.0.0.1\n");
    // The real program reads the settings. In place of a connection, git's command runs here.
    let root = lab.root.display();
    let connect = format!("for last; do :; done; last=${{last%% *}}; exec git ${{last#git-}} {root}/remote.git");
    lab.script("../wrapper", &format!("case $1 in -G) exec ssh -F {root}/ssh-config \"$@\"; esac\n{connect}"));
    lab.git(&format!("config core.sshCommand {root}/wrapper && git config url.git@Work:.insteadOf w:"));
    lab.git(&format!("remote set-url origin w:{PROJECT}.git"));
    lab.publish_with("").ok().says("merge_requests/1");
    assert_eq!(gitlab.state().merge_requests[0]["source_project_id"], 1);
    assert_holds(lab.on_remote("branch"), BRANCH);
}

#[test]
fn a_fork_gets_the_branch_and_its_upstream_gets_the_pull_request() {
    let (lab, github) = on_enterprise("me/app");
    lab.serve_from(&format!("{}/acme/app.git", github.url), "upstream.git").git("clone -q --bare . ../upstream.git");
    // The fork's own main is behind, as it often is.
    lab.commit().git("push -q ../upstream.git main");
    lab.publish_with("").ok().says("acme/app/pull/1");
    lab.run("reject a --reason More").ok();
    lab.run_with("a --publish", "echo more > done").ends("proven", 0);
    let state = github.state();
    assert_eq!((state.count("POST", "/acme/app/pulls"), state.count("PATCH", "/acme/app/pulls/1")), (1, 1));
    assert_eq!(state.pulls[0]["head"]["repo"]["full_name"], "me/app");
    assert_eq!(lab.on_remote(&format!("show {BRANCH}:done")), "more");
    assert_eq!((lab.git("-C ../upstream.git branch"), statuses(&lab)), ("* main".into(), "published".into()));
}

#[test]
fn a_fork_that_has_gone_its_own_way_keeps_its_merge_requests_once_it_says_so() {
    let (lab, gitlab) = on_gitlab("me/app");
    lab.git("clone -q --bare . ../upstream.git && git remote add upstream ../upstream.git");
    lab.spec("b", NEEDS_DONE).run_with("b --publish", "touch done").ends("proven", 0);
    lab.commit().git("push -q");
    lab.publish_with("").exits(3).says("upstream/main lacks").says("publish.upstream = false");
    lab.settings("publish.upstream = false").publish_with("").ok();
    let projects = |place: usize| {
        let found = &gitlab.state().merge_requests[place];
        json!([found["source_project_id"], found["target_project_id"]])
    };
    assert_eq!([projects(0), projects(1)], [json!([2, 1]), json!([2, 2])]);
    assert_eq!(statuses(&lab), "published published");
}
