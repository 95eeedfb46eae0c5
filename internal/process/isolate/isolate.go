// Package isolate gives a program what a pod has: files at paths of its choice, and ports of its own. It uses private
// user, mount, network and UTS namespaces, which need no privilege. It is no security boundary: without an Image, the program sees the user's files.
//
// The owner starts a supervisor with Unshare. That calls Enter, and then starts the program. A socket stays in the network in which it
// was made, so the supervisor makes them and hands them to the owner's relay.Link. The supervisor runs before the rest of the program is
// initialised, so this package must import as little as the supervisor's own.
package isolate

// Spec describes the files and ports that the program sees.
type Spec struct {
	// Image, if set, is a folder whose files the program sees in place of the host's. It cannot change them.
	Image  string
	Mounts []Mount
	// Keep lists host paths that stay visible even if a mount covers them.
	Keep []string
	// Reach lists loopback ports of the host that the program can connect to, under the same numbers.
	Reach []int
	// Forwards are more ports that lead to the host, under other numbers.
	Forwards []Forward
	// ClusterPorts, if there are any, are ports at which the program reaches the owner under every address. The owner then also gets
	// its DNS queries to 127.0.0.1.
	ClusterPorts []int
	// Folders are made, empty, where the program would not find them.
	Folders []string
	// Hostname, if set, replaces the host's.
	Hostname string
	// User and Group are the ids that the program has. Whatever they are, it has the owner's access to files.
	User, Group int
}

// Forward leads from a loopback port of the program's network to one of the host.
type Forward struct{ Port, HostPort int }

// AllForwards returns the ports of Reach and of Forwards.
func (s Spec) AllForwards() (all []Forward) {
	for _, port := range s.Reach {
		all = append(all, Forward{port, port})
	}
	return append(all, s.Forwards...)
}

// Mount puts a file or folder of the host at an absolute path.
type Mount struct{ Source, Target string }

// ControlFD is the supervisor's descriptor of a Unix socket to the owner. The supervisor sends through it a listener for each of AllForwards, in order. With
// ClusterPorts, a UDP socket for DNS and a listener for each of them follow. It then sends a new TCP socket for each byte that the owner sends.
const ControlFD = 3
