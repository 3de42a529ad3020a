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
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install --editable .
      - name: Check specs, graphs, examples and compatibility
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: graphop validate specs examples --against "$BASE" --format github
      - name: Check that the op reference and the stubs are current
        run: |
          graphop docs -o docs/ops.md --check
          graphop stubs -o graphop/ops.pyi --check
