name: telltale
description: Check that a Kubernetes operator or apiserver says why it failed.
branding:
  icon: activity
  color: orange

inputs:
  workload:
    description: The workload file to sweep.
  scenario:
    description: Scenario files to run, one path or pattern to a line.
  subject:
    description: A preset, or the path of a subject file, to run a suite on.
  install:
    description: The manifest, chart, kustomize folder or bundle of a workload's or a scenario's subject, one to a line.
  values:
    description: Files with values for that chart, one to a line.
  budget:
    description: The time after which a sweep stops, such as 10m.
  binary:
    description: The program that ${BINARY} stands for in the subject.
  base:
    description: The same program as built from the target branch. A finding that it has too fails nothing.
  level:
    description: core, or strict for both levels.
    default: core
  focus:
    description: Patterns of the requirements or trials to run, one to a line.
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
    description: The name under which the reports are uploaded, which must differ between jobs. A second use in one job adds -2. Empty uploads nothing.
    default: telltale-report
  upload-sarif:
    description: true to upload a sweep's findings to code scanning, which needs the permission security-events write.
    default: "false"

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/hack/action.sh" digest >>"$GITHUB_OUTPUT"'
    - id: use
      shell: bash
      env:
        INPUT_ARTIFACT: ${{ inputs.artifact }}
        INPUT_WORKLOAD: ${{ inputs.workload }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_KUBERNETES: ${{ inputs.kubernetes }}
      run: '"$GITHUB_ACTION_PATH/hack/action.sh" use >>"$GITHUB_OUTPUT"'
    - id: restore
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/telltale
        key: telltale-action-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}-${{ inputs.plane }}-${{ inputs.kubernetes }}-has-
        restore-keys: telltale-action-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}-${{ inputs.plane }}-${{ inputs.kubernetes }}-has-
    - shell: bash
      # Inputs reach the shell only as variables, so none can be taken for a command.
      env:
        INPUT_WORKLOAD: ${{ inputs.workload }}
        INPUT_SCENARIO: ${{ inputs.scenario }}
        INPUT_INSTALL: ${{ inputs.install }}
        INPUT_VALUES: ${{ inputs.values }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_SUBJECT: ${{ inputs.subject }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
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
    # Also after findings. A cache is written once, so its key says what it holds: a run that got less does not keep a later one from saving more.
    - id: content
      if: ${{ !cancelled() }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/hack/action.sh" content "$RUNNER_TEMP/telltale" >>"$GITHUB_OUTPUT"'
    - if: ${{ !cancelled() && steps.content.outputs.content != '' && !endsWith(steps.restore.outputs.cache-matched-key, steps.content.outputs.content) }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/telltale
        key: ${{ steps.restore.outputs.cache-primary-key }}${{ steps.content.outputs.content }}
    - if: ${{ !cancelled() && inputs.artifact != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}${{ steps.use.outputs.artifact-suffix }}
        path: ${{ inputs.out }}
    - id: sarif
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' }}
      shell: bash
      env:
        INPUT_OUT: ${{ inputs.out }}
      run: '"$GITHUB_ACTION_PATH/hack/action.sh" sarif >>"$GITHUB_OUTPUT"'
    - if: ${{ !cancelled() && steps.sarif.outputs.file != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.sarif.outputs.file }}
        # An upload replaces the alerts of its category, so each workload, shard and version has its own.
        category: telltale:${{ inputs.workload }}:${{ inputs.shard }}:${{ inputs.kubernetes }}${{ steps.use.outputs.category-suffix }}
