#!/usr/bin/env bash
# The steps of action.yml.
#   action.sh digest    prints a digest of telltale's source, which keys the cache
#   action.sh run       builds telltale unless it is cached, and runs it with the INPUT_ variables as flags
set -euo pipefail

source_dir=$(cd "$(dirname "$0")/.." && pwd)

digest() {
	(cd "$source_dir" && find go.* ./*.go kind-config.yaml cmd fixtures harness internal suites -type f -print0 |
		LC_ALL=C sort -z | xargs -0 shasum -a 256 | shasum -a 256 | cut -c 1-16)
}

flag() {
	[[ -z $2 ]] || flags+=("--$1=$2")
}

run() {
	# GitHub does not enforce a required input, and with no subject telltale would pass its own references.
	if [[ -z ${INPUT_SUBJECT-} ]]; then
		echo "telltale: the action needs a subject: a preset, or the path of a subject file" >&2
		exit 2
	fi
	flags=()
	flag subject "$INPUT_SUBJECT"
	flag binary "${INPUT_BINARY-}"
	flag level "${INPUT_LEVEL-}"
	flag kubernetes "${INPUT_KUBERNETES-}"
	flag plane "${INPUT_PLANE-}"
	flag kind-image "${INPUT_KIND_IMAGE-}"
	flag shard "${INPUT_SHARD-}"
	flag timeout-factor "${INPUT_TIMEOUT_FACTOR-}"
	flag fail-on-partial "${INPUT_FAIL_ON_PARTIAL-}"
	flag out "${INPUT_OUT-}"
	while read -r pattern; do
		flag focus "${pattern%$'\r'}"
	done <<<"${INPUT_FOCUS-}"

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
	exec "$telltale" run "${flags[@]}"
}

case ${1-} in
digest) echo "digest=$(digest)" ;;
run) run ;;
*)
	echo "usage: action.sh digest|run" >&2
	exit 2
	;;
esac
