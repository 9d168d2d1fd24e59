# The package gate on what npm and PyPI serve. A release made with GITHUB_TOKEN starts no workflow:
# call this one from the workflow that publishes.
name: Gatewright published

on:
  release:
    types: [published]
  workflow_dispatch:
    inputs:
      releases:
        description: NAME@VERSION or pypi:NAME@VERSION, separated by spaces; empty takes the manifests' versions
        type: string
  workflow_call:
    inputs:
      releases:
        description: As above
        type: string

permissions: {}

concurrency:
  group: gatewright-published-${{ github.run_id }}

jobs:
  published:
    name: published
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          submodules: recursive
          persist-credentials: false
      - id: setup
        uses: ./.github/actions/setup # zizmor: ignore[self-repository] actionlint refuses `$/`
        with:
          cache: "false"
      - name: Try the published packages
        env:
          RELEASES: ${{ inputs.releases }}
        run: uv run invoke ci.published --wait=900 ${RELEASES:+--release="$RELEASES"}
      - name: Gather the results
        if: always() && steps.setup.outcome == 'success'
        run: uv run invoke ci.pack --job=published
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: gatewright-published
          path: .gatewright/ci/results
          include-hidden-files: true
          overwrite: true
