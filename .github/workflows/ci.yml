name: CI
on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "0 4 * * 1"
permissions:
  contents: read
env:
  UV_CACHE_DIR: ${{ github.workspace }}/.uv_cache
jobs:
  check:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        part: [lint, fast, slow, programs]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: .uv_cache
          key: uv-${{ runner.os }}-${{ hashFiles('requirements.lock') }}
      - run: bash .ci/run ${{ matrix.part }}
  laptops:
    # As the README sets up, without make. The job above runs the same tests on Linux.
    if: github.event_name != 'schedule'
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest, macos-15-intel]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python run.py test -m "not (slow or browser or sandbox)"
      - run: python run.py demo
  reproduce:
    # A changed scorer or reader could otherwise leave the public study stale unnoticed.
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make reproduce STUDY=studies/public-labels
