# Fires one loop of the map, and shows what it changed in the job's summary. Without ANTHROPIC_API_KEY it does nothing.
name: arch-{{ this.id }}

on:
  workflow_dispatch:
{% if crons %}
  schedule:
{% for line in crons %}
    - cron: "{{ line }}"
{% endfor %}
{% endif %}
{% if "push" in events %}
  push:
    branches: [main, master]
{% endif %}
{% if "pull_request.opened" in events or "pull_request.merged" in events %}
  pull_request:
    types:
{% if "pull_request.opened" in events %}
      - opened
{% endif %}
{% if "pull_request.merged" in events %}
      - closed
{% endif %}
{% endif %}

permissions:
  contents: read

concurrency: arch-{{ this.id }}

defaults:
  run:
    shell: bash
    working-directory: {{ folder }}

env:
  LOOP: "{{ this.id }}"
  MAP: {{ map }}
{% raw %}
  HAS_KEY: ${{ secrets.ANTHROPIC_API_KEY != '' }}

jobs:
  fire:
    if: github.event.action != 'closed' || github.event.pull_request.merged
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        if: env.HAS_KEY == 'true'
        with:
          persist-credentials: false
      - name: Install loop-factory
        if: env.HAS_KEY == 'true'
{% endraw %}
{% include "install-step.yml" %}
{% raw %}
      - name: Fire the loop
        if: env.HAS_KEY == 'true'
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          env -u ANTHROPIC_API_KEY npm install --global @anthropic-ai/claude-code@2.1.358
          loop-factory arch fire "$LOOP" --map "$MAP" --agent claude
          git add --intent-to-add factory/specs
          { git log --patch --branches='loop-factory/*' --not HEAD; git diff; } | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
{% endraw %}
