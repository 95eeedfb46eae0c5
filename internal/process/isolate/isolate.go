// Package isolate gives a program what a pod has: files at paths of its choice, and ports of its own. It uses private
// user, mount and network namespaces, which need no privilege. It is no security boundary: the program sees the user's files.
//
// The owner starts a supervisor with Unshare. That calls Enter, and then starts the program. A socket stays in the network in which it
// was made, so the supervisor makes them and hands them to the owner's relay.Link. This package is under the rule of sentry on imports.
package isolate

// Spec is what the program finds.
type Spec struct {
	Mounts []Mount
	// Keep are paths of the host that stay in sight even if a mount covers them.
	Keep []string
	// Reach are loopback ports of the host, which it finds under the same numbers.
	Reach []int
}

// Mount puts a file or folder of the host at an absolute path.
type Mount struct{ Source, Target string }

// Hatch is the supervisor's descriptor of a Unix socket to the owner. Through it go a listener for each port of Reach, in order, and
// then a new TCP socket for each byte that the owner sends.
const Hatch = 3
