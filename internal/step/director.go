package step

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/record"
)

// director plays the steps of a scenario's requirement.
type director struct {
	*player
	// number is that of the present step, from 1.
	number  int
	phase   record.Phase
	started bool
	// last is the last object applied.
	last object
	// faults are all that have been put in place.
	faults []*placed
	// acted is when the last step that did something began, and from the first moment at which the next condition is looked at.
	acted record.Time
	from  moment
	// violations are those of the record that was last judged.
	judged     *record.Record
	violations []scenario.Violation
}

func (d *director) direct() {
	d.phase, d.servers.lifted, d.keeper.resting = record.Create, true, true
	d.recorder.begin(record.Step{Phase: d.phase, Action: record.Inject})
	for _, given := range d.objects.given {
		d.Scenario.Follow = append(d.Scenario.Follow, given.resource)
	}
	for _, kind := range d.Scenario.FollowKinds {
		resources, err := d.Plane.ResourcesOf(kind)
		d.Must(err, "looking up a kind that the scenario names")
		d.Scenario.Follow = append(d.Scenario.Follow, resources...)
	}
	for _, resource := range d.Scenario.Follow {
		d.Must(d.recorder.journal.follow(d.Ctx, resource), "recording")
	}
	for i, step := range d.Scenario.Steps {
		if d.number = i + 1; !d.started && (step.Fault == nil || step.Fault.NeedsSubject()) {
			d.begin()
		}
		d.perform(step)
		d.survives()
	}
	d.servers.check()
	d.vouch()
}

// begin starts a controller that is ours to start, and gives it the objects that had to wait for its webhooks.
func (d *director) begin() {
	d.started, d.keeper.resting = true, false
	if len(d.servers.proxies) > 0 {
		d.recorder.begin(record.Step{Phase: d.phase, Action: record.Start})
		if start(d.player, d.phase) && len(d.faults) == 0 {
			admit(d.player, d.phase)
		}
	}
	d.survives()
	d.await(d.Timing.Answer(), func(r *record.Record) bool {
		return d.objects.submit(record.Create, false, r.Fired > 0) == nil || len(r.Hits()) > 0
	})
	d.rebase(d.Baseline.Terms)
	d.keeper.starting = false
	d.mark(0)
}

// rebase replaces the baseline, which the proxies may be reading.
func (d *director) rebase(terms judge.Terms) {
	d.Baseline = judge.Unlearnt(terms, d.look(), d.Scenario.Usual)
	d.keeper.baseline = d.Baseline
}

func (d *director) perform(step scenario.Step) {
	if step.Expression() != "" || step.Wait != "" {
		d.recorder.begin(record.Step{Phase: d.phase, Action: record.Reach})
		d.observe(step)
		return
	}
	d.acted = d.look().End
	var written uint64
	switch {
	case step.Fault != nil:
		d.inject(step)
	case step.Lift != "":
		d.lift(step.Lift)
	case step.Watch != "":
		d.watch(step.Watch)
	case step.Subject != "":
		d.tend(step.Subject)
	default:
		written = d.change(step)
	}
	d.mark(written)
}

func (d *director) tend(action string) {
	if action != scenario.Start {
		d.Subject.Kill()
	}
	d.keeper.resting = action == scenario.Kill
	d.await(0, func(*record.Record) bool { return true })
}

// survives ends the requirement if the subject is gone for good.
func (d *director) survives() {
	if r := d.look(); judge.Dead(r) {
		for _, p := range slices.Backward(r.Processes) {
			if p.Exit != nil {
				d.Fail(fmt.Sprintf("step %d: the subject does not crash, or keep exiting", d.number), "it "+p.Exit.Obituary)
			}
		}
	}
}

// fail ends the requirement as failed, unless what was to go wrong never has.
func (d *director) fail(want, got string) {
	d.survives()
	d.vouch(fmt.Sprintf("; step %d would have failed, wanting %s, with %s", d.number, want, got))
	d.Fail(fmt.Sprintf("step %d: %s", d.number, want), got)
}

// vouch ends the requirement as an error if a fault has never fired.
func (d *director) vouch(remarks ...string) {
	for _, f := range d.faults {
		if f.fired() == 0 {
			d.Broken("the fault of step %d, %s, never fired%s%s", f.number, f.text, strings.Join(remarks, ""), d.nearMisses(f))
		}
	}
}
