# The README's commands, as a new user types them. `.ci/run` has the longer checks.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  readme:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Demo and tests
        if: runner.os != 'Windows'
        run: |
          make demo
          make test
      - name: Demo and tests on Windows
        if: runner.os == 'Windows'
        # PowerShell would otherwise go on after a program fails.
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          python -m venv .venv
          .venv\Scripts\pip install --editable . --group test
          .venv\Scripts\claimscope demo -o demo-study
          .venv\Scripts\pytest
