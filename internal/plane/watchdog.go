package plane

import (
	"context"
	"errors"
	"time"

	"github.com/telltale/telltale/internal/plane/binaries"
)

const (
	// probeInterval is the time between two probes of a plane's processes, and how long each probe may take.
	probeInterval = time.Second
	// finalProbes is how many probes in a row must fail for Hang to call a plane hung.
	finalProbes = 3
)

// startWatchdog ends the plane once etcd or the apiserver has missed every probe for Timing.Probe. It counts probes and not
// time, so a machine that was suspended loses no plane.
func (p *Plane) startWatchdog() {
	p.watched = true
	p.watchers.Go(func() {
		for p.life.Err() == nil {
			if death := p.probe(int(p.timing.Probe() / probeInterval)); death != nil {
				p.end(death)
			}
			select {
			case <-p.life.Done():
			case <-time.After(probeInterval):
			}
		}
	})
}

// Hang is for work that is cut off before the watchdog could have noticed a hang. If a process of the plane does not answer
// now, it ends the plane and returns the *Death.
func (p *Plane) Hang() error {
	if p.watched && p.life.Err() == nil {
		if death := p.probe(finalProbes); death != nil {
			p.end(death)
		}
	}
	return p.Err()
}

// probe returns the Death of a process that misses so many probes in a row, and otherwise nil.
func (p *Plane) probe(tries int) *Death {
	silent := func(ask func(context.Context) error) bool {
		for range tries {
			ctx, cancel := context.WithTimeout(p.life, probeInterval)
			_ = ask(ctx) // any answer will do, and a process that has ended is reported by its supervisor
			missed := errors.Is(ctx.Err(), context.DeadlineExceeded)
			cancel()
			if !missed {
				return false
			}
		}
		return true
	}
	switch silence := time.Duration(tries) * probeInterval; {
	case silent(p.store.Await):
		return &Death{Name: binaries.Etcd, Process: p.Etcd, Silence: silence}
	case silent(p.Ping):
		return &Death{Name: binaries.APIServer, Process: p.APIServer, Silence: silence}
	}
	return nil
}

// Ping asks the apiserver for an answer that needs no storage.
func (p *Plane) Ping(ctx context.Context) error {
	return p.Clientset.RESTClient().Get().AbsPath("/livez/ping").MaxRetries(0).Do(ctx).Error()
}
