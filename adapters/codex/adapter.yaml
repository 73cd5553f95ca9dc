reads_shared_skills: true
files:
  .codex/agents/spec-implementer.toml: codex/spec-implementer.toml
  .codex/agents/spec-reviewer.toml: codex/spec-reviewer.toml
hooks:
  file: .codex/hooks.json
  events: [SessionStart, PreToolUse, PostToolUse, Stop]
each_loop:
  path: .agents/skills/arch-{id}/SKILL.md
  template: arch/skill.md
yours_to_do: >-
  Start Codex here, trust the project, and approve the hooks with `/hooks`. Until then it skips them without a word.
