// Package trialtest runs scenarios inside a test's own process, against the toy controllers. All tests of a binary share one real
// plane, and take turns on it. A package that uses it calls Main from its TestMain.
package trialtest

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/dev/toy"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

// shared is what the tests of a binary have in common. The stage is nil until one needs it.
var shared struct {
	sync.Mutex
	stage *stage.Stage
	// cleanRuns has what has been learnt of each setting, by its text.
	cleanRuns sync.Map
}

// Main runs the tests, and then stops the plane. If the binary has been started as a toy or as the client, it runs that in their place.
func Main(m *testing.M) {
	ranToy := toy.Main(os.Args[1:])
	if ranToy {
		return
	}
	if len(os.Args) > 1 && os.Args[1] == "client" {
		exitOn(runClient(os.Args[2:]))
		return
	}
	m.Run() // whose result is the exit status once TestMain returns
	if shared.stage != nil {
		exitOn(shared.stage.Close())
	}
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// maxAttempts is how often a case is tried on a machine that is too busy to give it a result.
const maxAttempts = 5

// check checks a case on the shared plane. newCase is called for each attempt.
func check(t *testing.T, newCase func() *stage.Case) (result report.Result) {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.stage == nil {
		shared.stage = stage.NewStage(stage.Config{Etcd: testbed.Stock(t, binaries.Etcd), APIServer: testbed.Stock(t, binaries.APIServer)})
	}
	for range maxAttempts {
		result = shared.stage.Check(t.Context(), newCase())
		if !result.Starved {
			break
		}
	}
	return result
}
