package engine

import "time"

// throttle says how many jobs may be done at once. Its zero value allows any number.
type throttle struct {
	allowed int
	// calm counts the jobs that have ended since the last change, and eased is the time of the last cut.
	calm  int
	eased time.Time
}

func (t *throttle) allows(busy int) bool { return t.allowed == 0 || busy < t.allowed }

// ease cuts the number to two thirds of those that are busy, for the sake of a job that began at the given time. Those that began
// before the last cut say nothing about it.
func (t *throttle) ease(busy int, began time.Time) {
	if t.calm = 0; began.After(t.eased) {
		if t.allowed > 0 {
			busy = min(busy, t.allowed)
		}
		t.allowed, t.eased = max(busy*2/3, 1), time.Now()
	}
}

// ended allows one more, once each of the present ones has done a job with no trouble.
func (t *throttle) ended() {
	if t.calm++; t.allowed > 0 && t.calm > t.allowed {
		t.allowed, t.calm = t.allowed+1, 0
	}
}
