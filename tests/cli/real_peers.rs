//! `import`, on what OpenSpec, Spec Kit and Backlog.md themselves write, and through the real `gh`.

use serde_json::json;

use crate::import::keys_of;
use crate::lab::Lab;
use crate::loopback::{self, Response};
use crate::mock_model::require_only_loopback;

fn with(tools: &str) -> Lab {
    require_only_loopback();
    let lab = Lab::new().with_env("OPENSPEC_TELEMETRY", "0").with_env("DO_NOT_TRACK", "1");
    lab.tools(tools);
    lab
}

#[test]
#[ignore = "needs Backlog.md"]
fn backlog_tasks() {
    let lab = with("node backlog");
    lab.sh("backlog init demo --defaults --integration-mode none && backlog task create Old -s Done \
        && backlog task create 'Log in: quickly' -d Why --ac 'It is quick' --ac 'It is safe' -l ui --dep task-1 \
        && backlog task create 'Log out' --ac 'It forgets' --priority high --dep task-2")
        .ok();
    lab.commit().run("import backlog").ok().says("`labels` has no place in a spec: ui").says("task-1: it is done");
    assert_eq!(keys_of(&lab, "task-2"), json!(["Log in: quickly", ["It is quick", "It is safe"], []]));
    assert_eq!(keys_of(&lab, "task-3"), json!(["Log out", ["It forgets"], ["task-2"]]));
    assert_eq!(lab.git("status --porcelain backlog"), "");
    lab.run("check --strict").ok();
}

#[test]
#[ignore = "needs OpenSpec"]
fn an_openspec_change_that_openspec_finds_valid() {
    let lab = with("node openspec");
    lab.sh("openspec init --tools none && openspec new change add-export").ok();
    let why = "# Proposal\n\n## Why\n\nPeople cannot take their rows with them when they leave the service.\n\n## What Changes\n\n- An export.\n";
    let delta = "## ADDED Requirements\n\n### Requirement: Export\nThe system SHALL export\nevery row.\n\n#### Scenario: No rows\n\
        - **WHEN** there are none\n- **THEN** only the header is written\n\n## REMOVED Requirements\n\n### Requirement: Fax\n**Reason**: unused\n";
    lab.write("openspec/changes/add-export/proposal.md", why)
        .write("openspec/changes/add-export/specs/rows/spec.md", delta);
    lab.write("openspec/changes/add-export/tasks.md", "## 1. Work\n\n- [ ] 1.1 Write it\n")
        .sh("openspec validate add-export")
        .ok();
    lab.run("import openspec").ok().says("tasks are steps");
    let criteria = [
        "Export: The system SHALL export every row.",
        "No rows: WHEN there are none THEN only the header is written",
        "Removed: Fax",
    ];
    assert_eq!(keys_of(&lab, "add-export"), json!(["add export", criteria, []]));
}

#[test]
#[ignore = "needs Spec Kit"]
fn a_spec_kit_feature_from_its_own_template() {
    let lab = with("specify bash awk sort date tr mktemp");
    lab.sh("specify init --here --force --integration claude --script sh --ignore-agent-tools \
        && bash .specify/scripts/bash/create-new-feature.sh --short-name albums 'Photo albums'")
        .ok();
    let spec = "specs/001-albums/spec.md";
    lab.edit(spec, "User Story 1 - [Brief Title]", "User Story 1 - Make an album").edit(
        spec,
        "User Story 2 - [Brief Title]",
        "User Story 2 - Share it",
    );
    lab.write(
        spec,
        lab.read(spec).replacen(
            "[initial state], **When** [action], **Then** [expected outcome]",
            "photos, **When** I group them, **Then** I have an album",
            1,
        ),
    );
    lab.write("specs/001-albums/tasks.md", "- **User Story 2 (P2)**: Depends on US1. It may use US3\n");
    lab.run("import specs").ok().says("belong to no one story").says("NEEDS CLARIFICATION");
    assert_eq!(
        keys_of(&lab, "001-albums-us1"),
        json!(["Make an album", ["Given photos, When I group them, Then I have an album"], []])
    );
    assert_eq!(keys_of(&lab, "001-albums-us2"), json!(["Share it", [], ["001-albums-us1"]]));
}

#[test]
#[ignore = "needs gh"]
fn github_issues_through_gh() {
    let port = loopback::serve(|request| {
        let number = serde_json::from_str::<serde_json::Value>(&request.body).unwrap()["variables"]["number"].clone();
        let issue = json!({"__typename": "Issue", "number": number, "title": format!("Issue {number}"), "state": "OPEN", "body": "Depends on #1.\r\n\r\n- [ ] It holds",
            "url": format!("http://github.localhost/o/r/issues/{number}"), "labels": {"nodes": [{"name": "bug"}]}});
        Response::json(200, json!({"data": {"repository": {"hasIssuesEnabled": true, "issue": issue}}}))
    });
    let lab = with("gh")
        .with_env("HTTP_PROXY", &format!("http://127.0.0.1:{port}"))
        .with_env("GH_REPO", "github.localhost/o/r");
    lab.run("GH_TOKEN=dummy GH_HOST=github.localhost import 2 '#1'").ok().says("labels have no place in a spec: bug");
    assert_eq!(keys_of(&lab, "issue-2"), json!(["Issue 2", ["It holds"], ["issue-1"]]));
}
