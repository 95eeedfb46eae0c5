#!/usr/bin/env bash
# Usage: image.sh BASE BINARIES ETCD STORE NAME
# Builds the node image NAME in a new podman store. Run it through isolate.sh, which removes its temporary files.
set -euo pipefail

base=$1 binaries=$2 etcd=$3 store=$4 name=$5
here=$(dirname "$0")
root=$TMPDIR/node
version=$("$binaries/kubeadm" version -o short)

# image_of COMPONENT prints the name under which kubeadm looks for a component's image.
image_of() {
	"$binaries/kubeadm" config images list --kubernetes-version "$version" | grep "/$1:"
}

# archive DIR NAME ENTRYPOINT COMPONENT... makes one image of DIR, under the name of each component, for the node to load.
archive() {
	local dir=$1 file=$root/kind/images/$2.tar entrypoint=$3 id names=()
	shift 3
	for component; do
		names+=("$(image_of "$component")")
	done
	id=$(tar -C "$dir" -c . | podman import --quiet --change "ENTRYPOINT $entrypoint" --change 'ENV PATH=/usr/local/bin' -)
	podman tag "$id" "${names[@]}"
	podman save --quiet --multi-image-archive --output "$file" "${names[@]}"
}

cp -a "$base" "$root"
cp -r "$here/node/." "$root"
mkdir "$root/kind/images"
install "$binaries"/{kubelet,kubeadm,kubectl} "$root/usr/local/bin"
echo "$version" >"$root/kind/version"
sed -i "s|@PAUSE@|$(image_of pause)|" "$root/etc/containerd/config.toml"

# These units would act on the host's kernel, devices or clock, or have nothing to do in a container.
for unit in systemd-{sysctl,binfmt,udevd,udev-trigger,timesyncd,modules-load,random-seed,pstore,remount-fs,logind}.service \
	{getty@,console-getty,getty-static,modprobe@,e2scrub_reap}.service getty.target systemd-journald-audit.socket \
	proc-sys-fs-binfmt_misc.{mount,automount} sys-kernel-{debug,tracing,config}.mount \
	{sys-fs-fuse-connections,dev-hugepages}.mount {fstrim,e2scrub_all,apt-daily,apt-daily-upgrade,dpkg-db-backup}.timer; do
	ln -sf /dev/null "$root/etc/systemd/system/$unit"
done

install -D "$base/usr/bin/catatonit" "$TMPDIR/pause/pause"
archive "$TMPDIR/pause" pause '["/pause", "-P"]' pause

# Position-independent Go binaries need the loader even where ldd calls them static, and those built with cgo need libc.
plane=$TMPDIR/control-plane
install -D -t "$plane/usr/local/bin" "$binaries"/kube-{apiserver,controller-manager,scheduler}
install "$etcd" "$plane/usr/local/bin/etcd"
(cd "$base" && shopt -s nullglob && cp -L --parents lib*/ld-linux* lib/*/lib{c,pthread,resolv,dl}.so.* "$plane")
archive "$plane" control-plane '[]' kube-apiserver kube-controller-manager kube-scheduler etcd

rm -rf "$store.partial"
tar -C "$root" -c . | podman --root "$store.partial" --runroot /run/image-build --tmpdir /run/image-build-tmp import --quiet \
	--change 'ENTRYPOINT ["/usr/local/bin/entrypoint"]' --change 'STOPSIGNAL SIGRTMIN+3' --change 'ENV container=podman' \
	--change 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin' - "$name"
mv "$store.partial" "$store"
