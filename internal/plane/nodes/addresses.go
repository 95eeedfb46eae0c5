package nodes

import (
	"crypto/sha256"
	"net/netip"
)

// Range is the first byte of the IPv4 addresses that nodes and pods get. The zero Range gives them none.
type Range byte

const (
	// Loopback is for a subject that shares this machine's network, so that a call to a pod reaches no other host. The apiserver
	// refuses these addresses in Endpoints and EndpointSlices.
	Loopback Range = 127
	// Reserved is for a subject with a network of its own. No real host has these addresses (RFC 1112).
	Reserved Range = 240
)

// Address returns that of a node, by its name, or of a pod, by its namespace and name. It is the same in every run.
func (r Range) Address(name string) string {
	if r == 0 {
		return ""
	}
	sum := sha256.Sum256([]byte(name))
	// This keeps clear of 127.0.x.x, where the machine's own services listen, and of the addresses that end in 0 and 255.
	return netip.AddrFrom4([4]byte{byte(r), 1 + sum[0]%254, sum[1], 1 + sum[2]%254}).String()
}
