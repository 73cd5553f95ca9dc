# Each spec that a change archives must have a matching acceptance record, and its checks must still pass.
# What an agent accepted is judged again, and each pull request is annotated with what to read first.
name: loop-factory

on:
  pull_request:
  push:
    branches: [main, master]

permissions:
  contents: read

defaults:
  run:
    shell: bash
    working-directory: {{ folder }}

{% raw %}
jobs:
  specs:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install loop-factory
{% endraw %}
{% include "install-step.yml" %}
{% raw %}
      - name: Find the base
        env:
          BEFORE: ${{ github.event.pull_request.base.sha || github.event.before }}
        run: |
          # A new branch or a forced push has no earlier commit to compare with.
          base=$(git rev-parse -q --verify "$BEFORE^{commit}" || git rev-parse -q --verify "HEAD^" || git rev-parse HEAD)
          echo "BASE=$base" >> "$GITHUB_ENV"
      - name: The queue and its records agree
        run: loop-factory check --base "$BASE" --format github
{% endraw %}
{% with condition = "" %}{% include "project-tools.yml" %}{% endwith %}
{% if runner.setup %}
      - name: Set up the project
        run: {{ runner.setup }}
{% endif %}
      - name: Newly archived specs still pass, and agents earned their acceptances
        run: loop-factory verify --base "$BASE"
      - name: The change is judged
        if: github.event_name == 'pull_request'
        # A red check exits 1. Flags (3) are for the reviewer, and a project with no tests to find (2) is passed over.
        run: loop-factory prove --base "$BASE" --format github || case $? in 2 | 3) ;; *) exit 1 ;; esac
