# For .github/workflows. It expects ckgen as a submodule at third_party/ckgen, and needs no GPU.
name: sweep

on: [push, pull_request]

permissions:
  contents: read

env:
  CONFIG: matrix.ini

jobs:
  shard:
    runs-on: ubuntu-latest
    container: debian:bookworm
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates
      - uses: actions/checkout@v4
        with:
          submodules: true
      - run: third_party/ckgen/dev build && echo "$PWD/third_party/ckgen/build" >>"$GITHUB_PATH"
      - run: ckgen verify "$CONFIG" --shard "$SHARD/$SHARDS" --json "shard-$SHARD.json"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.json
          overwrite: true

  # It runs after failed shards too, and fails if one left no report.
  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: debian:bookworm
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates
      - uses: actions/checkout@v4
        with:
          submodules: true
      - run: third_party/ckgen/dev build && echo "$PWD/third_party/ckgen/build" >>"$GITHUB_PATH"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - run: ckgen merge shard-*.json --json report.json --junit report.xml --html report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report.*
          overwrite: true
