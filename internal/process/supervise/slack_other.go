//go:build !linux

package supervise

import "time"

func slacken(time.Duration) {}
