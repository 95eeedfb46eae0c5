package proxy

import (
	"fmt"
	"slices"
	"sync"
)

// Ledger holds the faults of type F that are in place, and counts their hits. The zero value works, and it is safe for concurrent use.
type Ledger[F any] struct {
	mu      sync.Mutex
	entries []*Entry[F]
}

// Entry is a fault in a Ledger.
type Entry[F any] struct {
	Fault F

	ledger       *Ledger[F]
	times, fired int
	lifted       chan struct{}
}

// Inject puts a fault in place for the given number of calls. Zero means until it is lifted.
func (l *Ledger[F]) Inject(f F, times int) (*Entry[F], error) {
	if times < 0 {
		return nil, fmt.Errorf("it cannot fire %d times", times)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	entry := &Entry[F]{Fault: f, ledger: l, times: times, lifted: make(chan struct{})}
	l.entries = append(l.entries, entry)
	return entry, nil
}

// Hit returns the oldest fault that covers a call and is not used up, if there is one, and counts the hit.
func (l *Ledger[F]) Hit(covers func(*Entry[F]) bool) *Entry[F] {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries {
		if (e.times == 0 || e.fired < e.times) && covers(e) {
			e.fired++
			return e
		}
	}
	return nil
}

// Fired is how many calls the fault has hit.
func (e *Entry[F]) Fired() int {
	e.ledger.mu.Lock()
	defer e.ledger.mu.Unlock()
	return e.fired
}

// Lift ends the fault. It is safe to call twice.
func (e *Entry[F]) Lift() {
	e.ledger.mu.Lock()
	defer e.ledger.mu.Unlock()
	if i := slices.Index(e.ledger.entries, e); i >= 0 {
		e.ledger.entries = slices.Delete(e.ledger.entries, i, i+1)
		close(e.lifted)
	}
}

// Lifted is closed once the fault is lifted.
func (e *Entry[F]) Lifted() <-chan struct{} { return e.lifted }
