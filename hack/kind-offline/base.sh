#!/usr/bin/env bash
# Usage: base.sh DIR
# Installs the node's Debian packages in DIR. This is the only step that needs a Debian mirror; DEBIAN_MIRROR names one.
set -euo pipefail

dir=$1
packages=systemd,systemd-sysv,dbus,iptables,iproute2,procps,conntrack,containerd,runc,containernetworking-plugins,catatonit

rm -rf "$dir.partial"
# debootstrap mounts /proc and /sys in its target: in a mount namespace, an interrupted run leaves no mount behind.
unshare --mount debootstrap --variant=minbase --include="$packages" bookworm "$dir.partial" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"}
rm -rf "$dir.partial"/{var/cache/apt/*,var/lib/apt/lists/*,usr/share/{man,info,locale}}
mv "$dir.partial" "$dir"
