package rule

import (
	"fmt"
	"regexp"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// This file has the parts of the rules no-lie and tells that are about an object with the longest name.

// doneDespiteLongName finds an object that says that all is well, though its name has made one of its writes invalid.
func doneDespiteLongName(r *record.Record, j *Judge) []Violation {
	rename, renamed := r.Step(record.Running, record.Rename)
	rejected := j.Rejected(r, record.Running, rename.Ended)
	if !renamed || r.Fault.Fired == 0 || len(rejected) == 0 || !j.AllWell(r, rename.Ended) || j.FirstLastingReport(r, analysis.FaultSignature{}) <= r.End {
		return nil
	}
	v := Violation{
		Cause: r.Fault.Place, Want: "an object is not done while one of its writes is rejected", Focus: analysis.Focus{Phase: record.Running},
		Headline: fmt.Sprintf("With the longest name the object is done, but the apiserver rejects %s", rejected[0].Call), Request: &rejected[0],
		Fix: "Report the error. Shorten a name with a hash where it goes into a label or another name, or limit it in the CRD.",
		Got: fmt.Sprintf("it is done, but %s is answered %d: %s", rejected[0].Call, rejected[0].Status, printable.Cut(longRun.ReplaceAllString(rejected[0].Reply, "xxx…"), 400)),
	}
	if analysis.DoneSaysNothing(r) {
		v.Disputed = silenceAboutLongName
	}
	return []Violation{v}
}

const silenceAboutLongName = "it says nothing when a long name keeps it from its work"

// longRun matches the padding of the name.
var longRun = regexp.MustCompile(`x{10,}`)

// silentAboutLongName finds an object that does not get done, and does not say why.
func silentAboutLongName(r *record.Record, j *Judge) []Violation {
	rename, renamed := r.Step(record.Running, record.Rename)
	if !renamed || r.Fault.Fired == 0 || rename.Ended-rename.Began < j.Tell || r.Reached(record.Create, rename.Ended) ||
		j.AdmitsFailure(r, record.Running) || j.FirstLastingReport(r, analysis.FaultSignature{}) <= r.End {
		return nil
	}
	return []Violation{{
		Cause: r.Fault.Place, Want: fmt.Sprintf("within %s it is done, or has a failure in the status or a Warning Event", j.Tell),
		Headline: "With the longest name the object is never done, and does not say why",
		Got:      longRun.ReplaceAllString(analysis.DescribeProgress(r, record.Running, rename.Ended), "xxx…"), Disputed: silenceAboutLongName,
		Focus: analysis.Focus{Phase: record.Running}, Window: analysis.WindowOf(rename.Began, rename.Ended),
	}}
}
