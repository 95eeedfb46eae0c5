package rejections

import "hash/maphash"

// seenSlots makes each generation 8 MiB, with room for 786,432 requests.
const seenSlots = 1 << 20

// request identifies a request across its stages and across files.
type request struct {
	id       string
	received int64
}

// seen is a set of the most recent requests, in fixed memory: 64-bit hashes in two generations of an open-addressed
// table, of which the older is dropped when the newer is three quarters full.
type seen struct {
	slots        int // a power of two; zero means seenSlots
	seed         maphash.Seed
	newer, older []uint64
	used         int
	forgot       bool
}

// add returns the request's hash, and whether the request is new.
func (s *seen) add(r request) (hash uint64, fresh bool) {
	if s.newer == nil {
		if s.slots == 0 {
			s.slots = seenSlots
		}
		s.seed, s.newer = maphash.MakeSeed(), make([]uint64, s.slots)
	}
	hash = max(maphash.Comparable(s.seed, r), 1) // zero is an empty slot
	if *slot(s.newer, hash) == hash || s.older != nil && *slot(s.older, hash) == hash {
		return hash, false
	}
	if s.used == s.slots/4*3 {
		s.forgot = s.older != nil
		if !s.forgot {
			s.older = make([]uint64, s.slots)
		}
		s.newer, s.older, s.used = s.older, s.newer, 0
		clear(s.newer)
	}
	*slot(s.newer, hash) = hash
	s.used++
	return hash, true
}

// slot returns where hash is, or where it belongs.
func slot(table []uint64, hash uint64) *uint64 {
	mask := uint64(len(table) - 1)
	i := hash & mask
	for table[i] != 0 && table[i] != hash {
		i = (i + 1) & mask
	}
	return &table[i]
}
