// Package timing holds every timeout and quiet window, so that one factor scales them all.
package timing

import "time"

// Factor multiplies every duration. Zero means one.
type Factor float64

// Scale applies the factor to d.
func (f Factor) Scale(d time.Duration) time.Duration {
	if f == 0 {
		return d
	}
	return time.Duration(float64(d) * float64(f))
}

// patient scales a limit whose expiry is never a verdict. Shortening it would gain nothing and cause errors.
func (f Factor) patient(d time.Duration) time.Duration { return max(d, f.Scale(d)) }

// Answer is how long a new process may take to give its first answer: an apiserver to any request, a controller to
// its canary.
func (f Factor) Answer() time.Duration { return f.patient(22 * time.Second) }

// Setup is how long one of the harness's own steps may take, such as a plane becoming ready or a fault taking effect.
func (f Factor) Setup() time.Duration { return f.patient(60 * time.Second) }

// Probe is how long a healthy plane may take over one request.
func (f Factor) Probe() time.Duration { return f.patient(15 * time.Second) }

// Grace is how long a subject may take to exit after SIGTERM.
func (f Factor) Grace() time.Duration { return f.Scale(2 * time.Second) }

// Reaction is how long a subject may take to do what a requirement waits for.
func (f Factor) Reaction() time.Duration { return f.Scale(10 * time.Second) }

// MidDrain is Reaction for what must happen while a drain is blocked. No factor stretches it past 20 seconds: an attempt
// to drain commonly gives up after 30, and a subject that merely sat that out would pass.
func (f Factor) MidDrain() time.Duration { return min(f.Reaction(), 20*time.Second) }

// Hang is how long a subject that has let a wait run out may then take to answer a new canary.
func (f Factor) Hang() time.Duration { return f.patient(8 * time.Second) }

// Quiet is how long a subject is watched where a requirement says that nothing may happen.
func (f Factor) Quiet() time.Duration { return f.Scale(1500 * time.Millisecond) }

// Retry is a little longer than the five seconds that kubectl's drain, and many controllers, leave between attempts.
func (f Factor) Retry() time.Duration { return f.Scale(6 * time.Second) }

// Drain is how long a subject may take to empty a node once nothing is in its way.
func (f Factor) Drain() time.Duration { return f.Retry() + f.Reaction() }

// DrainAttempt is how long a subject may wait for one batch of pods before it looks at the node again.
func (f Factor) DrainAttempt() time.Duration { return f.Scale(30*time.Second) + f.Reaction() }

// Requirement is how long one requirement may take in all.
func (f Factor) Requirement() time.Duration { return f.patient(5 * time.Minute) }

// Poll is the interval at which evidence that is already in memory or on disk is looked at again.
const Poll = 10 * time.Millisecond

// LongestQueue is how long a plane waits for its turn to start. Past that, those ahead are taken to be suspended.
const LongestQueue = 3 * time.Minute
