name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        name: Install what the sandboxes and the optional tests need
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap fish syncthing zsh
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test
      - if: runner.os == 'Linux'
        run: make test-hosts test-package lint
