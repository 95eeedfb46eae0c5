package step

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/spec"
	"github.com/telltale/telltale/internal/subject"
)

// keeper does what a kubelet would: it starts a program of the subject that has ended again.
type keeper struct {
	scene    *spec.Scene
	baseline *judge.Baseline
	lives    []*life
	// starting is set until the subject is ready.
	starting bool
	// resting keeps a subject down that a step has killed.
	resting bool
	// retried has the programs that have been started again after an end of their own.
	retried map[*subject.Program]bool
}

// life is one process of the subject.
type life struct {
	*supervise.Process
	program *subject.Program
	// ended is when its end was noticed.
	began, ended time.Time
	// ownEnd says that it ended by itself, and not because it was told to, a port had been taken, or that is how it starts.
	ownEnd bool
}

// title names the process in a sentence.
func (l *life) title() string {
	return strings.TrimSuffix("the subject's program "+l.program.Name(), "'s program ")
}

func (k *keeper) start(program *subject.Program) {
	k.lives = append(k.lives, &life{program: program, began: time.Now(), Process: k.scene.Subject.Launch(program)})
}

// present returns the last process of each program.
func (k *keeper) present() []*life {
	return slices.DeleteFunc(slices.Clone(k.lives), func(l *life) bool { return l.program.Process() != l.Process })
}

// notice takes note of an end, so that the record and tend agree on it.
func (k *keeper) notice() {
	for _, l := range k.present() {
		if !l.ended.IsZero() || !l.Ended() {
			continue
		}
		// Some operators make their certificate and then exit once, for the next start to find it.
		routine := k.starting && l.program.File.Deployed() && l.Exit() == supervise.Exit{} && len(l.program.Processes()) == 1
		if l.ended, l.ownEnd = time.Now(), !l.Exit().Asked && !l.program.LostPort() && !routine; l.ownEnd {
			k.scene.Fault("%s %s", l.title(), l.Exit())
		}
	}
}

// tend starts again what has ended. Under a lasting fault it does so once, since the subject may tell after a restart, and
// then only when the fault is lifted. It returns a process that has ended with no fault at work.
func (k *keeper) tend(r *record.Record, lifted bool) *life {
	for _, l := range k.present() {
		if l.ended.IsZero() || k.resting {
			continue
		}
		if l.ownEnd {
			if l.Exit().StartError != "" || r.Fired == 0 {
				return l
			}
			if judge.Dead(r) || r.Trial.Fault.Lasting() && !lifted && k.retried[l.program] {
				continue
			}
			k.retried[l.program] = true
		}
		k.scene.Fault("%s is started again", l.title())
		k.scene.Must(k.abdicate(k.scene.Ctx, l.program, r), "releasing its Lease")
		k.start(l.program)
	}
	return nil
}

// abdicate frees the Leases of a program that has ended, as time would. Its next process need not sit them out.
func (k *keeper) abdicate(ctx context.Context, program *subject.Program, r *record.Record) (err error) {
	held := map[string]bool{}
	for _, request := range r.Requests {
		// The clean runs are still finding out which are for elections. There, a program ends only before it has done anything else.
		if request.Program == program.Name() && request.OnLease() && request.Writes() && (k.baseline.Elects(request) || k.starting && program.File.Deployed()) {
			held[request.Target] = true
		}
	}
	for target := range held {
		namespace, name, _ := strings.Cut(target, "/")
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
		err = errors.Join(err, client.IgnoreNotFound(k.scene.Client.Patch(ctx, lease, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"holderIdentity":""}}`)))))
	}
	return err
}

// epilogue is the end of each program's output, worded to follow a sentence.
func (k *keeper) epilogue() (text string) {
	for _, l := range k.present() {
		if l.program.Name() != "" {
			text += "\n" + l.title() + " is running"
		}
		text += l.Output.Epilogue()
	}
	return text
}
