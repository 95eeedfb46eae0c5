//go:build !linux

package idle

import "time"

// ProcessorTime is not known on this system.
func ProcessorTime(...int) time.Duration { return 0 }

// CatchUp cannot tell on this system.
func CatchUp(time.Time) bool { return false }
