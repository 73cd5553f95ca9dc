# What the factory knows of Claude Code. src/agent/facts.rs says what each key means.
program: claude
provider: anthropic
chat_variables: [CLAUDE_CODE_SESSION_ID]
hooks_can_halt: true
tool_names:
  read: Read,Grep,Glob
  write: Write
  edit: Edit
  bash: Bash
login:
  folder: .claude
  folder_variable: CLAUDE_CONFIG_DIR
  credentials: .credentials.json
  without_keychain: run `claude setup-token`, and put its token in CLAUDE_CODE_OAUTH_TOKEN
  settings: [settings.json, CLAUDE.md]
  libraries: [skills, agents, commands, hooks]
  provider_variables: [ANTHROPIC_]
  own_variables: [CLAUDE_CODE_, DISABLE_]
