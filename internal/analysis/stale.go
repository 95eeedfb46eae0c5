package analysis

import (
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/record"
)

// This file finds the texts that a failure has left behind in a status.

// learnFinalTexts notes the texts with which the applied objects end a phase.
func (b *Baseline) learnFinalTexts(phase record.Phase, runs ...*record.Record) {
	for _, r := range runs {
		_, ended := r.Span(phase)
		for _, v := range r.Latest(ended) {
			if !r.IsApplied(v.UID) || v.Gone {
				continue
			}
			for _, f := range state.Status(v.Object()) {
				key := string(phase) + " " + v.Kind + " " + v.Name + " " + f.Path
				if text := state.MaskNumbers(f.Value); f.Text && !slices.Contains(b.FinalTexts[key], text) {
					b.FinalTexts[key] = append(b.FinalTexts[key], text)
				}
			}
		}
	}
}

// staleTexts returns the texts in a status that would be stale failures once the object is done.
func (b *Baseline) staleTexts(r *record.Record, v record.Version) []state.Field {
	e, status := SignatureOf(r), state.Status(v.Object())
	return slices.DeleteFunc(slices.Clone(status), func(f state.Field) bool {
		if !f.Text || (state.Norm{Ignore: b.Ignore}).Ignores(f.Path) {
			return true
		}
		if strings.Contains(f.Value, conflictMessage) {
			return false
		}
		if r.Clean() || !b.isUnusual(f, e) {
			return true
		}
		showsFault := (state.IsSentence(f.Value) || e.kinds == nil) && e.Shows(state.MaskIDsAndTimes(f.Value))
		return !meansFailure(f, status) && !showsFault && !b.leftFromFailure(r, v, f)
	})
}

// leftFromFailure reports whether a text was written while the object was failing, and has not been replaced since. A sentence that
// came under a lasting fault needs no word of failure, unless it is about progress, or the text in its place differs even between the clean runs.
func (b *Baseline) leftFromFailure(r *record.Record, v record.Version, f state.Field) bool {
	first := slices.IndexFunc(r.Versions, func(earlier record.Version) bool {
		return earlier.UID == v.UID && slices.Contains(state.Status(earlier.Object()), f)
	})
	written := r.Versions[first]
	if written.Done && !b.saysFailing(written, SignatureOf(r)) {
		return false
	}
	underFault := r.Fault.Lasting && r.FiredBy(written.At) && written.At < r.Fault.Lifted
	varies := len(b.FinalTexts[string(phaseAt(r, v.At))+" "+v.Kind+" "+v.Name+" "+f.Path]) > 1
	words := spacedWords(f.Value)
	return failureWords.MatchString(words) || underFault && state.IsSentence(f.Value) && !progressWords.MatchString(words) && !varies && !strings.Contains(f.Path, "[]")
}
