package trial

import (
	"github.com/shirou/gopsutil/v4/process"

	"github.com/telltale/telltale/internal/stage"
)

// memoryOf returns the resident bytes of a session's plane and subject, as far as they can be read.
func memoryOf(s *stage.Session) (total uint64) {
	all := s.Plane.Processes()
	for _, program := range s.Subject.Programs {
		if p := program.Process(); p != nil && !p.Ended() {
			all = append(all, p)
		}
	}
	for _, p := range all {
		if used, err := (&process.Process{Pid: int32(p.PID())}).MemoryInfoWithContext(s.Ctx); err == nil {
			total += used.RSS
		}
	}
	return total
}
