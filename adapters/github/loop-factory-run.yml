# Runs each ready spec in a job of its own, and opens a pull request for it. Claims keep other runners off the same spec.
# The run makes its own checkouts, and runs `setup` from factory/factory.toml in each.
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
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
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
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install loop-factory
{% endraw %}
{% include "install-step.yml" %}
{% raw %}
      - name: Install the sandbox
        if: runner.environment == 'github-hosted'
{% endraw %}
{% include "sandbox-step.yml" %}
{% with condition = "" %}{% include "project-tools.yml" %}{% endwith %}
{% raw %}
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
          # The workflow's own token cannot push a change to a workflow, and its pull requests start no other workflow.
          # For either, set the secret LOOP_FACTORY_TOKEN to a token that may write contents, pull requests and workflows.
          GH_TOKEN: ${{ secrets.LOOP_FACTORY_TOKEN || github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CODEX_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          COPILOT_GITHUB_TOKEN: ${{ secrets.COPILOT_GITHUB_TOKEN }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
        run: |
          loop-factory run --claim origin --publish -- "$SPEC" || code=$?
          echo "RUN_EXIT=${code:-0}" >> "$GITHUB_ENV"
          if [ "$code" = 6 ]; then loop-factory runs reconcile; else exit "${code:-0}"; fi
      - name: Keep work that could not be pushed
        # Work that holds a secret exits 3, and is not shown.
        if: failure() && env.RUN_EXIT == '1'
        env:
          SPEC: ${{ matrix.id }}
        run: |
          loop-factory show --json -- "$SPEC" | grep '"state": *"review"' || exit 0
          echo "This work passed its checks, and was not published. Apply it with \`git apply\`." >> "$GITHUB_STEP_SUMMARY"
          git for-each-ref --format='%(refname)' --exclude='refs/heads/loop-factory/lesson.*' refs/heads/loop-factory/ |
            while read -r branch; do echo; git diff --binary "HEAD...$branch" | sed 's/^/    /'; done >> "$GITHUB_STEP_SUMMARY"
{% endraw %}
