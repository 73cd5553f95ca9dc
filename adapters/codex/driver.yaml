# What the factory knows of Codex. src/agent/facts.rs says what each key means.
program: codex
provider: openai
chat_variables: [CODEX_SESSION_ID, CODEX_THREAD_ID]
reports: [tokens]
# The format of architecture maps comes from Claude's routines, so a map often names one of its models.
foreign_models: [claude]
beside_program: [codex-code-mode-host, ../codex-path, ../codex-resources, ../codex-package.json]
login:
  way_out: put `cli_auth_credentials_store = "file"` in its config.toml, and run `codex login`
  folders:
    - variable: CODEX_HOME
      default: .codex
      credentials: [auth.json]
      variable_files: {.env: [OPENAI_, AWS_BEARER_TOKEN_BEDROCK, AWS_REGION]}
      settings: [config.toml]
      copies: [AGENTS.md]
      libraries: [agents, prompts]
  provider_variables: [OPENAI_, CODEX_API_KEY]
  own_variables: [CODEX_ACCESS_TOKEN, CODEX_CA_CERTIFICATE]
  file_variables: [CODEX_CA_CERTIFICATE]
  variable_keys: [env_key, env_http_headers, env_vars, bearer_token_env_var]
  provider_settings: [/model_provider]
  mcp_setting: /mcp_servers
  # Plugins bring MCP servers of their own.
  withheld: [/plugins]
  without_connectors:
    settings: [/apps]
  clouds:
    aws: {providers: [amazon-bedrock]}
