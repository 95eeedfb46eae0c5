package env

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/process/timeshift"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/subject"
)

// Restarter does what a kubelet would: it starts the subject's programs, and starts again each that has ended.
type Restarter struct {
	// Started is set once the subject has been started, and Starting from then until it has been given its objects.
	Started, Starting bool
	// KeepDown keeps a subject down that a step has killed.
	KeepDown bool

	env      *Env
	launches []*launch
	// restarted has the programs that have been started again after they ended by themselves under the latest faults.
	restarted map[*subject.Program]bool
}

// launch is one process of the subject.
type launch struct {
	*supervise.Process
	program *subject.Program
	// ended is when its end was noticed.
	began, ended record.Time
	// unexpected says that it ended by itself, and not because it was told to or because that is how it starts.
	unexpected bool
}

// title names the process in a sentence.
func (l *launch) title() string {
	if name := l.program.Name(); name != "" {
		return "the subject's program " + name
	}
	return "the subject"
}

// Start starts each of the subject's programs.
func (r *Restarter) Start() error {
	r.Started, r.Starting = true, true
	for _, program := range r.env.Subject.Programs {
		if err := r.launch(program); err != nil {
			return err
		}
	}
	return nil
}

func (r *Restarter) launch(program *subject.Program) error {
	began := r.env.Recorder.now()
	process, err := r.env.Subject.Launch(program)
	if err == nil {
		r.launches = append(r.launches, &launch{Process: process, program: program, began: began})
	}
	return err
}

// present returns the last process of each program.
func (r *Restarter) present() []*launch {
	return slices.DeleteFunc(slices.Clone(r.launches), func(l *launch) bool { return l.program.Process() != l.Process })
}

// noticeEnds takes note of the processes that have ended, so that the record and restartEnded agree on them.
func (r *Restarter) noticeEnds() {
	for _, l := range r.present() {
		if l.ended > 0 || !l.Ended() {
			continue
		}
		// Some operators make their certificate and then exit once, for the next start to find it.
		routine := r.Starting && l.program.File.Deployed() && l.Exit() == supervise.Exit{} && len(l.program.Processes()) == 1
		l.ended, l.unexpected = r.env.Recorder.now(), !l.Exit().Asked && !routine
		if l.unexpected {
			r.env.Logf("%s %s", l.title(), l.Exit())
		}
	}
}

// restartEnded starts again what has ended. Under a lasting fault it does so once, since the subject may tell after a restart, and
// then only when the fault is lifted. A process that ends with no fault at work ends the trial.
func (r *Restarter) restartEnded(ctx context.Context) error {
	e := r.env
	for _, l := range r.present() {
		if l.ended == 0 || r.KeepDown {
			continue
		}
		if l.unexpected {
			if l.Exit().StartError != "" || !e.Disturbed() {
				return r.endedWithoutFault(l)
			}
			blocked := slices.ContainsFunc(e.ActiveFaults(), func(f *Fault) bool { return f.Lasting })
			if analysis.GoneForGood(e.Record) || blocked && r.restarted[l.program] {
				continue
			}
			r.restarted[l.program] = true
		}
		e.Logf("%s is started again", l.title())
		if err := r.releaseLeases(ctx, l.program); err != nil {
			return fmt.Errorf("releasing the subject's Lease: %w", err)
		}
		if err := r.launch(l.program); err != nil {
			return err
		}
	}
	return nil
}

// endedWithoutFault fails a scenario whose subject was ready, or lacks a permission. Otherwise the run has got nowhere.
func (r *Restarter) endedWithoutFault(l *launch) error {
	if e := r.env; !e.Judged && (!r.Starting || e.DeniedAt() > 0) {
		return stage.Fail("the subject keeps running while no fault is at work", l.title()+" "+l.ExitSummary())
	}
	return r.env.stuck("with no fault at work, " + l.title() + " " + l.ExitSummary())
}

// releaseLeases frees the Leases of a program that has ended, as time would. Its next process need not wait for them to expire.
func (r *Restarter) releaseLeases(ctx context.Context, program *subject.Program) (err error) {
	e, held := r.env, map[string]bool{}
	for _, request := range e.Record.Requests {
		// The clean runs are still finding out which are for elections. There, a program ends only before it has done anything else.
		if request.Program == program.Name() && request.OnLease() && request.Writes() && (e.Baseline.Elects(request) || r.Starting && program.File.Deployed()) {
			held[request.Target] = true
		}
	}
	for target := range held {
		namespace, name, _ := strings.Cut(target, "/")
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
		err = errors.Join(err, client.IgnoreNotFound(e.Client.Patch(ctx, lease, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"holderIdentity":""}}`)))))
	}
	return err
}

// describeTails is the end of each program's output, worded to follow a sentence.
func (r *Restarter) describeTails() (text string) {
	for _, l := range r.present() {
		if l.program.Name() != "" {
			text += "\n" + l.title() + " is running"
		}
		text += l.Output.DescribeTail()
	}
	return text
}

// Log returns what the subject's processes have written up to a moment.
func (r *Restarter) Log(until record.Time) string {
	var log strings.Builder
	for _, l := range r.launches {
		for _, line := range l.Output.All() {
			if r.env.Recorder.At(line.Time) <= until {
				log.WriteString(line.Text + "\n")
			}
		}
	}
	return log.String()
}

// AllInGo reports whether the subject's running programs are written in Go, as far as this system shows that.
func (r *Restarter) AllInGo() bool {
	return !slices.ContainsFunc(r.present(), func(l *launch) bool { return !timeshift.RunsGo(l.PID()) })
}
