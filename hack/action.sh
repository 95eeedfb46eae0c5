#!/usr/bin/env bash
# The steps of action.yml.
#   action.sh digest        prints a digest of telltale's source, which keys the cache
#   action.sh content DIR   prints a digest of which programs a cache holds, if it holds any
#   action.sh namespaces    lets ordinary users make namespaces, on a runner that GitHub throws away after the job
#   action.sh use           notes a use of the action, and prints suffixes that keep its uploads apart from earlier ones of the job
#   action.sh sarif         prints the path of the SARIF file to upload, if this use has finished a sweep
#   action.sh run           builds telltale unless it is cached, and runs it with the INPUT_ variables as flags
set -euo pipefail

source_dir=$(cd "$(dirname "$0")/.." && pwd)

digest() {
	(cd "$source_dir" && find go.* ./*.go kind-config.yaml cmd fixtures harness internal suites -type f -print0 |
		LC_ALL=C sort -z | xargs -0 shasum -a 256 | shasum -a 256 | cut -c 1-16)
}

flag() {
	[[ -z $2 ]] || flags+=("--$1=$2")
}

content() {
	programs=$(cd "$1" 2>/dev/null && find . -name '*.sum' ! -name go.sum -o -name 'telltale-*' | LC_ALL=C sort) || true
	[[ -z $programs ]] || echo "content=$(shasum -a 256 <<<"$programs" | cut -c 1-16)"
}

# Ubuntu 24.04 forbids them. The machines of others are left as they are: there the sweep says what it has to do without.
namespaces() {
	setting=kernel.apparmor_restrict_unprivileged_userns
	if [[ ${RUNNER_ENVIRONMENT-} == github-hosted && $(sysctl -n $setting 2>/dev/null) == 1 ]]; then
		sudo -n sysctl $setting=0 || true
	fi
}

# each_line gives a flag for each line. With a third argument, a line is a pattern of files.
each_line() {
	while read -r line; do
		line=${line%$'\r'}
		while read -r value; do
			flag "$1" "$value"
		done < <([[ -n ${3-} ]] && compgen -G "$line" | LC_ALL=C sort || printf '%s\n' "$line")
	done <<<"$2"
}

refuse() {
	echo "telltale: $1" >&2
	exit 2
}

# suffix prints nothing the first time that a job gives it a name, then -2, -3 and so on.
suffix() {
	uses=$RUNNER_TEMP/telltale-uses/$(shasum -a 256 <<<"$1" | cut -c 1-16)
	echo >>"$uses"
	count=$(($(wc -l <"$uses")))
	[[ $count == 1 ]] || echo "-$count"
}

use() {
	mkdir -p "$RUNNER_TEMP/telltale-uses"
	touch "$RUNNER_TEMP/telltale-uses/latest"
	echo "artifact-suffix=$(suffix "artifact ${INPUT_ARTIFACT-}")"
	echo "category-suffix=$(suffix "category ${INPUT_WORKLOAD-}:${INPUT_SHARD-}:${INPUT_KUBERNETES-}")"
}

# Code scanning closes the alerts that an upload lacks, so the report of an earlier or a broken sweep is not uploaded. It also ignores
# suppressions, so accepted findings are left out.
sarif() {
	out=${INPUT_OUT:-telltale-out}
	for report in "$out/report.sarif" "$out/sweep/report.sarif"; do
		[[ $report -nt $RUNNER_TEMP/telltale-uses/latest ]] || continue
		finished=$(jq '.runs[0].invocations[0].executionSuccessful' <"$report")
		[[ $finished == true ]] || continue
		jq '.runs[].results |= map(select(.suppressions | not))' <"$report" >"$RUNNER_TEMP/telltale-uses/upload.sarif"
		echo "file=$RUNNER_TEMP/telltale-uses/upload.sarif"
		return
	done
	echo "telltale: no SARIF is uploaded, since the sweep has not finished" >&2
}

run() {
	[[ ${INPUT_UPLOAD_SARIF:-false} =~ ^(true|false)$ ]] || refuse "upload-sarif must be true or false"
	if [[ -n ${INPUT_WORKLOAD-} ]]; then
		[[ -z ${INPUT_SUBJECT-}${INPUT_SCENARIO-} ]] || refuse "a workload names its own subject, and is swept in a step of its own: leave out subject and scenario"
		[[ ${INPUT_PLANE:-envtest} == envtest ]] || refuse "a sweep runs on envtest alone"
		flags=(sweep)
		flag budget "${INPUT_BUDGET-}"
		flag base "${INPUT_BASE-}"
	else
		# With neither, telltale would pass its own references.
		[[ -n ${INPUT_SUBJECT-}${INPUT_SCENARIO-} ]] || refuse "the action needs a workload, a scenario or a subject"
		[[ -z ${INPUT_BUDGET-}${INPUT_BASE-} && ${INPUT_UPLOAD_SARIF-} != true ]] || refuse "only a workload takes budget, base and upload-sarif"
		flags=(run)
		flag subject "${INPUT_SUBJECT-}"
		each_line scenario "${INPUT_SCENARIO-}" files
		flag plane "${INPUT_PLANE-}"
		flag kind-image "${INPUT_KIND_IMAGE-}"
	fi
	each_line install "${INPUT_INSTALL-}"
	each_line values "${INPUT_VALUES-}"
	flag binary "${INPUT_BINARY-}"
	flag level "${INPUT_LEVEL-}"
	flag kubernetes "${INPUT_KUBERNETES-}"
	flag shard "${INPUT_SHARD-}"
	flag timeout-factor "${INPUT_TIMEOUT_FACTOR-}"
	flag fail-on-partial "${INPUT_FAIL_ON_PARTIAL-}"
	flag out "${INPUT_OUT-}"
	each_line focus "${INPUT_FOCUS-}"
	[[ -z ${INPUT_WORKLOAD-} ]] || flags+=(-- "$INPUT_WORKLOAD")
	[[ -z ${INPUT_WORKLOAD-}${INPUT_SCENARIO-} ]] || namespaces

	# The job's own Go fetches the toolchain that telltale needs, so later steps find the same go as earlier ones.
	export GOTOOLCHAIN=auto TELLTALE_CACHE=${TELLTALE_CACHE:-$RUNNER_TEMP/telltale/cache}
	telltale=$RUNNER_TEMP/telltale/telltale-$(digest)
	if [[ ! -x $telltale ]]; then
		if ! command -v go >/dev/null; then
			echo "telltale: the action is built with Go, and there is no go on PATH: add actions/setup-go before it" >&2
			exit 3
		fi
		CGO_ENABLED=0 GOWORK=off GOFLAGS='' GOOS='' GOARCH='' go build -C "$source_dir" -buildvcs=false -o "$telltale" ./cmd/telltale
	fi
	exec "$telltale" "${flags[@]}"
}

case ${1-} in
digest) echo "digest=$(digest)" ;;
content) content "$2" ;;
namespaces) namespaces ;;
use) use ;;
sarif) sarif ;;
run) run ;;
*)
	echo "usage: action.sh digest|content DIR|namespaces|use|sarif|run" >&2
	exit 2
	;;
esac
