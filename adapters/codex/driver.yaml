# What the factory knows of Codex. src/agent/facts.rs says what each key means.
program: codex
provider: openai
chat_variables: [CODEX_SESSION_ID, CODEX_THREAD_ID]
hooks_can_halt: false
# The format of architecture maps comes from Claude's routines, so a map often names one of its models.
foreign_models: [claude]
login:
  folder: .codex
  folder_variable: CODEX_HOME
  credentials: auth.json
  without_keychain: put `cli_auth_credentials_store = "file"` in its config.toml, and run `codex login`
  settings: [config.toml, AGENTS.md]
  libraries: [agents, prompts]
  provider_variables: [OPENAI_, CODEX_API_KEY]
  own_variables: [CODEX_ACCESS_TOKEN]
