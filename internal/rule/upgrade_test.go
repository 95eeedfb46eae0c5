package rule

import (
	"net/http"
	"testing"

	"github.com/telltale/telltale/internal/record"
)

func TestAnUpgrade(t *testing.T) {
	upgraded := upset(record.Running, "base", record.Fault{Kind: "upgraded", Sentence: "%s", Traits: record.Traits{Upgrades: true}}, record.Ref{}, 4)
	from := func(base story, more ...beat) story {
		return base.with(upgraded, step(record.Running, record.Inject, 4, 5), restarts(4.1)).with(more...)
	}
	ends := step(record.Running, record.Converge, 5, 10)
	deletes := func(name string) beat {
		return request(5.1, record.Call{Verb: "delete", Resource: "configmaps"}, "ns/"+name, http.StatusOK)
	}
	successor := configMap("c")
	successor.UID = "successor"
	withoutChild, withExtra := created[1:], created.with(child(1.1, "old", ""))
	verdicts{
		"nothing to do":               {from(created, ends), ""},
		"it adds what the base lacks": {from(withoutChild, child(5.1, "c", "data: {size: one}"), ends), ""},
		"it does not":                 {from(withoutChild, ends), "recovers.upgraded.configmap"},
		"it removes what is obsolete": {from(withExtra, deletes("old"), gone(5.1, "old"), ends), ""},
		"it replaces a child":         {from(created, deletes("c"), gone(5.1, "c"), object(5.2, successor, "", "data: {size: one}"), ends), "no-harm.running.base"},
		"it never reads the objects":  {from(created), "recovers.running.base"},
		"it crashes":                  {from(created, says(4.5, "panic: old format"), exits(4.5, 2, 0)), "crashes.running.base"},
		"the base has panicked":       {from(created.with(says(2, "Observed a panic")), ends), ""},
	}.check(t, clean)
}
