name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: python -m pip install -e ".[test,lint]"
      - run: ruff check . && ruff format --check .
      - run: mypy
      - run: lint-imports

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.10", "3.x"]  # the oldest that is supported, and the newest
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          check-latest: true
      - name: Install the lowest version of each dependency
        if: matrix.python == '3.10'
        run: python -m pip install uv && uv pip install --system --resolution lowest-direct -e .
      - run: python -m pip install -e ".[test]"
      - name: Install Octave
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y --no-install-recommends octave
      - name: Grade one file
        run: grade submissions_example/logistic-regression/correct/plain.py
      - name: Grade a class in the sandbox
        if: runner.os != 'Windows'
        run: grade submissions_example/logistic-regression/correct/*.py -o "$RUNNER_TEMP/grades"
      - name: Run the tests
        run: pytest -n auto
        env:
          # With CI set, a missing browser is a failure. Only Linux has one on its PATH.
          CI: ${{ runner.os == 'Linux' && 'true' || '' }}
