# What the factory knows of Claude Code. src/agent/facts.rs says what each key means.
program: claude
provider: anthropic
chat_variables: [CLAUDE_CODE_SESSION_ID]
hooks_can_halt: true
reports: [tokens, usd]
tool_names:
  read: Read,Grep,Glob
  write: Write
  edit: Edit
  bash: Bash
login:
  way_out: run `claude setup-token`, and put its token in CLAUDE_CODE_OAUTH_TOKEN
  folders:
    - variable: CLAUDE_CONFIG_DIR
      default: .claude
      credentials: [.credentials.json]
      settings: [settings.json]
      copies: [CLAUDE.md]
      libraries: [skills, agents, commands, hooks]
  provider_variables: [ANTHROPIC_]
  own_variables: [CLAUDE_CODE_, DISABLE_, API_TIMEOUT_MS]
  file_variables: [CLAUDE_CODE_CLIENT_CERT, CLAUDE_CODE_CLIENT_KEY, NODE_EXTRA_CA_CERTS]
  variables_setting: /env
  helper_settings: [/apiKeyHelper, /awsCredentialExport]
  mcp_setting: /mcpServers
  withheld:
    # Plugins bring MCP servers of their own.
    - /enabledPlugins
    - /mcpOAuth
    # These two open a browser, and wait for a person.
    - /awsAuthRefresh
    - /gcpAuthRefresh
  without_connectors:
    variables: {ENABLE_CLAUDEAI_MCP_SERVERS: "false"}
    settings: [/env/ENABLE_CLAUDEAI_MCP_SERVERS]
  clouds:
    aws: {variables: [CLAUDE_CODE_USE_BEDROCK, CLAUDE_CODE_USE_MANTLE, CLAUDE_CODE_USE_ANTHROPIC_AWS]}
    google: {variables: [CLAUDE_CODE_USE_VERTEX]}
    azure: {variables: [CLAUDE_CODE_USE_FOUNDRY]}
