package idle

import (
	"os"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// ProcessorTime is how much the processes have used in all.
func ProcessorTime(pids ...int) (total time.Duration) {
	for _, pid := range pids {
		var used unix.Timespec
		_ = unix.ClockGettime(int32(^pid<<3|2), &used) // the id is that of clock_getcpuclockid(3)
		total += time.Duration(used.Nano())
	}
	return total
}

// handOvers is how many times in a row a piece of work may pass from one of our threads to another that is kept from running.
const handOvers = 3

// CatchUp reports whether, by a deadline, this process has done all that it had been given to do when it was called: it has read what
// its sockets had received, and run the goroutines that this woke. The process may have other work all the while, so it need never
// be wholly asleep. It is enough that each thread has been seen asleep, several times over.
func CatchUp(deadline time.Time) bool {
	self, quietLooks := os.Getpid(), 0
	for round := 0; round < handOvers && quietLooks < 2; round++ {
		awake, queued := stillAwake(self, Threads(self)), goroutinesQueued()
		quietLooks++
		for len(awake) > 0 || queued {
			if time.Now().After(deadline) {
				return false
			}
			time.Sleep(pause)
			awake, queued, quietLooks = stillAwake(self, awake), queued && goroutinesQueued(), 0
		}
		if round == 0 {
			time.Sleep(pause) // which has this thread poll the sockets, in case no other does
		}
	}
	return true
}

const pause = 100 * time.Microsecond

// stillAwake returns those of our threads that run or wait for a processor, but for the caller's.
func stillAwake(self int, threads []int) []int {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	caller := unix.Gettid()
	return slices.DeleteFunc(threads, func(thread int) bool { return thread == caller || strings.ContainsRune("SZ", State(self, thread)) })
}

func goroutinesQueued() bool {
	sample := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64() > 0
}
