// Package trialtest runs scenarios inside a test's own process, against the toy controllers. All tests of a binary share one real
// plane, and take turns on it. A package that uses it calls Main from its TestMain.
package trialtest

import (
	"encoding/json"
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

// planeKind is what cases must agree on to share a plane, which keeps the CRDs with which it has started.
type planeKind struct {
	controllers bool
	crds        string
}

// shared is what the tests of a binary have in common. A stage is made when one needs it.
var shared struct {
	sync.Mutex
	stages map[planeKind]*stage.Stage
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
	shared.stages = map[planeKind]*stage.Stage{}
	m.Run() // whose result is the exit status once TestMain returns
	for _, st := range shared.stages {
		exitOn(st.Close())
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
	for range maxAttempts {
		c := newCase()
		crds, err := json.Marshal(c.Subject.CRDs)
		if err != nil {
			t.Fatal(err)
		}
		kind := planeKind{c.Plane.Controllers, string(crds)}
		if shared.stages[kind] == nil {
			config := stage.Config{Etcd: testbed.Stock(t, binaries.Etcd), APIServer: testbed.Stock(t, binaries.APIServer)}
			if kind.controllers {
				config.ControllerManager = testbed.Stock(t, binaries.ControllerManager)
			}
			shared.stages[kind] = stage.NewStage(config)
		}
		result = shared.stages[kind].Check(t.Context(), c)
		if !result.Starved {
			break
		}
	}
	return result
}
