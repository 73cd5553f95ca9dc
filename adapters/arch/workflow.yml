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
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        if: env.HAS_KEY == 'true'
        with:
          persist-credentials: false
      - name: Install loop-factory
        if: env.HAS_KEY == 'true'
{% endraw %}
{% include "install-step.yml" %}
      - name: Install the sandbox
        if: env.HAS_KEY == 'true' && runner.environment == 'github-hosted'
{% include "sandbox-step.yml" %}
{% with condition = "if: env.HAS_KEY == 'true'\n        " %}{% include "project-tools.yml" %}{% endwith %}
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
