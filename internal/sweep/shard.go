package sweep

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plan"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/report"
)

// shardOf returns a test of whether a trial belongs to this shard. It also sets shard.Selection to a digest of what all shards must agree
// on. Each shard makes its own plan, and timing can add a call to one plan. So a hash of the trial's group decides its shard, and its
// position in the plan does not.
func shardOf(shard *report.Shard, w *workload.File, subject string, focus []string, strict bool) func(plan.Trial) bool {
	if shard == nil {
		return func(plan.Trial) bool { return true }
	}
	agreed := struct {
		Name, Done, Subject     string
		Given, Apply, Samples   []*unstructured.Unstructured
		Updates                 []workload.Update
		Within                  workload.Within
		Ignore, Services, Focus []string
		Strict                  bool
	}{w.Name, w.Done, subject, w.Given, w.Apply, w.Samples, w.Updates, w.Within, slices.Concat(w.Ignore, w.Optional, w.NotSecret), w.Services.Names(), focus, strict}
	shard.Selection = fmt.Sprintf("%.8x", sha256.Sum256(printable.JSON(agreed)))
	return func(t plan.Trial) bool {
		digest := sha256.Sum256([]byte(t.Group))
		return int(binary.BigEndian.Uint32(digest[:])%uint32(shard.Count)) == shard.Index-1
	}
}
