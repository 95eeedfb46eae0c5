package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/onsi/ginkgo/v2"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/spec"
)

// WorkerCommand is the hidden command with which telltale starts itself as a worker. A worker reads orders from
// standard input, writes messages to messageFD, and stops when standard input closes, as it does if the parent dies.
const WorkerCommand = "worker"

const messageFD = 3

// order is what a worker is to check.
type order struct {
	Config   spec.Config
	Subjects []*subjectfile.File
	Cases    []orderedCase
}

type orderedCase struct {
	ID       string
	Subject  int
	Evidence string
	Recipe   json.RawMessage `json:",omitempty"`
}

// Builder makes the suite and the requirement of a case from the requirement's Recipe.
type Builder func(recipe json.RawMessage) (spec.Case, error)

// message is a worker's news about the case at Index or, if it is Finished, about all.
type message struct {
	Index int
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
	messages := json.NewEncoder(os.NewFile(messageFD, "messages"))
	ctx, interrupt := context.WithCancelCause(context.Background())
	orders := make(chan order)
	go func() {
		defer close(orders)
		for decoder := json.NewDecoder(os.Stdin); ; {
			var o order
			if decoder.Decode(&o) != nil {
				interrupt(errInterrupted)
				return
			}
			orders <- o
		}
	}()
	first, ok := <-orders
	if !ok {
		return errors.New("the worker got no order")
	}
	stage := spec.NewStage(first.Config)
	for o := first; ok; o, ok = <-orders {
		o.Subjects = first.Subjects
		cases, err := o.resolve(suites, build)
		if err != nil {
			return errors.Join(err, stage.Close())
		}
		// A message that cannot be sent has nobody left to read it.
		check := func(i int) report.Result {
			_ = messages.Encode(message{Index: i})
			result := stage.Check(ctx, cases[i])
			_ = messages.Encode(message{Index: i, Result: &result, Unusable: stage.Unusable(cases[i])})
			return result
		}
		if !isTrial(cases[0]) {
			runSpecs(cases, check)
			break
		}
		for i := range cases {
			check(i)
		}
		_ = messages.Encode(message{Idle: true})
	}

	if stage.Kept != "" {
		_ = messages.Encode(message{Finished: true, Kept: stage.Kept})
		<-ctx.Done()
		return stage.Close()
	}
	last := message{Finished: true}
	if err := stage.Close(); err != nil {
		last.Error = "cleaning up: " + err.Error()
	}
	_ = messages.Encode(last)
	return nil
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

func newOrder(config spec.Config, cases []spec.Case) order {
	o := order{Config: config}
	for _, c := range cases {
		if !slices.Contains(o.Subjects, c.Subject) {
			o.Subjects = append(o.Subjects, c.Subject)
		}
		o.Cases = append(o.Cases, orderedCase{ID: c.ID(), Subject: slices.Index(o.Subjects, c.Subject), Evidence: c.Evidence, Recipe: c.Requirement.Recipe})
	}
	return o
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
