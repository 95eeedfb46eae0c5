package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/otherspec"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
)

// This file plans chains: trials that make several changes one after another, for little more than the time of one. A later change may
// bring about what an earlier one did not, and so hide a bug. So only the changes that the level core has no room for are chained.

const (
	maxChains   = 8
	chainLength = 5
)

// chains returns the chains for some changes. singles are the trials of those changes, which are moved into the shard of their chain.
func chains(changes []record.SpecChange, singles []Trial) (trials []Trial) {
	for _, links := range linksOf(changes) {
		first := changes[links[0]]
		spec := scenario.Fault{Object: scenario.Pattern(first.Object), Patch: first.Patch}
		for _, i := range links[1:] {
			spec.Then = append(spec.Then, changes[i].Patch)
		}
		f := inject(fault.OtherSpec, spec, record.Spec, fmt.Sprint("chain-", len(trials)+1))
		t := newTrial(f, specSteps(f, first))
		t.Name, t.Effect, t.rank = f.As+".changed", "changed", len(callFaults())-2
		t.Group = t.Name
		for _, i := range links {
			t.Links, t.fields, singles[i].Group = append(t.Links, singles[i].Name), append(t.fields, changes[i].Field), t.Group
		}
		t.Target = strings.Join(t.fields, ", ")
		trials = append(trials, t)
	}
	return trials
}

// linksOf returns the indexes of the changes of each chain. A change goes into the first chain that has room and has no change that overlaps it.
func linksOf(changes []record.SpecChange) (all [][]int) {
	for i, change := range changes {
		if change.NoUpdate || change.Given {
			continue
		}
		fitting := slices.IndexFunc(all, func(links []int) bool {
			return len(links) < chainLength && !slices.ContainsFunc(links, func(link int) bool {
				return changes[link].Object != change.Object || otherspec.Overlap(changes[link].Patch, change.Patch)
			})
		})
		if fitting >= 0 {
			all[fitting] = append(all[fitting], i)
		} else if len(all) < maxChains {
			all = append(all, []int{i})
		}
	}
	return slices.DeleteFunc(all, func(links []int) bool { return len(links) < 2 })
}
