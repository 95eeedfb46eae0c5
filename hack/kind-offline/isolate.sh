#!/usr/bin/env bash
# Usage: isolate.sh DIR STORE COMMAND...
# Runs COMMAND where rootful podman works and can touch neither the host's network nor its files: in new network, mount,
# cgroup, IPC and PID namespaces, with no route out and an empty environment. STORE is a podman store whose images are
# offered read-only, or "". DIR holds all that the engine writes, and is removed afterwards; one run at a time may use it.
set -euo pipefail

dir=$1
here=$(dirname "$(realpath "$0")")

# Also clears what a killed run left. Its processes ended with their PID namespace, or do so once they are thawed.
clean() {
	local cgroups=()
	[[ ! -f $dir/cgroups ]] || mapfile -t cgroups <"$dir/cgroups"
	for _ in {1..50}; do
		((${#cgroups[@]})) || break
		find "${cgroups[@]}" -name freezer.state -exec sh -c 'echo THAWED | tee "$@" >/dev/null' sh {} + 2>/dev/null || true
		find "${cgroups[@]}" -depth -type d -delete 2>/dev/null || true
		mapfile -t cgroups < <(find "${cgroups[@]}" -maxdepth 0 2>/dev/null)
		((${#cgroups[@]} == 0)) || sleep 0.1
	done
	((${#cgroups[@]} == 0)) || echo "isolate.sh: could not remove ${cgroups[*]}" >&2
	rm -rf "$dir"
}
clean
trap clean EXIT
mkdir -p "$dir/tmp"

# The new cgroups are children of ours, so the nodes stay under the caller's limits and accounting.
while IFS=: read -r _ controllers path; do
	if [[ -n $controllers ]]; then
		hierarchy=$(findmnt --first-only --noheadings --types cgroup --options "$controllers" --output TARGET) || continue
	else
		hierarchy=$(findmnt --first-only --noheadings --types cgroup2 --output TARGET) || continue
	fi
	parent=$hierarchy${path%/}
	cgroup=$parent/telltale-kind-$$
	echo "$cgroup" >>"$dir/cgroups"
	mkdir "$cgroup"
	if [[ $controllers == *cpuset* ]]; then
		cat "$parent/cpuset.cpus" >"$cgroup/cpuset.cpus"
		cat "$parent/cpuset.mems" >"$cgroup/cpuset.mems"
	fi
done </proc/self/cgroup

# kind hands proxy variables to its nodes, so only what telltale needs is passed on.
environment=(PATH="$PATH" HOME="$HOME" TMPDIR="$dir/tmp" TELLTALE_OFFLINE=1)
for name in TERM NO_COLOR XDG_CACHE_HOME TELLTALE_CACHE; do
	[[ -z ${!name-} ]] || environment+=("$name=${!name}")
done

# In a session of its own the command gets each signal once, from the trap below. If this script is killed, so is it.
(
	while read -r cgroup; do
		echo "$BASHPID" >"$cgroup/cgroup.procs"
	done <"$dir/cgroups"
	exec setsid setpriv --pdeathsig KILL unshare --net --mount --cgroup --ipc --pid --mount-proc --kill-child \
		env -i "${environment[@]}" "$here/inside.sh" "$@"
) &
holder=$!
trap 'kill -TERM $(ps -o pid= --ppid "$holder") 2>/dev/null || true' INT TERM HUP

status=0
while kill -0 "$holder" 2>/dev/null; do
	wait "$holder" || true
done
wait "$holder" || status=$?
exit "$status"
