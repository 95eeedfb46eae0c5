package step_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func TestReadyWaitsForAWatchOrItsWholeTime(t *testing.T) {
	ran := judged("steward", `
		- await: ready
		- submit: given`).Record(t)
	ready, _ := ran.Record.Step(record.Create, "admit")
	watches := slices.ContainsFunc(ran.Record.Requests, func(r record.Request) bool { return r.Verb == "watch" && r.At <= ready.Ended })
	NewWithT(t).Expect(watches || ready.Ended-ready.Began >= 600*time.Millisecond).To(BeTrue(), "%+v", ready)
}
