# What the factory knows of OpenCode. src/agent/facts.rs says what each key means.
program: opencode
# The tokens that it gives at a turn's end are those of its last message alone.
reports: [usd]
acp:
  arguments: [acp]
  omits_cancelled_cost: true
  exit_code: /metadata/exit
login:
  way_out: run `opencode auth login`, or put your provider's key in its variable
  folders:
    - variable: XDG_CONFIG_HOME
      default: .config
      below: opencode
      settings: [config.json, opencode.json, opencode.jsonc]
      copies: [AGENTS.md]
      libraries: [agent, agents, command, commands, skill, skills]
    - variable: XDG_DATA_HOME
      default: .local/share
      below: opencode
      credentials: [auth.json]
    - variable: XDG_STATE_HOME
      default: .local/state
      below: opencode
      copies: [model.json]
  own_variables:
    [OPENCODE_API_KEY, OPENCODE_AUTH_CONTENT, OPENCODE_DISABLE_, OPENCODE_MODELS_, ANTHROPIC_, OPENAI_, OPENROUTER_API_KEY,
     GEMINI_API_KEY, GOOGLE_GENERATIVE_AI_API_KEY, GROQ_API_KEY, MISTRAL_API_KEY, DEEPSEEK_API_KEY, XAI_API_KEY,
     CEREBRAS_API_KEY, TOGETHER_API_KEY, FIREWORKS_API_KEY, MOONSHOT_API_KEY, ZHIPU_API_KEY, AI_GATEWAY_API_KEY]
  settings_file_variable: OPENCODE_CONFIG
  settings_text_variable: OPENCODE_CONFIG_CONTENT
  has_references: true
  provider_settings: [/model, /small_model]
  login_settings: [/provider]
  mcp_setting: /mcp
  clouds:
    aws: {providers: [amazon-bedrock]}
    google: {providers: [google-vertex]}
    azure: {providers: [azure]}
