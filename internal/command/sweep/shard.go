package sweep

import (
	"crypto/sha256"
	"encoding/json"
	"hash/crc32"
	"slices"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/spec"
)

// slots is the number of parts that shards deal out among themselves.
const slots = 1024

// share returns a shard's trials. Each shard makes its own plan, and timing can add a call to one of them. So shards
// deal out fixed slots, a trial's name decides its slot, and what they must agree on is the workload, the focus and the
// level. The trials of one object go with those of its call.
func share(shard *report.Shard, w *workload.File, subject string, focus []string, strict bool) func(record.Trial) bool {
	content, _ := json.Marshal([]any{w.Name, w.Given, w.Apply, w.Done, w.Within, w.Ignore, subject, focus})
	if len(w.Update) > 0 {
		content = append(content, printable.JSON(w.Update)...)
	}
	if len(w.Services) > 0 {
		content = append(content, printable.JSON(w.Services.Names())...)
	}
	if strict {
		content = append(content, spec.Strict...)
	}
	digest := sha256.Sum256(content)
	all := make([]uint32, slots)
	for i := range all {
		all[i] = uint32(i)
	}
	hand := engine.Shard(all, shard, func(uint32) string { return string(digest[:]) })
	return func(t record.Trial) bool {
		return slices.Contains(hand, crc32.ChecksumIEEE([]byte(t.WholePlace()+"."+string(t.Fault)))%slots)
	}
}
