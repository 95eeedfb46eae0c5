#!/usr/bin/env bash
# The first process of the namespaces that isolate.sh makes, with the same arguments. Every mount here is private.
set -euo pipefail

if [[ $$ != 1 ]]; then
	echo "inside.sh: run me through isolate.sh" >&2
	exit 2
fi
dir=$1 store=$2
shift 2
trap 'exit 130' TERM

# Mounted afresh, /sys shows this namespace's network devices, and the cgroup hierarchies begin at our own cgroups.
hierarchies=$(findmnt --list --noheadings --types cgroup,cgroup2 --output TARGET,FSTYPE,FS-OPTIONS)
umount --recursive --lazy /sys
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
while read -r target type options; do
	mkdir -p "$target"
	mount -t "$type" -o "$options" cgroup "$target"
done <<<"$hierarchies"

mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /dev/shm
for path in /etc /usr/lib /var/lib /var/cache; do
	mkdir -p "$dir/upper$path" "$dir/work$path"
	mount -t overlay -o "lowerdir=$path,upperdir=$dir/upper$path,workdir=$dir/work$path" overlay "$path"
done
# kind mounts this in every node.
mkdir -p /lib/modules

# Given only a loopback nameserver, podman would tell the nodes to use public ones. Nothing listens on this address.
ip link set lo up
ip address add 192.0.2.53/32 dev lo
rm -f /etc/resolv.conf
echo "nameserver 192.0.2.53" >/etc/resolv.conf

rm -rf /etc/containers
mkdir /etc/containers
echo '{"default": [{"type": "insecureAcceptAnything"}]}' >/etc/containers/policy.json
cat >/etc/containers/storage.conf <<TOML
[storage]
driver = "overlay"
graphroot = "$dir/storage"
runroot = "/run/containers/storage"
[storage.options]
additionalimagestores = [${store:+\"$store\"}]
TOML
# podman's default limits are higher than a caller without CAP_SYS_RESOURCE may ask for.
files=$(ulimit -Hn) processes=$(ulimit -Hu)
processes=${processes/unlimited/-1}
cat >/etc/containers/containers.conf <<TOML
[containers]
log_driver = "k8s-file"
default_ulimits = ["nofile=$files:$files", "nproc=$processes:$processes"]
[network]
network_backend = "netavark"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
TOML

"$@" &
command=$!
trap 'kill -TERM "$command" 2>/dev/null || true' TERM
while kill -0 "$command" 2>/dev/null; do
	wait "$command" || true
done
status=0
wait "$command" || status=$?

# Only processes of this PID namespace can be seen from here. One that runc has frozen dies when it is thawed.
kill -KILL -1 2>/dev/null || true
find /sys/fs/cgroup -name freezer.state -exec sh -c 'echo THAWED | tee "$@" >/dev/null' sh {} + 2>/dev/null || true
exit "$status"
