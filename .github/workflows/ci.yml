name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          # The package test installs from this clone's git+file URL, and fetching from a shallow clone can fail.
          fetch-depth: 0
          persist-credentials: false

      - name: Cache the agents that the tests run
        uses: actions/cache@v4
        with:
          path: ~/.cache/agentbox/test-harnesses
          # These files pin the versions of the agents, sandbox-runtime and pnpm.
          key: test-harnesses-ubuntu-24.04-${{ runner.arch }}-${{ hashFiles('runs/harnesses/**/*.toml', 'runs/harnesses/**/*.py', 'runs/sandbox/**/*.py', 'Makefile') }}

      # Ubuntu 24.04 restricts the user namespaces that bubblewrap needs. The profile in docs/sandbox.md exempts only
      # /usr/bin/bwrap. The runner is thrown away, so lift the restriction for the agents' own sandboxes too.
      - name: Allow unprivileged user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - name: Lint and test
        run: .ci/run
