package rule

import (
	"fmt"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/record"
)

// anHour is a sound create, and then an hour at rest.
var anHour = created.with(upset(record.Running, "rest", record.Fault{Kind: "hour", Sentence: "%s"}, record.Ref{}, 3), step(record.Running, record.Rest, 3, 3603))

// onTimer repeats a beat every ten minutes.
func onTimer(times int, one func(at float64) beat) beat { return every(500, 600, times, one) }

// rewrites has the subject update an object. fields has a place for the time.
func rewrites(ref record.Ref, fields string) func(float64) beat {
	return func(at float64) beat {
		return func(r *record.Record) {
			request(at, record.Call{Verb: "update", Resource: ref.Resource}, ref.Target(), http.StatusOK)(r)
			object(at, ref, "", fmt.Sprintf(fields, at))(r)
		}
	}
}

// existing is an object that was there before the subject started.
func existing(ref record.Ref) beat {
	return func(r *record.Record) {
		r.Originals = append(r.Originals, record.Version{Ref: ref, Content: map[string]any{}})
	}
}

func TestWhatTimersDoInAnHourAtRest(t *testing.T) {
	web := record.Ref{Resource: "deployments.apps", Kind: "Deployment", Namespace: "ns", Name: "web", UID: "web"}
	lease := record.Ref{Resource: "leases.coordination.k8s.io", Kind: "Lease", Namespace: "ns", Name: "leader", UID: "leader"}
	deployed, rolls := anHour.with(owned(1.1, web, "")), rewrites(web, "spec: {template: {metadata: {annotations: {at: t%v}}}}")
	theirs, meddles := anHour.with(existing(configMap("theirs"))), rewrites(configMap("theirs"), "data: {at: t%v}")
	copies := func(at float64) beat { return child(at, fmt.Sprint("copy-", at), "") }
	prunes := func(at float64) beat { return gone(at+1800, types.UID(fmt.Sprint("copy-", at))) }
	verdicts{
		"nothing":                       {anHour, ""},
		"a child that is rolled":        {deployed.with(onTimer(6, rolls)), "churn.rolled.deployment"},
		"rolled twice":                  {deployed.with(onTimer(2, rolls)), "churn.rolled.deployment"},
		"rolled once":                   {deployed.with(onTimer(1, rolls)), ""},
		"only scaled":                   {deployed.with(onTimer(6, rewrites(web, "spec: {replicas: %v}"))), ""},
		"objects that pile up":          {anHour.with(onTimer(6, copies)), "churn.piles-up.configmap"},
		"one more object":               {anHour.with(onTimer(1, copies)), ""},
		"a history of three":            {anHour.with(onTimer(6, copies), onTimer(3, prunes)), ""},
		"a history that is soon filled": {anHour.with(every(60, 60, 10, copies)), ""},
		"somebody else's is changed":    {theirs.with(onTimer(6, meddles)), "churn.others.configmap"},
		"changed once":                  {theirs.with(onTimer(1, meddles)), ""},
		"changed by somebody else":      {theirs.with(onTimer(6, func(at float64) beat { return object(at, configMap("theirs"), "", fmt.Sprintf("data: {at: t%v}", at)) })), ""},
		"a Lease that is renewed":       {anHour.with(existing(lease), onTimer(6, rewrites(lease, "spec: {renewTime: t%v}"))), ""},
	}.check(t, clean)
}

func TestAStatusOnATimerIsOnlyANote(t *testing.T) {
	g, stamped := NewWithT(t), anHour.with(onTimer(6, func(at float64) beat { return widget(at, fmt.Sprint("phase: Ready, checked: t", at)) }))
	verdicts{"at strict": {stamped, ""}}.checkStrict(t, clean)
	j := learn(terms, clean, nil)
	g.Expect(j.Judge(stamped.record(), 0)).To(And(
		HaveField("Violations", BeEmpty()), HaveField("Notes", ConsistOf(MatchRegexp("^the status of Widget .*w was written 6 times in 1h")))))
	g.Expect(j.Judge(anHour.record(), 0).Notes).To(BeEmpty())
}
