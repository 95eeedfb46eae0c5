package sweep

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plan"
	"github.com/telltale/telltale/internal/report"
)

func TestEachTrialIsInOneShard(t *testing.T) {
	g, w := NewWithT(t), &workload.File{Setting: workload.Setting{Done: "true"}}
	for count := 1; count <= 7; count++ {
		owners := make([]int, 200)
		for index := 1; index <= count; index++ {
			mine := shardOf(&report.Shard{Index: index, Count: count}, w, "s", nil, false)
			for i := range owners {
				if mine(plan.Trial{Group: fmt.Sprint("create.call-", i)}) {
					owners[i]++
				}
			}
		}
		g.Expect(owners).To(HaveEach(1))
	}
	a, b := &report.Shard{Index: 1, Count: 2}, &report.Shard{Index: 2, Count: 2}
	shardOf(a, w, "s", nil, false)
	shardOf(b, &workload.File{Setting: workload.Setting{Done: "false"}}, "s", nil, false)
	g.Expect(a.Selection).NotTo(Equal(b.Selection))
}

// shardFor returns the index of the shard, among so many, that runs the trials of a group.
func shardFor(group string, count int) int {
	for index := 1; ; index++ {
		if shardOf(&report.Shard{Index: index, Count: count}, &workload.File{}, "s", nil, false)(plan.Trial{Group: group}) {
			return index
		}
	}
}

func TestShardsGetAboutEqualShares(t *testing.T) {
	shares := map[int]int{}
	for i := range 400 {
		shares[shardFor(fmt.Sprint("create.call-", i, ".refused"), 4)]++
	}
	NewWithT(t).Expect(shares).To(And(HaveLen(4), HaveEach(BeNumerically("~", 100, 25))))
}
