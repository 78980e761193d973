name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install actionlint
        run: |
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$(go env GOPATH)/bin" >> "$GITHUB_PATH"
      - run: npm run lint
      - run: npm run typecheck
      - run: npm run test:systems -- windows
      - run: npm run test:systems -- macos
      - run: npm run test:interop

  package:
    name: test and package (${{ matrix.os }})
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
          cache-dependency-path: |
            package-lock.json
            build/packaging/package-lock.json
      # It fetches the old glibc that a Linux package is linked against.
      - uses: mamba-org/setup-micromamba@v2
        if: runner.os == 'Linux'
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/registry
            native/target
          key: cargo-${{ matrix.os }}-${{ hashFiles('native/Cargo.lock') }}
          restore-keys: cargo-${{ matrix.os }}-
      - run: npm run build
        id: build
      - run: npm test
      # The remaining steps run after a failed test too, so that one run shows all that a system lacks.
      - run: npm run test:package
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
      - run: npm run package
        id: package
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.package.outcome == 'success' }}
        with:
          name: shardscope-${{ matrix.os }}${{ job.status != 'success' && '-failed-tests' || '' }}
          path: dist/shardscope*
          if-no-files-found: error
          compression-level: 0
