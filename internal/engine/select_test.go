package engine

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still choose another
	goleak.VerifyTestMain(m)
}

func TestShardsAreAnEvenPartition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		items := rapid.SliceOfDistinct(rapid.String(), rapid.ID).Draw(t, "items")
		count := rapid.IntRange(1, 12).Draw(t, "count")
		name := func(item string) string { return item }
		var all, digests []string
		for index := 1; index <= count; index++ {
			shard, err := ParseShard(fmt.Sprintf("%d/%d", index, count))
			g.Expect(err).NotTo(HaveOccurred())
			hand := Shard(items, shard, name)
			g.Expect(len(hand) - len(items)/count).To(BeElementOf(0, 1))
			all, digests = append(all, hand...), append(digests, shard.Selection)
		}
		g.Expect(all).To(ConsistOf(items))
		g.Expect(slices.Compact(digests)).To(HaveLen(1))

		other := &report.Shard{Index: 1, Count: count}
		Shard(append(items, "one more"), other, name)
		g.Expect(other.Selection).NotTo(Equal(digests[0]))
	})
}

func TestEveryCaseIsInOneJobAndFixedPortsKeepASubjectTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		files := []*subjectfile.File{{}, {}, {FixedPorts: []int{9443}}}
		var cases []*stage.Case
		for range rapid.IntRange(1, 30).Draw(t, "cases") {
			cost := time.Duration(rapid.IntRange(0, 12).Draw(t, "seconds")) * time.Second
			cases = append(cases, &stage.Case{Cost: cost, Subject: files[rapid.IntRange(0, 2).Draw(t, "subject")]})
		}
		g := NewWithT(t)
		seen, fixed := map[*stage.Case]int{}, 0
		for _, job := range divide(BySubject(cases), rapid.IntRange(1, 10).Draw(t, "procs"), false) {
			g.Expect(BySubject(job)).To(HaveLen(1))
			for _, c := range job {
				seen[c]++
			}
			fixed += len(job[0].Subject.FixedPorts)
		}
		g.Expect(seen).To(And(HaveLen(len(cases)), HaveEach(1)))
		g.Expect(fixed).To(BeNumerically("<=", 1))
	})
}
