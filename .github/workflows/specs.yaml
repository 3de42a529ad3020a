name: Specs

on:
  pull_request:

permissions:
  contents: read

jobs:
  validate:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2  # HEAD is the pull request merged into its base, and HEAD^1 is that base.
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install --editable .
      - name: Check that the specs are current with the headers, if there are any
        if: hashFiles('include/**') != ''
        run: graphop import include -o specs --check --format github
      - name: Check specs, graphs, examples and compatibility
        run: graphop validate specs examples --against HEAD^1 --format github
      - name: Check that the op reference and the stubs are current
        run: |
          graphop docs -o docs/ops.md --check
          graphop stubs -o graphop/ops.pyi --check
