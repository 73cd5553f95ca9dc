files:
  .agents/skills/loop-factory/SKILL.md: skills/loop-factory.md
  .agents/skills/backpropagate-specs/SKILL.md: skills/backpropagate-specs.md
  .agents/skills/review-and-archive/SKILL.md: skills/review-and-archive.md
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
