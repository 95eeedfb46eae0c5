package nodes

import (
	"crypto/sha256"
	"net/netip"
)

// Range says which IPv4 addresses nodes and pods get. None is on loopback, which the apiserver refuses in Endpoints. The zero Range gives them none.
type Range byte

const (
	// Documentation is for a program that shares this machine's network. No host has these 762 addresses (RFC 5737).
	Documentation Range = iota + 1
	// Reserved is 240.0.0.0/8, which is large enough that no two names get one address. Some private networks use it, so it is only
	// for a subject with a network of its own.
	Reserved
)

// Address returns that of a node, by its name, or of a pod, by its namespace and name. It is the same in every run.
func (r Range) Address(name string) string {
	if r == 0 {
		return ""
	}
	sum := sha256.Sum256([]byte(name))
	host := 1 + sum[2]%254 // which is neither 0 nor 255
	if r == Reserved {
		return netip.AddrFrom4([4]byte{240, sum[0], sum[1], host}).String()
	}
	networks := [...][4]byte{{192, 0, 2, host}, {198, 51, 100, host}, {203, 0, 113, host}}
	return netip.AddrFrom4(networks[int(sum[0])%len(networks)]).String()
}
