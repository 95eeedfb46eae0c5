package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

const (
	// coreSpecs is how many other specs the level core tries. It is fixed, so that all shards agree.
	coreSpecs = 40
	// createOnly is added to the rank of a spec to which no object can be changed, since its trial shows less.
	createOnly = 3

	rejectedSpecs = "specs that the apiserver or a webhook rejects"
	laterSpecs    = "further specs, past the 40 that are likeliest to find something"
	endlessSpecs  = "further specs, past the limit of a sweep"
)

// specs tries other specs: each is created afresh, and then the sample is changed to it and back.
func specs(p *Plan, c cleanRuns) {
	changes := slices.DeleteFunc(slices.Clone(p.specChanges.All), func(change record.SpecChange) bool {
		return change.Given && !slices.ContainsFunc(c.first.Given, func(given record.Ref) bool { return names(change, given) && c.reads(given) })
	})
	listed := len(changes)
	changes = slices.DeleteFunc(changes, func(change record.SpecChange) bool { return change.NoCreate })
	p.drop(rejectedSpecs, listed-len(changes))
	p.drop(endlessSpecs, p.specChanges.PastLimit)
	rank := func(change record.SpecChange) int {
		if change.NoUpdate {
			return change.Rank + createOnly
		}
		return change.Rank
	}
	slices.SortStableFunc(changes, func(a, b record.SpecChange) int { return rank(a) - rank(b) })
	taken := map[string]bool{}
	var trials []Trial
	for i, change := range changes {
		f := inject(fault.OtherSpec, scenario.Fault{Object: scenario.Pattern(change.Object), Patch: change.Patch}, record.Spec, printable.Slug(change.Field))
		t := newTrial(f, specSteps(f, change))
		t.Name = unique(f.As+"."+printable.Slug(cmp.Or(change.Variant, change.How)), change.Object+change.Patch, taken)
		t.Group, t.Effect, t.Target, t.fields = t.Name, change.How, strings.TrimSpace(change.Field+" "+change.Variant), []string{change.Field}
		t.triesCommonCalls = i < specsWithCommonCalls
		if i >= coreSpecs {
			t.Spared, t.rank = laterSpecs, len(callFaults())
		}
		trials = append(trials, t)
	}
	later := min(coreSpecs, len(changes))
	chained := chains(changes[later:], trials[later:])
	p.Trials = slices.Concat(p.Trials, trials, chained)
}

// names reports whether a change is one of an object.
func names(change record.SpecChange, object record.Ref) bool {
	return change.Object == object.String() || change.Object == object.Kind+" "+object.Name
}

func specSteps(f *step.Inject, change record.SpecChange) step.List {
	steps := step.List{&step.Submit{Phase: step.GivenOnly}, f}
	for _, stage := range step.SpecStages() {
		// The workload does not say that its update can be undone.
		if stage == record.DeleteOther && change.NoUpdate || stage == record.ChangeBack && change.Object == "" {
			break
		}
		steps = append(steps, &step.Spec{Stage: stage})
	}
	return steps
}

// SpecFields says which fields the trials of a level change, if they change any.
func (p *Plan) SpecFields(strict bool) string {
	alone, chained := map[string]bool{}, map[string]bool{}
	for _, t := range p.Trials {
		for _, field := range t.fields {
			if len(t.Links) > 0 {
				chained[field] = true
			} else if strict || t.Spared == "" {
				alone[field] = true
			}
		}
	}
	if len(alone) == 0 {
		return ""
	}
	text := "the trials of other specs change: " + strings.Join(slices.Sorted(maps.Keys(alone)), ", ")
	maps.DeleteFunc(chained, func(field string, _ bool) bool { return alone[field] })
	if len(chained) > 0 {
		text += "; and only in chains: " + strings.Join(slices.Sorted(maps.Keys(chained)), ", ")
	}
	return text
}
