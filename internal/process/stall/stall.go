// Package stall measures the time that processes lose because the machine does not let them run: they wait for a processor, are
// stopped, or are frozen with everything else. Without Linux's /proc, only such a freeze can be measured.
package stall

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/procfs"

	"github.com/telltale/telltale/internal/process/idle"
)

const (
	interval = 400 * time.Millisecond
	// minStall is the shortest loss that is worth keeping.
	minStall = interval / 4
)

// Stall is time that was lost. Stalls may overlap.
type Stall struct{ From, To time.Time }

// Meter watches processes, and all that they start.
type Meter struct {
	stop    context.CancelFunc
	sampler sync.WaitGroup

	sampled   time.Time
	processes map[int]map[int]thread
	stalls    []Stall
}

// thread is a thread as it was last seen.
type thread struct {
	ran, waited time.Duration
	// queued says that the thread was runnable, but had not run since the previous sample.
	queued bool
}

// Start begins to watch the processes that pids returns at each moment. The time that pids takes counts as lost. The Meter must be stopped.
func Start(pids func() []int) *Meter {
	ctx, stop := context.WithCancel(context.Background())
	m := &Meter{stop: stop, sampled: time.Now(), processes: map[int]map[int]thread{}}
	m.sampler.Go(func() {
		for m.sample(pids()); ctx.Err() == nil; m.sample(pids()) {
			select {
			case <-ctx.Done():
			case <-time.After(interval):
			}
		}
	})
	return m
}

// Stop returns the stalls, in the order of their ends. It is safe to call twice.
func (m *Meter) Stop() []Stall {
	m.stop()
	m.sampler.Wait()
	return m.stalls
}

func (m *Meter) sample(pids []int) {
	now := time.Now()
	elapsed := now.Sub(m.sampled)
	lost := elapsed - interval // how late this sample is
	for _, pid := range pids {
		m.follow(pid)
	}
	for pid := range m.processes {
		lost = max(lost, m.lostBy(pid, elapsed))
	}
	m.sampled = now
	if lost >= minStall {
		m.stalls = append(m.stalls, Stall{now.Add(-lost), now})
	}
}

func (m *Meter) follow(pid int) {
	if _, known := m.processes[pid]; !known && pid > 0 {
		m.processes[pid] = nil
	}
}

// lostBy returns how long a process has wanted to run since the last sample, and has not. One that keeps a core busy has lost
// nothing, however many more it would take.
func (m *Meter) lostBy(pid int, elapsed time.Duration) time.Duration {
	tasks, err := procfs.AllThreads(pid)
	if err != nil {
		delete(m.processes, pid)
		return 0
	}
	before, now := m.processes[pid], map[int]thread{}
	var ran, waited, longest time.Duration
	for _, task := range tasks {
		counts, err := task.Schedstat()
		if err != nil {
			continue
		}
		t, was := thread{ran: time.Duration(counts.RunningNanoseconds), waited: time.Duration(counts.WaitingNanoseconds)}, before[task.PID]
		if t.ran > was.ran {
			for _, child := range idle.Children(pid, task.PID) {
				m.follow(child)
			}
		}
		// The kernel counts a wait only once it is over, and does not count the time for which a process is stopped.
		if t.ran == was.ran || task.PID == pid {
			stat, _ := task.Stat()
			t.queued = stat.State == "R" && t.ran == was.ran
			if t.queued && was.queued || stat.State == "T" {
				waited += elapsed
			}
		}
		now[task.PID] = t
		if before != nil {
			ran, waited, longest = ran+t.ran-was.ran, waited+t.waited-was.waited, max(longest, t.waited-was.waited)
		}
	}
	m.processes[pid] = now
	if longest > elapsed && ran < elapsed/2 {
		return longest
	}
	return min(waited, elapsed-ran)
}
