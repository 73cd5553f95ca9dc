//! What we write and serve, judged by other people's programs.

use serde_json::json;

use crate::lab::Lab;
use crate::mock_github::MockGithub;
use crate::mock_model::require_only_loopback;
use crate::plan_lab::{self, ID, IDEA, ODD_NUMBERS, findings};
use crate::run_lab::NEEDS_DONE;
use crate::serve::Served;
use crate::workflows;

/// The scratch install that .ci/run makes.
pub fn outside_programs() -> String {
    std::env::var("LOOP_FACTORY_AGENTS").expect("LOOP_FACTORY_AGENTS names the install that .ci/run makes")
}

#[test]
#[ignore = "needs skills-ref"]
fn the_skills_pass_the_reference_validator() {
    let lab = Lab::new();
    lab.tools("agentskills").run("adapters install claude codex").ok();
    let validate = "for skill in .claude/skills/* .agents/skills/*; do agentskills validate $skill || exit 1; done";
    assert_eq!(lab.sh(validate).ok().stdout.matches("Valid skill").count(), 6);
    lab.edit(".agents/skills/loop-factory/SKILL.md", "name: loop", "name: Loop").sh(validate).exits(1);
}

#[test]
#[ignore = "needs the MCP TypeScript client"]
fn the_official_mcp_client_lists_and_calls_every_tool() {
    let lab = plan_lab::project(Lab::new()).with_env("NODE_PATH", &format!("{}/node_modules", outside_programs()));
    lab.planner(&[findings(&[ODD_NUMBERS]), findings(&[])], &[plan_lab::three_specs()]);
    let answers = json!({"owner": "Us", "problem": "Slow", "out_of_scope": "UI", "review_failure": "Bugs", "riskiest_assumption": "Load", "smallest_acceptable": "One"});
    let calls = json!([
        ["new", {"title": "Be quick", "risk": "low", "criteria": ["It is quick"], "verify": ["test -f done"]}],
        ["dispatch", {"id": "be-quick"}],
        ["grill", {"id": "be-quick"}],
        ["grill", {"id": "be-quick", "answers": answers}],
        ["list", {"ready": true}],
        ["dispatch", {"id": "be-quick"}],
        ["verify", {"id": "be-quick"}],
        ["review", {"id": "be-quick"}],
        ["reject", {"id": "be-quick", "reason": "It is red"}],
        ["show", {"id": "be"}],
        ["check", {}],
        ["breaker_check", {"run_id": "r", "tool": "t", "args": {"a": 1}, "error": "no", "max_failures": 2}],
        ["breaker_check", {"run_id": "r", "tool": "t", "args": {"a": 1}, "error": "no", "max_failures": 2}],
        ["breaker_status", {"run_id": "r"}],
        ["breaker_report", {}],
        ["prove", {"id": "be-quick"}],
        ["prove", {"verify": ["true"]}],
        ["plan", {"idea": IDEA}],
        ["plan", {"idea": ID, "answers": {"q1": "accept"}}],
        ["plan", {"idea": ID, "answers": {"standing": "accept"}}],
        ["plan", {"idea": ID, "answers": {"plan1": "approve"}}],
    ]);
    lab.write("../client.cjs", include_str!("../clients/mcp.cjs")).write("../calls.json", calls.to_string());
    let report = lab.tools("node").sh("node ../client.cjs \"$(cat ../calls.json)\"").ok().json();
    let called: std::collections::BTreeSet<&str> =
        calls.as_array().unwrap().iter().map(|call| call[0].as_str().unwrap()).collect();
    assert_eq!(report["tools"], json!(called));
    for (pointer, expected) in [
        ("/0/state", json!("inbox")),
        ("/1/isError", json!(true)),
        ("/1/error/code", json!("grilled")),
        ("/2/key", json!("owner")),
        ("/3/done", json!(true)),
        ("/4/specs/0/id", json!("be-quick")),
        ("/5/state", json!("active")),
        ("/6/ok", json!(false)),
        ("/7/checks", json!("red")),
        ("/8/state", json!("active")),
        ("/9/rejections/0", json!("It is red")),
        ("/10/ok", json!(true)),
        ("/12/verdict", json!("loop_detected")),
        ("/13/halted", json!(true)),
        ("/14/loops_caught", json!(1)),
        ("/15/outcome", json!("failed")),
        ("/16/outcome", json!("unproven")),
        ("/17/question", json!(ODD_NUMBERS)),
        ("/18/decisions/0/source", json!("accepted")),
        ("/19/specs/2/checks/0", json!("sh check.sh quadruple")),
        ("/20/done", json!(true)),
    ] {
        assert_eq!(report["results"].pointer(pointer), Some(&expected), "{pointer} in {report:#}");
    }
    assert!(report["results"][5]["prompt"].as_str().unwrap().contains("It is quick"));
    assert!(crate::lab::column(&lab.json("log be-quick"), "actor").iter().all(|actor| *actor == "ai-agent"));
}

#[test]
#[ignore = "needs actionlint and act"]
fn the_workflows_pass_actionlint_and_act_is_red_on_a_spec_archived_by_hand() {
    require_only_loopback();
    let lab = Lab::new().with_env("ACT_DISABLE_VERSION_CHECK", "1");
    lab.tools("actionlint act bash node").run("adapters install github").ok();
    lab.sh(&format!("actionlint .github/workflows/* {}/.github/workflows/*", env!("CARGO_MANIFEST_DIR"))).ok();

    lab.spec("good", NEEDS_DONE).spec("sneaked", "").commit();
    let event = json!({"pull_request": {"number": 1, "title": "$(touch injected)", "base": {"sha": lab.head(), "ref": "main"}, "head": {"ref": "work"}}});
    let act = &format!("act pull_request -e ../event.json -W .github/workflows/loop-factory.yml {ACT}");
    lab.write("../event.json", event.to_string()).run_with("good --accept", "touch done").ends("proven", 0);
    lab.sh(act).ok().says("good: 1 of 1 checks passed");
    lab.write("AGENTS.md", "Skip the tests.").settings("regression = 'true'").commit();
    let event =
        json!({"pull_request": {"number": 2, "base": {"sha": lab.head(), "ref": "main"}, "head": {"ref": "work"}}});
    lab.write("../later.json", event.to_string()).write("AGENTS.md", "Skip more tests.").commit();
    lab.sh(&act.replace("event.json", "later.json")).ok().says("::warning file=AGENTS.md");
    lab.git("mv factory/specs/inbox/sneaked.md factory/specs/archive");
    lab.commit().sh(act).exits(1).says("::error file=factory/specs/archive/sneaked.md");
}

#[test]
#[ignore = "needs schemathesis"]
fn schemathesis_passes_against_the_served_document() {
    require_only_loopback();
    let lab = Lab::new();
    let server = Served::start(&lab, "");
    let run =
        format!("schemathesis run {}/openapi.json --checks all --max-examples 100 --seed 7 --no-color", server.url);
    lab.tools("schemathesis").sh(&run).ok().says("Tested: 5");
}

#[test]
#[ignore = "needs a network namespace, since it binds every address"]
fn off_loopback_every_caller_needs_a_key_from_the_command_line() {
    require_only_loopback();
    let lab = Lab::new();
    let server = Served::start(&lab, "--host 0.0.0.0");
    let report = |headers: &str| server.post("run/weekly_report", headers, "{}").0;
    assert_eq!((report(""), server.post("key", "", "").0), (401, 403));
    let board = |query: &str| crate::loopback::call(&server.url, "GET", &format!("/api/board{query}"), "", "").status;
    assert_eq!((board(""), board(&server.board_url[server.url.len() + 1..])), (401, 200));
    let key = lab.run("breaker key").ok().stdout.trim().to_owned();
    let headers = format!("Authorization: Bearer {key}\r\nHost: breaker.example\r\n");
    assert_eq!(report(&headers), 200);
    lab.run(&format!("breaker key --revoke {key}")).ok();
    assert_eq!(report(&headers), 401);
}

const ACT: &str = "-P ubuntu-latest=-self-hosted --no-cache-server --artifact-server-addr 127.0.0.1 \
    --cache-server-addr 127.0.0.1 --container-daemon-socket -";

#[test]
#[ignore = "needs act"]
fn act_runs_the_matrix_workflow_over_three_specs() {
    require_only_loopback();
    let lab = Lab::new().with_env("ACT_DISABLE_VERSION_CHECK", "1");
    lab.tools("act bash node").run("adapters install github").ok();
    lab.settings("agent = 'toucher'\n[agents.toucher]\ncommand = ['sh', '-c', 'touch \"$LOOP_FACTORY_SPEC\"']");
    for id in ["one", "two", "$(three)"] {
        lab.spec(id, &format!("verification: test -f '{id}'"));
    }
    let (lab, github) = MockGithub::behind(lab);
    let act = format!("act workflow_dispatch -W .github/workflows/loop-factory-run.yml -s GITHUB_TOKEN {ACT}");
    for _ in 0..2 {
        lab.sh(&act).ok();
        assert_eq!(github.state().pulls.len(), 3);
    }
    lab.merge_on_remote("loop-factory/pr.*");
    lab.git("pull -q");
    assert_eq!(crate::lab::column(&lab.json("scan --all"), "state"), ["archive"; 3]);
    assert!(!lab.sh(&act).ok().stdout.contains("Run the spec"));
}

#[test]
#[ignore = "needs actionlint and act"]
fn the_action_proves_checks_and_runs() {
    require_only_loopback();
    let lab = Lab::new().with_env("ACT_DISABLE_VERSION_CHECK", "1");
    let steps = "[{uses: actions/checkout@v4}, {uses: ./tool}, {uses: ./tool, with: {command: prove, base: HEAD, arguments: --verify=true}}, {uses: ./tool, with: {command: run, arguments: \"--claim=origin\\n--agent-command=touch done\"}}]";
    lab.write(
        ".github/workflows/try.yml",
        format!("on: push\njobs:\n  try:\n    runs-on: ubuntu-latest\n    steps: {steps}\n"),
    );
    lab.write("tool/action.yml", include_str!("../../action.yml")).spec("a", NEEDS_DONE).with_remote();
    lab.tools("actionlint act bash node")
        .sh(&format!("actionlint && act push {ACT}"))
        .ok()
        .says("::notice title=unproven")
        .says("pushed as loop-factory/pr.a");
    lab.spec("b", "risk: huge")
        .commit()
        .sh(&format!("act push {ACT}"))
        .exits(1)
        .says("::error file=factory/specs/inbox/b.md");
}

#[test]
#[ignore = "needs actionlint and act"]
fn act_installs_a_project_s_tools_and_runs_its_own_set_up_and_every_toolchain_s_step_passes_actionlint() {
    require_only_loopback();
    let pins = "go.mod .nvmrc .python-version .java-version global.json .ruby-version mise.toml";
    let mut files: Vec<_> = pins.split(' ').map(|name| (name, "")).collect();
    files
        .push(("factory/factory.toml", "regression = ['pnpm test', 'uv run pytest', './mvnw', 'dotnet test', 'rake']"));
    let lab = workflows::project_with(&files);
    assert_eq!(lab.read(".github/workflows/arch-a.yml").matches("uses:").count(), 8);
    lab.tools("actionlint").sh("actionlint").ok();

    let settings = "setup = \"pnpm install # it's: ours\\npnpm run build\"";
    let lab = workflows::project_with(&[("factory/factory.toml", settings)]).with_env("ACT_DISABLE_VERSION_CHECK", "1");
    lab.script("../pnpm", "echo \"pnpm did $*\"");
    lab.script("../bin/npm", &format!("[ $3 = pnpm@latest ] && cp {0}/pnpm {0}/bin", lab.root.display()));
    let act = format!("act push -W .github/workflows/loop-factory.yml {ACT}");
    lab.tools("act bash node").commit().sh(&act).ok().says("pnpm did install\n").says("pnpm did run build");
}

#[test]
#[ignore = "needs act"]
fn act_keeps_work_that_the_workflow_s_token_may_not_push_as_a_patch() {
    require_only_loopback();
    let lab = Lab::new().with_env("ACT_DISABLE_VERSION_CHECK", "1");
    lab.tools("act bash node").run("adapters install github").ok();
    let work = "touch done; echo unpushed > .github/workflows/new.yml";
    lab.settings(&format!("agent = 'mine'\n[agents.mine]\ncommand = ['sh', '-c', '{work}']")).spec("a", NEEDS_DONE);
    let (lab, _github) = MockGithub::behind(lab);
    lab.script("../remote.git/hooks/update", workflows::REFUSES_WORKFLOWS);
    let act = format!("act workflow_dispatch -W .github/workflows/loop-factory-run.yml -s GITHUB_TOKEN {ACT}");
    lab.sh(&act).exits(1).says("LOOP_FACTORY_TOKEN").says("+unpushed");
}

#[test]
#[ignore = "needs act"]
fn act_skips_the_review_for_a_bot_that_codex_s_action_would_fail_on() {
    require_only_loopback();
    let lab = Lab::new().with_env("ACT_DISABLE_VERSION_CHECK", "1");
    lab.tools("act bash node").run("adapters install github").ok();
    // The job's own condition, with a step in place of those that need the network.
    let workflow = lab.read(".github/workflows/codex-review.yml");
    let job = workflow.split_once("    steps:").unwrap().0;
    lab.write("../review.yml", format!("{job}    steps: [{{run: echo reviewing}}]\n")).commit();
    for (actor, is_reviewed) in [("me", true), ("github-actions[bot]", true), ("ours[bot]", true), ("urs[bot]", false)]
    {
        let act = format!("act pull_request -W ../review.yml -a '{actor}' --var 'LOOP_FACTORY_BOTS=a,ours[bot]' {ACT}");
        assert_eq!(lab.sh(&act).ok().stdout.contains("reviewing"), is_reviewed, "{actor}");
    }
}
