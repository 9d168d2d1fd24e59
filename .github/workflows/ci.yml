# Require the check `verify / evidence`. It fails unless every other job has shown what the plan asks of it.
name: Gatewright

on:
  pull_request:
  merge_group:
  push:
    branches: [main, master, develop, dev, trunk] # these runs fill the caches that pull requests read
  workflow_dispatch:
    inputs:
      seed:
        description: The seed for fuzzing; empty draws one

permissions: {}

concurrency:
  group: gatewright-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  verify:
    name: verify
    uses: ./.github/workflows/pipeline.yml # zizmor: ignore[self-repository] actionlint refuses `$/`
    permissions:
      contents: read
    with:
      profile: pr
      seed: ${{ inputs.seed }}
    secrets:
      GATEWRIGHT_SECRET_ENV: ${{ secrets.GATEWRIGHT_SECRET_ENV }}
