// Package timeshift moves the clock of a running Go program forward, from outside and with no privilege.
//
// Go reads the time through clock_gettime in the vDSO, a page of code that Linux maps into each process. This package has the
// process's own copy of that function jump to a few instructions that make the system call and add an offset. Programs in other
// languages also read the time elsewhere, or give the kernel absolute deadlines, so they are left alone.
package timeshift

import (
	"errors"
	"time"
)

// ErrNotGo is the error for a process that runs some other kind of program.
var ErrNotGo = errors.New("it is not a Go program")

// Offsets are how far a process's clocks are ahead of the machine's. Timestamps go by Wall, and timers by Monotonic.
type Offsets struct{ Wall, Monotonic time.Duration }
