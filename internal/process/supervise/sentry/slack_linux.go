package sentry

import (
	"syscall"
	"time"
)

// setTimerSlack sets the timer slack of this thread, which during init is the one that starts the program. Zero leaves the default.
func setTimerSlack(slack time.Duration) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(slack.Nanoseconds()), 0)
}
