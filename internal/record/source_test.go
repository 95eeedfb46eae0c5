package record

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestABreakpointCountsWhatWillHappenAgain(t *testing.T) {
	update := Call{Verb: "update", Resource: "pods"}
	r := &Record{
		Steps: []Step{{Phase: Create, Began: 1, Ended: 9}, {Phase: Delete, Began: 10, Ended: 20}},
		Requests: []Request{
			{At: 2, Call: update, Target: "ns/web", Status: 200},
			{At: 11, Call: update, Target: "ns/web", Status: 200},
			{At: 12, Call: update, Target: "ns/web", Status: 409},
			{At: 13, Call: update, Target: "ns/web-x7f2k", Status: 200},
			{At: 14, Call: update, Target: "ns/web", Status: 200},
		},
	}
	g, other := NewWithT(t), &Record{Requests: r.Requests[:1]}
	g.Expect(r.BreakpointAt(r.Requests[4], other)).To(Equal(Breakpoint{Phase: Delete, Call: update, Target: "ns/web", Nth: 2}))
	g.Expect(r.BreakpointAt(r.Requests[3], other)).To(Equal(Breakpoint{Phase: Delete, Call: update, Nth: 2}), "a generated name")
}
