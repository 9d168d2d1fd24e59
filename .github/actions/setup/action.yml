name: Set up Gatewright
description: Installs the Python environment from its lockfile, and restores the tools and the Node dependencies.

inputs:
  cache:
    description: "`false` uses no cache, for jobs whose results are shipped or that hold a token."
    default: "true"
  tools:
    description: "`restore` the tools' cache, `fill` it if it is missing, or `none`."
    default: restore

runs:
  using: composite
  steps:
    - id: tools
      if: inputs.cache == 'true' && inputs.tools != 'none'
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        # The path list is part of an entry's identity: keep it the same as below.
        path: |
          ~/.cache/gatewright
          ~/.npm
          ~/.local/share/pnpm/store
          ~/.cache/yarn
          ~/.yarn/berry/cache
          ~/.bun/install/cache
        key: >-
          gatewright/tools/1/${{ runner.os }}/${{ runner.arch }}/${{ hashFiles('pyproject.toml', '.node-version', '.nvmrc',
          '**/foundry.toml', '**/package.json', '**/package-lock.json', '**/pnpm-lock.yaml', '**/yarn.lock', '**/bun.lock',
          'tools/gatewright/pyproject.toml') }}

    - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      with:
        enable-cache: ${{ inputs.cache }}
        save-cache: ${{ inputs.tools == 'fill' }}

    # Later steps install nothing with uv, so no build script runs beside a secret.
    # The library has a lockfile of its own where it does not fit the project's dependencies.
    - name: Install from uv.lock
      shell: bash
      run: |
        echo "UV_NO_SYNC=1" >> "$GITHUB_ENV"
        if [ -f tools/gatewright/uv.lock ]; then
          echo "UV_PROJECT=tools/gatewright" >> "$GITHUB_ENV"
          export UV_PROJECT=tools/gatewright
        fi
        uv sync --locked

    # A failure here comes back in the stage that needs the tool, with a receipt.
    - id: fill
      name: Fetch the tools
      if: inputs.cache == 'true' && inputs.tools == 'fill' && steps.tools.outputs.cache-hit != 'true'
      continue-on-error: true
      shell: bash
      run: uv run invoke doctor --install --no-matrix

    - if: steps.fill.outcome == 'success'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: |
          ~/.cache/gatewright
          ~/.npm
          ~/.local/share/pnpm/store
          ~/.cache/yarn
          ~/.yarn/berry/cache
          ~/.bun/install/cache
        key: ${{ steps.tools.outputs.cache-primary-key }}
