# Every command here is a make target, so any job can be repeated on a laptop. docs/ci.md describes them.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: make lint

  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-race, test-outside]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: make ${{ matrix.target }}
      - if: ${{ !cancelled() }}
        uses: ./.github/actions/save

  envtest:
    name: envtest ${{ matrix.kubernetes }} (${{ matrix.shard }}/2)
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        kubernetes: ["1.34", "1.35", "1.36", "1.37"]
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          kubernetes: ${{ matrix.kubernetes }}
      # The merge job writes the one summary.
      - run: GITHUB_STEP_SUMMARY='' make e2e KUBERNETES=${{ matrix.kubernetes }} SHARD=${{ matrix.shard }}/2 LEVEL=strict OUT=out
      - if: ${{ !cancelled() }}
        uses: ./.github/actions/save
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-envtest-${{ matrix.kubernetes }}-${{ matrix.shard }}
          path: out
          if-no-files-found: error
          overwrite: true
          retention-days: 7

  kind:
    name: kind (${{ matrix.shard }}/2)
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: GITHUB_STEP_SUMMARY='' make e2e-kind SHARD=${{ matrix.shard }}/2 OUT=out
      - if: ${{ !cancelled() }}
        uses: ./.github/actions/save
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-kind-${{ matrix.shard }}
          path: out
          if-no-files-found: error
          overwrite: true
          retention-days: 7

  selftest:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: make selftest OUT=out
      - if: ${{ !cancelled() }}
        uses: ./.github/actions/save
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: selftest
          path: out
          overwrite: true
          retention-days: 7

  parity:
    runs-on: ubuntu-24.04
    # The comparison is with Debian's Keystone and Neutron.
    container: golang:1.26-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: make keystone-parity neutron-parity

  sweep:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: make sweep-quick sweep-defects scenarios example OUT=out
      - if: ${{ !cancelled() }}
        uses: ./.github/actions/save
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: sweep
          path: out
          overwrite: true
          retention-days: 7

  merge:
    needs: [envtest, kind]
    # A failure is when the summary is most wanted.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - run: make merge IN="shards/*" OUT=out
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: out
          overwrite: true
