# A pull request from a fork cannot comment, so this workflow does, after it. It runs the default branch's code
# alone, and treats the run's artifact as text.
name: Gatewright comment

on: # zizmor: ignore[dangerous-triggers] nothing of the pull request is checked out or run
  workflow_run:
    workflows: [Gatewright]
    types: [completed]
  workflow_dispatch:
    inputs:
      run-id:
        description: The pull request's run to report on
        required: true

permissions: {}

concurrency:
  group: gatewright-comment-${{ github.event.workflow_run.head_sha || inputs.run-id }}

jobs:
  comment:
    name: comment
    if: inputs.run-id || (github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled')
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      actions: read # the run and its artifact
      pull-requests: write # the comment
    env:
      RUN_ID: ${{ github.event.workflow_run.id || inputs.run-id }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          submodules: recursive
          persist-credentials: false
      - uses: ./.github/actions/setup # zizmor: ignore[self-repository] actionlint refuses `$/`
        with:
          cache: "false"
      # Outside the workspace, where it can replace no code. As a pattern, since a run that broke early has none.
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: gatewright-evidence
          merge-multiple: true
          path: ${{ runner.temp }}/evidence
          run-id: ${{ env.RUN_ID }}
          github-token: ${{ github.token }}
      - name: Write the comment
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: >-
          uv run invoke ci.comment --run-id="$RUN_ID"
          --evidence="$RUNNER_TEMP/evidence/receipts/evidence/evidence.check.json"
