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
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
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
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Let the sandbox make user namespaces
        run: sudo sysctl --ignore -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Lints and tests
        run: bash .ci/run
      - name: Specs archived by this pull request are accepted, and still pass
        if: github.event_name == 'pull_request'
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          cargo run --locked --quiet -- check --base "$BASE" --format github
          cargo run --locked --quiet -- verify --base "$BASE"
