name: Set up
description: Install Go, allow private namespaces, and restore the control plane's binaries.
inputs:
  kubernetes:
    description: The Kubernetes version whose binaries the job uses.
    default: "1.37"
runs:
  using: composite
  steps:
    # This caches Go's modules and build results. From go.mod it would take 1.26.0 exactly, whatever check-latest says.
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        check-latest: true
    - shell: bash
      run: hack/action.sh namespaces
    - id: restore
      uses: actions/cache/restore@v5
      with:
        path: ~/.cache/telltale
        key: telltale-${{ runner.os }}-${{ runner.arch }}-${{ inputs.kubernetes }}-${{ hashFiles('fixtures/reference/apiserver/**', 'internal/plane/binaries/*.go') }}-${{ github.job }}-has-
        # Jobs need different binaries: so each has a key, and starts from any other's.
        restore-keys: |
          telltale-${{ runner.os }}-${{ runner.arch }}-${{ inputs.kubernetes }}-${{ hashFiles('fixtures/reference/apiserver/**', 'internal/plane/binaries/*.go') }}-${{ github.job }}-has-
          telltale-${{ runner.os }}-${{ runner.arch }}-${{ inputs.kubernetes }}-${{ hashFiles('fixtures/reference/apiserver/**', 'internal/plane/binaries/*.go') }}-
    - shell: bash
      env:
        KEY: ${{ steps.restore.outputs.cache-primary-key }}
        MATCHED: ${{ steps.restore.outputs.cache-matched-key }}
      run: printf 'BINARIES_KEY=%s\nBINARIES_MATCHED=%s\n' "$KEY" "$MATCHED" >>"$GITHUB_ENV"
