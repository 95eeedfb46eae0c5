// Package plan turns the records of a workload's clean runs into the trials of a sweep. Each planner is one file.
package plan

import (
	"fmt"
	"hash/crc32"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/trial"
	"github.com/telltale/telltale/internal/trial/step"
)

// planner adds the trials of one kind. rank is added to the rank of each.
type planner struct {
	add  func(*Plan, cleanRuns)
	rank int
}

// planners are ranked by what their trials have found for their time, which docs/performance.md gives. Where two trials rank alike,
// the earlier planner's comes first.
var planners = []planner{
	{calls, 0},
	{dependencies, 1},
	{children, 1},
	{pods, 0},
	{restart, 1},
	{watches, 1},
	{tokens, 1},
	{remakes, 3},
	{deletions, 0},
	{early, 2},
	{namesakes, 0},
	{longName, 1},
	{hour, 1},
	{specs, 1},
}

// Plan is the trials that the clean runs come to.
type Plan struct {
	// Trials are in order, with the likeliest to find something first.
	Trials []Trial
	// Calls counts the distinct calls that have trials, phase by phase.
	Calls int
	// Unsteady are the calls that only one of the clean runs made, and that are not tried.
	Unsteady []string

	// dropped counts the trials that no level has, by the reason.
	dropped map[string]int
	// cleanCalls are the calls that need no fault to bring them about.
	cleanCalls map[record.Call]bool
	baseline   *analysis.Baseline
	// objectSlugs has those that name objects in ids, and the kind and name of each object whose slug needs no checksum.
	objectSlugs map[string]bool
	specChanges record.SpecChanges
}

// Trial is a trial with what a sweep needs to know of it.
type Trial struct {
	trial.Trial
	// Phase is that of its fault, Target words what that hits, and Effect is its kind.
	Phase          record.Phase
	Target, Effect string
	// Group is the same for the trials that belong into one shard: those of one call and of each of its objects.
	Group string
	// Spared, if set, is why the level core leaves it out.
	Spared string
	// Links are, for a chain of changes, the trials that each make one of them.
	Links []string

	// hasSecondFaults says that second faults are planned from its record, and pastSecondFaults that the level core leaves those out.
	hasSecondFaults, pastSecondFaults bool
	// rank is lower for a trial that is likelier to find something.
	rank int
	// fields are those that it changes, if it tries another spec.
	fields []string
	// triesCommonCalls says that faults are also tried on the calls that nearly every change brings about, such as the update of a child.
	triesCommonCalls bool
}

// New makes the plan.
func New(clean analysis.CleanRuns, baseline *analysis.Baseline) *Plan {
	p := &Plan{dropped: map[string]int{}, objectSlugs: map[string]bool{}, specChanges: clean.SpecChanges, baseline: baseline}
	for _, planner := range planners {
		earlier := len(p.Trials)
		planner.add(p, cleanRuns{clean.First, clean.Second, baseline})
		for i := earlier; i < len(p.Trials); i++ {
			p.Trials[i].rank += planner.rank
		}
	}
	slices.SortStableFunc(p.Trials, func(a, b Trial) int { return a.rank - b.rank })
	p.allowSecondFaults(cleanRuns{clean.First, clean.Second, baseline})
	return p
}

// inject returns the step that injects a fault in a phase. what names the call or the object in ids.
func inject(kind *fault.Kind, spec scenario.Fault, phase record.Phase, what string) *step.Inject {
	spec.Effect = kind.Name
	return &step.Inject{Fault: spec, Phase: phase, As: string(phase) + "." + what}
}

// newTrial returns the trial with these steps, of which f is the one with the fault.
func newTrial(f *step.Inject, steps step.List) Trial {
	name := f.As + "." + f.Fault.Effect
	return Trial{
		Trial: trial.Trial{Name: name, Sentence: f.Planned(1).Sentence, Steps: steps, Rules: rule.Names(), Cost: f.Kind().Cost},
		Phase: f.Phase, Target: fault.Target(f.Fault), Effect: f.Fault.Effect, Group: name,
	}
}

// add adds a trial. spared is why the level core leaves it out, if it does.
func (p *Plan) add(f *step.Inject, steps step.List, spared string) {
	t := newTrial(f, steps)
	t.Spared = spared
	p.Trials = append(p.Trials, t)
}

// unique returns a slug that is not taken, with a checksum of what it stands for if need be.
func unique(slug, full string, taken map[string]bool) string {
	if taken[slug] {
		slug += fmt.Sprintf("-%08x", crc32.ChecksumIEEE([]byte(full)))
	}
	taken[slug] = true
	return slug
}

// slugOf names an object in ids. name may have a namespace before it. An object that is asked for again gets the same slug.
func (p *Plan) slugOf(kind, name string) string {
	slug, full := printable.Slug(kind+" "+path.Base(name)), kind+" "+name
	if !p.objectSlugs[slug] || p.objectSlugs[full] {
		p.objectSlugs[slug], p.objectSlugs[full] = true, true
		return slug
	}
	return unique(slug, full, p.objectSlugs)
}

// The reasons for leaving trials out, each of which follows "N trials of".
const (
	alikeObjects = "objects that differ from others only in a number or a name"
	onlyStrict   = "what only the level strict asks for"
)

// drop counts trials that no level has.
func (p *Plan) drop(why string, trials int) {
	if trials > 0 {
		p.dropped[why] += trials
	}
}

// LeftOut says how many trials a level does not run, and why.
func (p *Plan) LeftOut(strict bool) string {
	counts := map[string]int{}
	maps.Copy(counts, p.dropped)
	for _, t := range p.Trials {
		if t.Spared != "" && !strict {
			counts[t.Spared]++
		}
	}
	var parts []string
	for _, why := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, printable.Count(counts[why], "trial")+" of "+why)
	}
	if len(parts) == 0 {
		return ""
	}
	return "left out of the plan: " + strings.Join(parts, "; ")
}
