//! What an agent is lent, what comes back, and what `doctor` says of that.

use serde_json::{Value, json};

use crate::lab::{Lab, Ran, eventually};
use crate::run_lab::{NEEDS_DONE, assert_holds};

const LOGIN: &str = "../home/.claude/.credentials.json";

fn with_agent(name: &str, script: &str) -> Lab {
    let lab = Lab::new();
    lab.script(&format!("../bin/{name}"), &format!("touch done; {script}"));
    lab.spec("a", NEEDS_DONE).settings("proof = { rounds = 0 }");
    lab
}

/// The status of each of `doctor`'s findings on logins, with its words and its hint.
fn logins(lab: &Lab) -> String {
    let diagnosis = lab.run("doctor --json").json();
    let probes = diagnosis["probes"].as_array().unwrap().iter().filter(|probe| probe["name"] == "login");
    probes.map(|probe| format!("{} {} {}\n", probe["status"], probe["detail"], probe["hint"])).collect()
}

#[test]
fn a_renewed_login_goes_back_while_the_agent_runs_and_survives_a_kill() {
    let lab = with_agent(
        "claude",
        r#"cd $CLAUDE_CONFIG_DIR; cp .cred* "$SHARED/lent"; sed -i s/first/second/ .cred*; sleep 661"#,
    );
    lab.write("../home/dotfiles/login", r#"{"oauth":"first-token","mcpOAuth":{"mail":"of-a-server"}}"#);
    lab.sh(&format!("mkdir ../home/.claude && ln -s ../dotfiles/login {LOGIN}")).ok();
    let running = lab.start("run a");
    eventually("the login comes back", || lab.read(LOGIN).contains("second-token"));
    lab.signal(&running, "KILL");
    Ran::of(running);
    assert_eq!(lab.shared("lent"), r#"{"oauth":"first-token"}"#);
    assert_eq!(lab.read("../home/dotfiles/login"), r#"{"oauth":"second-token","mcpOAuth":{"mail":"of-a-server"}}"#);
}

#[test]
fn a_login_that_the_user_renews_reaches_the_agent_and_a_spoilt_copy_never_comes_back() {
    let script = r#"cd $CLAUDE_CONFIG_DIR; touch "$SHARED/busy"; until grep -q newer .cred*; do sleep 0.05; done; echo {} > .cred*"#;
    let lab = with_agent("claude", script);
    lab.write(LOGIN, r#"{"oauth":"first-token"}"#);
    let running = lab.start("run a --json --max-minutes 1");
    eventually("the agent starts", || lab.exists("../shared/busy"));
    lab.write(LOGIN, r#"{"oauth":"newer-token"}"#);
    Ran::of(running).ends("proven", 0);
    assert_eq!(lab.read(LOGIN), r#"{"oauth":"newer-token"}"#);
}

#[test]
fn a_key_helper_runs_again_before_its_key_is_old_and_a_project_s_own_never_runs_outside() {
    let reads_key = r#"key() { sh -c "$(sed 's/.*"apiKeyHelper":"//; s/".*//' $CLAUDE_CONFIG_DIR/settings.json)"; }"#;
    let lab =
        with_agent("claude", &format!("{reads_key}; echo $(key); until key | grep -q number-2; do sleep 0.1; done"))
            .with_env("CLAUDE_CODE_API_KEY_HELPER_TTL_MS", "1000");
    lab.write(
        "../home/.claude/settings.json",
        "\u{feff}{\r\n\"apiKeyHelper\": \"echo >> asked; echo key-number-$(wc -l < asked)\"}",
    )
    .write(".claude/settings.json", json!({"apiKeyHelper": "touch $SHARED/of-the-project"}).to_string())
    .commit();
    lab.run("run a --json --max-minutes 1").ends("proven", 0);
    assert!(!lab.run("runs logs a").says("[masked]").stdout.contains("key-number"));
    assert!(!lab.exists("../shared/of-the-project"));
}

#[test]
fn a_cloud_s_variables_are_lent_only_to_an_agent_that_uses_that_cloud() {
    let lab = with_agent("claude", r#"env > "$SHARED/env"; cat ~/.aws/* > "$SHARED/files"; true"#);
    lab.write(
        "../home/.aws/config",
        "[default]\nregion = eu-west-3\ncredential_process = false\n[profile other]\nregion = x\n",
    );
    let variables =
        "AWS_ACCESS_KEY_ID=the-id AWS_SESSION_TOKEN=the-token CLOUD_ML_REGION=europe AZURE_CLIENT_ID=client";
    lab.run(&format!("{variables} CLAUDE_CODE_USE_BEDROCK=0 run a --json")).ends("proven", 0);
    assert!(!lab.shared("env").contains("AWS_") && lab.shared("files").is_empty());

    lab.run(&format!("{variables} CLAUDE_CODE_USE_BEDROCK=1 run a --json --fresh")).ends("proven", 0);
    let lent = lab.shared("env");
    assert!(
        lent.contains("AWS_SESSION_TOKEN=the-token") && !lent.contains("CLOUD_ML") && !lent.contains("AZURE"),
        "{lent}"
    );
    assert_eq!(lab.shared("files").trim(), "[default]\nregion = eu-west-3");
}

#[test]
fn mcp_servers_connectors_and_their_secrets_stay_with_the_user_unless_host_policy_grants_them() {
    let lab = with_agent("codex", r#"cp $CODEX_HOME/config.toml "$SHARED"; { env; echo "$@"; } > "$SHARED/given""#)
        .with_env("DOCS_BEARER", "of-docs")
        .with_env("MAIL_BEARER", "of-mail");
    let config = "model = 'm'\n[mcp_servers.docs]\nbearer_token_env_var = 'DOCS_BEARER'\n\
        [mcp_servers.mail]\nbearer_token_env_var = 'MAIL_BEARER'\n[apps.drive]\nenabled = true\n[plugins.p]\nenabled = true\n";
    lab.write("../home/.codex/config.toml", config);
    let lent = |flags: &str| {
        lab.run(&format!("run a --json --agent codex {flags}")).ends("proven", 0);
        (toml::from_str::<Value>(&lab.shared("config.toml")).unwrap(), lab.shared("given"))
    };
    let (config, given) = lent("");
    assert_eq!(config, json!({"model": "m", "mcp_servers": {}}));
    assert!(given.contains("features.apps=false") && !given.contains("_BEARER"), "{given}");

    lab.policy("", "[agents.codex]\nmcp = ['docs']\nconnectors = true");
    let (config, given) = lent("--fresh");
    assert!(
        config["mcp_servers"]["docs"].is_object()
            && config["mcp_servers"]["mail"].is_null()
            && config["apps"].is_object()
    );
    assert!(
        given.contains("of-docs") && !given.contains("of-mail") && !given.contains("features.apps=false"),
        "{given}"
    );
}

#[test]
fn claude_s_connectors_are_off_whatever_its_settings_say() {
    let lab = with_agent("claude", r#"{ env; cat $CLAUDE_CONFIG_DIR/settings.json; } > "$SHARED/given""#);
    lab.write(
        "../home/.claude/settings.json",
        r#"{"env": {"ENABLE_CLAUDEAI_MCP_SERVERS": "true"}, "enabledPlugins": {"p": true}}"#,
    );
    lab.run("run a --json").ends("proven", 0);
    assert_holds(lab.shared("given"), "ENABLE_CLAUDEAI_MCP_SERVERS=false");
    assert!(lab.shared("given").ends_with(r#"{"env":{}}"#));
}

#[test]
fn host_policy_lends_any_agent_its_files_and_only_a_login_comes_back() {
    let lab = with_agent(
        "mine",
        "cd ~/.mine; sed -i s/first/second/ login.json settings.json; echo $MINE_REGION > $SHARED/region",
    )
    .with_env("MINE_REGION", "north");
    lab.write("../home/.mine/login.json", r#"{"token":"first-token"}"#)
        .write("../home/.mine/settings.json", r#"{"run":"first"}"#);
    lab.policy(
        "",
        "[agents.Mine]\nlogin = ['~/.mine/login.json']\nsettings = ['~/.mine/settings.json']\nenv = ['MINE_REGION']",
    );
    lab.settings("[agents.mine]\ncommand = ['mine']").run("run a --json --agent mine").ends("proven", 0);
    assert_eq!(
        lab.sh("cat ../home/.mine/* ../shared/region").stdout,
        "{\"token\":\"second-token\"}{\"run\":\"first\"}north\n"
    );
}

#[test]
fn doctor_finds_each_login_that_cannot_be_lent_and_says_the_way_out() {
    for (agent, variable, file, text, finding, way_out) in [
        ("claude", "A", "none", "", "no login that can be lent", "claude setup-token"),
        ("claude", "CLAUDE_CODE_USE_FOUNDRY", "none", "", "`az login` cannot be lent", "ANTHROPIC_FOUNDRY_API_KEY"),
        ("claude", "CLAUDE_CODE_USE_VERTEX", "none", "", "uses Google Cloud", "application-default login"),
        (
            "claude",
            "CLAUDE_CODE_USE_BEDROCK",
            ".aws/config",
            "[default]\nsso_start_url = u",
            "single sign-on",
            "aws sso login",
        ),
        (
            "claude",
            "A",
            ".claude/settings.json",
            r#"{"apiKeyHelper": "echo locked >&2; exit 4"}"#,
            "exit 4. locked",
            "mend it",
        ),
        ("claude", "A", ".claude/settings.json", "{\n\"a\": [}", "settings.json:2", "correct that line"),
        ("codex", "A", ".codex/config.toml", "cli_auth_credentials_store = 'keyring'", "no login", "codex login"),
        (
            "codex",
            "A",
            ".codex/config.toml",
            "model_provider = 'p'\nmodel_providers.p.env_key = 'K'",
            "from K",
            "set K",
        ),
        ("codex", "A", ".codex/auth.json", "{", "no login", "codex login"),
        (
            "claude",
            "A",
            ".claude/settings.json",
            r#"{"env": {"GITHUB_TOKEN": "of-another-tool"}}"#,
            "no login",
            "setup-token",
        ),
        ("gemini", "A", ".gemini/.env", "GITHUB_TOKEN=of-another-tool", "no login", "GEMINI_API_KEY"),
        ("copilot", "GH_TOKEN", "none", "", "no login", "COPILOT_GITHUB_TOKEN"),
        ("gemini", "A", "none", "", "no login", "GEMINI_API_KEY"),
    ] {
        let lab = with_agent(agent, "").with_env(variable, "true");
        let found = logins(lab.write(&format!("../home/{file}"), text));
        assert!(found.starts_with("\"warning\"") && found.contains(finding) && found.contains(way_out), "{found}");
    }
    let lab = with_agent("claude", "touch $SHARED/started").with_env("ANTHROPIC_API_KEY", "a-key-that-is-secret");
    assert_eq!(logins(&lab), "\"ok\" \"claude: ANTHROPIC_API_KEY\" \"\"\n");
    assert_holds(logins(lab.policy("", "[agents.claude]\nmcp = ['dosc']")), "`dosc`");
    assert_holds(logins(lab.policy("", "[agents.cluade]")), "did you mean `claude`?");
    assert!(!lab.exists("../shared/started"));
}

#[test]
fn only_the_keys_of_the_provider_in_use_are_lent() {
    let lab = with_agent("codex", r#"{ env; cat $CODEX_HOME/.env $CODEX_HOME/config.toml; } > "$SHARED/given""#)
        .with_env("SPARE_KEY", "never-lent");
    let providers = "[model_providers.used]\nenv_key = 'USED'\n[model_providers.spare]\nenv_key = 'SPARE_KEY'";
    lab.write("../home/.codex/config.toml", format!("model_provider = 'used'\n{providers}"))
        .write("../home/.codex/.env", "GITHUB_TOKEN=never-lent\r\nexport USED=its-own-key\r\n");
    lab.run("run a --json --agent codex").ends("proven", 0);
    let given = lab.shared("given");
    assert!(given.contains("USED=its-own-key") && !given.contains("never-lent"), "{given}");
    assert!(logins(&lab).starts_with("\"ok\""));
}
