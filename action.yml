name: telltale
description: Check that a Kubernetes operator or apiserver says why it failed.
branding:
  icon: activity
  color: orange

inputs:
  subject:
    description: A preset, or the path of a subject file.
    required: true
  binary:
    description: The program that ${BINARY} stands for in the subject.
  level:
    description: core, or strict for both levels.
    default: core
  focus:
    description: Patterns of the requirement ids to run, one to a line.
  kubernetes:
    description: The Kubernetes version, such as 1.36. The default is telltale's.
  plane:
    description: envtest or kind.
    default: envtest
  kind-image:
    description: The node image for the kind plane. The default is kind's.
  shard:
    description: The part to run, as I/N.
  timeout-factor:
    description: Multiplies every timeout, for slow runners.
  fail-on-partial:
    description: true to fail also when a requirement was left out, skipped or failed as expected.
    default: "false"
  out:
    description: The folder for the reports.
    default: telltale-out
  artifact:
    description: The name under which the reports are uploaded, which must differ between jobs. Empty uploads nothing.
    default: telltale-report

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/hack/action.sh" digest >>"$GITHUB_OUTPUT"'
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/telltale
        key: telltale-action-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}-${{ inputs.plane }}-${{ inputs.kubernetes }}
    - shell: bash
      # Inputs reach the shell only as variables, so none can be taken for a command.
      env:
        INPUT_SUBJECT: ${{ inputs.subject }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_LEVEL: ${{ inputs.level }}
        INPUT_FOCUS: ${{ inputs.focus }}
        INPUT_KUBERNETES: ${{ inputs.kubernetes }}
        INPUT_PLANE: ${{ inputs.plane }}
        INPUT_KIND_IMAGE: ${{ inputs.kind-image }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_TIMEOUT_FACTOR: ${{ inputs.timeout-factor }}
        INPUT_FAIL_ON_PARTIAL: ${{ inputs.fail-on-partial }}
        INPUT_OUT: ${{ inputs.out }}
      run: '"$GITHUB_ACTION_PATH/hack/action.sh" run'
    - if: ${{ !cancelled() && inputs.artifact != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.out }}
