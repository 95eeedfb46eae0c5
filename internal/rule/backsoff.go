package rule

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

var backsOff = Rule{
	Name: "backs-off", Sentence: "there is no hot loop", Standalone: true,
	check: func(r *record.Record, j *Judge) (found []Violation) {
		for _, hot := range analysis.HotLoops(r) {
			symptom := hot.String()
			v := Violation{
				Cause: j.placeOf(r, "backs-off", symptom, hot.Last), Symptom: symptom,
				Headline: fmt.Sprintf("The subject repeats %s %d times without a pause%s", hot.Call, hot.Repeats, occasion(r, hot.Last)),
				Request:  repeatOf(r, hot),
				Want:     fmt.Sprintf("a pause of %s before a request is repeated %d times for an object", analysis.Pause, analysis.HotRepeats),
				Got:      fmt.Sprintf("%s, %d times in %s, the last answered with %d", strings.TrimSpace(symptom+" "+hot.Target), hot.Repeats, analysis.Brief(hot.Last-hot.At), hot.Status),
			}
			if v.Cause != noFault && analysis.LagIn(r) > 0 && hot.Status != http.StatusGone && hot.Status != http.StatusTooManyRequests && hot.Last-hot.At < j.Hold {
				v.Disputed = "it runs pass after pass while its cache is behind, and stops by itself"
			} else if hot.RanCommand() {
				v.Disputed = "it polls a pod with a command, to which only a real pod may give the answer that it waits for"
			}
			found = append(found, v)
		}
		return found
	},
}

// repeatOf returns a request from well inside a loop. The first few may come from other code, which leads into it.
func repeatOf(r *record.Record, hot analysis.Burst) *record.Request {
	left := analysis.HotRepeats / 5
	for _, request := range r.Requests {
		if request.At >= hot.At && request.Call == hot.Call && strings.HasPrefix(request.Target, hot.Target) {
			left--
		}
		if left == 0 {
			return &request
		}
	}
	return &hot.Request
}
