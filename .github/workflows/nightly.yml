# Deep invariants, e2e, and the chain tiers on every runtime. It also keeps GitHub from evicting the fork caches.
name: Gatewright nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:
    inputs:
      seed:
        description: The seed for fuzzing; empty draws one

permissions: {}

concurrency:
  group: gatewright-nightly-${{ github.ref }}

jobs:
  nightly:
    name: nightly
    uses: ./.github/workflows/pipeline.yml # zizmor: ignore[self-repository] actionlint refuses `$/`
    permissions:
      contents: read
    with:
      profile: nightly
      seed: ${{ inputs.seed }}
    secrets:
      GATEWRIGHT_SECRET_ENV: ${{ secrets.GATEWRIGHT_SECRET_ENV }}
