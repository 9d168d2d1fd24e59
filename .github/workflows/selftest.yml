# Gatewright's own tests. `gatewright new` and `init` leave this workflow out.
name: Selftest

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

concurrency:
  group: selftest-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  selftest:
    name: selftest
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/setup # zizmor: ignore[self-repository] actionlint refuses `$/`
      # .ci/run sets up its own environment.
      - run: env -u UV_NO_SYNC .ci/run
