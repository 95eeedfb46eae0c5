package rule

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

var applies = specRule("applies", "after a change of the spec, the objects are those of a fresh create, or the subject says why not",
	func(r *record.Record, j *Judge, s analysis.SpecStage) (found []Violation) {
		if _, remarks := j.Remark(r, s); !s.Action.ChangesSpec() || !s.Done || s.Told() || remarks {
			return nil
		}
		flag := func(differences []state.Difference, disputed string) {
			found = append(found, Violation{
				Headline: fmt.Sprintf("%s is done %s, but %s", s.Object().Title(), specStages[s.Action], differences[0]),
				Symptom:  unappliedSymptom(r, s, differences[0]), Disputed: disputed, Focus: analysis.Focus{Differences: differences},
				Want: fmt.Sprintf("within %s, the objects of a fresh create of that spec, or a status or an Event that says why not", j.GivenFor(s.Step)),
				Got:  fmt.Sprintf("%s, and %s", analysis.ListDifferences(differences), s.Progress()),
			})
		}
		c, waited := j.CompareWithFresh(r, s), s.Ended-s.Began >= j.Recover
		if len(c.Unapplied) > 0 && waited {
			flag(c.Unapplied, "")
		}
		for _, why := range slices.Sorted(maps.Keys(c.Disputed)) {
			if waited || !j.Strict { // at the level core the step does not wait for these
				flag(c.Disputed[why], why)
			}
		}
		return found
	})

// metadataKeys matches the path of a label or an annotation, up to its key.
var metadataKeys = regexp.MustCompile(`^.*?\bmetadata\.(labels|annotations)\b`)

// unappliedSymptom is the same for differences that are likely to have one cause: those in a kind to which the subject has not written
// at all after a change, and those in the labels, or the annotations, of a kind. After changing back, each field that is not unset again
// has a cause of its own, though it leads to no write either.
func unappliedSymptom(r *record.Record, s analysis.SpecStage, d state.Difference) string {
	written := slices.ContainsFunc(r.RequestsIn(record.Period{From: s.Since, To: s.Ended}), func(request record.Request) bool {
		return request.Writes() && slices.ContainsFunc(r.Versions, func(v record.Version) bool { return v.Kind == d.Kind && v.Resource == request.Resource })
	})
	if d.Path != "" && !written && !s.Back {
		return d.Kind + " is not written"
	}
	return d.Kind + " " + cmp.Or(metadataKeys.FindString(d.Path), d.Path)
}

// specNotes remarks on a spec that changes nothing, and on what could not be decided.
func specNotes(r *record.Record, j *Judge) (notes []string) {
	if !r.Fault.ChangesSpec {
		return nil
	}
	if j.ChangesNothing(r) {
		notes = append(notes, "a fresh create of this spec gives the same objects as the sample")
	}
	for _, step := range r.Steps {
		if step.Phase != record.Spec || specStages[step.Action] == "" {
			continue
		}
		if why := j.undecided(r, step); why != "" {
			notes = append(notes, specStages[step.Action]+", "+why)
		}
	}
	return notes
}

// undecided says why the objects of a stage were not compared with those of a fresh create, or only in part.
func (j *Judge) undecided(r *record.Record, step record.Step) string {
	s, accepted := j.SpecStage(r, step.Action)
	switch {
	case s.AfterFault:
		return ""
	case !accepted:
		return "the objects were turned away: " + printable.Cut(step.Obstacle, 400)
	case s.Told() && !s.Works():
		return "the subject reports " + s.Report
	case !s.Done:
		return "the objects were not done, so they are not compared: " + s.Progress()
	case !s.Action.ChangesSpec():
		return ""
	}
	c := j.CompareWithFresh(r, s)
	remark, remarks := j.Remark(r, s)
	switch {
	case c.Undecided != "":
		return "the objects are not compared, since " + c.Undecided
	case len(c.Unapplied) > 0 && s.Told():
		return "the subject reports " + s.Report + ", and " + analysis.ListDifferences(c.Unapplied)
	case len(c.Unapplied) > 0 && remarks:
		return fmt.Sprintf("it is undecided whether %s = %s says why %s", remark.Path, remark.Value, analysis.ListDifferences(c.Unapplied))
	case len(c.Unclear) > 0:
		return "it is undecided whether these differ in every create: " + analysis.ListDifferences(c.Unclear)
	}
	return ""
}
