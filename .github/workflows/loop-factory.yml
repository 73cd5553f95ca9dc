name: loop-factory

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  sandboxes:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {runner: macos-15, sandbox: seatbelt}
          - {runner: ubuntu-latest, sandbox: docker}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      LOOP_FACTORY_TEST_SANDBOX: ${{ matrix.sandbox }}
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - if: matrix.sandbox == 'docker'
        run: docker pull rust:bookworm
      - name: A whole run is confined
        run: cargo test --locked --test cli -- --ignored sandbox_limits::the_named_sandbox
      - name: The tests of runs
        run: "cargo test --locked --test cli -- run:: run_control:: candidates:: honest:: reviewer:: preflight::"

  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Let the sandbox make user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Lints and tests
        run: bash .ci/run
      - name: Specs archived by this pull request are accepted, and still pass
        if: github.event_name == 'pull_request'
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          cargo run --locked --quiet -- check --base "$BASE" --format github
          cargo run --locked --quiet -- verify --base "$BASE"
