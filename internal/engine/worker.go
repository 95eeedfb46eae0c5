package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"syscall"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/stage"
)

// Builder makes a case again in the worker, from its Definition or, if it has none, its id.
type Builder func(id string, definition json.RawMessage, subject *subjectfile.File) (*stage.Case, error)

// Work is the main function of the worker process.
func Work(build Builder) error {
	syscall.CloseOnExec(messageFD)
	w := &worker{build: build, messages: json.NewEncoder(os.NewFile(messageFD, "messages"))}
	ctx, interrupt := context.WithCancelCause(context.Background())
	var serving sync.WaitGroup
	var subjects []*subjectfile.File
	inboxes := map[int]inbox{}
	for decoder := json.NewDecoder(os.Stdin); ; {
		var o order
		if decoder.Decode(&o) != nil {
			break
		}
		subjects = append(subjects, o.NewSubjects...)
		box, known := inboxes[o.Slot]
		if !known {
			slotCtx, stop := context.WithCancelCause(ctx)
			box = inbox{orders: make(chan receivedOrder, 2), stop: stop}
			inboxes[o.Slot] = box
			serving.Go(func() { w.serve(slotCtx, o.Slot, stage.NewStage(o.Config), box.orders) })
		}
		if o.Stop {
			box.stop(errInterrupted)
		} else {
			box.orders <- receivedOrder{o, subjects}
		}
	}
	interrupt(errInterrupted)
	serving.Wait()
	if len(inboxes) == 0 {
		return errors.New("the worker got no order")
	}
	return nil
}

// CollectSooner makes Go's garbage collector run more often in the processes of a sweep. Their heaps are half of telltale's memory,
// and collecting them takes little time.
func CollectSooner() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
}

// worker is what the slots have in common.
type worker struct {
	build Builder

	mu       sync.Mutex
	messages *json.Encoder
}

// inbox holds the orders for one slot: at most one to warm up, and one more.
type inbox struct {
	orders chan receivedOrder
	stop   context.CancelCauseFunc
}

// receivedOrder is an order with all subjects that have been sent so far. No slot changes one.
type receivedOrder struct {
	order
	subjects []*subjectfile.File
}

func (w *worker) send(m message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.messages.Encode(m) // if it cannot be sent, nobody is left to read it
}

// serve carries out a slot's orders until the slot closes.
func (w *worker) serve(ctx context.Context, slot int, st *stage.Stage, orders <-chan receivedOrder) {
	var err error
	for more := true; more && err == nil; {
		select {
		case <-ctx.Done():
			more = false
		case o := <-orders:
			more, err = w.carryOut(ctx, st, o)
		}
	}
	last := message{News: slotClosed, Slot: slot, Kept: st.Kept}
	if st.Kept != "" {
		w.send(last)
		<-ctx.Done()
		_ = st.Close() // the report has been written, and the parent removes what files are left
		return
	}
	if failure := st.Close(); failure != nil {
		err = errors.Join(err, fmt.Errorf("cleaning up: %w", failure))
	}
	if err != nil {
		last.Error = err.Error()
	}
	w.send(last)
}

// carryOut does an order, and reports whether another may follow.
func (w *worker) carryOut(ctx context.Context, st *stage.Stage, o receivedOrder) (more bool, err error) {
	more = true
	for i, ordered := range o.Cases {
		c, err := w.build(ordered.ID, ordered.Definition, o.subjects[ordered.Subject])
		if err != nil {
			return false, fmt.Errorf("building %s: %w", ordered.ID, err)
		}
		c.Evidence = ordered.Evidence
		if c.Plane.Pooled {
			CollectSooner()
		}
		if o.Warm {
			st.Warm(ctx, c)
			return true, nil
		}
		w.send(message{News: caseBegan, Slot: o.Slot, Index: i})
		result := st.Check(ctx, c)
		w.send(message{News: caseEnded, Slot: o.Slot, Index: i, Result: &result, Unusable: st.Unusable(c)})
		more = more && c.Plane.Pooled && st.Unusable(c) == stage.NoSubject
	}
	if more {
		w.send(message{News: slotIdle, Slot: o.Slot})
	}
	return more, nil
}
