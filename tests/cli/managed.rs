//! `run --registry`: contracts and specs, held to what an operator listed.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::gates::{self, SECRET};
use crate::lab::{Lab, Ran};
use crate::run_lab::{NEEDS_DONE, assert_holds};

const HEAD: &str = "apiVersion: loopwright.dev/v1alpha1\nkind:";
const CONTRACT: &str = "goal: Finish it.\ntaskpack: finish\nroles: [{id: builder, model: small}]\nbudgets: {maxImplementationRepairs: 1}\nacceptance: {required: [finished, smoke]}\nsteps:\n  - {id: write, kind: agent, uses: author, roleId: builder, dependsOn: []}\n  - {id: test, kind: check, uses: tests, roleId: null, dependsOn: [write]}\n  - {id: ask, kind: check, uses: outside, dependsOn: [test]}";

fn indent(text: &str, by: usize) -> String {
    text.lines().map(|line| format!("{:by$}{line}\n", "")).collect()
}

/// With the flags that name its registry.
fn managed() -> (Lab, String) {
    let lab = Lab::new()
        .with_env("SIGNING", SECRET)
        .with_env("OUR_KEY", "bound-value")
        .with_env("OPENAI_API_KEY", "unbound-value");
    let agent = lab.agent("env > $SHARED/env; touch done").replace("--agent-command", "run:");
    let listing = format!(
        "version: 1\nceilings: {{iterations: 3}}\nhandlers:
  - {{id: author, kind: agent, implementation: command.v1, parameters: {{{agent}, prompt: Be careful.}}}}
  - {{id: claude, kind: agent, implementation: claude.v1}}
  - {{id: tests, kind: check, implementation: command.v1, parameters: {{checkId: finished, run: test -f done}}}}
  - {{id: outside, kind: check, implementation: gate.v1, parameters: {{checkId: smoke, endpointRef: ci}}}}
roleProfiles: [{{id: cheap, selection: {{model: small}}}}]
gateEndpoints: [{{id: ci, url: '{}', signingCredentialRef: hmac}}]
credentialBindings:
  - {{id: hmac, consumer: gate, environmentNames: [SIGNING], template: '${{SIGNING}}'}}
  - {{id: model, consumer: provider, environmentNames: [OUR_KEY]}}",
        gates::gate(|_, verdict| gates::signed(&verdict))
    );
    let registry = format!("{HEAD} TrustedRegistry\nmetadata: {{name: ours}}\nspec:\n{}", indent(&listing, 2));
    lab.write("../registry.yaml", &registry);
    (lab, format!("--registry ../registry.yaml --registry-sha256 {}", hex::encode(Sha256::digest(registry))))
}

fn contract(lab: &Lab, fields: &str, flags: &str) -> String {
    lab.write("contract.yaml", format!("{HEAD} TaskContract\nspec:\n{}", indent(fields, 2)));
    format!("run --json --contract contract.yaml {flags}")
}

/// With a PATH whose only program would leave a mark.
fn without_any_process(lab: &Lab, line: &str) -> Ran {
    lab.script("../traps/git", &format!(": > {}/trapped", lab.env["SHARED"]));
    let ran = lab.run(&format!("PATH={}/traps {line}", lab.root.display()));
    assert!(!lab.exists("../shared/trapped") && !lab.exists("../home/.local") && lab.calls().is_empty(), "{ran:?}");
    ran
}

#[test]
fn a_contract_runs_with_the_registry_s_agent_checks_gate_and_credentials_and_no_others() {
    let (lab, registry) = managed();
    lab.run(&contract(&lab, CONTRACT, &registry)).ends("proven", 0);
    assert_holds(lab.shared("finish.1"), "Be careful.");
    let env = lab.shared("env");
    assert!(
        env.contains("OUR_KEY=bound-value")
            && env.contains("MODEL=small")
            && !env.contains("unbound")
            && !env.contains(SECRET)
    );
    assert_eq!(lab.json("runs show finish")["gates"][0]["gate"], "smoke");
    lab.run("archive finish --accepted").ok();
}

#[test]
fn a_wrong_digest_or_anything_unlisted_is_refused_before_any_process_starts() {
    let (lab, registry) = managed();
    for (from, to, why) in [
        ("uses: author", "uses: stranger", "does not list an agent `stranger`"),
        ("uses: tests", "uses: author", "does not list a check `author`"),
        ("model: small", "model: huge", "a role profile"),
        ("Repairs: 1", "Repairs: 9", "more than 3 iterations"),
        ("[finished, smoke]", "[other]", "`other`"),
    ] {
        without_any_process(&lab, &contract(&lab, &CONTRACT.replace(from, to), &registry)).exits(3).says(why);
    }
    let line = contract(&lab, CONTRACT, &registry);
    lab.sh("cp ../registry.yaml .").ok();
    without_any_process(&lab, &line.replace("../registry", "registry")).exits(3).says("inside the repository");
    lab.edit("../registry.yaml", "iterations: 3", "iterations: 30");
    without_any_process(&lab, &line).exits(3).says("not the one that was approved");
    assert_eq!(lab.json("scan"), json!([]));
}

#[test]
fn a_spec_under_a_registry_gets_only_what_is_listed_whatever_the_settings_call_it() {
    let (lab, registry) = managed();
    let listed = lab.agent("touch done");
    lab.spec("a", NEEDS_DONE).spec("b", "verification: curl example.invalid");
    let refused = |flags: &str| without_any_process(&lab, &format!("run {registry} {flags}")).exits(3);
    refused(&format!("b {listed}")).says("the command `curl example.invalid`");
    refused("a --agent-command 'touch done'").says("the agent `touch done`");
    refused(&format!("a {listed} --reviewer codex")).says("the agent `codex`");
    refused(&format!("a {listed} --max-iterations 4")).says("3 iterations");
    lab.settings("[agents.claude]\ncommand = ['sh']");
    refused("a --agent claude").says("the agent `claude`");
    lab.settings("setup = 'make'");
    refused(&format!("a {listed}")).says("the command `make`");
    lab.settings("").run(&format!("run --json --all {registry} {listed}")).outcomes(&["proven", "skipped"], 0);
}

#[test]
fn a_controller_s_config_pins_its_registry_and_binds_steps_and_credentials() {
    let (lab, registry) = managed();
    let (digest, task) =
        (registry.rsplit(' ').next().unwrap(), indent(&CONTRACT.replace("uses: author", "uses: writing"), 6));
    let config = format!(
        "{HEAD} ControllerConfig\nspec:\n  registry: {{name: ours, digest: {{algorithm: sha256, hex: '{digest}'}}}}
  profiles: {{roles: [{{roleId: builder, profileRef: cheap}}], steps: [{{stepId: write, handlerRef: author}}]}}
  credentials: [{{ref: model, template: '${{OUR_KEY}}'}}]
  task:\n    apiVersion: loopwright.dev/v1alpha1\n    kind: TaskContract\n    spec:\n{task}"
    );
    let line = format!("run --json --contract ../controller.yaml {registry}");
    for (from, to, why) in [(digest, "00", "`spec.registry`"), ("OUR_KEY", "OPENAI_API_KEY", "the credential `model`")]
    {
        without_any_process(lab.write("../controller.yaml", config.replace(from, to)), &line).exits(3).says(why);
    }
    lab.write("../controller.yaml", config).run(&line).ends("proven", 0);
}

#[test]
fn a_script_s_digest_is_over_all_of_its_bytes() {
    let lab = Lab::new();
    let pinned_to = |script: &[u8]| {
        let digest = hex::encode(Sha256::digest(script));
        let handler = "id: tests, kind: check, implementation: command.v1, parameters: {script: check.sh}";
        let registry = format!(
            "{HEAD} TrustedRegistry\nmetadata: {{name: ours}}\nspec:\n  version: 1\n  handlers:\n  \
             - {{{handler}, digest: {{hex: '{digest}'}}}}\n  \
             - {{id: author, kind: agent, implementation: command.v1, parameters: {{run: touch done}}}}\n"
        );
        let digest = hex::encode(Sha256::digest(&registry));
        lab.write("../registry.yaml", registry);
        lab.run(&format!("run --all --registry ../registry.yaml --registry-sha256 {digest}"))
    };
    let long = [b"#".repeat(3 << 20), b"\ntrue\n".to_vec()].concat();
    for (script, other) in [(&b"# caf\xe9\ntrue\n"[..], "# caf\u{fffd}\ntrue\n".as_bytes()), (&long, &long[..2 << 20])]
    {
        lab.write("check.sh", script).commit();
        pinned_to(script).ok();
        pinned_to(other).exits(3).says("check.sh");
    }
}

#[test]
fn a_decision_policy_sets_how_sure_a_reviewer_must_be() {
    let lab = Lab::new();
    let reviewer = "--reviewer-command 'echo {\\\"criteria\\\": [{\\\"number\\\": 1, \\\"met\\\": true}], \\\"confidence\\\": 0.85}'";
    let policy = |fields: &str| {
        lab.write("../decisions.yaml", format!("{HEAD} DecisionPolicy\nspec: {{enabled: true, {fields}}}"))
    };
    let run = |lab: &Lab| lab.run_with(&format!("a --decisions ../decisions.yaml {reviewer}"), "touch done");
    lab.spec("a", NEEDS_DONE);
    run(policy("provider: oracle")).exits(2).says("`spec.provider` cannot be honoured");
    run(policy("minConfidence: 0.7, confirmThreshold: 0.9")).exits(2);
    assert_eq!(run(policy("minConfidence: 0.9")).ends("proven", 0)["flags"], json!(["review-unsure"]));
}
