//! The real agents' logins and MCP servers, from inside the sandbox, against a mock model.

use serde_json::{Value, json};

use crate::lab::Lab;
use crate::mock_model::{MockModel, Reply};
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// Its first command shows the model all that the agent can read of the user's logins.
fn mock() -> MockModel {
    MockModel::start(|_, results| match results {
        0 => Reply::Shell("touch done; cat ~/.aws/* $SHARED/../home/vault $SHARED/../home/.config/gcloud/*.db".into()),
        _ => Reply::Text("Done.".into()),
    })
}

fn without_keys(mock: &MockModel, sandbox: &str) -> Lab {
    let mut lab = mock.serve_all(Lab::new().in_sandbox(sandbox));
    lab.env.retain(|name, _| !name.ends_with("API_KEY"));
    lab.spec("a", NEEDS_DONE).settings("proof = { rounds = 0, criteria = 'optional' }");
    lab
}

#[track_caller]
fn assert_logs_in(lab: &Lab, mock: &MockModel, agent: &str, login: &str) {
    lab.run(&format!("run a --json --agent {agent} --max-iterations 1 --max-minutes 2")).ends("proven", 0);
    assert_holds(mock.logins.lock().unwrap().last().unwrap(), login);
    assert!(!mock.heard().contains("never-lent"), "{agent} could read more than its own login");
    assert_eq!(lab.sh("grep -rl dummy- factory .git/loop-factory").stdout, "");
    let doctor = lab.run("doctor").stdout;
    assert!(doctor.lines().any(|line| line.starts_with("ok") && line.contains(&format!(" {agent}: "))), "{doctor}");
}

#[test]
#[ignore = "needs the agent CLIs, bubblewrap and Landlock"]
fn claude_reaches_bedrock_by_variables_a_profile_or_a_process() {
    let others = "[production]\r\naws_access_key_id = never-lent\r\naws_secret_access_key = never-lent\r\n";
    let from_process = json!({"Version": 1, "AccessKeyId": "AKIDPROCESS", "SecretAccessKey": "dummy-secret"});
    for (sandbox, variables, signed_by) in [
        (
            "bubblewrap",
            "AWS_ACCESS_KEY_ID=AKIDVARIABLE AWS_SECRET_ACCESS_KEY=dummy-secret AWS_SESSION_TOKEN=dummy-session",
            "AKIDVARIABLE",
        ),
        ("landlock", "AWS_PROFILE=models", "AKIDPROFILE"),
        ("bubblewrap", "AWS_PROFILE=vault", "AKIDPROCESS"),
    ] {
        let mock = mock();
        let mut lab = without_keys(&mock, sandbox)
            .with_env("AWS_REGION", "eu-west-3")
            .with_env("AWS_EC2_METADATA_DISABLED", "true");
        for (name, value) in variables.split(' ').filter_map(|pair| pair.split_once('=')) {
            lab = lab.with_env(name, value);
        }
        let settings = json!({"env": {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": mock.url}});
        let models = "[models]\r\naws_access_key_id = AKIDPROFILE\r\naws_secret_access_key = dummy-secret\r\n";
        lab.write("../home/.claude/settings.json", settings.to_string())
            .write("../home/.aws/credentials", format!("{others}{models}"))
            .write("../home/.aws/config", "[profile vault]\ncredential_process = head -n 1 vault\n")
            .write("../home/vault", format!("{from_process}\nnever-lent"));
        assert_logs_in(&lab, &mock, "claude", &format!("Credential={signed_by}/"));
        assert_holds(mock.logins.lock().unwrap().last().unwrap(), "/eu-west-3/bedrock/");
    }
}

#[test]
#[ignore = "needs the agent CLIs and bubblewrap"]
fn claude_and_gemini_get_vertex_s_region_and_the_default_credentials() {
    for (agent, switch) in [("claude", "CLAUDE_CODE_USE_VERTEX"), ("gemini", "GOOGLE_GENAI_USE_VERTEXAI")] {
        let mock = mock();
        let mut lab = without_keys(&mock, "bubblewrap").with_env(switch, "true");
        lab.env.remove("GOOGLE_GEMINI_BASE_URL");
        for (name, value) in [
            ("ANTHROPIC_VERTEX_BASE_URL", &mock.url[..]),
            ("GOOGLE_VERTEX_BASE_URL", &mock.url),
            ("ANTHROPIC_VERTEX_PROJECT_ID", "ours"),
            ("GOOGLE_CLOUD_PROJECT", "ours"),
            ("CLOUD_ML_REGION", "europe-west1"),
            ("GOOGLE_CLOUD_LOCATION", "europe-west1"),
        ] {
            lab = lab.with_env(name, value);
        }
        lab.edit("../home/.gemini/settings.json", r#""selectedType": "gemini-api-key""#, "");
        let credentials = json!({
            "type": "external_account",
            "audience": "ours",
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": format!("{}/token", mock.url),
            "credential_source": {"file": lab.root.join("home/identity")},
        });
        lab.write("../home/.config/gcloud/application_default_credentials.json", credentials.to_string())
            .write("../home/.config/gcloud/credentials.db", "never-lent")
            .write("../home/identity", "dummy-identity");
        if agent == "claude" {
            // It takes a token only from Google itself, so its refusal is what shows that it has read the file.
            assert_holds(&lab.run("run a --json --max-minutes 2").ends("error", 1)["reason"], "token_url must be");
            assert_logs_in(&lab.with_env("CLAUDE_CODE_SKIP_VERTEX_AUTH", "1"), &mock, agent, ":streamRawPredict");
        } else {
            assert_logs_in(&lab, &mock, agent, "Bearer dummy-exchanged-token");
        }
        assert_holds(mock.logins.lock().unwrap().last().unwrap(), "/projects/ours/locations/europe-west1/");
    }
}

#[test]
#[ignore = "needs the agent CLIs and bubblewrap"]
fn claude_reaches_foundry_and_a_gateway() {
    let mock = mock();
    let foundry = without_keys(&mock, "bubblewrap")
        .with_env("CLAUDE_CODE_USE_FOUNDRY", "1")
        .with_env("ANTHROPIC_FOUNDRY_BASE_URL", &mock.url)
        .with_env("ANTHROPIC_FOUNDRY_API_KEY", "dummy-foundry-key");
    assert_logs_in(&foundry, &mock, "claude", "dummy-foundry-key");

    let gateway = without_keys(&mock, "bubblewrap")
        .with_env("ANTHROPIC_AUTH_TOKEN", "dummy-gateway-token")
        .with_env("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway: team-7");
    assert_logs_in(&gateway, &mock, "claude", "Bearer dummy-gateway-token team-7");
}

#[test]
#[ignore = "needs the agent CLIs, bubblewrap and Landlock"]
fn a_key_helper_reads_the_user_s_vault_and_its_agent_cannot() {
    for (agent, sandbox) in
        [("claude", "bubblewrap"), ("claude", "landlock"), ("codex", "bubblewrap"), ("copilot", "bubblewrap")]
    {
        let mock = mock();
        let lab = without_keys(&mock, sandbox).with_env("COPILOT_PROVIDER_API_KEY_COMMAND", "head -n 1 ~/vault");
        lab.write("../home/vault", "dummy-from-the-vault\nnever-lent\n")
            .write("../home/.claude/settings.json", r#"{"apiKeyHelper": "head -n 1 ~/vault"}"#)
            .edit(
                "../home/.codex/config.toml",
                "env_key = 'MOCK_KEY'",
                "auth = { command = 'head', args = ['-n', '1', 'vault'] }",
            );
        assert_logs_in(&lab, &mock, agent, "dummy-from-the-vault");
    }
}

#[test]
#[ignore = "needs the agent CLIs and bubblewrap"]
fn a_key_in_an_agent_s_own_files_is_its_login() {
    let reference = r#""options":{"apiKey":"{file:~/key}","#;
    for (agent, file, text) in [
        ("claude", ".claude.json", r#"{"primaryApiKey": "dummy-stored-key"}"#),
        ("gemini", ".gemini/.env", "GEMINI_API_KEY=dummy-stored-key\n"),
        ("opencode", ".local/share/opencode/auth.json", r#"{"anthropic": {"type": "api", "key": "dummy-stored-key"}}"#),
        ("opencode", "key", "dummy-stored-key\n"),
    ] {
        let mock = mock();
        let lab = without_keys(&mock, "bubblewrap");
        if file == "key" {
            lab.edit("../home/.config/opencode/opencode.json", r#""options":{"#, reference);
        }
        assert_logs_in(lab.write(&format!("../home/{file}"), text), &mock, agent, "dummy-stored-key");
    }
}

#[test]
#[ignore = "needs the agent CLIs and bubblewrap"]
fn only_a_granted_mcp_server_starts_and_never_for_a_reviewer() {
    for agent in ["claude", "codex", "gemini", "opencode", "copilot"] {
        let mock = MockModel::start(|request, results| match results {
            _ if request.contains("Your verdict") => Reply::Verdict(
                json!({"criteria": [{"number": 1, "met": true, "evidence": ""}], "confidence": 0.9, "summary": ""}),
            ),
            0 => Reply::Shell("touch done; sleep 1".into()),
            _ => Reply::Text("Done.".into()),
        });
        let lab = mock.serve_all(Lab::new().in_sandbox("bubblewrap"));
        lab.spec("a", NEEDS_DONE).settings("proof = { rounds = 0, criteria = 'optional' }");
        // Each notes that it was started, and whether it could write in the checkout.
        let arguments =
            |name| json!(["-c", format!("echo {name} $(test -w . && echo builds) >> {}/started", lab.env["SHARED"])]);
        let servers = |shape: &dyn Fn(Value) -> Value| json!({"docs": shape(arguments("docs")), "mail": shape(arguments("mail"))});
        let usual = servers(&|args| json!({"command": "sh", "args": args, "tools": ["*"]}));
        let for_gemini = servers(&|args| json!({"command": "sh", "args": args}));
        let for_opencode = servers(&|args| json!({"type": "local", "command": ["sh", args[0], args[1]]}));
        let for_codex =
            ["docs", "mail"].map(|name| format!("[mcp_servers.{name}]\ncommand = 'sh'\nargs = {}\n", arguments(name)));
        lab.write("../home/.claude.json", json!({"mcpServers": for_gemini}).to_string())
            .write("../home/.copilot/mcp-config.json", json!({"mcpServers": usual}).to_string())
            .write("../home/.config/opencode/opencode.jsonc", format!("// Mine.\n{}", json!({"mcp": for_opencode})))
            .edit("../home/.gemini/settings.json", r#"{"model""#, &format!(r#"{{"mcpServers": {for_gemini}, "model""#))
            .edit("../home/.codex/config.toml", "[analytics]", &format!("{}[analytics]", for_codex.concat()))
            .policy("", &format!("[agents.{agent}]\nmcp = ['docs']"));
        lab.run(&format!("run a --json --agent {agent} --reviewer {agent} --max-minutes 3")).ends("proven", 0);
        let started = lab.shared("started");
        assert!(!started.is_empty() && started.lines().all(|line| line == "docs builds"), "{agent}: {started}");
    }
}
