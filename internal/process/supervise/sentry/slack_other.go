//go:build !linux

package sentry

import "time"

func setTimerSlack(time.Duration) {}
