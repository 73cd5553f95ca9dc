files:
  .claude/skills/loop-factory/SKILL.md: skills/loop-factory.md
  .claude/skills/backpropagate-specs/SKILL.md: skills/backpropagate-specs.md
  .claude/skills/review-and-archive/SKILL.md: skills/review-and-archive.md
  .claude/agents/spec-implementer.md: claude/spec-implementer.md
  .claude/agents/spec-reviewer.md: claude/spec-reviewer.md
  .claude/loop.md: claude/loop.md
hooks:
  file: .claude/settings.json
  events: [SessionStart, PreToolUse, PostToolUse, PostToolUseFailure, Stop]
each_loop:
  path: .claude/commands/loop-{id}.md
  template: arch/command.md
  routine: .claude/routines/{id}.json
yours_to_do: >-
  Start Claude Code in this folder, and accept its question about trusting the folder. `/hooks` shows what will run.
