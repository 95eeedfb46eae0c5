package engine

import "time"

// throttle says how many jobs may be done at once. Its zero value allows any number.
type throttle struct {
	allowed int
	// calm counts the jobs that have ended since the limit last changed, and eased is when it was last lowered.
	calm  int
	eased time.Time
}

func (t *throttle) allows(busy int) bool { return t.allowed == 0 || busy < t.allowed }

// ease lowers the limit to two thirds of the busy jobs, because a job that began at the given time was starved. It ignores a job
// that began before the limit was last lowered.
func (t *throttle) ease(busy int, began time.Time) {
	t.calm = 0
	if began.After(t.eased) {
		if t.allowed > 0 {
			busy = min(busy, t.allowed)
		}
		t.allowed, t.eased = max(busy*2/3, 1), time.Now()
	}
}

// ended notes the end of a job. It raises the limit by one once each allowed slot has finished a job with no trouble.
func (t *throttle) ended() {
	t.calm++
	if t.allowed > 0 && t.calm > t.allowed {
		t.allowed, t.calm = t.allowed+1, 0
	}
}
