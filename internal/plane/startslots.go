package plane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"

	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/timing"
)

// awaitStartSlot lets only three planes start at once for every two cores, over all runs that share the cache. A start keeps a core
// busy for two thirds of its time, so more at once would end no sooner, and each would look like an apiserver that hangs. The limit
// is best effort: the wait is bounded, and there is none if the cache cannot be written to.
func awaitStartSlot(ctx context.Context) (done func()) {
	cache, err := binaries.CacheDir()
	dir := filepath.Join(cache, "turns")
	if err != nil || os.MkdirAll(dir, 0o755) != nil {
		return func() {}
	}
	done = func() {}
	_, _ = timing.Wait(ctx, 2*timing.Poll, timing.LongestQueue, func() bool {
		for turn := range runtime.GOMAXPROCS(0) * 3 / 2 {
			lock := flock.New(filepath.Join(dir, fmt.Sprint(turn)))
			if locked, err := lock.TryLock(); locked || err != nil {
				done = func() { _ = lock.Close() }
				return true
			}
		}
		return false
	})
	return done
}
