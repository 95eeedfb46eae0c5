//go:build !linux || !(amd64 || arm64)

package timeshift

import (
	"errors"
	"time"
)

// Process stands for none on this system.
type Process struct{}

// Attach fails on this system.
func Attach(int) (*Process, error) {
	return nil, errors.New("a program's clock can be moved only on Linux, on amd64 and arm64")
}

// Attached is false on this system.
func (*Process) Attached() bool { return false }

// Set does nothing on this system.
func (*Process) Set(Offsets) error { return nil }

// NextTimer knows of none on this system.
func (*Process) NextTimer() time.Duration { return 0 }

// Wake does nothing on this system.
func (*Process) Wake() {}

// Close does nothing on this system.
func (*Process) Close() {}

// WaitsForChild is false on this system.
func WaitsForChild(int) bool { return false }

// RunsGo is false, since another process's program cannot be read here.
func RunsGo(int) bool { return false }

// IsGo cannot tell on this system.
func IsGo(int) bool { return false }
