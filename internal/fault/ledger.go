// Package fault is the ledger of the faults that a server has in place: which were injected, how often each has fired,
// and which have been lifted.
package fault

import (
	"fmt"
	"slices"
	"sync"
)

// Ledger holds faults of type F. The zero value works, and it is safe for concurrent use.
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

// Inject puts a fault in place for so many calls or, with zero, until it is lifted.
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
func (l *Ledger[F]) Hit(covers func(F) bool) *Entry[F] {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries {
		if e.hit(covers) {
			return e
		}
	}
	return nil
}

// Hit reports whether this fault covers a call and is not used up, and counts the hit.
func (e *Entry[F]) Hit(covers func(F) bool) bool {
	e.ledger.mu.Lock()
	defer e.ledger.mu.Unlock()
	return e.hit(covers)
}

func (e *Entry[F]) hit(covers func(F) bool) bool {
	hit := (e.times == 0 || e.fired < e.times) && covers(e.Fault)
	if hit {
		e.fired++
	}
	return hit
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
