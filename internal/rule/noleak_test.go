package rule

import (
	"testing"

	"github.com/telltale/telltale/internal/record"
)

// holds puts a secret into a field of the version that was added last.
func holds(field, secret string) beat {
	return func(r *record.Record) {
		v := &r.Versions[len(r.Versions)-1]
		v.Secrets = append(v.Secrets, record.Sighting{Secret: secret, Field: field})
	}
}

func TestNoLeak(t *testing.T) {
	seen := []record.Sighting{{Secret: "login/password"}}
	copied := record.Ref{Resource: "secrets", Kind: "Secret", Name: "copy", UID: "copy"}
	verdicts{
		"in a status, for a moment":   {clean.with(widget(1.05, ""), holds("status", "a")), "no-leak.status"},
		"in a ConfigMap":              {clean.with(child(2, "d", ""), holds("data", "a")), "no-leak.objects"},
		"in an annotation of its own": {clean.with(request(2, record.Call{Verb: "patch", Resource: "widgets"}, "ns/w", 200), ready(2), holds("metadata", "a")), "no-leak.objects"},
		"where the user put it":       {story{holds("spec", "a"), request(2, record.Call{Verb: "patch", Resource: "widgets"}, "ns/w", 200), ready(2), holds("spec", "a")}, ""},
		"where an update put it":      {clean.with(request(1, record.Call{Verb: "patch", Resource: "widgets"}, "ns/w", 200), step(record.Update, record.Submit, 1.9, 2.1), ready(2), holds("spec", "a")), ""},
		"in an Event":                 {clean.with(event(2, theW, false, ""), func(r *record.Record) { r.Events[0].Secrets = seen }), "no-leak.events"},
		"in the output":               {clean.with(func(r *record.Record) { r.Processes[0].Secrets = seen }), "no-leak.output"},
		"in a Secret":                 {clean.with(request(2, record.Call{Verb: "create", Resource: "secrets"}, "copy", 201), object(2, copied, "", ""), holds("data", "a")), ""},
		"a mark that it wrote":        {clean.with(says(2, "[REDACTED:login/password]")), ""},
	}.check(t, clean)
}

func TestAValueThatMayBeNoSecret(t *testing.T) {
	shown := clean.with(widget(1.05, ""), holds("status", "tls/serial"))
	doubtful := shown.with(func(r *record.Record) { r.Versions[len(r.Versions)-1].Secrets[0].Doubtful = true })
	verdicts{"in doubt": {doubtful, ""}}.check(t, clean)
	verdicts{"in doubt": {doubtful, "no-leak.status"}}.checkStrict(t, clean)
	declared := terms
	declared.NotSecret = []string{"*/serial"}
	verdicts{"the workload says so": {shown, ""}, "another key": {shown.with(holds("status", "tls/key")), "no-leak.status"}}.checkOn(t, declared, clean, nil)
}
