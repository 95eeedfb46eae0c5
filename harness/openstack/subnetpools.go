package openstack

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/netip"
	"strconv"
)

// prefixLength is a number in a request, and a text in a reply.
type prefixLength int

func (n prefixLength) MarshalJSON() ([]byte, error) { return json.Marshal(strconv.Itoa(int(n))) }

func (n *prefixLength) UnmarshalJSON(data []byte) error {
	var number json.Number
	err := json.Unmarshal(data, &number)
	bits, _ := number.Int64()
	*n = prefixLength(bits)
	return err
}

type subnetPool struct {
	common
	standard
	Prefixes  []netip.Prefix `json:"prefixes"`
	IPVersion int            `json:"ip_version"`
	Default   prefixLength   `json:"default_prefixlen"`
	Min       prefixLength   `json:"min_prefixlen"`
	Max       prefixLength   `json:"max_prefixlen"`
	Quota     *int           `json:"default_quota"`
	Scope     nullable       `json:"address_scope_id"`
	IsDefault bool           `json:"is_default"`
	Shared    bool           `json:"shared"`
}

func (pool *subnetPool) admit(*Server, *Project) *reply {
	if len(pool.Prefixes) == 0 || !pool.Prefixes[0].IsValid() {
		return invalid("EmptySubnetPoolPrefixList", "Empty subnet pool prefix list.")
	}
	pool.IPVersion = ipVersion(pool.Prefixes[0])
	pool.Min = cmp.Or(pool.Min, map[int]prefixLength{4: 8, 6: 64}[pool.IPVersion])
	pool.Max, pool.Default = cmp.Or(pool.Max, prefixLength(pool.Prefixes[0].Addr().BitLen())), cmp.Or(pool.Default, pool.Min)
	return nil
}

func (*subnetPool) refresh(*Server) {}

func (pool *subnetPool) release(s *Server) *reply {
	if _, used := first(s, pool.owner, func(sub *subnet) bool { return string(sub.PoolID) == pool.ID }); used {
		return invalid("SubnetPoolDeleteError", "Unable to delete subnet pool: Subnet pool has existing allocations.")
	}
	return nil
}

// drawFromPool gives the subnet the first range that is free.
func (sub *subnet) drawFromPool(s *Server) *reply {
	pool, ok := owned[*subnetPool](s, sub.owner, string(sub.PoolID))
	if !ok {
		return notFound(kindSubnetPool, string(sub.PoolID))
	}
	for _, whole := range pool.Prefixes {
		for next := whole.Masked().Addr(); whole.Contains(next); {
			part, err := next.Prefix(cmp.Or(sub.Bits, int(pool.Default)))
			if err != nil || part.Bits() < whole.Bits() {
				break
			}
			other, taken := first(s, sub.owner, func(other *subnet) bool { return other.PoolID == sub.PoolID && other.prefix().Overlaps(part) })
			if !taken {
				sub.CIDR = part.String()
				return nil
			}
			next = lastOf(part).Next()
			if other.prefix().Bits() < part.Bits() {
				next = lastOf(other.prefix()).Next()
			}
		}
	}
	return neutronErrorf(http.StatusInternalServerError, "SubnetAllocationError", "Failed to allocate subnet: Insufficient prefix space to allocate subnet size /%d.",
		cmp.Or(sub.Bits, int(pool.Default)))
}
