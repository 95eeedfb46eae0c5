package plane

import (
	"errors"
	"fmt"
	"time"

	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/process/timeshift"
)

// This file keeps the plane's programs on its Clock.

// MaxSkipped is how much time a plane may skip before another must take its place. envtest's certificates last a week.
const MaxSkipped = 3 * 24 * time.Hour

// shifted are the plane's programs whose clocks move.
type shifted struct {
	// apiServer has only its wall clock moved. Its timers, and etcd's, would cost much processor time and show nothing.
	apiServer *timeshift.Process
	// controllerManager is nil if none runs.
	controllerManager *timeshift.Process
	pids              []int
}

// PrepareToSkip readies an envtest plane for Skip, and returns its processes, which must be idle for that.
func (p *Plane) PrepareToSkip() (pids []int, err error) {
	if p.shifted.pids != nil {
		return p.shifted.pids, nil
	}
	p.shifted.apiServer, err = p.attach(p.APIServer)
	if err == nil && p.controllerManager != nil {
		p.shifted.controllerManager, err = p.attach(p.controllerManager)
	}
	if err != nil {
		return nil, fmt.Errorf("the plane's clock cannot be moved: %w", err)
	}
	for _, process := range p.Processes() {
		pids = append(pids, process.PID())
	}
	p.shifted.pids = pids
	return pids, nil
}

// attach prepares one of the plane's programs.
func (p *Plane) attach(process *supervise.Process) (*timeshift.Process, error) {
	attached, err := timeshift.Attach(process.PID())
	if err == nil {
		p.undo = append(p.undo, func() error { attached.Close(); return nil })
	}
	return attached, err
}

// NextTimer is how far off the next timer of the controller manager, or of a stand-in, is.
func (p *Plane) NextTimer() time.Duration {
	if manager := p.shifted.controllerManager; manager != nil {
		return min(manager.NextTimer(), p.Clock.NextWake())
	}
	return p.Clock.NextWake()
}

// Skip follows NextTimer, and moves the plane's time forward. moveOthers is called with how far ahead the time then is, before any
// timer fires.
func (p *Plane) Skip(d time.Duration, moveOthers func(ahead time.Duration)) error {
	ahead, manager := p.Clock.Ahead()+d, p.shifted.controllerManager
	moveOthers(ahead)
	err := p.shifted.apiServer.Set(timeshift.Offsets{Wall: ahead})
	if manager != nil {
		err = errors.Join(err, manager.Set(timeshift.Offsets{Wall: ahead, Monotonic: ahead}))
	}
	p.Clock.Skip(d)
	if manager != nil {
		manager.Wake()
	}
	return err
}
