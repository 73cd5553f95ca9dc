# Runs each ready spec in a job of its own, and opens a pull request for it. Claims keep other runners off the same spec.
name: loop-factory-run

on:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash
    working-directory: {{ folder }}

{% raw %}
jobs:
  ready:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    outputs:
      matrix: ${{ steps.scan.outputs.matrix }}
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - name: Install loop-factory
{% endraw %}
{% include "install-step.yml" %}
{% raw %}
      - name: List the ready specs
        id: scan
        run: |
          matrix=$(loop-factory scan --ready --format matrix)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  run:
    needs: ready
    if: needs.ready.outputs.matrix != '{"include":[]}'
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write
      pull-requests: write
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix: ${{ fromJSON(needs.ready.outputs.matrix) }}
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install loop-factory
{% endraw %}
{% include "install-step.yml" %}
{% raw %}
      - name: Install the sandbox
        if: runner.environment == 'github-hosted'
        run: |
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the agent
        env:
          AGENT: ${{ matrix.agent }}
        run: |
          case "$AGENT" in
            claude) command -v claude || npm install --global @anthropic-ai/claude-code ;;
            codex) command -v codex || npm install --global @openai/codex ;;
            copilot) command -v copilot || npm install --global @github/copilot ;;
            gemini) command -v gemini || npm install --global @google/gemini-cli ;;
            opencode) command -v opencode || npm install --global opencode-ai ;;
          esac
      - name: Run the spec
        env:
          SPEC: ${{ matrix.id }}
          # A pull request that the workflow's own token opens starts no other workflow.
          GH_TOKEN: ${{ secrets.LOOP_FACTORY_TOKEN || github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CODEX_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          COPILOT_GITHUB_TOKEN: ${{ secrets.COPILOT_GITHUB_TOKEN }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
        run: loop-factory run --claim origin --publish -- "$SPEC" || { [ $? = 6 ] && loop-factory runs reconcile; }
{% endraw %}
