package judge

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/record"
)

// A hot loop is one request made hotRepeats times for an object without a Pause. The usual back-off, which doubles from
// 5 ms, pauses after eight attempts. These are rates, so the timeout factor leaves them alone.
const (
	hotRepeats = 50
	Pause      = 500 * time.Millisecond
)

var backsOff = Rule{
	Name: "backs-off", Sentence: "there is no hot loop",
	check: func(r *record.Record, b *Baseline) (all []Violation) {
		for _, hot := range hotBursts(r) {
			symptom := hot.String()
			v := Violation{
				Cause: b.blame(r, "backs-off", symptom, hot.last), Symptom: symptom,
				Want: fmt.Sprintf("a pause of %s before a request is repeated %d times for an object", Pause, hotRepeats),
				Got:  fmt.Sprintf("%s, %d times in %s, the last answered with %d", strings.TrimSpace(symptom+" "+hot.Target), hot.repeats, brief(hot.last-hot.At), hot.Status),
			}
			if v.Cause != "clean" && b.LagIn(r) > 0 && hot.Status != http.StatusGone && hot.Status != http.StatusTooManyRequests && hot.last-hot.At < b.Hold {
				v.Disputed = "it runs pass after pass while its cache is behind, and stops by itself"
			} else if hot.RanCommand() {
				v.Disputed = "it polls a pod with a command, to which only a real pod may give the answer that it waits for"
			}
			all = append(all, v)
		}
		return all
	},
}

// Hot reports whether a run has a hot loop.
func Hot(r *record.Record) bool { return len(hotBursts(r)) > 0 }

// burst is the repeats of one request with no pause among them.
type burst struct {
	record.Request
	repeats int
	last    record.Time
}

// hotBursts returns those that are too long, the longest first. It passes over what created something.
func hotBursts(r *record.Record) (hot []burst) {
	type key struct {
		record.Call
		target string
	}
	times := map[key]int{}
	for _, request := range r.Requests {
		times[key{request.Call, request.Target}]++
	}
	bursts, longest := map[key]burst{}, map[key]burst{}
	for _, request := range r.Requests {
		if request.Status == http.StatusCreated && request.Writes() {
			continue
		}
		if request.Creates() && !request.Anonymous && times[key{request.Call, request.Target}] == 1 { // each try may have a new name
			request.Target = path.Dir(request.Target)
		}
		k := key{request.Call, request.Target}
		b := bursts[k]
		if b.repeats == 0 || request.At-b.last >= Pause {
			b = burst{Request: request}
		}
		b.repeats, b.last, b.Status = b.repeats+1, request.At, request.Status
		if bursts[k] = b; b.repeats >= max(hotRepeats, longest[k].repeats) {
			longest[k] = b
		}
	}
	for _, b := range longest {
		if b.repeats >= hotRepeats*sharers(r, b.Target) {
			hot = append(hot, b)
		}
	}
	slices.SortFunc(hot, func(a, b burst) int { return cmp.Or(b.repeats-a.repeats, cmp.Compare(a.At, b.At)) })
	return hot
}

// sharers is for how many objects a request may be made: one if it has an applied object's name, and else all.
func sharers(r *record.Record, target string) int {
	if slices.ContainsFunc(r.Applied, func(applied record.Ref) bool {
		return in(path.Base(target), []string{" " + spaced(applied.Name) + " "})
	}) {
		return 1
	}
	return max(len(r.Applied), 1)
}
