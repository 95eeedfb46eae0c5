package rule

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

// This file has the parts of the rules tells, recovers and no-harm that are about a trial of another spec.

// specStages words the stages in which objects are judged.
var specStages = map[record.Action]string{
	record.CreateOther:   "after a create with that spec",
	record.CreateSample:  "after a create of the sample",
	record.ChangeToOther: "after the change of the spec",
	record.ChangeBack:    "after changing back to the sample",
}

// specRule returns a rule that checks each stage which has to do with the other spec.
func specRule(name, sentence string, check func(*record.Record, *Judge, analysis.SpecStage) []Violation) Rule {
	return Rule{Name: name, Sentence: sentence, check: func(r *record.Record, j *Judge) (found []Violation) {
		for _, action := range []record.Action{record.CreateOther, record.ChangeToOther, record.ChangeBack} {
			s, ok := j.SpecStage(r, action)
			if !ok || !r.Fault.ChangesSpec || s.AfterFault {
				continue
			}
			for _, v := range check(r, j, s) {
				v.Cause, v.Got = cmp.Or(v.Cause, r.Fault.Place), specStages[action]+", "+v.Got
				v.Focus.Phase, v.Focus.Decided, v.Window = record.Spec, s.Ended, analysis.WindowOf(s.Began, s.Ended)
				if analysis.MayIgnore(r.Fault) && !v.Proven {
					v.Disputed = "it does not follow a change to a given " + r.Fault.Object.Kind
				}
				found = append(found, v)
			}
		}
		return found
	}}
}

var tellsOfSpec = specRule("tells", "a spec that cannot work shows in the object's status or in a Warning Event",
	func(r *record.Record, j *Judge, s analysis.SpecStage) []Violation {
		if s.Blocker.Since == 0 || s.EverTold || len(s.Failures) > 0 || s.Ended-s.Blocker.Since < j.Tell {
			return nil
		}
		symptom := "spec"
		if request := s.Blocker.Request; request != nil {
			symptom += " " + request.String()
		}
		return []Violation{{
			Headline: fmt.Sprintf("%s reports nothing about a spec that cannot work, when %s", s.Object().Title(), r.Fault.Sentence),
			Symptom:  symptom, Request: s.Blocker.Request, Want: fmt.Sprintf("within %s, a failure in the status or a Warning Event", j.Tell),
			Got: fmt.Sprintf("%s; for %s no Warning, and %s", s.Blocker.Text, analysis.Brief(s.Ended-s.Blocker.Since), s.Progress()),
		}}
	})

var recoversFromSpec = specRule("recovers", "after a spec that did not work, going back to the last good one does",
	func(r *record.Record, j *Judge, s analysis.SpecStage) []Violation {
		change, _ := j.SpecStage(r, record.ChangeToOther)
		if s.Action != record.ChangeBack || change.Works() || s.Told() || s.Ended-s.Began < j.Recover {
			return nil
		}
		v := Violation{
			Headline: s.Object().Title() + " does not recover once a spec that did not work is undone", Symptom: "spec " + s.Object().Kind,
			Want: fmt.Sprintf("done within %s", j.GivenFor(s.Step)), Got: s.Progress(),
			Fix: "Act on each new generation, also while the status shows a failure or a rollout is under way, and clear the error on success.",
		}
		stale, isStale := j.StaleFailure(change, s)
		switch unapplied := j.CompareWithFresh(r, s).Unapplied; {
		case s.Done && isStale:
			v.setStaleError(s.Showing(stale), stale)
		case s.Done:
			return nil
		case len(unapplied) > 0:
			v.Got, v.Focus.Differences = analysis.ListDifferences(unapplied)+", and "+v.Got, unapplied
		case !isStale && change.Blocker.Since == 0:
			// A StatefulSet, for one, does not replace a pod that has never been ready.
			v.Disputed = "it undoes a change that did not get done, and the objects still do not get done"
		}
		return []Violation{v}
	})

var noHarmBySpec = specRule("no-harm", "no data is destroyed over a change of the spec that is then refused",
	func(r *record.Record, j *Judge, s analysis.SpecStage) (found []Violation) {
		rejected := s.Blocker.Request != nil && s.Blocker.Request.Writes()
		if !s.Action.ChangesSpec() || !rejected && (!s.Told() || s.Works()) {
			return nil
		}
		fresh, _ := j.SpecStage(r, record.CreateOther)
		if s.Action == record.ChangeBack {
			fresh, _ = j.SpecStage(r, record.CreateSample)
		}
		after := r.Latest(s.Ended)
		for _, old := range j.Children(r, s.Began) {
			isAt := func(at record.Time) bool {
				return slices.ContainsFunc(j.Children(r, at), func(v record.Version) bool { return v.Kind == old.Kind && v.Target() == old.Target() })
			}
			if !analysis.HoldsData(old.Resource) || !after[old.UID].IsDeleting() || fresh.Works() && !isAt(fresh.Ended) {
				continue
			}
			// To replace an object is the usual way to change an immutable field. A claim that is replaced has lost its volume all the same.
			replaced := isAt(s.Ended) && !rejected && old.Resource != "persistentvolumeclaims"
			if request, destroyed := analysis.DeletingRequest(r, after[old.UID], s.Began); destroyed && !replaced {
				found = append(found, Violation{
					Headline: fmt.Sprintf("The subject deletes %s over a change of the spec that it then cannot make", old.Title()), Request: &request,
					Fix:     "Check that the whole change can be made, with a dry run if need be, before you delete anything.",
					Symptom: "spec " + old.Kind, Want: "a change that cannot be made leaves claims, Secrets and StatefulSets alone",
					Got: fmt.Sprintf("%s deleted %s, and then %s", request.Call, old, cmp.Or(s.Blocker.Text, "it reports "+s.Report)),
				})
			}
		}
		return found
	})
