package sweep

import (
	"math"
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/telltale/telltale/internal/record"
)

// This file decides how many trials run at once, unless the user has.

const (
	// largeTrial is the memory that a trial takes if the CRDs are large. It stands in until a clean run has shown what one really takes.
	largeTrial = 1 << 30
	// extraPlanes keep the processors busy, where time skips, while some trials wait in real time for a start or a delayed watch.
	extraPlanes = 1
)

// DefaultProcs is the number of trials at once until the first clean run has ended.
func DefaultProcs() int { return procsFor(runtime.GOMAXPROCS(0), false, freeMemory(), largeTrial) }

func freeMemory() uint64 {
	free := uint64(math.MaxUint64)
	if machine, err := mem.VirtualMemory(); err == nil {
		free = machine.Available
	}
	if limit, err := memlimit.FromCgroup(); err == nil { // a container is shown the whole machine's memory
		free = min(free, limit)
	}
	return free
}

// procsFor returns how many trials keep the cores busy and fit into memory. In real time, trials mostly wait.
func procsFor(cores int, skipsTime bool, free, perTrial uint64) int {
	busy := min(6*cores, 12)
	if skipsTime {
		busy = min(busy, cores+extraPlanes)
	}
	return max(min(busy, int(min(free/perTrial, math.MaxInt32))), 1)
}

// fitProcs sets the number of trials at once by the record of a clean run. It allows half as much memory again, since a plane's heap grows.
func (s *sweep) fitProcs(r *record.Record) {
	if s.options.ProcsIsDefault && r.Memory > 0 {
		s.Procs = procsFor(runtime.GOMAXPROCS(0), r.SkipsTime, s.freeAtStart, r.Memory*3/2)
	}
}
