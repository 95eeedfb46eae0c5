//go:build !linux

package sentry

import (
	"os/signal"
	"syscall"
)

func ignore(signals ...syscall.Signal) {
	for _, s := range signals {
		signal.Ignore(s)
	}
}
