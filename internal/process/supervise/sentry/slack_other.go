//go:build !linux

package sentry

import "time"

func slacken(time.Duration) {}
