#!/usr/bin/env bash
# Usage: run.sh TELLTALE [FLAG...]
# Runs `TELLTALE run --plane kind FLAG...` with no image registry: builds a node image, once, and isolates podman.
#   KUBE_BINARIES       a folder of Kubernetes binaries; the default is conda-forge's, fetched with micromamba
#   KUBEBUILDER_ASSETS  a folder that holds etcd; the default is telltale's cache
#   DEBIAN_MIRROR       where the node's packages come from
set -euo pipefail

conda_version=1.34.3
here=$(dirname "$(realpath "$0")")
telltale=$(realpath "$1")
shift

fail() {
	echo "kind-offline: $*" >&2
	exit 3
}

[[ $(uname) == Linux && $EUID == 0 ]] || fail "this runs rootful podman, so it needs Linux and root"
[[ -d /sys/fs/cgroup/memory ]] || fail "this needs a host with cgroup v1"
for program in podman conmon runc iptables ip ps debootstrap /usr/lib/podman/{netavark,aardvark-dns}; do
	command -v "$program" >/dev/null || fail "$program is missing. On Debian: apt-get install --no-install-recommends" \
		podman conmon runc netavark aardvark-dns iptables iproute2 procps debootstrap
done

cache=$(realpath -m "${TELLTALE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/telltale}/kind-offline")
for path in "$PWD" "$cache" "$@"; do
	[[ ! $path/ =~ ^/(etc|usr/lib|var/lib|var/cache|run|dev/shm)/ ]] ||
		fail "$path cannot be used: the run has a private ${BASH_REMATCH[0]}, and what it writes there is discarded"
done
mkdir -p "$cache"
exec 9>"$cache/lock"
flock --nonblock 9 || { echo "kind-offline: waiting for another run, which is using $cache" && flock 9; }

binaries=${KUBE_BINARIES:-$cache/conda-$conda_version/bin}
if [[ -z ${KUBE_BINARIES-} && ! -d $binaries ]]; then
	command -v micromamba >/dev/null || fail "install micromamba, or set KUBE_BINARIES to a folder of Kubernetes binaries"
	echo "kind-offline: fetching Kubernetes $conda_version from conda-forge (once)"
	rm -rf "$cache/conda.partial"
	micromamba create --quiet --yes --prefix "$cache/conda.partial" --override-channels --channel conda-forge \
		"kubernetes-server=$conda_version" "kubernetes-client=$conda_version"
	mv "$cache/conda.partial" "$cache/conda-$conda_version"
fi
programs=("$binaries"/{kubeadm,kubelet,kubectl,kube-apiserver,kube-controller-manager,kube-scheduler})
for program in "${programs[@]}"; do
	[[ -x $program ]] || fail "$program is missing or not executable"
done

# Whatever needs the network is fetched or built now.
version=$("$binaries/kubeadm" version -o short | cut -d . -f 1,2)
etcd=$(go run -C "$here" ./prepare "$version")

digest() {
	cat "$@" | sha256sum | cut -c 1-12
}
base=$cache/base-$(digest "$here/base.sh")
if [[ ! -d $base ]]; then
	echo "kind-offline: installing the node's Debian packages (once; minutes)"
	rm -rf "$cache"/base-*
	"$here/base.sh" "$base" >"$cache/base.log" 2>&1 || fail "debootstrap did not finish:"$'\n'"$(tail "$cache/base.log")"
fi

image=localhost/telltale-node
mapfile -t files < <(find "$here/node" -type f | LC_ALL=C sort)
store=$cache/image-$(digest "$here"/{base,image}.sh "${files[@]}" "${programs[@]}" "$etcd")
if [[ ! -d $store ]]; then
	echo "kind-offline: building the node image (once)"
	rm -rf "$cache"/image-*
	"$here/isolate.sh" "$cache/run" "" "$here/image.sh" "$base" "$binaries" "$etcd" "$store" "$image" >"$cache/image.log" 2>&1 ||
		fail "the node image was not built:"$'\n'"$(tail "$cache/image.log")"
fi

exec "$here/isolate.sh" "$cache/run" "$store" env KIND_EXPERIMENTAL_PROVIDER=podman \
	"$telltale" run --plane kind --kind-image "$image" "$@"
