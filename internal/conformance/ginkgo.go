package conformance

import (
	"strings"

	"github.com/onsi/ginkgo/v2"

	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

// Declare declares one Ginkgo spec for each case, inside the caller's container. check runs it.
func Declare(cases []*stage.Case, check func(ctx ginkgo.SpecContext, index int) report.Result) {
	for i, c := range cases {
		ginkgo.It(c.ID()+": "+c.Sentence, ginkgo.Label(string(c.Level)), func(ctx ginkgo.SpecContext) {
			switch result := check(ctx, i); {
			case result.Outcome.Bad():
				ginkgo.Fail(Explain(result))
			case result.Outcome == report.Skipped:
				ginkgo.Skip(result.Message)
			}
		})
	}
}

// Explain words a result for a test framework's own failure message.
func Explain(result report.Result) string {
	lines := []string{string(result.Outcome) + ": " + result.Message}
	for _, entry := range result.Timeline {
		lines = append(lines, entry.Line(result.Started))
	}
	return strings.Join(lines, "\n")
}
