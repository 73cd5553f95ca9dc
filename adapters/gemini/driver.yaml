# What the factory knows of Gemini CLI. src/agent/facts.rs says what each key means.
program: gemini
reports: [tokens]
foreign_models: [claude]
acp:
  arguments: [--acp]
  # In a folder that it does not trust, it reads neither the project's GEMINI.md nor its skills.
  when_confined: [--skip-trust]
  model_flag: --model
  folder_flag: --include-directories
  tokens: each-turn
  usage_parts_messages: true
  refuses_repeats: true
  login_methods: {GOOGLE_GENAI_USE_VERTEXAI: vertex-ai}
login:
  way_out: put a key in GEMINI_API_KEY, or start `gemini` and sign in with Google
  folders:
    - variable: GEMINI_CLI_HOME
      default: ""
      below: .gemini
      credentials: [oauth_creds.json, gemini-credentials.json]
      variable_files: {.env: [GEMINI_, GOOGLE_]}
      settings: [settings.json]
      copies: [GEMINI.md, google_accounts.json]
      libraries: [skills, agents, commands, policies]
  own_variables:
    [GEMINI_API_KEY, GEMINI_MODEL, GEMINI_CLI_CUSTOM_HEADERS, GOOGLE_API_KEY, GOOGLE_GEMINI_, GOOGLE_GENAI_,
     GOOGLE_CLOUD_PROJECT]
  # Under Landlock no pseudo-terminal can be opened, and without this every command would fail.
  fixed_variables: {GEMINI_PTY_INFO: child_process}
  provider_settings: [/security/auth/selectedType]
  mcp_setting: /mcpServers
  # Its own sandbox cannot start inside ours.
  withheld: [/mcp/serverCommand, /tools/sandbox]
  clouds:
    google: {variables: [GOOGLE_GENAI_USE_VERTEXAI], providers: [vertex-ai]}
