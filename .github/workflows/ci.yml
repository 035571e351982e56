name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      # Debian, as .ci/run expects, with git for the checkout.
      image: node:22-bookworm
      # The fault tests make network and mount namespaces, and kill processes that need reaping.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        with:
          # The second tier of tests takes earlier releases from the history.
          fetch-depth: 0
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: coverage
          path: build/coverage
