# Every stage, with the full differential sweep and every mutant.
name: Gatewright weekly

on:
  schedule:
    - cron: "41 4 * * 0"
  workflow_dispatch:
    inputs:
      seed:
        description: The seed for fuzzing; empty draws one

permissions: {}

concurrency:
  group: gatewright-weekly-${{ github.ref }}

jobs:
  weekly:
    name: weekly
    uses: ./.github/workflows/pipeline.yml # zizmor: ignore[self-repository] actionlint refuses `$/`
    permissions:
      contents: read
    with:
      profile: weekly
      seed: ${{ inputs.seed }}
    secrets:
      GATEWRIGHT_SECRET_ENV: ${{ secrets.GATEWRIGHT_SECRET_ENV }}
