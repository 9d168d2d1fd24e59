# Runs one profile. `invoke ci.plan` shows its jobs; what they are is set in pyproject.toml and noxfile.py.
name: Gatewright pipeline

on:
  workflow_call:
    inputs:
      profile:
        description: pr, nightly, weekly, release, or one of your own
        type: string
        required: true
      seed:
        description: In place of the one drawn from the event
        type: string
        default: ""
    secrets:
      GATEWRIGHT_SECRET_ENV:
        description: NAME=value lines, such as the fork endpoints
        required: false

permissions: {}

env:
  PROFILE: ${{ inputs.profile }}

jobs:
  plan:
    name: plan
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      jobs: ${{ steps.plan.outputs.jobs }}
      chains: ${{ steps.plan.outputs.chains }}
      seed: ${{ steps.plan.outputs.seed }}
      build-folders: ${{ steps.plan.outputs.build-folders }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # baselines are compared with the merge base
          submodules: recursive
          persist-credentials: false
      - uses: ./.github/actions/setup # zizmor: ignore[self-repository] actionlint refuses `$/`
        with:
          cache: ${{ inputs.profile != 'release' }}
          tools: fill
      - id: plan
        name: Plan the jobs
        env:
          SEED: ${{ inputs.seed }}
        run: uv run invoke ci.plan --profile="$PROFILE" ${SEED:+--seed="$SEED"}

  restore-forks:
    name: restore fork ${{ matrix.name }}
    needs: plan
    if: needs.plan.outputs.chains != '[]'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.chains) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          submodules: recursive
          persist-credentials: false
      - id: entry
        name: Restore the pinned block
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: .gatewright/ci/forks/entry
          key: ${{ matrix.prefix }}
          restore-keys: ${{ matrix.prefix }}
      # On every run, or GitHub would evict it as unused before the pin moves.
      - id: keys
        name: Restore the list of keys, from any block
        if: matrix.remote
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: .gatewright/ci/forks/keys
          key: ${{ matrix.keys-prefix }}
          restore-keys: ${{ matrix.keys-prefix }}
      - id: setup
        if: steps.keys.outputs.cache-matched-key && !steps.entry.outputs.cache-matched-key
        uses: ./.github/actions/setup # zizmor: ignore[self-repository] actionlint refuses `$/`
        with:
          cache: ${{ inputs.profile != 'release' }}
          tools: none
      - name: Prefetch those keys for the new block
        if: steps.setup.outcome == 'success'
        env:
          CHAIN: ${{ matrix.name }}
          GATEWRIGHT_SECRET_ENV: ${{ secrets.GATEWRIGHT_SECRET_ENV }}
        run: uv run invoke ci.prefetch --chain="$CHAIN"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: gatewright-fork-given-${{ matrix.name }}
          path: .gatewright/ci/forks/entry
          include-hidden-files: true
          if-no-files-found: ignore
          overwrite: true
          retention-days: 3

  stages:
    name: ${{ matrix.name }}
    needs: [plan, restore-forks]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.jobs) }}
    env:
      JOB: ${{ matrix.name }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      - id: setup
        uses: ./.github/actions/setup # zizmor: ignore[self-repository] actionlint refuses `$/`
        with:
          cache: ${{ inputs.profile != 'release' }}
      - id: build
        name: Restore builds and deployed state
        if: matrix.build-key
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ needs.plan.outputs.build-folders }}
          key: ${{ matrix.build-key }}
          restore-keys: ${{ matrix.build-prefix }}
      - name: Take the fork caches
        if: matrix.forks
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: gatewright-fork-given-*
          merge-multiple: true
          path: .gatewright/ci/forks/given
      - name: Run the stages
        env:
          PARTS: ${{ matrix.parts }}
          SEED: ${{ needs.plan.outputs.seed }}
          GATEWRIGHT_SECRET_ENV: ${{ matrix.secret && secrets.GATEWRIGHT_SECRET_ENV || '' }}
        run: uv run invoke ci.run --profile="$PROFILE" --parts="$PARTS" --seed="$SEED"
      # Not after a failure: forge would replay the failing input, kept in its cache, in other runs.
      - name: Save builds and deployed state
        if: matrix.build-key && steps.build.outputs.cache-hit != 'true'
        uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ needs.plan.outputs.build-folders }}
          key: ${{ matrix.build-key }}
      - name: Gather the results
        if: always() && steps.setup.outcome == 'success'
        run: uv run invoke ci.pack --job="$JOB"
      - name: Keep the receipts, JUnit and reports
        if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: gatewright-results-${{ matrix.name }}
          path: .gatewright/ci/results
          include-hidden-files: true
          overwrite: true
      - name: Hand back what the forks fetched
        if: always() && matrix.forks
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: gatewright-fork-grown-${{ matrix.name }}
          path: .gatewright/ci/forks/grown
          include-hidden-files: true
          if-no-files-found: ignore
          overwrite: true
          retention-days: 3

  save-forks:
    name: save fork ${{ matrix.name }}
    needs: [plan, stages]
    if: ${{ !cancelled() && needs.plan.result == 'success' && needs.plan.outputs.chains != '[]' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.chains) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          submodules: recursive
          persist-credentials: false
      - uses: ./.github/actions/setup # zizmor: ignore[self-repository] actionlint refuses `$/`
        with:
          cache: ${{ inputs.profile != 'release' }}
          tools: none
      - id: entry
        name: Restore the newest entry, which another run may have saved meanwhile
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: .gatewright/ci/forks/entry
          key: ${{ matrix.prefix }}
          restore-keys: ${{ matrix.prefix }}
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: gatewright-fork-given-*
          merge-multiple: true
          path: .gatewright/ci/forks/given
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: gatewright-fork-grown-*
          merge-multiple: true
          path: .gatewright/ci/forks/grown
      - id: merge
        name: Merge the jobs' caches
        env:
          CHAIN: ${{ matrix.name }}
          RESTORED: ${{ steps.entry.outputs.cache-matched-key || 'none' }}
        run: uv run invoke ci.forks --chain="$CHAIN" --profile="$PROFILE" --restored="$RESTORED"
      - name: Save the answers
        if: steps.merge.outputs.key
        uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: .gatewright/ci/forks/entry
          key: ${{ steps.merge.outputs.key }}
      - name: Save the list of keys
        if: steps.merge.outputs.keys-key
        uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: .gatewright/ci/forks/keys
          key: ${{ steps.merge.outputs.keys-key }}

  # The one job to require. It always runs, because GitHub counts a skipped required job as a success.
  evidence:
    name: evidence
    needs: [plan, stages]
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      - uses: ./.github/actions/setup # zizmor: ignore[self-repository] actionlint refuses `$/`
        with:
          cache: ${{ inputs.profile != 'release' }}
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: gatewright-results-*
          merge-multiple: true
          path: .gatewright
      - name: Merge the shards' coverage
        run: uv run invoke ci.merge --profile="$PROFILE"
      - name: Hold the receipts against the plan
        if: always()
        env:
          PLAN: ${{ needs.plan.result }}
          STAGES: ${{ needs.stages.result }}
        run: uv run invoke evidence.check --ci --profile="$PROFILE" --job="plan=$PLAN" --job="stages=$STAGES"
      - name: Gather the results
        if: always()
        run: uv run invoke ci.pack --job=evidence
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: gatewright-evidence
          path: .gatewright/ci/results
          include-hidden-files: true
          overwrite: true
