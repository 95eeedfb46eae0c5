package rule

import (
	"fmt"
	"math"
	"net/http"
	"testing"

	"github.com/telltale/telltale/internal/record"
)

func TestBacksOff(t *testing.T) {
	const hot = "backs-off.create.create-configmaps"
	answered := func(status int) func(float64) beat {
		return func(at float64) beat { return request(at, creates, "ns/w-a", status) }
	}
	try := answered(http.StatusForbidden)
	doubling := func(r *record.Record) {
		for attempt := range 14 {
			every(2+0.005*math.Pow(2, float64(attempt)), 0, 5, try)(r)
		}
	}
	verdicts{
		"fifty in a row":             {refused.with(every(2, 0.01, 50, try)), hot},
		"client-go's own rate limit": {refused.with(every(2, 0.2, 50, try)), hot},
		"forty-nine":                 {refused.with(every(2, 0.01, 49, try)), ""},
		"once a second":              {refused.with(every(2, 1, 100, try)), ""},
		"a doubling pause":           {refused.with(doubling), ""},
		"many objects made":          {refused.with(every(2, 0, 100, answered(http.StatusCreated))), ""},
		"a new name each time":       {refused.with(every(2, 0.01, 50, func(at float64) beat { return request(at, creates, fmt.Sprint("ns/c-", at), 403) })), hot},
		"with no fault":              {clean.with(every(2, 0.01, 50, try)), "backs-off.clean"},
	}.check(t, clean)
	lists := func(at float64) beat {
		return request(at, record.Call{Verb: "list", Resource: "pods"}, "", http.StatusOK)
	}
	other := func(at float64) beat {
		return request(at, record.Call{Verb: "get", Resource: "nodes"}, "n", http.StatusOK)
	}
	verdicts{
		"as with no fault":    {refused.with(every(2, 0.01, 50, try)), "backs-off.clean"},
		"their second":        {refused.with(every(2, 0.01, 50, lists)), "backs-off.clean"},
		"another than theirs": {refused.with(every(2, 0.01, 50, other)), hot},
	}.check(t, clean.with(every(2, 0.01, 60, try), every(2, 0.01, 50, lists)))
}

func TestEachObjectBacksOffByItself(t *testing.T) {
	twenty := refused.with(func(r *record.Record) {
		for i := range 19 {
			r.Applied = append(r.Applied, record.Ref{Name: fmt.Sprint("x", i)})
		}
	})
	gets := func(target string) func(float64) beat {
		return func(at float64) beat {
			return request(at, record.Call{Verb: "get", Resource: "secrets"}, target, http.StatusOK)
		}
	}
	verdicts{
		"all read one Secret":  {twenty.with(every(2, 0.05, 200, gets("ns/login"))), ""},
		"all in a hot loop":    {twenty.with(every(2, 0.005, 1000, gets("ns/login"))), "backs-off.create.create-configmaps"},
		"one is in a hot loop": {twenty.with(every(2, 0.05, 50, gets("ns/x7-login"))), "backs-off.create.create-configmaps"},
	}.check(t, clean)
}

func TestABurstWhileTheCacheLagsIsDisputed(t *testing.T) {
	burst := func(gap float64, status int) story {
		return story{fault(record.Create, record.Call{Verb: "watch", Resource: "widgets"}, delayedFault, 0.5), step(record.Create, record.Reach, 1, 30),
			every(2, gap, 60, func(at float64) beat { return request(at, creates, "ns/w-a", status) })}
	}
	const hot = "backs-off.create.watch-widgets"
	verdicts{
		"it stops by itself":  {burst(0.01, http.StatusConflict), ""},
		"it goes on":          {burst(0.3, http.StatusConflict), hot},
		"it was told to wait": {burst(0.01, http.StatusTooManyRequests), hot},
	}.check(t, clean)
	verdicts{"it stops by itself": {burst(0.01, http.StatusConflict), hot}}.checkStrict(t, clean)
}

func TestPollingASimulatedPodIsDisputed(t *testing.T) {
	execs := func(status int) beat {
		return every(2, 0.2, 60, func(at float64) beat {
			return request(at, record.Call{Verb: "create", Resource: "pods/exec"}, "ns/w-0", status)
		})
	}
	const hot = "backs-off.create.create-configmaps"
	polling := refused.with(execs(http.StatusSwitchingProtocols))
	verdicts{
		"the stand-in answers": {polling, ""},
		"it is refused":        {refused.with(execs(http.StatusForbidden)), hot},
		"beside a hot loop":    {polling.with(every(2, 0.2, 50, func(at float64) beat { return request(at, creates, "ns/w-a", http.StatusForbidden) })), hot},
	}.check(t, clean)
	verdicts{"the stand-in answers": {polling, hot}}.checkStrict(t, clean)
}

func TestListsWithDifferentSelectorsAreDifferentRequests(t *testing.T) {
	lists := func(at float64) beat {
		return func(r *record.Record) {
			r.Requests = append(r.Requests, record.Request{At: seconds(at), Call: record.Call{Verb: "list", Resource: "pods"}, Selector: fmt.Sprint("labels n=", at), Status: 200})
		}
	}
	verdicts{"sixty of them": {clean.with(every(1.1, 0.001, 60, lists)), ""}}.check(t, clean)
}
