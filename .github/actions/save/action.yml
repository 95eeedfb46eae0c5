name: Save
description: Save the control plane's binaries, if the job has added to those that were restored.
runs:
  using: composite
  steps:
    - id: content
      shell: bash
      run: hack/action.sh content ~/.cache/telltale >>"$GITHUB_OUTPUT"
    - if: ${{ steps.content.outputs.content != '' && !endsWith(env.BINARIES_MATCHED, steps.content.outputs.content) }}
      uses: actions/cache/save@v5
      with:
        path: ~/.cache/telltale
        key: ${{ env.BINARIES_KEY }}${{ steps.content.outputs.content }}
