package analysis

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/telltale/telltale/internal/record"
)

// A hot loop is one request that is made HotRepeats times for an object without a Pause. The usual back-off, which doubles from 5
// ms, pauses after eight attempts. These are rates, so the timeout factor does not scale them.
const (
	HotRepeats = 50
	Pause      = 500 * time.Millisecond
)

// HasHotLoop reports whether a run has a hot loop.
func HasHotLoop(r *record.Record) bool { return len(HotLoops(r)) > 0 }

// Burst is the repeats of one request with no pause among them.
type Burst struct {
	record.Request
	Repeats int
	Last    record.Time
}

// HotLoops returns the bursts that are too long, the longest first. It ignores requests that created something, and exchanges over
// TCP that got a reply, which may all be different.
func HotLoops(r *record.Record) (hot []Burst) {
	type key struct {
		record.Call
		target, selector string
	}
	times := map[key]int{}
	for _, request := range r.Requests {
		times[key{request.Call, request.Target, request.Selector}]++
	}
	bursts, longest := map[key]Burst{}, map[key]Burst{}
	for _, request := range r.Requests {
		if request.Status == http.StatusCreated && request.Writes() || request.OverTCP() && request.Succeeded() {
			continue
		}
		if request.Creates() && !request.Anonymous && times[key{request.Call, request.Target, request.Selector}] == 1 { // each try may have a new name
			request.Target = path.Dir(request.Target)
		}
		k := key{request.Call, request.Target, request.Selector}
		b := bursts[k]
		if b.Repeats == 0 || request.At-b.Last >= Pause {
			b = Burst{Request: request}
		}
		b.Repeats, b.Last, b.Status = b.Repeats+1, request.At, request.Status
		bursts[k] = b
		if b.Repeats >= max(HotRepeats, longest[k].Repeats) {
			longest[k] = b
		}
	}
	for _, b := range longest {
		if b.Repeats >= HotRepeats*objectsServed(r, b.Target) {
			hot = append(hot, b)
		}
	}
	slices.SortFunc(hot, func(a, b Burst) int { return cmp.Or(b.Repeats-a.Repeats, cmp.Compare(a.At, b.At)) })
	return hot
}

// objectsServed returns how many applied objects a request may have been made for: one if its target has an applied object's name,
// and otherwise all.
func objectsServed(r *record.Record, target string) int {
	if slices.ContainsFunc(r.Applied, func(applied record.Ref) bool {
		return hasPhrase(path.Base(target), []string{" " + spacedWords(applied.Name) + " "})
	}) {
		return 1
	}
	return max(len(r.Applied), 1)
}
