package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"

	"github.com/onsi/ginkgo/v2"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/spec"
)

// WorkerCommand is the hidden command with which telltale starts itself as a worker. A worker reads orders from
// standard input, writes messages to messageFD, and stops when standard input closes, as it does if the parent dies.
// Each of its seats is a Stage with a plane of its own. A sweep has one worker with many, and other commands one in each worker.
const WorkerCommand = "worker"

const messageFD = 3

// order is what a seat is to check, unless it is to Stop, or only to Warm up for such cases, which it does not answer.
type order struct {
	Seat       int
	Stop, Warm bool
	Config     spec.Config
	Subjects   []*subjectfile.File
	Cases      []orderedCase
}

type orderedCase struct {
	ID       string
	Subject  int
	Evidence string
	Recipe   json.RawMessage `json:",omitempty"`
}

// Builder makes the suite and the requirement of a case from the requirement's Recipe.
type Builder func(recipe json.RawMessage) (spec.Case, error)

// message is a seat's news about the case at Index or, if it is Finished, about all.
type message struct {
	Seat, Index int
	// Result is nil when the case begins.
	Result *report.Result
	// Unusable says whose other requirements cannot be checked either.
	Unusable spec.Reach

	// Idle says that an order of trials is done, and that the plane is up for another.
	Idle bool

	Finished bool
	// Kept is the kubeconfig of a plane that stays up until standard input closes.
	Kept  string
	Error string
}

// Work is a worker's whole life.
func Work(suites []spec.Suite, build Builder) error {
	syscall.CloseOnExec(messageFD)
	w := &worker{suites: suites, build: build, messages: json.NewEncoder(os.NewFile(messageFD, "messages"))}
	ctx, interrupt := context.WithCancelCause(context.Background())
	var serving sync.WaitGroup
	desks := map[int]desk{}
	for decoder := json.NewDecoder(os.Stdin); ; {
		var o order
		if decoder.Decode(&o) != nil {
			break
		} else if o.Subjects != nil {
			w.subjects = o.Subjects
		}
		if o.Seat == 1 {
			CollectSooner()
		}
		d, known := desks[o.Seat]
		if !known {
			seatCtx, stop := context.WithCancelCause(ctx)
			d = desk{orders: make(chan order, 1), stop: stop}
			desks[o.Seat] = d
			serving.Go(func() { w.serve(seatCtx, o.Seat, spec.NewStage(o.Config), d.orders) })
		}
		if o.Stop {
			d.stop(errInterrupted)
		} else {
			d.orders <- o
		}
	}
	interrupt(errInterrupted)
	if serving.Wait(); len(desks) == 0 {
		return errors.New("the worker got no order")
	}
	return nil
}

// CollectSooner is for the processes of a sweep. Their heaps are half of telltale's memory, and collecting them takes little of its time.
func CollectSooner() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
}

// worker is what the seats of a worker process share. None of them changes a subject.
type worker struct {
	suites   []spec.Suite
	build    Builder
	subjects []*subjectfile.File

	mu       sync.Mutex
	messages *json.Encoder
}

// desk is how a seat is reached. It gets its next order only when it has done the last, or is warming up.
type desk struct {
	orders chan order
	stop   context.CancelCauseFunc
}

func (w *worker) send(seat int, m message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	m.Seat = seat
	_ = w.messages.Encode(m) // if it cannot be sent, nobody is left to read it
}

// serve is a seat's whole life.
func (w *worker) serve(ctx context.Context, seat int, stage *spec.Stage, orders <-chan order) {
	var err error
	for more := true; more && err == nil; {
		select {
		case <-ctx.Done():
			more = false
		case o := <-orders:
			more, err = w.obey(ctx, stage, o)
		}
	}
	if stage.Kept != "" {
		w.send(seat, message{Finished: true, Kept: stage.Kept})
		<-ctx.Done()
		_ = stage.Close() // the report has been written, and the parent removes what files are left
		return
	}
	last := message{Finished: true}
	if failure := stage.Close(); failure != nil {
		err = errors.Join(err, fmt.Errorf("cleaning up: %w", failure))
	}
	if err != nil {
		last.Error = err.Error()
	}
	w.send(seat, last)
}

// obey does an order, and reports whether another may follow.
func (w *worker) obey(ctx context.Context, stage *spec.Stage, o order) (more bool, err error) {
	o.Subjects = w.subjects
	cases, err := o.resolve(w.suites, w.build)
	if err != nil {
		return false, err
	} else if o.Warm {
		stage.Warm(ctx, cases[0])
		return true, nil
	}
	check := func(i int) report.Result {
		w.send(o.Seat, message{Index: i})
		result := stage.Check(ctx, cases[i])
		w.send(o.Seat, message{Index: i, Result: &result, Unusable: stage.Unusable(cases[i])})
		return result
	}
	if !isTrial(cases[0]) {
		runSpecs(cases, check)
		return false, nil
	}
	for i := range cases {
		check(i)
	}
	w.send(o.Seat, message{Idle: true})
	return true, nil
}

// isTrial reports whether a case is a sweep's. Those of one command have one subject, and need no Ginkgo.
func isTrial(c spec.Case) bool { return c.Requirement.Trial }

// runSpecs checks requirements as Ginkgo specs, which a process can do only once.
func runSpecs(cases []spec.Case, check func(index int) report.Result) {
	ginkgo.Describe("telltale", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		spec.Declare(cases, func(_ ginkgo.SpecContext, i int) report.Result { return check(i) })
	})
	suiteConfig, reporterConfig := ginkgo.GinkgoConfiguration()
	suiteConfig.Timeout = 0 // each requirement has a limit of its own
	ginkgo.RunSpecs(unheard{}, "telltale", suiteConfig, reporterConfig)
}

// unheard takes Ginkgo's verdict, which the messages have told already.
type unheard struct{}

func (unheard) Fail() {}

func newOrder(config spec.Config, cases []spec.Case) (o order, err error) {
	o.Config = config
	for _, c := range cases {
		if !slices.Contains(o.Subjects, c.Subject) {
			o.Subjects = append(o.Subjects, c.Subject)
		}
		ordered := orderedCase{ID: c.ID(), Subject: slices.Index(o.Subjects, c.Subject), Evidence: c.Evidence}
		if c.Requirement.Recipe != nil {
			if ordered.Recipe, err = c.Requirement.Recipe(); err != nil {
				return o, fmt.Errorf("preparing %s: %w", c.ID(), err)
			}
		}
		o.Cases = append(o.Cases, ordered)
	}
	return o, nil
}

func (o order) resolve(suites []spec.Suite, build Builder) (cases []spec.Case, err error) {
	byID := map[string]spec.Case{}
	for i := range suites {
		for _, c := range suites[i].Cases(nil) {
			byID[c.ID()] = c
		}
	}
	for _, ordered := range o.Cases {
		c, ok := byID[ordered.ID]
		if ordered.Recipe != nil {
			if c, err = build(ordered.Recipe); err != nil {
				return nil, fmt.Errorf("building %s: %w", ordered.ID, err)
			}
		} else if !ok {
			return nil, fmt.Errorf("the worker knows no requirement %s: was telltale replaced during the run?", ordered.ID)
		}
		c.Subject, c.Evidence = o.Subjects[ordered.Subject], ordered.Evidence
		cases = append(cases, c)
	}
	return cases, nil
}
