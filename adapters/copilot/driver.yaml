# What the factory knows of GitHub Copilot CLI. src/agent/facts.rs says what each key means.
program: copilot
reports: [tokens]
acp:
  arguments: [--acp, --no-auto-update]
  # Its built-in server acts on GitHub as the user.
  without_connectors: [--disable-builtin-mcps]
  model_flag: --model
  folder_flag: --add-dir
  tokens: running-total
  usage_parts_messages: true
  exit_code: /contents/0/exitCode
  volatile_line: "<shellId: "
  notice_prefix: "Info: "
  error_prefix: "Error: "
login:
  # GH_TOKEN and GITHUB_TOKEN are not lent, since they can usually push.
  way_out: put a token that has only the Copilot Requests permission in COPILOT_GITHUB_TOKEN
  folders:
    - variable: COPILOT_HOME
      default: .copilot
      settings: [config.json, settings.json, mcp-config.json]
      copies: [copilot-instructions.md]
      libraries: [agents, skills]
  own_variables: [COPILOT_GITHUB_TOKEN, COPILOT_PROVIDER_, COPILOT_MODEL, COPILOT_OFFLINE, COPILOT_GH_HOST, GH_HOST]
  helper_variables: [COPILOT_PROVIDER_API_KEY_COMMAND]
  login_variables: [COPILOT_PROVIDER_BASE_URL]
  login_settings: [/copilotTokens, /copilot_tokens]
  mcp_setting: /mcpServers
  # Plugins bring MCP servers of their own.
  withheld: [/enabledPlugins, /installedPlugins]
