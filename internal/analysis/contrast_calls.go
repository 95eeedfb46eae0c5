package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/evidence"
)

// This file compares the calls of a trial with those of the clean runs.

// site is a call in a phase. It names the call's object only if that has the same name in every run.
type site struct {
	phase record.Phase
	call  string
}

// answers counts how a call was answered, in the order of first occurrence.
type answers struct {
	first    record.Time
	kinds    []string
	counts   map[string]int
	total    int
	injected bool
}

func (a *answers) String() string {
	if a == nil {
		return ""
	}
	var texts []string
	for _, kind := range a.kinds {
		if n := a.counts[kind]; n > 1 {
			kind += fmt.Sprint(" ×", n)
		}
		texts = append(texts, kind)
	}
	return strings.Join(texts, ", ")
}

// like reports whether two calls were answered alike. It allows for a few repeats that depend on timing.
func (a *answers) like(other *answers) bool {
	return a != nil && other != nil && slices.Equal(slices.Sorted(maps.Keys(a.counts)), slices.Sorted(maps.Keys(other.counts))) &&
		max(a.total, other.total) <= 2*min(a.total, other.total)+3
}

func (b *Baseline) tally(r *record.Record, until record.Time, steady map[string]bool) map[site]*answers {
	all := map[site]*answers{}
	for _, request := range r.Requests {
		if request.At > until || !request.Injected && (b.Own.Has(request) || request.Status == 0 || !request.Outside() && !request.OnResource()) {
			continue
		}
		s, kind := site{phaseAt(r, request.At), request.String()}, fmt.Sprint(request.Status)
		if !request.Outside() && steady[request.Target] {
			s.call = strings.TrimSpace(s.call + " " + request.Target)
		}
		if request.Fault > 0 && request.Fault <= len(r.Faults) && request.Reply == "" {
			kind += " (" + r.Faults[request.Fault-1].Kind + ")"
		} else if request.Injected {
			kind += " (injected)"
		}
		a := cmp.Or(all[s], &answers{first: request.At, counts: map[string]int{}})
		a.counts[kind]++
		if a.counts[kind] == 1 {
			a.kinds = append(a.kinds, kind)
		}
		all[s], a.total, a.injected = a, a.total+1, a.injected || request.Injected
	}
	return all
}

// otherCalls returns the calls that differ from both clean runs. The trial's calls come first, in order, and then the calls that the
// trial did not make.
func (b *Baseline) otherCalls(r *record.Record, until record.Time, clean, other *record.Record, cleanUntil record.Time) evidence.Excerpt[evidence.CallPair] {
	once, steady := map[string]bool{}, map[string]bool{}
	for _, request := range clean.Requests {
		once[request.Target] = true
	}
	for _, request := range other.Requests {
		steady[request.Target] = once[request.Target]
	}
	trial, usual, also := b.tally(r, until, steady), b.tally(clean, cleanUntil, steady), b.tally(other, other.End, steady)
	var pairs []evidence.CallPair
	for _, side := range []map[site]*answers{trial, usual} {
		for _, s := range slices.SortedFunc(maps.Keys(side), func(x, y site) int {
			return cmp.Or(cmp.Compare(side[x].first, side[y].first), cmp.Compare(x.call, y.call))
		}) {
			mine, listed := trial[s], trial[s] != nil && side[s] != trial[s]
			if !listed && !mine.like(usual[s]) && !mine.like(also[s]) && (mine != nil || also[s] != nil) {
				pairs = append(pairs, evidence.CallPair{
					Phase: string(s.phase), Call: printable.Cut(s.call, maxValue), Clean: usual[s].String(), Trial: mine.String(), Injected: mine != nil && mine.injected,
				})
			}
		}
	}
	return evidence.ExcerptOf(pairs, slices.IndexFunc(pairs, func(p evidence.CallPair) bool { return p.Injected }), maxContrast)
}
