# A tag such as v1.2.0 makes a draft release, which a maintainer publishes. Started by hand, it only builds the archives.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  archive:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      matrix:
        os: [linux, darwin]
        arch: [amd64, arm64]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # The version is taken from the tags.
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          # Nothing that another run has cached goes into a release.
          cache: false
      - run: make dist PLATFORMS=${{ matrix.os }}/${{ matrix.arch }}
      - uses: actions/upload-artifact@v7
        with:
          name: archive-${{ matrix.os }}-${{ matrix.arch }}
          path: dist/*.tar.gz*
          if-no-files-found: error
          overwrite: true

  draft:
    needs: archive
    if: ${{ github.event_name == 'push' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: archive-*
          merge-multiple: true
      - run: sha256sum --check ./*.sha256
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes ./*.tar.gz ./*.sha256
        env:
          GH_TOKEN: ${{ github.token }}
